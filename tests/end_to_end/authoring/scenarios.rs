//! `policy test` and `policy bench`, and with them the builtins' scenarios in `tests/policies`.

use std::fs;

use serde_json::{Value, json};

use crate::support::harness::{Ran, Site, repository};

/// Runs `policy test` or `policy bench` on the test guests.
fn play(command: &str, scenarios: impl AsRef<[u8]>, more: &[&str]) -> Ran {
    let (site, module) = (Site::new(""), repository("tests/guests/probe.wasm"));
    site.write("work/s.yaml", scenarios);
    site.policy(&[&[command, "s.yaml", "--module", module.to_str().unwrap()], more].concat())
}

fn puppet(rule: &str, more: &str, steps: &str) -> String {
    format!(
        "- name: it\n  handler: test.puppet\n  params: {{rules: [{rule}]}}\n  {more}\n  steps: [{steps}]\n"
    )
}

#[test]
fn every_scenario_of_the_builtins_passes() {
    Site::new("")
        .policy(&["test", repository("tests/policies").to_str().unwrap()])
        .said(", 0 failed");
}

#[test]
fn each_expectation_can_fail_and_shows_its_difference() {
    let rule = "{count: session, verdict: ask, reason: Sure?, replace: [ls, pwd]}";
    for (expectation, difference) in [
        ("expect: DENY", "- DENY\n        + ASK: Sure?"),
        ("expect: ASK, reason: Really", "- … Really …\n        + Sure?"),
        ("expect: ASK, lacks: Sure", "- without \"Sure\""),
        (
            "expect: ASK, approve: true, state: {count: 2}",
            "state.count (- expected, + actual)\n        - 2\n        + 1",
        ),
        ("expect: ASK, state: {count: 1}", "+ null"),
        ("expect: ASK, approve: true, user_state: {count: 1}", "user_state.count"),
        ("expect: ASK, data: {name: Bash, arguments: {command: ls}}", "\"command\":\"pwd\""),
        ("expect: ASK, effects: [stop]", "- [\"stop\"]\n        + []"),
        ("expect: ASK, model: small", "- \"small\""),
    ] {
        let ran = play("test", puppet(rule, "", &format!("{{shell: ls, {expectation}}}")), &[]);
        ran.exited(1, "FAIL  it\n      s.yaml:5: step 1, Bash ls")
            .exited(1, difference)
            .exited(1, "0 passed, 1 failed");
    }
}

#[test]
fn a_panic_shows_its_message_and_backtrace_and_does_not_pass_for_a_denial() {
    let scenario = "[{name: it, handler: test.hostile, steps: [{tool: panic, expect: DENY}]}]";
    play("test", scenario, &[]).exited(1, "on purpose").exited(1, "| backtrace:");
}

#[test]
fn canned_replies_and_the_clock_reach_the_policy() {
    let steps = "{request: a, expect: DENY, reason: first}, {request: b, expect: DENY, reason: '{\"n\":2}'},
      {request: c, expect: DENY, reason: no `llm` reply left}";
    let model =
        puppet("{llm: hi, verdict: deny, reason: '{answer}'}", "llm: [first, {n: 2}]", steps);
    let rule = "{get: ['https://a.example/x', []], verdict: deny, reason: '{answer}'}";
    let replies =
        "http: [{url: 'https://a.example/x', status: 503}, {url: 'https://a.example/x', body: up}]";
    let steps = ["503", "200 up", "200 up"]
        .map(|it| format!("{{request: a, expect: DENY, reason: '{it}'}}"));
    let clock = puppet(
        "{verdict: deny, reason: '{view}'}",
        "",
        "{wait: 1.5, request: a, expect: DENY, reason: '1767225601500'}",
    );
    play("test", model + &puppet(rule, replies, &steps.join(",")) + &clock, &[])
        .said("3 passed, 0 failed");
}

#[test]
fn a_scenario_that_would_assert_nothing_is_refused_with_its_line() {
    for (file, words) in [
        ("", "not a list of scenarios"),
        ("name: a", "not a list of scenarios"),
        (
            "- name: a\n  handler: test.puppet",
            "s.yaml:1: a scenario has either `steps` or `refused`",
        ),
        ("- name: a\n  steps:\n    - {shell: ls}", "s.yaml:3: "),
        ("- name: a\n  steps:\n    - {shell: ls, expect: allow}", "ALLOW"),
        ("- name: a\n  steps:\n    - {shell: ls, expect: ALLOW, resaon: a}", "`reason`"),
        ("- name: a\n  steps:\n    - {expect: ALLOW}", "s.yaml:3: a step is one event"),
        (
            "- name: a\n  steps:\n    - {shell: ls, request: a, expect: ALLOW}",
            "a step is one event",
        ),
        ("- name: a\n  steps:\n    - {shell: ls, at: noon, expect: ALLOW}", "not a time"),
    ] {
        play("test", file, &[]).refused(words);
    }
    let good = puppet("", "", "{shell: ls, expect: ALLOW}");
    play("test", &good, &["--filter", "other"]).refused("no scenario's name");
    play("test", format!("\u{feff}{}", good.replace('\n', "\r\n")), &[]).said("1 passed");
    play("test", good.replace("  handler: test.puppet\n", ""), &[]).exited(1, "several handlers");
    Site::new("").policy(&["test"]).refused("there are no scenarios");
}

#[test]
fn bench_times_every_step_and_refuses_a_failing_scenario() {
    let steps =
        "{shell: ls, expect: ALLOW}, {shell: ls, expect: ALLOW}, {shell: ls, expect: ALLOW}";
    let figures =
        play("bench", puppet("", "", steps), &["--seconds", "0", "--json"]).lines().remove(0);
    assert_eq!((&figures["first"]["count"], &figures["later"]["count"]), (&json!(1), &json!(2)));
    assert!(figures["memory"].as_u64().unwrap() >= 65_536, "{figures}");
    let failing = play("bench", puppet("{verdict: deny, reason: No.}", "", steps), &[]);
    failing.failed("+ DENY: No.");

    let module = repository("tests/guests/tally-1.wasm");
    Site::new("")
        .policy(&["bench", "--seconds", "0", "--module", module.to_str().unwrap()])
        .said("P99");
}

#[test]
fn observe_is_balanced_in_shadow_mode() {
    let policies = |name: &str| {
        let text = fs::read_to_string(repository(&format!("presets/{name}.yaml"))).unwrap();
        serde_yaml::from_str::<Value>(&text).unwrap()["policies"].take()
    };
    let mut shadowed = policies("balanced");
    shadowed
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|entry| entry["mode"] = "shadow".into());
    assert_eq!(policies("observe"), shadowed);
}
