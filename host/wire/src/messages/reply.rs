//! Whole replies, and what they have in common with streams.

use checkrein_model::json;
use checkrein_model::json::{Edits, Malformed, Object, quote};

use super::usage::measure;
use crate::content::Block;
use crate::{Call, Choice, Meter, Release, ReplyError, content, known};

/// Parses a reply or an event.
pub fn open(json: &str) -> Result<Object<'_>, ReplyError> {
    let root = Object::parse(json)?;
    if root.get("error").is_some() { Err(ReplyError::Reported(json.into())) } else { Ok(root) }
}

/// Reads a `tool_use` block.
pub fn call(block: &Object<'_>) -> Result<Call, Malformed> {
    let arguments = block.get("input").map_or("{}", |input| input.raw()).into();
    let flaw = block.flag("incomplete")?.then_some(Call::INCOMPLETE);
    Ok(Call { id: block.text("id")?, name: block.text("name")?, arguments, form: None, flaw })
}

/// A `tool_use` block that carries `call`, with this JSON as its input.
pub fn tool_use(pattern: &Object<'_>, call: &Call, input: &str) -> String {
    let (id, name) = (quote(&call.id), quote(&call.name));
    pattern.with(&[
        ("id", Some(&id)),
        ("name", Some(&name)),
        ("input", Some(input)),
        ("incomplete", None),
    ])
}

/// Applies a `stop_reason` to a choice: marks it as paused, or its last call as unfinished.
pub fn with_stop_reason(mut choice: Choice, stop_reason: &str) -> Choice {
    let broke_off =
        matches!(stop_reason, "server_timeout" | "refusal" | "schema_enforcement_failed");
    if let Some(last) = choice.calls.last_mut().filter(|_| broke_off) {
        last.flaw = Some(Call::INCOMPLETE);
    }
    let ran_out = matches!(stop_reason, "max_tokens" | "model_context_window_exceeded");
    Choice { paused: stop_reason == "pause_turn", ..choice }.cut_short_if(ran_out)
}

/// Whether a reply's block of this type, which is neither text nor a call, asks nothing of the client.
pub fn is_record(kind: &str) -> bool {
    known::is_block(kind) || kind == "tool_addition"
}

pub fn read(body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
    let root = open(body)?;
    measure(&root, true, meter)?;
    let content = root.require("content")?;
    meter.output_bytes = content.raw().len();
    let mut choice = Choice::default();
    for node in content.items()? {
        match Block::read(node)? {
            Block::Text(text, _) => choice.texts.push(text.to_owned()),
            Block::Other(kind, block) if kind == "tool_use" => choice.calls.push(call(&block)?),
            Block::Other(kind, _) if is_record(&kind) => {}
            Block::Other(kind, _) => choice.unknown.push(kind),
        }
    }
    Ok(vec![with_stop_reason(choice, &root.text("stop_reason")?)])
}

pub fn write(body: &str, release: &Release) -> Result<String, Malformed> {
    let (root, mut edits) = (Object::parse(body)?, Edits::new(body));
    // `incomplete_content` holds the text or the call that the model did not finish, which no
    // policy has judged.
    if let Some(unfinished) = root.get("incomplete_content").filter(|it| it.raw() != "[]") {
        edits.replace(unfinished, "[]".into());
    }
    if release.text.is_none() && release.calls.is_empty() {
        return Ok(edits.apply());
    }
    let content = root.require("content")?;
    let mut replacement = release.text.as_deref().map(content::text_block);
    let mut calls = release.calls.iter();
    let mut blocks = Vec::new();
    for node in content.items()? {
        match Block::read(node)? {
            Block::Text(..) if release.text.is_some() => blocks.extend(replacement.take()),
            Block::Other(kind, block) if kind == "tool_use" => {
                blocks.extend(replacement.take());
                blocks.extend(calls.next().map(|call| tool_use(&block, call, &call.arguments)));
            }
            _ => blocks.push(node.raw().into()),
        }
    }
    edits.replace(content, json::array(blocks.into_iter().chain(replacement)));
    Ok(edits.apply())
}
