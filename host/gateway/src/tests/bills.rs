//! What a call costs besides its plain tokens, at the built-in catalog's prices.

use checkrein_model::Money;

use super::harness::*;

/// The dollars that are booked for a whole reply with these members.
async fn booked(wire: Wire, model: &str, members: Value) -> f64 {
    let case = Case { wire, streamed: false };
    let fixture = TestGateway::across(case, wire, "").await;
    let mut reply: Value = case.reply("ok", &[], Value::Null).parse().unwrap();
    reply.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    fixture.provider.answers(200, reply.to_string());
    assert_eq!(fixture.send(case.greeting_with(&json!({"model": model}))).await.status, 200);
    let spent = fixture.spent().await;
    assert_eq!(spent.assumed, Money(0), "{model}");
    spent.cost.0 as f64 / 1e9
}

#[tokio::test]
async fn anthropics_passes_searches_speeds_and_long_inputs_are_charged() {
    let pass = |kind, input: u64, output: u64| json!({"type": kind, "input_tokens": input, "output_tokens": output});
    let mut advice = pass("advisor_message", 1000, 1000);
    advice["model"] = "claude-opus-5".into();
    for (model, more, dollars) in [
        ("claude-sonnet-4-6", json!({}), 0.0045),
        (
            "claude-sonnet-4-6",
            json!({"iterations": [pass("compaction", 50_000, 1000), pass("message", 1000, 100)]}),
            0.1695,
        ),
        ("claude-sonnet-4-6", json!({"iterations": [pass("message", 1000, 100), advice]}), 0.0345),
        ("claude-sonnet-4-6", json!({"server_tool_use": {"web_search_requests": 3}}), 0.0345),
        ("claude-sonnet-4-6", json!({"inference_geo": "us"}), 0.00495),
        ("claude-opus-5", json!({"speed": "fast"}), 0.015),
        ("claude-sonnet-4-5-20250929", json!({"input_tokens": 300_000}), 1.80225),
    ] {
        let mut usage = json!({"input_tokens": 1000, "output_tokens": 100});
        usage.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        assert_eq!(booked(Wire::Messages, model, json!({"usage": usage})).await, dollars, "{more}");
    }
}

#[tokio::test]
async fn tiers_audio_tools_and_stated_costs_are_charged_on_openais_wires() {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100});
    let audio = json!({"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"audio_tokens": 500}, "completion_tokens_details": {"audio_tokens": 100}});
    let stated = json!({"usage": {"prompt_tokens": 1000, "completion_tokens": 100, "cost": 0.125}});
    for (model, members, dollars) in [
        ("gpt-5.4", json!({"usage": usage, "service_tier": "priority"}), 0.008),
        ("gpt-5.4", json!({"usage": usage, "service_tier": "flex"}), 0.002),
        ("gpt-audio", json!({"usage": audio}), 0.02365),
        ("someone/unlisted", stated.clone(), 0.125),
        ("m", stated, 0.0075),
    ] {
        assert_eq!(booked(Wire::Chat, model, members.clone()).await, dollars, "{members}");
    }
    let search = json!({"type": "web_search_call", "id": "w", "status": "completed", "action": {"type": "search"}});
    let reply = json!({"output": [search], "usage": {"input_tokens": 1000, "output_tokens": 100}});
    assert_eq!(booked(Wire::Responses, "gpt-5.4", reply).await, 0.014);
}

#[tokio::test]
async fn groqs_own_place_for_usage_is_read() {
    let fixture = TestGateway::new(CHAT_STREAM, "").await;
    let last = json!({"choices": [{"index": 0, "delta": {"content": "ok"}, "finish_reason": "stop"}], "x_groq": {"usage": CHAT_STREAM.usage()}});
    fixture.provider.answers(200, format!("data: {last}\n\ndata: [DONE]\n\n"));
    fixture.ask().await;
    assert_eq!(fixture.spent().await.cost, Money::from_usd(0.001));
}

#[tokio::test]
async fn older_models_and_the_clouds_names_have_their_prices() {
    let fixture = TestGateway::of_kind(CHAT_STREAM, "bedrock", "").await;
    for (model, dollars) in [
        ("claude-sonnet-4-0", 3.0),
        ("claude-3-5-haiku-latest", 0.8),
        ("claude-3-5-sonnet-v2@20241022", 3.0),
        ("claude-opus-4-1@20250805", 15.0),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", 1.0),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-6-v1", 5.0),
        ("us.amazon.nova-micro-v1:0", 0.035),
        ("gemini-2.0-flash-001", 0.1),
        ("gemini-2.5-pro-preview-05-06", 1.25),
    ] {
        let facts = fixture.gateway.providers().route(model, &Wire::ALL).unwrap().facts;
        assert_eq!(
            (facts.cost_input_per_mtok, facts.is_assumed),
            (Some(dollars), false),
            "{model}"
        );
    }
}

