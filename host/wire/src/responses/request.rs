//! Reading a request.

use checkrein_model::json::{Edits, Malformed, Object};
use checkrein_model::random_hex;

use super::item::Class;
use super::{call, result, tools};
use crate::content::Block;
use crate::{Content, Conversation, Role, Stored, content, known, notice};

const BACKGROUND: &str = "it sets `background`, and a reply that is fetched later would pass no \
                          policy. Leave `background` out";

pub fn read<'a>(
    conversation: &mut Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let root = conversation.root.clone();
    if root.flag("background")? {
        return Err(Malformed::new(BACKGROUND));
    }
    conversation.unknown = known::unknown_fields(&root, &known::RESPONSES_FIELDS);
    conversation.is_kept = root.get("store").is_none_or(|store| store.raw() != "false");
    for block in content::blocks(root.get("instructions"))? {
        conversation.push_block(block)?;
    }
    if let Some(prompt) = root.child("prompt")? {
        for variable in prompt.child("variables")?.into_iter().flat_map(|all| all.members) {
            conversation.push_block(Block::read(variable.value)?)?;
        }
    }
    if root.get("previous_response_id").is_some() {
        conversation.continue_from(root.text("previous_response_id")?);
    } else if root.get("conversation").is_some() {
        // The request does not say how far the stored conversation has come, and no message of it
        // is sent twice. So a random offset makes every message count as new.
        conversation.follow(&random_hex::<12>());
    }
    if root.get("conversation").or(root.get("prompt")).is_some() {
        conversation.stored = Stored::Unknown;
    }
    if conversation.stored == Stored::Nothing {
        root.require("input")?;
    }
    conversation.messages = content::nodes(root.get("input"))?;
    let mut notices = Vec::new();
    for node in conversation.messages.clone() {
        if node.is_object() {
            let item = node.object()?;
            match is_notice(&item)? {
                true => notices.push(node),
                false => read_item(conversation, item)?,
            }
        } else {
            conversation.begin_message(Role::User);
            conversation.push_block(Block::read(node)?)?;
        }
    }
    if !notices.is_empty() {
        edits.remove_items(&conversation.messages, &notices);
    }
    tools::read(conversation)
}

fn is_notice(item: &Object<'_>) -> Result<bool, Malformed> {
    Ok(item.get("role").is_some_and(|role| role.raw() == r#""assistant""#)
        && matches!(&content::blocks(item.get("content"))?[..], [Block::Text(text, _)] if notice::is_all(text)))
}

fn read_item<'a>(conversation: &mut Conversation<'a>, item: Object<'a>) -> Result<(), Malformed> {
    let kind = item.text("type")?;
    let is_message = item.get("role").or(item.get("content")).is_some();
    match (kind.as_str(), Class::of(&item)?) {
        ("" | "item_reference", Class::Other) if !is_message => conversation.refer_to_stored_item(),
        ("" | "message", _) => {
            conversation.begin_message(Role::named(&item.text("role")?));
            for block in content::blocks(item.get("content"))? {
                conversation.push_block(block)?;
            }
        }
        ("additional_tools" | "tool_search_output" | "configuration_update", _) => {
            if kind == "additional_tools" && !item.list("tools")?.is_empty() {
                conversation.added_tools = conversation.added_tools.or(item.get("tools"));
            }
            conversation.inline_tools.push(item.node);
            tools::read_nested(conversation, &item)?;
        }
        (_, Class::Record) => conversation.begin_message(Role::Assistant),
        (_, Class::Call) => {
            conversation.begin_message(Role::Assistant);
            conversation.push(Content::Call { call: call::read(&item)?, holder: item });
        }
        // Any other item is judged as a result, which is the least trusted input.
        _ => {
            if !known::is_item(&kind) {
                conversation.unknown.push(kind);
            }
            conversation.begin_message(Role::User);
            result::read(conversation, item)?;
        }
    }
    Ok(())
}
