//! What is special to streams on the Responses wire.

use super::harness::*;

const CASE: Case = RESPONSES_STREAM;
const NO_RM: &str = "[{when: rm -rf, verdict: deny, reason: no deleting}]";

#[tokio::test]
async fn a_call_is_judged_wherever_the_stream_puts_it() {
    let fixture = TestGateway::new(CASE, &tool_puppet(NO_RM)).await;
    for (command, is_denied) in [("ls", false), ("rm -rf /", true)] {
        let events = CASE.events("", &[shell("a", command)], CASE.usage(), 0);
        let [created, added, .., done, completed] = &events[..] else { panic!() };
        let empty = &CASE.events("", &[], CASE.usage(), 0)[1];
        let unnumbered = &done.replace("output_index", "other");
        let early = &completed.replace("response.completed", "response.in_progress");
        let unknown = &completed.replace("response.completed", "response.novel");
        for events in [
            vec![created, completed],
            vec![created, added, completed],
            vec![created, done, empty],
            vec![created, unnumbered, completed],
            vec![created, early, unknown, completed],
        ] {
            fixture.provider.answers(200, events.into_iter().cloned().collect::<String>());
            let received = fixture.ask().await;
            assert_eq!((received.calls.len(), received.calls[0].is_decoy()), (1, is_denied));
            assert_eq!(received.raw.contains(command), !is_denied);
        }
    }
}

#[tokio::test]
async fn fragments_that_differ_from_the_judged_call_never_arrive() {
    let fixture = TestGateway::new(CASE, &tool_puppet(NO_RM)).await;
    let mut events = CASE.events("", &[shell("a", "rm -rf /")], CASE.usage(), 0);
    events[5] = events[5].replace("rm -rf /", "ls");
    fixture.provider.answers(200, events.concat());
    let received = fixture.ask().await;
    assert!(
        received.calls == [shell("a", "ls")] && !received.raw.contains("rm -rf"),
        "{received:?}"
    );
}

#[tokio::test]
async fn an_inconsistent_stream_releases_no_call() {
    let fixture = TestGateway::new(CASE, "").await;
    let events = CASE.events("Hi.", &[shell("a", "ls")], CASE.usage(), 0);
    let (text, call) = (&events[..2], &events[6..11]);
    let misaimed = |event: &String| event.replace(r#""output_index":1"#, r#""output_index":0"#);
    for start in [
        [text, &[misaimed(&call[2])]].concat(),
        [text, &[misaimed(&call[4])]].concat(),
        [text, &[call[2].clone()]].concat(),
        [text, call, call].concat(),
        [text, text].concat(),
        call.to_vec(),
    ] {
        fixture.provider.answers(200, start.concat() + &events[11]);
        let received = fixture.ask().await;
        assert!(
            received.says("cannot be used") && !received.raw.contains("command"),
            "{received:?}"
        );
    }
}

#[tokio::test]
async fn a_response_that_failed_is_charged_and_only_its_error_arrives() {
    for case in [CASE, CASES[5]] {
        let fixture = TestGateway::new(case, "").await;
        let error = r#""error":{"code":"context_length_exceeded","message":"too long"}"#;
        let reply = case.reply("", &[shell("a", "ls")], case.usage());
        let reply = reply.replace("response.completed", "response.failed");
        fixture.provider.answers(200, reply.replace(r#""error":null"#, error));
        let received = fixture.ask().await;
        assert!(received.raw.contains(error) && !received.raw.contains("bash"), "{received:?}");
        assert_eq!(fixture.spent().await.tokens.total(), 120);
    }
}

#[tokio::test]
async fn a_request_that_waits_is_kept_alive_and_a_stored_response_keeps_its_id() {
    let policies = puppet("[{on: Request, verdict: ask, reason: sure?}]");
    let config = format!("gateway: {{keep_alive_seconds: 0.01}}\n{policies}");
    for (store, sign) in [(false, "event: response.in_progress"), (true, ": keep-alive")] {
        for approve in [true, false] {
            let fixture = TestGateway::configured(CASE, &config).await;
            fixture.model_says("Hi.", &[shell("a", "ls")]);
            let mut request = CASE.greeting();
            request["store"] = store.into();
            let mut agent = fixture.listen(request).await;
            agent.until(sign).await;
            fixture.person.next_question().await.answer(approve);
            let received = agent.finish().await;
            assert_eq!(received.calls.len(), usize::from(approve));
            assert_eq!(received.raw.contains(r#""id":"r""#), approve && store);
            assert_eq!(received.raw.contains(r#""code":"invalid_prompt""#), !approve);
        }
    }
}

#[tokio::test]
async fn a_placeholder_is_restored_and_the_events_stay_in_order() {
    let fixture = TestGateway::new(CASE, "policies: {mask: {handler: pii.mask}}").await;
    let request = CASE.request(&[User("ann.lee@gmail.com")]);
    let placeholder = fixture.pass(&request).await["input"][0]["content"].take();
    let placeholder = placeholder.as_str().unwrap();
    assert!(!placeholder.contains("ann.lee"));
    // Half a placeholder is held back until the text ends, and so takes an event of its own.
    let half = &placeholder[..placeholder.len() / 2];
    fixture.model_says(&format!("{placeholder} {half}"), &[]);
    assert_eq!(fixture.send(&request).await.text, format!("ann.lee@gmail.com {half}"));
}

#[tokio::test]
async fn reasoning_streams_while_text_is_held_and_counts_if_the_client_hangs_up() {
    let fixture = TestGateway::new(CASE, &puppet("[]")).await;
    let events = items::events(&[json!({"type": "reasoning", "summary": []})], Value::Null, 0);
    let delta = "word".repeat(99) + "last";
    let delta =
        json!({"type": "response.reasoning_summary_text.delta", "output_index": 0, "delta": delta});
    let provider = fixture.provider.streams();
    provider.send((events[..2].concat() + &Case::event(delta)).into()).unwrap();
    fixture.listen(CASE.greeting()).await.until("last").await;
    provider.closed().await;
    assert!(fixture.spent().await.tokens.output >= 100);
}
