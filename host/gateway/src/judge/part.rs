//! One part of a history: its name, and the event that it raises.

use checkrein_engine::Occasion;
use checkrein_model::{Digest, Event, EventData, Request, ToolCall};

use super::memo::Memo;
use crate::Tenant;
use crate::failure::Failure;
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
            let arguments = answered.map(ToolCall::arguments_json).unwrap_or_default();
            of(&["result", id, name, &arguments, text])
        }
    }
}

/// Shows a part to the policies that mask, unless these very ones have seen it.
pub async fn screen(
    tenant: &Tenant,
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
        Content::Call { call, .. } => {
            Event::from_agent(EventData::ToolCall(call.parse())).texts().join("\n")
        }
    };
    tenant.session.screen(text).await.map_err(Failure::Refused)?;
    tenant.memos.note_screened(key, maskers.clone()).await
}

/// Raises the event of a part that the session has not seen.
pub async fn first_sight(
    tenant: &Tenant,
    occasion: &Occasion,
    part: &Part<'_>,
    answered: Option<ToolCall>,
) -> Result<Memo, Failure> {
    let request = Request { system: part.at.role == Role::System, ..Request::default() };
    let data = match (&part.content, part.at.role) {
        (Content::Text { text, .. }, Role::Assistant) => {
            if tenant.memos.was_released(text).await? {
                return Ok(Memo::default());
            }
            // Policies that mask are not shown a `response`, and the audit trail is.
            tenant.session.screen(text.clone()).await.map_err(Failure::Refused)?;
            EventData::Response { text: text.clone(), turn_final: None }
        }
        (Content::Text { text, .. }, role) => {
            if role == Role::User && tenant.claim_prompt(text) {
                return Ok(Memo::default());
            }
            EventData::Request(Request { user_content: text.clone(), ..request })
        }
        (Content::Attachment { attachment, .. }, _) => {
            EventData::Request(Request { attachments: vec![attachment.clone()], ..request })
        }
        (Content::Result { text, .. }, _) => {
            EventData::ToolResult { result: text.clone(), call: answered }
        }
        (Content::Call { .. }, _) => return Ok(Memo::default()),
    };
    let ruling = tenant.judge(data, occasion).await;
    let text = (ruling.rewritten && ruling.denial.is_none()).then(|| ruling.event.texts().concat());
    Ok(Memo { denial: ruling.denial, text, ..Memo::default() })
}
