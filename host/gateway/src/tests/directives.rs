use super::harness::*;

#[tokio::test]
async fn a_reminder_joins_the_newest_result_and_stays_there() {
    for case in CASES {
        let bench = Bench::new(case, &tool_puppet("[{remind: run the \"tests\"}]")).await;
        let calls = [shell("a", "ls")];
        bench.model_says("", &calls);
        bench.ask().await;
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
            let sent = bench.pass(history("files", length)).await;
            assert_eq!(sent[case.history()], history(reminded, length)[case.history()], "{case:?}");
        }
    }
}

#[tokio::test]
async fn a_stop_denies_the_later_calls_and_refuses_every_later_request() {
    for case in CASES {
        let rules = "[{when: loop, verdict: deny, reason: stuck, stop: going in circles}]";
        let bench = Bench::new(case, &tool_puppet(rules)).await;
        bench.model_says("", &[shell("a", "loop"), shell("b", "ls")]);
        let heard = bench.ask().await;
        assert!(heard.calls.iter().all(Call::is_decoy));
        let heard = bench.send(case.request(&[User("something else")])).await;
        assert!(heard.status == case.refusal() && heard.says("going in circles"), "{heard:?}");
        assert_eq!(bench.gateway_session.run_status().stop.unwrap().reason, "going in circles");
        assert_eq!(bench.provider.requests(), 1);
    }
}

#[tokio::test]
async fn a_request_goes_to_the_model_that_a_policy_chose_and_is_priced_as_that() {
    for case in CASES {
        let bench = Bench::new(case, &puppet("[{on: LlmRequest, model: gpt-5-mini}]")).await;
        assert_eq!(bench.pass(case.greeting()).await["model"], "gpt-5-mini");
        assert_eq!(bench.spent().await.cost.0, 100 * 250 + 20 * 2_000);
    }
}

#[tokio::test]
async fn a_request_for_another_turn_is_taken_once() {
    let bench = Bench::new(CHAT_STREAM, &puppet("[{on: Response, another_turn: check it}]")).await;
    bench.pass(CHAT_STREAM.greeting()).await;
    let next = async || bench.gateway_session.end_turn(Default::default()).await.unwrap().prompt;
    assert_eq!(next().await.as_deref(), Some("check it"));
    assert_eq!(next().await, None);
}
