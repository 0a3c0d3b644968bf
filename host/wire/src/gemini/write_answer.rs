//! Writing a reply that came in another wire.

use checkrein_model::json::quote;

use super::{part, stream, usage};
use crate::sse;
use crate::translate::answer::{Answer, AnswerWriter, ReplyBlock, Step, Stop, as_object};
use crate::translate::sealed::wrap;

pub struct Events;

fn thought(text: &str) -> String {
    format!(r#"{{"text":{},"thought":true}}"#, quote(text))
}

/// The first carries the signatures of all the thoughts. It has one even if there are none, since
/// Gemini would refuse an unsigned call if the conversation moved there.
fn calls(answer: &Answer) -> impl Iterator<Item = String> {
    let mut signature = Some(format!(r#","thoughtSignature":"{}""#, wrap(answer.thoughts())));
    answer.blocks.iter().filter_map(move |block| {
        let ReplyBlock::Call { id, tool, arguments } = block else { return None };
        let (id, name, arguments) = (quote(id), quote(&tool.name), as_object(arguments));
        let signature = signature.take().unwrap_or_default();
        Some(format!(
            r#"{{"functionCall":{{"id":{id},"name":{name},"args":{arguments}}}{signature}}}"#
        ))
    })
}

fn finished(answer: &Answer, parts: impl Iterator<Item = String>) -> String {
    let reason = match answer.stop {
        Stop::Length => "MAX_TOKENS",
        Stop::Refused => "SAFETY",
        Stop::Finished | Stop::Sequence(_) => "STOP",
    };
    let parts = checkrein_model::json::array(parts);
    let candidate = format!(
        r#"{{"content":{{"role":"model","parts":{parts}}},"finishReason":"{reason}","index":0}}"#
    );
    let (counts, model, id) = (usage::write(answer.tokens), quote(&answer.model), &answer.id);
    format!(
        r#"{{"candidates":[{candidate}],"usageMetadata":{counts},"modelVersion":{model},"responseId":"{id}"}}"#
    )
}

impl AnswerWriter for Events {
    fn whole(&self, answer: &Answer) -> String {
        let said = answer.blocks.iter().filter_map(|block| match block {
            ReplyBlock::Text(text) => Some(part::text(text)),
            ReplyBlock::Thought(it) if !it.text.is_empty() => Some(thought(&it.text)),
            _ => None,
        });
        finished(answer, said.chain(calls(answer)))
    }

    fn step(&mut self, answer: &Answer, step: Step<'_>) -> String {
        match (step, answer.blocks.last()) {
            (Step::More(text), Some(ReplyBlock::Text(_))) => stream::chunk(0, &part::text(text)),
            (Step::More(text), _) => stream::chunk(0, &thought(text)),
            (Step::End, _) => sse::data(&finished(answer, calls(answer))),
            _ => String::new(),
        }
    }
}
