//! Installs what `checkrein hook --setup` printed in a real agent.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::harness::{KEY, Ran, Site};
use crate::provider::Provider;

pub const PROMPT: &str = "Do the task.";

/// Installs the printed settings in the site's home, and gives the agent's command.
pub fn agent(name: &str, site: &Site, provider: &Provider, settings: &str) -> Command {
    let url = format!("{}/v1", provider.url);
    let mut command = site.program(name.trim_end_matches("-code").trim_end_matches("-cli"));
    match name {
        "claude-code" => {
            site.write("home/.claude/settings.json", settings);
            command
                .args(["--print", "--model=m1", "--permission-mode=dontAsk"])
                .arg("--allowedTools=Bash(touch *),Bash(cat *),Read")
                .envs([("ANTHROPIC_BASE_URL", provider.url.as_str()), ("ANTHROPIC_API_KEY", KEY)])
                .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
                .env("DISABLE_AUTOUPDATER", "1")
        }
        "codex" => {
            site.write("home/.codex/hooks.json", settings);
            let config = format!(
                "model = 'm1'
                model_provider = 'main'
                check_for_update_on_startup = false
                analytics.enabled = false
                features = {{plugins = false, apps = false}}
                model_providers.main = {{name = 'main', base_url = '{url}', env_key = 'MAIN_KEY'}}"
            );
            site.write("home/.codex/config.toml", config);
            command
                .args(["exec", "--skip-git-repo-check", "--sandbox=danger-full-access"])
                .arg("--dangerously-bypass-hook-trust")
        }
        "copilot-cli" => {
            site.write("home/.copilot/hooks/checkrein.json", settings);
            command
                .arg("--allow-all-tools")
                .envs([("COPILOT_OFFLINE", "true"), ("COPILOT_AUTO_UPDATE", "false")])
                .envs([("COPILOT_PROVIDER_BASE_URL", url.as_str()), ("COPILOT_MODEL", "m1")])
                .env("COPILOT_PROVIDER_API_KEY", KEY)
        }
        _ => {
            let main = json!({"baseUrl": url, "api": "openai-completions", "apiKey": KEY, "models": [{"id": "m1"}]});
            let models = json!({"providers": {"main": main}});
            site.write("home/.pi/agent/models.json", models.to_string());
            site.write("home/.pi/agent/extensions/checkrein.js", settings);
            command
                .args(["--print", "--no-session", "--model", "main/m1"])
                .envs([("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")])
        }
    };
    command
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
