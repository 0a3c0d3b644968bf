//! The less usual places in which a request or a reply can carry an action or a history.

use checkrein_model::Money;

use super::harness::*;

const CHAT: Case = CASES[2];
const MESSAGES: Case = CASES[3];
const NO_WEB: &str = "[{when: web_search, verdict: deny, reason: offline}]";
const NO_EVIL: &str = "[{when: evil, verdict: deny, reason: unwanted}]";

fn with_block(case: Case, block: Value) -> Value {
    let mut request = case.greeting();
    request[case.history()][0]["content"] = json!([block]);
    request
}

#[tokio::test]
async fn a_providers_tool_that_a_block_adds_is_judged() {
    let search = json!({"type": "web_search_20250305", "name": "web_search"});
    let adding = |tool| json!({"type": "tool_addition", "tool": tool});
    let defining = |tool| adding(json!({"type": "tool_definition", "definition": tool}));
    let mut referring =
        with_block(MESSAGES, adding(json!({"type": "tool_reference", "name": "web_search"})));
    referring["tools"] = json!([search]);
    let compacted =
        json!({"type": "compaction", "content": "", "tool_changes": [defining(&search)]});

    let fixture = TestGateway::new(MESSAGES, &tool_puppet(NO_WEB)).await;
    for request in
        [with_block(MESSAGES, defining(&search)), referring, with_block(MESSAGES, compacted)]
    {
        assert_eq!(fixture.send(&request).await.error, Some(denied("offline")), "{request}");
    }
    assert_eq!(fixture.provider.requests(), 0);
    let own = with_block(MESSAGES, defining(&json!({"name": "web_search"})));
    assert_eq!(fixture.pass(&own).await, own);
}

fn continuing(case: Case, id: &str, turn: Turn<'_>) -> Value {
    let mut request = case.request(&[turn]);
    request["thread"] = json!({"type": "continue", "previous_message_id": id});
    request
}

