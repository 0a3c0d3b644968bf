//! No protection is off in silence, and no setting loads that would do nothing.

use serde_json::json;

use crate::store::released::fixture;
use crate::support::harness::{Site, finish};
use crate::support::provider::Provider;
use crate::support::server::Server;

const OWN: &str = "policies: {calls: {handler: safety.max_tool_calls_per_session}}\n";

#[test]
fn a_configuration_with_no_policy_and_no_preset_gets_balanced() {
    for (rest, is_guarded) in [
        ("", true),
        ("agent: {sandbox: {network: {mode: governed}}}", true),
        ("policies: {}", true),
        (
            "agents: {other: {policies: {calls: {handler: safety.max_tool_calls_per_session}}}}",
            true,
        ),
        ("preset: none", false),
        (OWN, false),
    ] {
        // The workspace is no repository, so the push can do nothing.
        let provider = Provider::start(vec![("shell", json!({"command": "git push --force"}))]);
        let site = Site::new(&(provider.config("openai_compatible") + rest));
        let summary = site.run(&["--agent", "builtin"]).ended(0, "completed");
        let server = Server::start(&site);
        let served = server.shell(&server.session(json!({})).0, "git push --force");
        let denials = [summary["decisions"]["deny"] == 1, served["decision"] == "DENY"];
        assert_eq!(denials, [is_guarded; 2], "{rest}");
    }
}

#[test]
fn check_says_when_a_files_own_policies_leave_the_preset_off() {
    for (preset, is_said) in [("", true), ("preset: balanced", false), ("preset: none", false)] {
        let ran = Site::new(&format!("{OWN}{preset}")).invoke("check", &[], "");
        assert_eq!(
            (ran.stdout.clone() + &ran.said("calls").stderr).contains("`balanced` is off"),
            is_said
        );
    }
}

#[test]
fn every_command_refuses_an_empty_file() {
    let site = Site::new("");
    for text in ["", "\u{feff}\r\n", "# policies:\n", "---\n"] {
        site.write("work/empty.yaml", text);
        let export = fixture("session.jsonl");
        site.command(&["replay", "-c", "empty.yaml", export.to_str().unwrap()])
            .refused("the file is empty");
        for command in ["run", "serve", "check", "eval", "doctor", "policy list", "adapter list"] {
            let args = Vec::from_iter(command.split(' ').chain(["-c", "empty.yaml"]));
            site.command(&args).refused("empty.yaml: the file is empty");
        }
    }
}

#[test]
fn a_setting_that_would_do_nothing_is_refused() {
    let entry = |handler: &str, params: &str| {
        format!("policies: {{p: {{handler: {handler}, factory_params: {params}}}}}")
    };
    let listed = |item: &str| format!("agent:\n  sandbox:\n    hidden:\n      - {item}\n");
    let providers = Provider::config_at("http://127.0.0.1:9", "anthropic");
    for (config, words) in [
        (
            entry(
                "cel.cel_policy",
                r#"{expression: 'event.context.actor.runas == "a" ? {"result": "DENY"} : {}'}"#,
            ),
            "run_as",
        ),
        ("agent: {sandbox: {network: {allow: [a.example]}}}".into(), "mode: governed"),
        (entry("access.commands", "{deny: ['git push, terraform apply']}"), "comma"),
        (entry("access.paths", "{deny: ['*.pem, *.key']}"), "comma"),
        (
            providers + &entry("cost.cost_budget", "{max_cost_usd: 1, downgrade_to: mian/small}"),
            "the provider `mian`",
        ),
        (entry("safety.detect_loop", "{window: 5, threshold: 6}"), "window"),
        (listed("*.pem"), "quotes"),
        (listed("!.env.example"), "quotes"),
    ] {
        let ran = Site::new(&config).invoke("check", &[], "");
        ran.refused(words);
        assert!(ran.stderr.starts_with("../c.yaml:"), "{}", ran.stderr);
    }
}

#[test]
fn a_model_with_no_price_is_capped_at_an_assumed_one_and_a_free_one_outlasts_the_cap() {
    let calls = (0..50).map(|step| ("shell", json!({"command": format!("echo {step}")})));
    let provider = Provider::with_output(calls.collect(), 500);
    let free = "      main/free: {cost_input_per_mtok: 0, cost_output_per_mtok: 0}\n";
    let cap = "policies: {cap: {handler: cost.cost_budget, factory_params: {max_cost_usd: 0.2}}}";
    let site = Site::new(&(provider.config("openai_compatible") + free + cap));
    let ran = site.run(&["--agent", "builtin", "--model", "claude-opus-9"]);
    let summary = ran.ended(3, "stopped");
    assert!(ran.stderr.contains("is assumed"), "{}", ran.stderr);
    assert!((0.1..=0.2).contains(&summary["cost_usd"].as_f64().unwrap()), "{summary}");
    assert_eq!(
        (&summary["assumed_usd"], &summary["decisions"]["ask"]),
        (&summary["cost_usd"], &json!(0))
    );

    let server = Server::start(&site);
    let (_, token) = server.session(json!({}));
    while server.chat(&token, "claude-opus-9", "More.") == 200 {}
    assert_eq!(["unheard-of", "free"].map(|model| server.chat(&token, model, "More.")), [402, 200]);
}

#[test]
fn a_run_that_starts_in_the_home_folder_must_ask_for_it() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let run = || {
        finish(
            site.checkrein(&["run", "-c", "../c.yaml", "--agent", "builtin", "Look."])
                .current_dir(site.path("home")),
            "",
        )
    };
    let refused = run();
    assert!(
        refused.status != Some(0) && refused.stderr.contains("show_home"),
        "{}",
        refused.stderr
    );
    assert!(provider.requests().is_empty());
    site.write(
        "c.yaml",
        provider.config("openai_compatible") + "agent: {sandbox: {show_home: true}}",
    );
    run().said("All done.");
}

#[test]
fn the_sandbox_has_the_variables_that_the_settings_give_it() {
    let provider = Provider::start(vec![("shell", json!({"command": "echo $PORT $MODE"}))]);
    let settings = "agent: {sandbox: {env: {PORT: 3000, MODE: a b}}}";
    Site::new(&(provider.config("openai_compatible") + settings))
        .run(&["--agent", "builtin"])
        .ended(0, "completed");
    assert!(provider.results()[0].contains("3000 a b"));
}

#[test]
fn a_masked_secret_is_used_in_a_command_with_no_question_only_while_there_is_no_network() {
    for (rest, questions) in [("", 0), ("agent: {sandbox: {network: {mode: governed}}}", 1)] {
        let calls = ["cat settings.py", "grep -c '<TOKEN>' settings.py"];
        let provider = Provider::start(calls.map(|it| ("shell", json!({"command": it}))).into());
        let site = Site::new(&(provider.config("openai_compatible") + rest));
        site.write(
            "work/settings.py",
            concat!("TOKEN = 'ghp_", "u8Kq3ZxV0bN5mT7yLw2RfD9sHc4JgA6eP1oI'"),
        );
        let summary = site.run(&["--agent", "builtin"]).ended(0, "completed");
        assert_eq!(summary["decisions"]["ask"], questions, "{rest}");
    }
}
