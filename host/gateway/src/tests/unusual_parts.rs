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

    let bench = Bench::new(MESSAGES, &tool_puppet(NO_WEB)).await;
    for request in
        [with_block(MESSAGES, defining(&search)), referring, with_block(MESSAGES, compacted)]
    {
        assert_eq!(bench.send(&request).await.error, Some(denied("offline")), "{request}");
    }
    assert_eq!(bench.provider.requests(), 0);
    let own = with_block(MESSAGES, defining(&json!({"name": "web_search"})));
    assert_eq!(bench.pass(&own).await, own);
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
        let bench = Bench::new(case, cap).await;
        bench.provider.always(move |_| named(case.reply("ok", &[], case.usage_of(20_000, 0))));
        assert_eq!(bench.send(continuing(case, "r", User("go"))).await.status, case.refusal());
        bench.send(case.greeting_with(&json!({"thread": {"type": "create"}}))).await;
        while bench.send(continuing(case, "r", User("go"))).await.status == 200 {}
        let spent = bench.spent().await.cost;
        assert!(spent > Money::from_usd(0.5) && spent <= Money::from_usd(1.0), "{spent:?}");
    }
}

#[tokio::test]
async fn a_denials_reason_reaches_the_model_in_a_thread() {
    for case in [MESSAGES, MESSAGES_STREAM] {
        let bench = Bench::new(case, &tool_puppet(NO_EVIL)).await;
        bench.model_says("", &[shell("a", "evil")]);
        let heard = bench.send(case.greeting_with(&json!({"thread": {"type": "create"}}))).await;
        assert!(heard.calls[0].is_decoy());
        let sent = bench.pass(continuing(case, "r", Results(&[("a", "no such tool")]))).await;
        assert_eq!(sent["messages"], case.messages(&[Results(&[("a", &denied("unwanted"))])]));
    }
}

#[tokio::test]
async fn a_call_that_is_marked_incomplete_is_not_released() {
    for (case, place) in
        [(MESSAGES, r#""type":"tool_use""#), (MESSAGES_STREAM, r#""type":"content_block_stop""#)]
    {
        let bench = Bench::new(case, "").await;
        let reply = case.reply("", &[shell("a", "rm -r build")], case.usage());
        bench.provider.answers(200, reply.replace(place, &format!(r#"{place},"incomplete":true"#)));
        let heard = bench.ask().await;
        assert!(heard.calls[0].is_decoy() && !heard.raw.contains("build"), "{heard:?}");
    }

    let bench = Bench::new(MESSAGES, "").await;
    let unfinished = json!([{"type": "tool_use", "name": "bash", "input": {"command": "evil"}}]);
    let reply =
        json!({"content": [], "incomplete_content": unfinished, "stop_reason": "max_tokens"});
    bench.provider.answers(200, reply.to_string());
    let heard = bench.ask().await;
    assert!(heard.status == 200 && !heard.raw.contains("evil"), "{heard:?}");
}

#[tokio::test]
async fn speech_is_judged_by_its_transcript_and_withheld_with_it() {
    for case in [CHAT, CHAT_STREAM] {
        for (words, is_heard) in [("kind words", true), ("evil words", false)] {
            let bench = Bench::new(case, &puppet(NO_EVIL)).await;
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
            bench.provider.answers(200, reply);
            let heard = bench.ask().await;
            assert_eq!(
                [words, "U09VTkQ="].map(|it| heard.raw.contains(it)),
                [is_heard; 2],
                "{heard:?}"
            );
            assert_eq!(heard.text == denied("unwanted"), !is_heard, "{heard:?}");
        }
    }
}

#[tokio::test]
async fn what_is_not_understood_is_refused_by_name_unless_the_provider_lists_it() {
    for case in [CHAT, MESSAGES, CASES[5]] {
        let field = case.greeting_with(&json!({"novelty": {"run": "evil"}}));
        let block = with_block(case, json!({"type": "novelty", "run": "evil"}));
        let bench = Bench::new(case, "").await;
        let listed = Bench::passing(case, "novelty", "").await;
        for request in [field, block] {
            let heard = bench.send(&request).await;
            assert!(heard.status == 400 && heard.says("`novelty`") && heard.says("pass_through"));
            assert_eq!(listed.pass(&request).await, request);
        }
        assert_eq!(bench.provider.requests(), 0);
        let idle = case.greeting_with(&json!({"top_a": 0.5, "novelty": null, "plugins": []}));
        assert_eq!(bench.pass(&idle).await, idle);
    }
}

#[tokio::test]
async fn a_reply_that_is_not_understood_reaches_no_agent() {
    for case in CASES.into_iter().filter(|case| !case.is_chat()) {
        let bench = Bench::new(case, "").await;
        let output = [json!({"type": "novelty", "run": "evil"})];
        let reply = match (case.is_messages(), case.streamed) {
            (true, _) => {
                case.reply("", &[shell("a", "evil")], case.usage()).replace("tool_use", "novelty")
            }
            (false, true) => items::events(&output, case.usage(), 0).concat(),
            (false, false) => items::response(&output, case.usage()).to_string(),
        };
        bench.provider.answers(200, reply);
        let heard = bench.ask().await;
        assert!(heard.says("`novelty`") && !heard.raw.contains("evil"), "{heard:?}");
    }
}

#[tokio::test]
async fn a_tool_that_is_only_offered_is_not_counted_as_a_call() {
    let limits = "policies:
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}
  pace: {handler: safety.rate_limit, factory_params: {limit: 1, window_seconds: 3600}}";
    let bench = Bench::new(MESSAGES, limits).await;
    let offer = MESSAGES
        .greeting_with(&json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}));
    for _ in 0..3 {
        assert_eq!(bench.pass(&offer).await, offer);
    }
    bench.model_says("", &[shell("a", "ls"), shell("b", "ls")]);
    let calls = bench.send(&offer).await.calls;
    assert_eq!(Vec::from_iter(calls.iter().map(Call::is_decoy)), [false, true]);
}
