//! What translation carries, drops and refuses.

use super::harness::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUg==";
const PDF: &str = "JVBERi0xLjQK";
const KINDS: [&str; 5] = [
    "openai_compatible, wires: [chat]",
    "openai_compatible, wires: [responses]",
    "anthropic",
    "gemini",
    "bedrock",
];

/// What a provider of this kind is sent for a request, or the gateway's refusal.
async fn translated(client: Wire, kind: &str, members: Value) -> Result<Value, String> {
    let client = Case { wire: client, streamed: false };
    let fixture = TestGateway::of_kind(client, kind, "").await;
    let reply = fixture.send(client.greeting_with(&members)).await;
    fixture.provider.bodies().pop().ok_or(reply.raw)
}

#[tokio::test]
async fn images_documents_tools_choices_and_formats_reach_every_provider() {
    let schema = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    let source =
        |media_type, data| json!({"type": "base64", "media_type": media_type, "data": data});
    let content = json!([{"type": "image", "source": source("image/png", PNG)}, {"type": "document", "source": source("application/pdf", PDF)}, {"type": "text", "text": "Read."}]);
    let request = json!({
        "model": "amazon.nova-pro-v1:0",
        "messages": [{"role": "user", "content": content}],
        "tools": [{"name": "find", "input_schema": schema}],
        "tool_choice": {"type": "tool", "name": "find"},
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    });
    for (kind, expected) in [
        (
            KINDS[0],
            vec![
                (
                    "/messages/0/content/0/image_url/url",
                    json!(format!("data:image/png;base64,{PNG}")),
                ),
                (
                    "/messages/0/content/1/file/file_data",
                    json!(format!("data:application/pdf;base64,{PDF}")),
                ),
                ("/tools/0/function/parameters", schema.clone()),
                ("/tool_choice/function/name", json!("find")),
                ("/response_format/json_schema/schema/properties", schema["properties"].clone()),
            ],
        ),
        (
            KINDS[1],
            vec![
                ("/input/0/content/0/type", json!("input_image")),
                ("/input/0/content/1/type", json!("input_file")),
                ("/tool_choice/name", json!("find")),
                ("/text/format/schema/properties", schema["properties"].clone()),
                ("/store", json!(false)),
            ],
        ),
        (
            KINDS[3],
            vec![
                ("/contents/0/parts/0/inlineData/data", json!(PNG)),
                ("/contents/0/parts/1/inlineData/mimeType", json!("application/pdf")),
                ("/tools/0/functionDeclarations/0/parametersJsonSchema", schema.clone()),
                ("/toolConfig/functionCallingConfig/allowedFunctionNames", json!(["find"])),
            ],
        ),
        (
            KINDS[4],
            vec![
                ("/messages/0/content/0/image/source/bytes", json!(PNG)),
                ("/messages/0/content/1/document/format", json!("pdf")),
                ("/toolConfig/tools/0/toolSpec/inputSchema/json", schema.clone()),
                ("/toolConfig/toolChoice/tool/name", json!("find")),
            ],
        ),
    ] {
        let sent = translated(Wire::Messages, kind, request.clone()).await.unwrap();
        for (pointer, value) in expected {
            assert_eq!(sent.pointer(pointer), Some(&value), "{kind}: {pointer} in {sent}");
        }
    }
}

#[tokio::test]
async fn cache_marks_are_carried_and_are_set_for_a_client_that_has_none() {
    let system =
        json!([{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}]);
    let marked = json!({"model": "global.anthropic.claude-opus-5-5", "system": system});
    let sent = translated(Wire::Messages, "bedrock", marked).await.unwrap();
    assert_eq!(sent["system"][1], json!({"cachePoint": {"type": "default"}}));

    let tools = json!([{"type": "function", "function": {"name": "find"}}]);
    let sent =
        translated(Wire::Chat, "anthropic", json!({"model": "claude-opus-5-6", "tools": tools}))
            .await
            .unwrap();
    assert_eq!(sent["messages"][0]["content"][0]["cache_control"]["type"], "ephemeral");
}

