//! A team's rules, models and budget, and who manages them.

use serde_json::{Value, json};

use super::{budget, open, status};
use crate::support::entries::ASK;
use crate::support::harness::{Site, assert_says, text};
use crate::support::provider::{COST_PER_REPLY, Provider};
use crate::support::server::{ADMIN, Server, names, send};

fn denying(name: &str, command: &str) -> Value {
    json!({"name": name, "handler": "access.commands", "factory_params": {"deny": [command]}})
}

#[test]
fn a_member_obeys_each_of_their_teams_between_the_agents_level_and_the_servers() {
    let site = Site::new(&format!(
        "policies: {{last: {deny}}}\nteams: {{search: {{members: [' ANN '], policies: {{no_make: {deny}}}}}}}",
        deny = json!({"handler": "access.commands", "factory_params": {"deny": ["make"]}})
    ));
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let (earlier, bobs) = (open(&server, &ann, json!({})), open(&server, &bob, json!({})));
    server.cli(&site, &["teams", "add", "payments", "--members", "Ann"]).said("payments");
    server.ok(ADMIN, "POST /v1/teams/payments/policies", denying("no_curl", "curl"));

    let decided = |server: &Server, session: &str, command| {
        let answer = server.shell(session, command);
        json!([answer["decision"], answer["policy"], answer["level"]])
    };
    let child = open(&server, &ann, json!({"parent": earlier}));
    let for_search = open(&server, &ann, json!({"team": "Search"}));
    drop(server);
    let server = Server::start(&site);
    for session in [&earlier, &child, &for_search, &open(&server, &ann, json!({}))] {
        assert_eq!(decided(&server, session, "curl a"), json!(["DENY", "no_curl", "team"]));
        assert_eq!(decided(&server, session, "make"), json!(["DENY", "no_make", "team"]));
    }
    assert_eq!(decided(&server, &bobs, "make"), json!(["DENY", "last", "server"]));
    assert_eq!(server.shell(&bobs, "curl a")["decision"], "ALLOW");
    assert_eq!(server.get(&format!("/v1/sessions/{for_search}"))["team"], "search");
    let (code, refusal) = server.call(&bob, "POST /v1/sessions", json!({"team": "payments"}));
    assert_eq!((code, &refusal["error"]["field"]), (400, &json!("team")));

    server.cli(&site, &["teams", "leave", "payments", "ann"]).said("payments");
    assert_eq!(server.shell(&for_search, "curl a")["decision"], "ALLOW");
    assert_eq!(server.call(ADMIN, "PATCH /v1/teams/search", json!({"members": []})).0, 409);
    assert_eq!(server.call(ADMIN, "POST /v1/teams", json!({"name": "Payments "})).0, 409);
    server.cli(&site, &["teams", "policies", "search"]).said("no_make");
}

#[test]
fn a_team_is_limited_to_its_models_whatever_a_member_sends() {
    let provider = Provider::start(Vec::new());
    let teams =
        "teams: {cheap: {members: [ann], models: [claude-haiku-*]}, free: {members: [ann, bob]}}";
    let site = Site::new(&(provider.config("openai_compatible") + teams));
    let server = Server::start(&site);
    let [ann, agent] = ["user", "agent"].map(|role| server.key("Ann", role));
    let chat =
        json!({"model": "claude-opus-4-5", "messages": [{"role": "user", "content": "Hi."}]});
    for key in [&ann, &agent] {
        let request = || server.request(key, "POST /v1/chat/completions").json(&chat);
        for request in [request(), request().header("x-checkrein-team", "free")] {
            let (code, answer) = send(request);
            assert!(code == 402 && answer.to_string().contains("claude-haiku-*"), "{answer}");
        }
    }
    assert_eq!(provider.requests(), [Value::Null; 0]);
    assert_eq!(server.chat(&ann, "main/claude-haiku-4-5", "Hi."), 200);
    assert_eq!(server.chat(&server.key("bob", "user"), "claude-opus-4-5", "Hi."), 200);
}

/// Two members send at once, each to one of the servers, until they are refused.
pub fn drain_pool(servers: [&Server; 2], team: &str, keys: [&str; 2], cap: f64) {
    std::thread::scope(|scope| {
        for turn in 0..8 {
            scope.spawn(move || {
                let server = servers[turn % 2];
                let opened = server.ok(keys[turn / 4], "POST /v1/sessions", json!({"team": team}));
                // A budget is hard only if the input is no larger than its estimate.
                let words = |n| format!("{n}{}", " word".repeat(1500));
                let sent = (0..100).map(|n| server.chat(&text(&opened["token"]), "m1", &words(n)));
                assert!(sent.take_while(|code| *code == 200).count() < 100);
            });
        }
    });
    let report = servers[0].get(&format!("/v1/report?since=2020-01-01&team={team}"));
    let spent = report["total"]["cost_usd"].as_f64().unwrap();
    assert!(spent > cap - 3.0 * COST_PER_REPLY && spent <= cap, "{spent}");
}

