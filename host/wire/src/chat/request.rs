//! Reading a request.

use checkrein_model::json::{Edits, Malformed, Node, Object};

use super::call::{PartialCall, has_legacy_call};
use crate::content::Block;
use crate::{Content, Conversation, ProviderTool, Role, content, known, notice};

const LEGACY: &str = "it uses `functions` or `function_call`, which `tools` has replaced";

pub fn read<'a>(
    conversation: &mut Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let root = &conversation.root;
    if root.get("functions").or(root.get("function_call")).is_some() {
        return Err(Malformed::new(LEGACY));
    }
    conversation.unknown = known::unknown_fields(root, &known::CHAT_FIELDS);
    if conversation.streamed && !asks_for_usage(root)? {
        let options = root.child_or_empty("stream_options")?;
        edits.set(root, "stream_options", options.with(&[("include_usage", Some("true"))]));
    }
    for message in root.objects("messages")? {
        let message = message?;
        conversation.messages.push(message.node);
        read_message(conversation, message, edits)?;
    }
    read_tools(conversation)
}

pub fn asks_for_usage(root: &Object<'_>) -> Result<bool, Malformed> {
    root.child_or_empty("stream_options")?.flag("include_usage")
}

fn read_message<'a>(
    conversation: &mut Conversation<'a>,
    message: Object<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let role = message.text("role")?;
    if role == "function" || has_legacy_call(&message) {
        return Err(Malformed::new(LEGACY));
    }
    conversation.unknown.extend(known::unknown_in_message(&message));
    if message.get("audio").is_some() {
        conversation.refer_to_stored_item();
    }
    conversation.begin_message(Role::named(&role));
    if role == "tool" {
        return conversation.push_result(message.text("tool_call_id")?, message, "content");
    }
    let refusal = message.get("refusal").filter(|_| role == "assistant");
    for texts in [message.get("content"), refusal] {
        let blocks = content::blocks(texts)?;
        if role == "assistant"
            && refusal.is_none()
            && message.get("tool_calls").is_some()
            && matches!(&blocks[..], [Block::Text(text, _)] if notice::is_all(text))
        {
            edits.set(&message, "content", "null".into());
            continue;
        }
        for block in blocks {
            conversation.push_block(block)?;
        }
    }
    for call in message.list("tool_calls")? {
        let holder = call.object()?;
        conversation.push(Content::Call { call: PartialCall::read(&holder)?.call(), holder });
    }
    Ok(())
}

fn read_tools(conversation: &mut Conversation<'_>) -> Result<(), Malformed> {
    let choice = conversation.root.get("tool_choice");
    conversation.needs_a_tool = choice.and_then(Node::string).is_some_and(|c| c == "required");
    let forced = choice.filter(|choice| choice.is_object()).map(|c| c.object()?.text("type"));
    let forced = forced.transpose()?;
    for tool in &conversation.tools {
        let entry = tool.object()?;
        let kind = entry.text("type")?;
        let runs_at_client = match kind.as_str() {
            "" => entry.get("function").is_some(),
            kind => matches!(kind, "function" | "custom"),
        };
        if runs_at_client {
            let definition =
                entry.get("function").or(entry.get("custom")).filter(|it| it.is_object());
            conversation.client_tools.extend(definition.and_then(|definition| {
                Some(crate::ClientTool {
                    name: definition.field("name")?.string()?,
                    definition,
                    entry: entry.node,
                })
            }));
        } else {
            let tool = ProviderTool::new(&kind, "tools", entry);
            conversation.provider_tools.push(ProviderTool { forced: forced == Some(kind), ..tool });
        }
    }
    if let Some(options) = conversation.root.child("web_search_options")? {
        let search = ProviderTool::new("web_search", "web_search_options", options);
        conversation.provider_tools.push(search);
    }
    Ok(())
}
