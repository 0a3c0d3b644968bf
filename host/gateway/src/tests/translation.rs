//! A conversation between an agent and a provider on different wires.

use checkrein_model::Money;

use super::harness::*;

const NO_EVIL: &str = "[{when: evil, verdict: deny, reason: no}]";

#[tokio::test]
async fn text_parallel_calls_and_usage_cross_every_pair_of_wires_and_are_judged() {
    for (client, provider) in crossings() {
        let fixture = TestGateway::across(client, provider.wire, &tool_puppet(NO_EVIL)).await;
        let calls = [shell("a", "ls 'é'"), shell("b", "touch evil")];
        fixture.provider.answers(200, provider.reply("Sure.", &calls, provider.usage()));
        let reply = fixture.send(client.request(&[System("Be brief."), User("hello")])).await;
        let crossing = format!("{client:?} on {provider:?}: {}", reply.raw);
        assert_eq!((reply.text.as_str(), &reply.calls[0]), ("Sure.", &calls[0]), "{crossing}");
        assert!(reply.calls[1].is_decoy() && !reply.raw.contains("evil"), "{crossing}");
        assert_eq!(reply.ended, client.streamed, "{crossing}");
        assert_eq!(fixture.spent().await.cost, Money::from_usd(0.001), "{crossing}");

        fixture.provider.answers(200, provider.reply("Done.", &[], provider.usage()));
        let results = Results(&[("a", "files"), ("b", "unknown tool")]);
        let history =
            [System("Be brief."), User("hello"), Assistant("Sure.", &reply.calls), results];
        assert_eq!(fixture.send(client.request(&history)).await.text, "Done.", "{crossing}");
        let sent = fixture.provider.last().body;
        let mut rest = sent.as_str();
        for part in ["hello", "Sure.", "ls 'é'", "touch evil", "files", &denied("no")] {
            rest = rest.split_once(part).unwrap_or_else(|| panic!("{part} in {sent}")).1;
        }
        assert!(sent.contains("Be brief.") && !sent.contains("policy_denied"), "{sent}");
    }
}

#[tokio::test]
async fn a_stream_that_breaks_off_releases_no_call() {
    for (client, provider) in crossings().filter(|(client, _)| client.streamed) {
        let fixture = TestGateway::across(client, provider.wire, "").await;
        let events = provider.events("Sure.", &[shell("a", "ls")], provider.usage(), 3);
        let is_ending = |event: &&String| {
            ["finish_reason\":\"", "stop_reason", "response.completed"]
                .iter()
                .any(|it| event.contains(it))
        };
        let begun: String = events.iter().take_while(|event| !is_ending(event)).cloned().collect();
        fixture.provider.answers(200, begun);
        let reply = fixture.ask().await;
        assert!(reply.calls.is_empty() && reply.error.is_some(), "{provider:?}: {}", reply.raw);
    }
}

#[tokio::test]
async fn what_is_masked_stays_masked_in_translation_and_comes_back_whole() {
    for (client, provider) in crossings() {
        let fixture =
            TestGateway::across(client, provider.wire, "policies: {mask: {handler: pii.mask}}")
                .await;
        fixture.provider.always(move |request| {
            let request = request.to_string();
            let placeholder =
                request[request.find("[EMAIL").unwrap()..].split_inclusive(']').next().unwrap();
            provider.reply("", &[shell("a", &format!("echo {placeholder}"))], provider.usage())
        });
        let reply = fixture.send(client.request(&[User("Write to ann@corp.io")])).await;
        assert_eq!(reply.calls, [shell("a", "echo ann@corp.io")]);
        assert!(!fixture.provider.last().body.contains("ann@"));
    }
}

#[tokio::test]
async fn claudes_signature_comes_back_to_it_through_a_client_on_responses() {
    let client = Case { streamed: false, ..RESPONSES_STREAM };
    let fixture = TestGateway::across(client, Wire::Messages, "").await;
    let thinking = json!({"type": "thinking", "thinking": "Hm.", "signature": "c2ln"});
    let call = json!({"type": "tool_use", "id": "a", "name": "bash", "input": {}});
    let reply =
        json!({"content": [thinking, call], "stop_reason": "tool_use", "usage": client.usage()});
    let mut request = client
        .greeting_with(&json!({"model": "claude-sonnet-4-5", "reasoning": {"effort": "high"}}));
    for _ in 0..2 {
        fixture.provider.answers(200, reply.to_string());
        let items = fixture.send(&request).await.items;
        let result = json!({"type": "function_call_output", "call_id": "a", "output": "ok"});
        request["input"].as_array_mut().unwrap().extend(items.into_iter().chain([result]));
    }
    let sent = fixture.sent();
    assert_eq!(
        (&sent["messages"][1]["content"][0], &sent["thinking"]["type"]),
        (&thinking, &json!("enabled"))
    );
}