#[test]
fn members_share_one_pool_and_another_team_keeps_its_own() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    for (name, members) in [("payments", ["ann", "bob"]), ("search", ["bob", "cy"])] {
        server.ok(ADMIN, "POST /v1/teams", json!({"name": name, "members": members}));
        server.ok(ADMIN, &format!("POST /v1/teams/{name}/policies"), budget(0.03));
    }
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let sent =
        (0..100).take_while(|n| server.chat([&ann, &bob][n % 2], "m1", &n.to_string()) == 200);
    assert_eq!(sent.count(), 20);
    assert_eq!([&ann, &bob].map(|key| server.chat(key, "m1", "More.")), [402, 402]);

    let other = server.ok(&bob, "POST /v1/sessions", json!({"team": "search"}));
    assert_eq!(server.chat(&text(&other["token"]), "m1", "More."), 200);
    drain_pool([&server; 2], "search", [&bob, &server.key("cy", "user")], 0.03);
}

#[test]
fn a_rule_reads_the_users_teams() {
    let expression = "'contractors' in event.context.actor.teams && event.context.actor.team == 'apps' ? {'result': 'DENY', 'reason': 'Not for contractors.'} : {'result': 'ALLOW'}";
    let rule = json!({"handler": "cel.cel_policy", "factory_params": {"expression": expression}});
    let site = Site::new(&format!(
        "policies: {{rule: {rule}}}\nteams: {{contractors: {{members: [ann]}}, apps: {{members: [ann, bob]}}}}"
    ));
    let server = Server::start(&site);
    let answer = |user| server.shell(&server.session(json!({"user": user})).0, "ls");
    assert_says(&answer("ann"), "Not for contractors.");
    assert_eq!(["bob", "cy"].map(|user| answer(user)["decision"].take()), ["ALLOW", "ALLOW"]);
}

#[test]
fn a_teams_admin_manages_that_team_and_cannot_lift_what_the_servers_admin_set() {
    let site = Site::new("");
    let server = Server::start(&site);
    server.ok(
        ADMIN,
        "POST /v1/teams",
        json!({"name": "payments", "members": ["ann"], "admins": ["lea"]}),
    );
    server.ok(ADMIN, "POST /v1/teams", json!({"name": "search", "members": ["bob"]}));
    let [ann, lea] = ["ann", "lea"].map(|user| server.key(user, "user"));
    let (team, policies) = ("/v1/teams/payments", "/v1/teams/payments/policies");
    let set = text(&server.ok(ADMIN, &format!("POST {policies}"), budget(100.0))["id"]);
    let own = text(&server.ok(&lea, &format!("POST {policies}"), denying("own", "make"))["id"]);
    assert_eq!(
        names(&server.ok(&ann, &format!("GET {policies}"), Value::Null)["data"]),
        ["pool", "own"]
    );

    let change = |key: &str, keys: Value| server.call(key, &format!("PATCH {team}"), keys).0;
    assert_eq!(change(&lea, json!({"members": ["ann", "cy"]})), 200);
    server.key("boss", "admin");
    server.session(json!({"user": "solo"}));
    server.key("gone", "user");
    server.ok(ADMIN, "DELETE /v1/users/gone", Value::Null);
    for outsider in ["Boss", "SOLO", "gone", "admin"] {
        assert_eq!(change(&lea, json!({"members": ["ann", "cy", outsider]})), 403, "{outsider}");
    }
    for refused in [
        json!({"members": ["ann", "cy", "bob"]}),
        json!({"members": ["cy"]}),
        json!({"admins": ["lea", "ann"]}),
        json!({"groups": ["everyone"]}),
    ] {
        assert_eq!(change(&lea, refused.clone()), 403, "{refused}");
    }
    assert_eq!(change(&ann, json!({"members": ["ann", "cy", "dee"]})), 403);
    assert_eq!(status(&server, &lea, &format!("DELETE {policies}/{set}")), 403);
    assert_eq!(
        server.call(&lea, &format!("PATCH {policies}/{set}"), json!({"enabled": false})).0,
        403
    );
    assert_eq!(status(&server, &ann, &format!("DELETE {policies}/{own}")), 403);
    assert_eq!(
        status(&server, &server.key("lea", "agent"), &format!("DELETE {policies}/{own}")),
        403
    );
    assert_eq!(status(&server, &lea, &format!("DELETE {policies}/{own}")), 200);

    // She reads a member's session and can end it, but cannot act in it.
    let session = format!("/v1/sessions/{}", open(&server, &ann, json!({})));
    let event = json!({"event": {"type": "request", "data": "Hello."}});
    assert_eq!(server.call(&lea, &format!("POST {session}/evaluate"), event).0, 403);
    assert_eq!(
        ["GET", "DELETE"].map(|it| status(&server, &lea, &format!("{it} {session}"))),
        [200, 200]
    );
}

