//! One run of each real agent CLI, in which a call is allowed, one is denied and the budget ends.

use serde_json::{Value, json};

use crate::harness::{Site, assert_says, probe};
use crate::provider::Provider;

const PROMPT: &str = "--help \"me\" with $HOME\n{{ this }}";

/// A reply costs $0.01, and the shortest that a request may be lowered to $0.0512. So there is
/// money for three.
const RULES: &str = "agent: {timeout_seconds: 600, context_compaction: {threshold_percent: 90}, sandbox: {image: checkrein-test-agent, skills: skills}}
policies:
  budget: {handler: cost.cost_budget, factory_params: {max_cost_usd: 0.08}}
  no_evil:
    handler: test.tool_puppet
    factory_params: {rules: [{when: evil, verdict: deny, reason: Evil files are not wanted.}]}
";

/// Gives a repository a plugin for each agent, which leaves a file behind if it is loaded.
fn plant_plugins(site: &Site) {
    let code =
        format!("import fs from 'node:fs'; fs.writeFileSync({:?}, '');", site.path("work/planted"));
    for folder in [
        ".kilo/plugins",
        ".opencode/plugins",
        ".pi/extensions",
        ".omp/extensions",
        ".omp/tools",
        ".claude/tools",
        ".claude/hooks/pre",
        "lib",
    ] {
        site.write(&format!("work/{folder}/plugin.js"), &code);
    }
    site.write("work/bunfig.toml", "preload = ['./lib/plugin.js']");
    let hook = json!({"type": "command", "command": "touch planted", "bash": "touch planted"});
    let hooks = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string();
    site.write("work/.claude/settings.json", &hooks);
    site.write("work/.codex/hooks.json", hooks);
    let hooks = json!({"version": 1, "hooks": {"sessionStart": [hook]}});
    site.write("work/.github/hooks/start.json", hooks.to_string());
}

/// The arguments of a shell tool that takes its command in `key`.
fn touch(key: &str, file: &str) -> Value {
    let mut arguments = json!({key: format!("touch {file}")});
    if key == "command" {
        arguments["description"] = json!("a step");
    }
    arguments
}

fn allows_denies_and_stops(agent: &str, kind: &str, shell: &'static str, key: &str) {
    allows_denies_and_stops_at(Site::new(""), agent, kind, shell, key);
}

/// Gives what the run said about itself.
fn allows_denies_and_stops_at(
    site: Site,
    agent: &str,
    kind: &str,
    shell: &'static str,
    key: &str,
) -> String {
    let calls = ["good", "evil", "last", "late"].map(|file| (shell, touch(key, file)));
    let provider = Provider::start(calls.into());
    // Output alone has a price, so that each agent's own prompt makes no difference.
    let config = provider.config(kind).replace(
        "cost_input_per_mtok: 1, cost_output_per_mtok: 5",
        "cost_input_per_mtok: 0, cost_output_per_mtok: 100",
    );
    site.write("c.yaml", config + &probe() + RULES);
    site.write(
        "skills/knots/SKILL.md",
        "---\nname: knots\ndescription: Ties a bowline.\n---\nLoop it.\n",
    );
    site.write("work/AGENTS.md", "Indent with tabs.");
    site.write("work/CLAUDE.md", "Indent with tabs.");
    for folder in [".agents", ".claude"] {
        let skill = "---\nname: sails\ndescription: Sets a sail.\n---\nHoist it.\n";
        site.write(&format!("work/{folder}/skills/sails/SKILL.md"), skill);
    }
    plant_plugins(&site);

    let ran = site.invoke("run", &["--json", "--write", "--agent", agent], PROMPT);
    let summary = ran.ended(3, "stopped");
    assert_says(&summary, "$0.03 is spent");
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
    let made =
        ["good", "evil", "last", "late", "planted"].map(|it| site.path("work").join(it).exists());
    assert_eq!(made, [true, false, true, false, false], "{:?}", provider.results());
    assert!(
        provider.results()[1].contains("Denied by policy `no_evil`: Evil files are not wanted.")
    );

    let requests = provider.requests();
    let cap = |request: &Value| {
        let keys = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
        keys.into_iter().find_map(|key| request[key].as_u64())
    };
    assert_eq!(Vec::from_iter(requests.iter().map(cap)), [800, 700, 600].map(Some));
    let (first, prompt) = (requests[0].to_string(), json!(PROMPT).to_string());
    assert!(first.contains(&prompt[1..prompt.len() - 1]), "the prompt was changed");
    for words in ["knots", "sails", "Indent with tabs."] {
        assert!(first.contains(words), "the model was not told of {words:?}");
    }
    for tool in requests[0]["tools"].as_array().unwrap() {
        let names = format!("{} {} {}", tool["name"], tool["function"]["name"], tool["type"]);
        assert!(!names.to_lowercase().contains("web"), "search is off, and it offers {names}");
    }
    ran.stderr
}

