//! `checkrein hook`, given each agent's payloads.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command};

use axum::Router;
use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::support::entries::POLICIES;
use crate::support::harness::{BINARY, Ran, Site, finish, probe, text};
use crate::support::hook_payloads::{AGENTS, call, prompt, reason, result};
use crate::support::loopback::{down, serve};
use crate::support::server::{ADMIN, Server};

struct Desk {
    site: Site,
    server: Server,
    key: String,
}

impl Desk {
    fn new() -> Self {
        let site = Site::new(&(probe() + POLICIES));
        let server = Server::start(&site);
        Self { key: server.key("ann", "agent"), site, server }
    }

    fn hook(&self, agent: &str) -> Command {
        hook(&self.site, agent, &self.server.url, &self.key)
    }

    fn answer(&self, agent: &str, payload: Value) -> Value {
        finish(&mut self.hook(agent), payload.to_string()).hook_answer()
    }

    /// A hook that has said where to answer, and the path of its approval.
    fn waiting(&self, command: &str) -> (Child, String) {
        let mut child = self.hook("claude-code").args(["--deadline", "300"]).spawn().unwrap();
        let payload = call("claude-code", command).to_string();
        child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
        let said = BufReader::new(child.stderr.take().unwrap()).lines().next().unwrap().unwrap();
        let id = text(&self.server.question()["id"]);
        assert!(said.contains("Sure?") && said.contains(&id), "{said}");
        (child, format!("/v1/approvals/{id}"))
    }
}

fn hook(site: &Site, agent: &str, url: &str, key: &str) -> Command {
    let mut command = site.checkrein(&["hook", agent, "--server", url]);
    command.env("CHECKREIN_TOKEN", key);
    command
}

#[track_caller]
fn assert_refused(agent: &str, ran: &Ran, words: &str) {
    let reason = reason(agent, &ran.lines()[0]);
    assert!(reason.contains(words), "{agent}: {reason}");
}

#[test]
fn each_agent_gets_its_own_form_of_allow_deny_and_change() {
    let desk = Desk::new();
    let changed = json!({"command": "touch final"});
    for agent in AGENTS {
        let silence = if agent == "pi" { json!({"allow": true}) } else { Value::Null };
        assert_eq!(desk.answer(agent, call(agent, "ls")), silence);
        assert_eq!(desk.answer(agent, result(agent, "fine")), silence);
        let denial = desk.answer(agent, call(agent, "touch evil"));
        assert_eq!(reason(agent, &denial), "Denied by policy `guard`: Not wanted.");
        let withheld = desk.answer(agent, result(agent, "hidden-7")).to_string();
        assert!(
            withheld.contains("Not to be read.") && !withheld.contains("hidden-7"),
            "{withheld}"
        );

        let answer = desk.answer(agent, call(agent, "touch draft"));
        match agent {
            "claude-code" => assert_eq!(
                answer["hookSpecificOutput"],
                json!({"hookEventName": "PreToolUse", "updatedInput": changed})
            ),
            "copilot-cli" => assert_eq!(answer, json!({"modifiedArgs": changed})),
            "pi" => assert_eq!(answer, json!({"allow": true, "changed": changed})),
            _ => assert!(reason(agent, &answer).contains("cannot pass that change")),
        }
    }
    let mut agents = desk
        .site
        .query("SELECT DISTINCT user || ' ' || agent FROM audit WHERE phase = 'tool_call'");
    agents.sort();
    assert_eq!(
        agents,
        ["claude-code", "codex", "copilot-cli", "dsh", "pi"].map(|agent| format!("ann {agent}"))
    );

    assert_eq!(desk.answer("claude-code", prompt("hello")), Value::Null);
    for words in ["hidden-7", "a draft"] {
        assert_eq!(desk.answer("claude-code", prompt(words))["decision"], "block");
    }
    assert_eq!(desk.answer("claude-code", json!({"hook_event_name": "SubagentStop"})), Value::Null);
    let mut failed = result("claude-code", "");
    (failed["hook_event_name"], failed["error"]) = (json!("PostToolUseFailure"), json!("hidden-7"));
    assert_eq!(desk.answer("claude-code", failed)["decision"], "block");
    let submitted = json!({"sessionId": "s", "cwd": "/w", "prompt": "hidden-7"});
    assert_eq!(desk.answer("copilot-cli", submitted)["decision"], "block");
    assert_eq!(desk.answer("pi", prompt("a draft"))["changed"], "a final");
    assert_eq!(desk.answer("pi", result("pi", "a draft"))["changed"], "a final");
    for agent in ["claude-code", "codex", "dsh"] {
        let answer = desk.answer(agent, result(agent, "a draft")).to_string();
        assert!(answer.contains("a final") && !answer.contains("a draft"), "{answer}");
    }
    let answer = desk.answer("copilot-cli", result("copilot-cli", "a draft"));
    assert_eq!(answer["modifiedResult"]["textResultForLlm"], "a final");
}

