use super::harness::*;

async fn asking(case: Case, phase: &str) -> Bench {
    let policies = puppet(&format!("[{{on: {phase}, verdict: ask, reason: sure?}}]"));
    Bench::configured(case, &format!("gateway: {{keep_alive_seconds: 0.01}}\n{policies}")).await
}

#[tokio::test]
async fn a_call_is_released_only_by_a_yes() {
    for case in CASES {
        let bench = asking(case, "ToolCall").await;
        for approve in [true, false] {
            bench.model_says("", &[shell("a", "ls")]);
            let person = async { bench.person.next_question().await.answer(approve) };
            let (heard, ()) = tokio::join!(bench.ask(), person);
            assert_eq!(heard.calls[0].is_decoy(), !approve, "{case:?}");
        }
    }
}

#[tokio::test]
async fn a_question_that_nobody_answers_denies() {
    let policies = tool_puppet("[{verdict: ask, reason: sure?}]");
    let policies = policies.replace("handler:", "ask_timeout: 1, handler:");
    let bench = Bench::new(CHAT_STREAM, &policies).await;
    bench.model_says("", &[shell("a", "ls")]);
    assert!(bench.ask().await.calls[0].is_decoy());
}

#[tokio::test]
async fn the_stream_is_kept_alive_and_holds_nothing_of_the_call() {
    for (case, sign) in [
        (CHAT_STREAM, ": keep-alive\n\n"),
        (MESSAGES_STREAM, "event: ping\n"),
        (RESPONSES_STREAM, "event: response.in_progress\n"),
    ] {
        let bench = asking(case, "ToolCall").await;
        bench.model_says("", &[shell("a", "ls")]);
        let mut agent = bench.listen(case.greeting()).await;
        let question = bench.person.next_question().await;
        assert!(!agent.until(sign).await.contains("bash"));
        question.answer(true);
        assert_eq!(agent.finish().await.calls, [shell("a", "ls")]);
    }
}

#[tokio::test]
async fn a_long_wait_on_messages_gets_a_text_block_that_the_model_never_sees() {
    let case = MESSAGES_STREAM;
    for phase in ["ToolCall", "Request"] {
        let bench = asking(case, phase).await;
        let calls = [shell("a", "ls")];
        bench.model_says("", &calls);
        let mut agent = bench.listen(case.greeting()).await;
        agent.until(r#"{"type":"text_delta","text":""}"#).await;
        bench.person.next_question().await.answer(true);
        let heard = agent.finish().await;
        assert_eq!((heard.text.as_str(), &heard.calls[..]), ("Waiting for approval.", &calls[..]));
        assert_eq!(heard.raw.matches("event: message_start").count(), 1);
        assert!(heard.raw.contains(r#""input_tokens":100"#), "{}", heard.raw);

        let history =
            |text| case.request(&[User("hello"), Assistant(text, &calls), Results(&[("a", "x")])]);
        assert_eq!(bench.pass(history(&heard.text)).await, history(""));
    }
}

#[tokio::test]
async fn a_refusal_after_the_status_was_sent_comes_as_an_event() {
    for case in STREAMS {
        let bench = asking(case, "Request").await;
        let agent = bench.listen(case.greeting()).await;
        bench.person.next_question().await.answer(false);
        let heard = agent.finish().await;
        assert!(heard.status == 200 && heard.says("Denied by policy `guard`"), "{heard:?}");
        assert_eq!(bench.provider.requests(), 0);
    }
}

#[tokio::test]
async fn a_hang_up_withdraws_the_question_and_settles_nothing() {
    for case in CASES {
        for phase in ["Request", "ToolCall"] {
            let bench = asking(case, phase).await;
            for _ in 0..2 {
                bench.model_says("", &[shell("a", "ls")]);
                let question = tokio::select! {
                    heard = bench.ask() => panic!("answered without approval: {heard:?}"),
                    question = bench.person.next_question() => question,
                };
                question.withdrawn().await;
            }
            assert_eq!(bench.gateway_session.run_status().replies, 0);
        }
    }
}
