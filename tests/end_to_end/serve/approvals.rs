//! Approvals at a server: asked, answered, lapsed and kept.

use std::io::{BufRead, BufReader};
use std::sync::mpsc;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::support::entries::limit;
use crate::support::events::call;
use crate::support::harness::{KEY, Site, eventually, finish, probe, text};
use crate::support::loopback::serve;
use crate::support::provider::{ANSWER, COST_PER_REPLY, Provider};
use crate::support::server::{ADMIN, Answer, Server, send};

const ASKER: &str = "policies:\n  shell: {handler: safety.ask_on_os_tools}\n";
const LIMIT: &str =
    "  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 2}}\n";

fn ask(server: &Server, session: &str, command: &str) -> String {
    let answer = server.shell(session, command);
    assert_eq!(answer["decision"], "ASK", "{answer}");
    text(&answer["approval_id"])
}

fn answer(server: &Server, token: &str, id: &str, action: &str) -> Answer {
    server.call(token, &format!("POST /v1/approvals/{id}"), json!({"action": action}))
}

#[track_caller]
fn assert_ended(approval: &Value, status: &str, decision: &str) {
    assert_eq!(
        (&approval["status"], &approval["decision"]),
        (&json!(status), &json!(decision)),
        "{approval}"
    );
}

fn calling() -> (Provider, Value) {
    let tools = json!([{"type": "function", "function": {"name": "bash"}}]);
    let request =
        json!({"model": "m1", "tools": tools, "messages": [{"role": "user", "content": "Go."}]});
    (Provider::start(vec![("bash", json!({"command": "ls"}))]), request)
}

#[test]
fn an_approval_is_used_once_and_the_chain_runs_again_with_it() {
    let site = Site::new(&format!("{ASKER}{LIMIT}"));
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    let [a, b, c, d] = [(); 4].map(|()| ask(&server, &session, "ls"));

    assert_ended(&answer(&server, ADMIN, &a, "decline").1, "declined", "DENY");
    assert_eq!(answer(&server, ADMIN, &a, "accept").0, 409);
    let waited = std::thread::scope(|threads| {
        let waiting = threads.spawn(|| server.get(&format!("/v1/approvals/{b}?wait=200")));
        assert_ended(&answer(&server, ADMIN, &b, "accept").1, "accepted", "ALLOW");
        waiting.join().unwrap()
    });
    assert_ended(&waited, "accepted", "ALLOW");
    assert_ended(&answer(&server, ADMIN, &c, "accept").1, "accepted", "ALLOW");
    let (_, late) = answer(&server, ADMIN, &d, "accept");
    assert_ended(&late, "accepted", "DENY");
    assert_eq!(
        (&late["policy"], &server.get("/v1/approvals")["data"]),
        (&json!("calls"), &json!([]))
    );
}

#[test]
fn only_the_sessions_own_user_or_an_admin_can_accept() {
    let site = Site::new(ASKER);
    let server = Server::start(&site);
    let (session, token) = server.session(json!({"user": "ann"}));
    let id = ask(&server, &session, "ls");
    let bob = server.key("bob", "user");
    assert_eq!(server.ok(&bob, "GET /v1/approvals", Value::Null)["data"], json!([]));
    for (token, status) in [
        (token, 403),
        (bob, 404),
        (server.key("ann", "agent"), 403),
        (server.key("ann", "user"), 200),
    ] {
        assert_eq!(answer(&server, &token, &id, "accept").0, status);
    }
    assert_eq!(server.get(&format!("/v1/approvals/{id}"))["answered_by"], "ann");
}

#[test]
fn an_approval_lasts_for_the_session_only_by_choice_and_where_permitted() {
    let for_session = json!({"action": "accept", "scope": "session"});
    let site = Site::new(ASKER);
    let server = Server::start(&site);
    let [(session, _), (other, _)] = [(); 2].map(|()| server.session(json!({})));
    let id = ask(&server, &session, "ls");
    server.ok(ADMIN, &format!("POST /v1/approvals/{id}"), for_session.clone());
    assert_eq!(server.shell(&session, "ls")["decision"], "ALLOW");
    ask(&server, &session, "ls /");
    ask(&server, &other, "ls");
    drop(server);

    site.write("c.yaml", ASKER.replace("{handler", "{allow_for_session: false, handler"));
    let server = Server::start(&site);
    let id = ask(&server, &session, "ls");
    let (status, refusal) = server.call(ADMIN, &format!("POST /v1/approvals/{id}"), for_session);
    assert_eq!((status, &refusal["error"]["field"]), (403, &json!("scope")));
    assert_ended(&answer(&server, ADMIN, &id, "accept").1, "accepted", "ALLOW");
}