#[tokio::test]
async fn hints_are_dropped() {
    let hints = json!({"user": "u", "seed": 1, "prompt_cache_key": "k", "frequency_penalty": 1, "store": true});
    for kind in &KINDS[2..] {
        let sent = translated(Wire::Chat, kind, hints.clone()).await.unwrap();
        assert!(hints.as_object().unwrap().keys().all(|key| sent.get(key).is_none()), "{sent}");
    }
}

#[tokio::test]
async fn what_cannot_be_carried_is_refused_by_name() {
    let user = |part: Value| json!([{"role": "user", "content": [part]}]);
    for (client, kind, members, name) in [
        (Wire::Chat, "anthropic", json!({"n": 2}), "`n`"),
        (Wire::Chat, "gemini", json!({"logprobs": true}), "`logprobs`"),
        (
            Wire::Chat,
            "anthropic",
            json!({"messages": user(json!({"type": "file", "file": {"file_id": "f"}}))}),
            "`file_id`",
        ),
        (
            Wire::Chat,
            "bedrock",
            json!({"messages": user(json!({"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}))}),
            "by its address",
        ),
        (Wire::Chat, KINDS[1], json!({"stop": ["x"]}), "stop sequences"),
        (
            Wire::Responses,
            "anthropic",
            json!({"previous_response_id": "r"}),
            "`previous_response_id`",
        ),
        (
            Wire::Responses,
            "anthropic",
            json!({"tools": [{"type": "file_search"}]}),
            "`file_search`",
        ),
        (
            Wire::Messages,
            KINDS[0],
            json!({"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
            "`web_search_20250305`",
        ),
    ] {
        let refusal = translated(client, kind, members).await.unwrap_err();
        assert!(refusal.contains(name) && refusal.contains("not_translatable"), "{refusal}");
    }
}

#[tokio::test]
async fn a_reply_that_ran_out_or_was_refused_says_so_in_the_clients_words() {
    for (finish, expected) in
        [("length", "max_tokens"), ("content_filter", "refusal"), ("stop", "end_turn")]
    {
        let fixture = TestGateway::across(MESSAGES_STREAM, Wire::Chat, "").await;
        fixture.provider.answers(200, Case::chunk(json!({"content": "So"}), Some(finish)));
        let raw = fixture.ask().await.raw;
        assert!(raw.contains(&format!(r#""stop_reason":"{expected}""#)), "{raw}");
    }
}

#[tokio::test]
async fn what_claude_refuses_in_a_schema_moves_to_its_description() {
    let either = json!({"anyOf": [{"properties": {"a": {"type": "string"}}}, {"properties": {"b": {"type": "string"}}}]});
    let limited = json!({"type": "object", "properties": {"n": {"type": "integer", "minimum": 1}}});
    let request = |schema| {
        json!({
            "model": "claude-opus-5-6",
            "tools": [{"type": "function", "function": {"name": "find", "parameters": either}}],
            "response_format": {"type": "json_schema", "json_schema": {"schema": schema}},
        })
    };
    let sent = translated(Wire::Chat, "anthropic", request(limited)).await.unwrap();
    let (tool, format) =
        (&sent["tools"][0]["input_schema"], &sent["output_config"]["format"]["schema"]);
    assert_eq!((tool.get("anyOf"), tool["properties"].as_object().unwrap().len()), (None, 2));
    assert_eq!(
        format["properties"]["n"],
        json!({"type": "integer", "description": r#"It must also fit {"minimum":1}"#})
    );

    let sent =
        translated(Wire::Chat, "anthropic", request(json!({"type": "object"}))).await.unwrap();
    assert!(
        sent.get("output_config").is_none() && sent["system"].to_string().contains("JSON Schema"),
        "{sent}"
    );
}
