use super::harness::*;

async fn asking(case: Case, phase: &str) -> TestGateway {
    let policies = puppet(&format!("[{{on: {phase}, verdict: ask, reason: sure?}}]"));
    TestGateway::configured(case, &format!("gateway: {{keep_alive_seconds: 0.01}}\n{policies}"))
        .await
}

#[tokio::test]
async fn a_call_is_released_only_by_a_yes() {
    for case in CASES {
        let fixture = asking(case, "ToolCall").await;
        for approve in [true, false] {
            fixture.model_says("", &[shell("a", "ls")]);
            let person = async { fixture.person.next_question().await.answer(approve) };
            let (received, ()) = tokio::join!(fixture.ask(), person);
            assert_eq!(received.calls[0].is_decoy(), !approve, "{case:?}");
        }
    }
}

#[tokio::test]
async fn a_question_that_nobody_answers_denies() {
    let policies = tool_puppet("[{verdict: ask, reason: sure?}]");
    let policies = policies.replace("handler:", "ask_timeout: 1, handler:");
    let fixture = TestGateway::new(CHAT_STREAM, &policies).await;
    fixture.model_says("", &[shell("a", "ls")]);
    assert!(fixture.ask().await.calls[0].is_decoy());
}

#[tokio::test]
async fn the_stream_is_kept_alive_and_holds_nothing_of_the_call() {
    for (case, sign) in [
        (CHAT_STREAM, ": keep-alive\n\n"),
        (MESSAGES_STREAM, "event: ping\n"),
        (RESPONSES_STREAM, "event: response.in_progress\n"),
    ] {
        let fixture = asking(case, "ToolCall").await;
        fixture.model_says("", &[shell("a", "ls")]);
        let mut agent = fixture.listen(case.greeting()).await;
        let question = fixture.person.next_question().await;
        assert!(!agent.until(sign).await.contains("bash"));
        question.answer(true);
        assert_eq!(agent.finish().await.calls, [shell("a", "ls")]);
    }
}

#[tokio::test]
async fn a_long_wait_on_messages_gets_a_text_block_that_the_model_never_sees() {
    let case = MESSAGES_STREAM;
    for phase in ["ToolCall", "Request"] {
        let fixture = asking(case, phase).await;
        let calls = [shell("a", "ls")];
        fixture.model_says("", &calls);
        let mut agent = fixture.listen(case.greeting()).await;
        agent.until(r#"{"type":"text_delta","text":""}"#).await;
        fixture.person.next_question().await.answer(true);
        let received = agent.finish().await;
        assert_eq!(
            (received.text.as_str(), &received.calls[..]),
            ("Waiting for approval.", &calls[..])
        );
        assert_eq!(received.raw.matches("event: message_start").count(), 1);
        assert!(received.raw.contains(r#""input_tokens":100"#), "{}", received.raw);

        let history =
            |text| case.request(&[User("hello"), Assistant(text, &calls), Results(&[("a", "x")])]);
        assert_eq!(fixture.pass(history(&received.text)).await, history(""));
    }
}

#[tokio::test]
async fn a_refusal_after_the_status_was_sent_comes_as_an_event() {
    for case in STREAMS {
        let fixture = asking(case, "Request").await;
        let agent = fixture.listen(case.greeting()).await;
        fixture.person.next_question().await.answer(false);
        let received = agent.finish().await;
        assert!(
            received.status == 200 && received.says("Denied by policy `guard`"),
            "{received:?}"
        );
        assert_eq!(fixture.provider.requests(), 0);
    }
}

#[tokio::test]
async fn a_hang_up_withdraws_the_question_and_settles_nothing() {
    for case in CASES {
        for phase in ["Request", "ToolCall"] {
            let fixture = asking(case, phase).await;
            for _ in 0..2 {
                fixture.model_says("", &[shell("a", "ls")]);
                let question = tokio::select! {
                    received = fixture.ask() => panic!("answered without approval: {received:?}"),
                    question = fixture.person.next_question() => question,
                };
                question.withdrawn().await;
            }
            assert_eq!(fixture.gateway_session.run_status().replies, 0);
        }
    }
}
