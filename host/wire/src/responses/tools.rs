//! The tools that a request offers.

use checkrein_model::json::{Malformed, Node, Object};

use super::item;
use crate::{ClientTool, Conversation, ProviderTool};

const MAX_DEPTH: usize = 4;

/// Whether a tool's calls come to the client, and so can be held.
fn runs_at_client(tool: &Object<'_>) -> Result<bool, Malformed> {
    Ok(match tool.text("type")?.as_str() {
        "function" | "custom" | "namespace" | "local_shell" | "apply_patch" => true,
        "computer" | "computer_use_preview" => true,
        "shell" => !item::is_in_container(tool)?,
        "tool_search" | "video_read" => tool.text("execution")? == "client",
        _ => false,
    })
}

/// The name that the other wires give the same tool.
fn name(tool: &Object<'_>) -> Result<String, Malformed> {
    let kind = tool.text("type")?;
    Ok(match kind.as_str() {
        "mcp" => "mcp_server".into(),
        _ if kind.starts_with("web_search") => "web_search".into(),
        _ => kind,
    })
}

pub fn read(conversation: &mut Conversation<'_>) -> Result<(), Malformed> {
    let mut chosen = Vec::new();
    match conversation.root.get("tool_choice") {
        Some(choice) if choice.is_object() => {
            let choice = choice.object()?;
            // A list of allowed tools is invalid without any one of them.
            chosen =
                choice.list("tools")?.into_iter().map(Node::object).collect::<Result<_, _>>()?;
            chosen.push(choice);
        }
        choice => {
            conversation.needs_a_tool =
                choice.and_then(Node::string).is_some_and(|choice| choice == "required");
        }
    }
    let identity = |tool: &Object<'_>| Ok((name(tool)?, tool.text("server_label")?));
    let chosen = chosen.iter().map(identity).collect::<Result<Vec<_>, Malformed>>()?;
    for tool in conversation.tools.clone() {
        let entry = tool.object()?;
        if runs_at_client(&entry)? {
            note_client_tool(conversation, &entry, "", tool)?;
            read_nested(conversation, &entry)?;
        } else {
            let forced = chosen.contains(&identity(&entry)?);
            let tool = ProviderTool::new(&name(&entry)?, "tools", entry);
            conversation.provider_tools.push(ProviderTool { forced, ..tool });
        }
    }
    Ok(())
}

fn note_client_tool<'a>(
    conversation: &mut Conversation<'a>,
    tool: &Object<'a>,
    namespace: &str,
    entry: Node<'a>,
) -> Result<(), Malformed> {
    if let Some(name) = tool.get("name").and_then(Node::string)
        && tool.text("type")? != "namespace"
    {
        let name = super::call::qualified(namespace, name);
        conversation.client_tools.push(ClientTool { name, definition: tool.node, entry });
    }
    Ok(())
}

/// Reads the `tools` of a namespace or an input item. These are never taken out, so a denial of
/// one refuses the request.
pub fn read_nested<'a>(
    conversation: &mut Conversation<'a>,
    holder: &Object<'a>,
) -> Result<(), Malformed> {
    let inside = |holder: &Object<'a>| {
        let namespace = holder.get("name").and_then(Node::string).unwrap_or_default();
        Ok::<_, Malformed>(
            holder.list("tools")?.into_iter().map(move |tool| (namespace.clone(), tool)),
        )
    };
    let mut level = Vec::from_iter(inside(holder)?);
    for _ in 0..MAX_DEPTH {
        for (namespace, tool) in std::mem::take(&mut level) {
            let entry = tool.object()?;
            if runs_at_client(&entry)? {
                note_client_tool(conversation, &entry, &namespace, holder.node)?;
                level.extend(inside(&entry)?);
            } else {
                let tool = ProviderTool::new(&name(&entry)?, "tools", entry);
                conversation.provider_tools.push(ProviderTool { forced: true, ..tool });
            }
        }
    }
    if level.is_empty() { Ok(()) } else { Err(Malformed::new("its tools are nested too deeply")) }
}
