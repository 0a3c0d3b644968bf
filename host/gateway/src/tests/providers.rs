use std::path::Path;

use checkrein_config::{Config, Document, Mistakes};

use super::harness::*;
use crate::{Providers, RouteError};

fn load(folder: &Path, list: &str) -> Result<Providers, Mistakes> {
    let yaml = format!("llm:\n  providers: {list}");
    let mut mistakes = Mistakes::default();
    let document = Document::parse(&folder.join("c.yaml"), yaml.as_bytes())?;
    let providers = Providers::new(&Config::read(&document, &mut mistakes).llm, &mut mistakes);
    mistakes.check().map(|()| providers)
}

#[test]
fn a_model_goes_to_the_provider_that_it_names_or_the_first_that_speaks_the_wire() {
    let here = Path::new("");
    let providers = load(here, "[{id: a, kind: ollama}, {id: b, kind: anthropic}]").unwrap();
    for (name, wires, expected) in [
        ("m", &Wire::ALL[..], ("a", "m", Wire::Chat)),
        ("m", &[Wire::Messages], ("b", "m", Wire::Messages)),
        ("b/x/m", &Wire::ALL, ("b", "x/m", Wire::Messages)),
        ("x/m", &Wire::ALL, ("a", "x/m", Wire::Chat)),
    ] {
        let route = providers.route(name, wires).unwrap();
        assert_eq!((route.provider.as_str(), route.model.as_str(), route.wire), expected);
    }
    assert!(providers.route("a/m", &[Wire::Messages]).unwrap().is_translated());
    let login = load(here, "[{id: a, kind: anthropic, subscription: true}]").unwrap();
    let error = login.route("m", &[Wire::Chat]).unwrap_err().to_string();
    assert!(error.contains("`a` takes Anthropic Messages, but the agent speaks Chat"), "{error}");
    let none = load(here, "[]").unwrap();
    assert_eq!(none.route("m", &Wire::ALL).unwrap_err(), RouteError::NoProvider);
}

#[test]
fn a_bare_name_leaves_a_vendor_who_does_not_sell_it() {
    let list = "[{id: l, kind: ollama}, {id: a, kind: anthropic}, {id: o, kind: openai_compatible}, {id: g, kind: gemini}]";
    let providers = load(Path::new(""), list).unwrap();
    for (usual, asked, expected, wire) in [
        ("a/claude-opus-5-6", "gpt-5-mini", "o", "OpenAI Responses"),
        ("a/claude-opus-5-6", "gpt-4.1", "o", "Chat Completions"),
        ("a/claude-opus-5-6", "gemini-3.8-flash", "g", "Gemini"),
        ("a/claude-opus-5-6", "unheard-of", "a", "Anthropic Messages"),
        ("l/qwen3", "llama4", "l", "Chat Completions"),
        ("l/qwen3", "claude-haiku-4-5", "a", "Anthropic Messages"),
    ] {
        let usual = providers.route(usual, &[Wire::Messages]).unwrap();
        let route = providers.reroute(Some(&usual), asked, Wire::Messages).unwrap();
        assert_eq!(
            (route.provider.as_str(), route.provider_wire.to_string().as_str()),
            (expected, wire),
            "{asked}"
        );
    }
}

#[test]
fn a_mistake_in_a_providers_entry_names_its_remedy_and_shows_no_secret() {
    for (settings, remedy) in [
        ("azure_openai", "Give your resource's as `base_url`"),
        ("anthropic, region: eu", "only a provider of kind `bedrock` or `vertex` takes `region`"),
        ("anthropic, headers: {Authorization: hush}", "Use `secret_headers`"),
        ("anthropic, headers: {host: a}", "sets `host` itself"),
        ("anthropic, headers: {a: \"hush\\nb\"}", "line break"),
        ("anthropic, secret_headers: {a: sk-hush}", "names of environment variables"),
        ("anthropic, api_key_env: A, auth_header: 'Bearer hush'", "Give the name alone"),
        ("anthropic, pass_headers: [cookie]", "openai-organization"),
        ("bedrock, api_key_env: A, profile: b", "either a key or"),
    ] {
        let mistakes = load(Path::new(""), &format!("[{{id: a, kind: {settings}}}]"))
            .err()
            .unwrap()
            .to_string();
        assert!(mistakes.contains(remedy) && !mistakes.contains("hush"), "{mistakes}");
    }
}

