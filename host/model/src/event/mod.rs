//! The actions that policies judge.

mod definitions;
mod describe;
mod file_change;
mod hostname;
mod json;
mod outgoing;
mod phase;
mod turn;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Digest, Tokens, ToolCall};
pub use definitions::{ToolDefinition, ToolDefinitions};
pub use describe::{headline, in_full};
pub use file_change::{ChangeKind, ChangedFile, FileChange, RefusedFiles};
pub use outgoing::{OutgoingRequest, RefChange, RefUpdate};
pub use phase::Phase;
pub use turn::{TurnEnd, TurnStart};

/// Where an event came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// From outside the sandbox.
    User,
    /// From the agent or the model, so possibly forged.
    Agent,
}

/// One action to judge.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Where it came from.
    pub origin: Origin,
    /// What it is.
    pub data: EventData,
}

/// The content of an event.
#[derive(Clone, Debug, PartialEq)]
pub enum EventData {
    /// See [`Phase::Request`].
    Request(Request),
    /// See [`Phase::Response`].
    Response {
        /// What the model wrote.
        text: String,
        /// Whether it ends the turn, if that is known.
        turn_final: Option<bool>,
    },
    /// See [`Phase::ToolCall`].
    ToolCall(ToolCall),
    /// See [`Phase::ToolResult`].
    ToolResult {
        /// What the tool returned.
        result: String,
        /// The call that it answers, if that is known.
        call: Option<ToolCall>,
    },
    /// See [`Phase::LlmRequest`].
    LlmRequest(LlmRequest),
    /// See [`Phase::LlmResponse`].
    LlmResponse(LlmResponse),
    /// See [`Phase::Network`].
    Network(Destination),
    /// See [`Phase::AgentStart`]. It has the shape of a call, whose arguments describe the sandbox.
    AgentStart(ToolCall),
    /// See [`Phase::TurnStart`].
    TurnStart(TurnStart),
    /// See [`Phase::TurnEnd`].
    TurnEnd(TurnEnd),
    /// See [`Phase::FileChange`].
    FileChange(FileChange),
    /// See [`Phase::HttpRequest`].
    HttpRequest(OutgoingRequest),
    /// See [`Phase::ToolDefinitions`].
    ToolDefinitions(ToolDefinitions),
}

/// A user or system message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Its text.
    pub user_content: String,
    /// Its documents and images.
    #[serde(default)]
    pub attachments: Vec<Attachment>,
    /// Whether it is part of a system prompt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub system: bool,
}

/// A document or an image in a message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// Its text, which is empty for an image.
    #[serde(default)]
    pub text: String,
    /// Whatever else is known about it.
    #[serde(flatten)]
    pub details: Map<String, Value>,
}

/// A model call about to be sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LlmRequest {
    /// The model that it is for.
    pub model: String,
    /// How many messages it holds.
    pub messages_count: usize,
    /// How many tools it offers.
    pub tools_count: usize,
    /// The first 200 characters of the system prompt.
    pub system_prompt_preview: String,
    /// The first 500 characters of the last user text.
    pub last_user_message: String,
    /// An estimate of its input that errs high.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_tokens: Option<u64>,
    /// The longest reply that it asks for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u64>,
    /// The user's message that the model is working on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<LastUserMessage>,
    /// Whether the host chose this model because another failed, or did not fit a cap.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fallback: bool,
}

/// The newest user message that is more than tool results and reminders.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LastUserMessage {
    /// The same in every request until the user writes again.
    pub id: String,
    /// Its first 1,000 characters.
    pub text: String,
    /// How many characters it has in all.
    pub length: usize,
    /// How many documents and images come with it.
    pub attachments: usize,
}

/// A model call that has ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LlmResponse {
    /// The model that answered.
    pub model: String,
    /// The first 500 characters of its text.
    pub text_preview: String,
    /// How many tools it called.
    pub tool_calls_count: usize,
    /// What the call used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Tokens>,
}

/// Where a connection goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    /// A name or an address.
    pub host: String,
    /// The port.
    pub port: u16,
    /// Whether the configuration, or a permit, names it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
}

impl Event {
    /// An event from inside the sandbox or from the model.
    pub fn from_agent(data: EventData) -> Self {
        Self { origin: Origin::Agent, data }
    }

