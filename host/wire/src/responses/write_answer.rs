//! Writing a reply that came in another wire.

use checkrein_model::json::quote;
use serde_json::{Value, json};

use super::call::{CUSTOM, FUNCTION};
use super::writer::{ADDED, Writer, empty_response};
use crate::translate::answer::{Answer, AnswerWriter, ReplyBlock, Step, Stop, custom_input};
use crate::translate::names::ToolKind;
use crate::translate::sealed::{Seal, wrap};
use crate::usage;

#[derive(Default)]
pub struct Events(Writer);

fn response(answer: &Answer) -> Value {
    let mut response = empty_response(&format!("resp_{}", answer.id), &answer.model);
    response["created_at"] = answer.created.into();
    response
}

fn finished(answer: &Answer) -> Value {
    let mut response = response(answer);
    let reason = match answer.stop {
        Stop::Length => Some("max_output_tokens"),
        Stop::Refused => Some("content_filter"),
        Stop::Finished | Stop::Sequence(_) => None,
    };
    response["status"] = if reason.is_some() { "incomplete" } else { "completed" }.into();
    response["incomplete_details"] = reason.map(|reason| json!({"reason": reason})).into();
    response["output"] = (0..answer.blocks.len()).map(|index| item(answer, index)).collect();
    response["usage"] = usage::write(answer.tokens, usage::RESPONSES);
    response
}

fn item_id(answer: &Answer, index: usize) -> String {
    let start = match &answer.blocks[index] {
        ReplyBlock::Text(_) => "msg",
        ReplyBlock::Thought(_) => "rs",
        ReplyBlock::Call { tool, .. } if tool.kind == ToolKind::Custom => "ctc",
        ReplyBlock::Call { tool, .. } if tool.kind == ToolKind::Search => "tsc",
        ReplyBlock::Call { .. } => "fc",
    };
    format!("{start}_{}{index}", answer.id)
}

/// The one part of a message or of reasoning.
fn part(said: &ReplyBlock, text: &str) -> Value {
    match said {
        ReplyBlock::Thought(_) => json!({"type": "summary_text", "text": text}),
        _ => json!({"type": "output_text", "text": text, "annotations": []}),
    }
}

fn item(answer: &Answer, index: usize) -> Value {
    let (said, id) = (&answer.blocks[index], item_id(answer, index));
    match said {
        ReplyBlock::Text(text) => {
            let content = Vec::from_iter((!text.is_empty()).then(|| part(said, text)));
            json!({"type": "message", "id": id, "role": "assistant", "status": "completed", "content": content})
        }
        ReplyBlock::Thought(thought) => {
            let summary =
                Vec::from_iter((!thought.text.is_empty()).then(|| part(said, &thought.text)));
            let (id, encrypted) = match &thought.seal {
                Some(Seal::Item { id, encrypted }) => (id.clone(), encrypted.clone()),
                _ => (id, wrap([thought])),
            };
            json!({"type": "reasoning", "id": id, "summary": summary, "encrypted_content": encrypted})
        }
        ReplyBlock::Call { id: call_id, tool, arguments } => {
            // Arguments that do not fit the tool's own type stay those of a function, which the client refuses.
            let input = custom_input(arguments).and_then(|it| it.parse::<Value>().ok());
            let mut item = match (tool.kind, input, arguments.parse::<Value>()) {
                (ToolKind::Custom, Some(input), _) => {
                    json!({"type": CUSTOM, "name": tool.name, "input": input})
                }
                (ToolKind::Search, _, Ok(arguments)) => {
                    json!({"type": "tool_search_call", "execution": "client", "arguments": arguments})
                }
                _ => json!({"type": FUNCTION, "name": tool.name, "arguments": arguments}),
            };
            (item["id"], item["call_id"], item["status"]) =
                (id.into(), call_id.as_str().into(), "completed".into());
            if !tool.namespace.is_empty() {
                item["namespace"] = tool.namespace.as_str().into();
            }
            item
        }
    }
}

impl AnswerWriter for Events {
    fn whole(&self, answer: &Answer) -> String {
        finished(answer).to_string()
    }

    fn step(&mut self, answer: &Answer, step: Step<'_>) -> String {
        let writer = &mut self.0;
        match step {
            Step::Begin => writer.response("response.created", &response(answer).to_string()),
            Step::End => {
                let response = finished(answer);
                writer.response(
                    &format!("response.{}", response["status"].as_str().unwrap_or_default()),
                    &response.to_string(),
                );
            }
            _ => block_step(writer, answer, step),
        }
        writer.flush()
    }
}

fn block_step(writer: &mut Writer, answer: &Answer, step: Step<'_>) {
    let index = answer.blocks.len() - 1;
    let said = &answer.blocks[index];
    let (text, part_name, text_name, place) = match said {
        ReplyBlock::Text(text) => {
            (text, "content_part", "output_text", r#""content_index":0,"logprobs":[]"#)
        }
        ReplyBlock::Thought(thought) => (
            &thought.text,
            "reasoning_summary_part",
            "reasoning_summary_text",
            r#""summary_index":0"#,
        ),
        ReplyBlock::Call { .. } => {
            if matches!(step, Step::Close) {
                // An item that was written just now cannot be malformed.
                _ = writer.item(&item(answer, index).to_string());
            }
            return;
        }
    };
    let at = format!(r#""item_id":"{}","output_index":{index},{place}"#, item_id(answer, index));
    let mut event = |name: &str, end: &str, key: &str, json: String| {
        writer.event(&format!("response.{name}.{end}"), &format!(r#"{at},"{key}":{json}"#));
    };
    match step {
        Step::More(more) => {
            if more.len() == text.len() {
                event(part_name, "added", "part", part(said, "").to_string());
            }
            event(text_name, "delta", "delta", quote(more));
        }
        Step::Close => {
            if !text.is_empty() {
                event(text_name, "done", "text", quote(text));
                event(part_name, "done", "part", part(said, text).to_string());
            }
            writer.close(index, &item(answer, index).to_string());
        }
        _ => {
            writer.next_item();
            writer
                .event(ADDED, &format!(r#""output_index":{index},"item":{}"#, item(answer, index)));
        }
    }
}
