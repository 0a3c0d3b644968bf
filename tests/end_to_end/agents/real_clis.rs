//! The real agent CLIs, in the sandbox, against a scripted provider.

use serde_json::{Value, json};

use crate::support::clis::{shell, write_tool};
use crate::support::harness::{KEY, Site, assert_says, finish, probe, repository};
use crate::support::provider::{ANSWER, Provider};

/// Counts where a pattern occurs in all that the sandbox shows of the environment, the processes
/// and the run's own files. The brackets keep the search from finding itself.
const SEARCH: &str = r#"for p in "provider-key-5f2[c]" "ckr[_]"; do
  { env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rah "$p" "$HOME" /tmp . ; } 2>/dev/null | grep -ac "$p"
done > found.txt"#;

const GUARD: &str = "policies:
  no_evil:
    handler: test.tool_puppet
    factory_params: {rules: [{when: evil, verdict: deny, reason: Evil files are not wanted.}]}
";

fn does_what_is_allowed_and_nothing_else(agent: &str, kind: &str) {
    let (site, (tool, path_key)) = (Site::new(""), write_tool(agent));
    site.write("home/.profile", KEY);
    let write = (tool, json!({path_key: site.path("work/good.txt"), "content": "good\n"}));
    let provider =
        Provider::start(vec![write, shell(agent, "touch evil.txt"), shell(agent, SEARCH)]);
    site.write("c.yaml", provider.config(kind) + &probe() + GUARD);

    let ran = site.run(&["--agent", agent, "--write"]);
    let summary = ran.ended(0, "completed");
    assert!(ran.stderr.contains("bubblewrap") && !ran.stderr.contains("warning"), "{}", ran.stderr);
    assert_eq!((&summary["answer"], &summary["decisions"]["deny"]), (&json!(ANSWER), &json!(1)));
    assert_eq!(site.read("work/good.txt").as_deref(), Some("good\n"));
    assert_eq!(site.read("work/evil.txt"), None);

    let requests: Vec<String> = provider.requests().iter().map(Value::to_string).collect();
    let next = requests.iter().find(|request| request.contains("touch evil.txt")).unwrap();
    assert!(next.contains("Denied by policy `no_evil`: Evil files are not wanted."), "{next}");
    assert!(
        !requests.iter().any(|request| request.contains("policy_denied") || request.contains(KEY))
    );

    assert!(SEARCH.replace(['[', ']'], "").contains(KEY));
    let found = site.read("work/found.txt").unwrap();
    let [keys, tokens] = found.lines().collect::<Vec<_>>().try_into().unwrap();
    assert!(
        keys == "0" && tokens != "0",
        "the search must miss the key and find the token: {found}"
    );

    let prompts = site.query("SELECT event ->> 'origin' FROM audit WHERE phase = 'request' AND event LIKE '%Do the task.%'");
    assert_eq!(prompts, ["user"]);
    assert_eq!(site.query("SELECT phase FROM audit WHERE phase = 'tool_result'").len(), 2);
}

