//! `/metrics`.

use axum::Router;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::harness::{Site, text};
use crate::support::loopback::serve;
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

#[track_caller]
fn assert_scraped(server: &Server, lines: &str) -> String {
    let scraped =
        text(&server.ok(&server.key("prometheus", "metrics"), "GET /metrics", Value::Null));
    for line in lines.lines().map(|line| format!("checkrein_{}", line.trim())) {
        assert!(scraped.lines().any(|found| found == line), "{line} is not in:\n{scraped}");
    }
    scraped
}

fn chat(server: &Server, model: &str) -> u16 {
    let request = json!({"model": model, "messages": [{"role": "user", "content": "hello"}]});
    server.call(ADMIN, "POST /v1/chat/completions", request).0
}

#[test]
fn decisions_verdicts_and_approvals_are_counted_under_labels_that_users_do_not_choose() {
    let site =
        Site::new(r#"policies: {'a"} 9\': {handler: safety.ask_on_os_tools, mode: shadow}}"#);
    let server = Server::start(&site);
    let own = json!({"name": "made-up", "handler": "safety.ask_on_os_tools"});
    let (session, _) = server.session(json!({"policies": [own]}));
    let asked =
        [server.shell(&session, "ls"), server.shell(&session, "pwd"), server.shell(&session, "id")];
    server.answer(ADMIN, &text(&asked[0]["approval_id"]), "decline");
    server.call(ADMIN, "made-up /made-up", Value::Null);
    server.call("", "GET /v1/sessions/made-up", Value::Null);

    let scraped = assert_scraped(
        &server,
        r#"decisions_total{decision="ASK",phase="tool_call"} 3
        decisions_total{decision="DENY",phase="tool_call"} 1
        policy_verdicts_total{level="session",mode="enforce",policy="safety.ask_on_os_tools",verdict="ask"} 3
        policy_duration_seconds_count{level="server",mode="shadow",policy="a\"} 9\\",verdict="ask"} 3
        approvals_pending 2
        approvals_resolved_total{status="declined"} 1
        sessions_live 1
        http_requests_total{method="POST",route="/v1/sessions/{id}/evaluate",status="200"} 3
        http_requests_total{method="GET",route="/v1/sessions/{id}",status="401"} 1
        http_requests_total{method="(other)",route="(other)",status="404"} 1"#,
    );
    assert!(!scraped.contains("made-up"), "{scraped}");
}

#[test]
fn model_calls_are_counted_with_their_tokens_cost_and_retries() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    assert_eq!(["m1", "m1", "a-broken"].map(|model| chat(&server, model)), [200, 200, 422]);
    assert_scraped(
        &server,
        r#"gateway_requests_total{model="m1",outcome="charged",provider="main"} 2
        gateway_requests_total{model="(other)",outcome="failed",provider="main"} 1
        gateway_tokens_total{kind="input",model="m1",provider="main"} 2000
        gateway_tokens_total{kind="output",model="m1",provider="main"} 200
        gateway_cost_usd_total{model="m1",provider="main"} 0.003
        gateway_retries_total{model="m1",provider="main"} 0"#,
    );

    let busy = async || (StatusCode::SERVICE_UNAVAILABLE, [("retry-after", "0")], "{}");
    let (url, _runtime) = serve(Router::new().fallback(busy));
    let kind = "openai_compatible, retry: {max_retries: 2, backoff_base_seconds: 0.001}";
    let config = Provider::config_at(&url, kind);
    let site = Site::new(&config);
    let server = Server::start(&site);
    assert_eq!(chat(&server, "m1"), 503);
    assert_scraped(
        &server,
        r#"gateway_requests_total{model="m1",outcome="failed",provider="main"} 3
        gateway_retries_total{model="m1",provider="main"} 2"#,
    );
}
