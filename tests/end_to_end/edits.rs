//! Settings that an admin edits on a running server, and the figures that the console shows.

use serde_json::{Value, json};

use crate::harness::{Ran, Site};
use crate::provider::{COST_PER_REPLY, Provider};
use crate::server::{ADMIN, Server, eventually, text};

/// Sends one request through the gateway.
pub fn chat(server: &Server, token: &str, model: &str, content: &str) -> u16 {
    let body = json!({"model": model, "max_tokens": 100, "messages": [{"role": "user", "content": content}]});
    server
        .request(token, "POST /v1/chat/completions")
        .json(&body)
        .send()
        .map_or(0, |it| it.status().as_u16())
}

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
    assert_eq!(chat(&server, ADMIN, "m1", "a"), 200);
    server.ok(ADMIN, "POST /v1/config/reload", Value::Null);
    assert_eq!(
        (chat(&server, ADMIN, "m1", "b"), decision(&server, "pi"), decision(&server, "kilo")),
        (429, "ASK".into(), "ALLOW".into())
    );

    drop(server);
    let server = Server::start(&site);
    assert_eq!(
        (chat(&server, ADMIN, "m1", "c"), chat(&server, ADMIN, "m1", "d"), decision(&server, "pi")),
        (200, 429, "ASK".into())
    );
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
    let mut run = site.checkrein(&[
        "run",
        "--server",
        &server.url,
        "--agent",
        "builtin",
        "--write",
        "--json",
        "--loop",
        "goal",
        "--test-command",
        test,
        "Work.",
    ]);
    let run = run.env("CHECKREIN_TOKEN", ADMIN).spawn().unwrap();
    eventually(|| site.read("work/waiting").filter(|_| !provider.requests().is_empty()));
    edit(json!({"doom_loop": false, "token_budget": {"max_total_tokens": 1}}));
    site.write("work/go", "");
    assert!(text(&Ran::of(run).ended(3, "stopped")["reason"]).contains("loop.token_budget"));
    assert_eq!(provider.requests().len(), 1);
}

#[test]
fn the_overview_has_everyones_figures_for_an_admin_and_only_their_own_for_a_user() {
    let provider = Provider::start(Vec::new());
    let limit = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 0}}}";
    let site = Site::new(&(provider.config("openai_compatible") + limit));
    let server = Server::start(&site);
    let [ann, anna] = ["ann", "anna"].map(|user| server.key(user, "user"));
    for (key, content) in [(&ann, "a"), (&anna, "a"), (&anna, "b")] {
        assert_eq!(chat(&server, key, "m1", content), 200);
    }
    server.shell(&server.session(json!({"user": "anna"})).0, "ls");

    let replies = |rows: &Value| {
        rows.as_array()
            .unwrap()
            .iter()
            .map(|it| (it["cost_usd"].as_f64().unwrap() / COST_PER_REPLY).round())
            .collect::<Vec<_>>()
    };
    let (all, hers) =
        (server.get("/v1/overview?days=2"), server.ok(&ann, "GET /v1/overview", Value::Null));
    assert_eq!(
        (replies(&all["users"]), replies(&all["models"]), replies(&all["days"]).iter().sum()),
        (vec![2.0, 1.0], vec![3.0], 3.0)
    );
    assert_eq!(
        (&all["denials"], &all["latency"][0]["count"]),
        (&json!([{"policy": "calls", "count": 1}]), &json!(1))
    );
    assert_eq!(
        (replies(&hers["users"]), replies(&hers["models"]), &hers["denials"], &hers["latency"]),
        (vec![1.0], vec![1.0], &json!([]), &json!([]))
    );
}