#[test]
fn a_question_that_lapses_or_loses_its_asker_denies() {
    let (provider, request) = calling();
    let site = Site::new(&(provider.config("openai_compatible") + ASKER));
    let server = Server::start(&site);
    let brief = json!({"policies": [{"handler": "safety.ask_on_os_tools", "ask_timeout": 1}]});
    let (session, token) = server.session(brief);
    let id = ask(&server, &session, "ls");
    assert!(
        server
            .ok(&token, "POST /v1/chat/completions", request.clone())
            .to_string()
            .contains("policy_denied_")
    );
    assert_ended(&server.get(&format!("/v1/approvals/{id}?wait=200")), "expired", "DENY");
    assert_eq!(answer(&server, ADMIN, &id, "accept").0, 409);
    eventually(|| server.get("/v1/approvals")["data"].as_array().unwrap().is_empty().then_some(()));

    let (session, token) = server.session(json!({}));
    let mut streamed = request;
    streamed["stream"] = true.into();
    let open = server.request(&token, "POST /v1/chat/completions").json(&streamed).send().unwrap();
    let held = text(&server.question()["id"]);
    drop(open);
    assert_ended(&server.get(&format!("/v1/approvals/{held}?wait=200")), "withdrawn", "DENY");

    let id = ask(&server, &session, "ls");
    server.end(&session);
    assert_ended(&server.get(&format!("/v1/approvals/{id}?wait=200")), "withdrawn", "DENY");
}

#[test]
fn all_that_was_acknowledged_is_there_after_a_kill() {
    let (provider, request) = calling();
    let site =
        Site::new(&(provider.config("openai_compatible") + ASKER + "  mask: {handler: pii.mask}"));
    let server = Server::start(&site);
    let (session, token) = server.session(json!({"policies": [limit("calls", 2)]}));
    let evaluate = format!("POST /v1/sessions/{session}/evaluate");
    let masked = server.ok(
        &token,
        &evaluate,
        json!({"event": {"type": "request", "data": "ann@example.org"}}),
    );
    let mail = format!("mail {}", text(&masked["data"]["user_content"]));
    answer(&server, ADMIN, &ask(&server, &session, "ls"), "accept");
    let [first, second] = [(); 2].map(|()| ask(&server, &session, &mail));
    let held = server.request(&token, "POST /v1/chat/completions").json(&request);
    let agent = std::thread::spawn(move || held.send().is_err());
    let pending =
        eventually(|| Some(server.get("/v1/approvals")).filter(|list| list["data"][2].is_object()));
    drop(server);
    assert!(agent.join().unwrap());

    let server = Server::start(&site);
    assert_eq!(server.get("/v1/approvals"), pending);
    assert!(!pending.to_string().contains("ann@"), "{pending}");
    assert_eq!(
        server.get(&format!("/v1/sessions/{session}"))["usage"]["total_cost_usd"],
        COST_PER_REPLY
    );
    assert_ended(
        &answer(&server, ADMIN, &text(&pending["data"][0]["id"]), "accept").1,
        "accepted",
        "DENY",
    );
    let (_, allowed) = answer(&server, ADMIN, &first, "accept");
    assert_ended(&allowed, "accepted", "ALLOW");
    assert_eq!(allowed["data"]["arguments"]["command"], "mail ann@example.org");
    assert_eq!(answer(&server, ADMIN, &second, "accept").1["policy"], "calls");
}

#[test]
fn the_stream_shows_a_user_their_own_pending_and_new_events() {
    let site = Site::new(ASKER);
    let server = Server::start(&site);
    let [(anns, _), (bobs, _)] = ["ann", "bob"].map(|user| server.session(json!({"user": user})));
    ask(&server, &bobs, "ls");
    let id = ask(&server, &anns, "ls");
    let stream = server.request(&server.key("ann", "user"), "GET /v1/events").send().unwrap();
    ask(&server, &bobs, "ls");
    answer(&server, ADMIN, &id, "accept");

    let lines = BufReader::new(stream).lines().map(Result::unwrap);
    let events =
        lines.filter_map(|line| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok());
    let seen: Value = events
        .take(3)
        .map(|event| json!([event["user"], event["status"], event["decision"]]))
        .collect();
    assert_eq!(
        seen,
        json!([["ann", "pending", null], ["ann", null, "ALLOW"], ["ann", "accepted", "ALLOW"]])
    );
}

