//! Every route of the served OpenAPI document, with every kind of token.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::belongings::Belongings;
use crate::support::harness::{Site, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

const ADMINS: &[&str] = &["admin"];
const PEOPLE: &[&str] = &["admin", "user"];
const MEMBERS: &[&str] = &["admin", "user", "agent"];
const ACTORS: &[&str] = &["admin", "user", "agent", "session"];
const MONITORS: &[&str] = &["admin", "metrics"];
const OPEN: &[&str] = &[];

/// Who may call each route. A new route fails the test until it is here.
const ROUTES: &[(&str, &[&str])] = &[
    ("GET /healthz", OPEN),
    ("GET /settings/policies", OPEN),
    ("GET /metrics", MONITORS),
    ("GET /openapi.json", MEMBERS),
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
    ("GET /v1/agents", MEMBERS),
    ("GET /v1/agents/{name}", ADMINS),
    ("GET /v1/agents/{name}/edits", PEOPLE),
    ("PUT /v1/agents/{name}/edits", ADMINS),
    ("GET /v1/providers", ADMINS),
    ("PUT /v1/providers/{id}/edits", ADMINS),
    ("POST /v1/module-preview", ADMINS),
    ("POST /v1/module-backtest", ADMINS),
    ("GET /v1/overview", PEOPLE),
    ("GET /v1/sign-in", PEOPLE),
    ("POST /v1/sign-in", PEOPLE),
    ("DELETE /v1/sign-in", PEOPLE),
    ("GET /v1/sessions/{id}/chart", PEOPLE),
    ("POST /v1/sessions/{id}/policy-draft", PEOPLE),
    ("GET /v1/approvals/{id}/text", MEMBERS),
    ("GET /v1/approvals", MEMBERS),
    ("GET /v1/approvals/{id}", MEMBERS),
    ("POST /v1/approvals/{id}", MEMBERS),
    ("GET /v1/standing-approvals", PEOPLE),
    ("DELETE /v1/standing-approvals/{id}", PEOPLE),
    ("GET /v1/audit", PEOPLE),
    ("GET /v1/audit/verify", ADMINS),
    ("GET /v1/config", ADMINS),
    ("POST /v1/config/reload", ADMINS),
    ("POST /v1/evaluate", MEMBERS),
    ("GET /v1/events", MEMBERS),
    ("GET /v1/keys", ADMINS),
    ("POST /v1/keys", ADMINS),
    ("DELETE /v1/keys/{id}", ADMINS),
    ("GET /v1/modules", ADMINS),
    ("POST /v1/modules", ADMINS),
    ("GET /v1/modules/{digest}", ADMINS),
    ("DELETE /v1/modules/{digest}", ADMINS),
    ("POST /v1/modules/{digest}/activate", ADMINS),
    ("GET /v1/policies", PEOPLE),
    ("POST /v1/policies", ADMINS),
    ("GET /v1/policies/{id}", PEOPLE),
    ("PATCH /v1/policies/{id}", ADMINS),
    ("DELETE /v1/policies/{id}", ADMINS),
    ("GET /v1/policy-registry", MEMBERS),
    ("GET /v1/shadow-report", ADMINS),
    ("GET /v1/sessions", MEMBERS),
    ("POST /v1/sessions", MEMBERS),
    ("GET /v1/sessions/{id}", MEMBERS),
    ("DELETE /v1/sessions/{id}", PEOPLE),
    ("POST /v1/sessions/{id}/evaluate", ACTORS),
    ("GET /v1/sessions/{id}/policies", MEMBERS),
    ("POST /v1/sessions/{id}/policies", PEOPLE),
    ("GET /v1/sessions/{id}/policies/{policy_id}", MEMBERS),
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

#[test]
fn every_route_admits_the_roles_of_its_class_and_no_other_token() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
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
                _ if class.is_empty() => &[200],
                None => &[401],
                Some(role) if !class.contains(&role) => &[403],
                // It gets this for any id but its own, so it learns nothing.
                Some("session") if is_on_belongings(route) && !owns => &[403],
                _ if is_on_belongings(route) && !owns => &[404],
                // The scripted model's answer names no handler.
                _ if route.ends_with("policy-draft") => &[409],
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
