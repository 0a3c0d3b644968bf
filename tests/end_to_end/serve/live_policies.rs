//! The three levels of a running server.

use serde_json::{Value, json};

use crate::support::entries::limit;
use crate::support::events::call;
use crate::support::harness::{Site, probe, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server, names};

const SHELL: &str = "policies: {shell: {handler: safety.ask_on_os_tools}}";

#[test]
fn a_server_policy_changes_live_and_keeps_its_count_through_a_restart() {
    let site = Site::new("");
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    let omnigents = json!({"name": "calls", "function": {
        "path": "omnigent.policies.builtins.safety.max_tool_calls_per_session", "arguments": {"limit": 1}
    }});
    let added = server.ok(ADMIN, "POST /v1/policies", omnigents);
    assert_eq!(
        (&added["factory_params"], &added["mode"]),
        (&json!({"limit": 1}), &json!("enforce"))
    );
    let path = format!("/v1/policies/{}", text(&added["id"]));
    assert_eq!(server.get(&path), added);
    for (patch, decisions) in [
        (json!({}), ["ALLOW", "DENY"]),
        (json!({"enabled": false}), ["ALLOW", "ALLOW"]),
        (json!({"enabled": true, "name": "renamed"}), ["DENY", "DENY"]),
        (json!({"mode": "shadow"}), ["ALLOW", "ALLOW"]),
        (json!({"mode": null, "factory_params": {"limit": 2}}), ["ALLOW", "DENY"]),
    ] {
        server.ok(ADMIN, &format!("PATCH {path}"), patch.clone());
        assert_eq!(
            decisions.map(|_| server.shell(&session, "ls")["decision"].take()),
            decisions,
            "{patch}"
        );
    }
    drop(server);

    let server = Server::start(&site);
    assert_eq!(server.shell(&session, "ls")["policy"], "renamed");
    server.ok(ADMIN, &format!("DELETE {path}"), Value::Null);
    assert_eq!(server.shell(&session, "ls")["decision"], "ALLOW");
    assert_eq!(server.call(ADMIN, &format!("GET {path}"), Value::Null).0, 404);
    let actions = site
        .query("SELECT DISTINCT event ->> 'action' FROM audit WHERE phase = 'change' ORDER BY 1");
    assert_eq!(actions, ["policy.added", "policy.changed", "policy.removed"]);
}

#[test]
fn a_bad_edit_names_its_field_and_changes_nothing() {
    let site = Site::new(SHELL);
    let server = Server::start(&site);
    server.ok(ADMIN, "POST /v1/policies", limit("a", 5));
    let id = text(&server.ok(ADMIN, "POST /v1/policies", limit("b", 5))["id"]);
    let (patch, before) = (format!("PATCH /v1/policies/{id}"), server.get("/v1/policies"));
    for (route, body, status, field) in [
        ("POST /v1/policies", limit("a", 1), 409, "name"),
        ("POST /v1/policies", limit("shell", 1), 409, "name"),
        ("POST /v1/policies", json!({"handler": "safety.nope"}), 400, "handler"),
        (
            &patch,
            json!({"name": "c", "factory_params": {"limit": "x"}}),
            400,
            "factory_params.limit",
        ),
        (&patch, json!({"handler": "pii.mask"}), 400, "factory_params.limit"),
        (&patch, json!({"name": "a"}), 409, "name"),
        (&patch, json!({"position": 0}), 400, "position"),
        (&patch, json!({"position": 3}), 400, "position"),
        (&patch, json!({"enabld": false}), 400, "enabld"),
    ] {
        let (found, answer) = server.call(ADMIN, route, body);
        assert_eq!((found, answer["error"]["field"].as_str()), (status, Some(field)), "{answer}");
    }
    let of_the_file = format!("DELETE /v1/policies/{}", text(&before["data"][0]["id"]));
    assert_eq!(server.call(ADMIN, &of_the_file, Value::Null).1["error"]["code"], "read_only");
    assert_eq!(server.get("/v1/policies"), before);

    server.ok(ADMIN, &patch, json!({"position": 1}));
    assert_eq!(names(&server.get("/v1/policies")["data"]), ["shell", "b", "a"]);
    let shown = server.ok(&server.key("ann", "user"), "GET /v1/policies", Value::Null);
    assert_eq!(
        (&shown["data"][1]["name"], &shown["data"][1]["factory_params"]),
        (&json!("b"), &Value::Null)
    );
}

#[test]
fn a_user_edits_their_own_policies_and_cannot_get_ahead_of_an_admins() {
    let site = Site::new("");
    let server = Server::start(&site);
    let (ann, (session, token)) =
        (server.key("ann", "user"), server.session(json!({"user": "ann"})));
    let path = format!("/v1/sessions/{session}/policies");
    let post = format!("POST {path}");
    let anything =
        json!({"name": "own", "handler": "access.commands", "factory_params": {"allow": ["ls"]}});
    let own = text(&server.ok(&ann, &post, anything)["id"]);
    let locked = text(
        &server.ok(ADMIN, &post, json!({"name": "ask", "handler": "safety.ask_on_os_tools"}))["id"],
    );
    assert_eq!(names(&server.get(&path)["data"]), ["ask", "own"]);

    for (token, route, body, status) in [
        (&ann, format!("PATCH {path}/{own}"), json!({"position": 0}), 400),
        (&ann, format!("PATCH {path}/{own}"), json!({"on_error": "abstain"}), 400),
        (&ann, format!("PATCH {path}/{locked}"), json!({"enabled": false}), 403),
        (&ann, format!("DELETE {path}/{locked}"), Value::Null, 403),
        (&ann, "POST /v1/policies".into(), limit("x", 1), 403),
        (&server.key("bob", "user"), post.clone(), limit("x", 1), 404),
        (&server.key("ann", "agent"), post.clone(), limit("x", 1), 403),
        (&token, format!("DELETE {path}/{own}"), Value::Null, 403),
    ] {
        assert_eq!(server.call(token, &route, body).0, status, "{route}");
    }
    assert_eq!(server.shell(&session, "ls")["decision"], "ASK");
    server.ok(ADMIN, &format!("DELETE {path}/{locked}"), Value::Null);
    assert_eq!(server.shell(&session, "ls")["decision"], "ALLOW");
    server.ok(&ann, &format!("DELETE {path}/{own}"), Value::Null);
    assert_eq!(server.get(&path)["data"], json!([]));
}

