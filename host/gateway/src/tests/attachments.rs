use super::harness::*;

/// The words "Ann wrote this" in UTF-8, in UTF-16, and with a stray byte.
const PLAIN: &str = "QW5uIHdyb3RlIHRoaXM=";
const WIDE: &str = "//5BAG4AbgAgAHcAcgBvAHQAZQAgAHQAaABpAHMA";
const STRAY: &str = "QW5uIHdyb3RlIHRoaXP/";

fn attach(case: Case, media_type: &str, data: &str) -> Value {
    let url = if media_type.is_empty() {
        data.into()
    } else {
        format!("data:{media_type};base64,{data}")
    };
    let block = match case.wire {
        Wire::Chat => json!({"type": "file", "file": {"file_data": url}}),
        Wire::Responses => json!({"type": "input_file", "file_data": url}),
        _ => {
            json!({"type": "document", "source": {"type": "base64", "media_type": media_type, "data": data}})
        }
    };
    let mut request = case.greeting();
    request[case.history()][0]["content"] = json!([block]);
    request
}

#[tokio::test]
async fn text_that_is_sent_as_base64_is_judged_and_rewritten() {
    for case in STREAMS {
        let fixture =
            TestGateway::new(case, &puppet("[{on: Request, replace: [Ann, NAME]}]")).await;
        for (media_type, data) in [
            ("text/plain", PLAIN),
            ("TEXT/csv; charset=utf-16", PLAIN),
            ("text/csv", WIDE),
            ("application/json", PLAIN.trim_end_matches('=')),
            ("image/svg+xml", PLAIN),
            ("application/octet-stream", STRAY),
            ("", PLAIN),
        ] {
            let sent = fixture.pass(attach(case, media_type, data)).await;
            let block = &sent[case.history()][0]["content"][0];
            assert!(block["text"].as_str().unwrap().starts_with("NAME wrote this"), "{sent}");
            assert_eq!(block["type"], if case.is_responses() { "input_text" } else { "text" });
        }
        for media_type in ["image/png", "application/pdf"] {
            let request = attach(case, media_type, PLAIN);
            assert_eq!(fixture.pass(&request).await[case.history()], request[case.history()]);
        }
    }
}

#[tokio::test]
async fn text_that_cannot_be_decoded_is_refused() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let received = fixture.send(attach(case, "text/plain", &format!("!{PLAIN}"))).await;
        assert!(received.status == 400 && received.says("not valid base64"), "{received:?}");
    }
}
