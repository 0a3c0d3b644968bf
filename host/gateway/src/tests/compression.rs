//! Compressed requests, and conversations that the provider compacts.

use std::io::Write;

use checkrein_model::Money;
use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::harness::*;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[tokio::test]
async fn a_compressed_request_reads_like_a_plain_one() {
    let body = RESPONSES_STREAM.greeting().to_string();
    let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
    deflated.write_all(body.as_bytes()).unwrap();
    let fixture = TestGateway::new(RESPONSES_STREAM, "").await;
    for (coding, packed, status) in [
        ("gzip", gzip(&body), 200),
        ("Deflate", deflated.finish().unwrap(), 200),
        ("zstd", compress_to_vec(body.as_bytes(), CompressionLevel::Fastest), 200),
        ("br", gzip(&body), 415),
        ("zstd", gzip(&body), 400),
        ("gzip", gzip(&body)[..30].into(), 400),
        ("gzip", gzip(&" ".repeat(1 << 20)).repeat(17), 413),
    ] {
        fixture.model_says("ok", &[]);
        let reply =
            fixture.post("").header("content-encoding", coding).body(packed).send().await.unwrap();
        assert_eq!(reply.status(), status, "{coding}");
        let last = fixture.provider.last();
        assert_eq!((&last.body, last.headers.get("content-encoding")), (&body, None));
    }
    assert_eq!(fixture.provider.requests(), 3);
}

#[tokio::test]
async fn a_compaction_is_judged_and_charged_and_never_translated() {
    let (path, case) = ("/v1/responses/compact", Case { streamed: false, ..RESPONSES_STREAM });
    let request = |text| json!({"model": "m", "input": [{"role": "user", "content": text}]});
    let fixture =
        TestGateway::new(case, &puppet("[{when: evil, verdict: deny, reason: no}]")).await;
    let compacted = json!({"object": "response.compaction", "output": [{"type": "compaction", "encrypted_content": "gAAA"}], "usage": case.usage()});
    fixture.provider.answers(200, compacted.to_string());
    assert_eq!(fixture.post_to(path, &request("hello")).await, (200, compacted.to_string()));
    assert_eq!(fixture.provider.last().uri.path(), path);
    assert_eq!(fixture.spent().await.cost, Money::from_usd(0.001));
    assert_eq!(
        (fixture.post_to(path, &request("evil")).await.0, fixture.provider.requests()),
        (400, 1)
    );

    let fixture = TestGateway::across(case, Wire::Messages, "").await;
    assert!(fixture.post_to(path, &request("hello")).await.1.contains("not_translatable"));
}

#[tokio::test]
async fn a_compaction_needs_room_for_its_models_longest_reply() {
    let (path, case) = ("/v1/responses/compact", Case { streamed: false, ..RESPONSES_STREAM });
    let request = json!({"model": "m", "input": [{"role": "user", "content": "hello"}]});
    // A model with no known limit is taken to give 16,384 tokens, which cost $0.41.
    for (cap, status, sent) in [(0.40, case.refusal(), 0), (0.42, 200, 1)] {
        let fixture = TestGateway::new(case, &budget(cap)).await;
        let compacted =
            json!({"object": "response.compaction", "output": [], "usage": case.usage()});
        fixture.provider.answers(200, compacted.to_string());
        let answer = fixture.post_to(path, &request).await;
        assert_eq!((answer.0, fixture.provider.requests()), (status, sent), "{}", answer.1);
    }
}
