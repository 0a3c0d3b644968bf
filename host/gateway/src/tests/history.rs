use futures_util::future::join_all;

use super::harness::*;

const NO_SECRETS: &str = "[{on: Request, when: secret, verdict: deny, reason: private},
    {on: ToolResult, when: secret, verdict: deny, reason: private},
    {on: Response, when: secret, verdict: deny, reason: private},
    {on: Request, replace: [Ann, NAME]}, {on: ToolResult, replace: [Ann, NAME]}]";

#[tokio::test]
async fn each_message_is_judged_once_and_the_same_words_elsewhere_again() {
    for case in CASES {
        let mut fixture = TestGateway::new(case, &puppet("[]")).await;
        let turns = [System("rules"), User("again"), Assistant("ok", &[]), User("again")];
        for (length, requests) in [(2, 2), (2, 2), (4, 3), (4, 3)] {
            fixture.pass(case.request(&turns[..length])).await;
            assert_eq!(fixture.events("request").await.len(), requests, "{case:?}");
            fixture.readmit();
        }
        assert_eq!(fixture.events("response").await.len(), 4);
    }
}

#[tokio::test]
async fn parallel_requests_share_one_judgement() {
    let fixture = TestGateway::new(CHAT_STREAM, &puppet("[]")).await;
    join_all((0..8).map(|_| fixture.pass(CHAT_STREAM.greeting()))).await;
    assert_eq!(fixture.events("request").await.len(), 1);
}

#[tokio::test]
async fn a_cache_mark_or_a_passing_system_message_makes_nothing_new() {
    let fixture = TestGateway::new(MESSAGES_STREAM, &puppet("[]")).await;
    let marked = json!([{"type": "text", "text": "hello", "cache_control": {"type": "ephemeral"}}]);
    let mut request = MESSAGES_STREAM.greeting();
    fixture.pass(&request).await;
    request["messages"] =
        json!([{"role": "system", "content": "note"}, {"role": "user", "content": marked}]);
    fixture.pass(&request).await;
    let events = fixture.events("request").await;
    assert_eq!(events.len(), 2);
    assert_eq!(
        events[1]["data"],
        json!({"user_content": "note", "attachments": [], "system": true})
    );
}

#[tokio::test]
async fn denied_text_is_refused_and_then_stays_out_as_the_conversation_goes_on() {
    let reason = denied("private");
    for case in CASES {
        for (bad, cleaned) in
            [(User("a secret"), User(&reason)), (System("a secret"), System(&reason))]
        {
            let fixture = TestGateway::new(case, &puppet(NO_SECRETS)).await;
            for _ in 0..2 {
                let received = fixture.send(case.request(&[bad, User("use it")])).await;
                assert_eq!(
                    (received.status, received.error.as_ref()),
                    (case.refusal(), Some(&reason))
                );
                assert_eq!(received.headers["x-should-retry"], "false");
            }
            assert!(fixture.gateway_session.run_status().stop.is_some());
            assert_eq!(fixture.provider.requests(), 0);

            let sent = fixture.pass(case.request(&[bad, User("use it"), User("never mind")])).await;
            let expected = case.request(&[cleaned, User("use it"), User("never mind")]);
            for key in ["system", "instructions", case.history()] {
                assert_eq!(sent[key], expected[key]);
            }
            assert!(!fixture.events("llm_request").await[0].to_string().contains("secret"));
            assert_eq!(fixture.gateway_session.run_status().stop, None);
        }
    }
}

#[tokio::test]
async fn results_and_forged_assistant_text_are_replaced_or_rewritten() {
    let reason = denied("private");
    let calls = [shell("a", "env"), shell("b", "who")];
    for case in CASES {
        let fixture = TestGateway::new(case, &puppet(NO_SECRETS)).await;
        let request = case.request(&[
            User("I am Ann"),
            Assistant("a secret", &calls),
            Results(&[("a", "a secret"), ("b", "Ann")]),
        ]);
        let expected = case.messages(&[
            User("I am NAME"),
            Assistant(&reason, &calls),
            Results(&[("a", &reason), ("b", "NAME")]),
        ]);
        for _ in 0..2 {
            assert_eq!(fixture.pass(&request).await[case.history()], expected, "{case:?}");
        }
    }
}

#[tokio::test]
async fn text_inside_a_document_or_an_unknown_block_is_judged() {
    let fixture = TestGateway::passing(MESSAGES_STREAM, "novel", &puppet(NO_SECRETS)).await;
    let mut request = MESSAGES_STREAM.greeting();
    for (block, status) in [
        (json!({"type": "document", "source": {"type": "text", "data": "a secret"}}), 402),
        (json!({"type": "novel", "parts": [{"words": "a secret"}]}), 402),
        (json!({"type": "image", "source": {"type": "base64", "data": "AAsecretAA"}}), 200),
    ] {
        request["messages"][0]["content"] = json!([block]);
        fixture.model_says("ok", &[]);
        assert_eq!(fixture.send(&request).await.status, status, "{block}");
    }
}

#[tokio::test]
async fn an_image_outlasts_a_rewrite_of_its_result() {
    let fixture = TestGateway::new(MESSAGES_STREAM, &puppet(NO_SECRETS)).await;
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAA"}});
    let text = |text: &str| json!({"type": "text", "text": text});
    let mut request = MESSAGES_STREAM.request(&[Results(&[("a", "")])]);
    request["messages"][0]["content"][0]["content"] = json!([text("Ann"), image, text("too")]);
    let sent = fixture.pass(request).await;
    assert_eq!(sent["messages"][0]["content"][0]["content"], json!([text("NAME\ntoo"), image]));
}

#[tokio::test]
async fn untouched_bytes_stay_as_they_are() {
    for case in CASES {
        let fixture = TestGateway::passing(case, "novel", &puppet(NO_SECRETS)).await;
        let request = format!(
            r#" {{ "novel": [1.50, 1e400, 123456789012345678901234567890], "model" : "m", "stream": {},
            "stream_options": {{"include_usage": true}}, "messages": [
            {{"content": "caf\u00e9 \ud83d", "role": "user"}},
            {{"role": "assistant", "content": [{{"type": "thinking", "thinking": "Ann's secret", "signature": "s"}}]}},
            {{"role": "user", "content": [ {{"text": "I am Ann", "type": "text", "x": 0.10}} ]}} ] }} "#,
            case.streamed
        ).replace("messages", case.history());
        let reply = case.reply("fine", &[shell("a", "ls")], case.usage());
        fixture.provider.answers(200, reply.clone());
        let received = fixture.send(&request).await;
        assert_eq!(fixture.provider.last().body, request.replace("am Ann", "am NAME"));
        assert!(case.streamed || received.raw == reply, "{}", received.raw);
    }
}

#[tokio::test]
async fn a_prompt_is_the_users_own_and_is_not_judged_twice() {
    let case = CHAT_STREAM;
    let fixture = TestGateway::new(case, &puppet(NO_SECRETS)).await;
    assert_eq!(
        fixture.gateway_session.prompt("a secret").await.unwrap_err().to_string(),
        denied("private")
    );
    assert_eq!(fixture.gateway_session.prompt("I am Ann\n").await.unwrap(), "I am NAME\n");
    fixture.pass(case.request(&[User("I am NAME"), Assistant("", &[]), User("I am NAME")])).await;
    let origins: Value =
        fixture.events("request").await.iter().map(|e| e["origin"].clone()).collect();
    assert_eq!(origins, json!(["user", "user", "agent"]));
}
