//! Three teams on two replicas, from a first sign-in to a restored backup.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::export::assert_exported;
use super::teams::drain_pool;
use super::{budget, log_in};
use crate::support::balancer::in_turn;
use crate::support::browser::Browser;
use crate::support::clis::shell;
use crate::support::harness::{Site, eventually, finish, text};
use crate::support::postgres::Postgres;
use crate::support::provider::{ANSWER, COST_PER_REPLY, Provider};
use crate::support::receiver::Receiver;
use crate::support::screen::Screen;
use crate::support::server::{ADMIN, Server};

const ANN: &str = "ann@example.com";
const LEA: &str = "lea@example.com";
const IDA: &str = "ida@example.com";
const EVE: &str = "eve@example.com";

const TEAMS: &str = "teams:
  payments:
    groups: [payments]
    admin_groups: [payments-leads]
    policies:
      second_person: {handler: safety.ask_on_os_tools, approvers: {team_admins: [payments]}}
      pool: {handler: cost.team_period_cost_budget, factory_params: {period: month, max_cost_usd: 500}}
";

/// Starts Claude Code on a task, and gives the id of its question once that is on the screen.
#[track_caller]
fn deploy(laptop: &Site, server: &Server) -> (Screen, String) {
    let screen = Screen::start(laptop, &["claude", "Deploy it."]);
    screen.until("waits for an admin of payments");
    (screen, text(&server.question()["id"]))
}

