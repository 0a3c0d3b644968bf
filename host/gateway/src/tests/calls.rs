use super::harness::*;

const NO_RM: &str = "[{on: ToolCall, when: rm -rf, verdict: deny, reason: no deleting}]";

#[tokio::test]
async fn an_allowed_call_arrives_whole() {
    for case in CASES {
        let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        let calls = [shell("a", "ls"), shell("b", "echo \"é\"")];
        fixture.model_says("Looking.", &calls);
        let received = fixture.ask().await;
        assert_eq!(
            (received.text.as_str(), &received.calls[..]),
            ("Looking.", &calls[..]),
            "{case:?}"
        );
        assert_eq!(received.ended, case.streamed);
    }
}

#[tokio::test]
async fn the_model_reads_why_its_call_was_denied_in_every_later_request() {
    for case in CASES {
        let mut fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        let calls = [shell("a", "rm -rf /"), shell("b", "ls")];
        fixture.model_says("", &calls);
        let received = fixture.ask().await;
        assert!(received.calls[0].is_decoy() && !received.raw.contains("rm -rf"), "{received:?}");
        assert_eq!((received.calls[0].id.as_str(), &received.calls[1]), ("a", &calls[1]));

        let results = [("b", "files"), ("a", "unknown tool")];
        let next =
            case.request(&[User("hello"), Assistant("", &received.calls), Results(&results)]);
        let reason = denied("no deleting");
        let restored =
            [User("hello"), Assistant("", &calls), Results(&[results[0], ("a", &reason)])];
        for _ in 0..2 {
            assert_eq!(
                fixture.pass(&next).await[case.history()],
                case.messages(&restored),
                "{case:?}"
            );
            fixture.readmit();
        }
    }
}

#[tokio::test]
async fn a_repeated_id_gets_the_result_of_its_own_call() {
    for case in CASES {
        let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        let calls = [shell("a", "ls"), shell("a", "rm -rf /")];
        fixture.model_says("", &calls);
        let received = fixture.ask().await;
        let history = |first: &[Call], result: &str| {
            case.request(&[
                User("hello"),
                Assistant("", first),
                Results(&[("a", "files"), ("a", result)]),
                Assistant("", &calls[..1]),
                Results(&[("a", "more files")]),
            ])
        };
        let sent = fixture.pass(history(&received.calls, "unknown tool")).await;
        assert_eq!(sent[case.history()], history(&calls, &denied("no deleting"))[case.history()]);
    }
}

#[tokio::test]
async fn a_decoy_is_recognised_after_the_agent_renames_it() {
    for case in CASES {
        let fixture = TestGateway::new(case, &tool_puppet(NO_RM)).await;
        let calls = [shell("a", "rm -rf /")];
        fixture.model_says("", &calls);
        let arguments = json!({"tool": fixture.ask().await.calls[0].name, "error": "unavailable"});
        let renamed = [call("a", "invalid", &arguments.to_string())];
        let next =
            case.request(&[User("hello"), Assistant("", &renamed), Results(&[("a", "bad")])]);
        let reason = denied("no deleting");
        let restored = [User("hello"), Assistant("", &calls), Results(&[("a", &reason)])];
        assert_eq!(fixture.pass(next).await[case.history()], case.messages(&restored));
    }
}

#[tokio::test]
async fn a_rewritten_call_arrives_as_it_was_allowed() {
    for case in CASES {
        let rules = "[{when: --force, arguments: {command: git push}}]";
        let fixture = TestGateway::new(case, &tool_puppet(rules)).await;
        fixture.model_says("", &[shell("a", "git push --force")]);
        let received = fixture.ask().await;
        assert_eq!(received.calls, [shell("a", "git push")], "{case:?}");
        assert!(!received.raw.contains("force"));
    }
}

#[tokio::test]
async fn a_malformed_call_is_denied_with_no_policy_at_all() {
    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        let mut broken = vec![("bash", r#"{"command": "ls"#), ("bash", "[1]"), ("", "{}")];
        if case.streamed || !case.is_messages() {
            broken.extend([("bash", r#"{"a":1,"a":2}"#), ("bash", "{} x")]);
        }
        for (name, arguments) in broken {
            fixture.model_says("", &[call("a", name, arguments)]);
            let received = fixture.ask().await;
            assert!(received.calls[0].is_decoy(), "{case:?} {arguments}: {received:?}");

            let next =
                [User("hello"), Assistant("", &received.calls), Results(&[("a", "unknown")])];
            let sent = fixture.pass(case.request(&next)).await[case.history()].take();
            let name = if name.is_empty() { &received.calls[0].name } else { name };
            assert_eq!(sent[1], case.messages(&[Assistant("", &[call("a", name, "{}")])])[0]);
            assert!(sent[2].to_string().contains("Denied by Checkrein"), "{sent}");
        }
    }
}

#[tokio::test]
async fn a_call_that_ran_into_the_token_limit_is_denied() {
    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        let reply = case
            .reply("", &[shell("a", "ls"), call("b", "bash", "{}")], case.usage())
            .replace(r#"reason":"tool_calls""#, r#"reason":"length""#)
            .replace(r#"reason":"tool_use""#, r#"reason":"max_tokens""#)
            .replace("response.completed", "response.incomplete")
            .replace(r#"},"status":"completed""#, r#"},"status":"incomplete""#);
        fixture.provider.answers(200, reply);
        let received = fixture.ask().await;
        assert_eq!(received.calls.iter().map(Call::is_decoy).collect::<Vec<_>>(), [false, true]);
    }
}

#[tokio::test]
async fn a_call_with_no_id_or_arguments_gets_both() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        fixture.model_says("", &[call("", "list", "")]);
        let call = fixture.ask().await.calls.remove(0);
        assert!(!call.id.is_empty() && call.name == "list" && call.arguments == "{}", "{call:?}");
    }
}

#[tokio::test]
async fn a_builtin_limit_counts_the_calls_of_one_reply_in_order() {
    let policies = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 2}}}";
    for case in CASES {
        let fixture = TestGateway::new(case, policies).await;
        fixture.model_says("", &[shell("a", "ls"), shell("b", "ls"), shell("c", "ls")]);
        let decoys: Vec<bool> = fixture.ask().await.calls.iter().map(Call::is_decoy).collect();
        assert_eq!(decoys, [false, false, true]);
    }
}