#[test]
fn an_ask_waits_for_a_person_and_is_declined_when_the_hook_gives_up() {
    let desk = Desk::new();
    let output =
        |child: Child| String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    for (action, expected) in [("accept", None), ("decline", Some("a person declined"))] {
        let (child, path) = desk.waiting("risky");
        desk.server.ok(ADMIN, &format!("POST {path}"), json!({"action": action}));
        let output = output(child);
        assert!(expected.map_or(output.is_empty(), |words| output.contains(words)), "{output}");
    }

    // A call that a person has declined is not asked about again.
    let (child, path) = desk.waiting("risky again");
    let id = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(id, rustix::process::Signal::TERM).unwrap();
    let answer = serde_json::from_str(&output(child)).unwrap();
    assert!(reason("claude-code", &answer).ends_with("Sure? (the hook was interrupted)"));
    assert_eq!(desk.server.get(&path)["status"], "declined");

    let (child, path) = desk.waiting("risky again");
    desk.server.ok(ADMIN, &format!("POST {path}"), json!({"action": "accept"}));
    assert_eq!(output(child), "");

    let ran =
        finish(desk.hook("pi").args(["--deadline", "5"]), call("pi", "risky too").to_string());
    assert_refused("pi", &ran, "Sure? (no answer came within 5 s)");
    assert_eq!(desk.server.get("/v1/approvals")["data"], json!([]));
}

#[test]
fn a_server_that_is_down_slow_or_wrong_refuses_the_call() {
    let site = Site::new("");
    let allow = r#"{"decision":"ALLOW","policy":null}"#;
    let (elsewhere, _other) = serve(Router::new().fallback(async move || allow));
    let check = |url: &str, deadline: &str, words: &str| {
        for agent in ["claude-code", "copilot-cli", "pi"] {
            let ran = finish(
                hook(&site, agent, url, "k").args(["--deadline", deadline]),
                call(agent, "ls").to_string(),
            );
            assert_eq!(ran.status, Some(0));
            assert_refused(agent, &ran, words);
        }
    };
    assert_eq!(
        finish(&mut hook(&site, "codex", &elsewhere, "k"), call("codex", "ls").to_string()).stdout,
        ""
    );
    for (status, body, words) in [
        (200, "oops", "not understood"),
        (200, "", "not understood"),
        (200, "{}", "no decision"),
        (200, r#"{"decision":"ALLOW"}"#, "no decision"),
        (200, r#"{"decision":"allow","policy":null}"#, "no decision"),
        (200, r#"["ALLOW",null,null,null,null,null]"#, "no decision"),
        (200, r#"{"decision":"ALLOW","policy":null,"data":7}"#, "cannot pass that change"),
        (200, r#"{"decision":"ASK","policy":null}"#, "names no approval"),
        (200, r#"{"decision":"ASK","policy":null,"approval_id":"a1"}"#, "not the approval"),
        (307, allow, "redirect"),
        (500, allow, "500"),
    ] {
        let response =
            (StatusCode::from_u16(status).unwrap(), [("location", elsewhere.clone())], body);
        let (url, _server) = serve(Router::new().fallback(async move || response));
        check(&url, "60", words);
    }
    let (url, _server) = serve(Router::new().fallback(std::future::pending::<()>));
    check(&url, "1", "no answer came within 1 s");
    let (url, _down) = down();
    check(&url, "60", "cannot be reached");
}

#[test]
fn a_missing_key_a_bad_payload_or_a_bad_command_line_refuses_the_call() {
    let desk = Desk::new();
    desk.site.write("home/.local/share/checkrein/admin-token", ADMIN);
    for agent in AGENTS {
        let good = call(agent, "ls").to_string();
        let mut keyless = desk.hook(agent);
        keyless.env_remove("CHECKREIN_TOKEN").env("CHECKREIN_ADMIN_TOKEN", ADMIN);
        assert_refused(agent, &finish(&mut keyless, &good), "has no key");
        assert_refused(
            agent,
            &finish(desk.hook(agent).env("CHECKREIN_TOKEN", "x"), &good),
            "does not accept",
        );
        assert_refused(
            agent,
            &finish(desk.hook(agent).args(["--token-file", "none"]), &good),
            "cannot be read",
        );
        assert_refused(
            agent,
            &finish(desk.hook(agent).arg("--tokn"), &good),
            "command line is wrong",
        );
        for bad in ["", "{", "[]", "{}", &good.replace("cwd", "dir"), &good.replace(agent, "")] {
            let ran = finish(&mut desk.hook(agent), bad);
            assert_refused(agent, &ran, "cannot read its payload");
            assert_eq!(ran.status == Some(2), !matches!(agent, "copilot-cli" | "pi"));
        }
    }
    finish(&mut desk.hook("claude"), "{}").refused("claude-code");
    assert_refused("pi", &finish(&mut desk.hook("pi"), vec![b' '; 33 << 20]), "32 MiB");
}

#[test]
fn the_printed_settings_run_the_hook_and_hold_no_key() {
    let desk = Desk::new();
    desk.site.write("work/ann's key", &desk.key);
    for (agent, hook, command, timeout) in [
        ("claude-code", "/hooks/PreToolUse/0/hooks/0", "command", "timeout"),
        ("codex", "/hooks/PreToolUse/0/hooks/0", "command", "timeout"),
        ("copilot-cli", "/hooks/preToolUse/0", "bash", "timeoutSec"),
    ] {
        let printed =
            finish(desk.hook(agent).args(["--setup", "--token-file", "ann's key"]), "").stdout;
        assert!(!printed.contains(&desk.key));
        let settings: Value = serde_json::from_str(&printed).unwrap();
        let hook = settings.pointer(hook).unwrap();
        assert_eq!(
            (&hook[timeout], hook["onFailure"] == "block"),
            (&json!(330), agent == "claude-code")
        );
        assert!(text(&hook[command]).starts_with(&format!("'{BINARY}-hook' '{agent}'")), "{hook}");
        let mut shell = desk.site.program("sh");
        shell.args(["-c", &text(&hook[command])]).current_dir("/");
        assert_refused(agent, &finish(&mut shell, call(agent, "evil").to_string()), "Not wanted.");
    }
}
