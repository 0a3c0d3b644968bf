//! `run --server`: the sandbox is here, and all else is the server's.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::builtin_agent::shell;
use crate::support::entries::{ASK, puppet};
use crate::support::harness::{KEY, Ran, eventually, finish, is_running, text};
use crate::support::provider::{ANSWER, COST_PER_REPLY, KINDS};
use crate::support::team::Team;

#[test]
fn the_policies_the_key_and_the_record_are_the_servers() {
    for kind in KINDS {
        let rules = puppet(
            "{on: Request, replace: [Alice, X]}, {on: ToolCall, when: denied, verdict: deny}",
        );
        let calls = vec![shell("touch made; env; cat key"), shell("touch denied")];
        let team = Team::of(kind, calls, &rules);
        team.laptop.write("work/key", &team.key);
        let ran = team.run(&["--token-file", "key"]);

        let summary = ran.ended(0, "completed");
        assert_eq!(
            (&summary["answer"], &summary["decisions"]["deny"]),
            (&json!(ANSWER), &json!(1))
        );
        assert!((summary["cost_usd"].as_f64().unwrap() - 3.0 * COST_PER_REPLY).abs() < 1e-12);
        assert!(ran.stderr.contains("main/m1") && ran.stderr.contains("policies   p\n"));
        assert!(
            team.laptop.read("work/made").is_some() && team.laptop.read("work/denied").is_none()
        );
        let sent = json!(team.provider.requests()).to_string();
        assert!(sent.contains("Greet X.") && sent.contains("PATH="), "{sent}");
        assert!(!sent.contains(&team.key) && !sent.contains(KEY), "{sent}");
        assert!(!team.laptop.path("home/.local/share/checkrein/checkrein.db").exists());

        let path = format!("/v1/audit?order=asc&session={}", text(&summary["session"]));
        let records = team.server.get(&path)["data"].as_array().unwrap().clone();
        let by_user = records.iter().filter(|record| record["event"]["origin"] == "user");
        let phases: Vec<_> = by_user.map(|record| text(&record["phase"])).collect();
        assert_eq!(phases, ["agent_start", "request", "turn_start", "turn_end"]);
        // Each decision is a line, and the summary stands for the record of the end.
        assert_eq!(ran.lines().len(), records.len());
        assert!(records[0]["user"] == "ann" && team.has_no_open_session());
    }
}

#[test]
fn the_server_can_refuse_the_prompt_ask_for_another_turn_and_stop_the_run() {
    for (rules, requests) in [
        ("{on: Request, when: Alice, verdict: deny}", 0),
        ("{on: Response, another_turn: Check it.}, {on: LlmRequest, count: session, limit: 2}", 2),
        ("{on: Response, stop: Seen enough.}", 1),
    ] {
        let team = Team::new(vec![], &puppet(rules));
        let summary = team.run(&[]).ended(3, "stopped");
        assert!(text(&summary["reason"]).starts_with("Denied by policy `p`"), "{summary}");
        assert_eq!(team.provider.requests().len(), requests, "{rules}");
    }
}

#[test]
fn an_agent_that_only_the_server_names_runs_under_its_own_policies() {
    let rules = puppet("{on: ToolCall, verdict: deny}");
    let agents = format!("agents: {{reviewer: {{default: builtin, {rules}}}}}");
    let team = Team::new(vec![shell("true")], &agents);
    team.laptop.write("c.yaml", "agent: {default: pi}");
    for (agent, denials) in [("reviewer", 1), ("builtin", 0)] {
        assert_eq!(
            team.run(&["--agent", agent]).ended(0, "completed")["decisions"]["deny"],
            denials
        );
    }
    team.run(&["--agent", "nobody"]).refused("there is no agent `nobody`");
}

#[test]
fn a_server_policy_tightens_the_local_sandbox() {
    let policy = "policies: {box: {handler: safety.enforce_sandbox, factory_params: {sandbox_type: darwin_seatbelt}}}";
    let summary = Team::new(vec![], policy).run(&[]).ended(3, "stopped");
    assert!(text(&summary["reason"]).contains("darwin_seatbelt"));
}

