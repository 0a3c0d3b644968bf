//! The event being judged.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::host::event;
use crate::{Call, Origin, Result};

/// The kinds of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// A user or system message, before the model reads it.
    Request,
    /// The model's text, before the agent reads it.
    Response,
    /// A tool call, before it runs.
    ToolCall,
    /// A tool's result, before the model reads it.
    ToolResult,
    /// A model call, before it is sent.
    LlmRequest,
    /// A model call that has ended, before its tool calls are judged.
    LlmResponse,
    /// An outgoing connection.
    Network,
    /// The start of a run, before its sandbox is made.
    AgentStart,
    /// An agent of a run is about to take a turn.
    TurnStart,
    /// The agent has finished a turn, and would now stop.
    TurnEnd,
    /// Files in the workspace have changed, and the model has not yet had the result.
    FileChange,
    /// A request that the proxy has read, before it is sent. See [`OutgoingRequest`](crate::OutgoingRequest).
    HttpRequest,
    /// Tools, before the model is told of them. See [`ToolDefinitions`](crate::ToolDefinitions).
    ToolDefinitions,
}

impl Phase {
    /// Every phase that this release of the SDK knows.
    pub const ALL: &[Self] = &[
        Self::Request,
        Self::Response,
        Self::ToolCall,
        Self::ToolResult,
        Self::LlmRequest,
        Self::LlmResponse,
        Self::Network,
        Self::AgentStart,
        Self::TurnStart,
        Self::TurnEnd,
        Self::FileChange,
        Self::HttpRequest,
        Self::ToolDefinitions,
    ];

    /// The name in JSON and in the WIT, such as `tool_call`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Response => "response",
            Self::ToolCall => "tool_call",
            Self::ToolResult => "tool_result",
            Self::LlmRequest => "llm_request",
            Self::LlmResponse => "llm_response",
            Self::Network => "network",
            Self::AgentStart => "agent_start",
            Self::TurnStart => "turn_start",
            Self::TurnEnd => "turn_end",
            Self::FileChange => "file_change",
            Self::HttpRequest => "http_request",
            Self::ToolDefinitions => "tool_definitions",
        }
    }

    /// Whether its events only add detail to what another event raises. A rule for every event should leave them
    /// out unless it names them, or it would ask or count twice.
    pub fn adds_detail(self) -> bool {
        matches!(self, Self::FileChange | Self::HttpRequest | Self::ToolDefinitions)
    }
}

/// The data of an `llm_request`, for [`Event::data`].
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ModelCall {
    /// The model, as earlier policies have left it.
    pub model: String,
    /// How many tools the request offers.
    pub tools_count: usize,
    /// The first 500 characters of the last user text.
    pub last_user_message: String,
    /// An estimate of its input that errs high. The gateway always gives one.
    pub input_tokens: Option<u64>,
    /// The longest reply that it asks for, if it names one.
    pub max_output_tokens: Option<u64>,
    /// The user's message that the model is working on.
    pub turn: Option<Turn>,
    /// Whether the host chose this model because another failed, or did not fit a cap.
    pub fallback: bool,
}

/// The newest user message that is more than tool results and reminders.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct Turn {
    /// The same in every request until the user writes again.
    pub id: String,
    /// Its first 1,000 characters.
    pub text: String,
    /// How many characters it has in all.
    pub length: usize,
    /// How many documents and images come with it.
    pub attachments: usize,
}

/// The action being judged. Each method fetches its part from the host, so a policy pays only
/// for what it reads.
pub struct Event {
    phase: Phase,
}

impl Event {
    /// The current event, which the host only sends in one of the `wanted` phases.
    pub(crate) fn current(wanted: &[Phase]) -> Result<Self> {
        let name = event::phase();
        let phase = wanted.iter().find(|phase| phase.name() == name);
        Ok(Self { phase: *phase.ok_or("the host sent a phase that was not asked for")? })
    }

    /// What kind of event this is.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// Whether it came from outside the sandbox.
    pub fn origin(&self) -> Origin {
        event::origin()
    }

    /// The event's `data`, read into a type of your own.
    pub fn data<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&event::data())?)
    }

    /// Every text in the event.
    pub fn texts(&self) -> Vec<String> {
        event::texts()
    }

    /// The call being made, the one that a tool result answers, or the one that changed files.
    pub fn tool_call(&self) -> Option<Call> {
        event::tool_call()
    }

    /// The same, for a policy whose phases always have one. An event without one is an error.
    pub fn require_tool_call(&self) -> Result<Call> {
        Ok(self.tool_call().ok_or("the event has no tool call")?)
    }

    /// Whether a request is part of a system prompt.
    pub fn is_system_prompt(&self) -> bool {
        event::is_system_prompt()
    }

    /// Whether it is a message from outside the sandbox. Only that should grant authority, or
    /// start a count afresh.
    pub fn is_user_prompt(&self) -> bool {
        self.phase == Phase::Request && self.origin() == Origin::User && !self.is_system_prompt()
    }

    /// Whether a response ends the agent's turn, if that is known.
    pub fn turn_final(&self) -> Option<bool> {
        event::turn_final()
    }

    /// The host and port of a connection or an HTTP request.
    pub fn destination(&self) -> Option<(String, u16)> {
        event::destination()
    }

    /// The placeholders that were turned back into their originals in a tool call, with their kinds.
    pub fn restored(&self) -> Vec<(String, String)> {
        event::restored()
    }
}
