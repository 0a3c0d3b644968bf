//! Where prices come from, and the routes that tell a client about models.

use std::fs;
use std::fs::File;
use std::time::{Duration, SystemTime};

use checkrein_config::{Llm, Mistakes};
use checkrein_model::{Money, Tokens};

use super::harness::*;
use crate::Providers;

fn providers(catalog: &str) -> Providers {
    let yaml = format!(
        "{{providers: [{{id: a, kind: openai_compatible}}, {{id: groq, kind: openai_compatible}},
          {{id: local, kind: ollama}}], model_catalog: {catalog}}}"
    );
    Providers::new(&serde_yaml::from_str::<Llm>(&yaml).unwrap(), &mut Mistakes::default())
}

/// What this many input tokens are known to cost, in dollars.
fn cost(providers: &Providers, model: &str, input: u64) -> Option<f64> {
    let price = providers.route(model, &Wire::ALL).unwrap().facts.known_price()?;
    Some(price.of(Tokens { input, ..Tokens::default() }).usd())
}

#[test]
fn the_most_specific_price_wins() {
    let price = |dollars| format!("{{cost_input_per_mtok: {dollars}, cost_output_per_mtok: 1}}");
    let (seven, eight) = (price(7), price(8));
    let providers = providers(&format!(
        "{{overrides: {{a/gpt-5: {seven}, gpt-5: {eight}, local/paid: {seven}, gpt-5.4: {eight}}}}}"
    ));
    for (model, dollars) in [
        ("a/gpt-5", Some(7.0)),
        ("groq/gpt-5", Some(8.0)),
        ("a/gpt-5-2025-08-07", Some(7.0)),
        ("a/claude-haiku-4-5-20251001", Some(1.0)),
        ("a/anthropic/claude-haiku-4.5", Some(1.0)),
        ("a/gpt-4o-2024-05-13", Some(5.0)),
        ("a/models/gemini-2.5-pro", Some(2.5)),
        ("a/gpt-5.4", Some(8.0)),
        ("a/gpt-5-turbo", None),
        ("local/gpt-4o", Some(0.0)),
        ("local/paid", Some(7.0)),
    ] {
        assert_eq!(cost(&providers, model, 1_000_000), dollars, "{model}");
    }
}

#[test]
fn a_price_that_is_not_known_is_the_dearest_of_the_family_or_else_of_the_provider() {
    let price =
        |dollars| format!("{{cost_input_per_mtok: {dollars}, cost_output_per_mtok: {dollars}}}");
    let [cheap, dear, dearest, free] = [1, 7, 9000, 0].map(price);
    let providers = providers(&format!(
        "{{overrides: {{acme-swift-1: {dear}, acme-swift-2: {cheap}, a/acme-grand-1: {dearest}, gift: {free}}}}}"
    ));
    let charged = |model| {
        let facts = providers.route(model, &Wire::ALL).unwrap().facts;
        (facts.cost_input_per_mtok.unwrap(), facts.is_assumed)
    };
    assert_eq!(charged("a/acme-swift-3"), (7.0, true));
    assert_eq!(charged("a/unheard-of"), (9000.0, true));
    assert_eq!(charged("a/gift"), (0.0, false));
    assert!(charged("a/claude-haiku-9") < charged("a/claude-opus-9"));
    assert!(charged("a/claude-opus-9") >= charged("a/claude-opus-5-5"));
    assert!(!charged("a/gpt-6.3-astra").1 && charged("a/claude-opus-5-6") == (4.0, false));
}

fn feed() -> String {
    let tier = json!({"input": 6, "output": 9, "tier": {"type": "context", "size": 1000}});
    json!({
        "broken": "vendor",
        "openai": {"models": {
            "gpt-4o": {"cost": {"input": 3, "output": 9, "tiers": [tier]}, "limit": {"context": 0}},
            "gpt-old": {"cost": {"input": 1, "output": 1, "context_over_200k": {"input": 4, "output": 4}}},
            "gpt-5": {"cost": {"input": -1, "output": 9}},
            "gpt-5.1": {"cost": {"input": 0, "output": 0}},
            "gpt-half": {"cost": {"output": 9}},
        }},
        "groq": {"models": {"gpt-4o": {"cost": {"input": 7, "output": 9, "tiers": []}}}},
        "stranger": {"models": {"gpt-cheap": {"cost": {"input": 1, "output": 1}}}},
    })
    .to_string()
}

#[tokio::test]
async fn a_refresh_changes_prices_and_nonsense_makes_nothing_free() {
    let server = Provider::start().await;
    providers(&format!("{{url: '{}'}}", server.origin)).refresh_catalog(None).await;
    assert_eq!(server.requests(), 0);

    server.answers(200, feed());
    let providers = providers(&format!("{{enabled: true, url: '{}'}}", server.origin));
    providers.refresh_catalog(None).await;
    for (model, dollars) in [
        ("a/gpt-4o", Some(6.0)),
        ("groq/gpt-4o", Some(7.0)),
        ("a/gpt-old", Some(4.0)),
        ("a/gpt-5", Some(1.25)),
        ("a/gpt-5.1", Some(1.25)),
        ("a/gpt-half", None),
        ("a/gpt-cheap", None),
    ] {
        assert_eq!(cost(&providers, model, 1_000_000), dollars, "{model}");
    }
    assert_eq!(providers.route("gpt-4o", &Wire::ALL).unwrap().facts.context_window, Some(128_000));
}

