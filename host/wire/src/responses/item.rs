//! The items of a reply, which later requests repeat.

use checkrein_model::json::{Malformed, Object};
use checkrein_model::{json, random_hex};
use serde_json::json;

use super::call;
use crate::{Choice, Release, content, known};

/// What the provider has already done, or thought, by the time the client hears of it.
const RECORDS: [&str; 10] = [
    "reasoning",
    "compaction",
    "web_search_call",
    "file_search_call",
    "code_interpreter_call",
    "image_generation_call",
    "clock_call",
    "mcp_call",
    "mcp_list_tools",
    "program",
];

/// What an item is to the gateway.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Message,
    /// The client would act on it. A call of an unknown type is taken for one of these.
    Call,
    /// The provider's own reasoning, or a call that it ran itself.
    Record,
    Other,
}

impl Class {
    pub fn of(item: &Object<'_>) -> Result<Self, Malformed> {
        let kind = item.text("type")?;
        let is_hosted = match kind.as_str() {
            "shell_call" => is_in_container(item)?,
            "tool_search_call" | "video_read_call" | "video_metadata_call" => {
                item.text("execution")? == "server"
            }
            kind => RECORDS.contains(&kind),
        };
        let asks = kind.ends_with("_call")
            || kind.ends_with("_request")
            || (item.get("call_id").is_some() && !kind.ends_with("_output"));
        Ok(match () {
            () if kind == "message" => Self::Message,
            () if is_hosted => Self::Record,
            () if asks => Self::Call,
            () => Self::Other,
        })
    }
}

/// Whether a `shell` tool, or its call, runs at the provider.
pub fn is_in_container(shell: &Object<'_>) -> Result<bool, Malformed> {
    let Some(environment) = shell.child("environment")? else { return Ok(false) };
    Ok(environment.text("type")?.starts_with("container"))
}

/// How much of an item the model wrote, in bytes.
pub fn size(item: &Object<'_>) -> Result<usize, Malformed> {
    let raw = |key| item.get(key).map_or(0, |value| value.raw().len());
    Ok(match Class::of(item)? {
        Class::Message => content::texts(item.get("content"))?.concat().len(),
        Class::Call => call::read(item)?.size(),
        _ => ["type", "summary", "content", "action", "arguments", "code"].map(raw).iter().sum(),
    })
}

pub fn choice(items: &[Object<'_>], is_incomplete: bool) -> Result<Choice, Malformed> {
    let mut choice = Choice::default();
    for item in items {
        match Class::of(item)? {
            Class::Message => choice.texts.extend(content::texts(item.get("content"))?),
            Class::Call => choice.calls.push(call::read(item)?),
            Class::Record => {}
            Class::Other => {
                choice.unknown.extend(Some(item.text("type")?).filter(|kind| !known::is_item(kind)))
            }
        }
    }
    Ok(choice.cut_short_if(is_incomplete))
}

/// The items as the client may have them.
pub fn release(items: &[Object<'_>], release: &Release) -> Result<Vec<String>, Malformed> {
    let mut replacement = release.text.as_deref();
    let mut calls = release.calls.iter();
    let mut released = Vec::new();
    for item in items {
        match Class::of(item)? {
            Class::Message if release.text.is_some() => released.extend(
                replacement.take().map(|text| item.with(&[("content", Some(&parts(text)))])),
            ),
            Class::Call => {
                released.extend(replacement.take().map(message));
                released.extend(calls.next().map(|call| call::released(item, call)).transpose()?);
            }
            _ => released.push(item.node.raw().into()),
        }
    }
    released.extend(replacement.map(message));
    Ok(released)
}

/// A message that the model did not send.
pub fn message(text: &str) -> String {
    let (id, content) = (random_hex::<12>(), parts(text));
    format!(
        r#"{{"type":"message","id":"msg_{id}","role":"assistant","status":"completed","content":{content}}}"#
    )
}

fn parts(text: &str) -> String {
    json::array([json!({"type": "output_text", "text": text, "annotations": []}).to_string()])
}
