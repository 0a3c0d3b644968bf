//! Writing a reply that came in another wire.

use checkrein_model::json;
use checkrein_model::json::{Object, quote};
use serde_json::{Value, json};

use super::writer::{Writer, empty_message};
use crate::content::text_block;
use crate::translate::answer::{Answer, AnswerWriter, ReplyBlock, Step, Stop, as_object};
use crate::translate::sealed::{Seal, Thought, wrap};

#[derive(Default)]
pub struct Events {
    writer: Writer,
    /// The index of the open block. A thought has none until its first words, since it may turn out redacted.
    open: Option<usize>,
}

fn message(answer: &Answer) -> Value {
    let mut message = empty_message(&format!("msg_{}", answer.id), &answer.model);
    message["usage"] = json!(answer.tokens);
    message
}

fn ending(answer: &Answer) -> (&'static str, Option<&str>) {
    match &answer.stop {
        Stop::Length => ("max_tokens", None),
        Stop::Refused => ("refusal", None),
        _ if answer.has_calls() => ("tool_use", None),
        Stop::Sequence(sequence) => ("stop_sequence", Some(sequence)),
        Stop::Finished => ("end_turn", None),
    }
}

fn signature(thought: &Thought) -> String {
    match &thought.seal {
        Some(Seal::Claude(signature)) => signature.clone(),
        _ => wrap([thought]),
    }
}

fn thinking(text: &str, signature: &str) -> String {
    json!({"type": "thinking", "thinking": text, "signature": signature}).to_string()
}

fn tool_use(id: &str, name: &str, input: &str) -> String {
    format!(r#"{{"type":"tool_use","id":{},"name":{},"input":{input}}}"#, quote(id), quote(name))
}

fn block(said: &ReplyBlock) -> String {
    match said {
        ReplyBlock::Text(text) => text_block(text),
        ReplyBlock::Thought(Thought { seal: Some(Seal::Redacted(data)), .. }) => {
            json!({"type": "redacted_thinking", "data": data}).to_string()
        }
        ReplyBlock::Thought(thought) => thinking(&thought.text, &signature(thought)),
        ReplyBlock::Call { id, tool, arguments } => tool_use(id, &tool.name, &as_object(arguments)),
    }
}

impl AnswerWriter for Events {
    fn whole(&self, answer: &Answer) -> String {
        let mut message = message(answer);
        let (reason, sequence) = ending(answer);
        (message["stop_reason"], message["stop_sequence"]) = (reason.into(), sequence.into());
        let (message, content) =
            (message.to_string(), json::array(answer.blocks.iter().map(block)));
        Object::own(&message).map(|it| it.with(&[("content", Some(&content))])).unwrap_or_default()
    }

    fn step(&mut self, answer: &Answer, step: Step<'_>) -> String {
        let Self { writer, open } = self;
        match (step, answer.blocks.last()) {
            (Step::Begin, _) => writer.begin(&message(answer)),
            (Step::More(text), Some(ReplyBlock::Text(_))) => {
                let index = *open.get_or_insert_with(|| writer.start(&text_block("")));
                writer.text_delta(index, text);
            }
            (Step::More(text), _) => {
                let index = *open.get_or_insert_with(|| writer.start(&thinking("", "")));
                writer
                    .delta(index, &json!({"type": "thinking_delta", "thinking": text}).to_string());
            }
            (Step::Close, Some(ReplyBlock::Call { id, tool, arguments })) => {
                writer.call(&tool_use(id, &tool.name, "{}"), arguments);
            }
            (
                Step::Close,
                Some(said @ ReplyBlock::Thought(Thought { seal: Some(Seal::Redacted(_)), .. })),
            ) => {
                open.take().into_iter().for_each(|index| writer.stop(index));
                let index = writer.start(&block(said));
                writer.stop(index);
            }
            (Step::Close, Some(ReplyBlock::Thought(thought))) => {
                let index = open.take().unwrap_or_else(|| writer.start(&thinking("", "")));
                let delta = json!({"type": "signature_delta", "signature": signature(thought)});
                writer.delta(index, &delta.to_string());
                writer.stop(index);
            }
            (Step::Close, _) => open.take().into_iter().for_each(|index| writer.stop(index)),
            (Step::End, _) => {
                let (reason, sequence) = ending(answer);
                let delta = json!({"stop_reason": reason, "stop_sequence": sequence});
                let closing =
                    json!({"type": "message_delta", "delta": delta, "usage": answer.tokens});
                writer.event("message_delta", &closing.to_string());
                writer.event("message_stop", r#"{"type":"message_stop"}"#);
            }
            (Step::Open, _) => {}
        }
        writer.flush()
    }
}
