//! `eval`.

use serde_json::{Value, json};

use crate::support::entries::puppet;
use crate::support::events::{call, decisions};
use crate::support::harness::{Site, probe};

const TWO_CALLS: &str =
    "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 2}}}";

#[test]
fn an_answer_names_the_policy_and_its_level_and_carries_rewritten_data() {
    let rules = "{when: ls, verdict: allow}, {when: rm, verdict: deny, reason: never}, {when: cp, verdict: ask, reason: sure, replace: [cp, cp -i]}";
    let site = Site::new(&probe());
    site.write("agent.yaml", puppet(rules));
    let lines = ["true", "ls", "rm", "cp"]
        .map(|command| format!("{}\n", call("Bash", json!({"command": command}))))
        .concat();
    let expected = [
        json!({"decision": "ALLOW", "policy": null, "level": null, "reason": null}),
        json!({"decision": "ALLOW", "policy": "p", "level": "agent", "reason": null}),
        json!({"decision": "DENY", "policy": "p", "level": "agent", "reason": "never"}),
        json!({"decision": "ASK", "policy": "p", "level": "agent", "reason": "sure", "data": {"name": "Bash", "arguments": {"command": "cp -i"}}}),
    ];
    assert_eq!(site.invoke("eval", &["--agent-config", "../agent.yaml"], lines).lines(), expected);
}

#[test]
fn a_line_can_open_a_child_with_policies_of_its_own() {
    let line = |session: &str, limit: Option<u32>| {
        let mut line = call("Bash", json!({}));
        line["session"] = session.into();
        line["parent"] = (session == "child").then_some("root").into();
        line["policies"] = limit.map(|limit| json!({session: {"handler": "safety.max_tool_calls_per_session", "factory_params": {"limit": limit}}})).into();
        line
    };
    let answers = Site::new("").eval(&[
        line("root", Some(6)),
        line("child", Some(2)),
        line("child", None),
        line("child", None),
    ]);
    assert_eq!(decisions(&answers), "ALLOW ALLOW ALLOW DENY");
    assert_eq!((&answers[3]["policy"], &answers[3]["level"]), (&json!("child"), &json!("session")));
}

#[test]
fn the_lines_context_replaces_the_hosts() {
    let site = Site::new(
        &(probe()
            + "policies: {p: {handler: test.puppet, factory_params: {rules: [{verdict: deny, reason: '{view}'}]}}}"),
    );
    let context = json!({
        "actor": {"run_as": "dev"}, "harness": "pi", "labels": {"a": 1}, "unknown": true,
        "usage": {"total_cost_usd": 3}, "subtree_usage": {"total_cost_usd": 2},
        "user_daily_cost": [{"day_utc": "1970-01-01", "cost_usd": 9}, {"day_utc": "1970-01-02", "cost_usd": 4}],
    });
    let event = json!({"type": "network", "data": {"host": "example.com", "port": 443}, "context": context});
    let answer = &site.eval(&[json!({"at": "1970-01-02T01:00:00+01:00", "event": event})])[0];
    let view: Value = serde_json::from_str(answer["reason"].as_str().unwrap()).unwrap();
    let seen = json!([
        view["user"],
        view["agent"],
        view["labels"],
        view["now"],
        view["destination"],
        view["cost"]
    ]);
    assert_eq!(
        seen,
        json!([
            "dev",
            "pi",
            [["a", "1"]],
            86_400_000,
            ["example.com", 443],
            [2_000_000_000_u64, 2_000_000_000_u64, 3_000_000_000_u64, 4_000_000_000_u64]
        ])
    );
}

#[test]
fn events_as_people_save_them_read_like_clean_ones() {
    let line = call("Bash", json!({"command": "écho 中"}));
    let text = format!("\u{feff}{line}\r\n\r\n{line}\r\n  {line}");
    let site = Site::new(TWO_CALLS);
    for bytes in
        [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        site.write("work/events", bytes);
        assert_eq!(decisions(&site.invoke("eval", &["events"], "").lines()), "ALLOW ALLOW DENY");
    }
}

#[test]
fn a_bad_line_is_denied_and_named_and_the_rest_are_decided() {
    let good = call("Bash", json!({})).to_string();
    let late = json!({"at": "noon", "event": {"type": "response", "data": ""}}).to_string();
    let lines = [
        "{",
        r#"{"event": {"type": "toolcall", "data": {}}}"#,
        &good,
        &late,
        r#"{"event": {"type": "tool_call", "data": {"name": "Bash", "args": {}}}}"#,
        "[]",
        &"[".repeat(9999),
        &good,
    ];
    let ran = Site::new(TWO_CALLS).invoke("eval", &[], lines.join("\n"));
    assert_eq!(decisions(&ran.lines()), "DENY DENY ALLOW DENY DENY DENY DENY ALLOW");
    for words in [
        "stdin:1: this is not valid JSON",
        "stdin:2: unknown event type `toolcall`. Did you mean `tool_call`?",
        "stdin:4: `at`",
        "stdin:5: the call has keys besides `name`",
        "stdin:6: the line has no `event`",
    ] {
        ran.refused(words);
    }
}
