//! The kinds of event, and their names.

/// The kinds of event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// A user or system message.
    Request,
    /// The model's text.
    Response,
    /// A tool call.
    ToolCall,
    /// A tool's result.
    ToolResult,
    /// A model call about to be sent.
    LlmRequest,
    /// A model call that has ended.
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
    /// A request that the proxy has read, before it is sent.
    HttpRequest,
    /// Tools that the session has not yet seen in this form, before the model is told of them.
    ToolDefinitions,
}

impl Phase {
    /// Every phase.
    pub const ALL: [Self; 13] = [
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

    /// The phases that bring text in from the agent's side, where values can be masked.
    pub const MASKED: [Self; 2] = [Self::Request, Self::ToolResult];

    /// The name in JSON and in the WIT.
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

    /// The phase with this [name](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|phase| phase.name() == name)
    }
}
