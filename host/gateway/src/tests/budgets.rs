//! Caps that hold, whatever is sent at once and however it ends.

use std::sync::Arc;

use checkrein_engine::{SessionSpec, session_usage};
use checkrein_model::Money;
use futures_util::future::join_all;

use super::harness::*;

/// At $25 a million, 16,000 output tokens cost $0.40.
const FORTY_CENTS: u64 = 16_000;

fn asking_for(case: Case, tokens: u64) -> Value {
    let mut request = case.greeting();
    request[case.output_cap()] = tokens.into();
    request
}

/// Makes the provider use every token that each request allows.
fn spend_it_all(fixture: &TestGateway) {
    let case = fixture.case;
    fixture.provider.always(move |request| {
        case.reply("ok", &[], case.usage_of(10, request[case.output_cap()].as_u64().unwrap()))
    });
}

/// What the provider would bill for the requests that it got.
fn billed(fixture: &TestGateway) -> f64 {
    let cost = |request: &Value| {
        10.0 * 5e-6 + request[fixture.case.output_cap()].as_f64().unwrap() * 25e-6
    };
    fixture.provider.bodies().iter().map(cost).sum()
}

async fn held(fixture: &TestGateway) -> Money {
    session_usage(&**fixture.test_engine.engine.store(), fixture.session.id()).await.unwrap().1
}

#[tokio::test]
async fn parallel_requests_are_billed_no_more_than_the_cap() {
    for case in CASES {
        let fixture = TestGateway::new(case, &budget(1.0)).await;
        spend_it_all(&fixture);
        let received = join_all((0..20).map(|_| fixture.send(asking_for(case, FORTY_CENTS)))).await;
        let refused = received
            .iter()
            .filter(|received| received.status == case.refusal() && received.says("is used up"));
        assert_eq!((fixture.provider.requests(), refused.count()), (3, 17), "{case:?}");
        assert!((0.99..=1.0).contains(&billed(&fixture)), "{}", billed(&fixture));
        assert_eq!(fixture.spent().await.cost, Money::from_usd(billed(&fixture)));
    }
}

#[tokio::test]
async fn sub_agents_and_a_users_other_sessions_draw_on_the_same_cap() {
    let daily = budget(1.0).replace("cost_budget", "user_daily_cost_budget");
    for case in STREAMS {
        for (policies, related) in [(budget(1.0), true), (daily.clone(), false)] {
            let fixture = TestGateway::new(case, &policies).await;
            spend_it_all(&fixture);
            join_all((0..6).map(async |_| {
                let parent = related.then(|| Arc::clone(&fixture.session));
                let spec = SessionSpec { parent, ..fixture.test_engine.spec.clone() };
                let other =
                    fixture.test_engine.engine.open(spec, fixture.person.clone()).await.unwrap();
                let gateway_session = fixture
                    .gateway
                    .admit(other, fixture.gateway_session.route.get().cloned().unwrap());
                let request = fixture.post_as(&gateway_session, asking_for(case, FORTY_CENTS));
                request.send().await.unwrap().bytes().await.unwrap();
            }))
            .await;
            assert!((0.99..=1.0).contains(&billed(&fixture)), "{case:?}: {}", billed(&fixture));
        }
    }
}

#[tokio::test]
async fn failures_leave_no_hold_and_cost_nothing() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, &budget(5.0)).await;
        for number in 0..200 {
            match number % 6 {
                0 => fixture.provider.answers(500, "down"),
                3 => fixture.provider.answers(400, "no"),
                _ => fixture.model_says("ok", &[]),
            }
        }
        let received = join_all((0..200).map(|_| fixture.send(asking_for(case, 4000)))).await;
        assert_eq!(received.iter().filter(|received| received.error.is_none()).count(), 133);
        assert_eq!(
            (fixture.spent().await.cost, held(&fixture).await),
            (Money::from_usd(0.133), Money(0))
        );
    }
}