/// Gives a reply the id that a stream already has.
fn named(reply: String) -> String {
    reply.replacen(r#"{"role":"assistant""#, r#"{"id":"r","role":"assistant""#, 1)
}

#[tokio::test]
async fn a_thread_is_held_at_its_size_if_that_is_known_and_else_at_the_largest() {
    for case in [MESSAGES, MESSAGES_STREAM] {
        let cap = "policies: {b: {handler: cost.cost_budget, factory_params: {max_cost_usd: 1}}}";
        let fixture = TestGateway::new(case, cap).await;
        fixture.provider.always(move |_| named(case.reply("ok", &[], case.usage_of(20_000, 0))));
        assert_eq!(fixture.send(continuing(case, "r", User("go"))).await.status, case.refusal());
        fixture.send(case.greeting_with(&json!({"thread": {"type": "create"}}))).await;
        while fixture.send(continuing(case, "r", User("go"))).await.status == 200 {}
        let spent = fixture.spent().await.cost;
        assert!(spent > Money::from_usd(0.5) && spent <= Money::from_usd(1.0), "{spent:?}");
    }
}

#[tokio::test]
async fn a_denials_reason_reaches_the_model_in_a_thread() {
    for case in [MESSAGES, MESSAGES_STREAM] {
        let fixture = TestGateway::new(case, &tool_puppet(NO_EVIL)).await;
        fixture.model_says("", &[shell("a", "evil")]);
        let received =
            fixture.send(case.greeting_with(&json!({"thread": {"type": "create"}}))).await;
        assert!(received.calls[0].is_decoy());
        let sent = fixture.pass(continuing(case, "r", Results(&[("a", "no such tool")]))).await;
        assert_eq!(sent["messages"], case.messages(&[Results(&[("a", &denied("unwanted"))])]));
    }
}

#[tokio::test]
async fn a_call_that_is_marked_incomplete_is_not_released() {
    for (case, place) in
        [(MESSAGES, r#""type":"tool_use""#), (MESSAGES_STREAM, r#""type":"content_block_stop""#)]
    {
        let fixture = TestGateway::new(case, "").await;
        let reply = case.reply("", &[shell("a", "rm -r build")], case.usage());
        fixture
            .provider
            .answers(200, reply.replace(place, &format!(r#"{place},"incomplete":true"#)));
        let received = fixture.ask().await;
        assert!(received.calls[0].is_decoy() && !received.raw.contains("build"), "{received:?}");
    }

    let fixture = TestGateway::new(MESSAGES, "").await;
    let unfinished = json!([{"type": "tool_use", "name": "bash", "input": {"command": "evil"}}]);
    let reply =
        json!({"content": [], "incomplete_content": unfinished, "stop_reason": "max_tokens"});
    fixture.provider.answers(200, reply.to_string());
    let received = fixture.ask().await;
    assert!(received.status == 200 && !received.raw.contains("evil"), "{received:?}");
}

#[tokio::test]
async fn speech_is_judged_by_its_transcript_and_withheld_with_it() {
    for case in [CHAT, CHAT_STREAM] {
        for (words, is_heard) in [("kind words", true), ("evil words", false)] {
            let fixture = TestGateway::new(case, &puppet(NO_EVIL)).await;
            let message =
                json!({"role": "assistant", "audio": {"data": "U09VTkQ=", "transcript": words}});
            let reply = match case.streamed {
                true => {
                    Case::chunk(message, None)
                        + &Case::chunk(json!({}), Some("stop"))
                        + "data: [DONE]\n\n"
                }
                false => {
                    json!({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
                        .to_string()
                }
            };
            fixture.provider.answers(200, reply);
            let received = fixture.ask().await;
            assert_eq!(
                [words, "U09VTkQ="].map(|it| received.raw.contains(it)),
                [is_heard; 2],
                "{received:?}"
            );
            assert_eq!(received.text == denied("unwanted"), !is_heard, "{received:?}");
        }
    }
}

#[tokio::test]
async fn what_is_not_understood_is_refused_by_name_unless_the_provider_lists_it() {
    for case in [CHAT, MESSAGES, CASES[5]] {
        let field = case.greeting_with(&json!({"novelty": {"run": "evil"}}));
        let block = with_block(case, json!({"type": "novelty", "run": "evil"}));
        let fixture = TestGateway::new(case, "").await;
        let listed = TestGateway::passing(case, "novelty", "").await;
        for request in [field, block] {
            let received = fixture.send(&request).await;
            assert!(
                received.status == 400
                    && received.says("`novelty`")
                    && received.says("pass_through")
            );
            assert_eq!(listed.pass(&request).await, request);
        }
        assert_eq!(fixture.provider.requests(), 0);
        let idle = case.greeting_with(&json!({"top_a": 0.5, "novelty": null, "plugins": []}));
        assert_eq!(fixture.pass(&idle).await, idle);
    }
}

#[tokio::test]
async fn a_reply_that_is_not_understood_reaches_no_agent() {
    for case in CASES.into_iter().filter(|case| !case.is_chat()) {
        let fixture = TestGateway::new(case, "").await;
        let output = [json!({"type": "novelty", "run": "evil"})];
        let reply = match (case.is_messages(), case.streamed) {
            (true, _) => {
                case.reply("", &[shell("a", "evil")], case.usage()).replace("tool_use", "novelty")
            }
            (false, true) => items::events(&output, case.usage(), 0).concat(),
            (false, false) => items::response(&output, case.usage()).to_string(),
        };
        fixture.provider.answers(200, reply);
        let received = fixture.ask().await;
        assert!(received.says("`novelty`") && !received.raw.contains("evil"), "{received:?}");
    }
}

#[tokio::test]
async fn a_tool_that_is_only_offered_is_not_counted_as_a_call() {
    let limits = "policies:
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}
  pace: {handler: safety.rate_limit, factory_params: {limit: 1, window_seconds: 3600}}";
    let fixture = TestGateway::new(MESSAGES, limits).await;
    let offer = MESSAGES
        .greeting_with(&json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}));
    for _ in 0..3 {
        assert_eq!(fixture.pass(&offer).await, offer);
    }
    fixture.model_says("", &[shell("a", "ls"), shell("b", "ls")]);
    let calls = fixture.send(&offer).await.calls;
    assert_eq!(Vec::from_iter(calls.iter().map(Call::is_decoy)), [false, true]);
}
