//! One part of a history: its name, and the event that it raises.

use checkrein_model::{Digest, Event, EventData, Origin, Request, ToolCall};
use checkrein_wire::{Call, Content, Part, Role, notice};

use super::Judge;
use super::memo::Memo;
use crate::error::ExchangeError;
use crate::progress::{Progress, remove_one};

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
pub fn key(judge: &Judge<'_>, part: &Part<'_>, answered: Option<&Call>) -> Digest {
    let role = match part.at.role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    };
    let (mut message, mut ordinal) = (itoa::Buffer::new(), itoa::Buffer::new());
    let place = [role, message.format(part.at.message), ordinal.format(part.at.ordinal)];
    let of = |content: &[&str]| Digest::of_parts(&[&place, content].concat());
    let keys = &judge.gateway_session.keys;
    match &part.content {
        Content::Text { text, .. } => {
            let [form, written] = text.as_written();
            keys.get_or(&[role, place[1], place[2], form, written], || of(&["text", text]))
        }
        Content::Attachment { identity, .. } => of(&["attachment", &identity.hex()]),
        Content::Call { call, .. } => of(&["call", &call.id, &call.arguments]),
        Content::Result { id, text, .. } => {
            let call = answered.map(|it| [&it.name, &it.arguments, it.flaw.unwrap_or_default()]);
            let input = [&place[..], &text.as_written(), &[id], call.as_slice().as_flattened()];
            keys.get_or(&input.concat(), || {
                let call = answered.map(Call::parse);
                let name = call.as_ref().map_or("", |call| &call.name);
                of(&[
                    "result",
                    id,
                    name,
                    call.as_ref().map_or("", |call| call.arguments.as_str()),
                    text,
                ])
            })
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
) -> Result<(), ExchangeError> {
    if maskers.is_none() || memo.screened_by == *maskers {
        return Ok(());
    }
    let text = match &part.content {
        Content::Text { text, .. } | Content::Result { text, .. } => text.to_string(),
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
pub async fn event_of_new_part(
    judge: &Judge<'_>,
    part: &Part<'_>,
    answered: Option<ToolCall>,
) -> Result<Option<Event>, ExchangeError> {
    let request = Request { system: part.at.role == Role::System, ..Request::default() };
    let mut origin = Origin::Agent;
    let data = match (&part.content, part.at.role) {
        (Content::Text { text, .. }, Role::Assistant) => {
            if judge.was_released(text)
                || notice::strip(text)
                    .is_some_and(|rest| rest.is_empty() || judge.was_released(&rest))
            {
                return Ok(None);
            }
            // Policies that mask do not get a `response` event, but the trail records it. So its
            // text is screened first.
            judge.screen(text.to_string()).await?;
            EventData::Response { text: text.to_string(), turn_final: None }
        }
        (Content::Text { text, .. }, role) => {
            let was_judged = |it: &mut Progress| {
                if it.take_typed(text) {
                    origin = Origin::User;
                }
                !it.prompts.is_empty() && remove_one(&mut it.prompts, Judge::prompt_digest(text))
            };
            if role == Role::User && judge.update(was_judged) {
                return Ok(None);
            }
            EventData::Request(Request { user_content: text.to_string(), ..request })
        }
        (Content::Attachment { attachment, .. }, _) => {
            EventData::Request(Request { attachments: vec![attachment.clone()], ..request })
        }
        (Content::Result { text, .. }, _) => {
            let answered = answered.map(|call| judge.with_served_name(call));
            if answered.as_ref().is_some_and(|(call, is_served)| {
                *is_served && judge.is_judged_result(&call.name, text)
            }) {
                return Ok(None);
            }
            EventData::ToolResult { result: text.to_string(), call: answered.map(|(call, _)| call) }
        }
        (Content::Call { .. }, _) => return Ok(None),
    };
    Ok(Some(Event { origin, data }))
}

/// Whether a part holds more text than this.
pub fn is_longer_than(part: &Part<'_>, bytes: usize) -> bool {
    match &part.content {
        Content::Text { text, .. } | Content::Result { text, .. } => text.is_longer_than(bytes),
        Content::Attachment { attachment, .. } => attachment.text.len() > bytes,
        Content::Call { call, .. } => call.arguments.len() > bytes,
    }
}

/// What the model is to read of its own text, if the gateway put a notice in that.
pub fn without_notices(part: &Part<'_>) -> Option<String> {
    let (Content::Text { text, .. }, Role::Assistant) = (&part.content, part.at.role) else {
        return None;
    };
    // Providers refuse an empty text.
    notice::strip(text).map(|rest| if rest.is_empty() { notice::BARE.into() } else { rest })
}
