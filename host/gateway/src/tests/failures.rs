use axum::http::StatusCode;
use axum::response::Redirect;

use super::harness::*;

#[tokio::test]
async fn only_a_sessions_token_is_accepted() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let token = fixture.gateway_session.token().expose();
        for (header, value, status) in [
            ("x-other", token, 401),
            ("authorization", "Bearer ckr_wrong", 401),
            ("x-api-key", "", 401),
            ("x-api-key", token, 200),
        ] {
            fixture.model_says("ok", &[]);
            let request = fixture.client.post(format!("{}{}", fixture.origin, case.wire.path()));
            let response = request.header(header, value).json(&case.greeting()).send().await;
            let received = OpenResponse::new(case, response.unwrap()).finish().await;
            assert_eq!((received.status, received.says("session token")), (status, status == 401));
            assert_eq!(
                received.raw.starts_with(r#"{"type":"error""#),
                status == 401 && case.is_messages()
            );
        }
        assert_eq!(fixture.provider.requests(), 1);
    }
}

#[tokio::test]
async fn the_provider_gets_its_key_the_query_and_only_listed_headers() {
    for (case, header) in [
        (CHAT_STREAM, "authorization"),
        (MESSAGES_STREAM, "x-api-key"),
        (RESPONSES_STREAM, "authorization"),
    ] {
        let fixture = TestGateway::new(case, "").await;
        let mut request = fixture.post(case.greeting()).header("anthropic-beta", "b1");
        request = request
            .header("cookie", "c")
            .header("x-api-key", fixture.gateway_session.token().expose());
        let mut request = request.build().unwrap();
        request.url_mut().set_query(Some("beta=true"));
        fixture.client.execute(request).await.unwrap();

        let received = fixture.provider.last();
        assert_eq!(received.uri.to_string(), format!("{}?beta=true", case.wire.path()));
        assert!(received.headers[header].to_str().unwrap().ends_with(KEY));
        assert_eq!(received.headers["anthropic-beta"], "b1");
        let values = || received.headers.values().map(|value| value.to_str().unwrap());
        assert!(!values().any(|value| value == "c" || value.contains("ckr_")));
    }
}

#[tokio::test]
async fn a_providers_error_passes_with_its_status_and_without_the_key() {
    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        let escaped =
            format!(r#"{{"error":{{"message":"bad key {}"}}}}"#, KEY.replace('-', "\\u002d"));
        for body in [format!("bad key {KEY}"), escaped] {
            fixture.provider.responds((
                StatusCode::TOO_MANY_REQUESTS,
                [("retry-after", "61")],
                body,
            ));
            let received = fixture.ask().await;
            assert!(received.status == 429 && received.says("bad key [secret]"), "{received:?}");
            assert_eq!(received.headers["retry-after"], "61");
            assert!(
                fixture.gateway_session.run_status().failure.unwrap().ends_with("bad key [secret]")
            );
        }
        assert_eq!(fixture.spent().await.tokens.total(), 0);
        fixture.pass(case.greeting()).await;
        assert_eq!(fixture.gateway_session.run_status().failure, None);
    }
}

#[tokio::test]
async fn a_success_that_is_nonsense_is_a_bad_gateway() {
    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        let other_form =
            Case { streamed: !case.streamed, ..case }.reply("", &[shell("a", "ls")], Value::Null);
        for body in ["oops", "", "{}", "data: oops\n\n", &other_form] {
            fixture.provider.answers(200, body.to_owned());
            let received = fixture.ask().await;
            assert!(
                received.status == 502 && !received.raw.contains("bash"),
                "{case:?} {body}: {received:?}"
            );
        }
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let fixture = TestGateway::new(CHAT_STREAM, "").await;
    fixture.provider.responds(Redirect::temporary("/elsewhere"));
    assert_eq!((fixture.ask().await.status, fixture.provider.requests()), (502, 1));
}

#[tokio::test]
async fn a_provider_that_is_down_is_named_and_costs_nothing() {
    // Bound, so that the port stays this test's own, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let config = format!("llm: {{providers: [{{id: local, kind: ollama, base_url: '{url}'}}]}}");
    let fixture = TestGateway::with_config(CASES[2], |_| config).await;
    let received = fixture.ask().await;
    assert!(received.status == 502 && received.says("`local` cannot be reached"), "{received:?}");
    assert_eq!(fixture.spent().await.tokens.total(), 0);
}

#[tokio::test]
async fn a_request_that_cannot_be_judged_is_not_sent() {
    let deep = format!("{}{}", "[".repeat(50_000), "]".repeat(50_000));
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let user = |content: &str| {
            format!(r#"{{"model":"m","messages":[{{"role":"user","content":{content}}}]}}"#)
        };
        let mut bodies = vec![
            String::new(),
            "[]".into(),
            r#"{"model":"m"}"#.into(),
            r#"{"model":"m","messages":[],"messages":[]}"#.into(),
            r#"{"model":"m","messages":[],"stream":"yes"}"#.into(),
            user("7"),
            user(r#""a","Content":"b""#),
            user(r#"[{"type":"text","text":{"a":"b"}}]"#),
            user(&format!(r#"[{{"type":"novel","a":{deep}}}]"#)),
        ];
        bodies
            .extend(case.is_chat().then(|| r#"{"model":"m","messages":[],"functions":[]}"#.into()));
        for body in bodies {
            let received = fixture.send(body.replace("messages", case.history())).await;
            assert!(received.status == 400 && received.says("cannot be judged"), "{received:?}");
        }
        assert_eq!(fixture.provider.requests(), 0);
    }
}
