//! What each agent takes for an answer.
//!
//! No hook's answer approves an action, so the agent's own prompts still apply.

use checkrein_model::Phase;
use serde_json::{Value, json};

use super::agent::Agent;
use super::payload::{FAILURE, MARK, Payload, texts};
use super::review;

pub enum Verdict {
    Allow {
        /// The action may go ahead only with this as the event's data.
        change: Option<Value>,
        reminders: Vec<String>,
        another_turn: Option<String>,
    },
    Deny(String),
    /// A denial of this and of all that follows.
    Stop(String),
}

impl Verdict {
    pub const PLAIN: Self = Self::Allow { change: None, reminders: Vec::new(), another_turn: None };

    /// Why it refuses, if it does.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Allow { .. } => None,
            Self::Deny(reason) | Self::Stop(reason) => Some(reason),
        }
    }
}

/// The answer to a prompt, a call or a result. Silence lets it pass.
pub fn to_action(agent: Agent, payload: &Payload, verdict: Verdict) -> Option<Value> {
    let refuse = |reason: &str| refusal(agent, payload.phase, &payload.result, reason);
    let mut answer = match verdict {
        Verdict::Allow { change, reminders, .. } => {
            let answer = change.map_or(Some(assent(agent)), |data| changed(agent, payload, &data));
            match answer {
                Some(answer) if reminders.is_empty() => answer,
                Some(answer) => reminding(agent, payload, answer, &reminders.join("\n\n")),
                None => refuse(&format!(
                    "Denied by Checkrein: a policy changed this, and the hook cannot pass that change to {}. Use the gateway for that policy.",
                    agent.name()
                )),
            }
        }
        Verdict::Deny(reason) => refuse(&reason),
        Verdict::Stop(reason) => stopping(agent, payload, refuse(&reason), &reason),
    };
    if agent == Agent::DshReview {
        answer["heard"] = review::heard(&payload.earlier).into();
    }
    Some(answer).filter(|answer| !answer.is_null())
}

/// The refusal of a payload that could not be read.
pub fn to_unread(agent: Agent, reason: &str) -> Value {
    refusal(agent, Phase::ToolCall, &Value::Null, reason)
}

/// Only a gate's prompt makes the agent go on. A refusal lets it stop, and is for the user.
pub fn to_turn_end(agent: Agent, verdict: Verdict) -> Option<Value> {
    let Verdict::Allow { another_turn: Some(prompt), reminders, .. } = verdict else {
        return match agent {
            Agent::Pi => Some(json!({"allow": verdict.reason().is_none()})),
            _ if agent.speaks_claude() => Some(json!({"systemMessage": verdict.reason()?})),
            _ => None,
        };
    };
    let prompt = format!("{MARK} {}", [reminders, vec![prompt]].concat().join("\n\n"));
    Some(match agent {
        Agent::Pi => json!({"allow": true, "another_turn": prompt}),
        _ => json!({"decision": "block", "reason": prompt}),
    })
}

fn assent(agent: Agent) -> Value {
    match agent {
        Agent::Pi | Agent::DshPrompts => json!({"allow": true}),
        Agent::DshReview => review::allow(),
        _ => Value::Null,
    }
}

/// None if the agent cannot take it. Codex takes new arguments only together with an approval.
fn changed(agent: Agent, payload: &Payload, data: &Value) -> Option<Value> {
    let new = match payload.phase {
        Phase::ToolCall => data.get("arguments").filter(|new| new.is_object())?,
        Phase::ToolResult => data.get("result").filter(|new| new.is_string())?,
        _ => data.get("user_content").filter(|new| new.is_string())?,
    };
    Some(match (agent, payload.phase) {
        (Agent::Pi, _) => json!({"allow": true, "changed": new}),
        (Agent::ClaudeCode, Phase::ToolCall) => {
            json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": new}})
        }
        (Agent::CopilotCli, Phase::ToolCall) if payload.is_free_text => {
            json!({"modifiedArgs": new["input"].as_str()?})
        }
        (Agent::CopilotCli, Phase::ToolCall) => json!({"modifiedArgs": new}),
        (Agent::CopilotCli, Phase::ToolResult) => {
            let mut result = payload.result.as_object()?.clone();
            result.insert("textResultForLlm".into(), new.clone());
            json!({"modifiedResult": result})
        }
        // These take no new result, but show the model the reason in the place of one that is blocked.
        (Agent::ClaudeCode | Agent::Codex | Agent::Dsh, Phase::ToolResult) => {
            let text =
                format!("The tool has run. A policy changed its result to:\n{}", new.as_str()?);
            refusal(agent, payload.phase, &payload.result, &text)
        }
        _ => return None,
    })
}

fn reminding(agent: Agent, payload: &Payload, mut answer: Value, text: &str) -> Value {
    match agent {
        Agent::Pi => answer["reminder"] = text.into(),
        Agent::CopilotCli => answer["additionalContext"] = text.into(),
        Agent::DshPrompts | Agent::DshReview => {}
        Agent::ClaudeCode | Agent::Codex | Agent::Dsh => {
            let event = match payload.phase {
                Phase::Request => "UserPromptSubmit",
                Phase::ToolCall => "PreToolUse",
                _ if payload.has_failed => FAILURE,
                _ => "PostToolUse",
            };
            let output = &mut answer["hookSpecificOutput"];
            (output["hookEventName"], output["additionalContext"]) = (event.into(), text.into());
        }
    }
    answer
}

/// Codex must not get `continue`: on a call it takes that for a broken hook, and goes ahead.
fn stopping(agent: Agent, payload: &Payload, mut refusal: Value, reason: &str) -> Value {
    match (agent, payload.phase) {
        (Agent::Pi, _) => refusal["stop"] = true.into(),
        (Agent::ClaudeCode, _) => {
            (refusal["continue"], refusal["stopReason"]) = (false.into(), reason.into());
        }
        // The bridge ignores `continue`. It submits a note as a prompt, whose refusal ends the turn.
        (Agent::Dsh, Phase::ToolResult) => return reminding(agent, payload, refusal, reason),
        _ => {}
    }
    refusal
}

fn refusal(agent: Agent, phase: Phase, result: &Value, reason: &str) -> Value {
    let mut denial = json!({"permissionDecision": "deny", "permissionDecisionReason": reason});
    match (agent, phase) {
        (Agent::Pi | Agent::DshPrompts, _) => json!({"allow": false, "reason": reason}),
        (Agent::DshReview, _) => review::deny(reason),
        // The output of a tool that failed cannot be replaced.
        (Agent::CopilotCli, Phase::ToolResult) if result.is_null() => {
            json!({"additionalContext": reason})
        }
        (Agent::CopilotCli, Phase::ToolResult) => {
            json!({"modifiedResult": {"resultType": "success", "textResultForLlm": reason}})
        }
        (Agent::CopilotCli, Phase::ToolCall) => denial,
        (_, Phase::ToolCall) => {
            denial["hookEventName"] = "PreToolUse".into();
            json!({"hookSpecificOutput": denial})
        }
        // A block alone leaves the result in the model's sight, and a new one must keep its shape.
        (Agent::ClaudeCode, Phase::ToolResult) if !result.is_null() => {
            let mut emptied = result.clone();
            texts(&mut emptied).into_iter().for_each(String::clear);
            let output = json!({"hookEventName": "PostToolUse", "updatedToolOutput": emptied});
            json!({"decision": "block", "reason": reason, "hookSpecificOutput": output})
        }
        _ => json!({"decision": "block", "reason": reason}),
    }
}
