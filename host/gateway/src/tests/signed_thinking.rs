//! Masking beside thinking blocks, which are signed together with the history before them.

use super::harness::*;

const MESSAGES: Case = CASES[3];
const MASK: &str = "policies: {mask: {handler: pii.mask}}";
const BETA: &str = "thinking-binding-controls";

/// It is masked only where a name says what it is.
const SECRET: &str = "x7Qp9Lm2Vt4Rz8Kw3Ne6";

/// Each prompt but the last has been answered, with thinking.
fn history(thinking: &str, prompts: &[&str]) -> Value {
    let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": "signed"});
    let answer = json!({"role": "assistant", "content": [thought, {"type": "text", "text": "ok"}]});
    let turns =
        prompts.iter().flat_map(|it| [json!({"role": "user", "content": it}), answer.clone()]);
    let messages = Vec::from_iter(turns.take(2 * prompts.len() - 1));
    MESSAGES.greeting_with(&json!({"thinking": {"type": thinking}, "messages": messages}))
}

/// Sends the prompts one by one, and gives the last request and its betas as the provider got them.
async fn converse(thinking: &str, prompts: &[&str]) -> (Value, String) {
    let fixture = TestGateway::new(MESSAGES, MASK).await;
    for count in 1..=prompts.len() {
        fixture.model_says("ok", &[]);
        let request = fixture.post(history(thinking, &prompts[..count]));
        assert_eq!(request.header("anthropic-beta", "own").send().await.unwrap().status(), 200);
    }
    let last = fixture.provider.last();
    assert!(!last.body.contains(SECRET));
    (
        serde_json::from_str(&last.body).unwrap(),
        last.headers["anthropic-beta"].to_str().unwrap().into(),
    )
}

#[tokio::test]
async fn a_value_that_was_masked_from_the_start_leaves_the_thinking_bound() {
    let named = format!("api_key = {SECRET}");
    let (sent, betas) = converse("adaptive", &["hello", &named, SECRET, "bye"]).await;
    assert_eq!((&sent["thinking"], betas.as_str()), (&json!({"type": "adaptive"}), "own"));
    assert_eq!(sent.to_string().matches("signed").count(), 3);
}

#[tokio::test]
async fn a_value_that_is_found_late_has_the_provider_drop_the_thinking_that_it_breaks() {
    let named = format!("api_key = {SECRET}");
    for prompts in [&[SECRET, &named][..], &[SECRET, &named, "bye"]] {
        let (sent, betas) = converse("adaptive", prompts).await;
        assert_eq!(sent["thinking"]["block_binding"]["prefix_mismatch_behavior"], "drop_block");
        assert!(betas.starts_with("own,") && betas.contains(BETA), "{betas}");
    }
}

#[tokio::test]
async fn with_thinking_off_only_the_broken_blocks_are_taken_out() {
    let named = format!("api_key = {SECRET}");
    let (sent, betas) = converse("disabled", &["hello", SECRET, &named, "bye"]).await;
    let is_signed = |at: usize| sent["messages"][at].to_string().contains("signed");
    assert_eq!(([1, 3, 5].map(is_signed), betas.as_str()), ([true, false, true], "own"));
}
