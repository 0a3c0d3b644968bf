//! Each verified CLI offers only tools that its pack describes, whichever model it runs.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::clis::assert_described;
use crate::support::harness::{KEY, Site, finish, text};
use crate::support::own_agent::own_agent;
use crate::support::provider::{Provider, offered};

/// For a CLI that lists only what its pack names. Such a CLI chooses its tools by a model's family.
const FAMILIES: [&str; 4] = ["claude-opus-5-6", "gpt-6.3-astra", "gpt-4.1", "gemini-2.5-pro"];

/// What the agent offers these models under `run`, with every setting on that adds a tool.
fn offered_in_runs(agent: &str, models: &[impl AsRef<str>]) -> BTreeSet<String> {
    let tools_of = |model: &str| {
        let provider = Provider::start(Vec::new());
        let is_claude = model.starts_with("claude");
        let kind = if is_claude && agent != "codex" { "anthropic" } else { "openai_compatible" };
        let site = Site::new(
            &(provider.config(kind) + "agent: {web_search: {enabled: true}}\npreset: none"),
        );
        site.run(&["--agent", agent, "--write", "--model", model]).ended(0, "completed");
        let tools = Vec::from_iter(provider.requests().iter().flat_map(offered));
        assert!(!tools.is_empty() && !tools.contains(&"exec".into()), "{model}: {tools:?}");
        tools
    };
    assert!(models.len() > 3, "the list of models was not found");
    models.iter().flat_map(|model| tools_of(model.as_ref())).collect()
}

#[test]
#[ignore = "needs codex and bubblewrap"]
fn codex() {
    let site = Site::new("");
    let listed = finish(site.program("codex").args(["debug", "models", "--bundled"]), "").lines();
    let models =
        Vec::from_iter(listed[0]["models"].as_array().unwrap().iter().map(|it| text(&it["slug"])));
    let mut tools = offered_in_runs("codex", &models);
    // Started by its user, it declares most of its tools inside the description of `exec`.
    for model in &models {
        let provider = Provider::start(Vec::new());
        finish(&mut own_agent("codex", &site, &provider.url, KEY, model), "Hello.").said("");
        let request = &provider.requests()[0];
        let whole = request.to_string();
        let declared = whole.split("declare const tools: { ").skip(1);
        tools.extend(
            declared.map(|rest| rest.split('(').next().unwrap().into()).chain(offered(request)),
        );
    }
    assert!(tools.contains("exec"));
    assert_described("codex", tools);
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code() {
    let (site, provider) = (Site::new(""), Provider::start(Vec::new()));
    let mut claude = own_agent("claude-code", &site, &provider.url, KEY, "default");
    claude.args(["--input-format=stream-json", "--output-format=stream-json", "--verbose"]);
    let question =
        json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
    let lines = finish(&mut claude, format!("{question}\n")).lines();
    let listed = lines.iter().filter_map(|line| line["response"]["response"]["models"].as_array());
    let models = BTreeSet::from_iter(listed.flatten().map(|it| text(&it["resolvedModel"])));
    assert_described("claude-code", offered_in_runs("claude-code", &Vec::from_iter(models)));
}

#[test]
#[ignore = "needs copilot and bubblewrap"]
fn copilot_cli() {
    let help = finish(
        Site::new("")
            .program("copilot")
            .args(["help", "config"])
            .env("COPILOT_AUTO_UPDATE", "false"),
        "",
    )
    .stdout;
    let listed = help.split_once("`model`:").unwrap().1.lines().skip(1);
    let models = Vec::from_iter(listed.map_while(|line| line.split('"').nth(1)));
    assert_described("copilot-cli", offered_in_runs("copilot-cli", &models));
}

#[test]
#[ignore = "needs kilo, opencode, pi, omp, bun, gemini, dsh and bubblewrap"]
fn those_that_list_only_the_model_of_the_run() {
    for agent in ["kilo", "opencode", "pi", "oh-my-pi", "gemini-cli", "dsh"] {
        assert_described(agent, offered_in_runs(agent, &FAMILIES));
    }
}
