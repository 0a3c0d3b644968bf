//! Installs what `checkrein hook --setup` printed in a real agent.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::harness::{KEY, Ran, Site};
use super::own_agent::own_agent;
use super::provider::Provider;

pub const PROMPT: &str = "Do the task.";

/// Installs the printed settings in the site's home, and gives the agent's command.
pub fn agent(name: &str, site: &Site, provider: &Provider, settings: &str) -> Command {
    let file = match name {
        "claude-code" => ".claude/settings.json",
        "codex" => ".codex/hooks.json",
        "copilot-cli" => ".copilot/hooks/checkrein.json",
        _ => ".pi/agent/extensions/checkrein.js",
    };
    site.write(&format!("home/{file}"), settings);
    own_agent(name, site, &provider.url, KEY, "m1")
}

/// Follows the steps that each `--setup` printed, to the letter.
pub fn dsh(site: &Site, provider: &Provider, setups: &[Ran], is_auto: bool) -> Command {
    let main = json!({"baseURL": format!("{}/v1", provider.url), "api": "openai-completions", "apiKeyEnv": "MAIN_KEY", "models": [{"id": "m1"}]});
    let mut rows = vec![
        json!({"id": "agent-default-model", "config": {"provider": "main", "model": "m1"}}),
        json!({"id": "llm-pi-ai", "config": {"providers": {"main": main}}}),
        json!({"id": "session-title-llm", "disabled": true}),
    ];
    let packages = dsh_packages();
    if is_auto {
        site.write("home/auto_review.mjs", include_str!("auto_review.mjs"));
        let config = json!({"path": packages.join("dsh-experimental-auto-review/lib/index.js")});
        let row =
            json!({"id": "auto", "name": site.path("home/auto_review.mjs"), "config": config});
        rows.push(json!({"insert": [row]}));
    }
    let mut patch: String = rows.iter().map(|row| format!("- {row}\n")).collect();
    for Ran { stdout, stderr, .. } in setups {
        let (steps, row) = stderr.split_once(".dsh/cordis.patch.yml:\n").unwrap();
        site.write(
            steps.trim_start_matches("Save this as ").split_once(", and").unwrap().0,
            stdout,
        );
        patch += row;
    }
    site.write("home/.dsh/cordis.patch.yml", patch);
    // This version does not come with the bridge.
    let modules = site.path("home/.dsh/node_modules");
    std::fs::create_dir_all(&modules).unwrap();
    _ = std::os::unix::fs::symlink(packages, modules.join("@deepseek-ai"));

    let mut command = site.program("dsh");
    command.args(["--profile", "headless", PROMPT]);
    command
}

/// The folder of the packages that were installed beside `dsh`.
fn dsh_packages() -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap();
    let program = std::env::split_paths(&folders).find_map(|it| it.join("dsh").canonicalize().ok());
    program.unwrap().ancestors().find(|folder| folder.ends_with("@deepseek-ai")).unwrap().into()
}
