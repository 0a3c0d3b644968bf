//! Requests and replies on each wire, written without the gateway's own code.

use checkrein_wire::Wire;
use serde_json::{Value, json};

use super::items;

#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub wire: Wire,
    pub streamed: bool,
}

pub const CHAT_STREAM: Case = Case { wire: Wire::Chat, streamed: true };
pub const MESSAGES_STREAM: Case = Case { wire: Wire::Messages, streamed: true };
pub const RESPONSES_STREAM: Case = Case { wire: Wire::Responses, streamed: true };
pub const STREAMS: [Case; 3] = [CHAT_STREAM, MESSAGES_STREAM, RESPONSES_STREAM];
pub const CASES: [Case; 6] = [
    CHAT_STREAM,
    MESSAGES_STREAM,
    Case { wire: Wire::Chat, streamed: false },
    Case { wire: Wire::Messages, streamed: false },
    RESPONSES_STREAM,
    Case { wire: Wire::Responses, streamed: false },
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl Call {
    pub fn is_decoy(&self) -> bool {
        self.name.starts_with("policy_denied_") && self.arguments == "{}"
    }

    fn input(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_else(|_| self.arguments.as_str().into())
    }

    fn on_chat(&self) -> Value {
        let function = json!({"name": self.name, "arguments": self.arguments});
        json!({"id": self.id, "type": "function", "function": function})
    }

    fn on_messages(&self, input: Value) -> Value {
        json!({"type": "tool_use", "id": self.id, "name": self.name, "input": input})
    }
}

pub fn call(id: &str, name: &str, arguments: &str) -> Call {
    Call { id: id.into(), name: name.into(), arguments: arguments.into() }
}

pub fn shell(id: &str, command: &str) -> Call {
    call(id, "bash", &json!({"command": command}).to_string())
}

#[derive(Clone, Copy)]
pub enum Turn<'a> {
    System(&'a str),
    User(&'a str),
    Assistant(&'a str, &'a [Call]),
    /// Ids and results.
    Results(&'a [(&'a str, &'a str)]),
}

impl Case {
    pub fn is_chat(self) -> bool {
        self.wire == Wire::Chat
    }

    pub fn is_messages(self) -> bool {
        self.wire == Wire::Messages
    }

    pub fn is_responses(self) -> bool {
        self.wire == Wire::Responses
    }

    /// The member of a request that holds its history.
    pub fn history(self) -> &'static str {
        if self.is_responses() { "input" } else { "messages" }
    }

    /// The status of a policy's refusal.
    pub fn refusal(self) -> u16 {
        if self.is_responses() { 400 } else { 402 }
    }

    pub fn greeting(self) -> Value {
        self.request(&[Turn::User("hello")])
    }

    /// The greeting, with these members too.
    pub fn greeting_with(self, members: &Value) -> Value {
        let mut request = self.greeting();
        request.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        request
    }

    pub fn request(self, turns: &[Turn<'_>]) -> Value {
        let mut request = json!({"model": "m", "stream": self.streamed});
        let mut messages = Vec::new();
        for turn in turns {
            match (*turn, self.wire) {
                (Turn::System(text), Wire::Messages) => request["system"] = text.into(),
                (Turn::System(text), Wire::Responses) => request["instructions"] = text.into(),
                (Turn::Assistant(text, calls), Wire::Responses) => {
                    messages.extend(items::items(text, calls))
                }
                (Turn::Results(results), Wire::Responses) => {
                    messages.extend(results.iter().map(
                        |(id, text)| json!({"type": "function_call_output", "call_id": id, "output": text}),
                    ));
                }
                (Turn::System(text), _) => {
                    messages.push(json!({"role": "system", "content": text}))
                }
                (Turn::User(text), _) => messages.push(json!({"role": "user", "content": text})),
                (Turn::Assistant(text, calls), _) => messages.push(self.message(text, calls)),
                (Turn::Results(results), Wire::Chat) => {
                    messages.extend(results.iter().map(
                        |(id, text)| json!({"role": "tool", "tool_call_id": id, "content": text}),
                    ));
                }
                (Turn::Results(results), _) => {
                    let blocks = results.iter().map(|(id, text)| {
                        let mut block =
                            json!({"type": "tool_result", "tool_use_id": id, "content": text});
                        if text.starts_with("Denied by") {
                            block["is_error"] = true.into();
                        }
                        block
                    });
                    messages.push(json!({"role": "user", "content": blocks.collect::<Value>()}));
                }
            }
        }
        request[self.history()] = messages.into();
        request
    }

    /// The history of [`Self::request`].
    pub fn messages(self, turns: &[Turn<'_>]) -> Value {
        self.request(turns)[self.history()].take()
    }

    fn message(self, text: &str, calls: &[Call]) -> Value {
        let mut message = json!({"role": "assistant", "content": text});
        if !self.is_chat() {
            let text = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
            let calls = calls.iter().map(|call| call.on_messages(call.input()));
            message["content"] = text.into_iter().chain(calls).collect();
        } else if !calls.is_empty() {
            message["tool_calls"] = calls.iter().map(Call::on_chat).collect();
        }
        message
    }

    /// 100 tokens in and 20 out.
    pub fn usage(self) -> Value {
        self.usage_of(100, 20)
    }

    pub fn usage_of(self, input: u64, output: u64) -> Value {
        match self.wire {
            Wire::Chat => json!({"prompt_tokens": input, "completion_tokens": output}),
            _ => json!({"input_tokens": input, "output_tokens": output}),
        }
    }

    /// The member that limits a reply.
    pub fn output_cap(self) -> &'static str {
        if self.is_responses() { "max_output_tokens" } else { "max_tokens" }
    }

    fn stop_reason(self, calls: &[Call]) -> &'static str {
        match (self.wire, calls.is_empty()) {
            (Wire::Chat, true) => "stop",
            (Wire::Chat, false) => "tool_calls",
            (_, true) => "end_turn",
            (_, false) => "tool_use",
        }
    }

    pub fn reply(self, text: &str, calls: &[Call], usage: Value) -> String {
        let (mut message, reason) = (self.message(text, calls), self.stop_reason(calls));
        if self.streamed {
            return self.events(text, calls, usage, 3).concat();
        }
        if self.is_responses() {
            return items::response(&items::items(text, calls), usage).to_string();
        }
        if self.is_chat() {
            let choice = json!({"index": 0, "message": message, "finish_reason": reason});
            return json!({"id": "r", "choices": [choice], "usage": usage}).to_string();
        }
        message["stop_reason"] = reason.into();
        message["usage"] = usage;
        message.to_string()
    }

    /// A streamed reply in which each call's arguments are cut in two at `cut`.
    pub fn events(self, text: &str, calls: &[Call], usage: Value, cut: usize) -> Vec<String> {
        if self.is_responses() {
            return items::events(&items::items(text, calls), usage, cut);
        }
        let halves = |call: &Call| {
            let (first, second) = call.arguments.split_at(cut.min(call.arguments.len()));
            [first.to_owned(), second.to_owned()]
        };
        let reason = self.stop_reason(calls);
        let mut events = Vec::new();
        if self.is_chat() {
            events.push(Self::chunk(json!({"role": "assistant", "content": text}), None));
            for (index, call) in calls.iter().enumerate() {
                let head = json!({"index": index, "id": call.id, "type": "function", "function": {"name": call.name}});
                let rest = halves(call)
                    .map(|half| json!({"index": index, "function": {"arguments": half}}));
                let fragments = [head].into_iter().chain(rest);
                events
                    .extend(fragments.map(|part| Self::chunk(json!({"tool_calls": [part]}), None)));
            }
            events.push(Self::chunk(json!({}), Some(reason)));
            if !usage.is_null() {
                events.push(format!(
                    "data: {}\n\n",
                    json!({"id": "r", "choices": [], "usage": usage})
                ));
            }
            events.push("data: [DONE]\n\n".into());
            return events;
        }
        let (mut first, mut last) = (usage.clone(), Value::Null);
        if !usage.is_null() {
            first["output_tokens"] = 0.into();
            last = json!({"output_tokens": usage["output_tokens"]});
        }
        let message = json!({"id": "r", "role": "assistant", "content": [], "usage": first});
        events.push(Self::event(json!({"type": "message_start", "message": message})));
        if !text.is_empty() {
            let delta = json!({"type": "text_delta", "text": text});
            events.extend(Self::block(0, json!({"type": "text", "text": ""}), &[delta]));
        }
        for (index, call) in calls.iter().enumerate() {
            let deltas =
                halves(call).map(|half| json!({"type": "input_json_delta", "partial_json": half}));
            events.extend(Self::block(index + 1, call.on_messages(json!({})), &deltas));
        }
        let delta = json!({"stop_reason": reason});
        events.push(Self::event(json!({"type": "message_delta", "delta": delta, "usage": last})));
        events.push(Self::event(json!({"type": "message_stop"})));
        events
    }

    pub fn chunk(delta: Value, finish_reason: Option<&str>) -> String {
        let choice = json!({"index": 0, "delta": delta, "finish_reason": finish_reason});
        format!("data: {}\n\n", json!({"id": "r", "choices": [choice]}))
    }

    pub fn event(data: Value) -> String {
        format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
    }

    pub fn block(index: usize, start: Value, deltas: &[Value]) -> Vec<String> {
        let start = json!({"type": "content_block_start", "index": index, "content_block": start});
        let deltas = deltas
            .iter()
            .map(|d| json!({"type": "content_block_delta", "index": index, "delta": d}));
        let stop = json!({"type": "content_block_stop", "index": index});
        [start].into_iter().chain(deltas).chain([stop]).map(Self::event).collect()
    }
}

/// Each client with each provider on another wire.
pub fn crossings() -> impl Iterator<Item = (Case, Case)> {
    let pairs = CASES.into_iter().flat_map(|client| CASES.map(|provider| (client, provider)));
    pairs.filter(|(client, provider)| {
        client.wire != provider.wire && client.streamed == provider.streamed
    })
}

/// A reply of Gemini's with these parts, for 100 tokens in and 20 out.
pub fn gemini_reply(parts: Value, streamed: bool) -> String {
    let candidate = json!({"content": {"role": "model", "parts": parts}, "finishReason": "STOP"});
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 15, "thoughtsTokenCount": 5, "totalTokenCount": 120});
    let reply = json!({"candidates": [candidate], "usageMetadata": usage, "responseId": "r"});
    if streamed { format!("data: {reply}\r\n\r\n") } else { reply.to_string() }
}