#[test]
fn a_teams_admin_cannot_undo_the_servers_admin_or_stop_a_start() {
    let teams = |policies: &str| {
        format!("{ASK}\nteams: {{filed: {{admins: [lea], policies: {{{policies}}}}}}}")
    };
    let site = Site::new(&teams(""));
    let server = Server::start(&site);
    server.ok(
        ADMIN,
        "POST /v1/teams",
        json!({"name": "ops", "members": ["ann"], "admins": ["lea"]}),
    );
    let lea = server.key("lea", "user");
    assert_eq!(server.call(&lea, "PATCH /v1/teams/ops", json!({"members": []})).0, 403);

    let id = text(&server.ok(&lea, "POST /v1/teams/ops/policies", budget(9000.0))["id"]);
    let change =
        |key: &str| server.call(key, &format!("PATCH /v1/teams/ops/policies/{id}"), budget(1.0)).0;
    assert_eq!([&lea, ADMIN, &lea].map(change), [200, 200, 403]);
    assert_eq!(
        server.call(&lea, "POST /v1/teams/ops/policies", denying("team.models", "make")).0,
        409
    );

    server.ok(&lea, "POST /v1/teams/filed/policies", denying("rule", "make"));
    drop(server);
    site.write("c.yaml", teams("rule: {handler: access.commands, factory_params: {deny: [curl]}}"));
    let server = Server::start(&site);
    let session = open(&server, &lea, json!({}));
    assert_eq!(
        ["make", "curl a"].map(|it| server.shell(&session, it)["policy"].take()),
        ["rule", "rule"]
    );
}

#[test]
fn a_teams_admin_cannot_draw_another_teams_work_to_themselves_by_asking_about_it() {
    let site = Site::new(
        "preset: none\nteams: {payments: {members: [ann], admins: [lea]}, search: {members: [ann], admins: [sue]}}",
    );
    let server = Server::start(&site);
    let [ann, lea, sue] = ["ann", "lea", "sue"].map(|user| server.key(user, "user"));
    let peek =
        json!({"handler": "safety.ask_on_os_tools", "approvers": {"team_admins": ["search"]}});
    server.ok(&sue, "POST /v1/teams/search/policies", peek);
    for (team, expected) in [
        ("payments", [json!(false), json!(true), Value::Null]),
        ("search", [json!(false), Value::Null, json!(true)]),
    ] {
        let question = server.shell(&open(&server, &ann, json!({"team": team})), "ls");
        let route = format!("GET /v1/approvals/{}", text(&question["approval_id"]));
        assert_eq!(
            [&ann, &lea, &sue]
                .map(|key| server.call(key, &route, Value::Null).1["can_accept"].clone()),
            expected
        );
    }
}

#[test]
fn a_keys_requests_follow_the_team_that_they_name_and_their_user_to_a_new_one() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    for (name, admin) in [("apps", "lea"), ("search", "sue")] {
        server.ok(
            ADMIN,
            "POST /v1/teams",
            json!({"name": name, "members": ["ann"], "admins": [admin]}),
        );
    }
    let [ann, lea, sue] = ["ann", "lea", "sue"].map(|user| server.key(user, "user"));
    let chat = |team: &str, session: &str| {
        let request =
            server.request(&ann, "POST /v1/chat/completions").header("x-checkrein-team", team);
        let body = json!({"model": "m1", "messages": [{"role": "user", "content": "Hi."}]});
        send(request.header("x-checkrein-session", session).json(&body)).0
    };
    assert_eq!(
        [
            chat("", ""),
            chat("Search", ""),
            chat("none", ""),
            chat("", "own"),
            chat("search", "own")
        ],
        [200, 200, 400, 200, 400]
    );
    let own = format!("/v1/sessions/{}", text(&server.get("/v1/sessions")["data"][0]["id"]));
    server.ok(ADMIN, "PATCH /v1/teams/apps", json!({"members": []}));
    assert_eq!([chat("", ""), chat("", "own")], [200, 200]);
    let rows = server.get("/v1/report?since=2020-01-01&by=team")["rows"].take();
    assert_eq!(json!([rows[0]["input_tokens"], rows[1]["input_tokens"]]), json!([2000, 3000]));
    assert_eq!([&lea, &sue].map(|key| status(&server, key, &format!("DELETE {own}"))), [403, 200]);
}

#[test]
fn a_list_of_models_with_no_value_is_refused() {
    Site::new("teams:\n  apps:\n    models:\n").invoke("check", &[], "").refused("models");
}

#[test]
fn a_lasting_yes_from_another_teams_admin_does_not_stand_in_for_a_teams_own_approvers() {
    let site = Site::new(
        "preset: none\nteams: {payments: {members: [ann], admins: [lea]}, search: {members: [ann], admins: [sue]}}",
    );
    let server = Server::start(&site);
    let [ann, lea, sue] = ["ann", "lea", "sue"].map(|user| server.key(user, "user"));
    let rule =
        json!({"handler": "safety.ask_on_os_tools", "approvers": {"team_admins": ["search"]}});
    server.ok(&sue, "POST /v1/teams/search/policies", rule);
    let make = |team| {
        server.shell(&open(&server, &ann, json!({"team": team, "workspace": "/work"})), "make")
    };
    let route = format!("POST /v1/approvals/{}", text(&make("payments")["approval_id"]));
    server.ok(&lea, &route, json!({"action": "accept", "scope": "always"}));
    assert_eq!(["payments", "search"].map(|team| make(team)["decision"].take()), ["ALLOW", "ASK"]);
}
