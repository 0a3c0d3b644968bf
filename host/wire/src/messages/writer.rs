//! Writing a stream of events.

use serde_json::{Value, json};

use crate::content::text_block;
use crate::sse;

/// Gathers events, and numbers the blocks in the order that the client gets them.
#[derive(Default)]
pub struct Writer {
    events: String,
    blocks: usize,
}

impl Writer {
    /// The events written since the last call.
    pub fn flush(&mut self) -> String {
        std::mem::take(&mut self.events)
    }

    pub fn event(&mut self, name: &str, json: &str) {
        self.events += &sse::named(name, json);
    }

    /// Opens a message that no provider began.
    pub fn begin(&mut self, message: &Value) {
        let start = json!({"type": "message_start", "message": message});
        self.event("message_start", &start.to_string());
    }

    /// Opens a block, and returns its index.
    pub fn start(&mut self, block: &str) -> usize {
        let index = self.blocks;
        self.blocks += 1;
        self.block_event("content_block_start", index, &format!(",\"content_block\":{block}"));
        index
    }

    pub fn delta(&mut self, index: usize, delta: &str) {
        self.block_event("content_block_delta", index, &format!(",\"delta\":{delta}"));
    }

    pub fn text_delta(&mut self, index: usize, text: &str) {
        self.delta(index, &json!({"type": "text_delta", "text": text}).to_string());
    }

    pub fn stop(&mut self, index: usize) {
        self.end(index, false);
    }

    /// Ends one of the provider's blocks. Clients leave an incomplete one out of their history.
    pub fn end(&mut self, index: usize, is_incomplete: bool) {
        self.block_event(
            "content_block_stop",
            index,
            if is_incomplete { r#","incomplete":true"# } else { "" },
        );
    }

    /// Opens a text block with some text in it, and returns its index.
    pub fn start_text(&mut self, text: &str) -> usize {
        let index = self.start(&text_block(""));
        self.text_delta(index, text);
        index
    }

    /// A whole text block.
    pub fn text(&mut self, text: &str) {
        let index = self.start_text(text);
        self.stop(index);
    }

    /// A whole `tool_use` block.
    pub fn call(&mut self, block: &str, arguments: &str) {
        let index = self.start(block);
        let delta = json!({"type": "input_json_delta", "partial_json": arguments});
        self.delta(index, &delta.to_string());
        self.stop(index);
    }

    fn block_event(&mut self, name: &str, index: usize, rest: &str) {
        self.event(name, &format!(r#"{{"type":"{name}","index":{index}{rest}}}"#));
    }
}

pub fn empty_message(id: &str, model: &str) -> Value {
    json!({
        "id": id,
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    })
}
