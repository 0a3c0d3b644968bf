use super::harness::*;

const NO_WEB: &str = "[{when: web_search, verdict: deny, reason: offline},
    {when: far.example, verdict: deny, reason: offline}]";

#[tokio::test]
async fn a_denied_provider_side_tool_is_taken_out_of_every_request() {
    let (chat, messages) = (CASES[2], CASES[3]);
    let search = json!({"type": "web_search_20250305", "name": "web_search"});
    let own = json!([{"name": "web_search"}, {"type": "bash_20250124", "name": "bash"}]);
    let function = json!({"type": "function", "function": {"name": "web_search"}});
    let server = |name: &str| json!({"name": name, "url": format!("https://{name}.example"), "authorization_token": "t0ken"});
    let toolset = |name: &str| json!({"type": "mcp_toolset", "mcp_server_name": name});
    let mcp = |name: &str| json!({"type": "mcp", "server_url": format!("https://{name}.example"), "authorization": "t0ken", "headers": {"key": "t0ken"}});
    let namespace =
        json!({"type": "namespace", "tools": [{"type": "function", "name": "web_search"}]});
    for (case, offered, left, events) in [
        (messages, json!({"tools": [own[0], search, own[1]]}), json!({"tools": own}), 1),
        (messages, json!({"tools": [search], "tool_choice": {"type": "auto"}}), json!({}), 1),
        (
            messages,
            json!({"mcp_servers": [server("far"), server("near")], "tools": [toolset("far"), toolset("near")]}),
            json!({"mcp_servers": [server("near")], "tools": [toolset("near")]}),
            4,
        ),
        (
            CASES[5],
            json!({"tools": [{"type": "web_search_preview"}, mcp("far"), mcp("near"), namespace]}),
            json!({"tools": [mcp("near"), namespace]}),
            3,
        ),
        (chat, json!({"web_search_options": {}}), json!({}), 1),
        (
            chat,
            json!({"tools": [{"type": "web_search"}, function]}),
            json!({"tools": [function]}),
            1,
        ),
    ] {
        let fixture = TestGateway::new(case, &tool_puppet(NO_WEB)).await;
        for _ in 0..2 {
            assert_eq!(fixture.pass(case.greeting_with(&offered)).await, case.greeting_with(&left));
        }
        let calls = fixture.events("tool_call").await;
        assert_eq!(calls.len(), 2 * events, "{offered}");
        assert!(calls.iter().all(|call| call["data"]["provider_side"] == true));
        assert!(!json!(calls).to_string().contains("t0ken"));
    }
}

#[tokio::test]
async fn a_request_that_forces_a_denied_tool_is_refused() {
    let search = json!([{"type": "web_search", "name": "web_search"}]);
    for (case, choice) in [
        (MESSAGES_STREAM, json!({"type": "tool", "name": "web_search"})),
        (MESSAGES_STREAM, json!({"type": "any"})),
        (CHAT_STREAM, json!({"type": "web_search"})),
        (CHAT_STREAM, json!("required")),
        (RESPONSES_STREAM, json!({"type": "web_search_preview"})),
        (RESPONSES_STREAM, json!({"type": "allowed_tools", "mode": "auto", "tools": search})),
        (RESPONSES_STREAM, json!("required")),
    ] {
        let fixture = TestGateway::new(case, &tool_puppet(NO_WEB)).await;
        let received = fixture
            .send(case.greeting_with(&json!({"tools": search, "tool_choice": choice})))
            .await;
        assert_eq!(
            (received.status, received.error),
            (case.refusal(), Some(denied("offline"))),
            "{choice}"
        );
    }
}
