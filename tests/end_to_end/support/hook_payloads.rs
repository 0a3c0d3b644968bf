//! What each agent sends to its hook, and how it reads a refusal.

use serde_json::{Value, json};

use super::harness::text;

pub const AGENTS: [&str; 5] = ["claude-code", "codex", "dsh", "copilot-cli", "pi"];

pub fn call(agent: &str, command: &str) -> Value {
    let input = json!({"command": command});
    match agent {
        "copilot-cli" => {
            json!({"sessionId": agent, "cwd": "/w", "toolName": "bash", "toolArgs": input})
        }
        _ => {
            json!({"session_id": agent, "cwd": "/w", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input})
        }
    }
}

pub fn result(agent: &str, output: &str) -> Value {
    let mut payload = call(agent, "cat a");
    if agent == "copilot-cli" {
        payload["toolResult"] = json!({"resultType": "success", "textResultForLlm": output});
    } else {
        payload["hook_event_name"] = "PostToolUse".into();
        payload["tool_response"] = json!({"type": "text", "stdout": output, "stderr": ""});
    }
    payload
}

pub fn prompt(text: &str) -> Value {
    json!({"session_id": "s", "cwd": "/w", "hook_event_name": "UserPromptSubmit", "prompt": text})
}

/// The reason in an answer that must be the agent's own refusal of a call.
#[track_caller]
pub fn reason(agent: &str, answer: &Value) -> String {
    let denial = match agent {
        "pi" => {
            assert_eq!(answer["allow"], false);
            return text(&answer["reason"]);
        }
        "copilot-cli" => answer,
        _ => &answer["hookSpecificOutput"],
    };
    assert_eq!(denial["permissionDecision"], "deny", "{agent}: {answer}");
    text(&denial["permissionDecisionReason"])
}
