//! A user asks for a policy in plain words, and the model proposes it.

use serde_json::{Value, json};

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::{Site, text};
use crate::support::provider::Provider;
use crate::support::pseudo_terminal::Terminal;
use crate::support::server::{ADMIN, Server};

fn proposal(name: &str, handler: &str, params: Value) -> (&'static str, Value) {
    ("sys_add_policy", json!({"name": name, "handler": handler, "factory_params": params}))
}

fn adds_a_policy_that_the_user_approves(agent: &str, kind: &str, shell: &'static str) {
    let run = |command: &str| (shell, json!({"command": command}));
    let provider = Provider::start(vec![
        run("touch before"),
        ("sys_policy_registry", json!({})),
        proposal("budget", "cost.cost_budget", json!({"max_cost_usd": 5})),
        proposal("shell", "safety.ask_on_os_tools", json!({"kinds": ["shell"]})),
        run("touch after"),
    ]);
    let site = Site::new(&(provider.config(kind) + "agent: {policy_tools: true}\npreset: none"));
    let mut terminal = Terminal::start(&site, &format!("--agent {agent}"));
    for (shown, keys) in [
        (r#"{"max_cost_usd":5}"#, "y\n"),
        (r#"{"kinds":["shell"]}"#, "y\n"),
        ("touch after", "n\n"),
    ] {
        let screen = terminal.until("/N] ");
        assert!(screen.contains(shown), "{screen}");
        terminal.press(keys);
    }
    assert_eq!(terminal.status(), Some(0));
    assert_eq!((site.read("work/before").is_some(), site.read("work/after")), (true, None));
    let results = provider.results();
    for (result, words) in results[1..].iter().zip([
        "cost.cost_budget: ",
        "now in force",
        "now in force",
        "Denied by policy `shell`",
    ]) {
        assert!(result.contains(words), "{result}");
    }
    assert!(results.len() == 5 && !json!(provider.requests()).to_string().contains("policy_tool_"));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn the_builtin_agent_adds_a_policy_that_the_user_approves() {
    let tool = shell("").0;
    adds_a_policy_that_the_user_approves("builtin", "openai_compatible", tool);
    adds_a_policy_that_the_user_approves("builtin", "anthropic", tool);
}

#[test]
#[ignore = "needs claude-code, pi, bubblewrap and script"]
fn claude_code_and_pi_add_a_policy_that_the_user_approves() {
    adds_a_policy_that_the_user_approves("claude-code", "anthropic", "Bash");
    adds_a_policy_that_the_user_approves("pi", "openai_compatible", "bash");
}

#[test]
fn with_nobody_to_approve_the_builtin_agent_adds_nothing() {
    let calls = vec![proposal("shell", "safety.ask_on_os_tools", json!({})), shell("touch a")];
    let (provider, site) = builtin(calls, "  policy_tools: true\n");
    site.command(&["run", "-c", "../c.yaml", "--json", "--write", "go"]).ended(0, "completed");
    assert!(provider.results()[0].contains("nobody is there to approve it"));
    assert!(site.read("work/a").is_some());
}

#[test]
fn a_served_proposal_needs_a_persons_key_and_outlasts_the_server() {
    let provider = Provider::start(vec![proposal("shell", "safety.ask_on_os_tools", json!({}))]);
    let site = Site::new(&(provider.config("openai_compatible") + "agent: {policy_tools: true}"));
    let server = Server::start(&site);
    let (agent, user) = (server.key("ann", "agent"), server.key("ann", "user"));
    let tools = json!([{"type": "function", "function": {"name": "bash"}}]);
    let request = json!({"model": "m1", "messages": [{"role": "user", "content": "Ask first."}], "tools": tools});
    let session = std::thread::scope(|scope| {
        scope.spawn(|| server.ok(&agent, "POST /v1/chat/completions", request));
        let question = server.question();
        let route = format!("POST /v1/approvals/{}", text(&question["id"]));
        assert_eq!(server.call(&agent, &route, json!({"action": "accept"})).0, 403);
        assert_eq!(
            server.call(ADMIN, &route, json!({"action": "accept", "scope": "session"})).0,
            403
        );
        server.ok(&user, &route, json!({"action": "accept"}));
        text(&question["session"])
    });
    drop(server);
    let answer = Server::start(&site).shell(&session, "ls");
    assert_eq!((&answer["decision"], &answer["policy"]), (&json!("ASK"), &json!("shell")));
}
