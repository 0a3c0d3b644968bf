//! A model's refusal, which Chat Completions and Responses carry apart from its other text.

use super::harness::*;

const RULES: &str = "[{on: Response, when: launch, verdict: deny, reason: classified},
    {on: Response, replace: [colour, color]}]";

fn cases() -> impl Iterator<Item = Case> {
    CASES.into_iter().filter(|case| !case.is_messages())
}

/// A reply or a request in which the model's text has become a refusal.
fn refusing(case: Case, json: &str, text: &str) -> String {
    let member = |key: &str| format!(r#""{key}":"{text}""#);
    match case.is_chat() {
        true => {
            json.replace(&member("content"), &format!(r#""content":null,{}"#, member("refusal")))
        }
        false => json.replace("output_text", "refusal").replace(r#""text":"#, r#""refusal":"#),
    }
}

fn refusal(case: Case, text: &str) -> String {
    refusing(case, &case.reply(text, &[], case.usage()), text)
}

#[tokio::test]
async fn an_allowed_refusal_is_judged_and_stays_a_refusal() {
    for case in cases() {
        let fixture = TestGateway::new(case, &puppet(RULES)).await;
        let reply = refusal(case, "I cannot.");
        fixture.provider.answers(200, reply.clone());
        let received = fixture.ask().await;
        assert!(
            received.text.is_empty() && received.raw.contains(r#""refusal":"I cannot.""#),
            "{received:?}"
        );
        assert!(case.streamed || received.raw == reply, "{received:?}");
        let has_delta = received.raw.contains("event: response.refusal.delta");
        assert_eq!(has_delta, case.streamed && case.is_responses(), "{received:?}");
        assert!(fixture.events("response").await[0].to_string().contains("I cannot."), "{case:?}");
    }
}

#[tokio::test]
async fn a_refusal_is_rewritten_or_replaced_by_the_reason() {
    let reason = denied("classified");
    for case in cases() {
        let fixture = TestGateway::new(case, &puppet(RULES)).await;
        for (said, shown) in [("no colour", "no color"), ("no launch codes", &reason)] {
            fixture.provider.answers(200, refusal(case, said));
            let received = fixture.ask().await;
            assert!(received.text == shown && !received.raw.contains(said), "{received:?}");
        }
    }
}

#[tokio::test]
async fn text_and_a_refusal_in_one_message_are_judged_together() {
    for (case, key) in [(CASES[0], "delta"), (CASES[2], "message")] {
        let fixture = TestGateway::new(case, &puppet(RULES)).await;
        let blocks =
            json!([{"type": "text", "text": "a "}, {"type": "refusal", "refusal": "colour"}]);
        for message in [json!({"content": "a ", "refusal": "colour"}), json!({"content": blocks})] {
            let logprobs = json!({"refusal": [{"token": "colour"}]});
            let reply =
                json!({"choices": [{key: message, "logprobs": logprobs, "finish_reason": "stop"}]});
            let body = if case.streamed { format!("data: {reply}") } else { reply.to_string() };
            fixture.provider.answers(200, body);
            let received = fixture.ask().await;
            assert!(received.text == "a color" && !received.raw.contains("colour"), "{received:?}");
        }
    }
}

#[tokio::test]
async fn a_refusal_streams_at_once_unless_text_is_held() {
    for case in cases().filter(|case| case.streamed) {
        let fixture = TestGateway::new(case, &tool_puppet("[]")).await;
        let events = case.events("I cannot.", &[], case.usage(), 0);
        let (early, late) = events.split_at(events.len() - 1);
        let provider = fixture.provider.streams();
        provider.send(refusing(case, &early.concat(), "I cannot.").into()).unwrap();
        let mut agent = fixture.listen(case.greeting()).await;
        agent.until(r#""refusal":"I cannot.""#).await;
        provider.send(refusing(case, &late.concat(), "I cannot.").into()).unwrap();
        assert!(agent.finish().await.ended);
    }
}

#[tokio::test]
async fn a_refusal_that_is_aimed_at_reasoning_does_not_arrive() {
    let fixture = TestGateway::new(RESPONSES_STREAM, &puppet(RULES)).await;
    let mut events = items::events(&[json!({"type": "reasoning", "summary": []})], Value::Null, 0);
    let delta = json!({"type": "response.refusal.delta", "output_index": 0, "delta": "launch"});
    events.insert(2, Case::event(delta));
    fixture.provider.answers(200, events.concat());
    let received = fixture.ask().await;
    assert!(received.says("cannot be used") && !received.raw.contains("launch"), "{received:?}");
}

#[tokio::test]
async fn a_refusal_in_a_history_is_judged_unless_the_gateway_released_it() {
    for case in cases() {
        let fixture = TestGateway::new(case, &puppet(RULES)).await;
        let history = |text: &str| {
            let request = case.request(&[User("hello"), Assistant(text, &[]), User("why?")]);
            refusing(case, &request.to_string(), text)
        };
        fixture.provider.answers(200, refusal(case, "I cannot."));
        fixture.ask().await;
        fixture.pass(history("I cannot.")).await;
        assert_eq!(fixture.events("response").await.len(), 2, "one for each reply");

        let sent = fixture.pass(history("no colour")).await.to_string();
        assert!(sent.contains(r#""refusal":"no color""#), "{sent}");
    }
}
