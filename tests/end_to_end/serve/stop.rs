//! Stopping the server with a signal.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::JoinHandle;

use rustix::process::Signal;
use serde_json::json;

use crate::support::harness::{Site, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Answer, Server};

fn chat(server: &Server, token: &str) -> JoinHandle<Option<Answer>> {
    let tools = json!([{"type": "function", "function": {"name": "bash"}}]);
    let body = json!({"model": "m1", "max_tokens": 8000, "tools": tools, "messages": [{"role": "user", "content": "hi"}]});
    let request = server.request(token, "POST /v1/chat/completions").json(&body);
    std::thread::spawn(move || {
        let response = request.send().ok()?;
        Some((response.status().as_u16(), response.json().ok()?))
    })
}

/// A server with a request under a budget that waits at its provider, and a first signal.
fn stopping(grace_seconds: u32) -> (Site, Server, TcpStream, JoinHandle<Option<Answer>>) {
    let (silent, config) = Provider::silent();
    let site = Site::new(&format!("{config}server: {{stop_grace_seconds: {grace_seconds}}}"));
    let server = Server::start(&site);
    let budget = json!({"handler": "cost.cost_budget", "factory_params": {"max_cost_usd": 1}});
    let client = chat(&server, &server.session(json!({"policies": [budget]})).1);
    let (mut socket, _) = silent.accept().unwrap();
    assert!(socket.read(&mut [0; 65536]).unwrap() > 0);
    server.signal(Signal::TERM);
    server.logged("stopping");
    (site, server, socket, client)
}

/// What is held, and what was charged, in nanodollars.
fn money(site: &Site) -> Vec<String> {
    site.query(
        "SELECT '' || total(amount) FROM holds UNION ALL
         SELECT '' || total(cost_nano_usd) FROM spend WHERE account LIKE 'user:%'",
    )
}

#[test]
fn a_request_under_way_finishes_and_no_new_one_begins() {
    let (site, mut server, mut provider, client) = stopping(3600);
    assert!(server.request("", "GET /healthz").send().is_err());
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": "late"}, "finish_reason": "stop"});
    let reply = json!({"choices": [choice], "usage": {"prompt_tokens": 5, "completion_tokens": 1}})
        .to_string();
    write!(provider, "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{reply}", reply.len()).unwrap();
    assert_eq!(client.join().unwrap().unwrap().1["choices"][0]["message"]["content"], "late");
    assert_eq!(server.exit_code(), Some(0));
    assert_eq!(money(&site), ["0.0", "10000.0"]);
}

#[test]
fn a_request_that_outlasts_the_grace_is_cut_off_and_its_hold_is_charged() {
    let (site, mut server, _provider, client) = stopping(0);
    assert_eq!((server.exit_code(), client.join().unwrap()), (Some(0), None));
    let money = money(&site);
    assert!(money[0] == "0.0" && money[1].parse::<f64>().unwrap() >= 4e7, "{money:?}");
}

#[test]
fn a_second_signal_exits_at_once() {
    let (_site, mut server, _provider, _client) = stopping(3600);
    server.signal(Signal::INT);
    assert_eq!(server.exit_code(), Some(130));
}

#[test]
fn a_held_question_is_denied_and_an_evaluated_one_stays_pending() {
    let provider = Provider::start(vec![("bash", json!({"command": "ls"}))]);
    let rest =
        "policies: {ask: {handler: safety.ask_on_os_tools}}\nserver: {stop_grace_seconds: 3600}";
    let site = Site::new(&(provider.config("openai_compatible") + rest));
    let mut server = Server::start(&site);
    let (session, token) = server.session(json!({}));
    let client = chat(&server, &token);
    let held = text(&server.question()["id"]);
    let evaluated = text(&server.shell(&session, "pwd")["approval_id"]);
    let stream = server.request(ADMIN, "GET /v1/events").send().unwrap();

    server.signal(Signal::INT);
    assert_eq!(server.exit_code(), Some(0));
    assert!(stream.text().unwrap().contains(&evaluated));
    let (status, reply) = client.join().unwrap().unwrap();
    let name = text(&reply["choices"][0]["message"]["tool_calls"][0]["function"]["name"]);
    assert!(status == 200 && name != "bash", "{reply}");
    assert_eq!(site.query("SELECT id FROM approvals WHERE outcome IS NULL"), [evaluated.as_str()]);

    let server = Server::start(&site);
    let held = server.get(&format!("/v1/approvals/{held}"));
    assert!(
        held["status"] == "withdrawn" && held.to_string().contains("the server stopped"),
        "{held}"
    );
    assert_eq!(server.answer(ADMIN, &evaluated, "accept")["decision"], "ALLOW");
}
