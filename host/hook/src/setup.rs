//! The settings, or the extension, that make an agent run the hook.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::agent::Agent;
use super::options::Options;
use super::payload::FAILURE;

const PI_EXTENSION: &str = include_str!("pi.js");
const DSH_PLUGIN: &str = include_str!("dsh.js");
/// The command in each of those, which an installed copy has in full.
const COMMAND: &str = r#"["checkrein", "hook", "AGENT"]"#;
const DSH_LIMIT: &str = "limitSeconds = 330";

/// How much longer the agent waits than the hook, since most agents go ahead when they give up.
const MARGIN_SECONDS: u64 = 30;

/// The agent's own limit is raised to match.
const USUAL_DEADLINE: u64 = 300;

/// Prints what installs the hook with these options. A repository can set variables for some agents'
/// hooks, so the server's address is always written.
pub fn print(agent: Agent, options: &Options, server: &str) -> Result<(), String> {
    let text = |path: io::Result<PathBuf>| {
        let path = path.map_err(|error| format!("a path cannot be found: {error}."))?;
        path.into_os_string()
            .into_string()
            .map_err(|_| "a path is not UTF-8. Rename it.".to_owned())
    };
    let own = text(std::env::current_exe())?;
    let small = PathBuf::from(&own).with_file_name(crate::PROGRAM);
    let mut argv = if small.is_file() { vec![text(Ok(small))?] } else { vec![own, "hook".into()] };
    let deadline = options.deadline.unwrap_or(USUAL_DEADLINE);
    argv.extend(
        [agent.word(), "--server", server, "--deadline", &deadline.to_string()].map(String::from),
    );
    if let Some(file) = &options.token_file {
        argv.extend(["--token-file".into(), text(std::path::absolute(file))?]);
    }
    let (settings, place) = settings(agent, &argv, deadline);
    io::stdout().write_all(settings.as_bytes()).map_err(|error| format!("{error}."))?;
    crate::note(&place);
    Ok(())
}

/// The text to install, and where it goes. `argv` runs the hook with this deadline.
fn settings(agent: Agent, argv: &[String], deadline: u64) -> (String, String) {
    let words: Vec<_> =
        argv.iter().map(|word| format!("'{}'", word.replace('\'', r"'\''"))).collect();
    let (command, timeout) = (words.join(" "), deadline + MARGIN_SECONDS);
    // If the program is missing or killed, an action must be blocked, and the end of a turn must not.
    let (blocking, yielding) = (format!("{command} || exit 2"), format!("{command} || exit 1"));
    let claude_format = || {
        let hook = |command| json!({"type": "command", "command": command, "timeout": timeout});
        let (mut guard, mut events) =
            (hook(&blocking), vec!["UserPromptSubmit", "PreToolUse", "PostToolUse"]);
        if agent == Agent::ClaudeCode {
            guard["onFailure"] = "block".into();
            events.push(FAILURE);
        }
        let hooks = events.into_iter().map(|event| (event, guard.clone()));
        let hooks = hooks.chain([("Stop", hook(&yielding))]);
        let hooks: Value = hooks.map(|(event, hook)| (event, json!([{"hooks": [hook]}]))).collect();
        format!("{:#}\n", json!({"hooks": hooks}))
    };
    let script = |source: &str| source.replacen(COMMAND, &json!(argv).to_string(), 1);
    match agent {
        Agent::ClaudeCode => (claude_format(), "Merge this into ~/.claude/settings.json.".into()),
        Agent::Codex => {
            (claude_format(), "Save this as ~/.codex/hooks.json, and trust it in codex.".into())
        }
        Agent::Dsh => {
            let row = |path: &str| json!({"id": "checkrein-hooks", "name": "@deepseek-ai/dsh-hooks-claude-code", "config": {"configPath": path}});
            (claude_format(), dsh_steps("checkrein-hooks.json", row))
        }
        Agent::DshPrompts | Agent::DshReview => {
            let source = DSH_PLUGIN.replacen(DSH_LIMIT, &format!("limitSeconds = {timeout}"), 1);
            let id = format!("checkrein-{}", agent.word());
            (
                script(&source),
                dsh_steps(&format!("{id}.mjs"), |path| json!({"id": id, "name": path})),
            )
        }
        Agent::CopilotCli => {
            let hooks =
                |command| json!([{"type": "command", "bash": command, "timeoutSec": timeout}]);
            let (guard, stop) = (hooks(&blocking), hooks(&yielding));
            let hooks = json!({
                "userPromptSubmitted": guard,
                "preToolUse": guard,
                "postToolUse": guard,
                "postToolUseFailure": guard,
                "agentStop": stop,
            });
            let settings = json!({"version": 1, "hooks": hooks});
            (format!("{settings:#}\n"), "Save this as ~/.copilot/hooks/checkrein.json.".into())
        }
        Agent::Pi => {
            (script(PI_EXTENSION), "Save this as ~/.pi/agent/extensions/checkrein.js.".into())
        }
    }
}

/// DSH loads only what a patch names. The path is in full, since its bridge expands no `~`, and
/// runs with no hooks if it cannot read them.
fn dsh_steps(file: &str, row: impl FnOnce(&str) -> Value) -> String {
    let home = std::env::var_os("DSH_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    let home = home.unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".dsh"));
    let home = std::path::absolute(&home).unwrap_or(home);
    let (path, patch) = (home.join(file).display().to_string(), home.join("cordis.patch.yml"));
    let row = row(&path);
    format!("Save this as {path}, and add this line to {}:\n- insert: [{row}]", patch.display())
}
