//! The official Python SDKs, through `checkrein serve`, against a scripted provider.

use serde_json::json;

use crate::support::harness::{Site, finish, probe, repository};
use crate::support::provider::Provider;
use crate::support::server::Server;

const REST: &str =
    "      slow: {max_output_tokens: 8000, cost_input_per_mtok: 1, cost_output_per_mtok: 5}
      slow-broken: {max_output_tokens: 8000, cost_input_per_mtok: 1, cost_output_per_mtok: 5}
      broken: {max_output_tokens: 8000, cost_input_per_mtok: 1, cost_output_per_mtok: 5}
      dear: {max_output_tokens: 8000, cost_input_per_mtok: 1000000, cost_output_per_mtok: 1000000}
policies:
  budget: {handler: cost.cost_budget, factory_params: {max_cost_usd: 5}}
  no_evil:
    handler: test.tool_puppet
    factory_params: {rules: [{when: evil, verdict: deny, reason: Evil files are not wanted.}]}
";

/// Runs these classes of `tests/sdks/test_gateway.py`, and then `Late`, with one of `wires.py`.
fn works(wire: &str, kind: &str, classes: &[&str]) {
    for (classes, keep_alive) in [(classes, 30.0), (&["Late"], 0.01)] {
        let calls = ["ls 'é'", "touch evil"].map(|command| ("bash", json!({"command": command})));
        let provider = Provider::start(calls.into());
        let gateway = format!("gateway: {{keep_alive_seconds: {keep_alive}}}\n");
        let site = Site::new(&(provider.config(kind) + REST + &probe() + &gateway));
        let server = Server::start(&site);
        let tokens = [(); 2].map(|()| server.session(json!({})).1);

        let mut python = site.program("python3");
        python
            .args(["-B", "-m", "unittest"])
            .args(classes.iter().map(|class| format!("test_gateway.{class}")))
            .env("PYTHONPATH", repository("tests/sdks"))
            .env("GATEWAY_URL", &server.url)
            .env("SESSION_TOKENS", tokens.join(" "))
            .env("WIRE", wire);
        let ran = finish(&mut python, "");
        assert_eq!(ran.status, Some(0), "{}", ran.stderr);

        let sent = json!(provider.requests()).to_string();
        assert!(sent.contains("Denied by policy `no_evil`: Evil files are not wanted."), "{sent}");
        assert!(!sent.contains("policy_denied") && !sent.contains("unknown tool"), "{sent}");
    }
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn openai_works_on_chat() {
    works("Chat", "openai_compatible", &["Prompt", "Listing"]);
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn openai_works_on_responses() {
    works("Responses", "openai_compatible", &["Prompt", "Counting"]);
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn openai_works_on_responses_that_the_provider_keeps() {
    works("StoredResponses", "openai_compatible", &["Prompt"]);
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn anthropic_works_on_messages() {
    works("Messages", "anthropic", &["Prompt", "Listing", "Counting"]);
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn each_sdk_works_on_the_other_vendors_providers() {
    for (wire, kind) in [
        ("Chat", "gemini"),
        ("Responses", "anthropic"),
        ("Messages", "openai_compatible"),
        ("Gemini", "anthropic"),
    ] {
        works(wire, kind, &["Prompt"]);
    }
}

#[test]
#[ignore = "needs Python with the openai, anthropic and google-genai packages"]
fn google_genai_works_on_gemini() {
    works("Gemini", "gemini", &["Prompt", "Counting"]);
}
