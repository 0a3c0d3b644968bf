//! Every route of the served OpenAPI document, with every kind of token.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::belongings::Belongings;
use crate::support::harness::{Site, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server, send};

const ADMINS: &[&str] = &["admin"];
const PEOPLE: &[&str] = &["admin", "user"];
const MEMBERS: &[&str] = &["admin", "user", "agent"];
const READERS_OF_ALL: &[&str] = &["admin", "auditor"];
const READERS: &[&str] = &["admin", "user", "auditor"];
const ALL_READERS: &[&str] = &["admin", "user", "agent", "auditor"];
const ACTORS: &[&str] = &["admin", "user", "agent", "session"];
const MONITORS: &[&str] = &["admin", "auditor", "metrics"];
const OPEN: &[&str] = &[];

/// Who may call each route. A new route fails the test until it is here.
const ROUTES: &[(&str, &[&str])] = &[
    ("GET /healthz", OPEN),
    ("GET /settings/policies", OPEN),
    ("GET /metrics", MONITORS),
    ("GET /openapi.json", ALL_READERS),
    ("POST /v1/chat/completions", ACTORS),
    ("POST /v1/messages", ACTORS),
    ("POST /v1/messages/count_tokens", ACTORS),
    ("POST /v1/responses", ACTORS),
    ("POST /v1/responses/input_tokens", ACTORS),
    ("POST /v1/responses/compact", ACTORS),
    ("POST /v1beta/models/{id}:generateContent", ACTORS),
    ("POST /v1beta/models/{id}:streamGenerateContent", ACTORS),
    ("POST /v1beta/models/{id}:countTokens", ACTORS),
    ("GET /v1/models", ACTORS),
    ("GET /v1/models/{id}", ACTORS),
    ("GET /v1/agents", ALL_READERS),
    ("GET /v1/agents/{name}", READERS_OF_ALL),
    ("GET /v1/agents/{name}/edits", READERS),
    ("PUT /v1/agents/{name}/edits", ADMINS),
    ("GET /v1/providers", READERS_OF_ALL),
    ("PUT /v1/providers/{id}/edits", ADMINS),
    ("POST /v1/module-preview", ADMINS),
    ("POST /v1/module-backtest", ADMINS),
    ("GET /v1/overview", READERS),
    ("GET /v1/sign-in", READERS),
    ("POST /v1/sign-in", READERS),
    ("DELETE /v1/sign-in", READERS),
    ("GET /v1/sessions/{id}/chart", READERS),
    ("POST /v1/sessions/{id}/policy-draft", PEOPLE),
    ("GET /v1/approvals/{id}/text", ALL_READERS),
    ("GET /v1/approvals", ALL_READERS),
    ("GET /v1/approvals/{id}", ALL_READERS),
    ("POST /v1/approvals/{id}", MEMBERS),
    ("GET /v1/standing-approvals", READERS),
    ("DELETE /v1/standing-approvals/{id}", PEOPLE),
    ("GET /v1/audit", READERS),
    ("GET /v1/audit/verify", READERS_OF_ALL),
    ("GET /v1/config", READERS_OF_ALL),
    ("POST /v1/config/reload", ADMINS),
    ("POST /v1/evaluate", MEMBERS),
    ("GET /v1/events", ALL_READERS),
    ("GET /v1/keys", READERS_OF_ALL),
    ("POST /v1/keys", ADMINS),
    ("DELETE /v1/keys/{id}", ADMINS),
    ("GET /v1/oidc", OPEN),
    ("POST /v1/oidc", OPEN),
    ("POST /v1/oidc/finish", OPEN),
    ("POST /v1/logins", OPEN),
    ("POST /v1/logins/key", OPEN),
    ("POST /v1/logins/approve", READERS),
    ("DELETE /v1/logins/current", READERS),
    ("GET /v1/users", READERS_OF_ALL),
    ("POST /v1/users", ADMINS),
    ("DELETE /v1/users/{name}", ADMINS),
    ("GET /v1/teams", READERS),
    ("POST /v1/teams", ADMINS),
    ("GET /v1/teams/{name}", READERS),
    ("PATCH /v1/teams/{name}", PEOPLE),
    ("DELETE /v1/teams/{name}", ADMINS),
    ("GET /v1/teams/{name}/policies", READERS),
    ("POST /v1/teams/{name}/policies", PEOPLE),
    ("GET /v1/teams/{name}/policies/{id}", READERS),
    ("PATCH /v1/teams/{name}/policies/{id}", PEOPLE),
    ("DELETE /v1/teams/{name}/policies/{id}", PEOPLE),
    ("GET /v1/report", READERS),
    ("GET /v1/report.csv", READERS),
    ("GET /v1/modules", READERS_OF_ALL),
    ("POST /v1/modules", ADMINS),
    ("GET /v1/modules/{digest}", READERS_OF_ALL),
    ("DELETE /v1/modules/{digest}", ADMINS),
    ("POST /v1/modules/{digest}/activate", ADMINS),
    ("GET /v1/policies", READERS),
    ("POST /v1/policies", ADMINS),
    ("GET /v1/policies/{id}", READERS),
    ("PATCH /v1/policies/{id}", ADMINS),
    ("DELETE /v1/policies/{id}", ADMINS),
    ("GET /v1/policy-registry", ALL_READERS),
    ("GET /v1/shadow-report", READERS_OF_ALL),
    ("GET /v1/sessions", ALL_READERS),
    ("POST /v1/sessions", MEMBERS),
    ("GET /v1/sessions/{id}", ALL_READERS),
    ("DELETE /v1/sessions/{id}", PEOPLE),
    ("POST /v1/sessions/{id}/evaluate", ACTORS),
    ("GET /v1/sessions/{id}/policies", ALL_READERS),
    ("POST /v1/sessions/{id}/policies", PEOPLE),
    ("GET /v1/sessions/{id}/policies/{policy_id}", ALL_READERS),
    ("PATCH /v1/sessions/{id}/policies/{policy_id}", PEOPLE),
    ("DELETE /v1/sessions/{id}/policies/{policy_id}", PEOPLE),
    ("GET /v1/sessions/{id}/run", PEOPLE),
    ("POST /v1/sessions/{id}/run", PEOPLE),
    ("POST /v1/sessions/{id}/run/conceal", PEOPLE),
    ("POST /v1/sessions/{id}/run/files", PEOPLE),
    ("POST /v1/sessions/{id}/run/mcp", PEOPLE),
    ("POST /v1/sessions/{id}/run/remind", PEOPLE),
    ("POST /v1/sessions/{id}/run/request", PEOPLE),
    ("POST /v1/sessions/{id}/run/network", PEOPLE),
    ("POST /v1/sessions/{id}/run/permit", PEOPLE),
    ("POST /v1/sessions/{id}/run/prompt", PEOPLE),
    ("POST /v1/sessions/{id}/run/typed", PEOPLE),
    ("POST /v1/sessions/{id}/run/settle", PEOPLE),
    ("POST /v1/sessions/{id}/run/start", PEOPLE),
    ("POST /v1/sessions/{id}/run/turn/end", PEOPLE),
    ("POST /v1/sessions/{id}/run/turn/start", PEOPLE),
];

