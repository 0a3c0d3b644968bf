//! Events as JSON: `{"type", "data", ...}`.

use serde::de::DeserializeOwned;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Event, EventData, FileChange, Origin, Phase, Request};
use crate::json::Node;
use crate::{Json, ToolCall, hint};

impl Serialize for EventData {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Request(request) => request.serialize(out),
            Self::Response { text, .. } => text.serialize(out),
            Self::ToolCall(call) | Self::AgentStart(call) => call.serialize(out),
            Self::ToolResult { result, .. } => out.collect_map([("result", result)]),
            Self::LlmRequest(request) => request.serialize(out),
            Self::LlmResponse(response) => response.serialize(out),
            Self::Network(destination) => destination.serialize(out),
            Self::TurnStart(start) => start.serialize(out),
            Self::TurnEnd(end) => end.serialize(out),
            Self::FileChange(change) => change.serialize(out),
            Self::HttpRequest(request) => request.serialize(out),
            Self::ToolDefinitions(definitions) => definitions.serialize(out),
        }
    }
}

/// Stored digests depend on the order of these members.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut event = out.serialize_map(None)?;
        event.serialize_entry("type", self.phase().name())?;
        event.serialize_entry("origin", &self.origin)?;
        event.serialize_entry("data", &self.data)?;
        match &self.data {
            EventData::ToolResult { call: Some(call), .. } => {
                event.serialize_entry("request_data", call)?;
            }
            EventData::FileChange(FileChange { changes, call }) => {
                call.iter().try_for_each(|call| event.serialize_entry("request_data", call))?;
                event
                    .serialize_entry("diffs", &Vec::from_iter(changes.iter().map(|it| &it.diff)))?;
            }
            EventData::Response { turn_final: Some(known), .. } => {
                event.serialize_entry("context", &json!({"turn_final": known}))?;
            }
            _ => {}
        }
        event.end()
    }
}

impl Event {
    /// The event's `data`.
    pub fn data_json(&self) -> Json {
        Json::of(&self.data)
    }

    /// The whole event, in a form that [`Event::from_json`] reads back.
    pub fn to_json(&self) -> Json {
        Json::of(self)
    }

    /// The same with the texts of changed files, which are too large to record.
    pub fn to_json_with_texts(&self) -> Json {
        let EventData::FileChange(change) = &self.data else { return self.to_json() };
        let texts = Vec::from_iter(change.changes.iter().map(|it| (&it.before, &it.after)));
        self.to_json().with(&[("texts", Some(Json::of(&texts)))])
    }

    /// Reads an event. One that names no origin is the user's if it is a request, and the agent's
    /// otherwise. A malformed tool call is not an error: it is an event, which will be denied.
    pub fn from_json(event: &Json) -> Result<Self, String> {
        let member = |key| event.node().field(key).filter(|value| !value.is_null());
        let [name, data, origin] = event.node().fields(["type", "data", "origin"]);
        let name = name
            .and_then(Node::text)
            .ok_or("the event has no `type`. Add one, such as \"tool_call\".")?;
        let phase = Phase::named(&name).ok_or_else(|| {
            format!("unknown event type `{name}`. {}", hint(&name, Phase::ALL.map(Phase::name)))
        })?;
        let data = data.ok_or("the event has no `data`. Add it.")?;
        let data = match phase {
            Phase::Request => EventData::Request(request(&read("data", data)?)?),
            Phase::Response => EventData::Response {
                text: read("data", data)?,
                turn_final: member("context")
                    .and_then(|it| it.field("turn_final")?.raw().parse().ok()),
            },
            Phase::ToolCall if has_misplaced_arguments(data) => {
                return Err(
                    "the call has keys besides `name`, but no `arguments`. Put them there.".into(),
                );
            }
            Phase::ToolCall => EventData::ToolCall(call(data)),
            Phase::AgentStart => EventData::AgentStart(call(data)),
            Phase::ToolResult => EventData::ToolResult {
                result: data.field("result").unwrap_or(data).string_or_raw(),
                call: member("request_data")
                    .map(call)
                    .or_else(|| Some(ToolCall::parse(&member("target")?.text()?, ""))),
            },
            Phase::LlmRequest => EventData::LlmRequest(read("data", data)?),
            Phase::LlmResponse => EventData::LlmResponse(read("data", data)?),
            Phase::Network => EventData::Network(read("data", data)?),
            Phase::HttpRequest => EventData::HttpRequest(read("data", data)?),
            Phase::ToolDefinitions => EventData::ToolDefinitions(read("data", data)?),
            Phase::TurnStart => EventData::TurnStart(read("data", data)?),
            Phase::TurnEnd => EventData::TurnEnd(read("data", data)?),
            Phase::FileChange => EventData::FileChange(file_change(event.node(), data)?),
        };
        let usual = if phase == Phase::Request { Origin::User } else { Origin::Agent };
        Ok(Self {
            origin: origin.filter(|it| !it.is_null()).map_or(Ok(usual), |it| read("origin", it))?,
            data,
        })
    }
}

