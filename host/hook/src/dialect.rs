//! What an agent sends to its hook and takes back, as its pack's `hook.yaml` says.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::condition::Condition;

/// One entry of a `hook.yaml`. The manual describes its keys.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dialect {
    #[serde(rename = "about")]
    _about: Option<String>,
    pub like: Option<String>,
    pub reader: Option<Reader>,
    pub event_name: Option<String>,
    pub fields: IndexMap<Field, String>,
    pub text_argument: Option<String>,
    pub not_from_user: Option<Vec<Condition>>,
    pub answer_log: Option<AnswerLog>,
    pub blocks_by_status: Option<bool>,
    pub replies: Replies,
    pub events: IndexMap<String, EventForm>,
    pub setup: Option<Setup>,
}

/// Null withdraws a reply that would be inherited.
type Replies = IndexMap<ReplyKind, Value>;

/// A payload that JSON Pointers cannot read.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reader {
    /// A model request with the call and the history in its text.
    AutoReview,
}

/// What a payload may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Session,
    Workspace,
    Prompt,
    HasAttachment,
    Tool,
    Arguments,
    Result,
    ResultText,
    Answer,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyKind {
    Allow,
    Deny,
    Changed,
    Reminder,
    Stop,
    AnotherTurn,
}

/// One of the agent's events.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EventForm {
    #[serde(rename = "type")]
    pub kind: Option<EventKind>,
    pub when: Option<Vec<Condition>>,
    fields: IndexMap<Field, String>,
    replies: Replies,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Request,
    ToolCall,
    ToolResult,
    TurnEnd,
    Ignored,
}

/// A file of JSON Lines in which the agent writes its last answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AnswerLog {
    pub path: String,
    pub end: Vec<Condition>,
    pub message: Vec<Condition>,
    pub text: String,
}

/// What `--setup` prints.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub settings: Option<Value>,
    pub script: Option<String>,
    pub folder: Option<Folder>,
    pub steps: Vec<Value>,
}

/// The agent's own folder: the one that a variable names, or else one under the home folder.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub variable: String,
    pub usual: String,
}

impl Dialect {
    /// This dialect, with what it leaves unsaid taken from `base`. Only the setup is never inherited.
    pub fn over(self, mut base: Self) -> Self {
        base.fields.extend(self.fields);
        base.replies.extend(self.replies);
        for (name, own) in self.events {
            let event = base.events.entry(name).or_default();
            (event.kind, event.when) = (own.kind.or(event.kind), own.when.or(event.when.take()));
            event.fields.extend(own.fields);
            event.replies.extend(own.replies);
        }
        Self {
            reader: self.reader.or(base.reader),
            event_name: self.event_name.or(base.event_name),
            text_argument: self.text_argument.or(base.text_argument),
            not_from_user: self.not_from_user.or(base.not_from_user),
            answer_log: self.answer_log.or(base.answer_log),
            blocks_by_status: self.blocks_by_status.or(base.blocks_by_status),
            setup: self.setup,
            ..base
        }
    }

    /// Each event, with the dialect's own fields and replies behind it.
    pub fn events(&self) -> impl Iterator<Item = AgentEvent<'_>> {
        self.events.iter().filter_map(|(name, form)| {
            Some(AgentEvent { name, kind: form.kind?, form, dialect: self })
        })
    }

    /// Says what would let an action through unjudged, or leave a refusal unsaid.
    pub fn check(&self) -> Result<(), String> {
        if let Some((name, _)) = self.events.iter().find(|(_, form)| form.kind.is_none()) {
            return Err(format!("the event `{name}` has no `type`"));
        }
        if !self.events().any(|event| event.kind == EventKind::ToolCall) {
            return Err("it has no event of the type `tool_call`".into());
        }
        let is_action =
            |event: &AgentEvent<'_>| !matches!(event.kind, EventKind::TurnEnd | EventKind::Ignored);
        match self.events().filter(is_action).find(|event| event.reply(ReplyKind::Deny).is_none()) {
            Some(event) => Err(format!("the event `{}` has no reply `deny`", event.name)),
            None => Ok(()),
        }
    }
}

/// An event of a dialect.
#[derive(Clone, Copy)]
pub struct AgentEvent<'a> {
    pub name: &'a str,
    pub kind: EventKind,
    pub form: &'a EventForm,
    pub dialect: &'a Dialect,
}

impl<'a> AgentEvent<'a> {
    /// The JSON Pointer to a field of its payload.
    pub fn pointer(&self, field: Field) -> Option<&'a str> {
        self.form.fields.get(&field).or(self.dialect.fields.get(&field)).map(String::as_str)
    }

    /// The template of a reply, if the agent takes one of that kind.
    pub fn reply(&self, kind: ReplyKind) -> Option<&'a Value> {
        self.form.replies.get(&kind).or(self.dialect.replies.get(&kind)).filter(|it| !it.is_null())
    }
}
