//! `pii.mask` through the gateway: what the provider sees, and what the agent gets back.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::harness::*;

const MASK: &str = "policies:\n  mask: {handler: pii.mask}\n";
const ANN: &str = "ann@example.org";
const BOB: &str = "bob@example.net";

/// It needs escaping in JSON, and so twice in arguments.
fn private_key() -> String {
    let line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    format!("-----BEGIN {0} KEY-----\n{line}\n-----END {0} KEY-----", "PRIVATE")
}

fn guard(rules: &str) -> String {
    format!("  guard: {{handler: test.puppet, factory_params: {{rules: {rules}}}}}\n")
}

/// Sends a value, and returns what stood for it at the provider.
async fn placeholder(fixture: &TestGateway, value: &str) -> String {
    let sent = fixture.pass(fixture.case.request(&[User(&format!("Use § {value} § now"))])).await;
    let placeholder = sent.to_string().split('§').nth(1).unwrap().trim().to_owned();
    assert!(placeholder.starts_with('[') && placeholder.ends_with(']'), "{placeholder}");
    placeholder
}

async fn assert_never_seen(fixture: &TestGateway, pieces: &[&str]) {
    let seen = format!(
        "{:?} {:?}",
        fixture.provider.bodies(),
        fixture.test_engine.audit(&fixture.session).await
    );
    assert!(pieces.iter().all(|piece| !seen.contains(piece)), "{:?}: {seen}", fixture.case);
}

/// A streamed reply whose text comes in these pieces.
fn in_pieces(case: Case, pieces: &[&str]) -> String {
    let (whole, mut events) = (pieces.concat(), case.events("§", &[], case.usage(), 0));
    let delta = events.iter().position(|event| event.contains('§')).unwrap();
    let pattern = events[delta].clone();
    events[delta] = pieces.iter().map(|piece| pattern.replace('§', piece)).collect();
    events.concat().replace('§', &whole)
}

#[tokio::test]
async fn a_placeholder_is_restored_wherever_the_stream_is_cut() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, MASK).await;
        let ann = placeholder(&fixture, ANN).await;
        let (text, expected) = (format!("é {ann}{ann} [EMAIL_"), format!("é {ANN}{ANN} [EMAIL_"));
        for (cut, _) in text.char_indices().skip(1) {
            fixture.provider.answers(200, in_pieces(case, &[&text[..cut], &text[cut..]]));
            let received = fixture.ask().await;
            assert!(
                received.ended && received.text == expected && !received.raw.contains(&ann),
                "{received:?}"
            );
        }
    }
}

#[tokio::test]
async fn any_pieces_in_any_chunks_give_the_same_text_and_the_same_charge() {
    let mut rng = StdRng::seed_from_u64(4);
    for case in STREAMS {
        let fixture = TestGateway::new(case, MASK).await;
        let (ann, key) =
            (placeholder(&fixture, ANN).await, placeholder(&fixture, &private_key()).await);
        let text = format!("[{key} 漢{ann}] E");
        for _ in 0..15 {
            let pieces: Vec<&str> = text.split_inclusive(|_| rng.random_bool(0.3)).collect();
            let (reply, provider) =
                (in_pieces(case, &pieces).into_bytes(), fixture.provider.streams());
            for chunk in reply.split_inclusive(|_| rng.random_bool(0.02)) {
                provider.send(chunk.to_vec().into()).unwrap();
            }
            drop(provider);
            assert_eq!(fixture.ask().await.text, format!("[{} 漢{ANN}] E", private_key()));
        }
        assert_eq!(fixture.spent().await.tokens.total(), 17 * 120);
    }
}