#[tokio::test]
async fn a_small_budget_lowers_the_output_cap_down_to_a_floor() {
    for case in CASES {
        let fixture = TestGateway::new(case, &budget(0.1)).await;
        for request in [asking_for(case, 32_000), case.greeting()] {
            let lowered = fixture.pass(request).await[case.output_cap()].as_u64().unwrap();
            assert!((3800..4000).contains(&lowered), "{case:?}: {lowered}");
        }
        assert_eq!(fixture.pass(asking_for(case, 100)).await, asking_for_with_usage(case, 100));

        let fixture = TestGateway::new(case, &budget(0.012)).await;
        let received = fixture.send(asking_for(case, 32_000)).await;
        assert!(received.status == case.refusal() && received.says("`budget`"), "{received:?}");
        assert_eq!(fixture.provider.requests(), 0);
    }
}

fn asking_for_with_usage(case: Case, tokens: u64) -> Value {
    let mut request = asking_for(case, tokens);
    if case.is_chat() && case.streamed {
        request["stream_options"] = json!({"include_usage": true});
    }
    request
}

#[tokio::test]
async fn the_cap_is_never_lowered_into_the_thinking_budget() {
    for (thinking, status) in [(3000, 200), (3900, 402)] {
        let fixture = TestGateway::new(MESSAGES_STREAM, &budget(0.1)).await;
        let mut request = asking_for(MESSAGES_STREAM, 32_000);
        request["thinking"] = json!({"type": "enabled", "budget_tokens": thinking});
        fixture.model_says("ok", &[]);
        assert_eq!(fixture.send(request).await.status, status);
    }
}

#[tokio::test]
async fn no_spelling_of_a_cap_or_number_of_choices_escapes_the_hold() {
    for (extra, key, most) in [
        (json!({"max_tokens": 32_000, "n": 4}), "max_tokens", 1000),
        (json!({"max_tokens": -1}), "max_tokens", 4000),
        (json!({"max_tokens": 1e9}), "max_tokens", 4000),
        (json!({"max_tokens": 10, "max_completion_tokens": 32_000}), "max_completion_tokens", 4000),
        (json!({"max_tokens": 10, "n_predict": 32_000}), "n_predict", 4000),
        (json!({"max_tokens": 10, "max_completion_tokens": 32_000}), "max_tokens", 11),
        (json!({"max_output_tokens": 10}), "max_tokens", 4000),
    ] {
        let fixture = TestGateway::new(CHAT_STREAM, &budget(0.1)).await;
        let sent = fixture.pass(CHAT_STREAM.greeting_with(&extra)).await;
        assert!((1..most).contains(&sent[key].as_u64().unwrap()), "{sent}");
    }
}

#[tokio::test]
async fn a_request_waits_for_an_open_hold_and_then_goes_whole() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, &budget(0.5)).await;
        let (events, first) =
            (case.events("begun", &[], case.usage(), 0), fixture.provider.streams());
        let (early, late) = events.split_at(events.len() - 3);
        first.send(early.concat().into()).unwrap();
        let mut open_response = fixture.listen(asking_for(case, FORTY_CENTS)).await;
        open_response.until("begun").await;

        let release = async {
            while fixture.events("llm_request").await.len() < 2 {
                tokio::task::yield_now().await;
            }
            assert_eq!(fixture.provider.requests(), 1);
            first.send(late.concat().into()).unwrap();
        };
        let (second, ()) = tokio::join!(fixture.pass(asking_for(case, FORTY_CENTS)), release);
        assert_eq!(second[case.output_cap()], FORTY_CENTS);
    }
}

