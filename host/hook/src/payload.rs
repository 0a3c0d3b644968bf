//! Reads what an agent sends to its hook.

use std::sync::atomic::{AtomicBool, Ordering};

use checkrein_model::choices;
use serde_json::{Value, json};

use crate::condition::Condition;
use crate::dialect::{AgentEvent, Dialect, EventKind, Field};
use crate::transcript;

/// An action that an agent is about to take.
pub struct Payload {
    pub session: String,
    pub workspace: String,
    /// What the server is to judge.
    pub event: Value,
    /// A tool's result as the agent sent it, or null.
    pub result: Value,
    /// The argument under which policies see the call's arguments, if those came as one text.
    pub text_argument: Option<String>,
    /// What the user has said that the server must judge first, if the payload has a history.
    pub earlier: Option<Vec<Prompt>>,
}

/// Something that the user said.
pub struct Prompt {
    pub event: Value,
    /// The plugin keeps the ids that the server has heard, since each request repeats the history.
    pub id: String,
    pub is_heard: AtomicBool,
}

impl Prompt {
    pub fn note_heard(&self) {
        self.is_heard.store(true, Ordering::Relaxed);
    }
}

/// A `request`. The server still decides whether to believe that it is the user's.
pub fn request(text: &str, is_users: bool, has_attachment: bool) -> Value {
    let attachments = Vec::from_iter(has_attachment.then(|| json!({})));
    let origin = if is_users { "user" } else { "agent" };
    json!({"type": "request", "origin": origin, "data": {"user_content": text, "attachments": attachments}})
}

/// Which of the dialect's events a payload is.
pub fn event_of<'a>(dialect: &'a Dialect, json: &Value) -> Result<AgentEvent<'a>, String> {
    let name = dialect.event_name.as_deref().map(|pointer| text_at(json, pointer)).transpose()?;
    let fits = |event: &AgentEvent<'_>| {
        name.is_none_or(|name| name == event.name)
            && Condition::all_hold(event.form.when.as_deref().unwrap_or_default(), json, json)
    };
    let unknown =
        || format!("its event is not {}", choices(dialect.events().map(|event| event.name)));
    dialect.events().find(fits).ok_or_else(unknown)
}

/// A payload whose event is known.
pub struct RawPayload<'a> {
    pub event: AgentEvent<'a>,
    pub json: &'a Value,
}

impl RawPayload<'_> {
    pub fn session(&self) -> Result<String, String> {
        match self.text(Field::Session)? {
            "" => Err(format!("its {} is empty", shown(self.pointer(Field::Session)?))),
            session => Ok(session.into()),
        }
    }

    pub fn read(&self) -> Result<Payload, String> {
        let (session, dialect) = (self.session()?, self.event.dialect);
        let is_text = self.optional(Field::Arguments).is_string();
        let text_argument = dialect.text_argument.clone().filter(|_| is_text);
        let call = || {
            let given = value_at(self.json, self.pointer(Field::Arguments)?)?;
            let arguments =
                text_argument.as_ref().map_or_else(|| given.clone(), |name| json!({name: given}));
            Ok::<_, String>(json!({"name": self.text(Field::Tool)?, "arguments": arguments}))
        };
        let event = match self.event.kind {
            EventKind::Request => {
                // A prompt that passes for the user's grants authority and resets the gates.
                let is_users = !dialect
                    .not_from_user
                    .iter()
                    .flatten()
                    .any(|it| it.holds(self.json, self.json));
                request(
                    self.text(Field::Prompt)?,
                    is_users,
                    self.optional(Field::HasAttachment) == true,
                )
            }
            EventKind::ToolCall => json!({"type": "tool_call", "data": call()?}),
            EventKind::ToolResult => {
                json!({"type": "tool_result", "data": {"result": self.result_text()?}, "request_data": call()?})
            }
            EventKind::TurnEnd | EventKind::Ignored => {
                json!({"type": "turn_end", "data": {"answer": self.answer()}})
            }
        };
        let (workspace, result) =
            (self.text(Field::Workspace)?.into(), self.optional(Field::Result).clone());
        Ok(Payload { session, workspace, event, result, text_argument, earlier: None })
    }

    /// What the agent said last, or nothing if that is not to be had.
    fn answer(&self) -> String {
        let answer = match &self.event.dialect.answer_log {
            Some(log) => transcript::answer(log, self.json),
            None => self.optional(Field::Answer).as_str().map(String::from),
        };
        answer.unwrap_or_default()
    }

    fn result_text(&self) -> Result<String, String> {
        let result = value_at(self.json, self.pointer(Field::Result)?)?;
        let part =
            self.event.pointer(Field::ResultText).and_then(|pointer| result.pointer(pointer));
        let mut shown = part.unwrap_or(result).clone();
        let texts = texts(&mut shown).into_iter().filter(|text| !text.is_empty());
        Ok(Vec::from_iter(texts.map(|text| text.as_str())).join("\n"))
    }

    fn pointer(&self, field: Field) -> Result<&str, String> {
        self.event.pointer(field).ok_or_else(|| {
            format!("its pack does not say where the {field:?} is. Add that under `fields`")
        })
    }

    fn optional(&self, field: Field) -> &Value {
        self.event
            .pointer(field)
            .and_then(|pointer| self.json.pointer(pointer))
            .unwrap_or(&Value::Null)
    }

    fn text(&self, field: Field) -> Result<&str, String> {
        text_at(self.json, self.pointer(field)?)
    }
}

fn value_at<'a>(json: &'a Value, pointer: &str) -> Result<&'a Value, String> {
    json.pointer(pointer).ok_or_else(|| format!("it has no {}", shown(pointer)))
}

fn text_at<'a>(json: &'a Value, pointer: &str) -> Result<&'a str, String> {
    value_at(json, pointer)?.as_str().ok_or_else(|| format!("its {} is not text", shown(pointer)))
}

fn shown(pointer: &str) -> String {
    format!("`{}`", pointer.trim_start_matches('/'))
}

/// The strings in a result, but for the tags that give it its shape.
pub fn texts(value: &mut Value) -> Vec<&mut String> {
    let is_tag = |key: &str, value: &Value| {
        matches!(key, "type" | "mode" | "status")
            && value.as_str().is_some_and(|tag| {
                tag.len() <= 32 && tag.bytes().all(|b| b.is_ascii_lowercase() || b"_/".contains(&b))
            })
    };
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter_mut().flat_map(texts).collect(),
        Value::Object(members) => members
            .iter_mut()
            .filter(|(key, value)| !is_tag(key, value))
            .flat_map(|(_, value)| texts(value))
            .collect(),
        _ => Vec::new(),
    }
}