#[test]
fn a_users_policy_cannot_set_a_label_that_an_admin_relies_on() {
    let site = Site::new(&(probe() + "labels: {declared: always}"));
    let server = Server::start(&site);
    let ask = json!({"handler": "safety.ask_on_os_tools", "condition": {"read": "always"}});
    for label in ["declared", "read"] {
        let (session, _) = server.session(json!({"user": "ann", "policies": [ask]}));
        let relabel = json!({"handler": "test.puppet", "factory_params": {"rules": [{"label": [label, "never"]}]}});
        let route = format!("POST /v1/sessions/{session}/policies");
        server.ok(&server.key("ann", "user"), &route, relabel);
        let reason = text(&server.shell(&session, "ls")["reason"]);
        assert!(reason.contains(&format!("cannot set the label `{label}`")), "{reason}");
    }
}

#[test]
fn only_an_admin_attaches_a_masker_and_an_agent_key_attaches_nothing() {
    let site = Site::new("");
    let server = Server::start(&site);
    let (ann, agent) = (server.key("ann", "user"), server.key("ann", "agent"));
    let (session, _) = server.session(json!({"user": "ann"}));
    let (add, mask) =
        (format!("POST /v1/sessions/{session}/policies"), json!({"handler": "pii.mask"}));
    let own = text(&server.ok(&ann, &add, json!({"handler": "safety.ask_on_os_tools"}))["id"]);
    let change = format!("PATCH /v1/sessions/{session}/policies/{own}");
    for (token, route, body, refusal) in [
        (&ann, add.as_str(), mask.clone(), (400, "handler")),
        (&ann, &change, mask.clone(), (400, "handler")),
        (&ann, "POST /v1/sessions", json!({"policies": [mask]}), (400, "policies.0.handler")),
        (&agent, "POST /v1/sessions", json!({"policies": [limit("x", 1)]}), (403, "policies")),
    ] {
        let (status, answer) = server.call(token, route, body);
        assert_eq!((status, text(&answer["error"]["field"]).as_str()), refusal, "{answer}");
    }
    server.ok(ADMIN, &add, mask);
}

#[test]
fn a_masker_added_to_a_live_session_masks_its_history_and_nothing_is_counted_again() {
    let provider = Provider::start(Vec::new());
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    let (session, token) = server.session(json!({}));
    let mut messages = vec![json!({"role": "user", "content": "Write to ann@example.org."})];
    let chat = |messages: &[Value]| {
        let body = json!({"model": "m1", "messages": messages});
        server.ok(&token, "POST /v1/chat/completions", body)["choices"][0]["message"].take()
    };
    messages.extend([chat(&messages), json!({"role": "user", "content": "Go on."})]);
    server.ok(
        ADMIN,
        &format!("POST /v1/sessions/{session}/policies"),
        json!({"handler": "pii.mask"}),
    );
    chat(&messages);

    let sent: Vec<String> = provider.requests().iter().map(Value::to_string).collect();
    assert!(sent[0].contains("ann@example.org"));
    assert!(sent[1].contains("[EMAIL_") && !sent[1].contains("ann@example.org"), "{}", sent[1]);
    assert_eq!(site.query("SELECT digest FROM audit WHERE phase = 'request'").len(), 2);
}

#[test]
fn a_named_agent_config_is_laid_over_the_agent_block() {
    let site = Site::new(
        "agent: {policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 9}}}}
agents:
  careful: {default: pi, policies: {shell: {handler: safety.ask_on_os_tools}}}",
    );
    let server = Server::start(&site);
    for (agent, decision) in [("careful", "ASK"), ("pi", "ALLOW")] {
        assert_eq!(
            server.shell(&server.session(json!({"agent": agent})).0, "ls")["decision"],
            decision
        );
        let line = call("Bash", json!({"command": "ls"})).to_string();
        assert_eq!(site.invoke("eval", &["--agent", agent], line).lines()[0]["decision"], decision);
    }
    let agents = server.get("/v1/agents");
    let careful =
        agents["data"].as_array().unwrap().iter().find(|agent| agent["name"] == "careful").unwrap();
    assert_eq!(
        (text(&careful["agent"]), names(&careful["policies"]).join(" ")),
        ("pi".into(), "calls shell".into())
    );
    assert!(
        site.invoke("check", &[], "").stdout.contains("With the agent `careful`, which runs pi:")
    );
    site.invoke("run", &["--agent", "carefull", "Go."], "").refused("Did you mean `careful`?");
}

#[test]
fn the_registry_is_what_the_command_lists() {
    let site = Site::new("");
    let listed = site.command(&["policy", "list", "--json"]).lines().remove(0);
    assert_eq!(Server::start(&site).get("/v1/policy-registry")["data"], listed["data"]);
}