#[test]
fn large_questions_come_in_short_pages_and_fill_a_session_early() {
    let (provider, request) = calling();
    let site = Site::new(&(provider.config("openai_compatible") + ASKER));
    let server = Server::start(&site);
    let (session, token) = server.session(json!({}));
    let arguments = json!({"file_path": "a", "content": "x".repeat(17 << 20)});
    let event = call("Write", arguments);
    let route = format!("POST /v1/sessions/{session}/evaluate");
    let decisions = [(); 5].map(|()| server.ok(ADMIN, &route, event.clone())["decision"].take());
    assert_eq!(decisions, ["ASK", "ASK", "ASK", "ASK", "DENY"]);
    let page = server.get("/v1/approvals");
    assert_eq!((page["data"].as_array().unwrap().len(), &page["has_more"]), (1, &json!(true)));

    server.ok(&token, "POST /v1/chat/completions", request);
    let denials = site.query("SELECT reason FROM audit WHERE reason LIKE '%too many questions%'");
    assert_eq!(denials.len(), 2, "one from `evaluate` and one from the gateway");

    server.end(&session);
    assert_eq!(server.get("/v1/approvals")["data"], json!([]));
}

#[test]
fn the_webhook_is_signed_and_tried_again() {
    let (sender, received) = mpsc::channel();
    let attempts = std::sync::Arc::new(std::sync::atomic::AtomicUsize::new(0));
    let hook = async move |headers: HeaderMap, body: String| {
        sender.send((headers, body)).unwrap();
        let first = attempts.fetch_add(1, std::sync::atomic::Ordering::Relaxed) == 0;
        if first { StatusCode::BAD_GATEWAY } else { StatusCode::OK }
    };
    let (origin, _runtime) = serve(Router::new().fallback(hook));
    let config =
        format!("{ASKER}server: {{webhook: {{url: '{origin}/hook', secret_env: MAIN_KEY}}}}");
    finish(Server::command(&Site::new(&config)).env_remove("MAIN_KEY"), "").refused("secret_env");

    let site = Site::new(&config);
    let server = Server::start(&site);
    let id = ask(&server, &server.session(json!({})).0, "ls");
    for (headers, body) in received.iter().take(2) {
        let signed = format!("{id}.{}.{body}", headers["webhook-timestamp"].to_str().unwrap());
        let mac =
            Hmac::<sha2::Sha256>::new_from_slice(KEY.as_bytes()).unwrap().chain_update(signed);
        assert_eq!(
            headers["webhook-signature"],
            format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
        );
        assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["data"]["id"], id);
    }
}

#[test]
fn a_caller_cannot_set_spend_user_time_or_origin() {
    let rules = json!({"handler": "test.puppet", "factory_params": {"rules": [{"verdict": "deny", "reason": "{view}"}]}});
    let site = Site::new(&probe());
    let server = Server::start(&site);
    let (session, token) = server.session(json!({"user": "ann", "policies": [rules]}));
    let context =
        json!({"actor": {"run_as": "root"}, "usage": {"total_cost_usd": 9}, "labels": {"a": "b"}});
    let event = json!({"type": "request", "origin": "user", "data": "hi", "context": context});
    let route = format!("POST /v1/sessions/{session}/evaluate");
    let view: Value =
        serde_json::from_str(&text(&server.ok(&token, &route, json!({"event": event}))["reason"]))
            .unwrap();
    assert_eq!(
        json!([view["user"], view["from_user"], view["cost"], view["labels"]]),
        json!(["ann", false, [0, 0, 0, 0], []])
    );
    assert_eq!(send(server.request(&token, &route).json(&json!({"event": event, "at": 1}))).0, 400);
}

#[test]
#[ignore = "needs claude-code"]
fn claude_code_with_a_url_and_a_key_waits_for_an_approval_and_goes_on() {
    let provider = Provider::start(vec![("Bash", json!({"command": "touch approved"}))]);
    let site =
        Site::new(&(provider.config("anthropic") + ASKER + "gateway: {keep_alive_seconds: 0.05}"));
    let server = Server::start(&site);
    let key = server.key("ann", "user");
    let mut claude = site.program("claude");
    claude
        .args(["-p", "--model", "m1", "--permission-mode", "dontAsk", "--allowedTools", "Bash"])
        .envs([("ANTHROPIC_BASE_URL", &server.url), ("ANTHROPIC_API_KEY", &key)])
        .envs([("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"), ("DISABLE_AUTOUPDATER", "1")]);
    let agent = std::thread::spawn(move || finish(&mut claude, "Do the task."));

    let question = server.question();
    assert_eq!(
        (&question["event"]["data"]["arguments"]["command"], site.read("work/approved")),
        (&json!("touch approved"), None)
    );
    assert_ended(&answer(&server, &key, &text(&question["id"]), "accept").1, "accepted", "ALLOW");
    let ran = agent.join().unwrap();
    assert!(
        ran.stdout.contains(ANSWER) && site.read("work/approved").is_some(),
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    let sessions = server.ok(&key, "GET /v1/sessions", Value::Null)["data"].take();
    assert_eq!((&sessions[0]["agent"], &sessions[1]), (&json!("claude-code"), &Value::Null));
}
