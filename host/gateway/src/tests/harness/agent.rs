//! Reads a reply as a strict agent would.

use axum::http::HeaderMap;
use serde_json::Value;

use super::items::{Accumulator, is_last};
use super::{Call, Case, call};

/// A response that is still arriving.
pub struct OpenResponse {
    case: Case,
    response: reqwest::Response,
    bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub struct AgentReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub raw: String,
    pub text: String,
    pub calls: Vec<Call>,
    /// On Responses, the finished items.
    pub items: Vec<Value>,
    pub error: Option<String>,
    /// Whether the stream had its closing event.
    pub ended: bool,
}

impl OpenResponse {
    pub fn new(case: Case, response: reqwest::Response) -> Self {
        Self { case, response, bytes: Vec::new() }
    }

    /// Reads until `text` has come, and returns all that has.
    pub async fn until(&mut self, text: &str) -> String {
        loop {
            let raw = String::from_utf8_lossy(&self.bytes);
            if raw.contains(text) {
                return raw.into_owned();
            }
            self.bytes.extend(self.response.chunk().await.unwrap().expect("more of the stream"));
        }
    }

    /// Reads one chunk, and throws it away.
    pub async fn skip(&mut self) {
        self.response.chunk().await.unwrap().expect("more of the stream");
    }

    pub async fn finish(mut self) -> AgentReply {
        let (status, headers) = (self.response.status().as_u16(), self.response.headers().clone());
        self.bytes.extend(self.response.bytes().await.unwrap());
        let raw = String::from_utf8(self.bytes).unwrap();
        AgentReply { headers, ..AgentReply::read(self.case, status, raw) }
    }
}

impl AgentReply {
    pub fn read(case: Case, status: u16, raw: String) -> Self {
        let mut received = AgentReply { status, raw: raw.clone(), ..AgentReply::default() };
        let mut accumulator = Accumulator::default();
        let documents: Vec<&str> = match case.streamed && status == 200 {
            true => raw.lines().filter_map(|line| line.strip_prefix("data: ")).collect(),
            false => vec![&raw],
        };
        let (mut blocks, mut open) = (0, None);
        for document in documents {
            assert!(
                !received.ended && received.error.is_none(),
                "an event follows the last: {raw}"
            );
            if document == "[DONE]" {
                received.ended = true;
                continue;
            }
            let json: Value = serde_json::from_str(document).unwrap();
            if let Some(message) = json["error"]["message"].as_str() {
                received.error = Some(message.into());
                if json["response"]["id"].as_str().is_some_and(|id| !id.is_empty()) {
                    accumulator.take(&json);
                }
            } else if case.is_chat() {
                received.chat(&json);
            } else if case.is_responses() {
                if case.streamed {
                    accumulator.take(&json);
                }
                received.responses(&json);
            } else {
                match json["type"].as_str() {
                    Some("content_block_start") => {
                        assert_eq!((open.replace(blocks), &json["index"]), (None, &blocks.into()));
                        blocks += 1;
                    }
                    Some("content_block_delta") => assert_eq!(open, json["index"].as_u64()),
                    Some("content_block_stop") => assert_eq!(open.take(), json["index"].as_u64()),
                    Some("message_stop") => assert_eq!(open, None),
                    _ => {}
                }
                received.messages(&json);
            }
        }
        received
    }

    fn responses(&mut self, json: &Value) {
        self.ended |= is_last(json);
        if json["type"] == "response.output_text.delta" {
            self.text += text(&json["delta"]);
        }
        for part in items(&json["output"]).flat_map(|item| items(&item["content"])) {
            self.text += text(&part["text"]);
        }
        let done = json.get("item").filter(|_| json["type"] == "response.output_item.done");
        for item in items(&json["output"]).chain(done) {
            if item["type"] == "function_call" {
                let [id, name, arguments] =
                    ["call_id", "name", "arguments"].map(|k| text(&item[k]));
                self.calls.push(call(id, name, arguments));
            }
            self.items.push(item.clone());
        }
    }

    fn chat(&mut self, json: &Value) {
        for choice in items(&json["choices"]) {
            let message = choice.get("delta").unwrap_or(&choice["message"]);
            self.text += text(&message["content"]);
            for entry in items(&message["tool_calls"]) {
                let function = &entry["function"];
                let (name, arguments) = (text(&function["name"]), text(&function["arguments"]));
                self.calls.push(call(text(&entry["id"]), name, arguments));
            }
        }
    }

    fn messages(&mut self, json: &Value) {
        self.ended |= json["type"] == "message_stop";
        let whole = items(&json["content"]).chain(items(&json["message"]["content"]));
        for block in whole.chain(json.get("content_block")) {
            self.text += text(&block["text"]);
            if block["type"] == "tool_use" {
                let input = block["input"].to_string();
                self.calls.push(call(text(&block["id"]), text(&block["name"]), &input));
            }
        }
        self.text += text(&json["delta"]["text"]);
        if let Some(arguments) = json["delta"]["partial_json"].as_str() {
            self.calls.last_mut().unwrap().arguments = arguments.into();
        }
    }

    pub fn says(&self, words: &str) -> bool {
        self.error.as_ref().is_some_and(|error| error.contains(words))
    }
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
