//! Reading a reply. An event of a stream comes as an object whose one key is the event's type.

use std::collections::HashMap;

use checkrein_model::Tokens;
use checkrein_model::json::{Malformed, Node, Object};

use crate::translate::answer::{AnswerReader, Found, Piece, Stop};
use crate::translate::sealed::Seal;
use crate::{Call, Meter, ReplyError, usage};

#[derive(Default)]
pub struct Reader {
    /// The calls that are being written, by their index.
    calls: HashMap<u64, Call>,
}

/// Adds a block's content or a delta's, or returns it if it is a call for the client.
fn block(block: &Object<'_>, found: &mut Found) -> Result<Option<Call>, Malformed> {
    found.text(block.text("text")?);
    for cited in block.child_or_empty("citationsContent")?.list("content")? {
        found.text(cited.object()?.text("text")?);
    }
    if let Some(reasoning) = block.child("reasoningContent")? {
        let said = reasoning.child("reasoningText")?.unwrap_or(reasoning.clone());
        found.thought(said.text("text")?);
        found.seal(said.text("signature")?, Seal::Claude);
        found.seal(reasoning.text("redactedContent")?, Seal::Redacted);
    }
    let Some(call) = block
        .child("toolUse")?
        .filter(|it| it.text("type").is_ok_and(|it| it != "server_tool_use"))
    else {
        return Ok(None);
    };
    let arguments = call.get("input").map(Node::string_or_raw).unwrap_or_default();
    Ok(Some(Call {
        id: call.text("toolUseId")?,
        name: call.text("name")?,
        arguments,
        ..Call::default()
    }))
}

fn stop(holder: &Object<'_>) -> Result<Stop, Malformed> {
    Ok(match holder.text("stopReason")?.as_str() {
        "max_tokens" | "model_context_window_exceeded" => Stop::Length,
        "guardrail_intervened" | "content_filtered" | "refusal" => Stop::Refused,
        _ => Stop::Finished,
    })
}

/// On this wire cached input is counted apart from other input.
fn measure(holder: &Object<'_>, meter: &mut Meter) -> Result<(), Malformed> {
    let Some(counts) = holder.child("usage")? else { return Ok(()) };
    let count = |key| counts.count(key).unwrap_or(0);
    let writes = counts.list("cacheDetails")?;
    let long = writes.iter().find(|it| it.field("ttl").map(Node::raw) == Some(r#""1h""#));
    meter.reported = Some(Tokens {
        input: count("inputTokens"),
        output: count("outputTokens"),
        cache_read: count("cacheReadInputTokens"),
        cache_write: count("cacheWriteInputTokens"),
        cache_write_long: long
            .and_then(|it| it.field("inputTokens")?.raw().parse().ok())
            .unwrap_or(0),
        reasoning: 0,
    });
    meter.extras.tier = usage::service_tier(&holder.child_or_empty("serviceTier")?.text("type")?);
    meter.complete = true;
    Ok(())
}

impl AnswerReader for Reader {
    fn whole(
        &mut self,
        body: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let root = Object::parse(body)?;
        measure(&root, meter)?;
        for node in root.require("output")?.object()?.child_or_empty("message")?.list("content")? {
            if let Some(call) = block(&node.object()?, found)? {
                meter.output_bytes += call.size();
                found.pieces.push(Piece::Call(call));
            }
        }
        found.stop = Some(stop(&root)?);
        Ok(())
    }

    fn event(
        &mut self,
        data: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let root = Object::parse(data)?;
        let Some(member) = root.members.first() else { return Ok(()) };
        let event = member.value.object()?;
        let index = event.count("contentBlockIndex").unwrap_or(0);
        match &*member.name {
            "error" => return Err(ReplyError::Reported(data.into())),
            "contentBlockStart" => {
                if let Some(call) = block(&event.child_or_empty("start")?, found)? {
                    meter.output_bytes += call.size();
                    self.calls.insert(index, call);
                }
            }
            "contentBlockDelta" => {
                if let Some((fragment, call)) =
                    block(&event.child_or_empty("delta")?, found)?.zip(self.calls.get_mut(&index))
                {
                    meter.output_bytes += fragment.size();
                    call.arguments += &fragment.arguments;
                }
            }
            "contentBlockStop" => found.pieces.extend(self.calls.remove(&index).map(Piece::Call)),
            "messageStop" => found.stop = Some(stop(&event)?),
            "metadata" => measure(&event, meter)?,
            _ => {}
        }
        Ok(())
    }
}
