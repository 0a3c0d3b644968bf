//! The builtin policies, through `eval`.

use serde_json::{Value, json};

use crate::support::events::{call, decisions};
use crate::support::harness::Site;

fn under(handler: &str, params: Value) -> Site {
    Site::new(
        &json!({"policies": {"p": {"handler": handler, "factory_params": params}}}).to_string(),
    )
}

fn spent(cost: impl Into<Option<f64>>, model: Option<&str>, approve: bool) -> Value {
    let mut line = call("Bash", json!({"command": "ls"}));
    line["event"]["context"] =
        json!({"usage": {"input_tokens": 10, "total_cost_usd": cost.into()}, "model": model});
    line["approve"] = approve.into();
    line
}

#[test]
fn the_call_limit_is_100_unless_set_and_is_kept_for_each_session() {
    let mut lines = vec![call("anything", json!({})); 102];
    lines[101]["session"] = "other".into();
    let answers = under("safety.max_tool_calls_per_session", json!({})).eval(&lines);
    assert_eq!(decisions(&answers[99..]), "ALLOW DENY ALLOW");
}

#[test]
fn os_tools_are_asked_about_under_any_agents_names() {
    let lines = [
        call("sys_os_shell", json!({"command": "ls"})),
        call("mcp__box__exec", json!({"cmd": ["ls"]})),
        call("Glob", json!({"pattern": "*"})),
        call("developer__text_editor", json!({"path": "a"})),
        call("WebFetch", json!({"url": "https://example.com"})),
        call("TodoWrite", json!({"todos": []})),
    ];
    assert_eq!(
        decisions(&under("safety.ask_on_os_tools", json!({})).eval(&lines)),
        "ASK ASK ASK ASK ALLOW ALLOW"
    );
    let writes_only = under("safety.ask_on_os_tools", json!({"kinds": ["write"]}));
    assert_eq!(decisions(&writes_only.eval(&lines)), "ALLOW ALLOW ALLOW ASK ALLOW ALLOW");
}

#[test]
fn a_budget_asks_once_at_each_threshold_and_denies_at_the_cap() {
    let site = under(
        "cost.cost_budget",
        json!({"max_cost_usd": 0.3, "ask_thresholds_usd": [0.2, 0.1, 0.15]}),
    );
    let steps = [
        (0.09, false),
        (0.1, false),
        (0.1, true),
        (0.14, false),
        (0.25, true),
        (0.29, false),
        (0.3, true),
    ];
    let answers = site.eval(&steps.map(|(cost, approve)| spent(cost, None, approve)));
    assert_eq!(decisions(&answers), "ALLOW ASK ASK ALLOW ASK ALLOW DENY");
}

#[test]
fn past_the_cap_only_models_known_to_be_cheap_go_on() {
    let site = under("cost.cost_budget", json!({"max_cost_usd": 1, "expensive_models": ["LARGE"]}));
    let answers = site.eval(
        &[Some("acme-large-2"), Some("acme-small"), None].map(|model| spent(2.0, model, false)),
    );
    assert_eq!(decisions(&answers), "DENY ALLOW DENY");
}

#[test]
fn unpriced_spend_asks_and_known_spend_is_still_capped() {
    let site = under("cost.cost_budget", json!({"max_cost_usd": 1}));
    let answers =
        site.eval(&[spent(None, None, true), spent(None, None, false), spent(1.0, None, true)]);
    assert_eq!(decisions(&answers), "ASK ALLOW DENY");
}