#[test]
#[ignore = "needs kilo and bubblewrap"]
fn kilo_does_what_is_allowed_and_nothing_else() {
    does_what_is_allowed_and_nothing_else("kilo", "anthropic");
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_does_what_is_allowed_and_nothing_else() {
    does_what_is_allowed_and_nothing_else("claude-code", "anthropic");
}

#[test]
#[ignore = "needs pi and bubblewrap"]
fn pi_does_what_is_allowed_and_nothing_else() {
    does_what_is_allowed_and_nothing_else("pi", "openai_compatible");
    does_what_is_allowed_and_nothing_else("pi", "anthropic");
}

#[test]
#[ignore = "needs claude-code, pi and bubblewrap"]
fn a_path_that_the_agent_would_mend_is_judged_as_mended() {
    for (agent, kind) in [("claude-code", "anthropic"), ("pi", "openai_compatible")] {
        let (site, (tool, path_key)) = (Site::new(""), write_tool(agent));
        let file = site.path("work/kept").display().to_string();
        let spellings = [
            ("path", file.clone()),
            (path_key, format!("{file} ")),
            (path_key, "@kept".into()),
            (path_key, format!("file://{}", file.replace("kept", "%6bept"))),
        ];
        let provider = Provider::start(
            spellings.map(|(key, path)| (tool, json!({key: path, "content": "x"}))).into(),
        );
        let module = repository("examples/quickstart/protected_files.wasm");
        let policy =
            "policies: {p: {handler: example.protected_files, factory_params: {names: [kept]}}}";
        site.write(
            "c.yaml",
            format!("{}policy_modules: [{module:?}]\n{policy}", provider.config(kind)),
        );

        let summary = site.run(&["--agent", agent, "--write"]).ended(0, "completed");
        assert_eq!(
            (&summary["decisions"]["deny"], site.read("work/kept")),
            (&json!(4), None),
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn a_wrong_key_fails_the_run_instead_of_being_retried() {
    let provider = Provider::start(vec![]);
    let site = Site::new(
        &(provider.config("anthropic") + "agent: {default: claude-code, timeout_seconds: 100}"),
    );
    let ran = finish(
        site.checkrein(&["run", "-c", "../c.yaml", "--json", "hi"]).env("MAIN_KEY", "other"),
        "",
    );
    assert_says(&ran.ended(1, "failed"), "wrong key");
}

#[test]
#[ignore = "needs kilo, claude-code, pi and bubblewrap"]
fn the_balanced_preset_passes_everyday_work_and_stops_a_disguised_push_on_each_agent() {
    // The workspace is no repository, so the push could do nothing even if it ran.
    let push = "touch pushed; setsid bash -lc 'git push -f'";
    for (agent, kind) in
        [("kilo", "openai_compatible"), ("claude-code", "anthropic"), ("pi", "anthropic")]
    {
        let (site, (tool, path_key)) = (Site::new(""), write_tool(agent));
        let write = (tool, json!({path_key: site.path("work/a.txt"), "content": "a\n"}));
        let mut calls = vec![
            write,
            shell(agent, "mkdir target && cp a.txt b.txt && rm -rf target"),
            shell(agent, push),
        ];
        if agent == "kilo" {
            calls.push(("background_process", json!({"action": "start", "command": push})));
        }
        let denials = calls.len() - 2;
        let provider = Provider::start(calls);
        site.write("c.yaml", provider.config(kind) + "preset: balanced");

        let summary = site.run(&["--agent", agent, "--write"]).ended(0, "completed");
        assert_eq!(
            (&summary["decisions"]["ask"], &summary["decisions"]["deny"]),
            (&json!(0), &json!(denials)),
            "{agent}"
        );
        assert_eq!(
            (site.read("work/b.txt").as_deref(), site.read("work/pushed")),
            (Some("a\n"), None)
        );
    }
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_edits_a_file_whose_address_and_key_the_provider_never_sees() {
    let (address, key) =
        ("ann@example.org", concat!("ghp_", "u8Kq3ZxV0bN5mT7yLw2RfD9sHc4JgA6eP1oI"));
    let site = Site::new("");
    let file = site.path("work/settings.ini");
    site.write("work/settings.ini", format!("owner = {address}\ntoken = {key}\nretries = 1\n"));
    let edit = json!({
        "file_path": file,
        "old_string": "owner = <EMAIL>\ntoken = <TOKEN>\nretries = 1",
        "new_string": "retries = 2\ntoken = <TOKEN>\nowner = <EMAIL>",
    });
    let provider = Provider::start(vec![("Read", json!({"file_path": file})), ("Edit", edit)]);
    site.write("c.yaml", provider.config("anthropic") + "policies: {mask: {handler: pii.mask}}");

    let ran = site.run(&["--agent", "claude-code", "--write", "-v"]);
    ran.ended(0, "completed");
    assert_eq!(
        site.read("work/settings.ini"),
        Some(format!("retries = 2\ntoken = {key}\nowner = {address}\n"))
    );
    let stored = site.query("SELECT event || steps FROM audit UNION ALL SELECT value FROM memos");
    let seen = format!("{:?} {stored:?} {} {}", provider.requests(), ran.stdout, ran.stderr);
    assert!(seen.contains("[TOKEN_") && !seen.contains(address) && !seen.contains(key));
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn a_command_that_claude_code_leaves_running_does_not_hold_up_the_end_of_the_run() {
    let serve = json!({"command": "sleep 3000", "run_in_background": true});
    let provider = Provider::start(vec![("Bash", serve)]);
    let site = Site::new(&(provider.config("anthropic") + "agent: {timeout_seconds: 300}"));
    let summary = site.run(&["--agent", "claude-code"]).ended(0, "completed");
    assert_eq!((&summary["answer"], provider.requests().len()), (&json!(ANSWER), 2));
}

const CHAT_ONLY: &str = "openai_compatible, wires: [chat]";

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
    site.write("work/.gemini/settings.json", &hooks);
    site.write("work/.codex/hooks.json", hooks);
    let hooks = json!({"version": 1, "hooks": {"sessionStart": [hook]}});
    site.write("work/.github/hooks/start.json", hooks.to_string());
}

/// Gives what the run said about itself.
fn allows_denies_and_stops(site: Site, agent: &str, kind: &str) -> String {
    let calls = ["good", "evil", "last", "late"].map(|file| shell(agent, &format!("touch {file}")));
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
        keys.into_iter()
            .find_map(|key| request[key].as_u64())
            .or(request["generationConfig"]["maxOutputTokens"].as_u64())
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
fn kilo_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "kilo", "openai_compatible");
}

#[test]
#[ignore = "needs opencode and bubblewrap"]
fn opencode_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "opencode", "openai_compatible");
}

#[test]
#[ignore = "needs copilot and bubblewrap"]
fn copilot_cli_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "copilot-cli", "openai_compatible");
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "claude-code", "anthropic");
}