#[tokio::test]
async fn an_alias_that_has_moved_costs_what_its_present_model_does() {
    let fixture = TestGateway::of_kind(CHAT_STREAM, "openai_compatible", "").await;
    for (model, input, output) in [
        ("mistral-large-latest", 0.7, 2.1),
        ("mistral-large-4", 0.7, 2.1),
        ("magistral-medium-latest", 1.5, 7.5),
        ("mistral-medium-latest", 1.5, 7.5),
        ("magistral-small-latest", 0.15, 0.6),
        ("mistral-small-latest", 0.15, 0.6),
    ] {
        let facts = fixture.gateway.providers().route(model, &Wire::ALL).unwrap().facts;
        let prices = (facts.cost_input_per_mtok, facts.cost_output_per_mtok, facts.is_assumed);
        assert_eq!(prices, (Some(input), Some(output), false), "{model}");
    }
}

#[tokio::test]
async fn under_a_cap_searches_are_limited_to_what_it_can_pay_for() {
    let request = |case: Case, tool: Value| {
        case.greeting_with(&json!({"tools": [tool], case.output_cap(): 1000}))
    };
    let anthropics =
        request(MESSAGES_STREAM, json!({"type": "web_search_20250305", "name": "web_search"}));
    let openais = request(RESPONSES_STREAM, json!({"type": "web_search"}));
    for (case, request, pointer) in [
        (MESSAGES_STREAM, anthropics, "/tools/0/max_uses"),
        (RESPONSES_STREAM, openais, "/max_tool_calls"),
    ] {
        for (policies, most) in
            [(String::new(), None), (budget(100.0), Some(8)), (budget(0.14), Some(1))]
        {
            let sent = TestGateway::new(case, &policies).await.pass(&request).await;
            assert_eq!(sent.pointer(pointer).and_then(Value::as_u64), most, "{case:?} {policies}");
        }
        assert!(TestGateway::new(case, &budget(0.05)).await.send(&request).await.says("budget"));
    }
}

#[tokio::test]
async fn a_dearer_tier_is_held_for() {
    let fixture = TestGateway::new(CHAT_STREAM, &budget(0.05)).await;
    let sent = fixture.pass(CHAT_STREAM.greeting_with(&json!({"service_tier": "priority"}))).await;
    assert!((900..1000).contains(&sent["max_tokens"].as_u64().unwrap()), "{sent}");
}

#[tokio::test]
async fn a_request_that_only_fills_the_cache_keeps_its_zero() {
    let fixture = TestGateway::new(MESSAGES_STREAM, &budget(10.0)).await;
    assert_eq!(
        fixture.pass(MESSAGES_STREAM.greeting_with(&json!({"max_tokens": 0}))).await["max_tokens"],
        0
    );
}

#[tokio::test]
async fn a_picture_that_gemini_draws_has_its_own_rate() {
    let fixture =
        TestGateway::across(Case { wire: Wire::Gemini, streamed: false }, Wire::Gemini, "").await;
    let mut reply: Value = gemini_reply(json!([{"text": "Here."}]), false).parse().unwrap();
    let details = json!([{"modality": "IMAGE", "tokenCount": 1000}]);
    reply["usageMetadata"] = json!({"promptTokenCount": 0, "candidatesTokenCount": 1100, "candidatesTokensDetails": details});
    fixture.provider.answers(200, reply.to_string());
    let request = json!({"contents": [{"parts": [{"text": "Draw."}]}]});
    fixture.post_to("/v1beta/models/gemini-2.5-flash-image:generateContent", &request).await;
    assert_eq!(fixture.spent().await.cost, Money::from_usd(0.03025));
}

#[tokio::test]
async fn a_search_that_translation_drops_is_not_held_for() {
    let fixture = TestGateway::across(RESPONSES_STREAM, Wire::Messages, &budget(0.05)).await;
    let tools = json!({"tools": [{"type": "web_search"}, {"type": "function", "name": "find"}]});
    fixture.send(RESPONSES_STREAM.greeting_with(&tools)).await;
    assert_eq!(fixture.provider.requests(), 1);
}
