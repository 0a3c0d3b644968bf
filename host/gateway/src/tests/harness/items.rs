//! Items and events on the Responses wire, written without the gateway's own code.

use serde_json::{Value, json};

use super::{Call, Case};

pub fn items(text: &str, calls: &[Call]) -> Vec<Value> {
    let part = json!({"type": "output_text", "text": text, "annotations": []});
    let message = json!({"type": "message", "id": "msg_1", "role": "assistant", "content": [part]});
    let calls = calls.iter().map(|Call { id, name, arguments }| {
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments, "status": "completed"})
    });
    (!text.is_empty()).then_some(message).into_iter().chain(calls).collect()
}

pub fn response(items: &[Value], usage: Value) -> Value {
    json!({"id": "r", "error": null, "output": items, "usage": usage, "status": "completed"})
}

/// A stream in which each call's arguments are cut in two at `cut`.
pub fn events(items: &[Value], usage: Value, cut: usize) -> Vec<String> {
    let begun = json!({"id": "r", "output": [], "status": "in_progress"});
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in items.iter().enumerate() {
        let mut start = item.clone();
        let mut middle = Vec::new();
        if item["type"] == "message" {
            start["content"] = json!([]);
            let (empty, text) =
                (json!({"type": "output_text", "text": ""}), &item["content"][0]["text"]);
            middle.extend([
                json!({"type": "response.content_part.added", "content_index": 0, "part": empty}),
                json!({"type": "response.output_text.delta", "content_index": 0, "delta": text}),
                json!({"type": "response.output_text.done", "content_index": 0, "text": text}),
            ]);
        } else if item["type"] == "function_call" {
            start["arguments"] = "".into();
            let arguments = item["arguments"].as_str().unwrap();
            let halves: [&str; 2] = arguments.split_at(cut.min(arguments.len())).into();
            middle.extend(halves.map(
                |half| json!({"type": "response.function_call_arguments.delta", "delta": half}),
            ));
            middle.push(
                json!({"type": "response.function_call_arguments.done", "arguments": arguments}),
            );
        }
        let start = json!({"type": "response.output_item.added", "item": start});
        let end = json!({"type": "response.output_item.done", "item": item});
        for mut event in [start].into_iter().chain(middle).chain([end]) {
            event["output_index"] = index.into();
            events.push(event);
        }
    }
    events.push(json!({"type": "response.completed", "response": response(items, usage)}));
    let numbered = events.into_iter().enumerate().map(|(number, mut event)| {
        event["sequence_number"] = number.into();
        Case::event(event)
    });
    numbered.collect()
}

/// Follows a stream, and checks what OpenAI's SDKs rely on.
#[derive(Default)]
pub struct Accumulator {
    events: usize,
    id: Value,
    opened: usize,
    pub done: Vec<Value>,
}

impl Accumulator {
    pub fn take(&mut self, event: &Value) {
        assert_eq!(event["sequence_number"], self.events, "{event}");
        assert_eq!(event["type"] == "response.created", self.events == 0, "{event}");
        if self.events == 0 {
            self.id = event["response"]["id"].clone();
        }
        self.events += 1;
        if event["type"] == "response.output_item.added" {
            assert_eq!(event["output_index"], self.opened);
            self.opened += 1;
        }
        if let Some(index) = event["output_index"].as_u64() {
            assert!(index < self.opened as u64, "{event}");
        }
        if event["type"] == "response.output_item.done" {
            self.done.push(event["item"].clone());
        }
        if let Some(response) = event.get("response") {
            assert_eq!(response["id"], self.id);
            let output = response["output"].as_array().unwrap();
            let listed = if is_last(event) { self.opened } else { 0 };
            assert!(output.len() == listed && output.iter().all(|item| self.done.contains(item)));
        }
    }
}

pub fn is_last(event: &Value) -> bool {
    event["type"] == "response.completed" || event["type"] == "response.incomplete"
}
