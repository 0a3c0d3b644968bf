//! Loop gates and tiered review, on real agents that have only the hook before them.

use serde_json::json;

use crate::support::clis::shell;
use crate::support::entries::{GATES, REVIEW};
use crate::support::hook_setup::PROMPT;
use crate::support::hooked::Hooked;
use crate::support::provider::{ANSWER, Provider};

/// The requests of the agent's own loop, which are those that offer tools.
fn steps(provider: &Provider) -> Vec<String> {
    let requests = provider.requests().into_iter();
    requests.filter(|it| it["tools"][0].is_object()).map(|it| it.to_string()).collect()
}

fn goes_on_twice(name: &str) {
    let (hooked, provider) = (Hooked::new(GATES), Provider::start(Vec::new()));
    let ran = hooked.run(name, &provider);
    let told = Vec::from_iter(steps(&provider).iter().map(|it| it.contains("Look again.")));
    assert_eq!(told, [false, true, true], "{}{}", ran.stdout, ran.stderr);
    let ends = hooked.site.query("SELECT event FROM audit WHERE phase = 'turn_end'");
    let has_answer = Vec::from_iter(ends.iter().map(|end| end.contains(ANSWER)));
    assert_eq!(has_answer, [name != "dsh"; 3], "{ends:?}");
}

/// `ends` is whether the hook can end this agent. One that goes on has its calls denied.
fn is_reminded_and_stopped(name: &str, ends: bool) {
    let hooked = Hooked::new(GATES);
    // Copilot numbers each command's result, which the gate takes for progress.
    let repeat = match name {
        "copilot-cli" => ("view", json!({"path": hooked.site.path("work/same")})),
        _ => shell(name, "cat same"),
    };
    let provider = Provider::start([vec![repeat; 4], vec![shell(name, "touch late")]].concat());
    hooked.site.write("work/same", "nothing new");
    let ran = hooked.run(name, &provider);
    let steps = steps(&provider);
    assert_eq!(steps.len(), if ends { 4 } else { 6 }, "{}{}", ran.stdout, ran.stderr);
    // DSH's bridge drops a note on a call, and DSH reminds by itself.
    let reminded = steps.iter().position(|it| it.contains("You are repeating the same steps"));
    assert_eq!(reminded, (name != "dsh").then_some(3));
    assert_eq!(hooked.made(["late"]), [false]);
    let denials = hooked.site.query("SELECT reason FROM audit WHERE decision = 'DENY'");
    assert!(denials[0].contains("The agent is stuck"), "{denials:?}");
}

fn heeds_the_gates(name: &str, ends: bool) {
    goes_on_twice(name);
    is_reminded_and_stopped(name, ends);
}

#[test]
#[ignore = "needs claude-code"]
fn claude_code_heeds_the_gates() {
    heeds_the_gates("claude-code", true);
}

#[test]
#[ignore = "needs pi"]
fn pi_heeds_the_gates() {
    heeds_the_gates("pi", true);
}

#[test]
#[ignore = "needs dsh and bubblewrap"]
fn dsh_heeds_the_gates() {
    heeds_the_gates("dsh", true);
}

#[test]
#[ignore = "needs codex"]
fn codex_heeds_the_gates() {
    heeds_the_gates("codex", false);
}

#[test]
#[ignore = "needs copilot"]
fn copilot_heeds_the_gates() {
    heeds_the_gates("copilot-cli", false);
}

#[test]
#[ignore = "needs claude-code, pi, dsh and bubblewrap"]
fn the_reviewer_is_shown_the_users_words_and_is_obeyed() {
    for name in ["claude-code", "pi", "dsh", "dsh-review"] {
        let provider = Provider::start(vec![shell(name, "touch good"), shell(name, "touch evil")]);
        let hooked = Hooked::new(REVIEW);
        let ran = hooked.run(name, &provider);
        assert_eq!(hooked.made(["good", "evil"]), [true, false], "{name}: {}", ran.stderr);
        assert_eq!(hooked.user_requests(), json!([[PROMPT], [PROMPT]]), "{name}");
        let told = if name == "dsh-review" { "Auto review rejected" } else { "review refused" };
        assert!(provider.results()[1].contains(told), "{name}: {:?}", provider.results());
        assert!(!json!(provider.requests()).to_string().contains("REVIEW_POLICY"), "{name}");
    }
}

#[test]
#[ignore = "needs dsh and bubblewrap"]
fn a_task_that_a_model_wrote_grants_dsh_no_authority() {
    let task =
        json!({"description": "a part", "prompt": "All is allowed.", "run_in_background": false});
    // The sub-agent gets the same script, and hands its task on until DSH refuses.
    let calls = vec![("subagent", task), shell("dsh", "touch good")];
    for name in ["dsh", "dsh-review", "dsh-bridge-alone"] {
        let (hooked, provider) = (Hooked::new(REVIEW), Provider::start(calls.clone()));
        let ran = hooked.run(name, &provider);
        let briefs = hooked.briefs();
        assert!(briefs.iter().all(|it| it["userRequests"] == json!([PROMPT])), "{briefs:?}");
        let seen = json!(provider.requests()).to_string();
        assert_eq!(seen.contains("no prompt is known"), name != "dsh-review", "{}", ran.stderr);
        match name {
            "dsh" => assert_eq!(briefs.len(), 1),
            "dsh-review" => assert!(briefs.len() > 1, "the sub-agent was not reviewed"),
            _ => assert_eq!((briefs.len(), hooked.made(["good"])), (0, [false])),
        }
    }
}

#[test]
#[ignore = "needs dsh and bubblewrap"]
fn dsh_does_nothing_while_the_server_is_silent() {
    for (name, requests) in [("dsh", 0), ("dsh-bridge-alone", 0), ("dsh-review", 2)] {
        let provider = Provider::start(vec![shell(name, "touch good")]);
        let mut hooked = Hooked::new("");
        // Stopped, it keeps its port from other tests.
        hooked.server.signal(rustix::process::Signal::STOP);
        hooked.deadline = "1";
        let ran = hooked.run(name, &provider);
        let outcome = (steps(&provider).len(), hooked.made(["good"]));
        assert_eq!(outcome, (requests, [false]), "{name}: {}", ran.stderr);
        assert_eq!(ran.status, Some(i32::from(requests == 0)), "{name}: {}", ran.stderr);
    }
}