#[tokio::test]
async fn a_write_gets_the_original_is_judged_with_it_and_goes_back_masked() {
    let policies = MASK.to_owned()
        + &guard("[{on: ToolCall, when: 'to ann@', verdict: deny, reason: '{view}'}]");
    for case in CASES {
        let fixture = TestGateway::new(case, &policies).await;
        let (ann, key) =
            (placeholder(&fixture, ANN).await, placeholder(&fixture, &private_key()).await);
        let write = |id, content: &str| {
            call(id, "write", &json!({"path": "a", "content": content}).to_string())
        };
        fixture.model_says(
            &format!("For {ann}."),
            &[write("a", &format!("{key} {ann}")), write("b", &format!("to {ann}"))],
        );
        let received = fixture.ask().await;
        assert_eq!(received.text, format!("For {ANN}."));
        assert_eq!(received.calls[0], write("a", &format!("{} {ANN}", private_key())));
        assert!(received.calls[1].is_decoy());

        let responses = fixture.events("response").await.len();
        let history = [
            User("hello"),
            Assistant(&received.text, &received.calls),
            Results(&[("a", "ok"), ("b", "?")]),
        ];
        let sent = fixture.pass(case.request(&history)).await.to_string();
        assert!(
            sent.contains(&format!("{key} {ann}")) && sent.contains(&format!("For {ann}.")),
            "{sent}"
        );
        assert_eq!(
            fixture.events("response").await.len(),
            responses + 1,
            "only the new reply is judged"
        );
        assert_never_seen(&fixture, &[ANN, "MIIEvQ"]).await;
    }
}

#[tokio::test]
async fn a_secret_goes_into_a_shell_only_if_a_person_agrees() {
    for case in CASES {
        let fixture = TestGateway::new(case, MASK).await;
        let (ann, key) =
            (placeholder(&fixture, ANN).await, placeholder(&fixture, &private_key()).await);
        fixture.model_says(
            "",
            &[shell("a", &format!("mail {ann}")), shell("b", &format!("echo '{key}'"))],
        );
        let decline = async {
            let pending = fixture.person.next_question().await;
            let shown = format!("{:?}", pending.question);
            assert!(shown.contains(&key) && !shown.contains("MIIEvQ"), "{shown}");
            pending.answer(false);
        };
        let calls = tokio::join!(fixture.ask(), decline).0.calls;
        assert!(calls[0] == shell("a", &format!("mail {ANN}")) && calls[1].is_decoy(), "{calls:?}");
    }
}

#[tokio::test]
async fn a_value_keeps_its_placeholder_whatever_comes_before_it_and_after_a_restart() {
    for case in CASES {
        let mut fixture = TestGateway::new(case, MASK).await;
        let ann = placeholder(&fixture, ANN).await;
        fixture.readmit();
        let sent =
            fixture.pass(case.request(&[User(&format!("{BOB} then {ANN}"))])).await.to_string();
        assert!(
            sent.contains(&format!("] then {ann}")) && sent.matches(&ann).count() == 1,
            "{sent}"
        );
    }
}

#[tokio::test]
async fn harmless_text_is_sent_as_it_came() {
    let text = "git@github.com:a/b.git 1766620800000 claude-haiku-4-5-20251001 \
                123e4567-e89b-12d3-a456-426614174000 127.0.0.1";
    for case in CASES {
        let fixture = TestGateway::new(case, MASK).await;
        assert_eq!(
            fixture.pass(case.request(&[User(text)])).await[case.history()],
            case.messages(&[User(text)])
        );
    }
}

