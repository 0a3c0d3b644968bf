//! What `checkrein hook` passes on from the gates, given each agent's payloads.

use serde_json::{Value, json};

use crate::support::entries::GATES;
use crate::support::harness::{finish, text};
use crate::support::hook_payloads::{AGENTS, call, prompt, reason};
use crate::support::hooked::Hooked;

fn answer(hooked: &Hooked, agent: &str, payload: &Value) -> Value {
    finish(&mut hooked.hook(agent), payload.to_string()).hook_answer()
}

fn stop(agent: &str) -> Value {
    match agent {
        "copilot-cli" => json!({"sessionId": "s", "cwd": "/w", "stopReason": "end_turn"}),
        _ => json!({"session_id": "s", "cwd": "/w", "hook_event_name": "Stop"}),
    }
}

fn goes_on(answer: &Value) -> bool {
    answer["decision"] == "block" || answer.get("another_turn").is_some()
}

#[test]
fn a_reminder_approves_nothing_and_a_stop_holds_for_later_calls() {
    let hooked = Hooked::new(GATES);
    for agent in AGENTS {
        let [_, _, third, fourth, later] = ["ls", "ls", "ls", "ls", "pwd"]
            .map(|command| answer(&hooked, agent, &call(agent, command)));
        let place = match agent {
            "pi" => "/reminder",
            "copilot-cli" => "/additionalContext",
            _ => "/hookSpecificOutput/additionalContext",
        };
        assert!(text(third.pointer(place).unwrap()).starts_with("You are repeating"));
        assert!(!third.to_string().contains("ecision"), "{third}");
        for refusal in [fourth, later] {
            assert!(reason(agent, &refusal).contains("The agent is stuck"));
            let ends = (refusal["continue"] == false, refusal["stop"] == true);
            assert_eq!(ends, (agent == "claude-code", agent == "pi"), "{refusal}");
        }
    }
}

#[test]
fn only_a_prompt_of_the_users_resets_a_gate() {
    let hooked = Hooked::new(
        "agent: {trust_hook_prompts: true}\npolicies: {rubric: {handler: loop.qualitative_rubric}}",
    );
    let from = |source: &str| {
        let mut payload = prompt("More.");
        payload["source"] = source.into();
        payload
    };
    let submitted = |text: &str| json!({"sessionId": "s", "cwd": "/w", "prompt": text});
    let mut delegated = submitted("More.");
    delegated["parentAgentId"] = "p".into();
    let gates_own = text(&answer(&hooked, "copilot-cli", &stop("copilot-cli"))["reason"]);
    for (agent, payload, resets) in [
        ("copilot-cli", submitted(&gates_own), false),
        ("copilot-cli", delegated, false),
        ("copilot-cli", submitted("More."), true),
        ("claude-code", from("loop_wakeup"), false),
        ("claude-code", prompt("<task-notification>Done.</task-notification>"), false),
        ("claude-code", from("user"), true),
        ("pi", from("extension"), false),
        ("pi", from("interactive"), true),
        ("dsh", prompt("More."), false),
        ("dsh-prompts", prompt("More."), true),
    ] {
        answer(&hooked, agent, &payload);
        assert_eq!(
            goes_on(&answer(&hooked, "codex", &stop("codex"))),
            resets,
            "{agent}: {payload}"
        );
    }
}

#[test]
fn no_failure_at_the_end_of_a_turn_keeps_an_agent_working() {
    let hooked = Hooked::new(GATES);
    hooked.site.write("work/.key", "wrong");
    for agent in AGENTS {
        let mut malformed = stop(agent);
        malformed["cwd"] = 7.into();
        for (payload, cause) in [(stop(agent), "does not accept"), (malformed, "`cwd` is not text")]
        {
            let ran = finish(&mut hooked.hook(agent), payload.to_string());
            assert!(ran.status == Some(0) && ran.stderr.contains(cause), "{}", ran.stderr);
            assert!(!ran.lines().iter().any(goes_on), "{}", ran.stdout);
        }
    }
    // An unreadable payload makes the hook end with the status that blocks.
    for (agent, place, command) in [
        ("claude-code", "/hooks/Stop/0/hooks/0", "command"),
        ("copilot-cli", "/hooks/agentStop/0", "bash"),
    ] {
        let printed = finish(hooked.hook(agent).arg("--setup"), "").stdout;
        let settings: Value = serde_json::from_str(&printed).unwrap();
        let hook = settings.pointer(place).unwrap();
        let ran = finish(hooked.site.program("sh").args(["-c", &text(&hook[command])]), "{");
        assert!(ran.status != Some(2) && hook.get("onFailure").is_none(), "{hook}");
        assert!(!ran.lines().iter().any(goes_on), "{}", ran.stdout);
    }
}