#[tokio::test]
async fn geminis_signature_comes_back_on_its_call_and_reaches_no_other_vendor() {
    let client = Case { streamed: false, ..MESSAGES_STREAM };
    let fixture = TestGateway::with_config(client, |origin| {
        format!("llm: {{providers: [{{id: g, kind: gemini, base_url: '{origin}'}}, {{id: c, kind: anthropic, base_url: '{origin}'}}]}}")
    })
    .await;
    let part = json!({"functionCall": {"name": "bash", "args": {"command": "ls"}}, "thoughtSignature": "c2ln"});
    fixture.provider.answers(200, gemini_reply(json!([part]), false));
    let mut request =
        client.greeting_with(&json!({"model": "g/gemini-3.8-flash", "max_tokens": 100}));
    let reply = fixture.send(&request).await;
    let content = serde_json::from_str::<Value>(&reply.raw).unwrap()["content"].take();
    let result =
        json!({"type": "tool_result", "tool_use_id": reply.calls[0].id, "content": "files"});
    let turns = [
        json!({"role": "assistant", "content": content}),
        json!({"role": "user", "content": [result]}),
    ];
    request["messages"].as_array_mut().unwrap().extend(turns);

    fixture.provider.answers(200, gemini_reply(json!([{"text": "Done."}]), false));
    assert_eq!(fixture.send(&request).await.text, "Done.");
    let contents = fixture.sent()["contents"].take();
    assert_eq!(contents[1]["parts"][0]["thoughtSignature"], "c2ln");
    assert_eq!(contents[2]["parts"][0]["functionResponse"]["name"], "bash");

    request["model"] = "c/claude-opus-5-6".into();
    let content = fixture.pass(&request).await["messages"][1]["content"].take();
    assert_eq!(
        Vec::from_iter(content.as_array().unwrap().iter().map(|it| &it["type"])),
        ["tool_use"]
    );
}

#[tokio::test]
async fn a_tool_that_takes_free_text_is_a_function_to_other_vendors() {
    for provider in [CHAT_STREAM, MESSAGES_STREAM] {
        let fixture = TestGateway::across(RESPONSES_STREAM, provider.wire, "").await;
        let patch = "*** Begin Patch\n*** Add File: a\n+\"é\"\n*** End Patch";
        let calls = [call("a", "apply_patch", &json!({"input": patch}).to_string())];
        fixture.provider.answers(200, provider.reply("", &calls, provider.usage()));
        let tools =
            json!({"tools": [{"type": "custom", "name": "apply_patch", "description": "Edits."}]});
        let items = fixture.send(RESPONSES_STREAM.greeting_with(&tools)).await.items;
        assert_eq!(
            (&items[0]["type"], &items[0]["input"]),
            (&json!("custom_tool_call"), &json!(patch))
        );
        assert!(fixture.sent()["tools"][0].to_string().contains(r#""required":["input"]"#));
    }
}

#[tokio::test]
async fn a_budget_limits_a_translated_reply() {
    for (client, provider) in crossings() {
        let fixture = TestGateway::across(client, provider.wire, &budget(0.05)).await;
        fixture.provider.answers(200, provider.reply("ok", &[], provider.usage()));
        fixture.ask().await;
        let cap = fixture.sent()[provider.output_cap()].as_u64().unwrap();
        assert!((1800..2000).contains(&cap), "{client:?} on {provider:?}: {cap}");
    }
}

#[tokio::test]
async fn an_item_that_the_provider_never_finishes_makes_no_other_come_twice() {
    let fixture = TestGateway::across(CHAT_STREAM, Wire::Responses, "").await;
    let message = json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Once."}]});
    let response = json!({"status": "completed", "output": [{"type": "mcp_list_tools"}, message]});
    let done = Case::event(
        json!({"type": "response.output_item.done", "output_index": 1, "item": message}),
    );
    fixture.provider.answers(
        200,
        done + &Case::event(json!({"type": "response.completed", "response": response})),
    );
    assert_eq!(fixture.ask().await.text, "Once.");
}