#[test]
fn wires_narrows_what_a_provider_speaks() {
    let here = Path::new("");
    let list = "[{id: a, kind: ollama, wires: [chat]}, {id: b, kind: google_ai_studio}, {id: c, kind: ollama}]";
    let providers = load(here, list).unwrap();
    assert_eq!(providers.route("m", &[Wire::Responses]).unwrap().provider, "c");
    assert!(providers.route("a/m", &[Wire::Responses]).unwrap().is_translated());
    for wires in ["[]", "[messages]"] {
        let mistakes = load(here, &format!("[{{id: a, kind: ollama, wires: {wires}}}]")).err();
        assert!(mistakes.unwrap().to_string().contains("one or more of: chat, responses"));
    }
}

#[test]
fn a_missing_key_is_found_without_a_request() {
    for (variable, is_set) in [("CARGO_PKG_NAME", true), ("CHECKREIN_TEST_UNSET", false)] {
        let list = format!("[{{id: a, kind: anthropic, api_key_env: {variable}}}]");
        let providers = load(Path::new(""), &list).unwrap();
        let checked = providers.check_key(&providers.route("m", &Wire::ALL).unwrap());
        assert_eq!(checked.is_err_and(|error| error.contains(variable)), !is_set);
    }
}

#[test]
fn a_bad_address_or_script_is_reported_on_its_line() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("s.yaml"), "replies:\n  - text: a\n  - txet: b\n").unwrap();
    for (settings, expected) in [
        ("kind: ollama, base_url: 'localhost:1'", "c.yaml:2: `base_url` is not an HTTP"),
        ("kind: ollama, base_url: 'http://u:pw@h'", "c.yaml:2: `base_url` holds a user"),
        ("kind: anthropic, base_url: 'http://h/v1/'", "Remove its `/v1`"),
        ("kind: script, script: absent.yaml", "c.yaml:2: cannot read"),
        ("kind: script, script: s.yaml", "s.yaml:3: "),
    ] {
        let mistakes = load(folder.path(), &format!("[{{id: a, {settings}}}]")).err().unwrap();
        assert!(mistakes.to_string().contains(expected), "{mistakes}");
    }
}

#[tokio::test]
async fn a_script_is_played_in_order_and_judged_like_a_model() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("script.yaml");
    let script = "replies:
  - text: Cleaning.
    tool_calls:
      - {name: bash, arguments: {command: ls}}
      - {name: bash, arguments: {command: rm -rf /}}
      - {name: bash, arguments: '{broken'}
    usage: {input_tokens: 7, output_tokens: 3}
  - text: Done.";
    std::fs::write(&path, script).unwrap();
    let policies = tool_puppet("[{when: rm -rf, verdict: deny, reason: never}]");
    let config =
        format!("llm: {{providers: [{{id: s, kind: script, script: {path:?}}}]}}\n{policies}");
    for case in CASES {
        let fixture = TestGateway::with_config(case, |_| config.clone()).await;
        let received = fixture.ask().await;
        assert_eq!(
            (received.text.as_str(), &received.calls[0]),
            ("Cleaning.", &shell("call_0_0", "ls"))
        );
        assert!(received.calls[1].is_decoy() && received.calls[2].is_decoy(), "{received:?}");
        assert_eq!(fixture.ask().await.text, "Done.");
        assert_eq!(fixture.spent().await.tokens.total(), 10);

        let received = fixture.ask().await;
        assert!(received.status == 400 && received.says("has run out"), "{received:?}");
        assert_eq!(received.headers["x-should-retry"], "false");
    }
}
