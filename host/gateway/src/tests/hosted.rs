//! The addresses, headers and frames of the clouds' providers.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use checkrein_model::Money;

use super::harness::*;

#[tokio::test]
async fn each_kind_gets_its_own_address_and_key_header() {
    let bearer = format!("Bearer {KEY}");
    for (kind, model, uri, header, value) in [
        ("azure_openai", "d 1", "/openai/v1/chat/completions", "api-key", KEY),
        (
            "azure_openai, api_version: 2024-10-21",
            "d 1",
            "/openai/deployments/d%201/chat/completions?api-version=2024-10-21",
            "api-key",
            KEY,
        ),
        (
            "azure_openai, auth_header: Authorization",
            "d",
            "/openai/v1/chat/completions",
            "authorization",
            &bearer,
        ),
        ("anthropic, auth_header: x-token", "m", "/v1/messages", "x-token", KEY),
        (
            "bedrock",
            "arn:aws:bedrock:x/y",
            "/model/arn%3Aaws%3Abedrock%3Ax%2Fy/converse-stream",
            "authorization",
            &bearer,
        ),
        (
            "gemini",
            "../x",
            "/v1beta/models/..%2Fx:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            KEY,
        ),
        (
            "vertex, project: a, region: us-east5",
            "claude-opus-5-5",
            "/v1/projects/a/locations/us-east5/publishers/anthropic/models/claude-opus-5-5:streamRawPredict",
            "x-goog-api-key",
            KEY,
        ),
        (
            "vertex, project: a, region: global",
            "gemini-3.8-flash",
            "/v1/projects/a/locations/global/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
            "x-goog-api-key",
            KEY,
        ),
    ] {
        let fixture = TestGateway::of_kind(CHAT_STREAM, kind, "").await;
        fixture.send(CHAT_STREAM.greeting_with(&json!({"model": model}))).await;
        let last = fixture.provider.last();
        assert_eq!(
            (last.uri.to_string().as_str(), last.headers[header].to_str().unwrap()),
            (uri, value)
        );
        assert_eq!(
            last.headers.values().filter(|it| it.to_str().unwrap().contains(KEY)).count(),
            1
        );
    }
}

#[tokio::test]
async fn vertex_gets_claudes_own_wire_with_the_model_in_the_path() {
    let fixture =
        TestGateway::of_kind(MESSAGES_STREAM, "vertex, project: a, region: us-east5", "").await;
    let sent = fixture
        .pass(MESSAGES_STREAM.greeting_with(&json!({"model": "claude-haiku-4-5@20251001"})))
        .await;
    assert_eq!(
        (sent.get("model"), &sent["anthropic_version"]),
        (None, &json!("vertex-2023-10-16"))
    );
    assert_eq!(fixture.spent().await.cost, Money::from_usd(0.00022));
}

#[tokio::test]
async fn an_agent_chooses_who_is_billed_only_where_the_entry_lets_it() {
    let settings = "headers: {x-team: blue, openai-project: own, openai-organization: own}, secret_headers: {x-proxy: CARGO_PKG_NAME}, pass_headers: [OpenAI-Project]";
    let fixture = TestGateway::with_models(RESPONSES_STREAM, settings, &[], "").await;
    fixture
        .provider
        .answers(400, json!({"error": {"message": format!("{KEY} is wrong")}}).to_string());
    let mut request = fixture.post(RESPONSES_STREAM.greeting());
    for name in ["openai-project", "openai-organization", "x-codex-turn-state", "x-other"] {
        request = request.header(name, "agents");
    }
    assert!(request.send().await.unwrap().text().await.unwrap().contains("[secret] is wrong"));
    let headers = fixture.provider.last().headers;
    let sent = [
        "x-team",
        "x-proxy",
        "openai-project",
        "openai-organization",
        "x-codex-turn-state",
        "x-other",
    ];
    let sent = sent.map(|name| headers.get(name).map_or("", |it| it.to_str().unwrap()));
    assert_eq!(sent, ["blue", KEY, "agents", "own", "agents", ""]);
}

fn frame(kind: &str, name: &str, payload: Value) -> Vec<u8> {
    let text = |text: &str| HeaderValue::String(text.to_owned().into());
    let headers = vec![
        Header::new(":message-type", text(kind)),
        Header::new(format!(":{kind}-type"), text(name)),
    ];
    let mut bytes = Vec::new();
    write_message_to(&Message::new_from_parts(headers, payload.to_string()), &mut bytes).unwrap();
    bytes
}

#[tokio::test]
async fn bedrocks_frames_are_read_however_they_are_cut_and_after_an_outage() {
    let delta = |index: u8, delta: Value| {
        frame("event", "contentBlockDelta", json!({"contentBlockIndex": index, "delta": delta}))
    };
    let frames = [
        frame("event", "messageStart", json!({"role": "assistant"})),
        delta(0, json!({"text": "Sure."})),
        frame(
            "event",
            "contentBlockStart",
            json!({"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "a", "name": "bash"}}}),
        ),
        delta(1, json!({"toolUse": {"input": "{\"command\":"}})),
        delta(1, json!({"toolUse": {"input": "\"ls\"}"}})),
        frame("event", "contentBlockStop", json!({"contentBlockIndex": 1})),
        frame("event", "messageStop", json!({"stopReason": "tool_use"})),
        frame("event", "metadata", json!({"usage": {"inputTokens": 100, "outputTokens": 20}})),
    ];
    for case in STREAMS {
        let fixture = TestGateway::of_kind(case, "bedrock", "").await;
        fixture.provider.answers(
            200,
            frame("exception", "serviceUnavailableException", json!({"message": "Later."})),
        );
        let sender = fixture.provider.streams();
        frames.concat().chunks(7).for_each(|chunk| sender.send(chunk.to_vec().into()).unwrap());
        drop(sender);
        let reply = fixture.ask().await;
        assert_eq!(
            (reply.text.as_str(), reply.calls),
            ("Sure.", vec![shell("a", "ls")]),
            "{}",
            reply.raw
        );
        assert_eq!(fixture.spent().await.cost, Money::from_usd(0.001));
    }
}
