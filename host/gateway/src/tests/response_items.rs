//! The types of item that only the Responses wire has, and histories that the provider keeps.

use super::harness::*;

const NO_RM: &str = "[{on: ToolCall, when: rm -rf, verdict: deny, reason: no deleting},
    {on: ToolCall, when: --force, arguments: {input: gentle, commands: [gentle]}},
    {on: ToolResult, replace: [Ann, NAME]}]";
const BOTH: [Case; 2] = [CASES[4], CASES[5]];

async fn receive(fixture: &TestGateway, item: &Value) -> AgentReply {
    let (items, usage) = (std::slice::from_ref(item), fixture.case.usage());
    let body = match fixture.case.streamed {
        true => items::events(items, usage, 0).concat(),
        false => items::response(items, usage).to_string(),
    };
    fixture.provider.answers(200, body);
    fixture.ask().await
}

fn request(case: Case, input: Value) -> Value {
    json!({"model": "m", "stream": case.streamed, "input": input})
}

fn output(text: &str) -> Value {
    json!({"type": "function_call_output", "call_id": "a", "output": text})
}

/// Each type of call with the name that policies see, and the result that a denial gives it.
fn calls(command: &str) -> Vec<(Value, &'static str, Value)> {
    let reason = denied("no deleting");
    let item = |kind: &str, mut members: Value| {
        members["type"] = kind.into();
        members["call_id"] = "a".into();
        members
    };
    let arguments = json!({"command": command}).to_string();
    let failed =
        json!([{"stdout": reason, "stderr": "", "outcome": {"type": "exit", "exit_code": 1}}]);
    vec![
        (
            item(
                "function_call",
                json!({"namespace": "agents", "name": "run", "arguments": arguments}),
            ),
            "run",
            output(&reason),
        ),
        (
            item(
                "function_call",
                json!({"namespace": "mcp__box", "name": "run", "arguments": arguments}),
            ),
            "mcp__box__run",
            output(&reason),
        ),
        (
            item("custom_tool_call", json!({"name": "apply_patch", "input": command})),
            "apply_patch",
            item("custom_tool_call_output", json!({"output": reason})),
        ),
        (
            item("local_shell_call", json!({"action": {"command": ["sh", "-c", command]}})),
            "local_shell",
            item("local_shell_call_output", json!({"id": "a", "output": reason})),
        ),
        (
            item("shell_call", json!({"action": {"commands": [command]}})),
            "shell",
            item("shell_call_output", json!({"output": failed})),
        ),
        (
            item("apply_patch_call", json!({"operation": {"path": "a", "diff": command}})),
            "apply_patch",
            item("apply_patch_call_output", json!({"status": "failed", "output": reason})),
        ),
        (
            json!({"type": "mcp_approval_request", "id": "a", "server_label": "box", "name": "run", "arguments": arguments}),
            "mcp__box__run",
            json!({"type": "mcp_approval_response", "approval_request_id": "a", "approve": false, "reason": reason}),
        ),
        (
            item("computer_call", json!({"actions": [{"text": command}]})),
            "computer",
            output(&reason),
        ),
        (
            item(
                "tool_search_call",
                json!({"execution": "client", "arguments": {"query": command}}),
            ),
            "tool_search",
            output(&reason),
        ),
        (
            item("novel_call", json!({"execution": "server", "words": command})),
            "novel",
            output(&reason),
        ),
        (item("novelty", json!({"words": command})), "novelty", output(&reason)),
    ]
}

#[tokio::test]
async fn every_type_of_call_is_judged_and_arrives_unchanged_if_allowed() {
    for case in BOTH {
        let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        for (item, name, _) in calls("ls") {
            assert_eq!(receive(&fixture, &item).await.items, [item]);
            assert_eq!(fixture.events("tool_call").await.last().unwrap()["data"]["name"], name);
        }
    }
}

#[tokio::test]
async fn a_denied_call_of_any_type_gets_its_reason_wherever_the_history_is_kept() {
    for case in BOTH {
        let mut fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        for (number, (item, name, result)) in calls("rm -rf /").into_iter().enumerate() {
            let received = receive(&fixture, &item).await;
            assert!(
                received.calls[0].is_decoy() && !received.raw.contains("rm -rf"),
                "{received:?}"
            );
            fixture.readmit();

            let sent =
                fixture.pass(request(case, json!([received.items[0], output("unknown")]))).await;
            assert_eq!(sent["input"][1], result);
            let restored = &sent["input"][0];
            // The last four cannot be answered with text, and come back as function calls.
            assert!(if number < 7 { *restored == item } else { restored["name"] == name });
            assert!(restored.to_string().contains("rm -rf"));

            for key in ["previous_response_id", "conversation"] {
                let mut next = request(case, json!([output("unknown")]));
                next[key] = "r".into();
                assert_eq!(fixture.pass(next).await["input"], json!([result]));
            }
        }
    }
}