#[tokio::test]
async fn every_part_of_a_request_is_covered() {
    for case in CASES {
        let fixture = TestGateway::new(case, MASK).await;
        let calls = [shell("a", "mail d@example.org")];
        let mut request = case.request(&[
            System("I am a@example.org"),
            User("b@example.org"),
            Assistant("c@example.org", &calls),
            Results(&[("a", "e@example.org")]),
        ]);
        let file = json!({"filename": "f.txt", "file_data": "data:text/plain;base64,ZkBleGFtcGxlLm9yZw=="});
        let attachment = match (case.is_chat(), case.is_messages()) {
            (true, _) => json!({"type": "file", "file": file}),
            (_, true) => {
                json!({"type": "document", "source": {"type": "text", "data": "f@example.org"}})
            }
            _ => json!({"type": "input_file", "file_data": file["file_data"]}),
        };
        request[case.history()]
            .as_array_mut()
            .unwrap()
            .push(json!({"role": "user", "content": [attachment]}));
        request["metadata"] = json!({"unknown": "g@example.org"});
        let sent = fixture.pass(request).await.to_string();
        // `W0VNQUlM` is `[EMAIL` in base64.
        assert_eq!(sent.matches("[EMAIL_").count() + sent.matches("W0VNQUlM").count(), 7, "{sent}");
        assert_never_seen(&fixture, &["example.org", "ZkBleGFt"]).await;
    }
}

#[tokio::test]
async fn a_prompt_that_is_json_is_masked_as_text() {
    let fixture = TestGateway::new(RESPONSES_STREAM, MASK).await;
    let file = format!("{:#}", json!({"private_key": private_key(), "client_email": ANN}));
    for _ in 0..2 {
        let sent = fixture.pass(fixture.case.greeting_with(&json!({"input": file}))).await;
        let prompt = sent["input"].as_str().unwrap();
        assert!(prompt.starts_with("{\n  \"private_key\": \"[PRIVATE_KEY_"), "{prompt}");
    }
    assert_never_seen(&fixture, &["MIIEvQ", ANN]).await;
}

#[tokio::test]
async fn a_message_that_claims_to_be_signed_is_masked() {
    for (case, kind) in [(CHAT_STREAM, "reasoning"), (MESSAGES_STREAM, "thinking")] {
        let fixture = TestGateway::new(case, MASK).await;
        let mut request = case.request(&[User(ANN)]);
        request["messages"][0]["type"] = kind.into();
        assert!(fixture.pass(request).await.to_string().contains("[EMAIL_"));
        assert_never_seen(&fixture, &[ANN]).await;
    }
}

#[tokio::test]
async fn a_policy_ahead_of_the_mask_cannot_quote_an_original() {
    let quoting = guard("[{when: example.org, verdict: deny, reason: '{view}'}]");
    for case in CASES {
        let fixture =
            TestGateway::new(case, &MASK.replacen('\n', &format!("\n{quoting}"), 1)).await;
        let received = fixture.send(case.request(&[User(ANN)])).await;
        assert!(received.says("[EMAIL_") && !received.raw.contains(ANN), "{received:?}");
        assert_never_seen(&fixture, &[ANN]).await;
    }
}

#[tokio::test]
async fn a_mask_that_fails_denies_and_keeps_the_text_out_of_the_trail() {
    for (handler, rule) in
        [("masking_puppet", "verdict: fail"), ("masking_puppet", "mask: [ann, lower]")]
    {
        let policies = format!(
            "policies: {{mask: {{handler: test.{handler}, factory_params: {{rules: [{{{rule}}}]}}}}}}"
        );
        let fixture = TestGateway::new(CHAT_STREAM, &policies).await;
        assert!(fixture.send(CHAT_STREAM.request(&[User(ANN)])).await.says("The policy failed"));
        assert_never_seen(&fixture, &[ANN]).await;
    }
    let fixture = TestGateway::new(CHAT_STREAM, &puppet("[{mask: [ann, NAME]}]")).await;
    assert!(fixture.ask().await.says("was not declared with `masks`"));
}

