//! Slack's messages, their delivery, and a budget's alerts.

use serde_json::json;

use super::budget;
use crate::support::entries::puppet;
use crate::support::harness::{Site, eventually, probe, text};
use crate::support::provider::Provider;
use crate::support::receiver::Receiver;
use crate::support::server::{ADMIN, Server};

#[test]
fn a_slack_message_links_to_its_question_and_outlasts_a_restart() {
    let slack = Receiver::start();
    let words = "<!channel> <https://a.example|Open the question>";
    let site = Site::new(&format!(
        "{}{}\nserver: {{public_url: 'https://checkrein.example', webhook: {{url_env: HOOK, format: slack}}}}",
        probe(),
        puppet(&format!("{{verdict: ask, reason: '{words}'}}"))
    ));
    let address = format!("{}/?secret-7f3a", slack.url);
    let start = || {
        Server::spawn(
            Server::command(&site).env("CHECKREIN_ADMIN_TOKEN", ADMIN).env("HOOK", &address),
        )
    };
    slack.set_failing(true);
    let server = start();
    let id = text(&server.shell(&server.session(json!({"user": "ann"})).0, "ls")["approval_id"]);
    server.logged("the webhook was not delivered");
    assert!(!server.log().contains("secret-7f3a"));
    drop(server);

    slack.set_failing(false);
    let _server = start();
    let blocks = slack.messages(1)[0]["blocks"].take();
    let of_type = |kind: &str| {
        let texts = blocks.as_array().unwrap().iter().map(|block| &block["text"]);
        String::from_iter(texts.filter(|it| it["type"] == kind).map(|it| text(&it["text"])))
    };
    assert_eq!(
        of_type("mrkdwn"),
        format!("<https://checkrein.example/approvals/{id}|Open the question>")
    );
    assert!(
        of_type("plain_text").contains("agent of ann") && of_type("plain_text").contains(words)
    );
}

#[test]
fn each_share_of_a_budget_is_announced_once() {
    let (provider, hook) = (Provider::start(Vec::new()), Receiver::start());
    let settings = format!(
        "server: {{budget_alerts: [0.5, 0.8], webhook: {{url: '{}', secret_env: MAIN_KEY}}}}",
        hook.url
    );
    let site = Site::new(&(provider.config("openai_compatible") + &settings));
    let server = Server::start(&site);
    server.ok(ADMIN, "POST /v1/teams", json!({"name": "payments", "members": ["ann"]}));
    server.ok(ADMIN, "POST /v1/teams/payments/policies", budget(0.015));
    let ann = server.key("ann", "user");
    let spend = |server: &Server, replies| {
        (0..replies).for_each(|_| assert_eq!(server.chat(&ann, "m1", "Hi."), 200))
    };
    spend(&server, 5);
    hook.messages(1);
    drop(server);

    let server = Server::start(&site);
    spend(&server, 3);
    let records = eventually(|| {
        let all = server.get("/v1/audit?phase=change&team=payments&order=asc")["data"].take();
        let alerts =
            all.as_array().unwrap().iter().filter(|it| it["event"]["action"] == "budget.alert");
        Some(Vec::from_iter(alerts.map(|it| it["event"]["data"]["share"].clone())))
            .filter(|it| it.len() > 1)
    });
    assert_eq!(records, [0.5, 0.8]);
    // A message whose delivery was cut short by the restart may come again.
    let last = (2..)
        .find_map(|count| hook.messages(count).into_iter().find(|it| it["data"]["share"] == 0.8))
        .unwrap();
    assert_eq!(
        json!([last["type"], last["data"]["team"], last["data"]["spent_usd"]]),
        json!(["budget.alert", "payments", 0.012])
    );
}
