//! Events as JSON: `{"type", "data", ...}`.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Event, EventData, Origin, Phase, Request};
use crate::{ToolCall, hint};

impl Event {
    /// The event's `data`.
    pub fn data_json(&self) -> Value {
        match &self.data {
            EventData::Request(request) => json!(request),
            EventData::Response { text, .. } => json!(text),
            EventData::ToolCall(call) | EventData::AgentStart(call) => json!(call),
            EventData::ToolResult { result, .. } => json!({"result": result}),
            EventData::LlmRequest(request) => json!(request),
            EventData::LlmResponse(response) => json!(response),
            EventData::Network(destination) => json!(destination),
            EventData::TurnStart(start) => json!(start),
            EventData::TurnEnd(end) => json!(end),
        }
    }

    /// The whole event, in a form that [`Event::from_json`] reads back.
    pub fn to_json(&self) -> Value {
        let mut event = json!({"type": self.phase().name(), "origin": self.origin});
        event["data"] = self.data_json();
        match &self.data {
            EventData::ToolResult { call: Some(call), .. } => event["request_data"] = json!(call),
            EventData::Response { turn_final: Some(known), .. } => {
                event["context"] = json!({"turn_final": known});
            }
            _ => {}
        }
        event
    }

    /// Reads an event. One that names no origin is the user's if it is a request, and the agent's
    /// otherwise. A malformed tool call is not an error: it is an event, which will be denied.
    pub fn from_json(event: &Value) -> Result<Self, String> {
        let name = event["type"]
            .as_str()
            .ok_or("the event has no `type`. Add one, such as \"tool_call\".")?;
        let phase = Phase::named(name).ok_or_else(|| {
            format!("unknown event type `{name}`. {}", hint(name, Phase::ALL.map(Phase::name)))
        })?;
        let data = event.get("data").ok_or("the event has no `data`. Add it.")?;
        let data = match phase {
            Phase::Request => EventData::Request(request(data)?),
            Phase::Response => EventData::Response {
                text: typed("data", data)?,
                turn_final: event["context"]["turn_final"].as_bool(),
            },
            Phase::ToolCall if has_misplaced_arguments(data) => {
                return Err(
                    "the call has keys besides `name`, but no `arguments`. Put them there.".into(),
                );
            }
            Phase::ToolCall => EventData::ToolCall(call(data)),
            Phase::AgentStart => EventData::AgentStart(call(data)),
            Phase::ToolResult => EventData::ToolResult {
                result: match data.get("result").unwrap_or(data) {
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                },
                call: match (&event["request_data"], event["target"].as_str()) {
                    (Value::Null, target) => target.map(|name| ToolCall::parse(name, "")),
                    (request, _) => Some(call(request)),
                },
            },
            Phase::LlmRequest => EventData::LlmRequest(typed("data", data)?),
            Phase::LlmResponse => EventData::LlmResponse(typed("data", data)?),
            Phase::Network => EventData::Network(typed("data", data)?),
            Phase::TurnStart => EventData::TurnStart(typed("data", data)?),
            Phase::TurnEnd => EventData::TurnEnd(typed("data", data)?),
        };
        let usual = if phase == Phase::Request { Origin::User } else { Origin::Agent };
        Ok(Self {
            origin: typed::<Option<Origin>>("origin", &event["origin"])?.unwrap_or(usual),
            data,
        })
    }
}

fn typed<T: DeserializeOwned>(key: &str, value: &Value) -> Result<T, String> {
    T::deserialize(value)
        .map_err(|error| format!("the event's `{key}` has the wrong shape: {error}."))
}

fn request(data: &Value) -> Result<Request, String> {
    let text = |content: &Value| match content {
        Value::Array(blocks) => {
            let texts: Result<Vec<String>, _> =
                blocks.iter().map(|block| typed("data", &block["text"])).collect();
            Ok(Value::from(texts?.join("\n")))
        }
        other => Ok::<_, String>(other.clone()),
    };
    let mut request = if data.is_object() { data.clone() } else { json!({"user_content": data}) };
    if let Some(content) = request.get_mut("user_content") {
        *content = text(content)?;
    }
    typed("data", &request)
}

fn has_misplaced_arguments(data: &Value) -> bool {
    data.as_object()
        .is_some_and(|keys| !keys.contains_key("arguments") && keys.keys().any(|key| key != "name"))
}

fn call(data: &Value) -> ToolCall {
    let name = data["name"].as_str().unwrap_or_default();
    let call = match &data["arguments"] {
        Value::Null => ToolCall::parse(name, ""),
        Value::String(text) => ToolCall::parse(name, text),
        arguments => ToolCall::new(name, arguments.clone()),
    };
    let recorded_flaw = data["malformed"].as_str().map(String::from);
    ToolCall {
        provider_side: data["provider_side"] == true,
        flaw: recorded_flaw.or(call.flaw),
        ..call
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_event_survives_a_round_trip() {
        let call = json!({"name": "Bash", "arguments": {"command": "ls"}});
        for event in [
            json!({"type": "request", "data": {"user_content": "hi", "attachments": [{"text": "a", "name": "b"}]}}),
            json!({"type": "response", "data": "done", "context": {"turn_final": true}}),
            json!({"type": "tool_call", "data": call}),
            json!({"type": "tool_call", "data": {"name": "Bash", "arguments": "{"}}),
            json!({"type": "tool_result", "data": {"result": {"a": 1}}, "request_data": call}),
            json!({"type": "llm_request", "data": {"model": "m", "tools_count": 2}}),
            json!({"type": "llm_response", "data": {"model": "m", "usage": {"input_tokens": 3}}}),
            json!({"type": "network", "data": {"host": "example.com", "port": 443}}),
            json!({"type": "turn_end", "data": {"answer": "done", "tests_passed": false}}),
        ] {
            let event = Event::from_json(&event).unwrap();
            assert_eq!(Event::from_json(&event.to_json()), Ok(event));
        }
    }

    #[test]
    fn a_request_may_be_text_or_blocks() {
        let blocks = json!([{"text": "a"}, {"text": "b"}]);
        for data in [json!("a\nb"), json!({"user_content": blocks}), blocks] {
            let event = Event::from_json(&json!({"type": "request", "data": data})).unwrap();
            assert_eq!(event.texts(), ["a\nb"]);
        }
    }

    #[test]
    fn a_request_whose_text_is_under_another_key_is_not_read_as_empty() {
        let error =
            Event::from_json(&json!({"type": "request", "data": {"prompt": "a"}})).unwrap_err();
        assert!(error.contains("user_content"), "{error}");
    }
}
