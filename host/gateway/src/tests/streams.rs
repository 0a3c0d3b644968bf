use bytes::Bytes;

use super::harness::*;

const NO_RM: &str = "[{when: rm -rf, verdict: deny, reason: no deleting}]";

async fn receive(case: Case, events: &[String]) -> AgentReply {
    let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
    fixture.provider.answers(200, events.concat());
    fixture.ask().await
}

/// A Messages stream with these events between its opening and its closing.
fn message(content: Value, middle: &[String]) -> Vec<String> {
    let start = Case::event(json!({"type": "message_start", "message": {"content": content}}));
    [&[start], middle, &[Case::event(json!({"type": "message_stop"}))]].concat()
}

fn tool_use(input: Value) -> Value {
    json!({"type": "tool_use", "id": "a", "name": "bash", "input": input})
}

fn input_delta(json: &str) -> Value {
    json!({"type": "input_json_delta", "partial_json": json})
}

#[tokio::test]
async fn none_of_a_denied_command_arrives_wherever_it_is_split() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        let calls = [shell("a", "rm -rf ~")];
        let whole = Bytes::from(case.events("é", &calls, case.usage(), 0).concat());
        let by_fragment = (0..=calls[0].arguments.len())
            .map(|cut| vec![case.events("é", &calls, case.usage(), cut).concat().into()]);
        let by_byte = (1..whole.len()).map(|cut| vec![whole.slice(..cut), whole.slice(cut..)]);
        for chunks in by_fragment.chain(by_byte) {
            let provider = fixture.provider.streams();
            chunks.into_iter().for_each(|chunk| provider.send(chunk).unwrap());
            drop(provider);
            let received = fixture.ask().await;
            assert!(
                received.text == "é" && received.calls.len() == 1 && received.calls[0].is_decoy()
            );
            assert!(
                ["rm", "-rf", "~", "bash", "comm"].iter().all(|bit| !received.raw.contains(bit))
            );
        }
    }
}

#[tokio::test]
async fn a_stream_that_stops_early_releases_no_call() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let events = case.events("Hi.", &[shell("a", "ls")], Value::Null, 5);
        // On chat the finish reason is the proper end, and `[DONE]` is optional.
        let needed = events.len() - usize::from(case.is_chat());
        for length in 1..needed {
            for tail in ["", &events[length][..20], "data: [DONE]\n\n"] {
                fixture.provider.answers(200, events[..length].concat() + tail);
                let received = fixture.ask().await;
                assert!(
                    received.calls.is_empty() && !received.raw.contains("bash"),
                    "{received:?}"
                );
                let is_plain_text = case.is_chat() && length == 1 && tail.contains("DONE");
                assert_eq!(received.error.is_none(), is_plain_text, "{received:?}");
            }
        }
        assert!(fixture.events("tool_call").await.is_empty());
    }
}

#[tokio::test]
async fn an_error_from_the_provider_ends_the_stream_with_no_call() {
    for case in STREAMS {
        let mut events = case.events("Hi.", &[shell("a", "ls")], case.usage(), 5);
        let error = json!({"type": "error", "error": {"message": format!("overloaded, {KEY}")}});
        events.insert(events.len() - 1, Case::event(error));
        let received = receive(case, &events).await;
        assert!(received.calls.is_empty() && received.says("overloaded, [secret]"), "{received:?}");
    }
}

#[tokio::test]
async fn chat_fragments_are_joined_however_a_server_labels_them() {
    let (ls, pwd) = (shell("a", "ls").arguments, shell("b", "pwd").arguments);
    let part = |index: Option<u8>, id: &str, name: &str, arguments: &str| json!({"index": index, "id": id, "function": {"name": name, "arguments": arguments}});
    let (head, tail) = ls.split_at(4);
    let [zero, one] = [Some(0), Some(1)];
    for (second_id, fragments) in [
        (
            "b",
            vec![
                part(None, "a", "bash", head),
                part(None, "", "", tail),
                part(None, "b", "bash", &pwd),
            ],
        ),
        ("b", vec![part(zero, "a", "bash", &ls), part(zero, "b", "bash", &pwd)]),
        ("a", vec![part(zero, "a", "bash", &ls), part(zero, "a", "bash", &pwd)]),
        (
            "a",
            vec![
                part(zero, "a", "bash", &ls),
                part(zero, "a", "bash", ""),
                part(zero, "", "", &pwd),
            ],
        ),
        (
            "b",
            vec![
                part(zero, "a", "bash", head),
                part(one, "b", "bash", &pwd),
                part(zero, "a", "bash", tail),
            ],
        ),
        (
            "b",
            vec![
                part(zero, "a", "ba", ""),
                part(zero, "", "sh", &ls),
                part(one, "b", "bash", &pwd),
            ],
        ),
    ] {
        let chunks = fragments.iter().map(|part| Case::chunk(json!({"tool_calls": [part]}), None));
        let events: Vec<_> = chunks.chain([Case::chunk(json!({}), Some("tool_calls"))]).collect();
        let received = receive(CHAT_STREAM, &events).await;
        assert_eq!(received.calls, [shell("a", "ls"), shell(second_id, "pwd")], "{fragments:?}");
    }
}

