//! Reports, in the API and the command.

use serde_json::{Value, json};

use crate::support::harness::{Site, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

const CONFIG: &str = "teams: {payments: {members: [ann, bob], admins: [lea]}}
policies:
  ask: {handler: safety.ask_on_os_tools}
  deny: {handler: access.commands, factory_params: {deny: [make]}}
";

/// The rows of a report, each as its name and some of its figures.
fn rows(server: &Server, key: &str, by: &str, figures: &[&str]) -> Value {
    let report = server.ok(key, &format!("GET /v1/report?since=2020-01-01&by={by}"), Value::Null);
    let row =
        |row: &Value| Value::from_iter([by].iter().chain(figures).map(|key| row[key].clone()));
    report["rows"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn spend_denials_and_approvals_are_summed_by_each_key_for_what_the_caller_may_read() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&(provider.config("openai_compatible") + CONFIG));
    let server = Server::start(&site);
    for (user, agent, workspace, replies) in
        [("ann", "codex", "/shop", 3), ("bob", "pi", "/shop", 2), ("cy", "pi", "/blog", 1)]
    {
        let (session, token) =
            server.session(json!({"user": user, "agent": agent, "workspace": workspace}));
        (0..replies).for_each(|n| assert_eq!(server.chat(&token, "m1", &n.to_string()), 200));
        server.shell(&session, "make");
        let action = if user == "bob" { "decline" } else { "accept" };
        server.answer(ADMIN, &text(&server.shell(&session, "ls")["approval_id"]), action);
    }
    let all = ["cost_usd", "input_tokens", "denials", "questions", "approved", "declined"];
    assert_eq!(
        rows(&server, ADMIN, "team", &all),
        json!([[null, 0.0015, 1000, 1, 1, 1, 0], ["payments", 0.0075, 5000, 3, 2, 1, 1]])
    );
    let cost = |key: &str, by| rows(&server, key, by, &["cost_usd"]);
    assert_eq!(cost(ADMIN, "agent"), json!([["codex", 0.0045], ["pi", 0.0045]]));
    assert_eq!(cost(ADMIN, "project"), json!([["/blog", 0.0015], ["/shop", 0.0075]]));
    assert_eq!(cost(&server.key("lea", "user"), "user"), json!([["ann", 0.0045], ["bob", 0.003]]));
    assert_eq!(cost(&server.key("bob", "user"), "user"), json!([["bob", 0.003]]));

    assert_eq!(server.chat(&server.key("cy", "user"), "unheard-of-9", "Hi."), 200);
    let total = server.get("/v1/report?since=2020-01-01")["total"].take();
    let [whole, priced, assumed] =
        ["cost_usd", "priced_usd", "assumed_usd"].map(|key| total[key].as_f64().unwrap());
    assert!(
        priced == 0.009 && assumed > 0.0 && (whole - priced - assumed).abs() < 1e-12,
        "{total}"
    );
    let by_model = rows(&server, ADMIN, "model", &["priced_usd", "assumed_usd"]);
    assert!(
        by_model
            .as_array()
            .unwrap()
            .ends_with(&[json!(["m1", 0.009, 0.0]), json!(["unheard-of-9", 0.0, assumed])]),
        "{by_model}"
    );

    assert_eq!(server.get("/v1/report?month=2020-02")["rows"], json!([]));
    server.cli(&site, &["report", "--since", "2020-01-01", "--by", "team"]).said("payments");
    server.cli(&site, &["report", "--by", "teem"]).failed("Did you mean `team`?");
    server.cli(&site, &["report", "--month", "March"]).failed("2026-03");
}

#[test]
fn a_name_stays_text_in_a_spreadsheet() {
    let site = Site::new(CONFIG);
    let server = Server::start(&site);
    for user in ["=1+1", "@SUM(A1)", "-2", "a\"b", "a;=1", "007"] {
        server.shell(&server.session(json!({"user": user})).0, "make");
    }
    let csv =
        server.cli(&site, &["report", "--since", "2020-01-01", "--by", "user", "--csv"]).stdout;
    let names = Vec::from_iter(csv.lines().map(|line| line.split(',').next().unwrap()));
    let expected = ["user", "'-2", "'007", "'=1+1", "'@SUM(A1)", "a\"\"b", "a;'=1"];
    assert_eq!(names, expected.map(|it| format!("\"{it}\"")));
    assert_eq!(server.get("/v1/report.csv?since=2020-01-01&by=user"), csv);
}

#[test]
fn the_audit_commands_read_the_server_that_is_named() {
    let (site, laptop) = (Site::new(CONFIG), Site::new(""));
    let server = Server::start(&site);
    let session = server.session(json!({"user": "ann"})).0;
    server.shell(&session, "make");
    server.cli(&laptop, &["audit", "list", "--team", "payments"]).said(&session);
    server.cli(&laptop, &["audit", "verify"]).said("The trail is whole");
    server.cli(&laptop, &["audit", "prune", "--keep-days", "1"]).refused("prunes its own trail");
    assert!(!laptop.path("home/.local/share/checkrein/checkrein.db").exists());
}
