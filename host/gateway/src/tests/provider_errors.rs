//! A provider's own errors, inside a stream and across wires.

use super::harness::*;

fn failed_stream(case: Case, code: &str) -> String {
    let error = json!({"type": code, "code": code, "message": "Not so."});
    match case.wire {
        Wire::Chat => format!("data: {}\n\n", json!({"error": error})),
        Wire::Messages => Case::event(json!({"type": "error", "error": error})),
        _ => Case::event(
            json!({"type": "response.failed", "response": {"id": "r", "status": "failed", "error": error}}),
        ),
    }
}

#[tokio::test]
async fn an_error_before_any_content_is_passed_on_and_tried_again_only_if_it_may_pass() {
    for case in STREAMS {
        for (code, attempts) in [
            ("context_length_exceeded", 1),
            ("cyber_policy", 1),
            ("insufficient_quota", 1),
            ("server_error", 4),
        ] {
            let fixture = TestGateway::across(case, case.wire, "").await;
            fixture.provider.always(move |_| failed_stream(case, code));
            let reply = fixture.ask().await;
            assert!(reply.says("Not so.") && reply.raw.contains(code), "{case:?}: {}", reply.raw);
            assert_eq!(fixture.provider.requests(), attempts, "{case:?} {code}");
            // Codex reads these only from an event.
            assert_eq!(
                reply.raw.contains("event: response.failed"),
                case.is_responses() && attempts == 1,
                "{}",
                reply.raw
            );
        }
    }
}

#[tokio::test]
async fn each_client_learns_in_its_own_way_that_its_context_is_full() {
    let anthropics = json!({"type": "error", "error": {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"}});
    let openais = json!({"error": {"code": "context_length_exceeded", "message": "Too much."}});
    for (client, provider, error, status, words) in [
        (RESPONSES_STREAM, Wire::Messages, &anthropics, 200, r#""code":"context_length_exceeded""#),
        (CHAT_STREAM, Wire::Messages, &anthropics, 400, r#""code":"context_length_exceeded""#),
        (MESSAGES_STREAM, Wire::Chat, &openais, 400, "prompt is too long: Too much."),
    ] {
        let fixture = TestGateway::across(client, provider, "").await;
        fixture.provider.answers(400, error.to_string());
        let reply = fixture.ask().await;
        assert!(reply.status == status && reply.raw.contains(words), "{client:?}: {}", reply.raw);
    }
}

#[tokio::test]
async fn an_error_of_another_wire_keeps_its_status_and_message() {
    let fixture = TestGateway::of_kind(MESSAGES_STREAM, "bedrock", "").await;
    fixture.provider.answers(403, json!({"Message": format!("{KEY} may not.")}).to_string());
    let reply = fixture.ask().await;
    assert_eq!((reply.status, reply.error.as_deref()), (403, Some("[secret] may not.")));
    assert!(reply.raw.starts_with(r#"{"type":"error""#), "{}", reply.raw);
}

#[tokio::test]
async fn empty_kinds_of_call_and_an_address_in_file_data_are_no_errors() {
    let case = Case { streamed: false, ..CHAT_STREAM };
    let fixture = TestGateway::new(case, &puppet("[]")).await;
    let message = json!({"role": "assistant", "content": "ok", "function_call": {"name": "", "arguments": ""}, "tool_calls": [{"id": "a", "function": {"name": "ls", "arguments": "{}"}, "custom": {"name": "", "input": ""}}]});
    fixture.provider.answers(
        200,
        json!({"choices": [{"message": message, "finish_reason": "stop"}]}).to_string(),
    );
    let file = json!({"type": "file", "file": {"file_data": "https://example.com/a.pdf"}});
    let reply = fixture
        .send(case.greeting_with(&json!({"messages": [{"role": "user", "content": [file]}]})))
        .await;
    assert_eq!((reply.text.as_str(), reply.calls.len()), ("ok", 1), "{}", reply.raw);
}
