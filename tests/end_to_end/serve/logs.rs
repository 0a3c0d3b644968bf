//! The server's log.

use std::io::{BufRead, BufReader};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::harness::{Site, finish, json_lines};
use crate::support::server::{ADMIN, Server};

const CONFIG: &str = "policies:
  mask: {handler: pii.mask}
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}";

#[test]
fn each_request_and_denial_is_one_json_line_with_no_secret_in_it() {
    let site = Site::new(CONFIG);
    let server = Server::spawn(
        Server::command(&site)
            .env("CHECKREIN_LOG_FORMAT", "json")
            .env("CHECKREIN_ADMIN_TOKEN", ADMIN),
    );
    let user = "ann\", \"level\": \"ERROR";
    let (session, token) = server.session(json!({"user": user}));
    for _ in 0..2 {
        server.shell(&session, "mail ann@example.org");
    }
    server.call(&token, &format!("DELETE /v1/keys/{token}?key={token}"), Value::Null);
    server.signal(Signal::TERM);
    server.logged("\"stopped\"");

    let (log, lines) = (server.log(), json_lines(&server.log()));
    assert!(
        [ADMIN, &token, "example.org", "mail"].iter().all(|secret| !log.contains(secret)),
        "{log}"
    );
    assert!(
        lines.iter().all(|line| line["timestamp"].is_string() && line["level"] == "INFO"),
        "{log}"
    );
    let said = |message: &str, fields: [&str; 3]| -> Value {
        let found = lines.iter().filter(|line| line["message"] == message);
        found.map(|line| json!(fields.map(|field| &line[field]))).collect()
    };
    assert_eq!(said("denied", ["session", "policy", "user"]), json!([[session, "calls", user]]));
    let evaluated = json!(["/v1/sessions/{id}/evaluate", 200, "admin"]);
    assert_eq!(
        said("request", ["route", "status", "user"]),
        json!([["/v1/sessions", 200, "admin"], evaluated, evaluated, ["/v1/keys/{id}", 403, user]])
    );
}

#[test]
fn a_start_that_fails_says_why_in_json_too() {
    let site = Site::new("polices: {}");
    for (level, words) in [("off", "policies"), ("loud", "CHECKREIN_LOG")] {
        let ran =
            finish(Server::command(&site).arg("--log-format=json").env("CHECKREIN_LOG", level), "");
        ran.refused(words);
        assert_eq!(json_lines(&ran.stderr)[0]["level"], "ERROR");
    }
}

#[test]
fn a_higher_level_hides_requests_and_not_the_address() {
    let site = Site::new("");
    let server = Server::spawn(Server::command(&site).env("CHECKREIN_LOG", "warn"));
    server.ok("", "GET /healthz", Value::Null);
    site.write("c.yaml", "polices: {}");
    server.signal(Signal::HUP);
    server.logged("polices");
    assert!(!server.log().contains("/healthz"), "{}", server.log());
}

#[test]
fn a_log_that_nobody_reads_stalls_neither_requests_nor_the_stop() {
    let site = Site::new("");
    let mut server = Server::start(&site);
    let mut unread = Server::command(&site).spawn().unwrap();
    let mut lines = BufReader::new(unread.stderr.take().unwrap()).lines().map(Result::unwrap);
    server.url = lines.find_map(|line| Some(line.split_once("Listening on ")?.1.into())).unwrap();
    let mut replaced = std::mem::replace(&mut server.process, unread);
    replaced.kill().and_then(|()| replaced.wait()).unwrap();
    // More than a pipe holds.
    for _ in 0..1500 {
        server.ok("", "GET /healthz", Value::Null);
    }
    server.signal(Signal::TERM);
    assert_eq!(server.exit_code(), Some(0));
}
