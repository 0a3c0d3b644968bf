//! Trying again, and trying elsewhere.

use axum::http::StatusCode;
use checkrein_model::Money;

use super::harness::*;

const QUICK: &str =
    "retry: {backoff_base_seconds: 0.001, backoff_cap_seconds: 0.01, rate_limit_pause_seconds: 0}";
const QUOTA: &str = r#"{"error": {"type": "insufficient_quota", "code": "insufficient_quota", "message": "Pay up."}}"#;

/// `settings` are each provider's. The fallbacks are `spare` on both wires' providers.
async fn fixture(case: Case, settings: &str, rest: &str) -> TestGateway {
    let models = [
        "m: {cost_input_per_mtok: 5, cost_output_per_mtok: 25}",
        "spare: {cost_input_per_mtok: 1, cost_output_per_mtok: 5, max_output_tokens: 900}",
    ];
    TestGateway::with_models(case, settings, &models, rest).await
}

const FALLBACKS: &str = "  fallback_chain: [spare]\n";

fn models(fixture: &TestGateway) -> Vec<Value> {
    fixture.provider.bodies().iter().map(|request| request["model"].clone()).collect()
}

#[tokio::test]
async fn passing_failures_are_tried_again_and_charged_once() {
    for case in CASES {
        let fixture = fixture(case, QUICK, "").await;
        [429, 503, 529].into_iter().for_each(|status| fixture.provider.answers(status, "busy"));
        fixture.pass(case.greeting()).await;
        assert_eq!(
            (fixture.provider.requests(), fixture.spent().await.cost),
            (4, Money::from_usd(0.001))
        );
        assert_eq!(fixture.events("llm_request").await.len(), 1);
    }
}

#[tokio::test]
async fn attempts_are_bounded_and_hopeless_ones_are_not_made() {
    for case in CASES {
        for (status, body, attempts) in
            [(500, "down", 4), (429, "slow", 4), (429, QUOTA, 1), (400, "no", 1), (401, "who", 1)]
        {
            let fixture = fixture(case, QUICK, "").await;
            (0..9).for_each(|_| fixture.provider.answers(status, body));
            let received = fixture.ask().await;
            assert_eq!(
                (received.status, fixture.provider.requests()),
                (status, attempts),
                "{case:?} {body}"
            );
            assert!(body != QUOTA || received.headers["x-should-retry"] == "false");
        }
    }
}

#[tokio::test]
async fn a_stream_is_tried_again_only_until_it_has_content() {
    for case in STREAMS {
        let events = case.events("partial", &[], case.usage(), 0);
        let content = events.iter().position(|event| event.contains("partial")).unwrap();
        let overloaded = Case::event(
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Later."}}),
        );
        for ending in ["", &overloaded] {
            for cut in 0..=content + 1 {
                let fixture = fixture(case, QUICK, FALLBACKS).await;
                fixture.provider.answers(200, events[..cut].concat() + ending);
                fixture.model_says("whole", &[]);
                let received = fixture.ask().await;
                let expected =
                    if cut <= content { ("whole", false, 2) } else { ("partial", true, 1) };
                assert_eq!(
                    (received.text.as_str(), received.error.is_some(), fixture.provider.requests()),
                    expected,
                    "{case:?} {cut}"
                );
            }
        }
    }
}

#[tokio::test]
async fn a_429_pauses_other_requests_too() {
    let fixture =
        fixture(CHAT_STREAM, "retry: {max_retries: 0}, limits: {slot_timeout_seconds: 0.05}", "")
            .await;
    fixture.provider.responds((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "60")], "slow"));
    assert_eq!(fixture.ask().await.headers["retry-after"], "60");
    assert!(fixture.ask().await.raw.contains("provider_busy"));
    assert_eq!(fixture.provider.requests(), 1);
}

#[tokio::test]
async fn a_stream_keeps_its_slot_to_its_end() {
    for case in STREAMS {
        let fixture =
            fixture(case, "limits: {max_concurrent: 1, slot_timeout_seconds: 0.05}", "").await;
        let (events, provider) =
            (case.events("begun", &[], case.usage(), 0), fixture.provider.streams());
        let (early, late) = events.split_at(events.len() - 3);
        provider.send(early.concat().into()).unwrap();
        let mut open = fixture.listen(case.greeting()).await;
        open.until("begun").await;
        assert_eq!(fixture.ask().await.status, 429);
        provider.send(late.concat().into()).unwrap();
        open.finish().await;
        fixture.pass(case.greeting()).await;
    }
}

#[tokio::test]
async fn the_fallback_chain_follows_the_retries_and_is_priced_as_itself() {
    for case in CASES {
        for (status, body, attempts) in [(503, "down", 4), (429, QUOTA, 1)] {
            let (fixture, mut request) = (fixture(case, QUICK, FALLBACKS).await, case.greeting());
            request[case.output_cap()] = 32_000.into();
            request["thinking"] = json!({"budget_tokens": 16_000});
            (0..attempts).for_each(|_| fixture.provider.answers(status, body));
            let sent = fixture.pass(request).await;
            // Anthropic takes no budget below 1,024.
            let thinking = json!((!case.is_messages()).then_some(450));
            assert_eq!(
                (&sent[case.output_cap()], &sent["thinking"]["budget_tokens"]),
                (&json!(900), &thinking)
            );
            assert_eq!(models(&fixture), [vec!["m"; attempts], vec!["spare"]].concat());
            let spent = fixture.spent().await;
            assert_eq!((spent.cost, spent.saved), (Money::from_usd(0.0002), Money(0)));
        }
    }
}

#[tokio::test]
async fn a_fallback_is_judged_and_a_mistaken_request_gets_none() {
    let policies = FALLBACKS.to_owned()
        + &puppet("[{on: LlmRequest, when: spare, verdict: deny, reason: Not that one.}]");
    for case in CASES {
        for (status, body, words) in
            [(429, QUOTA, "Not that one."), (400, "Malformed.", "Malformed.")]
        {
            let fixture = fixture(case, QUICK, &policies).await;
            fixture.provider.answers(status, body);
            assert!(fixture.ask().await.says(words));
            assert_eq!(models(&fixture), ["m"]);
        }
    }
}

#[tokio::test]
async fn a_turn_stays_off_a_routed_model_that_has_refused_it() {
    let router = "policies: {router: {handler: routing.by_complexity, factory_params: {simple_model: spare}}}";
    for case in CASES {
        let (fixture, calls) = (fixture(case, QUICK, router).await, [shell("a", "ls")]);
        let simple = User("List the files");
        fixture.provider.answers(400, "no thinking here");
        fixture.pass(case.request(&[simple])).await;
        fixture.pass(case.request(&[simple, Assistant("", &calls), Results(&[("a", "x")])])).await;
        fixture.pass(case.request(&[User("List the folders")])).await;
        assert_eq!(models(&fixture), ["spare", "m", "m", "spare"]);
    }
}
