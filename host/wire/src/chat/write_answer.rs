//! Writing a reply that came in another wire.

use serde_json::{Value, json};

use crate::translate::answer::{Answer, AnswerWriter, ReplyBlock, Step, Stop, custom_input};
use crate::translate::names::ToolKind;
use crate::translate::sealed::wrap;
use crate::{sse, usage};

pub struct Events;

fn envelope(answer: &Answer, object: &str, choices: Value) -> Value {
    let id = format!("chatcmpl-{}", answer.id);
    json!({"id": id, "object": object, "created": answer.created, "model": answer.model, "choices": choices})
}

fn chunk(answer: &Answer, delta: Value, finish_reason: Option<&str>) -> String {
    let choices = json!([{"index": 0, "delta": delta, "finish_reason": finish_reason}]);
    sse::data(&envelope(answer, "chat.completion.chunk", choices).to_string())
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.stop {
        Stop::Length => "length",
        Stop::Refused => "content_filter",
        _ if answer.has_calls() => "tool_calls",
        _ => "stop",
    }
}

/// The members of the message that hold its signatures and its calls. The signatures are in two
/// places, since some clients give back the one and some the other.
fn ending(answer: &Answer, is_streamed: bool) -> Value {
    let mut message = json!({});
    let mut signature = answer.thoughts().next().map(|_| wrap(answer.thoughts()));
    if let Some(data) = &signature {
        message["reasoning_details"] =
            json!([{"type": "reasoning.encrypted", "data": data, "format": "unknown", "index": 0}]);
    }
    let mut calls = Vec::new();
    for block in &answer.blocks {
        let ReplyBlock::Call { id, tool, arguments } = block else { continue };
        let input = custom_input(arguments).filter(|_| tool.kind == ToolKind::Custom);
        let mut call = match input.and_then(|json| json.parse::<Value>().ok()) {
            Some(input) => {
                json!({"id": id, "type": "custom", "custom": {"name": tool.name, "input": input}})
            }
            None => {
                json!({"id": id, "type": "function", "function": {"name": tool.name, "arguments": arguments}})
            }
        };
        if is_streamed {
            call["index"] = calls.len().into();
        }
        if let Some(signature) = signature.take() {
            call["extra_content"] = json!({"google": {"thought_signature": signature}});
        }
        calls.push(call);
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.into();
    }
    message
}

impl AnswerWriter for Events {
    fn whole(&self, answer: &Answer) -> String {
        let texts = answer.blocks.iter().filter_map(|it| {
            if let ReplyBlock::Text(text) = it { Some(text.as_str()) } else { None }
        });
        let mut message = ending(answer, false);
        message["role"] = "assistant".into();
        message["content"] = Some(String::from_iter(texts))
            .filter(|it| !it.is_empty() || !answer.has_calls())
            .into();
        let reasoning = String::from_iter(answer.thoughts().map(|thought| thought.text.as_str()));
        if !reasoning.is_empty() {
            message["reasoning_content"] = reasoning.into();
        }
        let choices =
            json!([{"index": 0, "message": message, "finish_reason": finish_reason(answer)}]);
        let mut reply = envelope(answer, "chat.completion", choices);
        reply["usage"] = usage::write(answer.tokens, usage::CHAT);
        reply.to_string()
    }

    fn step(&mut self, answer: &Answer, step: Step<'_>) -> String {
        match (step, answer.blocks.last()) {
            (Step::Begin, _) => chunk(answer, json!({"role": "assistant", "content": ""}), None),
            (Step::More(text), Some(ReplyBlock::Text(_))) => {
                chunk(answer, json!({"content": text}), None)
            }
            (Step::More(text), _) => chunk(answer, json!({"reasoning_content": text}), None),
            (Step::Open | Step::Close, _) => String::new(),
            (Step::End, _) => {
                let mut counts = envelope(answer, "chat.completion.chunk", json!([]));
                counts["usage"] = usage::write(answer.tokens, usage::CHAT);
                chunk(answer, ending(answer, true), Some(finish_reason(answer)))
                    + &sse::data(&counts.to_string())
                    + &sse::data(sse::DONE)
            }
        }
    }
}