#[test]
fn a_policy_that_fails_at_the_start_lets_nothing_start() {
    let params = format!("{{write_paths: [{}]}}", "x".repeat(2000));
    let policy = format!(
        "{{handler: safety.enforce_sandbox, factory_params: {params}, limits: {{output_kb: 1}}}}"
    );
    let team = Team::new(vec![], &format!("policies: {{box: {policy}}}"));
    let ran = team.run(&[]);
    assert!(text(&ran.ended(3, "stopped")["reason"]).starts_with("Denied by policy `box`"));
    assert!(ran.lines()[0]["type"] == "agent_start" && team.provider.requests().is_empty());
}

#[test]
fn with_no_terminal_a_run_waits_for_answers_over_rest() {
    let rules = puppet("{on: Request, when: Alice, verdict: ask}, {on: ToolCall, verdict: ask}");
    let team = Team::new(vec![shell("touch yes"), shell("touch no")], &rules);
    let run = team.start(&[]);
    assert_eq!(team.answer("accept")["event"]["type"], "request");
    team.server.question();
    assert_eq!(team.laptop.read("work/yes"), None);
    team.answer("accept");
    team.answer("decline");

    let ran = Ran::of(run);
    let summary = ran.ended(0, "completed");
    assert!(summary["waited_seconds"].as_f64() > Some(0.0), "{summary}");
    let decisions = &summary["decisions"];
    assert_eq!((&decisions["ask"], &decisions["deny"]), (&json!(3), &json!(1)));
    assert!(ran.stderr.contains("waiting for `checkrein approvals accept "), "{}", ran.stderr);
    assert!(team.laptop.read("work/yes").is_some() && team.laptop.read("work/no").is_none());
}

#[test]
fn an_interrupt_withdraws_the_question_and_ends_the_session() {
    for rules in [ASK.into(), puppet("{on: Request, verdict: ask}")] {
        let team = Team::new(vec![shell("touch made")], &rules);
        let run = team.start(&[]);
        let path = format!("/v1/approvals/{}?wait=300", text(&team.server.question()["id"]));
        kill_process(Pid::from_child(&run), Signal::INT).unwrap();
        Ran::of(run).ended(130, "failed");
        assert_eq!(team.server.get(&path)["status"], "withdrawn");
        assert!(team.laptop.read("work/made").is_none() && team.has_no_open_session());
    }
}

#[test]
fn a_run_fails_when_its_session_is_ended() {
    let sleep = format!("sleep 601.{}", std::process::id());
    let team = Team::new(vec![shell(&format!("touch started; {sleep}"))], "");
    let run = team.start(&[]);
    eventually(|| team.laptop.read("work/started"));
    team.server.end(&text(&team.server.get("/v1/sessions")["data"][0]["id"]));
    let summary = Ran::of(run).ended(1, "failed");
    assert!(text(&summary["reason"]).contains("ended") && !is_running(&sleep), "{summary}");
    assert_eq!(summary["cost_usd"], Value::Null);
}

#[test]
fn a_run_outlasts_a_restart_of_its_server() {
    let waiting = shell("touch started; until [ -e go ]; do sleep 0.05; done");
    let rules = puppet("{on: ToolCall, when: started, remind: Mind the gap.}");
    let mut team = Team::new(vec![waiting, shell("touch later")], &rules);
    let run = team.start(&[]);
    eventually(|| team.laptop.read("work/started"));
    team.restart(|team| team.laptop.write("work/go", ""));

    let summary = Ran::of(run).ended(0, "completed");
    assert!((summary["cost_usd"].as_f64().unwrap() - 3.0 * COST_PER_REPLY).abs() < 1e-12);
    assert!(team.provider.results()[0].contains("Mind the gap.") && team.has_no_open_session());
    assert_eq!(
        (&summary["answer"], team.laptop.read("work/later")),
        (&json!(ANSWER), Some("".into()))
    );
}

