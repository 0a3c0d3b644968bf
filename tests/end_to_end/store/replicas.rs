//! Two servers on one PostgreSQL, and moving a SQLite store there.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::balancer;
use crate::support::builtin_agent::shell;
use crate::support::certificate::certify;
use crate::support::entries::{limit, puppet};
use crate::support::harness::{Ran, Site, eventually, finish, probe, text};
use crate::support::postgres::Postgres;
use crate::support::provider::{ANSWER, Provider};
use crate::support::server::{ADMIN, Server};
use crate::support::uploads::install;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_on_one_replica_holds_for_the_next_action_on_the_other() {
    let (postgres, provider) = (Postgres::new(), Provider::start(Vec::new()));
    let site = Site::new(
        &(provider.config("openai_compatible") + "policies: {mask: {handler: pii.mask}}"),
    );
    let (one, other) = (postgres.replica(&site), postgres.replica(&site));
    let (session, token) = one.session(json!({"agent": "pi"}));
    let judge = |server: &Server| server.shell(&session, "ls")["policy"].clone();
    assert_eq!(judge(&other), Value::Null);

    // The other has the session in memory, and learns that the message was judged, not what it held.
    for server in [&one, &other] {
        assert_eq!(server.chat(&token, "m1", "Write to ada@lovelace.org."), 200);
    }
    let sent = provider.requests();
    assert!(sent[0] == sent[1] && sent[1].to_string().contains("[EMAIL_"), "{sent:?}");

    install(&one, 1);
    let counting =
        other.ok(ADMIN, "POST /v1/policies", json!({"name": "tally", "handler": "test.tally"}));
    let counts = [&one, &other].map(|server| server.shell(&session, "ls")["reason"].clone());
    assert!(counts[0].is_string() && counts[0] != counts[1], "{counts:?}");
    one.ok(ADMIN, &format!("DELETE /v1/policies/{}", text(&counting["id"])), Value::Null);
    assert_eq!(judge(&other), Value::Null);
    one.ok(ADMIN, "PUT /v1/agents/pi/edits", json!({"approval_mode": "strict"}));
    assert_eq!(judge(&other), "agent.approval_mode");
    let own = limit("own", 0);
    one.ok(ADMIN, &format!("POST /v1/sessions/{session}/policies"), own);
    assert_eq!(judge(&other), "own");

    one.ok(
        ADMIN,
        "PUT /v1/providers/main/edits",
        json!({"limits": {"requests_per_minute": 2, "slot_timeout_seconds": 3}}),
    );
    assert_eq!(
        [&one, &other, &other].map(|server| server.chat(&token, "m1", "again")),
        [200, 200, 429]
    );
    one.end(&session);
    assert_eq!(
        other
            .call(
                ADMIN,
                &format!("POST /v1/sessions/{session}/evaluate"),
                json!({"event": {"type": "request", "data": "a"}})
            )
            .0,
        409
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_approval_on_one_replica_releases_the_request_that_the_other_holds() {
    let (postgres, provider) = (Postgres::new(), Provider::start(vec![shell("touch approved")]));
    let site = Site::new(
        &(provider.config("openai_compatible")
            + "policies: {ask: {handler: safety.ask_on_os_tools}}"),
    );
    let (holder, other) = (postgres.replica(&site), postgres.replica(&site));
    let mut heard = BufReader::new(other.request(ADMIN, "GET /v1/events").send().unwrap())
        .lines()
        .map(Result::unwrap);
    let run = holder.run(&site, &[]);

    assert!(heard.any(|line| line.contains(r#""status":"pending""#)));
    let answered = other.answer(ADMIN, &text(&other.question()["id"]), "accept");
    assert_eq!(answered["decision"], "ALLOW");
    Ran::of(run).ended(0, "completed");
    assert!(
        site.path("work/approved").exists()
            && heard.any(|line| line.contains(r#""approved":true"#))
    );
}

#[test]
#[ignore = "needs PostgreSQL and bubblewrap"]
fn a_run_keeps_its_reminders_and_permits_though_each_request_goes_to_another_replica() {
    let (postgres, laptop) =
        (Postgres::new(), Site::new("agent: {default: builtin, sandbox: {permits: true}}"));
    laptop.write("outside", "the text");
    let path = laptop.path("outside").display().to_string();
    let beyond = json!({"command": format!("cat {path}"), "read_roots": [path], "justification": "It is needed."});
    let provider = Provider::start(vec![shell("echo first"), ("shell", beyond)]);
    let rules = puppet("{on: ToolCall, when: first, remind: Mind the gap.}");
    let site = Site::new(&format!(
        "{}{}{rules}\nagent: {{approval_mode: smart}}",
        provider.config("anthropic"),
        probe()
    ));
    let replicas = [(); 3].map(|()| postgres.replica(&site));
    let (url, _balancer) = balancer::in_turn(&replicas);

    let mut run =
        laptop.checkrein(&["run", "-c", "../c.yaml", "--server", &url, "--json", "Work."]);
    let mut run = run.env("CHECKREIN_TOKEN", ADMIN).spawn().unwrap();
    eventually(|| {
        if let Some(question) = replicas[0].get("/v1/approvals")["data"].get(0) {
            replicas[1].answer(ADMIN, &text(&question["id"]), "accept");
        }
        run.try_wait().unwrap()
    });
    assert_eq!(Ran::of(run).ended(0, "completed")["answer"], ANSWER);
    let results = provider.results();
    assert!(results[0].contains("Mind the gap.") && results[1].contains("the text"), "{results:?}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_one_replica_has_spent_counts_in_the_others_next_decision() {
    let (postgres, provider) = (Postgres::new(), Provider::start(Vec::new()));
    let budget = "policies: {budget: {handler: cost.cost_budget, factory_params: {ask_thresholds_usd: [0.001]}}}";
    let site = Site::new(&(provider.config("openai_compatible") + budget));
    let (one, other) = (postgres.replica(&site), postgres.replica(&site));
    let (session, token) = one.session(json!({}));
    assert_eq!(other.shell(&session, "ls")["decision"], "ALLOW");
    assert_eq!(one.chat(&token, "m1", "a"), 200);
    assert_eq!(other.shell(&session, "ls")["decision"], "ASK");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_store_moves_whole_and_its_sessions_go_on() {
    let (postgres, provider) = (Postgres::new(), Provider::start(Vec::new()));
    let policies = "policies: {mask: {handler: pii.mask}, calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}}";
    let site = Site::new(&(provider.config("openai_compatible") + policies));
    let server = Server::start(&site);
    let (session, token) = server.session(json!({}));
    install(&server, 1);
    assert_eq!(
        (
            server.chat(&token, "m1", "ada@lovelace.org"),
            text(&server.shell(&session, "a\0b")["decision"])
        ),
        (200, "ALLOW".into())
    );
    let views = |server: &Server| {
        ["sessions", "modules", "audit", "audit/verify"]
            .map(|route| server.get(&format!("/v1/{route}")))
    };
    let before = views(&server);

    let on_postgres = |args: &[&str]| {
        finish(site.checkrein(args).env("CHECKREIN_DATABASE_URL", postgres.url()), "")
    };
    assert!(on_postgres(&["store", "move"]).stderr.contains("another process is using it"));
    drop(server);
    on_postgres(&["store", "move"]).said("its audit trail is whole");
    assert!(on_postgres(&["store", "move"]).stderr.contains("already holds a store"));
    on_postgres(&["sessions"]).said(&session[..12]);
    on_postgres(&["serve", "--listen", "0", "--data-dir", "elsewhere"])
        .refused("Every replica needs it");

    let server = postgres.replica(&site);
    assert_eq!(views(&server), before);
    assert_eq!(
        (
            server.chat(&token, "m1", "ada@lovelace.org"),
            text(&server.shell(&session, "ls")["policy"])
        ),
        (200, "calls".into())
    );
    assert_eq!(provider.requests()[0], provider.requests()[1]);
}

#[test]
fn a_url_that_cannot_be_used_is_never_shown() {
    let site = Site::new("");
    let absent = format!(
        "postgres://u:hunter2@{}/d",
        site.path("home").to_str().unwrap().replace('/', "%2F")
    );
    for (url, words) in [
        ("mysql://u:hunter2@h/d", "Write it like postgres://"),
        (&absent, "that the database is up"),
    ] {
        let ran = finish(Server::command(&site).env("CHECKREIN_DATABASE_URL", url), "");
        assert!(ran.stderr.contains(words) && !ran.stderr.contains("hunter2"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn a_database_is_reached_by_tls_only_with_a_trusted_certificate_for_its_name() {
    let (postgres, site) = (Postgres::new(), Site::new(""));
    drop((certify(&site, "own"), certify(&site, "other")));
    let port = postgres.listen_with_tls(&site, "own");
    let serve = |host: &str, mode: &str, trusted: &str| {
        let mut command = Server::command(&site);
        let url = format!("postgres://checkrein@{host}:{port}/postgres?sslmode={mode}");
        command.env("CHECKREIN_ADMIN_TOKEN", ADMIN).env("CHECKREIN_DATABASE_URL", url);
        command.env("SSL_CERT_FILE", site.path(trusted));
        command
    };
    let server = Server::spawn(&mut serve("127.0.0.1", "require", "own.crt"));
    assert_eq!(server.shell(&server.session(json!({})).0, "ls")["decision"], "ALLOW");
    for (host, mode, trusted, words) in [
        ("127.0.0.1", "require", "other.crt", "invalid peer certificate"),
        ("localhost", "require", "own.crt", "not valid for name"),
        ("127.0.0.1", "disable", "own.crt", "no encryption"),
    ] {
        finish(&mut serve(host, mode, trusted), "").failed(words);
    }
}