fn is_on_belongings(route: &str) -> bool {
    route.contains("sessions/{id}") || route.contains("/approvals/{id}")
}

/// A body that is sound, for the routes that take a user's ids.
fn body(route: &str) -> Value {
    match route {
        "POST /v1/logins/key" => json!({"secret": "made-up"}),
        "POST /v1/oidc/finish" => json!({"secret": "made-up", "state": "a", "code": "b"}),
        "POST /v1/teams/{name}/policies" => json!({"handler": "safety.ask_on_os_tools"}),
        "POST /v1/approvals/{id}" => json!({"action": "decline"}),
        "POST /v1/sessions/{id}/run/typed" => json!({"digest": "00"}),
        "POST /v1/sessions/{id}/evaluate" => json!({"event": {"type": "request", "data": "hello"}}),
        "POST /v1/sessions/{id}/policies" => {
            json!({"name": "more", "handler": "safety.ask_on_os_tools"})
        }
        "POST /v1/sessions/{id}/run" => json!({"wires": ["chat"]}),
        "POST /v1/sessions/{id}/run/conceal"
        | "POST /v1/sessions/{id}/run/remind"
        | "POST /v1/sessions/{id}/run/prompt"
        | "POST /v1/sessions/{id}/policy-draft" => {
            json!({"text": "hello"})
        }
        "POST /v1/sessions/{id}/run/files" => {
            json!({"event": {"type": "file_change", "data": {"changes": []}}})
        }
        "POST /v1/sessions/{id}/run/mcp" => json!({"type": "notice", "body": {}}),
        "POST /v1/sessions/{id}/run/request" => {
            json!({"event": {"type": "http_request", "data": {"host": "a.example", "port": 443, "method": "GET", "path": "/"}}})
        }
        "POST /v1/sessions/{id}/run/permit" => json!({"name": "shell", "arguments": {}}),
        "POST /v1/sessions/{id}/run/network" => json!({"host": "a.example", "port": 443}),
        "POST /v1/sessions/{id}/run/start" => {
            json!({"event": {"type": "agent_start", "data": {"name": "sys_agent_start", "arguments": {"sandbox": {}}}}})
        }
        _ => json!({}),
    }
}