#[test]
fn the_next_run_ends_the_session_of_one_that_was_killed() {
    let team = Team::new(vec![shell("[ -e started ] || { touch started; sleep 600; }")], "");
    let mut run = team.start(&[]);
    eventually(|| team.laptop.read("work/started"));
    run.kill().unwrap();
    run.wait().unwrap();
    assert!(!team.has_no_open_session());
    team.run(&[]).ended(0, "completed");
    assert!(team.has_no_open_session());
}

#[test]
fn a_run_that_cannot_begin_says_why() {
    let mut team = Team::new(vec![], "");
    team.run(&["--model", "main/{x}"]).refused("cannot name a model");
    assert!(team.has_no_open_session());
    finish(team.command(&[]).env_remove("CHECKREIN_TOKEN"), "").refused("there is no token");
    team.run(&["--server", "localhost:1"]).refused("address is not valid");

    let fails = |command: &mut Command, words: &str| finish(command, "").failed(words);
    fails(team.command(&[]).env("CHECKREIN_TOKEN", "wrong"), "does not accept the token");
    fails(team.command(&[]).env("CHECKREIN_TOKEN", team.server.key("ann", "agent")), "a user key");
    team.server.process.kill().unwrap();
    team.server.process.wait().unwrap();
    fails(&mut team.command(&[]), "cannot be reached");
    assert!(team.provider.requests().is_empty());
}

#[test]
fn a_local_preset_leaves_masking_to_the_server_and_warns_if_that_does_none() {
    for (policies, is_warned) in [("", false), ("preset: none", true)] {
        let team = Team::new(vec![shell("git push --force")], policies);
        let ran = team.run(&["--preset", "balanced"]);
        assert_eq!(ran.ended(0, "completed")["decisions"]["deny"], 1);
        assert_eq!(ran.stderr.contains("`mask_secrets` is not used"), is_warned, "{}", ran.stderr);
    }
}

#[test]
fn local_policies_are_enforced_by_the_server_or_else_refused() {
    let team = Team::new(vec![shell("touch made")], "preset: none");
    let allow = "{ok: {handler: test.puppet, factory_params: {rules: [{verdict: allow}]}}}";
    let deny = puppet("{on: ToolCall, verdict: deny}");
    team.laptop.write("c.yaml", format!("agent: {{default: builtin, policies: {allow}}}\n{deny}"));
    let ran = team.run(&[]);
    assert_eq!(ran.ended(0, "completed")["decisions"]["deny"], 1);
    assert!(ran.stderr.contains("policies   ok, p\n") && team.laptop.read("work/made").is_none());

    for (config, words) in [
        ("policy_modules: [a.wasm]", "c.yaml:2: `policy_modules` cannot be sent"),
        ("agents: {builtin: {tools: {a: {kind: other}}}}", "`tools` cannot be sent"),
        ("labels: {tier: low}", "c.yaml:2: `labels` cannot be sent"),
        ("policies: {a: {handler: no.such}}", "c.yaml:2: the server cannot attach"),
        ("policies: {a: {handler: test.puppet, on_error: abstain}}", "on_error"),
    ] {
        team.laptop
            .write("c.yaml", format!("agent: {{default: builtin, policies: {allow}}}\n{config}"));
        team.run(&[]).refused(words);
    }
    assert!(team.has_no_open_session());
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn the_real_claude_code_waits_for_an_answer_and_holds_no_token_of_the_servers() {
    let calls = vec![("Bash", json!({"command": "env > made"}))];
    let team =
        Team::of("anthropic", calls, &format!("gateway: {{keep_alive_seconds: 0.05}}\n{ASK}"));
    let run = team.start(&["--agent", "claude-code"]);
    team.answer("accept");
    assert_eq!(Ran::of(run).ended(0, "completed")["answer"], ANSWER);
    let environment = team.laptop.read("work/made").unwrap();
    assert!(environment.contains("PATH=") && !environment.contains(&team.key));
}
