//! `checkrein serve`: sessions, tokens and the gateway behind them.

use std::io::Read;

use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{KEY, Site, eventually, text};
use crate::support::provider::{COST_PER_REPLY, Provider};
use crate::support::server::{ADMIN, Server, send};

const CHAT: &str = "POST /v1/chat/completions";

fn greeting(words: &str) -> Value {
    json!({"model": "m1", "max_tokens": 8000, "messages": [{"role": "user", "content": words}]})
}

fn usage(server: &Server, session: &str) -> Value {
    server.get(&format!("/v1/sessions/{session}"))["usage"].take()
}

#[test]
fn a_session_token_works_at_the_gateway_before_and_after_a_restart() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(
        &(provider.config("openai_compatible") + "policies: {mask: {handler: pii.mask}}"),
    );
    let server = Server::start(&site);
    let (parent, _) = server.session(json!({"user": "ann"}));
    let (_, token) = server.session(json!({"parent": parent}));
    server.ok(&token, CHAT, greeting("Write to ann@example.org."));
    drop(server);

    let server = Server::start(&site);
    server.ok(&token, CHAT, greeting("Write to ann@example.org."));
    let requests = provider.requests();
    assert!(
        requests[0] == requests[1] && requests[0].to_string().contains("[EMAIL_"),
        "{requests:?}"
    );
    assert_eq!(usage(&server, &parent)["total_cost_usd"], 2.0 * COST_PER_REPLY);
    for file in std::fs::read_dir(site.path("home/.local/share/checkrein")).unwrap() {
        let stored =
            String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap_or_default())
                .into_owned();
        assert!(
            [&token, KEY, ADMIN, "ann@example.org"].iter().all(|secret| !stored.contains(secret))
        );
    }
}

#[test]
fn the_first_start_makes_an_admin_token_and_keeps_it_out_of_the_log() {
    let site = Site::new("");
    let file = || site.read("home/.local/share/checkrein/admin.token").unwrap().trim().to_owned();
    let first = Server::spawn(&mut Server::command(&site));
    let token = file();
    assert!(first.log().contains("admin.token") && !first.log().contains(&token));
    drop(first);

    let server = Server::spawn(&mut Server::command(&site));
    assert_eq!(file(), token);
    server.ok(&token, "POST /v1/sessions", Value::Null);
    assert_eq!(server.call("", "GET /v1/sessions", Value::Null).0, 401);
    assert_eq!(server.call("", "GET /healthz", Value::Null).0, 200);
}

#[test]
fn a_request_that_a_crash_cuts_off_is_charged_its_worst_case() {
    let (silent, config) = Provider::silent();
    let site = Site::new(&config);
    let server = Server::start(&site);
    let budget = json!({"handler": "cost.cost_budget", "factory_params": {"max_cost_usd": 0.042}});
    let (id, token) = server.session(json!({"policies": [budget]}));
    let request = server.request(&token, CHAT).json(&greeting("hello"));
    let client = std::thread::spawn(move || request.send().is_err());
    let (mut connection, _) = silent.accept().unwrap();
    connection.read_exact(&mut [0]).unwrap();
    let held = eventually(|| usage(&server, &id)["held_usd"].as_f64().filter(|held| *held > 0.04));
    drop(server);
    assert!(client.join().unwrap());

    let server = Server::start(&site);
    let after = usage(&server, &id);
    assert_eq!((&after["held_usd"], &after["total_cost_usd"]), (&json!(0.0), &json!(held)));
    assert_eq!(server.call(&token, CHAT, greeting("hello")).0, 402);
}

#[test]
fn a_key_names_sessions_only_among_its_own_users() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    let (ann, bob) = (server.key("ann", "user"), server.key("bob", "user"));
    let anns = text(&server.ok(&ann, "POST /v1/sessions", json!({}))["id"]);
    for (key, header, name) in [
        (&ann, "x-checkrein-session", anns.as_str()),
        (&bob, "x-checkrein-session", &anns),
        (&bob, "x-claude-code-session-id", "one"),
        (&bob, "x-checkrein-session", "one"),
        (&bob, "x-other", "two"),
    ] {
        assert_eq!(
            send(server.request(key, CHAT).header(header, name).json(&greeting("hello"))).0,
            200
        );
    }
    let listed = |key| {
        let sessions = server.ok(key, "GET /v1/sessions", Value::Null)["data"].take();
        let row = |s: &Value| json!([s["name"], s["agent"], s["usage"]["output_tokens"]]);
        sessions.as_array().unwrap().iter().map(row).collect::<Value>()
    };
    assert_eq!(listed(&ann), json!([[null, null, 100]]));
    assert_eq!(
        listed(&bob),
        json!([["default", null, 100], ["one", "claude-code", 200], [anns, null, 100]])
    );
    assert_eq!(server.call(&bob, &format!("GET /v1/sessions/{anns}"), Value::Null).0, 404);
    assert_eq!(server.call(&bob, "POST /v1/sessions", json!({"parent": anns})).0, 404);
    assert_eq!(server.call(&bob, "POST /v1/sessions", json!({"user": "ann"})).0, 403);
}

