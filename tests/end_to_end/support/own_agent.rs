//! A real agent as its user would start it, with no sandbox.

use std::process::Command;

use serde_json::json;

use super::harness::Site;

/// Points the agent at `origin`, and gives its command, which takes the prompt on its input.
pub fn own_agent(name: &str, site: &Site, origin: &str, key: &str, model: &str) -> Command {
    let url = format!("{origin}/v1");
    let mut command = site.program(name.trim_end_matches("-code").trim_end_matches("-cli"));
    match name {
        "claude-code" => command
            .args(["--print", "--model", model, "--permission-mode=dontAsk"])
            .arg("--allowedTools=Bash(touch *),Bash(cat *),Read")
            .envs([("ANTHROPIC_BASE_URL", origin), ("ANTHROPIC_API_KEY", key)])
            .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
            .env("DISABLE_AUTOUPDATER", "1"),
        "codex" => {
            let config = format!(
                "model = '{model}'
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
                .env("MAIN_KEY", key)
        }
        "copilot-cli" => command
            .arg("--allow-all-tools")
            .envs([("COPILOT_OFFLINE", "true"), ("COPILOT_AUTO_UPDATE", "false")])
            .envs([("COPILOT_PROVIDER_BASE_URL", url.as_str()), ("COPILOT_MODEL", model)])
            .env("COPILOT_PROVIDER_API_KEY", key),
        "kilo" | "opencode" => {
            let options = json!({"baseURL": url, "apiKey": key});
            let main = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {model: {}}});
            let config = json!({"provider": {"main": main}, "enabled_providers": ["main"], "model": format!("main/{model}")});
            site.write(&format!("home/.config/{name}/{name}.json"), config.to_string());
            let switches = ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"];
            command
                .arg("run")
                .envs(switches.map(|it| (format!("{}_DISABLE_{it}", name.to_uppercase()), "1")))
                .envs([("KILO_TELEMETRY_LEVEL", "off"), ("npm_config_offline", "true")])
                .env("XDG_CACHE_HOME", site.path("home/.cache"))
        }
        _ => {
            let main = json!({"baseUrl": url, "api": "openai-completions", "apiKey": key, "models": [{"id": model}]});
            site.write(
                "home/.pi/agent/models.json",
                json!({"providers": {"main": main}}).to_string(),
            );
            command
                .args(["--print", "--no-session", "--model", &format!("main/{model}")])
                .envs([("PI_OFFLINE", "1"), ("PI_TELEMETRY", "0")])
        }
    };
    command
}
