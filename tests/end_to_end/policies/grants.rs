//! Policies that call a model or a server.

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use serde_json::json;

use crate::support::events::call;
use crate::support::harness::{KEY, Site, probe};
use crate::support::loopback::serve;
use crate::support::provider::{ANSWER, COST_PER_REPLY, KINDS, Provider};
use crate::support::server::{ADMIN, Server};

#[test]
fn a_policys_model_call_goes_to_the_provider_and_is_billed_to_the_session() {
    for kind in KINDS {
        let provider = Provider::start(vec![]);
        let rule = "{on: Request, llm: Is this fine?, verdict: deny, reason: '{answer}'}";
        let entry = format!(
            "policies: {{p: {{handler: test.puppet, factory_params: {{rules: [{rule}]}}, grants: {{llm: true}}}}}}"
        );
        let summary = Site::new(&(provider.config(kind) + &probe() + &entry))
            .run(&["--agent", "builtin"])
            .ended(3, "stopped");

        assert_eq!(
            (&summary["reason"], &summary["cost_usd"]),
            (&json!(format!("Denied by policy `p`: {ANSWER}")), &json!(COST_PER_REPLY))
        );
        let [request] = provider.requests().try_into().unwrap();
        assert!(
            request["model"] == "m1" && request.to_string().contains("Is this fine?"),
            "{request}"
        );
    }
}

#[test]
fn only_an_admin_reads_what_a_policy_asked_a_model() {
    let provider = Provider::start(vec![]);
    let entry = "policies: {p: {handler: test.puppet, factory_params: {rules: [{llm: The rule}]}, grants: {llm: true}}}";
    let site = Site::new(&(provider.config("anthropic") + &probe() + entry));
    let server = Server::start(&site);
    server.shell(&server.session(json!({"user": "ann"})).0, "ls");
    let trail = |token| server.ok(token, "GET /v1/audit?phase=tool_call", json!(null)).to_string();
    let ann = server.key("ann", "user");
    assert!(trail(ADMIN).contains("The rule"));
    assert!(trail(&ann).contains("test.puppet") && !trail(&ann).contains("The rule"));
}

#[test]
fn a_policys_model_call_is_masked_and_held_against_the_budget() {
    for (cap, sent) in [(1.0, 1), (0.001, 0)] {
        let provider = Provider::start(vec![]);
        let policies = json!({
            "p": {"handler": "test.puppet", "factory_params": {"rules": [{"llm": "Is ann@example.org fine?"}]}, "grants": {"llm": true}},
            "mask": {"handler": "pii.mask"},
            "budget": {"handler": "cost.cost_budget", "factory_params": {"max_cost_usd": cap}},
        });
        let site =
            Site::new(&format!("{}{}policies: {policies}", provider.config("anthropic"), probe()));
        let answer =
            &site.eval(&[json!({"event": {"type": "request", "data": "ann@example.org"}})])[0];
        assert_eq!(
            answer["reason"].as_str().is_some_and(|reason| reason.contains("too small")),
            sent == 0,
            "{answer}"
        );
        let requests = json!(provider.requests()).to_string();
        assert_eq!(
            (requests.matches("Is [EMAIL_").count(), requests.contains("ann@")),
            (sent, false)
        );
    }
}

#[test]
fn the_host_adds_a_servers_secret_and_the_guest_never_sees_it() {
    let echo = async |headers: HeaderMap| {
        let sent = headers["x-key"].to_str().unwrap().to_owned();
        format!("right: {}, echoed: {sent}", sent == KEY)
    };
    let routes = Router::new()
        .route("/echo", get(echo))
        .route("/moved", get(async || (StatusCode::FOUND, [("location", "/echo")])))
        .route("/large", get(async || "x".repeat(2 << 20)));
    let (origin, _runtime) = serve(routes);

    for (path, header, expected) in [
        ("/echo", "x-key", "200 right: true, echoed: [secret]"),
        ("/moved", "accept", "302 "),
        ("/large", "accept", "The policy failed: the response is larger than 1 MiB."),
        ("/echo", "Host", "The policy failed: only the host sets the header `host`."),
    ] {
        let entry = json!({
            "handler": "test.puppet",
            "factory_params": {"rules": [{"get": [format!("{origin}{path}"), [[header, "mine"]]], "verdict": "deny", "reason": "{answer}"}]},
            "grants": {"http": [{"origin": origin, "secret_env": "MAIN_KEY", "secret_header": "x-key"}]},
        });
        let site = Site::new(&format!("{}policies: {{p: {entry}}}", probe()));
        assert_eq!(site.eval(&[call("Bash", json!({}))])[0]["reason"], expected);
    }
}

#[test]
fn a_model_backed_policy_with_no_model_denies_and_says_what_to_set() {
    let site = Site::new("policies: {p: {type: prompt, prompt: Refuse anything rude.}}");
    let answer = &site.eval(&[call("Bash", json!({}))])[0];
    assert!(
        answer["decision"] == "DENY"
            && answer["reason"].as_str().unwrap().contains("llm.default_model"),
        "{answer}"
    );
}
