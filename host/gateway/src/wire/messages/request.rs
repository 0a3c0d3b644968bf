//! Reading a request.

use super::{NOTICE, reply};
use crate::json::{Edits, Malformed, Object};
use crate::wire::content::{self, Block};
use crate::wire::{Content, Conversation, ProviderTool, Role};

/// Anthropic defines these tools, but the client runs them, so their calls can be held.
const RUN_BY_CLIENT: [&str; 4] = ["bash_", "text_editor_", "computer_", "memory_"];

pub fn read<'a>(
    conversation: &mut Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    for block in content::blocks(conversation.root.get("system"))? {
        conversation.push_block(block)?;
    }
    let root = &conversation.root;
    conversation.messages = root.require("messages").and(root.list("messages"))?;
    for message in conversation.messages.clone() {
        read_message(conversation, &message.object()?, edits)?;
    }
    read_tools(conversation)
}

fn read_message<'a>(
    conversation: &mut Conversation<'a>,
    message: &Object<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let role = Role::named(&message.text("role")?);
    conversation.begin_message(role);
    let nodes = content::nodes(message.get("content"))?;
    let mut notices = Vec::new();
    for node in &nodes {
        match Block::read(*node)? {
            Block::Text(text, _) if role == Role::Assistant && text == NOTICE => {
                notices.push(*node);
            }
            Block::Other(kind, holder) if kind == "tool_use" => {
                conversation.push(Content::Call { call: reply::call(&holder)?, holder });
            }
            Block::Other(kind, holder) if kind == "tool_result" => {
                conversation.push_result(holder.text("tool_use_id")?, holder, "content")?;
            }
            block => conversation.push_block(block)?,
        }
    }
    // The model did not write them, and one ahead of a thinking block would make the turn invalid.
    if !notices.is_empty() && notices.len() < nodes.len() {
        edits.remove_items(&nodes, &notices);
    }
    Ok(())
}

fn read_tools(conversation: &mut Conversation<'_>) -> Result<(), Malformed> {
    let mut forced = None;
    if let Some(choice) = conversation.root.child("tool_choice")? {
        conversation.needs_a_tool = choice.text("type")? == "any";
        forced = choice.get("name").and_then(|name| name.string());
    }
    let mut toolsets = Vec::new();
    for tool in &conversation.tools {
        let entry = tool.object()?;
        let kind = entry.text("type")?;
        if matches!(kind.as_str(), "" | "custom")
            || RUN_BY_CLIENT.iter().any(|k| kind.starts_with(k))
        {
            conversation.client_tools.extend(entry.get("name").and_then(|name| name.string()));
            continue;
        }
        toolsets.push((entry.text("mcp_server_name")?, *tool));
        let name = Some(entry.text("name")?).filter(|name| !name.is_empty()).unwrap_or(kind);
        let tool = ProviderTool::new(&name, "tools", entry);
        conversation.provider_tools.push(ProviderTool { forced: forced == Some(name), ..tool });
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
