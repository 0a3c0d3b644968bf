//! Configurations as they are written for Omnigent.

use serde_json::{Value, json};

use crate::support::events::{call, decisions};
use crate::support::harness::Site;

#[test]
fn a_python_module_is_refused_with_the_way_to_make_it_a_component() {
    for module in ["myorg.policies", "rules.py"] {
        let ran = Site::new(&format!("policy_modules:\n  - {module}\n")).invoke("check", &[], "");
        ran.refused(&format!(
            "c.yaml:2: the module {module} cannot be loaded: it is a Python module"
        ));
        ran.refused("componentize-py");
    }
}

#[test]
fn an_agents_block_asks_about_os_tools_and_ends_calls_at_the_limit() {
    let site = Site::new("");
    site.write(
        "agent.yaml",
        "policies:
  gate:
    type: function
    handler: omnigent.policies.builtins.safety.ask_on_os_tools
  cap:
    type: function
    on: [tool_call]
    handler: omnigent.policies.builtins.safety.max_tool_calls_per_session
    factory_params: {limit: 2}
",
    );
    let mut shell = call("sys_os_shell", json!({"command": "ls"}));
    shell["approve"] = true.into();
    let lines = format!("{shell}\n{}\n{shell}\n", call("lookup", json!({})));
    assert_eq!(
        decisions(&site.invoke("eval", &["--agent-config", "../agent.yaml"], lines).lines()),
        "ASK ALLOW DENY"
    );
}

#[test]
fn a_servers_session_and_daily_budgets_both_hold() {
    let site = Site::new(
        "policies:
  session:
    type: function
    function:
      path: omnigent.policies.builtins.cost.cost_budget
      arguments: {ask_thresholds_usd: [2], max_cost_usd: 4}
  daily:
    type: function
    function:
      path: omnigent.policies.builtins.cost.user_daily_cost_budget
      arguments: {ask_thresholds_usd: [20], max_cost_usd: 40}
",
    );
    let line = |(session, day): (u32, u32)| {
        let mut line = call("Bash", json!({}));
        line["at"] = "2026-01-05T09:00:00Z".into();
        line["event"]["context"] = json!({"usage": {"total_cost_usd": session}, "user_daily_cost": [{"day_utc": "2026-01-05", "cost_usd": day}]});
        line
    };
    let answers = site.eval(&[(1, 1), (2, 2), (1, 20), (4, 4), (1, 40)].map(line));
    assert_eq!(decisions(&answers), "ALLOW ASK ASK DENY DENY");
    assert_eq!(
        answers.iter().map(|answer| answer["policy"].clone()).collect::<Value>(),
        json!([null, "session", "daily", "session", "daily"])
    );
}

#[test]
fn its_other_paths_lead_to_the_same_handlers() {
    for (entry, expected) in [
        ("callable: omnigent.inner.nessie.policies.read_only_os", "DENY"),
        (
            "function: {path: omnigent.policies.function.make_fixed_action_callable, arguments: {action: ask}}",
            "ASK",
        ),
    ] {
        let site = Site::new(&format!("policies: {{p: {{{entry}}}}}"));
        assert_eq!(decisions(&site.eval(&[call("Write", json!({"file_path": "a"}))])), expected);
    }
}