#[tokio::test]
async fn a_rewritten_call_keeps_its_type() {
    let fixture = TestGateway::new(RESPONSES_STREAM, &tool_puppet(NO_RM)).await;
    for (number, place) in [(2, "/input"), (4, "/action/commands/0"), (9, "/input")] {
        let item = &calls("push --force")[number].0;
        let received = receive(&fixture, item).await;
        assert_eq!(received.items[0]["type"], item["type"]);
        assert_eq!(received.items[0].pointer(place).unwrap(), "gentle");
        assert!(!received.raw.contains("force"));
    }
}

#[tokio::test]
async fn what_the_provider_did_or_thought_passes_both_ways_untouched() {
    for case in BOTH {
        let fixture = TestGateway::new(case, &puppet(NO_RM)).await;
        for item in [
            json!({"type": "reasoning", "summary": [{"type": "summary_text", "text": "Ann"}], "encrypted_content": "e"}),
            json!({"type": "web_search_call", "action": {"query": "Ann"}}),
            json!({"type": "shell_call", "call_id": "a", "environment": {"type": "container_reference"}}),
        ] {
            assert_eq!(receive(&fixture, &item).await.items, std::slice::from_ref(&item));
            let next = request(case, json!([item]));
            assert_eq!(fixture.pass(&next).await, next);
        }
        assert!(fixture.events("tool_call").await.is_empty());
    }
}

#[tokio::test]
async fn text_is_judged_wherever_a_request_puts_it() {
    let rules = "[{on: Request, replace: [Ann, NAME]}, {on: ToolResult, replace: [Ann, NAME]}]";
    let fixture = TestGateway::passing(CASES[5], "novel", &puppet(rules)).await;
    let text = json!({"type": "input_text", "text": "Ann"});
    let image = json!({"type": "input_image", "image_url": "data:image/png;base64,AAAA"});
    for members in [
        json!({"input": "Ann", "instructions": "Ann"}),
        json!({"input": [{"type": "message", "role": "developer", "content": [text, image]}]}),
        json!({"input": [{"type": "custom_tool_call_output", "call_id": "a", "output": [text, image]}]}),
        json!({"prompt": {"id": "p", "variables": {"a": "Ann", "b": text}}}),
    ] {
        let mut request = members.clone();
        request["model"] = "m".into();
        fixture.pass(&request).await;
        assert_eq!(fixture.provider.last().body, request.to_string().replace("Ann", "NAME"));
    }
    let outcome = json!({"type": "exit", "exit_code": 3});
    let shell = json!({"type": "shell_call_output", "call_id": "a", "output": [{"stdout": "hi", "stderr": "Ann", "outcome": outcome}]});
    let sent =
        fixture.pass(request(CASES[5], json!([shell, {"type": "novel", "words": "Ann"}]))).await;
    assert_eq!(
        sent["input"][0]["output"],
        json!([{"stdout": "hi\nNAME", "stderr": "", "outcome": outcome}])
    );
    assert_eq!(sent["input"][1], json!({"role": "user", "content": "NAME"}));
}

#[tokio::test]
async fn after_a_stored_history_a_result_has_its_call_and_the_same_words_are_new() {
    let case = RESPONSES_STREAM;
    let fixture = TestGateway::new(case, &puppet("[]")).await;
    fixture.model_says("", &[shell("a", "ls")]);
    fixture.ask().await;
    for (previous, requests) in [("r1", 2), ("r1", 2), ("r2", 3)] {
        let mut next = request(case, json!([output("files"), {"role": "user", "content": "yes"}]));
        next["previous_response_id"] = previous.into();
        fixture.pass(next).await;
        assert_eq!(fixture.events("request").await.len(), requests);
    }
    assert_eq!(
        fixture.events("tool_result").await[0]["request_data"]["arguments"]["command"],
        "ls"
    );
}

#[tokio::test]
async fn a_background_request_and_a_denied_tool_inside_the_input_are_refused() {
    let case = RESPONSES_STREAM;
    let rules = "[{when: web_search, verdict: deny, reason: offline}]";
    let fixture = TestGateway::new(case, &tool_puppet(rules)).await;
    let mut background = case.greeting();
    background["background"] = true.into();
    let tools = json!([{"type": "namespace", "tools": [{"type": "web_search"}]}]);
    let nested =
        request(case, json!([{"type": "additional_tools", "role": "developer", "tools": tools}]));
    for (request, words) in [(background, "Leave `background` out"), (nested, "offline")] {
        let received = fixture.send(request).await;
        assert!(received.status == 400 && received.says(words), "{received:?}");
    }
    assert_eq!(fixture.provider.requests(), 0);
}
