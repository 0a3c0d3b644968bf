//! `run`, with the built-in agent.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::builtin_agent::{builtin, shell};
use crate::support::entries::puppet;
use crate::support::harness::{
    KEY, Site, assert_in_order, assert_says, eventually, finish, is_running,
};
use crate::support::provider::{ANSWER, COST_PER_REPLY, KINDS, Provider};

#[test]
fn the_quick_start_shows_an_allow_an_ask_a_deny_and_a_budget_stop() {
    let ran = Site::new("").command(&["demo"]);
    assert_eq!(ran.status, Some(0), "{}", ran.stderr);
    let expected = [
        "scripted",
        "ALLOW  read",
        "DENY   write",
        "ALLOW  shell sh tidy.sh",
        "DENY   changed 2 files",
        "ALLOW  edit",
        "ASK    shell sh test.sh",
        "Stopped. Denied by policy `budget`",
        "$0.2460",
        "removed NOTES.md",
        "created NOTES.md",
        "Undone.",
    ];
    assert_in_order(&ran.stderr, expected);
}

#[test]
fn each_tool_works_on_every_wire_and_a_denied_call_does_not_run() {
    for kind in KINDS {
        let path = "a dir/-$(touch oops)'.txt";
        let provider = Provider::start(vec![
            ("write", json!({"path": path, "content": "one two"})),
            ("edit", json!({"path": path, "old_string": "two", "new_string": "2"})),
            ("read", json!({"path": path})),
            shell("echo out; echo err >&2; env; exit 4"),
            shell("touch denied"),
        ]);
        let limit = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 4}}}";
        let site = Site::new(&(provider.config(kind) + limit));

        let summary = site.run(&["--agent", "builtin", "--write"]).ended(0, "completed");
        assert_eq!(
            (&summary["answer"], &summary["reason"], &summary["decisions"]["deny"]),
            (&json!(ANSWER), &Value::Null, &json!(1))
        );
        assert!((summary["cost_usd"].as_f64().unwrap() - 6.0 * COST_PER_REPLY).abs() < 1e-12);
        assert_eq!(site.read(&format!("work/{path}")).as_deref(), Some("one 2"));
        assert_eq!((site.read("work/denied"), site.read("work/oops")), (None, None));

        let results = provider.results();
        assert!(
            results[2].contains("one 2") && results[3].contains(r"exit status 4\nout\nerr\n"),
            "{results:?}"
        );
        assert!(
            !results[3].contains(KEY) && results[4].contains("Denied by policy `calls`"),
            "{results:?}"
        );
        let phases = site.query("SELECT DISTINCT phase FROM audit ORDER BY phase");
        assert_eq!(
            phases,
            [
                "agent_start",
                "change",
                "file_change",
                "llm_request",
                "llm_response",
                "request",
                "response",
                "tool_call",
                "tool_result",
                "turn_end",
                "turn_start"
            ]
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_workspace_is_read_only_unless_asked_and_the_hosts_files_are_hidden() {
    let (provider, site) = builtin(
        vec![shell("touch made"), shell("cat ../home/secret ../c.yaml data/*; ls data")],
        "",
    );
    site.write("home/secret", "swordfish");
    site.run(&["--data-dir", "data"]).ended(0, "completed");
    assert_eq!(site.read("work/made"), None);
    let seen = provider.results().concat();
    assert!(
        seen.contains("Read-only")
            && !["swordfish", "MAIN_KEY", "checkrein.db"]
                .iter()
                .any(|hidden| seen.contains(hidden)),
        "{seen}"
    );
}

#[test]
fn with_no_terminal_an_ask_denies() {
    let (provider, site) =
        builtin(vec![shell("touch made")], "policies: {os: {handler: safety.ask_on_os_tools}}");
    let summary = site.invoke("run", &["--json", "--write", "go"], "y\ny\n").ended(0, "completed");
    assert_eq!(
        (&summary["decisions"]["ask"], &summary["decisions"]["deny"], site.read("work/made")),
        (&json!(1), &json!(1), None)
    );
    assert!(provider.results()[0].contains("nobody is there to approve it"));
}

#[test]
fn a_prompt_is_judged_before_anything_is_sent() {
    let (provider, site) = builtin(
        vec![],
        &puppet(
            "{on: Request, when: forbidden, verdict: deny}, {on: Request, replace: [Alice, X]}",
        ),
    );
    site.invoke("run", &["--json"], "something forbidden").ended(3, "stopped");
    assert!(provider.requests().is_empty());

    site.invoke("run", &["--json", "-"], "\u{feff}greet Alice").ended(0, "completed");
    assert_eq!(provider.requests()[0]["messages"][1]["content"], "greet X");
}

#[test]
fn a_policy_can_ask_for_another_turn_and_can_stop_the_run() {
    let (provider, site) = builtin(
        vec![],
        &puppet(
            "{on: Response, another_turn: Check it.}, {on: LlmRequest, count: session, limit: 2}",
        ),
    );
    site.run(&[]).ended(3, "stopped");
    assert_eq!(provider.requests()[1]["messages"][3]["content"], "Check it.");

    let (provider, site) =
        builtin(vec![shell("true")], &puppet("{on: ToolResult, stop: Seen enough.}"));
    assert_eq!(site.run(&[]).ended(3, "stopped")["reason"], "Denied by policy `p`: Seen enough.");
    assert_eq!(provider.requests().len(), 1);
}

#[test]
fn state_outlives_the_process() {
    let (_provider, site) =
        builtin(vec![shell("true")], &puppet("{on: ToolCall, count: user, limit: 2}"));
    let denials: Vec<Value> =
        (0..3).map(|_| site.run(&[]).ended(0, "completed")["decisions"]["deny"].clone()).collect();
    assert_eq!(denials, [0, 0, 1]);
}

/// A command that leaves a daemon behind, and the words by which its processes can be found.
fn daemon(tag: u32) -> ((&'static str, Value), String) {
    let sleep = format!("sleep 600.{}{tag}", std::process::id());
    (shell(&format!("(setsid sh -c 'touch started; {sleep}' &); {sleep}")), sleep)
}

#[test]
fn a_timeout_kills_the_whole_tree() {
    let (call, words) = daemon(0);
    let (_provider, site) = builtin(vec![call], "  timeout_seconds: 2\n");
    site.run(&["--write"]).ended(124, "timed_out");
    assert!(!is_running(&words));
}

#[test]
fn a_signal_leaves_nothing_running_and_loses_no_decision() {
    for (tag, signal, status) in
        [(1, Signal::INT, Some(130)), (2, Signal::TERM, Some(130)), (3, Signal::KILL, None)]
    {
        let (call, words) = daemon(tag);
        let (_provider, site) = builtin(vec![call], "");
        site.write("tmp/.keep", "");
        let mut run = site
            .checkrein(&["run", "-c", "../c.yaml", "--write", "go"])
            .env("TMPDIR", site.path("tmp"))
            .spawn()
            .unwrap();
        eventually(|| {
            assert_eq!(run.try_wait().unwrap(), None);
            site.read("work/started")
        });
        kill_process(Pid::from_child(&run), signal).unwrap();
        assert_eq!(run.wait().unwrap().code(), status);

        // A host that was killed cannot wait for the sandbox, which notices by itself.
        if status.is_none() {
            eventually(|| (!is_running(&words)).then_some(()));
        }
        assert!(!is_running(&words));
        assert_eq!(site.query("SELECT decision FROM audit WHERE phase = 'tool_call'"), ["ALLOW"]);

        // The next start clears what a kill has left.
        let left = || {
            let open = site.query("SELECT id FROM sessions WHERE ended_ms IS NULL");
            (open.len(), std::fs::read_dir(site.path("tmp")).unwrap().count() - 1)
        };
        assert_eq!(left(), if status.is_none() { (1, 1) } else { (0, 0) });
        let other = Provider::start(Vec::new());
        site.write("c.yaml", other.config("anthropic") + "agent: {default: builtin}");
        finish(
            site.checkrein(&["run", "-c", "../c.yaml", "go"]).env("TMPDIR", site.path("tmp")),
            "",
        )
        .said("");
        assert_eq!(left(), (0, 0));
    }
}

#[test]
fn with_no_config_a_key_in_the_environment_is_enough() {
    let (provider, site) = (Provider::start(vec![]), Site::new(""));
    for (prefix, path, model) in
        [("OPENAI", "/v1", "openai/gpt-6.3-astra"), ("ANTHROPIC", "", "anthropic/claude-opus-5-6")]
    {
        let mut command = site.checkrein(&["run", "--agent", "builtin", "--json", "hi"]);
        command
            .env(format!("{prefix}_API_KEY"), KEY)
            .env(format!("{prefix}_BASE_URL"), format!("{}{path}", provider.url));
        let ran = finish(&mut command, "");
        assert!(ran.ended(0, "completed")["cost_usd"].as_f64().unwrap() > 0.0);
        assert!(
            ran.stderr.contains(model) && ran.stderr.contains("preset     balanced"),
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn a_provider_that_fails_fails_the_run() {
    let (_provider, site) = builtin(vec![], "");
    let ran = finish(
        site.checkrein(&["run", "-c", "../c.yaml", "--json", "hi"]).env("MAIN_KEY", "other"),
        "",
    );
    assert_says(&ran.ended(1, "failed"), "wrong key");
}

#[test]
fn what_cannot_work_is_refused_before_it_starts() {
    let (provider, site) = builtin(vec![], "");
    site.run(&["--agent", "claude"]).refused("Did you mean `claude-code`?");
    site.run(&["--dir", "nowhere"]).refused("nowhere is not a folder");
    site.run(&["--model", "{file:x}"]).refused("cannot name a model");
    site.run(&["--route", "review"]).refused("no route `review`");
    site.invoke("run", &[], " \n").refused("there is no prompt");
    let run = || site.checkrein(&["run", "-c", "../c.yaml", "hi"]);
    finish(run().args(["--agent", "pi"]).env("PATH", site.path("home")), "")
        .refused("npm install -g @earendil-works/pi-coding-agent");
    finish(run().env_remove("MAIN_KEY"), "").refused("MAIN_KEY");
    site.command(&["run", "--agent", "builtin", "hi"])
        .refused("Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY");
    assert!(provider.requests().is_empty());
}

#[test]
fn a_stop_ends_an_agent_that_would_go_on() {
    let (call, words) = daemon(4);
    let (_provider, site) = builtin(vec![call], &puppet("{on: ToolCall, stop: Enough.}"));
    site.run(&["--write"]).ended(3, "stopped");
    assert!(!is_running(&words));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_agent_cannot_change_the_files_that_govern_it() {
    let (provider, site) = builtin(
        vec![shell("echo >> rules/a.yaml; mv rules other; rm rules/a.yaml; touch made")],
        "",
    );
    site.write("work/rules/a.yaml", "{}");
    site.run(&["--write", "--agent-config", "rules/a.yaml"]).ended(0, "completed");
    assert_eq!(
        (site.read("work/rules/a.yaml").as_deref(), site.read("work/made").is_some()),
        (Some("{}"), true),
        "{:?}",
        provider.results()
    );
}
