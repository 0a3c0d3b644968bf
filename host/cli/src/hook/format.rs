//! What each agent sends to its hook, and what it takes for an answer.

use checkrein_model::Phase;
use serde_json::{Value, json};

/// The status that blocks an action in Claude Code's format, whatever the event.
pub const BLOCKING_STATUS: u8 = 2;

/// Claude Code's event for the result of a tool that failed.
pub const FAILURE: &str = "PostToolUseFailure";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Agent {
    ClaudeCode,
    Codex,
    Dsh,
    CopilotCli,
    Pi,
}

/// An action that an agent is about to take.
pub struct Payload {
    pub session: String,
    pub workspace: String,
    pub phase: Phase,
    pub event: Value,
    /// A tool's result as the agent sent it. Null if the hook cannot replace it.
    pub result: Value,
}

pub enum Verdict {
    Allow,
    /// The action may go ahead only with this as the event's data.
    Change(Value),
    Deny(String),
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Dsh => "dsh",
            Self::CopilotCli => "copilot-cli",
            Self::Pi => "pi",
        }
    }

    /// None if the payload holds no action. The pi extension sends Claude Code's format.
    pub fn read(self, json: &Value) -> Result<Option<Payload>, String> {
        let member = |key: &str| json.get(key).ok_or(format!("it has no `{key}`"));
        let text = |key: &str| member(key)?.as_str().ok_or(format!("its `{key}` is not text"));
        let (phase, [session, tool, arguments, result]) = if self == Self::CopilotCli {
            // Its payloads do not name their event.
            let phase = match (json.get("toolResult"), json.get("toolName")) {
                (Some(_), _) => Phase::ToolResult,
                (None, None) if json.get("prompt").is_some() => Phase::Request,
                (None, _) => Phase::ToolCall,
            };
            (phase, ["sessionId", "toolName", "toolArgs", "toolResult"])
        } else {
            let phase = match text("hook_event_name")? {
                "UserPromptSubmit" => Phase::Request,
                "PreToolUse" => Phase::ToolCall,
                "PostToolUse" | FAILURE => Phase::ToolResult,
                // To refuse one of these would keep the agent working for ever.
                "Stop" | "SubagentStop" => return Ok(None),
                _ => {
                    return Err(
                        "its event is not UserPromptSubmit, PreToolUse or PostToolUse".into()
                    );
                }
            };
            let result = if json["hook_event_name"] == FAILURE { "error" } else { "tool_response" };
            (phase, ["session_id", "tool_name", "tool_input", result])
        };
        let call =
            || Ok::<_, String>(json!({"name": text(tool)?, "arguments": member(arguments)?}));
        let mut event = match phase {
            Phase::Request => json!({"data": text("prompt")?}),
            Phase::ToolCall => json!({"data": call()?}),
            _ => {
                let shown =
                    json[result].get("textResultForLlm").filter(|_| self == Self::CopilotCli);
                let mut shown = shown.unwrap_or(member(result)?).clone();
                let texts: Vec<_> = texts(&mut shown)
                    .into_iter()
                    .filter(|text| !text.is_empty())
                    .map(|text| text.as_str())
                    .collect();
                json!({"data": {"result": texts.join("\n")}, "request_data": call()?})
            }
        };
        event["type"] = phase.name().into();
        if text(session)?.is_empty() {
            return Err(format!("its `{session}` is empty"));
        }
        let result = if result == "error" { Value::Null } else { json[result].clone() };
        let (session, workspace) = (text(session)?.into(), text("cwd")?.into());
        Ok(Some(Payload { session, workspace, phase, event, result }))
    }

    /// What to print. No answer approves an action, so the agent's own prompts still apply.
    pub fn answer(self, payload: &Payload, verdict: Verdict) -> Option<Value> {
        let reason = match verdict {
            Verdict::Allow => return (self == Self::Pi).then(|| json!({"allow": true})),
            Verdict::Deny(reason) => reason,
            Verdict::Change(data) => match self.change(payload, &data) {
                Some(answer) => return Some(answer),
                None => format!(
                    "Denied by Checkrein: a policy changed this, and the hook cannot pass that change to {}. Use the gateway for that policy.",
                    self.name()
                ),
            },
        };
        Some(self.refusal(payload.phase, &payload.result, &reason))
    }

    /// Codex takes new arguments only together with an approval.
    fn change(self, payload: &Payload, data: &Value) -> Option<Value> {
        let new = match payload.phase {
            Phase::ToolCall => data.get("arguments").filter(|new| new.is_object())?,
            Phase::ToolResult => data.get("result").filter(|new| new.is_string())?,
            _ => data.get("user_content").filter(|new| new.is_string())?,
        };
        Some(match (self, payload.phase) {
            (Self::Pi, _) => json!({"allow": true, "changed": new}),
            (Self::ClaudeCode, Phase::ToolCall) => {
                json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": new}})
            }
            (Self::CopilotCli, Phase::ToolCall) => json!({"modifiedArgs": new}),
            (Self::CopilotCli, Phase::ToolResult) => {
                let mut result = payload.result.as_object()?.clone();
                result.insert("textResultForLlm".into(), new.clone());
                json!({"modifiedResult": result})
            }
            _ => return None,
        })
    }

    pub fn refusal(self, phase: Phase, result: &Value, reason: &str) -> Value {
        let mut denial = json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
        match (self, phase) {
            (Self::Pi, _) => json!({"allow": false, "reason": reason}),
            (Self::CopilotCli, Phase::ToolResult) => {
                json!({"modifiedResult": {"resultType": "success", "textResultForLlm": reason}})
            }
            (Self::CopilotCli, Phase::ToolCall) => denial,
            (_, Phase::ToolCall) => {
                denial["hookEventName"] = "PreToolUse".into();
                json!({"hookSpecificOutput": denial})
            }
            // A block alone leaves the result in the model's sight, and a new one must keep its shape.
            (Self::ClaudeCode, Phase::ToolResult) if !result.is_null() => {
                let mut emptied = result.clone();
                texts(&mut emptied).into_iter().for_each(String::clear);
                let output = json!({"hookEventName": "PostToolUse", "updatedToolOutput": emptied});
                json!({"decision": "block", "reason": reason, "hookSpecificOutput": output})
            }
            _ => json!({"decision": "block", "reason": reason}),
        }
    }
}

/// The strings in a result, but for the tags that give it its shape.
fn texts(value: &mut Value) -> Vec<&mut String> {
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
