//! Writing a stream of events.

use checkrein_model::json::{Malformed, Object};
use serde_json::{Value, json};

use super::call::{CUSTOM, FUNCTION};
use crate::{ErrorReport, sse};

pub const ADDED: &str = "response.output_item.added";
pub const DONE: &str = "response.output_item.done";

/// Gathers events, and numbers them and their items in the order that the client gets them.
#[derive(Default)]
pub struct Writer {
    events: String,
    sequence: usize,
    items: usize,
}

impl Writer {
    /// The events written since the last call.
    pub fn flush(&mut self) -> String {
        std::mem::take(&mut self.events)
    }

    /// The index of a new item.
    pub fn next_item(&mut self) -> usize {
        self.items += 1;
        self.items - 1
    }

    /// An event about the whole response.
    pub fn response(&mut self, name: &str, response: &str) {
        self.event(name, &format!(r#""response":{response}"#));
    }

    /// Codex reads the response's error, and tries again unless its code is `invalid_prompt`.
    /// OpenAI's SDKs raise an exception only for an error beside the response.
    pub fn failure(&mut self, id: &str, model: &str, report: &ErrorReport) {
        let body: Value = report.body.parse().unwrap_or_default();
        let error = &body["error"];
        let code = match report.is_final {
            true => "invalid_prompt",
            false => error["code"].as_str().unwrap_or("server_error"),
        };
        let mut response = empty_response(id, model);
        response["status"] = "failed".into();
        response["error"] = json!({"code": code, "message": error["message"]});
        self.event("response.failed", &format!(r#""response":{response},"error":{error}"#));
    }

    /// One of the provider's events, about the item that the client knows by `index`.
    pub fn pass(&mut self, name: &str, event: &Object<'_>, index: usize) {
        let (sequence, index) = (self.sequence.to_string(), index.to_string());
        let numbers = [("sequence_number", Some(&*sequence)), ("output_index", Some(&*index))];
        self.push(name, &event.with(&numbers));
    }

    /// The event that opens an item. What later events will fill in is left empty.
    fn open(&mut self, index: usize, item: &Object<'_>) -> Result<(), Malformed> {
        let emptied = |key, empty| item.with(&[(key, Some(empty)), ("status", Some(IN_PROGRESS))]);
        let start = match item.text("type")?.as_str() {
            "message" => emptied("content", "[]"),
            FUNCTION => emptied("arguments", r#""""#),
            CUSTOM => emptied("input", r#""""#),
            _ => item.node.raw().into(),
        };
        self.event(ADDED, &format!(r#""output_index":{index},"item":{start}"#));
        Ok(())
    }

    pub fn close(&mut self, index: usize, item: &str) {
        self.event(DONE, &format!(r#""output_index":{index},"item":{item}"#));
    }

    /// All the events of a whole item.
    pub fn item(&mut self, json: &str) -> Result<(), Malformed> {
        let item = Object::parse(json)?;
        let index = self.next_item();
        self.open(index, &item)?;
        let id = item.get("id").map_or(r#""""#, |id| id.raw());
        let at = format!(r#""item_id":{id},"output_index":{index}"#);
        match item.text("type")?.as_str() {
            "message" => {
                for (place, part) in item.list("content")?.into_iter().enumerate() {
                    self.part(&format!(r#"{at},"content_index":{place}"#), &part.object()?)?;
                }
            }
            FUNCTION => self.string("function_call_arguments", &at, &item, "arguments"),
            CUSTOM => self.string("custom_tool_call_input", &at, &item, "input"),
            _ => {}
        }
        self.close(index, json);
        Ok(())
    }

    fn part(&mut self, at: &str, part: &Object<'_>) -> Result<(), Malformed> {
        let kind = part.text("type")?;
        // The member that deltas fill in, and what else their events hold.
        let filled = match kind.as_str() {
            "output_text" => Some(("text", r#","logprobs":[]"#)),
            "refusal" => Some(("refusal", "")),
            _ => None,
        };
        let start = part.with(filled.map(|(key, _)| (key, Some(r#""""#))).as_slice());
        self.event("response.content_part.added", &format!(r#"{at},"part":{start}"#));
        if let Some((key, more)) = filled {
            self.string(&kind, &format!("{at}{more}"), part, key);
        }
        self.event("response.content_part.done", &format!(r#"{at},"part":{}"#, part.node.raw()));
        Ok(())
    }

    /// A string member, as one delta and its closing event.
    fn string(&mut self, stem: &str, at: &str, holder: &Object<'_>, key: &str) {
        let string = holder.get(key).map_or(r#""""#, |string| string.raw());
        self.event(&format!("response.{stem}.delta"), &format!(r#"{at},"delta":{string}"#));
        self.event(&format!("response.{stem}.done"), &format!(r#"{at},"{key}":{string}"#));
    }

    /// An event with these members after its type and number.
    pub fn event(&mut self, name: &str, members: &str) {
        let sequence = self.sequence;
        self.push(name, &format!(r#"{{"type":"{name}","sequence_number":{sequence},{members}}}"#));
    }

    fn push(&mut self, name: &str, json: &str) {
        self.events += &sse::named(name, json);
        self.sequence += 1;
    }
}

const IN_PROGRESS: &str = r#""in_progress""#;

pub fn empty_response(id: &str, model: &str) -> Value {
    json!({
        "id": id,
        "object": "response",
        "created_at": 0,
        "model": model,
        "status": "in_progress",
        "output": [],
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
    })
}