/// Ann and Lea, its admin, are in one team. Bob and Lou are in another.
fn add_teams(server: &Server) {
    for (name, member, admin) in [("payments", "ann", "lea"), ("search", "bob", "lou")] {
        let team = json!({"name": name, "members": [member], "admins": [admin]});
        server.ok(ADMIN, "POST /v1/teams", team);
    }
}

#[test]
fn every_route_admits_the_roles_of_its_class_and_no_other_token() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    add_teams(&server);
    let documented = server.operations().into_iter().map(|(route, operation)| {
        (route, operation["x-roles"].as_array().into_iter().flatten().map(text).collect::<Vec<_>>())
    });
    let classed: BTreeMap<_, _> = ROUTES.iter().copied().collect();
    let mut faults = Vec::new();
    let documented: BTreeMap<_, _> = documented.collect();
    for (route, roles) in &documented {
        if classed.get(route.as_str()).is_none_or(|class| class != roles) {
            faults.push(format!("{route} is documented for {roles:?}"));
        }
    }
    let unknown = classed.keys().filter(|route| !documented.contains_key(**route));
    faults.extend(unknown.map(|route| format!("{route} is not documented")));

    let revoked = server.ok(ADMIN, "POST /v1/keys", json!({"user": "eve", "role": "admin"}));
    server.ok(ADMIN, &format!("DELETE /v1/keys/{}", text(&revoked["id"])), Value::Null);
    let [ann, agent, metrics] = ["user", "agent", "metrics"].map(|role| server.key("ann", role));
    let [bob, bobs_agent] = ["user", "agent"].map(|role| server.key("bob", role));
    let (other_lead, auditor) = (server.key("lou", "user"), server.key("aud", "auditor"));
    let (bobs_session, anns_other) = (Belongings::of(&server, &bob), Belongings::of(&server, &ann));
    // The bearer, their role, whether the ids are theirs, and their token if it is not the session's.
    let bearers = [
        ("no token", None, false, Some("")),
        ("a wrong token", None, false, Some("wrong")),
        ("a revoked key", None, false, revoked["token"].as_str()),
        ("the admin", Some("admin"), true, Some(ADMIN)),
        ("the user", Some("user"), true, Some(&ann)),
        ("their agent", Some("agent"), true, Some(&agent)),
        ("the session", Some("session"), true, None),
        ("a scraper", Some("metrics"), false, Some(&metrics)),
        ("an auditor", Some("auditor"), true, Some(&auditor)),
        ("another team's admin", Some("user"), false, Some(&other_lead)),
        ("another user", Some("user"), false, Some(&bob)),
        ("another's agent", Some("agent"), false, Some(&bobs_agent)),
        ("another's session", Some("session"), false, Some(&bobs_session.token)),
        ("a sibling session", Some("session"), false, Some(&anns_other.token)),
    ];
    let mut anns = Belongings::of(&server, &ann);
    for (route, class) in classed {
        for (bearer, role, owns, token) in bearers {
            let mut request =
                server.request(token.unwrap_or(&anns.token), &anns.fill(route)).json(&body(route));
            if token == Some("") {
                let (client, built) = request.build_split();
                let mut built = built.unwrap();
                built.headers_mut().remove("authorization");
                request = reqwest::blocking::RequestBuilder::from_parts(client, built);
            }
            let status = request.send().unwrap().status().as_u16();
            let expected: &[u16] = match role {
                // This server has no identity provider.
                _ if route.starts_with("POST /v1/oidc") => &[409],
                _ if class.is_empty() => &[200],
                None => &[401],
                Some(role) if !class.contains(&role) => &[403],
                // It gets this for any id but its own, so it learns nothing.
                Some("session") if is_on_belongings(route) && !owns => &[403],
                _ if is_on_belongings(route) && !owns => &[404],
                // The scripted model's answer names no handler.
                _ if route.ends_with("policy-draft") => &[409],
                // None of these keys is from a login.
                _ if route.ends_with("logins/current") => &[409],
                _ if is_on_belongings(route) => &[200],
                _ if route.ends_with(":countTokens") => &[200],
                // The id is made up, or the body is empty.
                _ if route.contains('{') => &[400, 404],
                _ if route.starts_with("POST") => &[200, 400],
                _ => &[200],
            };
            if !expected.contains(&status) {
                faults.push(format!("{route} with {bearer}: {status}, not {expected:?}"));
            }
            if status == 200 && is_on_belongings(route) && !route.starts_with("GET") {
                anns = Belongings::of(&server, &ann);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_list_shows_a_user_what_is_another_users() {
    let site = Site::new("");
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let Belongings { session, .. } = Belongings::of(&server, &ann);
    let is_list = |route: &&str| {
        route.starts_with("GET") && !route.contains('{') && *route != "GET /v1/events"
    };
    let showing = |key: &str, query: &str| {
        let shows = |route: &&str| {
            let (status, answer) = server.call(key, &format!("{route}{query}"), Value::Null);
            status == 200 && answer.to_string().contains(&session)
        };
        ROUTES.iter().map(|(route, _)| *route).filter(is_list).filter(shows).collect::<Vec<_>>()
    };
    let [approvals, audit, sessions] = ["GET /v1/approvals", "GET /v1/audit", "GET /v1/sessions"];
    for (query, lists) in [
        ("", &[approvals, audit, sessions][..]),
        ("?user=ann", &[audit, sessions]),
        (&format!("?session={session}"), &[approvals, audit]),
    ] {
        assert_eq!(showing(&ann, query), lists);
        assert_eq!(showing(&bob, query), [""; 0]);
    }
}

#[test]
fn nobody_reads_or_changes_what_is_another_teams() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    add_teams(&server);
    let [ann, lea, bob, lou] = ["ann", "lea", "bob", "lou"].map(|user| server.key(user, "user"));
    let rule = json!({"name": "rule_7f3a", "handler": "access.commands", "factory_params": {"deny": ["make"]}});
    let policy = text(&server.ok(&lea, "POST /v1/teams/payments/policies", rule)["id"]);
    let anns = Belongings::of(&server, &ann);
    assert_eq!(server.chat(&anns.token, "m1", "Hello."), 200);
    let marks = ["payments", "\"ann\"", "\"lea\"", "rule_7f3a", &anns.session, &anns.approval];
    let state = || {
        let session = format!("sessions/{}", anns.session);
        let approval = format!("approvals/{}", anns.approval);
        ["teams/payments", "teams/payments/policies", &session, &approval, "audit?team=payments"]
            .map(|it| server.get(&format!("/v1/{it}")))
    };
    let before = state();

    // Each route is tried with the team's ids, and each list with its names as well.
    let marked_answers = |token: &str, only_reads: bool| {
        let mut marked = Vec::new();
        let routes = ROUTES.iter().map(|(route, _)| *route).filter(|it| *it != "GET /v1/events");
        for route in routes.filter(|route| route.starts_with("GET") || !only_reads) {
            let filled = route
                .replace("teams/{name}/policies/{id}", &format!("teams/{{name}}/policies/{policy}"))
                .replace("teams/{name}", "teams/payments")
                .replace("users/{name}", "users/ann");
            let queries =
                ["", "?team=payments", "?user=ann", &format!("?session={}", anns.session)];
            for query in &queries[..if route.starts_with("GET") { 4 } else { 1 }] {
                let request = server.request(token, &(anns.fill(&filled) + query));
                let (status, answer) =
                    send(request.header("x-checkrein-team", "payments").json(&body(route)));
                let answer = answer.as_str().map_or_else(|| answer.to_string(), String::from);
                if status == 200 && marks.iter().any(|mark| answer.contains(mark)) {
                    marked.push(route);
                }
            }
        }
        marked.dedup();
        marked
    };
    let [agent, scraper] = ["agent", "metrics"].map(|role| server.key("lou", role));
    let session = text(&server.ok(&lou, "POST /v1/sessions", Value::Null)["token"]);
    for outsider in [&bob, &lou, &agent, &session, &server.key("nobody", "user")] {
        assert_eq!(marked_answers(outsider, false), [""; 0]);
    }
    assert_eq!(marked_answers(&scraper, false), ["GET /metrics"]);

    let seen = marked_answers(&lea, true);
    for route in ["approvals", "audit", "sessions/{id}", "teams", "report", "report.csv"] {
        assert!(seen.contains(&&*format!("GET /v1/{route}")), "{route} is not in {seen:?}");
    }
    let audited = marked_answers(&server.key("aud", "auditor"), false);
    let unaudited = Vec::from_iter(seen.into_iter().filter(|route| !audited.contains(route)));
    assert_eq!(unaudited, ["GET /v1/sign-in"]);
    assert_eq!(state(), before);
}

#[test]
fn a_standing_approval_is_listed_and_revoked_only_by_its_user_or_an_admin() {
    let site = Site::new("policies:\n  ask: {handler: safety.ask_on_os_tools}\n");
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let session = text(&server.ok(&ann, "POST /v1/sessions", json!({"workspace": "/work"}))["id"]);
    let question = text(&server.shell(&session, "ls")["approval_id"]);
    let for_good = json!({"action": "accept", "scope": "always"});
    server.ok(&ann, &format!("POST /v1/approvals/{question}"), for_good);

    let status = |key: &str, route: &str| server.call(key, route, Value::Null).0;
    let listed =
        |key: &str| server.ok(key, "GET /v1/standing-approvals", Value::Null)["data"].take();
    let revoke = format!("DELETE /v1/standing-approvals/{}", text(&listed(&ann)[0]["id"]));
    assert_eq!(listed(&bob), json!([]));
    assert_eq!(status(&bob, "GET /v1/standing-approvals?user=ann"), 403);
    assert_eq!(status(&bob, &revoke), 404);
    assert_eq!(status(&bob, &format!("{revoke}?user=ann")), 403);
    assert_eq!(listed(&ann)[0]["workspace"], "/work");

    assert_eq!(status(ADMIN, &format!("{revoke}?user=ann")), 200);
    assert_eq!(listed(&ann), json!([]));
}