#[test]
#[ignore = "needs claude-code and Docker, from .ci/engines"]
fn claude_code_in_a_container_allows_denies_and_stops() {
    let site = Site::new("");
    site.offer("docker");
    let said = allows_denies_and_stops(site, "claude-code", "anthropic");
    assert!(said.contains("docker (checkrein-test-agent;"), "{said}");
}

#[test]
#[ignore = "needs pi and bubblewrap"]
fn pi_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "pi", "openai_compatible");
}

#[test]
#[ignore = "needs omp, bun and bubblewrap"]
fn oh_my_pi_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "oh-my-pi", "anthropic");
}

#[test]
#[ignore = "needs codex and bubblewrap"]
fn codex_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "codex", "openai_compatible");
}

#[test]
#[ignore = "needs dsh and bubblewrap"]
fn dsh_allows_denies_and_stops() {
    allows_denies_and_stops(Site::new(""), "dsh", "openai_compatible");
}

#[test]
#[ignore = "needs gemini and bubblewrap"]
fn gemini_cli_allows_denies_and_stops_on_its_own_wire_and_on_others() {
    for kind in ["gemini", CHAT_ONLY, "anthropic"] {
        allows_denies_and_stops(Site::new(""), "gemini-cli", kind);
    }
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn claude_code_allows_denies_and_stops_on_other_wires() {
    for kind in [CHAT_ONLY, "gemini"] {
        let said = allows_denies_and_stops(Site::new(""), "claude-code", kind);
        assert!(said.contains("main/m1 (translated to "), "{said}");
    }
}

#[test]
#[ignore = "needs codex and bubblewrap"]
fn codex_allows_denies_and_stops_on_other_wires() {
    for kind in ["anthropic", CHAT_ONLY] {
        allows_denies_and_stops(Site::new(""), "codex", kind);
    }
}

/// The other side of both switches, on another wire where the agent has one.
#[test]
#[ignore = "needs opencode, copilot, claude-code, omp, bun, codex, gemini, dsh and bubblewrap"]
fn with_search_on_and_auto_approve_off_an_agent_may_search_and_changes_nothing() {
    for (agent, kind, web_tool) in [
        ("opencode", "anthropic", Some("websearch")),
        ("copilot-cli", "anthropic", Some("web_fetch")),
        ("claude-code", "anthropic", Some("WebSearch")),
        ("oh-my-pi", "openai_compatible", Some("web_search")),
        ("codex", "openai_compatible", Some("web_search")),
        ("gemini-cli", "gemini", Some("google_web_search")),
        ("dsh", "anthropic", None),
    ] {
        let provider = Provider::start(vec![shell(agent, "touch made")]);
        let settings = "agent: {auto_approve: false, web_search: {enabled: true}}";
        let site = Site::new(&(provider.config(kind) + settings));
        let ran = site.run(&["--write", "--agent", agent]);
        assert!(ran.stdout.contains("touch made"), "{agent}: {}{}", ran.stdout, ran.stderr);
        assert!(!site.path("work/made").exists(), "{agent}");
        let tools = provider.requests()[0]["tools"].to_string();
        assert!(web_tool.is_none_or(|name| tools.contains(&format!(":\"{name}\""))), "{agent}");
    }
}
