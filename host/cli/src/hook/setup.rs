//! The settings, or the extension, that make an agent run the hook.

use serde_json::{Map, Value, json};

use super::format::{Agent, FAILURE};

const EXTENSION: &str = include_str!("pi.js");
/// The command in [`EXTENSION`], which an installed copy has in full.
const EXTENSION_COMMAND: &str = r#"["checkrein", "hook", "pi"]"#;

/// How much longer the agent waits than the hook, since most agents go ahead when they give up.
const MARGIN_SECONDS: u64 = 30;

/// The text to install, and where it goes. `argv` runs the hook with this deadline.
pub fn settings(agent: Agent, argv: &[String], deadline: u64) -> (String, &'static str) {
    let words: Vec<_> =
        argv.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    // A program that is missing or killed would otherwise end with a status that blocks nothing.
    let (command, timeout) = (words.join(" ") + " || exit 2", deadline + MARGIN_SECONDS);
    let claude_format = |mut hook: Value| {
        (hook["type"], hook["command"], hook["timeout"]) =
            (json!("command"), json!(command), json!(timeout));
        let failure = (agent == Agent::ClaudeCode).then_some(FAILURE);
        let events = ["UserPromptSubmit", "PreToolUse", "PostToolUse"].into_iter().chain(failure);
        let hooks = events.map(|event| (event.to_owned(), json!([{"hooks": [hook]}])));
        format!("{:#}\n", json!({"hooks": Map::from_iter(hooks)}))
    };
    match agent {
        Agent::ClaudeCode => (
            claude_format(json!({"onFailure": "block"})),
            "Merge this into ~/.claude/settings.json.",
        ),
        Agent::Codex => {
            (claude_format(json!({})), "Save this as ~/.codex/hooks.json, and trust it in codex.")
        }
        Agent::Dsh => {
            (claude_format(json!({})), "Give this to DSH as its Claude Code hook settings.")
        }
        Agent::CopilotCli => {
            let hooks = json!([{"type": "command", "bash": command, "timeoutSec": timeout}]);
            let settings = json!({"version": 1, "hooks": {"userPromptSubmitted": hooks, "preToolUse": hooks, "postToolUse": hooks}});
            (format!("{settings:#}\n"), "Save this as ~/.copilot/hooks/checkrein.json.")
        }
        Agent::Pi => (
            EXTENSION.replacen(EXTENSION_COMMAND, &json!(argv).to_string(), 1),
            "Save this as ~/.pi/agent/extensions/checkrein.js.",
        ),
    }
}