    /// The kind of event.
    pub fn phase(&self) -> Phase {
        match self.data {
            EventData::Request(_) => Phase::Request,
            EventData::Response { .. } => Phase::Response,
            EventData::ToolCall(_) => Phase::ToolCall,
            EventData::ToolResult { .. } => Phase::ToolResult,
            EventData::LlmRequest(_) => Phase::LlmRequest,
            EventData::LlmResponse(_) => Phase::LlmResponse,
            EventData::Network(_) => Phase::Network,
            EventData::AgentStart(_) => Phase::AgentStart,
            EventData::TurnStart(_) => Phase::TurnStart,
            EventData::TurnEnd(_) => Phase::TurnEnd,
            EventData::FileChange(_) => Phase::FileChange,
            EventData::HttpRequest(_) => Phase::HttpRequest,
            EventData::ToolDefinitions(_) => Phase::ToolDefinitions,
        }
    }

    /// The call being made, or the one being answered, or the one that changed files.
    pub fn tool_call(&self) -> Option<&ToolCall> {
        match &self.data {
            EventData::ToolCall(call) | EventData::AgentStart(call) => Some(call),
            EventData::ToolResult { call, .. } | EventData::FileChange(FileChange { call, .. }) => {
                call.as_ref()
            }
            _ => None,
        }
    }

    /// The model that the event itself names.
    pub fn model(&self) -> Option<&str> {
        match &self.data {
            EventData::LlmRequest(LlmRequest { model, .. })
            | EventData::LlmResponse(LlmResponse { model, .. }) => {
                Some(model.as_str()).filter(|model| !model.is_empty())
            }
            _ => None,
        }
    }

    /// Names this exact action.
    pub fn digest(&self) -> Digest {
        Digest::of(self.to_json().as_str())
    }

    /// Every text in the event.
    pub fn texts(&self) -> Vec<Cow<'_, str>> {
        match &self.data {
            EventData::Request(request) => {
                let attached = request.attachments.iter().map(|attachment| &attachment.text);
                [&request.user_content].into_iter().chain(attached).map(Cow::from).collect()
            }
            EventData::Response { text, .. }
            | EventData::ToolResult { result: text, .. }
            | EventData::TurnEnd(TurnEnd { answer: text, .. })
            | EventData::LlmResponse(LlmResponse { text_preview: text, .. }) => vec![text.into()],
            EventData::ToolCall(call) => call.arguments.strings().collect(),
            EventData::FileChange(it) => {
                it.changes.iter().flat_map(|file| &file.diff).map(Cow::from).collect()
            }
            EventData::HttpRequest(request) => vec![(&request.path).into()],
            EventData::ToolDefinitions(it) => {
                it.tools.iter().map(|tool| Cow::from(&tool.description)).collect()
            }
            EventData::LlmRequest(request) => {
                vec![(&request.system_prompt_preview).into(), (&request.last_user_message).into()]
            }
            EventData::Network(_) | EventData::AgentStart(_) | EventData::TurnStart(_) => {
                Vec::new()
            }
        }
    }

    /// Replaces each of [`Self::texts`] for which `change` gives another.
    pub fn change_texts(&mut self, mut change: impl FnMut(&str) -> Option<String>) {
        let texts = match &mut self.data {
            EventData::Request(request) => {
                let attached =
                    request.attachments.iter_mut().map(|attachment| &mut attachment.text);
                [&mut request.user_content].into_iter().chain(attached).collect()
            }
            EventData::Response { text, .. }
            | EventData::ToolResult { result: text, .. }
            | EventData::TurnEnd(TurnEnd { answer: text, .. })
            | EventData::LlmResponse(LlmResponse { text_preview: text, .. }) => vec![text],
            EventData::ToolCall(call) => return call.arguments.change_strings(change),
            EventData::FileChange(it) => {
                it.changes.iter_mut().flat_map(|file| &mut file.diff).collect()
            }
            EventData::HttpRequest(request) => vec![&mut request.path],
            EventData::ToolDefinitions(it) => {
                it.tools.iter_mut().map(|tool| &mut tool.description).collect()
            }
            EventData::LlmRequest(request) => {
                vec![&mut request.system_prompt_preview, &mut request.last_user_message]
            }
            EventData::Network(_) | EventData::AgentStart(_) | EventData::TurnStart(_) => {
                Vec::new()
            }
        };
        for text in texts {
            if let Some(changed) = change(text) {
                *text = changed;
            }
        }
    }
}
