//! An agent on Gemini's wire.

use checkrein_model::Money;

use super::harness::*;

const CASE: Case = Case { wire: Wire::Gemini, streamed: false };

fn path(streamed: bool) -> &'static str {
    if streamed {
        "/v1beta/models/m:streamGenerateContent?alt=sse"
    } else {
        "/v1beta/models/m:generateContent"
    }
}

fn greeting() -> Value {
    json!({"contents": [{"role": "user", "parts": [{"text": "hello"}]}]})
}

/// The parts of a reply, streamed or not.
fn parts(reply: &str) -> Vec<Value> {
    let documents =
        reply.lines().filter(|it| !it.is_empty()).map(|line| line.trim_start_matches("data: "));
    let of = |document| {
        serde_json::from_str::<Value>(document).unwrap()["candidates"][0]["content"]["parts"]
            .as_array()
            .cloned()
    };
    documents.filter_map(of).flatten().collect()
}

#[tokio::test]
async fn a_denied_call_is_withheld_and_the_model_is_told_why() {
    for streamed in [false, true] {
        let fixture = TestGateway::across(
            CASE,
            Wire::Gemini,
            &tool_puppet("[{when: evil, verdict: deny, reason: no}]"),
        )
        .await;
        let calling =
            |command| json!({"functionCall": {"name": "bash", "args": {"command": command}}});
        fixture.provider.answers(
            200,
            gemini_reply(
                json!([{"text": "Sure."}, calling("ls"), calling("touch evil")]),
                streamed,
            ),
        );
        let (_, reply) = fixture.post_to(path(streamed), &greeting()).await;
        assert_eq!(fixture.provider.last().body, greeting().to_string());
        assert!(
            reply.contains("Sure.") && reply.contains(r#""ls""#) && !reply.contains("evil"),
            "{reply}"
        );
        assert_eq!(fixture.spent().await.cost, Money::from_usd(0.001));

        let (mut request, said) = (greeting(), parts(&reply));
        let answer = |call: &Value| json!({"functionResponse": {"id": call["id"], "name": call["name"], "response": {"output": "done"}}});
        let answers =
            Vec::from_iter(said.iter().filter_map(|part| part.get("functionCall")).map(answer));
        let turns =
            [json!({"role": "model", "parts": said}), json!({"role": "user", "parts": answers})];
        request["contents"].as_array_mut().unwrap().extend(turns);
        fixture.provider.answers(200, gemini_reply(json!([{"text": "Done."}]), streamed));
        assert_eq!(fixture.post_to(path(streamed), &request).await.0, 200);
        let sent = fixture.provider.last().body;
        assert!(
            sent.contains("touch evil")
                && sent.contains(&denied("no"))
                && !sent.contains("policy_denied"),
            "{sent}"
        );
    }
}

#[tokio::test]
async fn it_uses_a_provider_on_any_wire() {
    for provider in CASES {
        let fixture = TestGateway::across(CASE, provider.wire, "").await;
        fixture
            .provider
            .answers(200, provider.reply("Sure.", &[shell("a", "ls")], provider.usage()));
        let (_, reply) = fixture.post_to(path(provider.streamed), &greeting()).await;
        let said = parts(&reply);
        assert!(said.iter().any(|it| it["text"] == "Sure."), "{reply}");
        assert!(said.iter().any(|it| it["functionCall"]["args"]["command"] == "ls"), "{reply}");
        assert!(reply.contains(r#""totalTokenCount":120"#), "{reply}");
    }
}

#[tokio::test]
async fn its_key_is_taken_from_its_own_header_and_never_reaches_the_provider() {
    let fixture = TestGateway::across(CASE, Wire::Gemini, "").await;
    fixture.provider.answers(200, gemini_reply(json!([{"text": "ok"}]), false));
    let token = fixture.gateway_session.token().expose();
    let request = fixture.client.post(format!("{}{}?key={token}", fixture.origin, path(false)));
    assert_eq!(
        request.header("x-goog-api-key", token).json(&greeting()).send().await.unwrap().status(),
        200
    );
    let last = fixture.provider.last();
    assert_eq!(
        (last.uri.to_string().as_str(), last.headers["x-goog-api-key"].to_str().unwrap()),
        (path(false), KEY)
    );
}

#[tokio::test]
async fn its_other_requests_get_answers_in_its_own_form() {
    let fixture = TestGateway::across(
        CASE,
        Wire::Gemini,
        &puppet("[{when: hello, verdict: deny, reason: no}]"),
    )
    .await;
    for (path, status, words) in [
        ("/v1beta/models/m:countTokens", 200, "totalTokens"),
        ("/v1/models/m:generateContent", 400, "INVALID_ARGUMENT"),
        ("/v1beta/models/m:embedContent", 404, "NOT_FOUND"),
        ("/v1beta/models/m:streamGenerateContent", 400, "alt=sse"),
        (path(true), 400, "policy_denied"),
    ] {
        let reply = fixture.post_to(path, &greeting()).await;
        assert!(reply.0 == status && reply.1.contains(words), "{path}: {reply:?}");
    }
    assert_eq!(fixture.provider.requests(), 0);
}

#[tokio::test]
async fn a_secret_in_a_structured_result_is_known_by_its_key() {
    let fixture =
        TestGateway::across(CASE, Wire::Gemini, "policies: {mask: {handler: pii.mask}}").await;
    let response = json!({"rows": [{"user": "ann", "password": "Zx9!kq2LmP7w"}], "count": 1});
    let request = json!({"contents": [
        {"role": "model", "parts": [{"functionCall": {"name": "look", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "look", "response": response}}]},
    ]});
    fixture.post_to(path(false), &request).await;
    let sent = fixture.provider.last().body;
    assert!(sent.contains("ann") && !sent.contains("Zx9"), "{sent}");
}

#[tokio::test]
async fn a_name_that_the_agent_would_trim_is_denied() {
    let fixture = TestGateway::across(CASE, Wire::Gemini, "").await;
    fixture.provider.answers(
        200,
        gemini_reply(json!([{"functionCall": {"name": "bash ", "args": {}}}]), false),
    );
    assert!(fixture.post_to(path(false), &greeting()).await.1.contains("policy_denied_"));
}
