//! `native-llm`: one governed call.

use axum::Router;
use serde_json::json;

use crate::support::harness::{Site, assert_says};
use crate::support::loopback::serve;
use crate::support::provider::{ANSWER, KINDS, Provider};

#[test]
fn it_makes_one_judged_call_with_no_tools_and_no_sandbox() {
    for kind in KINDS {
        let provider = Provider::start(Vec::new());
        let site = Site::new(&(provider.config(kind) + "agent: {policy_tools: true}"));
        let ran = site.run(&["--agent", "native-llm"]);
        assert_eq!(ran.ended(0, "completed")["answer"], ANSWER);
        assert!(!ran.stderr.lines().any(|line| line.starts_with("sandbox")), "{}", ran.stderr);
        let [request] = provider.requests().try_into().unwrap();
        assert!(request.get("tools").is_none(), "{request}");
        assert_eq!(site.query("SELECT phase FROM audit WHERE phase = 'llm_request'").len(), 1);
    }
}

#[test]
fn it_outlasts_the_timeout_and_a_tool_call_in_its_reply_runs_nothing() {
    let reply = async || {
        tokio::time::sleep(std::time::Duration::from_millis(1200)).await;
        let function = json!({"name": "shell", "arguments": r#"{"command": "touch ran"}"#});
        let message = json!({"role": "assistant", "tool_calls": [{"index": 0, "id": "a", "type": "function", "function": function}]});
        format!(
            "data: {}\n\n",
            json!({"choices": [{"index": 0, "delta": message, "finish_reason": "tool_calls"}]})
        )
    };
    let (url, _server) = serve(Router::new().fallback(reply));
    let site = Site::new(&format!(
        "llm: {{providers: [{{id: a, kind: openai_compatible, base_url: {url:?}}}], default_model: a/m}}
agent: {{default: native-llm, timeout_seconds: 1}}"
    ));
    let summary = site.run(&["--write"]).ended(1, "failed");
    assert_says(&summary, "Nothing was run");
    assert_eq!(site.read("work/ran"), None);
}

#[test]
fn it_stands_in_for_an_agent_that_cannot_start_only_if_the_settings_say_so() {
    let provider = Provider::start(Vec::new());
    let config =
        provider.config("anthropic") + "agent: {default: claude-code, command: /missing/claude";
    Site::new(&format!("{config}}}")).run(&[]).refused("/missing/claude");

    let ran = Site::new(&format!("{config}, fallback_to_native_llm: true}}")).run(&[]);
    assert_eq!(ran.ended(0, "completed")["answer"], ANSWER);
    ran.noted("native-llm answers with no tools, since claude-code cannot start");
}
