use super::harness::*;

#[tokio::test]
async fn text_streams_before_the_provider_has_finished() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, &tool_puppet("[]")).await;
        let events = case.events("Early words.", &[], case.usage(), 0);
        let (early, late) = events.split_at(events.len() - 1);
        let provider = fixture.provider.streams();
        provider.send(early.concat().into()).unwrap();
        let mut agent = fixture.listen(case.greeting()).await;
        agent.until("Early words.").await;
        provider.send(late.concat().into()).unwrap();
        assert!(agent.finish().await.ended);
    }
}

#[tokio::test]
async fn a_response_is_allowed_rewritten_or_replaced_by_the_reason() {
    let rules = "[{on: Response, when: launch, verdict: deny, reason: classified},
        {on: Response, replace: [colour, color]}]";
    let reason = denied("classified");
    for case in CASES {
        let fixture = TestGateway::new(case, &puppet(rules)).await;
        for (said, shown) in [("fine", "fine"), ("a colour", "a color"), ("launch codes", &reason)]
        {
            for calls in [&[][..], &[shell("a", "ls")]] {
                fixture.model_says(said, calls);
                let received = fixture.ask().await;
                assert_eq!(
                    (received.text.as_str(), &received.calls[..]),
                    (shown, calls),
                    "{case:?}"
                );
                assert_eq!(received.raw.contains(said), said == shown);
            }
            assert_eq!(fixture.gateway_session.run_status().answer.as_deref(), Some(shown));
        }
    }
}

#[tokio::test]
async fn a_denied_llm_response_takes_its_text_and_calls_with_it() {
    for case in CASES {
        let fixture =
            TestGateway::new(case, &puppet("[{on: LlmResponse, verdict: deny, reason: never}]"))
                .await;
        fixture.model_says("words", &[shell("a", "ls")]);
        let received = fixture.ask().await;
        assert!(received.text == denied("never") && received.calls[0].is_decoy(), "{received:?}");
        assert!(fixture.spent().await.cost.0 > 0);
    }
}

#[tokio::test]
async fn every_type_of_event_is_raised_in_order() {
    for case in CASES {
        let fixture = TestGateway::new(case, &puppet("[]")).await;
        let calls = [shell("a", "ls")];
        let turns =
            [System("rules"), User("go"), Assistant("On it.", &calls), Results(&[("a", "files")])];
        fixture.model_says("On it.", &calls);
        fixture.send(case.request(&turns[..2])).await;
        fixture.pass(case.request(&turns)).await;

        let events = fixture.events("").await;
        let types: Vec<&str> = events.iter().map(|event| event["type"].as_str().unwrap()).collect();
        assert_eq!(
            types.join(" "),
            "request request llm_request llm_response response tool_call \
             tool_result llm_request llm_response response"
        );
        assert!(events.iter().all(|event| event["origin"] == "agent"));
        assert_eq!([&events[0], &events[1]].map(|e| e["data"]["system"] == true), [true, false]);
        assert_eq!(events[2]["data"]["system_prompt_preview"], "rules");
        assert_eq!(events[2]["data"]["last_user_message"], "go");
        assert_eq!(events[3]["data"]["usage"]["output_tokens"], 20);
        assert_eq!(
            [&events[4], &events[9]].map(|e| e["context"]["turn_final"] == true),
            [false, true]
        );
        assert_eq!(events[6]["request_data"]["arguments"]["command"], "ls");
    }
}

#[tokio::test]
async fn a_side_request_does_not_displace_the_answer() {
    let case = MESSAGES_STREAM;
    let fixture = TestGateway::new(case, "").await;
    let mut with_tools = case.greeting();
    with_tools["tools"] = json!([{"name": "bash"}]);
    for (request, said, answer) in [
        (&case.greeting(), "A title", "A title"),
        (&with_tools, "Done.", "Done."),
        (&case.greeting(), "A summary", "Done."),
    ] {
        fixture.model_says(said, &[]);
        fixture.send(request).await;
        assert_eq!(fixture.gateway_session.run_status().answer.as_deref(), Some(answer));
    }
    assert_eq!(fixture.gateway_session.run_status().replies, 3);
}
