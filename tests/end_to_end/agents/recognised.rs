//! What an admin saves for an agent holds when its user points it at the server with a key alone.

use serde_json::{Value, json};

use crate::support::clis::shell;
use crate::support::harness::{Site, eventually, finish, text};
use crate::support::own_agent::own_agent;
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server};

#[test]
#[ignore = "needs claude-code, codex, copilot, kilo, opencode and pi"]
fn each_agent_is_known_by_its_requests() {
    for agent in ["claude-code", "codex", "copilot-cli", "kilo", "opencode", "pi"] {
        let provider = Provider::start(vec![shell(agent, "touch made")]);
        let kind = if agent == "claude-code" { "anthropic" } else { "openai_compatible" };
        // The default agent's edits would also hold for an agent that is not recognised.
        let site = Site::new(&(provider.config(kind) + "agent: {default: builtin}"));
        let server = Server::start(&site);
        server.ok(
            ADMIN,
            &format!("PUT /v1/agents/{agent}/edits"),
            json!({"approval_mode": "strict"}),
        );
        let mut command = own_agent(agent, &site, &server.url, &server.key("ann", "agent"), "m1");
        std::thread::scope(|scope| {
            let running = scope.spawn(|| finish(&mut command, "Do the task."));
            eventually(|| {
                for question in server.get("/v1/approvals")["data"].as_array().unwrap() {
                    server.answer(ADMIN, &text(&question["id"]), "decline");
                }
                running.is_finished().then_some(())
            });
        });
        let asked = server.get("/v1/approvals?status=all").to_string();
        assert!(asked.contains("touch made") && site.read("work/made").is_none(), "{agent}");
        assert_eq!(server.get("/v1/sessions")["data"][0]["agent"], agent);
    }
}

#[test]
#[ignore = "needs codex"]
fn the_calls_in_codexs_code_are_judged_as_those_calls() {
    let code = |command: &str| {
        ("exec", json!(format!("text(await tools.exec_command({{cmd: {command:?}}}))")))
    };
    // The workspace is no repository, so the push could do nothing even if it ran.
    let provider =
        Provider::start(vec![code("touch made"), code("touch pushed; git push --force")]);
    let site = Site::new(&provider.config("openai_compatible"));
    let server = Server::start(&site);
    let key = server.key("ann", "agent");
    finish(&mut own_agent("codex", &site, &server.url, &key, "gpt-6.2-sol"), "Do the task.")
        .said("");
    assert_eq!(["made", "pushed"].map(|it| site.path("work").join(it).exists()), [true, false]);
    assert!(provider.results()[1].contains("Denied by policy `irreversible`"));
    assert_eq!(server.get("/v1/approvals?status=all")["data"], json!([]));
}

#[test]
fn a_session_that_names_no_agent_has_the_default_agents_edits() {
    let provider = Provider::start(Vec::new());
    let server =
        Server::start(&Site::new(&(provider.config("openai_compatible") + "agent: {default: pi}")));
    let (session, _) = server.session(json!({}));
    let strict = |agent: &str| {
        server.ok(
            ADMIN,
            &format!("PUT /v1/agents/{agent}/edits"),
            json!({"approval_mode": "strict"}),
        );
        server.shell(&session, "ls")["decision"].take()
    };
    assert_eq!([strict("kilo"), strict("pi")], ["ALLOW", "ASK"]);
}

#[test]
fn saved_gates_hold_in_every_session_of_their_agent_that_brings_no_loop() {
    let provider = Provider::start(Vec::new());
    let server = Server::start(&Site::new(&provider.config("openai_compatible")));
    let gates = json!({"iteration": {"max_iterations": 2}});
    let edits = json!({"loop": "standard", "loops": {"standard": {"gates": gates}}});
    server.ok(ADMIN, "PUT /v1/agents/pi/edits", edits);
    let statuses = |session: Value| {
        let (_, token) = server.session(session);
        ["a", "b", "c"].map(|prompt| server.chat(&token, "m1", prompt))
    };
    assert_eq!(statuses(json!({"agent": "pi"})), [200, 200, 402]);
    assert_eq!(statuses(json!({"agent": "codex"})), [200; 3]);
    assert_eq!(statuses(json!({"agent": "pi", "own_loop": true})), [200; 3]);
}
