//! Who may answer a question, and what the trail says of it.

use serde_json::{Value, json};

use super::open;
use crate::support::builtin_agent::shell;
use crate::support::harness::{Ran, Site, assert_in_order, assert_says, text};
use crate::support::server::{ADMIN, Server};
use crate::support::team::Team;

const TEAMS: &str =
    "teams: {payments: {members: [ann, bob], admins: [lea]}, security: {members: [sam, ann]}}";

fn asking(keys: &str) -> String {
    format!("{{handler: safety.ask_on_os_tools, {keys}}}")
}

#[test]
fn only_those_whom_the_entry_names_can_accept() {
    for (keys, expected) in [
        ("", "ann lea admin"),
        ("allow_self_approval: false", "lea admin"),
        ("approvers: {users: [BOB]}", "bob admin"),
        ("approvers: {teams: [security]}", "sam admin"),
        ("approvers: {teams: [security]}, allow_self_approval: true", "ann sam admin"),
        ("approvers: {team_admins: [payments]}", "lea admin"),
    ] {
        let site = Site::new(&format!("{TEAMS}\npolicies: {{ask: {}}}", asking(keys)));
        let server = Server::start(&site);
        let accepts = |(user, role): &(&str, &str)| {
            let key = if *role == "admin" { ADMIN.into() } else { server.key(user, role) };
            let question = server.shell(&server.session(json!({"user": "ann"})).0, "ls");
            let id = text(&question["approval_id"]);
            let listed = server.ok(&key, "GET /v1/approvals", Value::Null)["data"].take();
            let is_offered = listed
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["id"] == id && it["can_accept"] == true);
            let (code, _) =
                server.call(&key, &format!("POST /v1/approvals/{id}"), json!({"action": "accept"}));
            assert_eq!(is_offered, code == 200, "{keys}: {user} {role}");
            is_offered
        };
        let people = ["ann", "bob", "lea", "sam"]
            .into_iter()
            .flat_map(|user| ["user", "agent", "auditor"].map(|role| (user, role)));
        let accepted = people.chain([("admin", "admin")]).filter(accepts).map(|(user, _)| user);
        assert_eq!(Vec::from_iter(accepted).join(" "), expected, "{keys}");
    }
}

#[test]
fn an_admin_cannot_accept_their_own_question_where_that_is_forbidden() {
    let site = Site::new(&format!("policies: {{ask: {}}}", asking("allow_self_approval: false")));
    let server = Server::start(&site);
    let [key, other] = ["ann", "ANN"].map(|user| server.key(user, "admin"));
    let id = text(&server.shell(&open(&server, &key, json!({})), "ls")["approval_id"]);
    let (code, refusal) =
        server.call(&other, &format!("POST /v1/approvals/{id}"), json!({"action": "accept"}));
    assert!(
        code == 403 && refusal.to_string().contains("other than the session's user"),
        "{refusal}"
    );
    assert_eq!(server.answer(&key, &id, "decline")["decision"], "DENY");
}

#[test]
fn one_approver_does_not_answer_for_anothers_policy() {
    let [first, second] =
        ["lea", "sam"].map(|user| asking(&format!("approvers: {{users: [{user}]}}")));
    let site = Site::new(&format!("policies: {{first: {first}, second: {second}}}"));
    let server = Server::start(&site);
    let session = server.session(json!({"user": "ann"})).0;
    let mut answer = server.shell(&session, "ls");
    for user in ["lea", "sam"] {
        assert_eq!(answer["decision"], "ASK", "{answer}");
        answer = server.answer(&server.key(user, "user"), &text(&answer["approval_id"]), "accept");
    }
    assert_eq!(answer["decision"], "ALLOW", "{answer}");
}

#[test]
fn the_model_reads_each_reason_and_the_trail_says_who_answered_what() {
    let policies = format!("policies: {{ask: {}}}", asking("approvers: {users: [lea]}"));
    let team = Team::new(vec![shell("touch yes"), shell("touch no")], &policies);
    let (run, server) = (team.start(&[]), &team.server);
    let lea = server.key("lea", "user");
    for (action, message) in [("accept", "Only this one."), ("decline", "Not on a Friday.")] {
        let route = format!("POST /v1/approvals/{}", text(&server.question()["id"]));
        server.ok(&lea, &route, json!({"action": action, "message": message}));
    }
    Ran::of(run).ended(0, "completed");
    assert_eq!(
        ["yes", "no"].map(|it| team.laptop.read(&format!("work/{it}")).is_some()),
        [true, false]
    );
    let results = team.provider.results();
    assert!(
        results[0].contains("Only this one.") && results[1].contains("Not on a Friday."),
        "{results:?}"
    );

    let trail = team.ann(&["audit", "list", "--order", "asc", "--phase", "change"]);
    assert_in_order(
        &trail.stdout,
        [
            "APPROVE",
            "lea approved",
            "touch yes",
            "for ann, once.",
            "was let run",
            "DECLINE",
            "lea declined",
            "touch no",
            "It did not run.",
        ],
    );
    let denials = server.get("/v1/audit?decision=DENY")["data"].take();
    assert_eq!(json!([denials[0]["phase"], denials[1]]), json!(["tool_call", null]));
    let records = server.get("/v1/audit?phase=change&user=lea&order=asc")["data"].take();
    let outcomes =
        records.as_array().unwrap().iter().map(|it| json!([it["decision"], it["approved"]]));
    assert_eq!(
        json!(Vec::from_iter(outcomes)),
        json!([["ALLOW", true], ["ALLOW", true], ["DENY", false]])
    );
}

#[test]
fn the_trail_says_for_how_long_and_whether_the_action_was_denied_after_all() {
    let site = Site::new(&format!("policies: {{ask: {}}}", asking("")));
    let server = Server::start(&site);
    let session = server.session(json!({})).0;
    let id = text(&server.shell(&session, "make")["approval_id"]);
    server.ok(
        ADMIN,
        "POST /v1/policies",
        json!({"handler": "access.commands", "factory_params": {"deny": ["make"]}}),
    );
    server.ok(
        ADMIN,
        &format!("POST /v1/approvals/{id}"),
        json!({"action": "accept", "scope": "session"}),
    );
    let records = server.get(&format!("/v1/audit?phase=change&session={session}"))["data"].take();
    assert_says(&records[0], "did not run, although admin approved");
    assert_says(&records[1], "for the rest of the session");
}
