//! Requests that Checkrein writes itself, for the built-in agent and for policies.

use checkrein_model::{ModelFacts, ToolCall};
use serde_json::{Value, json};

use crate::Wire;

/// Enough for a large file, and little enough that a reply need not be streamed.
const MAX_OUTPUT_TOKENS: u64 = 16_000;

/// The history of a conversation with a model, in any wire. Its replies are not streamed.
pub struct Dialogue {
    wire: Wire,
    request: Value,
}

impl Dialogue {
    /// A conversation that has not begun. Each tool is a name, a description and a JSON Schema.
    pub fn new(
        wire: Wire,
        model: &str,
        facts: &ModelFacts,
        system: String,
        tools: Vec<(&str, &str, Value)>,
    ) -> Self {
        let tools: Value = tools
            .iter()
            .map(|(name, about, schema)| wire.format().tool(name, about, schema))
            .collect();
        let request = match wire {
            Wire::Chat => json!({
                "model": model,
                "tools": tools,
                "messages": [{"role": "system", "content": system}],
            }),
            Wire::Messages => json!({
                "model": model,
                "max_tokens": facts.max_output_tokens.unwrap_or(8192).min(MAX_OUTPUT_TOKENS),
                "system": system,
                "tools": tools,
                "messages": [],
            }),
            Wire::Responses => json!({
                "model": model,
                "store": false,
                "include": ["reasoning.encrypted_content"],
                "instructions": system,
                "tools": tools,
                "input": [],
            }),
        };
        Self { wire, request }
    }

    /// The same with no `tools` member, since some servers refuse an empty one.
    pub fn without_tools(mut self) -> Self {
        self.request.as_object_mut().and_then(|request| request.remove("tools"));
        self
    }

    /// The body of the next request.
    pub fn request(&self) -> &Value {
        &self.request
    }

    /// Adds the user's message.
    pub fn user(&mut self, text: &str) {
        self.push(json!({"role": "user", "content": text}));
    }

    /// Adds the model's reply as it came, and returns its tool calls with their ids.
    pub fn assistant(&mut self, reply: &Value) -> Result<Vec<(Value, ToolCall)>, String> {
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let parse = |function: &Value| {
            ToolCall::parse(&text(&function["name"]), &text(&function["arguments"]))
        };
        let (messages, end, calls): (_, _, Vec<_>) = match self.wire {
            Wire::Chat => {
                let choice = &reply["choices"][0];
                let calls = items(&choice["message"]["tool_calls"])
                    .map(|call| (call["id"].clone(), parse(&call["function"])));
                (vec![choice["message"].clone()], &choice["finish_reason"], calls.collect())
            }
            Wire::Messages => {
                let uses = items(&reply["content"]).filter(|block| block["type"] == "tool_use");
                let calls = uses.map(|block| {
                    (
                        block["id"].clone(),
                        ToolCall::new(&text(&block["name"]), block["input"].clone()),
                    )
                });
                (
                    vec![json!({"role": "assistant", "content": reply["content"]})],
                    &reply["stop_reason"],
                    calls.collect(),
                )
            }
            Wire::Responses => {
                let calls = items(&reply["output"]).filter(|item| item["type"] == "function_call");
                let calls = calls.map(|call| (call["call_id"].clone(), parse(&call)));
                (
                    items(&reply["output"]).collect(),
                    &reply["incomplete_details"]["reason"],
                    calls.collect(),
                )
            }
        };
        if calls.is_empty()
            && (end == "length" || end == "max_tokens" || end == "max_output_tokens")
        {
            return Err("the model's answer was cut off at its output limit".into());
        }
        messages.into_iter().for_each(|message| self.push(message));
        Ok(calls)
    }

    /// Adds the result of each call, by its id.
    pub fn results(&mut self, results: Vec<(Value, Result<String, String>)>) {
        let results = results.into_iter().map(|(id, result)| {
            (id, result.is_err(), result.unwrap_or_else(|error| format!("Error: {error}")))
        });
        match self.wire {
            Wire::Chat => results.for_each(|(id, _, text)| {
                self.push(json!({"role": "tool", "tool_call_id": id, "content": text}))
            }),
            Wire::Responses => results.for_each(|(id, _, text)| {
                self.push(json!({"type": "function_call_output", "call_id": id, "output": text}))
            }),
            Wire::Messages => {
                let block = |(id, failed, text)| json!({"type": "tool_result", "tool_use_id": id, "content": text, "is_error": failed});
                self.push(
                    json!({"role": "user", "content": results.map(block).collect::<Value>()}),
                );
            }
        }
    }

    fn push(&mut self, message: Value) {
        let key = if self.wire == Wire::Responses { "input" } else { "messages" };
        if let Some(messages) = self.request[key].as_array_mut() {
            messages.push(message);
        }
    }
}

/// The body of a request with one message. `max_tokens` is sent only where the wire requires a limit.
pub fn single_request(
    wire: Wire,
    model: &str,
    max_tokens: u64,
    system: &str,
    user: &str,
) -> String {
    let user = json!({"role": "user", "content": user});
    match wire {
        Wire::Chat => {
            json!({"model": model, "messages": [{"role": "system", "content": system}, user]})
        }
        Wire::Responses => {
            json!({"model": model, "store": false, "instructions": system, "input": [user]})
        }
        Wire::Messages => {
            json!({"model": model, "max_tokens": max_tokens, "system": system, "messages": [user]})
        }
    }
    .to_string()
}
