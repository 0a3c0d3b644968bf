//! What each agent sends to its hook.

use checkrein_model::Phase;
use serde_json::{Value, json};

use super::agent::Agent;
use super::review::{self, Prompt};
use super::transcript;

/// Claude Code's event for the result of a tool that failed.
pub const FAILURE: &str = "PostToolUseFailure";

/// Begins a prompt of a gate's, so that it is known if the agent submits it as the user's.
pub const MARK: &str = "[Checkrein]";

/// An action that an agent is about to take.
pub struct Payload {
    pub session: String,
    pub workspace: String,
    pub phase: Phase,
    pub event: Value,
    /// A tool's result as the agent sent it. Null if the hook cannot replace it.
    pub result: Value,
    /// Whether it is the result of a tool that failed.
    pub has_failed: bool,
    /// Whether the call's arguments came as one text, which policies see as the argument `input`.
    pub is_free_text: bool,
    /// What the user has said that the server must hear first.
    pub earlier: Vec<Prompt>,
}

/// One payload. Our own extensions and plugins send Claude Code's format.
pub struct Sent<'a> {
    pub agent: Agent,
    pub json: &'a Value,
}

/// A `request`. The server still decides whether to believe that it is the user's.
pub fn request(text: &str, is_users: bool, has_attachment: bool) -> Value {
    let attachments = Vec::from_iter(has_attachment.then(|| json!({})));
    let origin = if is_users { "user" } else { "agent" };
    json!({"type": "request", "origin": origin, "data": {"user_content": text, "attachments": attachments}})
}

impl Sent<'_> {
    /// None if it holds nothing to judge.
    pub fn phase(&self) -> Result<Option<Phase>, String> {
        let has = |key: &str| self.json.get(key).is_some();
        Ok(Some(match self.agent {
            Agent::DshReview => Phase::ToolCall,
            // Its payloads do not name their event.
            Agent::CopilotCli if has("toolResult") || self.has_failed() => Phase::ToolResult,
            Agent::CopilotCli if has("toolName") => Phase::ToolCall,
            Agent::CopilotCli if has("prompt") => Phase::Request,
            Agent::CopilotCli if has("stopReason") && self.is_subagents() => return Ok(None),
            Agent::CopilotCli if has("stopReason") => Phase::TurnEnd,
            Agent::CopilotCli => Phase::ToolCall,
            _ => match self.text("hook_event_name")? {
                "UserPromptSubmit" => Phase::Request,
                "PreToolUse" => Phase::ToolCall,
                "PostToolUse" | FAILURE => Phase::ToolResult,
                "Stop" => Phase::TurnEnd,
                // It shares its parent's session, whose turn goes on.
                "SubagentStop" => return Ok(None),
                _ => {
                    let known = "UserPromptSubmit, PreToolUse, PostToolUse or Stop";
                    return Err(format!("its event is not {known}"));
                }
            },
        }))
    }

    pub fn read(&self, phase: Phase) -> Result<Payload, String> {
        let (json, has_failed) = (self.json, self.has_failed());
        let [session, tool, arguments, result] = match self.agent {
            Agent::CopilotCli if has_failed => ["sessionId", "toolName", "toolArgs", "error"],
            Agent::CopilotCli => ["sessionId", "toolName", "toolArgs", "toolResult"],
            _ if has_failed => ["session_id", "tool_name", "tool_input", "error"],
            _ => ["session_id", "tool_name", "tool_input", "tool_response"],
        };
        let session = match self.text(session)? {
            "" => return Err(format!("its `{session}` is empty")),
            session => session.into(),
        };
        if self.agent == Agent::DshReview {
            return review::read(session, json);
        }
        let is_free_text = self.agent == Agent::CopilotCli && json[arguments].is_string();
        let call = || {
            let given = self.member(arguments)?;
            let arguments = if is_free_text { json!({"input": given}) } else { given.clone() };
            Ok::<_, String>(json!({"name": self.text(tool)?, "arguments": arguments}))
        };
        let mut event = match phase {
            Phase::Request => {
                let prompt = self.text("prompt")?;
                request(prompt, self.is_users(prompt), json["has_attachment"] == true)
            }
            Phase::ToolCall => json!({"data": call()?}),
            Phase::TurnEnd => json!({"data": {"answer": self.answer()}}),
            _ => json!({"data": {"result": self.shown(result)?}, "request_data": call()?}),
        };
        event["type"] = phase.name().into();
        let result = if has_failed { Value::Null } else { json[result].clone() };
        let workspace = self.text("cwd")?.into();
        Ok(Payload {
            session,
            workspace,
            phase,
            event,
            result,
            has_failed,
            is_free_text,
            earlier: Vec::new(),
        })
    }

    fn has_failed(&self) -> bool {
        match self.agent {
            Agent::CopilotCli => self.json.get("toolName").and(self.json.get("error")).is_some(),
            _ => self.json["hook_event_name"] == FAILURE,
        }
    }

    /// A prompt that passes for the user's grants authority and resets the gates.
    fn is_users(&self, prompt: &str) -> bool {
        match self.agent {
            // The bridge submits every plugin's and parent agent's message, and names no author.
            Agent::Dsh => false,
            _ if self.is_subagents() => false,
            Agent::CopilotCli => !prompt.contains(MARK),
            Agent::ClaudeCode if prompt.trim_start().starts_with("<task-notification>") => false,
            _ => self.json.get("source").is_none_or(|source| {
                matches!(source.as_str(), Some("user" | "sdk" | "interactive" | "rpc"))
            }),
        }
    }

    fn is_subagents(&self) -> bool {
        ["agent_id", "parentAgentId"].into_iter().any(|key| self.json[key].is_string())
    }

    /// What the agent said last, or nothing if that is not to be had.
    fn answer(&self) -> String {
        let answer = match self.agent {
            Agent::CopilotCli => transcript::answer(self.json),
            _ => self.json["last_assistant_message"].as_str().map(String::from),
        };
        answer.unwrap_or_default()
    }

    /// The text of a result.
    fn shown(&self, key: &str) -> Result<String, String> {
        let result = self.member(key)?;
        let shown = result.get("textResultForLlm").filter(|_| self.agent == Agent::CopilotCli);
        let mut shown = shown.unwrap_or(result).clone();
        let texts = texts(&mut shown).into_iter().filter(|text| !text.is_empty());
        Ok(Vec::from_iter(texts.map(|text| text.as_str())).join("\n"))
    }

    fn member(&self, key: &str) -> Result<&Value, String> {
        self.json.get(key).ok_or(format!("it has no `{key}`"))
    }

    fn text(&self, key: &str) -> Result<&str, String> {
        self.member(key)?.as_str().ok_or(format!("its `{key}` is not text"))
    }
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
