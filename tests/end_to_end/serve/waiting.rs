//! What a person sees who has pointed their own agent at a server, while a question waits.

use std::io::{BufRead, BufReader};

use serde_json::json;

use crate::support::clis::shell;
use crate::support::entries::{ASK, puppet};
use crate::support::harness::{Ran, Site, probe, text};
use crate::support::own_agent::own_agent;
use crate::support::provider::{ANSWER, KINDS, Provider};
use crate::support::server::{ADMIN, Server};

#[test]
fn the_stream_says_what_waits_and_where_to_answer_on_every_wire() {
    let (said, schema) = (json!([{"role": "user", "content": "Hi."}]), json!({"type": "object"}));
    let wires = [
        (
            "chat/completions",
            json!({"messages": said, "tools": [{"type": "function", "function": {"name": "bash", "parameters": schema}}]}),
        ),
        (
            "messages",
            json!({"messages": said, "max_tokens": 99, "tools": [{"name": "bash", "input_schema": schema}]}),
        ),
        (
            "responses",
            json!({"input": said, "tools": [{"type": "function", "name": "bash", "parameters": schema}]}),
        ),
    ];
    for (kind, (path, mut body)) in KINDS.into_iter().zip(wires) {
        let provider = Provider::start(vec![shell("pi", "make deploy")]);
        let site = Site::new(&(provider.config(kind) + ASK));
        let server = Server::start(&site);
        (body["model"], body["stream"]) = ("m1".into(), true.into());
        let stream = server.request(ADMIN, &format!("POST /v1/{path}")).json(&body).send().unwrap();
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        let notice =
            lines.find(|line| line.contains("Waiting for approval: bash make deploy")).unwrap();
        let id = text(&server.question()["id"]);
        assert!(notice.contains(&format!("checkrein approvals accept {}", &id[..8])), "{notice}");
        server.cli(&site, &["approvals", "accept", &id]).said("");
        assert!(lines.any(|line| line.contains(r#""name":"bash""#)), "{path}");
    }
}

#[test]
#[ignore = "needs claude-code, codex and pi"]
fn a_real_agent_takes_the_notice_and_the_model_reads_only_the_persons_message() {
    for (agent, kind) in
        [("claude-code", "anthropic"), ("codex", "openai_compatible"), ("pi", "openai_compatible")]
    {
        let provider = Provider::start(vec![shell(agent, "touch made")]);
        let site = Site::new(&(provider.config(kind) + ASK));
        let server =
            Server::spawn(Server::command(&site).arg("-v").env("CHECKREIN_ADMIN_TOKEN", ADMIN));
        let mut agent = own_agent(agent, &site, &server.url, ADMIN, "m1").spawn().unwrap();
        std::io::Write::write_all(&mut agent.stdin.take().unwrap(), b"Work.").unwrap();
        server.logged("told that a question waits");
        server
            .cli(
                &site,
                &[
                    "approvals",
                    "decline",
                    &text(&server.question()["id"]),
                    "--message",
                    "Use make.",
                ],
            )
            .said("");
        Ran::of(agent).said(ANSWER);
        let last = provider.requests().pop().unwrap().to_string();
        assert!(
            last.contains("and said: Use make.") && !last.contains("Waiting for approval"),
            "{last}"
        );
    }
}

#[test]
fn a_request_that_was_declined_does_not_come_straight_back() {
    let provider = Provider::start(vec![]);
    let asking = puppet("{on: LlmRequest, verdict: ask, reason: 'Sure?'}");
    let site = Site::new(&(provider.config(KINDS[0]) + &probe() + &asking));
    let server = Server::start(&site);
    let answered = |words, action| {
        std::thread::scope(|scope| {
            let request = scope.spawn(|| server.chat(ADMIN, "m1", words));
            server.answer(ADMIN, &text(&server.question()["id"]), action);
            request.join().unwrap()
        })
    };
    let refusal = answered("Hi.", "decline");
    assert!(refusal >= 400 && server.chat(ADMIN, "m1", "Hi.") == refusal);
    assert_eq!(answered("Try again.", "accept"), 200);
}
