//! Reading a reply that is to be translated.

use checkrein_model::json::{Malformed, Node, Object};
use serde_json::Value;

use super::call::PartialCall;
use super::reply::{self, AssistantOutput};
use crate::translate::answer::{AnswerReader, Found, Piece, Stop};
use crate::translate::sealed::Seal;
use crate::{Meter, ReplyError, sse};

#[derive(Default)]
pub struct Reader {
    calls: Vec<PartialCall>,
    /// OpenRouter's `reasoning_details`, with their fragments joined.
    details: Vec<Value>,
    /// Whether the thought under way came as `reasoning_content`.
    is_plain_thought: bool,
}

impl Reader {
    /// Takes a reply's message, or a chunk's delta.
    fn take(
        &mut self,
        message: &Object<'_>,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<Vec<PartialCall>, Malformed> {
        let plain =
            message.get("reasoning_content").and_then(Node::string).filter(|it| !it.is_empty());
        self.is_plain_thought |= plain.is_some();
        found.thought(plain.or_else(|| message.get("reasoning")?.string()).unwrap_or_default());
        // Mistral writes its thinking as a block of blocks.
        let blocks = message.get("content").into_iter().flat_map(Node::each);
        for part in blocks.filter_map(|block| block.field("thinking")).flat_map(Node::each) {
            found.thought(part.field("text").and_then(Node::string).unwrap_or_default());
        }
        for detail in message.list("reasoning_details")? {
            self.add_detail(detail.to_value()?);
        }
        let output = AssistantOutput::read(message, &mut Meter::default())?;
        if output.has_text() {
            self.end_thought(found);
        }
        [output.content, output.refusal, output.transcript]
            .into_iter()
            .for_each(|text| found.text(text));
        meter.output_bytes += output.calls.iter().map(PartialCall::size).sum::<usize>();
        Ok(output.calls)
    }

    fn add_detail(&mut self, detail: Value) {
        let key = if detail["type"] == "reasoning.summary" { "summary" } else { "text" };
        let is_same = |last: &&mut Value| last["type"] == detail["type"] && last[key].is_string();
        let Some(last) = self.details.last_mut().filter(is_same) else {
            return self.details.push(detail);
        };
        if let (Value::String(text), Some(more)) = (&mut last[key], detail[key].as_str()) {
            text.push_str(more);
        }
        if detail["signature"].as_str().is_some_and(|it| !it.is_empty()) {
            last["signature"] = detail["signature"].clone();
        }
    }

    fn end_thought(&mut self, found: &mut Found) {
        if std::mem::take(&mut self.is_plain_thought) {
            found.pieces.push(Piece::Seal(Seal::Plain));
        }
    }
}

fn stop(choice: &Object<'_>) -> Result<Option<Stop>, Malformed> {
    Ok(match choice.text("finish_reason")?.as_str() {
        "" => None,
        "length" | "model_length" => Some(Stop::Length),
        "content_filter" => Some(Stop::Refused),
        "error" => return Err(Malformed::new("the provider ended it with an error")),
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
        let choices = reply::open(body, meter)?.list("choices")?;
        let choice = choices
            .first()
            .ok_or_else(|| ReplyError::malformed("it has no `choices`"))?
            .object()?;
        self.calls = self.take(&choice.require("message")?.object()?, found, meter)?;
        found.stop = stop(&choice)?;
        self.finish(found);
        Ok(())
    }

    fn event(
        &mut self,
        data: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        if data.trim() == sse::DONE {
            // Some servers leave out the finish reason. Only a reply with no calls is whole without one.
            found.stop = found.stop.take().or(self.calls.is_empty().then_some(Stop::Finished));
            found.has_ended = true;
            return Ok(());
        }
        let chunk = reply::open(data, meter)?;
        let Some(choice) = chunk.list("choices")?.first().map(|it| it.object()).transpose()? else {
            return Ok(());
        };
        let fragments = self.take(&choice.child_or_empty("delta")?, found, meter)?;
        let has_content = !found.pieces.is_empty() || !fragments.is_empty();
        if has_content && !reply::has_usage(&chunk) {
            meter.complete = false;
        }
        fragments.into_iter().for_each(|fragment| fragment.join(&mut self.calls));
        found.stop = stop(&choice)?.or(found.stop.take());
        Ok(())
    }

    fn finish(&mut self, found: &mut Found) {
        self.end_thought(found);
        if !self.details.is_empty() {
            found.seal(Value::from(std::mem::take(&mut self.details)).to_string(), Seal::Details);
        }
        for call in self.calls.drain(..) {
            found.seal(call.signature().unwrap_or_default(), Seal::Gemini);
            found.pieces.push(Piece::Call(call.call()));
        }
    }
}
