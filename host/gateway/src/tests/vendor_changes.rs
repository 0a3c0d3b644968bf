//! Requests that go to another model, or another vendor, than the agent asked for.

use super::harness::*;

/// `claude` is the agent's own provider. `rest` goes on with the `llm` block.
async fn fixture(case: Case, rest: &str) -> TestGateway {
    TestGateway::with_config(case, |origin| {
        let tail = format!("base_url: '{origin}', retry: {{max_retries: 0}}");
        format!(
            "llm:
  providers:
    - {{id: claude, kind: anthropic, {tail}}}
    - {{id: open, kind: openai_compatible, {tail}}}
    - {{id: google, kind: gemini, {tail}}}
{rest}"
        )
    })
    .await
}

fn downgrade_to(model: &str) -> String {
    format!(
        "policies: {{b: {{handler: cost.cost_budget, factory_params: {{max_cost_usd: 0.0001, downgrade_to: {model}}}}}}}"
    )
}

/// A request as Claude Code writes it, in the middle of a turn.
fn mid_turn() -> Value {
    let calls = [shell("toolu_1", "ls")];
    let mut request = MESSAGES_STREAM.request(&[
        User("hello"),
        Assistant("", &calls),
        Results(&[("toolu_1", "files")]),
    ]);
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
    request["messages"][1]["content"].as_array_mut().unwrap().insert(0, thinking);
    let settings = json!({
        "model": "claude-opus-5-6",
        "max_tokens": 128_000,
        "thinking": {"type": "adaptive"},
        "output_config": {"effort": "high"},
        "tools": [{"name": "bash", "input_schema": {"type": "object"}}],
    });
    request.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    request
}

#[tokio::test]
async fn a_downgrade_takes_out_what_the_smaller_model_refuses() {
    let fixture = fixture(MESSAGES_STREAM, &downgrade_to("claude-haiku-4-5")).await;
    let sent = fixture.pass(mid_turn()).await;
    assert_eq!((&sent["model"], &sent["max_tokens"]), (&json!("claude-haiku-4-5"), &json!(64_000)));
    assert!(
        sent["thinking"]["type"] != "adaptive" && sent.get("output_config").is_none(),
        "{sent}"
    );
}

#[tokio::test]
async fn a_downgrade_crosses_vendors_in_the_middle_of_a_turn() {
    let fixture = fixture(MESSAGES_STREAM, &downgrade_to("open/gpt-4.1-mini")).await;
    fixture.provider.answers(200, CHAT_STREAM.reply("ok", &[], CHAT_STREAM.usage()));
    assert_eq!(fixture.send(mid_turn()).await.text, "ok");
    let sent = fixture.sent();
    assert_eq!(
        (&sent["messages"][2]["role"], &sent["max_completion_tokens"]),
        (&json!("tool"), &json!(32_768))
    );
    assert!(!sent.to_string().contains("c2ln") && sent.get("reasoning_effort").is_none(), "{sent}");
}

#[tokio::test]
async fn a_fallback_crosses_vendors_and_passes_over_one_that_cannot_take_the_request() {
    let fixture =
        fixture(MESSAGES_STREAM, "  fallback_chain: [open/gpt-6.3-astra, google/gemini-3.8-flash]")
            .await;
    fixture.provider.answers(529, "{}");
    fixture.provider.answers(200, gemini_reply(json!([{"text": "ok"}]), true));
    let mut request = mid_turn();
    request["stop_sequences"] = json!(["END"]);
    assert_eq!(fixture.send(request).await.text, "ok");
    let last = fixture.provider.last();
    assert_eq!(
        last.uri.to_string(),
        "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
    );
    assert!(!last.body.contains("c2ln") && last.body.contains("thoughtSignature"), "{}", last.body);
}

#[tokio::test]
async fn reasoning_that_the_provider_cannot_decrypt_is_left_out_once() {
    let fixture = TestGateway::new(RESPONSES_STREAM, "").await;
    let mut request = RESPONSES_STREAM.request(&[User("a"), Assistant("b", &[]), User("c")]);
    request["input"]
        .as_array_mut()
        .unwrap()
        .insert(1, json!({"type": "reasoning", "summary": [], "encrypted_content": "gAAA"}));
    let error =
        json!({"error": {"message": "stale", "code": "invalid_encrypted_content"}}).to_string();
    fixture.provider.answers(400, error.clone());
    assert!(!fixture.pass(&request).await.to_string().contains("gAAA"));
    (0..2).for_each(|_| fixture.provider.answers(400, error.clone()));
    assert!(fixture.send(&request).await.says("stale") && fixture.provider.requests() == 4);
}
