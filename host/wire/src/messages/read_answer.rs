//! Reading a reply that is to be translated.

use std::collections::HashMap;

use checkrein_model::json::{Malformed, Object};

use super::{reply, usage};
use crate::translate::answer::{AnswerReader, Found, Piece, Stop};
use crate::translate::sealed::Seal;
use crate::{Call, Meter, ReplyError};

#[derive(Default)]
pub struct Reader {
    /// The calls that are being written, by their index, each with its fragments so far.
    calls: HashMap<u64, (Call, String)>,
}

/// Adds a block's content, or returns it if it is a call.
fn block(block: &Object<'_>, found: &mut Found) -> Result<Option<Call>, Malformed> {
    match block.text("type")?.as_str() {
        "text" | "text_delta" => found.text(block.text("text")?),
        "thinking" | "thinking_delta" | "signature_delta" => {
            found.thought(block.text("thinking")?);
            found.seal(block.text("signature")?, Seal::Claude);
        }
        "redacted_thinking" => found.seal(block.text("data")?, Seal::Redacted),
        "tool_use" => return reply::call(block).map(Some),
        _ => {}
    }
    Ok(None)
}

fn stop(holder: &Object<'_>) -> Result<Option<Stop>, Malformed> {
    Ok(match holder.text("stop_reason")?.as_str() {
        "" => None,
        "stop_sequence" => Some(Stop::Sequence(holder.text("stop_sequence")?)),
        "max_tokens" | "model_context_window_exceeded" | "server_timeout" => Some(Stop::Length),
        "refusal" | "schema_enforcement_failed" => Some(Stop::Refused),
        _ => Some(Stop::Finished),
    })
}

impl AnswerReader for Reader {
    fn whole(
        &mut self,
        body: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let root = reply::open(body)?;
        usage::measure(&root, true, meter)?;
        for node in root.require("content")?.items()? {
            if let Some(call) = block(&node.object()?, found)? {
                meter.output_bytes += call.size();
                found.pieces.push(Piece::Call(call));
            }
        }
        found.stop = stop(&root)?;
        Ok(())
    }

    fn event(
        &mut self,
        data: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let event = reply::open(data)?;
        let index = event.count("index").unwrap_or(0);
        match event.text("type")?.as_str() {
            "message_start" => usage::measure(&event.require("message")?.object()?, false, meter)?,
            "content_block_start" => {
                if let Some(call) = block(&event.require("content_block")?.object()?, found)? {
                    meter.output_bytes += call.size();
                    self.calls.insert(index, (call, String::new()));
                }
            }
            "content_block_delta" => {
                let delta = event.require("delta")?.object()?;
                if let Some((_, written)) = self.calls.get_mut(&index) {
                    let fragment = delta.text("partial_json")?;
                    meter.output_bytes += fragment.len();
                    written.push_str(&fragment);
                } else {
                    block(&delta, found)?;
                }
            }
            "content_block_stop" => {
                if let Some((mut call, written)) = self.calls.remove(&index) {
                    if !written.trim().is_empty() {
                        call.arguments = written;
                    }
                    call.flaw = call.flaw.or(event.flag("incomplete")?.then_some(Call::INCOMPLETE));
                    found.pieces.push(Piece::Call(call));
                }
            }
            "message_delta" => {
                usage::measure(&event, true, meter)?;
                found.stop = stop(&event.child_or_empty("delta")?)?.or(found.stop.take());
            }
            "message_stop" => found.has_ended = true,
            _ => {}
        }
        Ok(())
    }
}
