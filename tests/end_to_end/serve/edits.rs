//! Settings that an admin edits on a running server.

use serde_json::{Value, json};

use crate::support::harness::{Ran, Site, eventually, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

#[test]
fn edits_outlast_a_reload_and_a_restart_and_a_bad_one_names_its_key() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    for (route, edits, field) in [
        ("agents/pi", json!({"sandbox": {"workspace": "read-write"}}), "sandbox"),
        ("agents/pi", json!({"approval_mode": "lenient"}), "approval_mode"),
        ("agents/pi", json!({"loop": "none"}), "loop"),
        (
            "agents/pi",
            json!({"loops": {"goal": {"gates": {"iteration": {"max_iterations": 0}}}}}),
            "loops.goal.gates.iteration.max_iterations",
        ),
        ("providers/main", json!({"limits": {"max_concurrent": 0}}), "limits.max_concurrent"),
    ] {
        let (status, answer) = server.call(ADMIN, &format!("PUT /v1/{route}/edits"), edits);
        assert_eq!((status, &answer["error"]["field"]), (400, &json!(field)), "{answer}");
    }
    server.ok(ADMIN, "PUT /v1/agents/pi/edits", json!({"approval_mode": "strict"}));
    server.ok(
        ADMIN,
        "PUT /v1/providers/main/edits",
        json!({"limits": {"requests_per_minute": 1, "slot_timeout_seconds": 0.05}}),
    );
    let decision = |server: &Server, agent: &str| {
        text(&server.shell(&server.session(json!({"agent": agent})).0, "ls")["decision"])
    };
    assert_eq!(server.chat(ADMIN, "m1", "a"), 200);
    server.ok(ADMIN, "POST /v1/config/reload", Value::Null);
    assert_eq!(
        (server.chat(ADMIN, "m1", "b"), decision(&server, "pi"), decision(&server, "kilo")),
        (429, "ASK".into(), "ALLOW".into())
    );

    drop(server);
    let server = Server::start(&site);
    assert_eq!((server.chat(ADMIN, "m1", "c"), decision(&server, "pi")), (429, "ASK".into()));
    server.ok(ADMIN, "PUT /v1/providers/main/edits", json!({}));
    assert_eq!(server.chat(ADMIN, "m1", "d"), 200);
    server.ok(ADMIN, "PUT /v1/agents/pi/edits", json!({}));
    assert_eq!(decision(&server, "pi"), "ALLOW");
}

#[test]
fn a_gate_that_is_edited_during_a_run_holds_from_its_next_turn() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    let edit = |gates: Value| {
        server.ok(
            ADMIN,
            "PUT /v1/agents/builtin/edits",
            json!({"loops": {"goal": {"gates": gates, "verifier": false}}}),
        )
    };
    edit(json!({"doom_loop": false}));
    let test = "touch waiting; until [ -e go ]; do sleep 0.05; done; false";
    let run = server.run(&site, &["--loop", "goal", "--test-command", test]);
    eventually(|| site.read("work/waiting").filter(|_| !provider.requests().is_empty()));
    edit(json!({"doom_loop": false, "token_budget": {"max_total_tokens": 1}}));
    site.write("work/go", "");
    assert!(text(&Ran::of(run).ended(3, "stopped")["reason"]).contains("loop.token_budget"));
    assert_eq!(provider.requests().len(), 1);
}