#[tokio::test]
async fn a_hang_up_pays_the_true_cost_if_it_comes_and_else_the_worst() {
    for case in STREAMS {
        for (grace, finishes) in [(600, true), (0, false)] {
            let config = format!("gateway: {{hang_up_grace_seconds: {grace}}}\n{}", budget(1.0));
            let fixture = TestGateway::configured(case, &config).await;
            let events = case.events("begun", &[shell("a", "ls")], case.usage(), 0);
            let begun = events.iter().position(|event| event.contains("begun")).unwrap();
            let provider = fixture.provider.streams();
            provider.send(events[..=begun].concat().into()).unwrap();
            fixture.listen(asking_for(case, FORTY_CENTS)).await.until("begun").await;
            let hold = held(&fixture).await;
            match finishes {
                true => provider.send(events[begun + 1..].concat().into()).unwrap(),
                false => provider.closed().await,
            }
            let expected = if finishes { Money::from_usd(0.001) } else { hold };
            assert_eq!((fixture.spent().await.cost, held(&fixture).await), (expected, Money(0)));
            assert!(expected > Money(0));
        }
    }
}

#[tokio::test]
async fn a_model_with_no_price_is_held_at_an_assumed_one_and_nobody_is_asked() {
    for case in CASES {
        let fixture = TestGateway::new(case, &budget(1.0)).await;
        spend_it_all(&fixture);
        let mut request = asking_for(case, FORTY_CENTS);
        request["model"] = "claude-opus-9".into();
        join_all((0..20).map(|_| fixture.send(&request))).await;
        let spent = fixture.spent().await;
        assert!((0.3..=1.0).contains(&billed(&fixture)), "{}", billed(&fixture));
        assert!(spent.cost >= Money::from_usd(billed(&fixture)) && spent.assumed == spent.cost);
        assert!(fixture.person.questions().await.is_empty());
    }
}

#[tokio::test]
async fn attempts_that_break_off_count_against_the_cap_but_not_as_cost() {
    for case in CASES {
        let fixture = TestGateway::new(case, &budget(1.0)).await;
        let reply = case.reply("ok", &[], case.usage_of(10, 1));
        fixture.provider.always(move |_| reply[..reply.len() - 20].into());
        for _ in 0..5 {
            assert!(fixture.send(asking_for(case, FORTY_CENTS)).await.error.is_some());
        }
        assert!(fixture.provider.requests() == 3 && billed(&fixture) <= 1.0, "{case:?}");
        assert!(fixture.spent().await.cost < Money::from_usd(0.01));
        assert!(fixture.ask().await.says("failed requests may have cost $0.99"));
    }
}

#[tokio::test]
async fn running_totals_and_zeros_are_not_taken_for_the_cost() {
    let config = format!("gateway: {{hang_up_grace_seconds: 0}}\n{}", budget(1.0));
    let fixture = TestGateway::configured(CHAT_STREAM, &config).await;
    let chunk =
        json!({"choices": [{"delta": {"content": "begun"}}], "usage": CHAT_STREAM.usage_of(9, 1)});
    let provider = fixture.provider.streams();
    provider.send(format!("data: {chunk}\n\n").into()).unwrap();
    fixture.listen(asking_for(CHAT_STREAM, FORTY_CENTS)).await.until("begun").await;
    assert!(fixture.spent().await.cost > Money::from_usd(0.4));

    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        fixture.provider.answers(200, case.reply(&"word".repeat(100), &[], case.usage_of(0, 0)));
        fixture.ask().await;
        assert!(fixture.spent().await.tokens.output >= 100, "{case:?}");
    }
}

#[tokio::test]
async fn a_stored_history_is_held_at_its_size_if_that_is_known_and_else_at_the_largest() {
    for case in CASES.into_iter().filter(|case| case.is_responses()) {
        let fixture = TestGateway::new(case, &budget(1.0)).await;
        fixture.provider.always(move |_| case.reply("ok", &[], case.usage_of(20_000, 0)));
        let after = |id: &str| json!({"model": "m", "stream": case.streamed, "input": "go", "previous_response_id": id});
        assert_eq!(fixture.send(after("r")).await.status, 400);
        fixture.ask().await;
        assert_eq!(fixture.send(after("elsewhere")).await.status, 400);
        while fixture.send(after("r")).await.status == 200 {}
        assert_eq!(fixture.spent().await.cost, Money::from_usd(0.9));
    }
}
