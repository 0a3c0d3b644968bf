//! Reading a request.

use checkrein_model::json::{Edits, Malformed, Node, Object};

use super::{binding, reply};
use crate::content::Block;
use crate::notice;
use crate::{Content, Conversation, ProviderTool, Role, content, known};

/// Anthropic defines these tools, but the client runs them, so their calls can be held.
const RUN_BY_CLIENT: [&str; 5] = ["bash_", "text_editor_", "computer_", "memory_", "wait_"];

pub fn read<'a>(
    conversation: &mut Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    for block in content::blocks(conversation.root.get("system"))? {
        conversation.push_block(block)?;
    }
    let root = conversation.root.clone();
    conversation.unknown.extend(known::unknown_fields(&root, &known::MESSAGES_FIELDS));
    if root.child_or_empty("resumption")?.get("token").is_some() {
        conversation.unknown.push("resumption.token".into());
    }
    read_thread(conversation)?;
    read_tools(conversation)?;
    for (index, message) in root.objects("messages")?.enumerate() {
        let (message, parts) = (message?, conversation.parts.len());
        conversation.messages.push(message.node);
        if read_message(conversation, &message, edits)? {
            conversation.signed.push((index, parts));
        }
    }
    Ok(())
}

/// A thread is a history that the provider keeps, under the id of its last reply.
fn read_thread(conversation: &mut Conversation<'_>) -> Result<(), Malformed> {
    let Some(thread) = conversation.root.child("thread")? else { return Ok(()) };
    conversation.is_kept = true;
    match thread.text("type")?.as_str() {
        "create" => {}
        "continue" => conversation.continue_from(thread.text("previous_message_id")?),
        other => conversation.unknown.push(format!("thread.{other}")),
    }
    Ok(())
}

/// Returns whether the message holds signed thinking.
fn read_message<'a>(
    conversation: &mut Conversation<'a>,
    message: &Object<'a>,
    edits: &mut Edits<'a>,
) -> Result<bool, Malformed> {
    conversation.unknown.extend(known::unknown_in_message(message));
    let role = Role::named(&message.text("role")?);
    conversation.begin_message(role);
    let nodes = content::nodes(message.get("content"))?;
    let (mut notices, mut is_signed) = (Vec::new(), false);
    for node in &nodes {
        match Block::read(*node)? {
            Block::Text(text, _)
                if role == Role::Assistant
                    && notices.len() + 1 < nodes.len()
                    && notice::is_all(&text) =>
            {
                notices.push(*node);
            }
            Block::Other(kind, holder) if kind == "tool_use" => {
                conversation.push(Content::Call { call: reply::call(&holder)?, holder });
            }
            Block::Other(kind, holder) if kind == "tool_result" => {
                conversation.push_result(holder.text("tool_use_id")?, holder, "content")?;
            }
            Block::Other(kind, _)
                if binding::SIGNED.contains(&kind.as_str()) && role == Role::Assistant =>
            {
                is_signed = true;
            }
            Block::Other(kind, block) if kind == "tool_addition" => {
                read_addition(conversation, &block)?
            }
            Block::Other(kind, block) if kind == "compaction" => {
                for change in block.list("tool_changes")? {
                    let change = change.object()?;
                    if change.text("type")? != "tool_removal" {
                        read_addition(conversation, &change)?;
                    }
                }
                conversation.push_block(Block::Other(kind, block))?;
            }
            block => conversation.push_block(block)?,
        }
    }
    // The gateway's own notices are removed: the model did not write them, and one ahead of a
    // thinking block would make the turn invalid.
    if !notices.is_empty() {
        edits.remove_items(&nodes, &notices);
    }
    Ok(is_signed)
}

/// Reads a block that offers a tool from its place in the history on. It is never taken out, so a
/// denial of the tool that it defines or names refuses the request.
fn read_addition<'a>(
    conversation: &mut Conversation<'a>,
    block: &Object<'a>,
) -> Result<(), Malformed> {
    let tool = block.require("tool")?.object()?;
    let (member, key) = match tool.text("type")?.as_str() {
        "tool_definition" => {
            let definition = tool.require("definition")?;
            conversation.inline_tools.push(definition);
            let defined = read_tool(conversation, definition)?;
            conversation
                .provider_tools
                .extend(defined.map(|tool| ProviderTool { forced: true, ..tool }));
            return Ok(());
        }
        "tool_reference" => ("tools", "name"),
        "mcp_tool_reference" | "mcp_toolset_reference" => ("mcp_servers", "server_name"),
        other => {
            conversation.unknown.push(format!("tool_addition.{other}"));
            return Ok(());
        }
    };
    let name = tool.text(key)?;
    for offered in conversation.provider_tools.iter_mut().filter(|it| it.member == member) {
        offered.forced |= offered.entry.text("name")? == name;
    }
    Ok(())
}

/// Notes a tool that the client runs, or returns one that the provider runs.
fn read_tool<'a>(
    conversation: &mut Conversation<'a>,
    tool: Node<'a>,
) -> Result<Option<ProviderTool<'a>>, Malformed> {
    let entry = tool.object()?;
    let kind = entry.text("type")?;
    if matches!(kind.as_str(), "" | "custom") || RUN_BY_CLIENT.iter().any(|k| kind.starts_with(k)) {
        let name = entry.get("name").and_then(Node::string);
        conversation.client_tools.extend(name.map(|name| crate::ClientTool {
            name,
            definition: tool,
            entry: tool,
        }));
        return Ok(None);
    }
    let name = Some(entry.text("name")?).filter(|name| !name.is_empty()).unwrap_or(kind);
    Ok(Some(ProviderTool::new(&name, "tools", entry)))
}

fn read_tools(conversation: &mut Conversation<'_>) -> Result<(), Malformed> {
    let mut forced = None;
    if let Some(choice) = conversation.root.child("tool_choice")? {
        conversation.needs_a_tool = choice.text("type")? == "any";
        forced = choice.get("name").and_then(|name| name.string());
    }
    let mut toolsets = Vec::new();
    for node in conversation.tools.clone() {
        let Some(tool) = read_tool(conversation, node)? else { continue };
        toolsets.push((tool.entry.text("mcp_server_name")?, node));
        let forced = forced.as_ref() == Some(&tool.call.name);
        conversation.provider_tools.push(ProviderTool { forced, ..tool });
    }
    for server in conversation.root.list("mcp_servers")? {
        let entry = server.object()?;
        let name = entry.text("name")?;
        let own = toolsets.iter().filter(|(server, _)| !name.is_empty() && *server == name);
        let dependants = own.map(|(_, toolset)| *toolset).collect();
        let tool = ProviderTool::new("mcp_server", "mcp_servers", entry);
        conversation.provider_tools.push(ProviderTool { dependants, ..tool });
    }
    Ok(())
}
