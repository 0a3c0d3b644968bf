use super::harness::*;

#[tokio::test]
async fn a_reminder_joins_the_newest_result_and_stays_there() {
    for case in CASES {
        let fixture = TestGateway::new(case, &tool_puppet("[{remind: run the \"tests\"}]")).await;
        let calls = [shell("a", "ls")];
        fixture.model_says("", &calls);
        fixture.ask().await;
        let history = |result: &str, length: usize| {
            let results = [("a", result)];
            let turns = [
                User("hello"),
                Assistant("", &calls),
                Results(&results),
                Assistant("ok", &[]),
                User("more"),
            ];
            case.request(&turns[..length])
        };
        let reminded = "files\n\n<system-reminder>\nrun the \"tests\"\n</system-reminder>";
        for length in [3, 5] {
            let sent = fixture.pass(history("files", length)).await;
            assert_eq!(sent[case.history()], history(reminded, length)[case.history()], "{case:?}");
        }
    }
}

#[tokio::test]
async fn a_stop_denies_the_later_calls_and_refuses_every_later_request() {
    for case in CASES {
        let rules = "[{when: loop, verdict: deny, reason: stuck, stop: going in circles}]";
        let fixture = TestGateway::new(case, &tool_puppet(rules)).await;
        fixture.model_says("", &[shell("a", "loop"), shell("b", "ls")]);
        let received = fixture.ask().await;
        assert!(received.calls.iter().all(Call::is_decoy));
        let received = fixture.send(case.request(&[User("something else")])).await;
        assert!(
            received.status == case.refusal() && received.says("going in circles"),
            "{received:?}"
        );
        assert_eq!(fixture.gateway_session.run_status().stop.unwrap().reason, "going in circles");
        assert_eq!(fixture.provider.requests(), 1);
    }
}

#[tokio::test]
async fn a_request_goes_to_the_model_that_a_policy_chose_and_is_priced_as_that() {
    for case in CASES {
        let fixture =
            TestGateway::new(case, &puppet("[{on: LlmRequest, model: gpt-5-mini}]")).await;
        assert_eq!(fixture.pass(case.greeting()).await["model"], "gpt-5-mini");
        assert_eq!(fixture.spent().await.cost.0, 100 * 250 + 20 * 2_000);
    }
}

#[tokio::test]
async fn a_request_for_another_turn_is_taken_once() {
    let fixture =
        TestGateway::new(CHAT_STREAM, &puppet("[{on: Response, another_turn: check it}]")).await;
    fixture.pass(CHAT_STREAM.greeting()).await;
    let next = async || fixture.gateway_session.end_turn(Default::default()).await.unwrap().prompt;
    assert_eq!(next().await.as_deref(), Some("check it"));
    assert_eq!(next().await, None);
}
