//! The built-in agent's history, in any wire.

use checkrein_gateway::Route;
use checkrein_model::{ToolCall, Wire};
use serde_json::{Value, json};

use super::definitions::Definition;
use super::tools::ToolResult;

/// Enough for a large file, and little enough that a reply need not be streamed.
const MAX_OUTPUT_TOKENS: u64 = 16_000;

pub struct Conversation {
    wire: Wire,
    request: Value,
}

impl Conversation {
    pub fn new(route: &Route, system: String, tools: Vec<Definition>) -> Self {
        let tools = tools.into_iter();
        let request = match route.wire {
            Wire::Chat => json!({
                "model": route.model,
                "tools": tools
                    .map(|(name, description, parameters)| json!({
                        "type": "function",
                        "function": {"name": name, "description": description, "parameters": parameters},
                    }))
                    .collect::<Value>(),
                "messages": [{"role": "system", "content": system}],
            }),
            Wire::Messages => json!({
                "model": route.model,
                "max_tokens": route.facts.max_output_tokens.unwrap_or(8192).min(MAX_OUTPUT_TOKENS),
                "system": system,
                "tools": tools
                    .map(|(name, description, schema)| json!({"name": name, "description": description, "input_schema": schema}))
                    .collect::<Value>(),
                "messages": [],
            }),
            Wire::Responses => json!({
                "model": route.model,
                "store": false,
                "include": ["reasoning.encrypted_content"],
                "instructions": system,
                "tools": tools
                    .map(|(name, description, parameters)| json!({
                        "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false,
                    }))
                    .collect::<Value>(),
                "input": [],
            }),
        };
        Self { wire: route.wire, request }
    }

    pub fn without_tools(mut self) -> Self {
        self.request.as_object_mut().and_then(|request| request.remove("tools"));
        self
    }

    pub fn request(&self) -> &Value {
        &self.request
    }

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

    pub fn results(&mut self, results: Vec<(Value, ToolResult)>) {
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