fn read<T: DeserializeOwned>(key: &str, value: Node<'_>) -> Result<T, String> {
    let value =
        value.to_value().map_err(|error| format!("the event's `{key}` is too large: {error}."))?;
    typed(key, value)
}

fn typed<T: DeserializeOwned>(key: &str, value: Value) -> Result<T, String> {
    T::deserialize(value).map_err(|error| wrong_shape(key, &error))
}

fn wrong_shape(key: &str, error: &serde_json::Error) -> String {
    format!("the event's `{key}` has the wrong shape: {error}.")
}

fn request(data: &Value) -> Result<Request, String> {
    let text = |content: &Value| match content {
        Value::Array(blocks) => {
            let texts: Result<Vec<String>, _> =
                blocks.iter().map(|block| typed("data", block["text"].clone())).collect();
            Ok(Value::from(texts?.join("\n")))
        }
        other => Ok::<_, String>(other.clone()),
    };
    let mut request = if data.is_object() { data.clone() } else { json!({"user_content": data}) };
    if let Some(content) = request.get_mut("user_content") {
        *content = text(content)?;
    }
    typed("data", request)
}

fn has_misplaced_arguments(data: Node<'_>) -> bool {
    data.field("arguments").is_none() && data.entries().any(|member| member.name != "name")
}

fn call(data: Node<'_>) -> ToolCall {
    let [name, arguments, provider_side, malformed] =
        data.fields(["name", "arguments", "provider_side", "malformed"]);
    let name = name.and_then(Node::text).unwrap_or_default();
    let arguments = arguments.filter(|it| !it.is_null());
    let call = ToolCall::parse(
        &name,
        &arguments.map_or("".into(), |it| it.text().unwrap_or(it.raw().into())),
    );
    ToolCall {
        provider_side: provider_side.is_some_and(|it| it.raw() == "true"),
        flaw: malformed.and_then(Node::string).or(call.flaw),
        ..call
    }
}

/// `diffs` and `texts` have an entry for each change, in order. A change may also hold its own.
fn file_change(event: Node<'_>, data: Node<'_>) -> Result<FileChange, String> {
    fn parsed<T: DeserializeOwned + Default>(
        key: &str,
        value: Option<Node<'_>>,
    ) -> Result<T, String> {
        let read =
            value.filter(|it| !it.is_null()).map(|it| serde_json::from_str(it.raw())).transpose();
        read.map(Option::unwrap_or_default).map_err(|error| wrong_shape(key, &error))
    }
    let FileChange { mut changes, .. } = parsed("data", Some(data))?;
    changes
        .iter_mut()
        .zip(parsed::<Vec<_>>("diffs", event.field("diffs"))?)
        .for_each(|(file, diff)| file.diff = diff);
    changes
        .iter_mut()
        .zip(parsed::<Vec<_>>("texts", event.field("texts"))?)
        .for_each(|(file, texts)| (file.before, file.after) = texts);
    Ok(FileChange::new(changes, event.field("request_data").filter(|it| !it.is_null()).map(call)))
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
            json!({"type": "http_request", "data": {"host": "a.example", "port": 443, "method": "POST", "path": "/", "refs": [{"name": "refs/heads/a", "change": "force"}]}}),
            json!({"type": "tool_definitions", "data": {"server": "a", "tools": [{"name": "mcp__a__b"}]}}),
            json!({"type": "turn_end", "data": {"answer": "done", "tests_passed": false}}),
        ] {
            let event = Event::from_json(&event.into()).unwrap();
            assert_eq!(Event::from_json(&event.to_json()), Ok(event));
        }
    }

    #[test]
    fn a_request_may_be_text_or_blocks() {
        let blocks = json!([{"text": "a"}, {"text": "b"}]);
        for data in [json!("a\nb"), json!({"user_content": blocks}), blocks] {
            let event = Event::from_json(&json!({"type": "request", "data": data}).into()).unwrap();
            assert_eq!(event.texts(), ["a\nb"]);
        }
    }

    #[test]
    fn a_request_whose_text_is_under_another_key_is_not_read_as_empty() {
        let error = Event::from_json(&json!({"type": "request", "data": {"prompt": "a"}}).into())
            .unwrap_err();
        assert!(error.contains("user_content"), "{error}");
    }
}