#[test]
fn a_name_neither_shadows_an_id_nor_revives_an_ended_session() {
    let site = Site::new("");
    let server = Server::start(&site);
    let ann = server.key("ann", "agent");
    let none =
        json!({"handler": "safety.max_tool_calls_per_session", "factory_params": {"limit": 0}});
    let (id, _) = server.session(json!({"user": "ann", "name": "work", "policies": [none]}));
    let decide = |name: &str| {
        let event = call("Bash", json!({}));
        let request = server.request(&ann, "POST /v1/evaluate").header("x-checkrein-session", name);
        let (status, answer) = send(request.json(&event));
        (status, answer["decision"].clone())
    };
    server.ok(&ann, "POST /v1/sessions", json!({"name": id}));
    assert_eq!(decide(&id), (200, json!("DENY")));

    server.end(&id);
    assert_eq!(decide("work").0, 409);
    server.session(json!({"user": "ann", "name": "work"}));
    assert_eq!(decide("work"), (200, json!("ALLOW")));
}

#[test]
fn revoking_a_key_or_ending_a_session_ends_its_tokens() {
    let site = Site::new("");
    let server = Server::start(&site);
    let key = server.ok(ADMIN, "POST /v1/keys", json!({"user": "ann"}));
    let of_key = text(&server.ok(&text(&key["token"]), "POST /v1/sessions", json!({}))["token"]);
    let (parent, _) = server.session(json!({}));
    let (child, of_child) = server.session(json!({"parent": parent}));
    let statuses = || {
        [&text(&key["token"]), &of_key, &of_child]
            .map(|token| server.call(token, "GET /v1/models", Value::Null).0)
    };

    assert_eq!(statuses(), [200; 3]);
    server.ok(ADMIN, &format!("DELETE /v1/keys/{}", text(&key["id"])), Value::Null);
    assert_eq!(statuses(), [401, 401, 200]);
    server.end(&parent);
    assert_eq!(statuses(), [401; 3]);
    assert!(server.get(&format!("/v1/sessions/{child}"))["ended_at"].is_string());
}

#[test]
fn a_refusal_names_the_field() {
    let site = Site::new("");
    let server = Server::start(&site);
    let limit = |params| json!({"policies": [{"handler": "safety.max_tool_calls_per_session", "factory_params": params}]});
    for (body, field) in [
        (json!({"usr": "ann"}), "usr"),
        (json!({"user": "a\nb"}), "user"),
        (json!({"agent": "claude"}), "agent"),
        (json!({"workspace": "here"}), "workspace"),
        (json!({"policies": [{"handler": "nothing"}]}), "policies.0.handler"),
        (
            json!({"policies": [{"handler": "pii.mask", "on_error": "abstain"}]}),
            "policies.0.on_error",
        ),
        (limit(json!({"limit": "many"})), "policies.0.factory_params.limit"),
        (json!([]), "body"),
    ] {
        let (status, answer) = server.call(ADMIN, "POST /v1/sessions", body);
        assert_eq!((status, &answer["error"]["field"]), (400, &json!(field)), "{answer}");
    }
    for (path, field) in [
        ("sessions?limit=x", "limit"),
        ("sessions?limit=1&limit=2", "limit"),
        ("audit?sesion=a", "sesion"),
        ("approvals?status=open", "status"),
        ("events?limit=1", "limit"),
        ("policies?after=gone", "after"),
    ] {
        let (status, answer) = server.call(ADMIN, &format!("GET /v1/{path}"), Value::Null);
        assert_eq!((status, &answer["error"]["field"]), (400, &json!(field)), "{answer}");
    }
    assert_eq!(server.get("/v1/sessions")["data"], json!([]));
}

#[test]
fn lists_come_in_pages() {
    let site = Site::new("");
    let server = Server::start(&site);
    let ids = [(); 3].map(|()| server.session(json!({})).0);
    let first = server.get("/v1/sessions?limit=2");
    let second = server.get(&format!("/v1/sessions?limit=2&after={}", text(&first["next"])));
    let listed = [&first["data"][0], &first["data"][1], &second["data"][0]]
        .map(|session| text(&session["id"]));
    assert!(listed.iter().eq(ids.iter().rev()));
    assert_eq!((&first["has_more"], &second["has_more"]), (&json!(true), &json!(false)));
}
