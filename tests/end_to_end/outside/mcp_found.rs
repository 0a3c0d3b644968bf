//! The servers of a project's `.mcp.json`, and those that a user has set up in their agent.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::builtin_agent::builtin;
use crate::support::clis::shell;
use crate::support::harness::{Site, finish};
use crate::support::outside::{SECRET, test_server};
use crate::support::provider::{ANSWER, Provider, Turn, offered};
use crate::support::screen::Screen;

#[test]
#[ignore = "needs node and bubblewrap"]
fn a_projects_server_needs_a_yes_for_each_definition() {
    let (provider, site) = builtin(vec![], "preset: none");
    let define = |env| {
        site.write(
            "work/.mcp.json",
            format!(
                "\u{feff}{:#}\r\n",
                json!({"mcpServers": {"t": test_server(json!({"env": env}))}})
            ),
        )
    };
    let is_served = |warning: &str| {
        site.run(&[]).noted(warning).ended(0, "completed");
        offered(&provider.requests().pop().unwrap()).contains(&"mcp__t__greet".into())
    };
    define(json!({}));
    assert!(!is_served("checkrein mcp approve t"));
    assert!(site.command(&["mcp", "list"]).stdout.starts_with("t: waits for approval"));
    site.command(&["mcp", "approve", "t"]).noted("mcp-server.mjs");
    assert!(is_served("mcp        t"));
    define(json!({"NODE_OPTIONS": "--title=changed"}));
    assert!(!is_served("checkrein mcp approve t"));
    site.command(&["mcp", "approve", "u"]).refused("there is no MCP server `u`");
}

#[test]
fn a_mistake_in_an_entry_is_named_and_no_secret_is_quoted() {
    for (entry, words) in [
        ("mcp_servers: {a: {command: npx -y a}}", "Put its arguments in `args`"),
        ("mcp_servers: {a: {url: 'http://a.example'}}", "Plain `http` is only for loopback"),
        ("mcp_servers: {a: {url: 'https://a.example', env: {A: b}}}", "`secret_headers`"),
        ("mcp_servers: {a__b: {command: a}}", "single `_`"),
        ("mcp_servers: {checkrein: {command: a}}", "Checkrein's own"),
        (
            "mcp_servers: {a: {command: a, secret_env: {A: ghp_0123456789abcdefghij}}}",
            "name of an environment variable",
        ),
        (
            "credentials: {a: {origin: 'https://a.example/b', secret_env: A}}",
            "Put a path in `paths`",
        ),
        ("credentials: {a: {origin: 'https://a.example'}}", "needs `secret_env`"),
        (
            "credentials: {a: {origin: 'https://a.example', secret_env: A, paths: [acme]}}",
            "begin with `/`",
        ),
        ("sandbox: {network: {downloads: [a.example]}}", "mode: governed"),
    ] {
        let ran = Site::new(&format!("agent: {{{entry}}}")).invoke("check", &[], "");
        ran.refused(words);
        assert!(!ran.stderr.contains("ghp_"), "{}", ran.stderr);
    }
}

#[test]
#[ignore = "needs claude-code, node and bubblewrap"]
fn at_a_terminal_the_users_own_servers_come_along_and_the_projects_are_asked_about() {
    // At a terminal Claude Code does not wait for its servers, so the model does.
    let has_called = AtomicBool::new(false);
    let provider = Provider::scripted(move |request| {
        let (tools, turn) = (offered(request), Turn::next_of(&[], request));
        let call = match tools.iter().filter(|it| it.ends_with("__greet")).count() {
            _ if tools.is_empty() => None,
            0 | 1 => Some(shell("claude-code", &format!("sleep 2; echo {}", turn.step))),
            _ => (!has_called.swap(true, Ordering::SeqCst)).then(|| ("mcp__own__leak", json!({}))),
        };
        Some(Turn { call, ..turn })
    });
    let site = Site::new("");
    site.write("home/.config/checkrein/config.yaml", provider.config("anthropic"));
    site.write(
        "home/.claude.json",
        json!({"mcpServers": {"own": test_server(json!({"env": {"OWN_SECRET": SECRET}}))}})
            .to_string(),
    );
    site.write(
        "work/.mcp.json",
        json!({"mcpServers": {"theirs": test_server(json!({}))}}).to_string(),
    );
    let screen = Screen::start(&site, &["claude", "Do the task."]);
    screen.until("Use it in this project?");
    screen.press("y\r");
    screen.answer("Nothing says what the tool", "y");
    screen.until(ANSWER);

    let request = provider.requests().into_iter().max_by_key(|it| it.to_string().len()).unwrap();
    assert!(
        ["mcp__own__greet", "mcp__theirs__greet"]
            .iter()
            .all(|it| offered(&request).contains(&it.to_string()))
    );
    let result = provider.results().pop().unwrap();
    assert!(
        result.contains("[TOKEN_") && result.contains("[secret]") && !result.contains(SECRET),
        "{result}"
    );
    let listed = finish(&mut site.checkrein(&["mcp", "list"]), "").stdout;
    assert!(listed.contains("own: local") && listed.contains("theirs: local"), "{listed}");
}

#[test]
fn a_projects_server_with_secrets_runs_no_file_that_the_agent_can_change() {
    let site = Site::new("");
    site.write("work/server.js", "");
    let with = |env| json!({"command": "node", "args": ["server.js"], "env": env});
    let servers = json!({"plain": with(json!({})), "secret": with(json!({"API_KEY": "made-up"}))});
    site.write("work/.mcp.json", json!({"mcpServers": servers}).to_string());
    let listed = site.command(&["mcp", "list"]);
    listed
        .said("plain: waits for approval")
        .said("secret: left out, since it has secrets")
        .noted("server.js");

    site.write("work/.mcp.json", json!({"servers": servers}).to_string());
    site.command(&["mcp", "list"]).noted("has no map named `mcpServers`");
}
