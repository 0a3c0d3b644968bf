//! One part of a history: its name, and the event that it raises.

use checkrein_model::{Digest, EventData, Request, ToolCall};

use super::Judge;
use super::memo::Memo;
use crate::failure::Failure;
use crate::progress::{Progress, spend};
use crate::wire::{Content, Part, Role};

/// Whether a part is judged as a `request`.
pub fn is_request(part: &Part<'_>) -> bool {
    match &part.content {
        Content::Text { text, .. } => part.at.role != Role::Assistant && !text.is_empty(),
        Content::Attachment { .. } => true,
        Content::Call { .. } | Content::Result { .. } => false,
    }
}

/// Names a part by its position and content. The bytes around it, such as a `cache_control` mark
/// that moves with each request, play no part.
pub fn key(part: &Part<'_>, answered: Option<&ToolCall>) -> Digest {
    let role = match part.at.role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    };
    let (message, ordinal) = (part.at.message.to_string(), part.at.ordinal.to_string());
    let of = |content: &[&str]| Digest::of_parts(&[&[role, &message, &ordinal], content].concat());
    match &part.content {
        Content::Text { text, .. } => of(&["text", text]),
        Content::Attachment { identity, .. } => of(&["attachment", &identity.hex()]),
        Content::Call { call, .. } => of(&["call", &call.id, &call.arguments]),
        Content::Result { id, text, .. } => {
            let name = answered.map_or("", |call| &call.name);
            let arguments = answered.map_or("", |call| call.arguments.as_str());
            of(&["result", id, name, arguments, text])
        }
    }
}

/// Shows a part to the policies that mask, unless these very ones have seen it.
pub async fn screen(
    judge: &Judge<'_>,
    part: &Part<'_>,
    key: Digest,
    memo: &Memo,
    maskers: &Option<String>,
) -> Result<(), Failure> {
    if maskers.is_none() || memo.screened_by == *maskers {
        return Ok(());
    }
    let text = match &part.content {
        Content::Text { text, .. } | Content::Result { text, .. } => text.clone(),
        Content::Attachment { attachment, .. } => attachment.text.clone(),
        Content::Call { call, .. } => match call.parse() {
            ToolCall { flaw: Some(_), .. } => call.arguments.clone(),
            parsed => {
                parsed.arguments.strings().fold(String::new(), |all, text| all + &text + "\n")
            }
        },
    };
    judge.screen(text).await?;
    judge.change_memo(key, |memo| memo.screened_by.clone_from(maskers)).map(drop)
}

/// The event of a part that the session has not seen, unless it needs none.
pub async fn first_sight(
    judge: &Judge<'_>,
    part: &Part<'_>,
    answered: Option<ToolCall>,
) -> Result<Option<EventData>, Failure> {
    let request = Request { system: part.at.role == Role::System, ..Request::default() };
    Ok(Some(match (&part.content, part.at.role) {
        (Content::Text { text, .. }, Role::Assistant) => {
            if judge.was_released(text) {
                return Ok(None);
            }
            // Policies that mask are not shown a `response`, and the audit trail is.
            judge.screen(text.clone()).await?;
            EventData::Response { text: text.clone(), turn_final: None }
        }
        (Content::Text { text, .. }, role) => {
            let was_judged = |it: &mut Progress| {
                !it.prompts.is_empty() && spend(&mut it.prompts, Judge::name_prompt(text))
            };
            if role == Role::User && judge.update(was_judged) {
                return Ok(None);
            }
            EventData::Request(Request { user_content: text.clone(), ..request })
        }
        (Content::Attachment { attachment, .. }, _) => {
            EventData::Request(Request { attachments: vec![attachment.clone()], ..request })
        }
        (Content::Result { text, .. }, _) => {
            EventData::ToolResult { result: text.clone(), call: answered }
        }
        (Content::Call { .. }, _) => return Ok(None),
    }))
}

/// How much text a part holds.
pub fn size(part: &Part<'_>) -> usize {
    match &part.content {
        Content::Text { text, .. } | Content::Result { text, .. } => text.len(),
        Content::Attachment { attachment, .. } => attachment.text.len(),
        Content::Call { call, .. } => call.arguments.len(),
    }
}