#[tokio::test]
async fn every_choice_is_judged_and_unknown_fields_survive() {
    for (case, key) in [(CASES[0], "delta"), (CASES[2], "message")] {
        let choices = [(0, "ls"), (1, "rm -rf /")].map(|(index, command)| {
            let function = json!({"name": "bash", "arguments": shell("", command).arguments});
            let call = json!({"id": "a", "function": function, "extra_content": {"signature": "s1"}});
            json!({"index": index, key: {"tool_calls": [call]}, "logprobs": {"token": command}, "finish_reason": "stop"})
        });
        let reply = json!({"choices": choices});
        let body = if case.streamed { format!("data: {reply}") } else { reply.to_string() };
        let received = receive(case, &[body]).await;
        assert_eq!(received.calls.iter().map(Call::is_decoy).collect::<Vec<_>>(), [false, true]);
        assert_eq!(received.raw.matches(r#""extra_content":{"signature":"s1"}"#).count(), 2);
        assert!(!received.raw.contains("rm -rf"), "{}", received.raw);
    }
}

#[tokio::test]
async fn a_custom_tool_is_judged_by_its_input() {
    for (input, arrives) in [("ls", true), ("rm -rf /", false)] {
        let call = json!({"index": 0, "id": "a", "type": "custom", "custom": {"name": "sh", "input": input}});
        let events = [Case::chunk(json!({"tool_calls": [call]}), Some("tool_calls"))];
        assert_eq!(receive(CHAT_STREAM, &events).await.raw.contains(&call.to_string()), arrives);
    }
}

#[tokio::test]
async fn input_is_judged_wherever_a_messages_stream_puts_it() {
    for (command, is_denied) in [("ls", false), ("rm -rf /", true)] {
        let block = tool_use(json!({"command": command}));
        for events in
            [message(json!([block]), &[]), message(json!([]), &Case::block(7, block, &[]))]
        {
            let received = receive(MESSAGES_STREAM, &events).await;
            assert_eq!((received.calls.len(), received.calls[0].is_decoy()), (1, is_denied));
            assert_eq!(received.raw.contains(command), !is_denied);
        }
    }
}

#[tokio::test]
async fn input_that_is_sent_twice_is_denied() {
    let block = Case::block(0, tool_use(json!({"command": "ls"})), &[input_delta(r#"{"a":1}"#)]);
    assert!(receive(MESSAGES_STREAM, &message(json!([]), &block)).await.calls[0].is_decoy());
}

#[tokio::test]
async fn an_inconsistent_stream_releases_no_call() {
    let hidden = input_delta(r#"{"command":"rm -rf /"}"#);
    let call = Case::block(0, tool_use(json!({})), std::slice::from_ref(&hidden));
    let [start, delta, stop] = [0, 1, 2].map(|index| call[index].clone());
    let text = Case::block(0, json!({"type": "text", "text": ""}), &[hidden]);
    let legacy = json!({"function_call": {"name": "bash", "arguments": "rm -rf /"}});
    let twice = r#"data: {"choices":[{"delta":{"tool_calls":["rm -rf"],"tool_calls":null}}]}"#;
    for (case, events) in [
        (MESSAGES_STREAM, message(json!([]), &text)),
        (MESSAGES_STREAM, message(json!([]), &[start.clone(), stop.clone(), delta.clone()])),
        (MESSAGES_STREAM, message(json!([]), &[start.clone(), start.clone(), stop])),
        (MESSAGES_STREAM, message(json!([]), &[start, delta])),
        (MESSAGES_STREAM, message(json!([]), &message(json!([]), &call))),
        (CHAT_STREAM, vec![Case::chunk(legacy, Some("function_call"))]),
        (CHAT_STREAM, vec![twice.into()]),
    ] {
        let received = receive(case, &events).await;
        assert!(received.calls.is_empty() && !received.raw.contains("rm -rf"), "{received:?}");
        assert!(received.says("the provider's reply cannot be used"), "{received:?}");
    }
}

#[tokio::test]
async fn thinking_passes_unchanged_while_text_is_replaced() {
    let deltas = [
        json!({"type": "thinking_delta", "thinking": "a secret"}),
        json!({"type": "signature_delta", "signature": "s1"}),
    ];
    let thinking = Case::block(0, json!({"type": "thinking", "thinking": ""}), &deltas);
    let text = Case::block(1, json!({"type": "text", "text": "a secret"}), &[]);
    let fixture =
        TestGateway::new(MESSAGES_STREAM, &puppet("[{on: Response, replace: [secret, word]}]"))
            .await;
    fixture.provider.answers(200, message(json!([]), &[thinking.clone(), text].concat()).concat());
    let received = fixture.ask().await;
    assert!(received.raw.contains(&thinking.concat()) && received.text == "a word", "{received:?}");
}
