use checkrein_model::{Money, Tokens};

use super::harness::*;

#[tokio::test]
async fn cached_tokens_are_billed_once_at_their_own_rate() {
    for case in CASES {
        for (read, written, dollars) in [(0, 100_000, 0.62505), (100_000, 0, 0.05005)] {
            let fixture = TestGateway::new(case, "").await;
            let details = json!({"cached_tokens": read, "cache_write_tokens": written});
            let usage = match case.wire {
                Wire::Chat => {
                    json!({"prompt_tokens": 100_010, "completion_tokens": 0, "prompt_tokens_details": details})
                }
                Wire::Responses => {
                    json!({"input_tokens": 100_010, "output_tokens": 0, "input_tokens_details": details})
                }
                _ => {
                    json!({"input_tokens": 10, "output_tokens": 0, "cache_read_input_tokens": read, "cache_creation_input_tokens": written})
                }
            };
            fixture.provider.answers(200, case.reply("ok", &[], usage));
            fixture.ask().await;
            assert_eq!(fixture.spent().await.cost, Money::from_usd(dollars), "{case:?}");
        }
    }
}

#[tokio::test]
async fn a_stream_is_charged_whether_or_not_the_client_asks_for_usage() {
    for options in
        [Value::Null, json!({}), json!({"include_usage": false}), json!({"include_usage": true})]
    {
        let fixture = TestGateway::new(CHAT_STREAM, "").await;
        let mut request = CHAT_STREAM.greeting();
        if !options.is_null() {
            request["stream_options"] = options.clone();
        }
        fixture.model_says("ok", &[]);
        let received = fixture.send(request).await;
        assert!(
            fixture.provider.last().body.contains(r#""stream_options":{"include_usage":true}"#)
        );
        assert_eq!(received.raw.contains("prompt_tokens"), options["include_usage"] == true);
        assert_eq!(
            fixture.spent().await.tokens,
            Tokens { input: 100, output: 20, ..Tokens::default() }
        );
    }
}

#[tokio::test]
async fn a_reply_with_no_usage_is_charged_an_estimate() {
    for case in CASES {
        let fixture = TestGateway::new(case, "").await;
        fixture.provider.answers(200, case.reply(&"word".repeat(100), &[], Value::Null));
        fixture.ask().await;
        let tokens = fixture.spent().await.tokens;
        assert!(tokens.input > 0 && tokens.output >= 100, "{case:?}: {tokens:?}");
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_is_charged_and_the_provider_is_let_go() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let events = case.events(&("word".repeat(99) + "last"), &[], case.usage(), 0);
        let provider = fixture.provider.streams();
        provider.send(events[..events.len() - 3].concat().into()).unwrap();
        fixture.listen(case.greeting()).await.until("last").await;
        provider.closed().await;
        let spent = fixture.spent().await;
        assert!(
            spent.tokens.input > 0 && spent.tokens.output == 100 && spent.cost.0 > 0,
            "{spent:?}"
        );
    }
}

#[tokio::test]
async fn a_model_with_no_price_is_charged_at_an_assumed_one() {
    let fixture = TestGateway::new(CHAT_STREAM, "").await;
    let mut request = CHAT_STREAM.greeting();
    request["model"] = "open/unheard-of".into();
    assert_eq!(fixture.pass(request).await["model"], "unheard-of");
    let spent = fixture.spent().await;
    assert!(spent.cost.usd() > 0.0 && spent.assumed == spent.cost && spent.unpriced_tokens == 0);
}