#[tokio::test]
async fn signed_thinking_goes_back_as_it_was_issued() {
    for case in CASES.into_iter().filter(|case| !case.is_chat()) {
        let fixture = TestGateway::new(case, MASK).await;
        let ann = placeholder(&fixture, ANN).await;
        // A model can guess an original, and its signature still covers the guess.
        let thought = format!("{ann} may be {ANN}");
        let (block, reply) = if case.is_messages() {
            let block = json!({"type": "thinking", "thinking": thought, "signature": "c2ln"});
            let mut events = case.events("", &[], case.usage(), 0);
            let delta = json!({"type": "thinking_delta", "thinking": thought});
            events.splice(
                1..1,
                Case::block(0, json!({"type": "thinking", "thinking": ""}), &[delta]),
            );
            let whole = json!({"role": "assistant", "content": [block], "stop_reason": "end_turn"});
            (
                json!({"role": "assistant", "content": [block]}),
                if case.streamed { events.concat() } else { whole.to_string() },
            )
        } else {
            let items = [
                json!({"type": "reasoning", "id": "rs", "summary": [{"type": "summary_text", "text": thought}]}),
            ];
            let whole = items::response(&items, case.usage()).to_string();
            (
                items[0].clone(),
                if case.streamed { items::events(&items, case.usage(), 0).concat() } else { whole },
            )
        };
        fixture.provider.answers(200, reply);
        let received = fixture.ask().await;
        assert!(
            received.raw.contains(&thought) && !received.raw.contains(&format!("{ANN} may be")),
            "{received:?}"
        );

        let mut request = case.greeting();
        request[case.history()].as_array_mut().unwrap().push(block.clone());
        assert_eq!(fixture.pass(request).await[case.history()][1], block);
    }
}

#[tokio::test]
async fn masking_keeps_images_files_and_tool_names() {
    let fixture = TestGateway::new(MESSAGES_STREAM, MASK).await;
    let request = |address: &str| {
        let pdf = json!({"type": "document", "title": address, "source": {"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"}});
        let image =
            json!({"type": "image", "source": {"type": "url", "url": "https://example.org/a.png"}});
        let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": address}, image, pdf]});
        let messages = json!([{"role": "user", "content": [result, pdf]}]);
        json!({"model": "m", "stream": true, "tools": [{"name": "read_file2"}], "messages": messages})
    };
    placeholder(&fixture, ANN).await;
    fixture.pass(MESSAGES_STREAM.request(&[User("DB_PASSWORD=read_file2")])).await;
    assert_eq!(fixture.pass(request(ANN)).await, request(&placeholder(&fixture, ANN).await));
}

#[tokio::test]
async fn an_original_is_escaped_in_a_reply_that_must_be_json() {
    for case in CASES {
        let (fixture, mut request) = (TestGateway::new(case, MASK).await, case.greeting());
        let format = json!({"type": "json_schema"});
        match (case.is_chat(), case.is_messages()) {
            (true, _) => request["response_format"] = format,
            (_, true) => request["output_config"] = json!({"format": format}),
            _ => request["text"] = json!({"format": format}),
        }
        let key = placeholder(&fixture, &private_key()).await;
        fixture.model_says(&json!([key]).to_string(), &[]);
        let text = fixture.send(request).await.text;
        assert_eq!(text, json!([private_key()]).to_string());
        fixture.pass(case.request(&[User("hello"), Assistant(&text, &[]), User("again")])).await;
        assert_never_seen(&fixture, &["MIIEvQ"]).await;
    }
}

#[tokio::test]
async fn a_placeholder_is_restored_in_a_refusal() {
    for case in STREAMS.into_iter().filter(|case| case.wire != checkrein_wire::Wire::Messages) {
        let fixture = TestGateway::new(case, MASK).await;
        let ann = placeholder(&fixture, ANN).await;
        let reply = in_pieces(case, &["Not to ", &ann[..5], &ann[5..]]);
        let reply = match case.wire {
            checkrein_wire::Wire::Chat => reply.replace("\"content\"", "\"refusal\""),
            _ => reply.replace("output_text", "refusal").replace("\"text\"", "\"refusal\""),
        };
        fixture.provider.answers(200, reply);
        let received = fixture.ask().await.raw;
        assert!(
            received.contains("refusal") && received.contains(ANN) && !received.contains(&ann[..5]),
            "{received}"
        );
    }
}