#[test]
#[ignore = "needs PostgreSQL, claude-code, setsid, bubblewrap, Chromium, Node.js, and playwright-core and oidc-provider in NODE_PATH"]
fn a_company_runs_on_two_replicas() {
    let (site, laptop, postgres) = (Site::new(""), Site::new(""), Postgres::new());
    let (provider, collector) =
        (Provider::start(vec![shell("claude-code", "touch deployed")]), Receiver::start());
    let accounts = json!({ANN: ["payments"], LEA: ["payments-leads"], IDA: ["it"], EVE: ["sales"]});
    let mut browser = Browser::start(&site, accounts);
    let (oidc, otlp) = (browser.settings(), &collector.url);
    let settings =
        format!("server: {{oidc: {{{oidc}, admin_groups: [it]}}, otlp: {{endpoint: '{otlp}'}}}}");
    site.write("c.yaml", provider.config("anthropic") + TEAMS + &settings);
    let replicas = [postgres.replica(&site), postgres.replica(&site)];
    let ([one, two], (url, _balancer)) = (&replicas, in_turn(&replicas));
    browser.register(&url);
    let first_day = text(&one.get("/v1/report")["since"]);

    // What one replica is told of a team, the other enforces.
    one.ok(ADMIN, "POST /v1/teams", json!({"name": "search", "members": ["bob", "cy"]}));
    one.ok(ADMIN, "POST /v1/teams/search/policies", budget(0.06));
    two.ok(
        ADMIN,
        "POST /v1/teams",
        json!({"name": "interns", "members": ["dee"], "models": ["m1"]}),
    );
    two.ok(ADMIN, "POST /v1/teams/interns/policies", budget(5.0));
    let [bob, cy, dee] = ["bob", "cy", "dee"].map(|user| one.key(user, "user"));
    assert_eq!(["claude-opus-4-5", "m1"].map(|model| one.chat(&dee, model, "Hi.")), [402, 200]);
    drain_pool([one, two], "search", [&bob, &cy], 0.06);

    assert!(browser.act("signIn", &[EVE, "/"]).contains("in no team or group"));
    let login = log_in(&laptop, &[&url], |code| {
        browser.act("signIn", &[ANN, "/login"]);
        browser.act("enterCode", &[ANN, code]);
    });
    login.noted("billed to payments");
    let (screen, question) = deploy(&laptop, two);
    assert!(laptop.read("work/deployed").is_none());
    laptop.command(&["approvals", "accept", &question]).failed("an admin of payments");
    browser.act("signIn", &[LEA, &format!("/approvals/{question}")]);
    browser.act("approve", &[LEA, "The window is open."]);
    screen.until(ANSWER);
    screen.press_until("\x04\x04", "the summary", |text| text.contains("\nsession "));
    assert_eq!(screen.end().0, Some(0));
    assert!(
        laptop.read("work/deployed").is_some()
            && provider.results()[0].contains("The window is open.")
    );

    // She is removed while her next run waits for an answer.
    std::fs::remove_file(laptop.path("work/deployed")).unwrap();
    let (screen, question) = deploy(&laptop, one);
    browser.act("signIn", &[IDA, "/"]);
    browser.act("remove", &[IDA, ANN]);
    assert!(screen.end().0 != Some(0) && laptop.read("work/deployed").is_none());
    assert_eq!(two.get(&format!("/v1/approvals/{question}"))["status"], "withdrawn");
    assert!(browser.act("read", &[ANN, "/"]).contains("Sign in to Checkrein"));
    assert!(browser.act("signIn", &[ANN, "/"]).contains("has been removed"));

    let path = format!("/v1/report?since={first_day}&by=team");
    let (report, replies) = (two.get(&path), provider.requests().len() as u64);
    let total = &report["total"];
    assert_eq!(
        json!([total["input_tokens"], total["output_tokens"], total["approved"]]),
        json!([replies * 1000, replies * 100, 1])
    );
    assert!(
        (total["priced_usd"].as_f64().unwrap() - replies as f64 * COST_PER_REPLY).abs() < 1e-12,
        "{total}"
    );
    // Ann's withdrawn action may be denied once she is in no team, which gives a row with none.
    let teams = |csv: String| {
        let names = csv.lines().skip(1).map(|line| line.split('"').nth(1).unwrap().to_owned());
        Vec::from_iter(names.filter(|name| !name.is_empty()))
    };
    assert_eq!(
        teams(browser.act("downloadReport", &[IDA, &first_day])),
        ["interns", "payments", "search", "search"]
    );
    assert_eq!(teams(browser.act("downloadReport", &[LEA, &first_day])), ["payments"]);
    assert_exported(&collector, one);

    let store = |on: &Postgres, action| {
        finish(
            site.checkrein(&["store", action, "../backup.db"])
                .env("CHECKREIN_DATABASE_URL", on.url()),
            "",
        )
    };
    let (is_done, busy) = (AtomicBool::new(false), one.session(json!({"user": "dee"})).0);
    let made = std::thread::scope(|scope| {
        for server in &replicas {
            let (is_done, busy) = (&is_done, &busy);
            scope.spawn(move || {
                while !is_done.load(Ordering::SeqCst) {
                    server.shell(busy, "ls");
                }
            });
        }
        eventually(|| one.get(&format!("/v1/audit?session={busy}"))["data"].get(10).cloned());
        let made = store(&postgres, "backup");
        is_done.store(true, Ordering::SeqCst);
        made
    });
    made.said("The trail is whole");
    drop((replicas, postgres));

    let fresh = Postgres::new();
    store(&fresh, "restore").said("The trail is whole");
    let server = fresh.replica(&site);
    for team in ["interns", "payments", "search"] {
        let of_team = |report: &Value| {
            report["rows"].as_array().unwrap().iter().find(|it| it["team"] == team).unwrap()["cost_usd"].clone()
        };
        assert_eq!(of_team(&server.get(&path)), of_team(&report));
    }
    assert_eq!(
        [server.chat(&dee, "claude-opus-4-5", "Hi."), server.chat(&dee, "m1", "Hi.")],
        [402, 200]
    );
    let users = server.ok(ADMIN, "GET /v1/users", Value::Null)["data"].take();
    assert!(
        users
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["name"] == ANN && it["removed_at"].is_string()),
        "{users}"
    );
}