#[tokio::test]
async fn the_copy_on_disk_serves_for_a_day_and_whenever_the_server_fails() {
    let (server, folder) = (Provider::start().await, tempfile::tempdir().unwrap());
    let start = async || {
        let providers = providers(&format!("{{enabled: true, url: '{}'}}", server.origin));
        providers.refresh_catalog(Some(folder.path())).await;
        (cost(&providers, "gpt-4o", 1000).unwrap(), server.requests())
    };
    server.answers(500, "");
    assert_eq!(start().await, (0.0025, 1));
    server.answers(200, feed());
    assert_eq!(start().await, (0.003, 2));
    assert_eq!(start().await, (0.003, 2));

    let copy = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let long_ago = SystemTime::now() - Duration::from_secs(25 * 60 * 60);
    File::open(&copy).unwrap().set_modified(long_ago).unwrap();
    server.answers(200, "{}");
    assert_eq!(start().await, (0.003, 3));
    let _never_ends = server.streams();
    assert_eq!(start().await, (0.003, 4));

    fs::write(&copy, "damaged").unwrap();
    server.answers(200, feed());
    assert_eq!(start().await, (0.003, 5));
}

#[tokio::test]
async fn reasoning_and_one_hour_writes_are_charged_at_their_own_rates() {
    for case in CASES {
        let models = [
            "m: {cost_input_per_mtok: 0, cost_output_per_mtok: 0, cost_reasoning_per_mtok: 2, cost_cache_write_1h_per_mtok: 2}",
        ];
        let fixture = TestGateway::with_models(case, "", &models, "").await;
        let usages = match case.wire {
            Wire::Chat => vec![
                json!({"prompt_tokens": 9, "completion_tokens": 700, "completion_tokens_details": {"reasoning_tokens": 500}}),
                json!({"prompt_tokens": 9, "completion_tokens": 200, "total_tokens": 709}),
            ],
            Wire::Responses => vec![
                json!({"input_tokens": 9, "output_tokens": 700, "output_tokens_details": {"reasoning_tokens": 500}}),
            ],
            _ => vec![
                json!({"input_tokens": 9, "output_tokens": 9, "cache_creation_input_tokens": 700, "cache_creation": {"ephemeral_1h_input_tokens": 500}}),
            ],
        };
        for (usage, count) in usages.into_iter().zip(1..) {
            fixture.provider.answers(200, case.reply("ok", &[], usage));
            fixture.ask().await;
            assert_eq!(fixture.spent().await.cost, Money(count * 1_000_000), "{case:?}");
        }
    }
}

async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap())
}

#[tokio::test]
async fn models_are_listed_by_the_names_that_reach_them() {
    let fixture = TestGateway::with_config(CHAT_STREAM, |origin| {
        format!(
            "llm:
  providers: [{{id: open, kind: ollama, base_url: '{origin}'}}, {{id: claude, kind: anthropic}}]
  fallback_chain: [spare]
  model_catalog: {{overrides: {{open/big: {{context_window: 9}}}}}}"
        )
    })
    .await;
    let bare = |path: &str| fixture.client.get(format!("{}/v1/models{path}", fixture.origin));
    let get = |path| answer(bare(path).bearer_auth(fixture.gateway_session.token().expose()));
    let (_, list) = get("").await;
    let ids: Vec<&Value> = list["data"].as_array().unwrap().iter().map(|m| &m["id"]).collect();
    assert_eq!(ids[..3], ["m", "spare", "big"]);
    assert!(ids[3..].iter().all(|id| id.as_str().unwrap().starts_with("claude/claude-")));
    for (path, window) in [("/big", 9), ("/open/big", 9), ("/claude%2Fclaude-haiku-4-5", 200_000)] {
        assert_eq!(get(path).await.1["max_input_tokens"], window, "{path}");
    }
    assert_eq!(get("/gpt-5").await.0, 404);
    assert_eq!((answer(bare("")).await.0, answer(bare("/big")).await.0), (401, 401));
}

#[tokio::test]
async fn tokens_are_counted_without_the_provider() {
    let fixture = TestGateway::new(MESSAGES_STREAM, "").await;
    let body = json!({"model": "m", "input": "The ferry left early. ".repeat(100)}).to_string();
    for path in ["/v1/messages/count_tokens", "/v1/responses/input_tokens"] {
        let post = |token: &str, body: &str| {
            let request = fixture.client.post(format!("{}{path}", fixture.origin));
            answer(request.header("x-api-key", token).body(body.to_owned()))
        };
        let token = fixture.gateway_session.token().expose();
        let counted = post(token, &body).await.1["input_tokens"].as_u64().unwrap();
        assert!((400..700).contains(&counted), "{counted}");
        assert_eq!((post(token, "{").await.0, post("wrong", &body).await.0), (400, 401));
    }
    assert_eq!(fixture.provider.requests(), 0);
}