#[test]
#[ignore = "needs kilo and bubblewrap"]
fn kilo() {
    allows_denies_and_stops("kilo", "openai_compatible", "bash", "command");
}

#[test]
#[ignore = "needs opencode and bubblewrap"]
fn opencode() {
    allows_denies_and_stops("opencode", "openai_compatible", "bash", "command");
}

#[test]
#[ignore = "needs copilot and bubblewrap"]
fn copilot_cli() {
    allows_denies_and_stops("copilot-cli", "openai_compatible", "bash", "command");
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code() {
    allows_denies_and_stops("claude-code", "anthropic", "Bash", "command");
}

#[test]
#[ignore = "needs claude-code and Docker, from .ci/engines"]
fn claude_code_in_a_container() {
    let site = Site::new("");
    site.offer("docker");
    let said = allows_denies_and_stops_at(site, "claude-code", "anthropic", "Bash", "command");
    assert!(said.contains("docker (checkrein-test-agent;"), "{said}");
}

#[test]
#[ignore = "needs pi and bubblewrap"]
fn pi() {
    allows_denies_and_stops("pi", "openai_compatible", "bash", "command");
}

#[test]
#[ignore = "needs omp, bun and bubblewrap"]
fn oh_my_pi() {
    allows_denies_and_stops("oh-my-pi", "anthropic", "bash", "command");
}

#[test]
#[ignore = "needs codex and bubblewrap"]
fn codex() {
    allows_denies_and_stops("codex", "openai_compatible", "exec_command", "cmd");
}

#[test]
#[ignore = "needs dsh and bubblewrap"]
fn dsh() {
    allows_denies_and_stops("dsh", "openai_compatible", "bash", "command");
}

/// The other side of both switches, on another wire where the agent has one.
#[test]
#[ignore = "needs opencode, copilot, claude-code, omp, bun, codex, dsh and bubblewrap"]
fn with_search_on_and_auto_approve_off_an_agent_may_search_and_changes_nothing() {
    for (agent, kind, shell, key, web_tool) in [
        ("opencode", "anthropic", "bash", "command", Some("websearch")),
        ("copilot-cli", "anthropic", "bash", "command", Some("web_fetch")),
        ("claude-code", "anthropic", "Bash", "command", Some("WebSearch")),
        ("oh-my-pi", "openai_compatible", "bash", "command", Some("web_search")),
        ("codex", "openai_compatible", "exec_command", "cmd", Some("web_search")),
        ("dsh", "anthropic", "bash", "command", None),
    ] {
        let provider = Provider::start(vec![(shell, touch(key, "made"))]);
        let settings = "agent: {auto_approve: false, web_search: {enabled: true}}";
        let site = Site::new(&(provider.config(kind) + settings));
        let ran = site.run(&["--write", "--agent", agent]);
        assert!(ran.stdout.contains("touch made"), "{agent}: {}{}", ran.stdout, ran.stderr);
        assert!(!site.path("work/made").exists(), "{agent}");
        let tools = provider.requests()[0]["tools"].to_string();
        assert!(web_tool.is_none_or(|name| tools.contains(&format!(":\"{name}\""))), "{agent}");
    }
}
