//! Bodies that are too large, connections that break, and clients that do not read.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::oneshot;

use super::harness::*;
use crate::body::LIMIT;

const MIB: usize = 1 << 20;

/// White space with no stated length, one MiB past the limit.
fn too_much() -> impl futures_util::Stream<Item = Result<Bytes, Infallible>> {
    stream::repeat(Bytes::from(vec![b' '; MIB])).take(LIMIT / MIB + 1).map(Ok)
}

#[tokio::test]
async fn a_request_that_declares_too_much_is_refused_before_its_body() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let mut socket = TcpStream::connect(&fixture.origin["http://".len()..]).await.unwrap();
        let head = format!(
            "POST {} HTTP/1.1\r\nhost: gateway\r\nconnection: close\r\nx-api-key: {}\r\ncontent-length: {}\r\n\r\n",
            case.wire.path(),
            fixture.gateway_session.token().expose(),
            LIMIT + 1
        );
        socket.write_all(head.as_bytes()).await.unwrap();
        let mut response = String::new();
        socket.read_to_string(&mut response).await.unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        assert!(head.starts_with("HTTP/1.1 413"), "{head}");
        assert!(AgentReply::read(case, 413, body.into()).says("larger than 128 MiB"));
        assert_eq!(body.starts_with(r#"{"type":"error""#), case.is_messages());
    }
}

#[tokio::test]
async fn a_request_or_a_reply_that_grows_past_the_limit_is_not_kept() {
    let fixture = TestGateway::new(CASES[2], "").await;
    let exact = too_much().take(LIMIT / MIB).chain(stream::iter([Ok(" ".into())]));
    let response = fixture.post("").body(reqwest::Body::wrap_stream(exact)).send().await;
    assert_eq!((response.unwrap().status().as_u16(), fixture.provider.requests()), (413, 0));
    fixture.provider.answers(200, Body::from_stream(too_much()));
    assert!(fixture.ask().await.says("larger than 128 MiB"));
}

#[tokio::test]
async fn a_request_that_is_cut_anywhere_or_is_not_text_gets_a_400() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let whole = case.request(&[User("é")]).to_string().into_bytes();
        for length in 0..whole.len() {
            let response = fixture.post("").body(whole[..length].to_vec()).send().await;
            let received = OpenResponse::new(case, response.unwrap()).finish().await;
            assert!(received.status == 400 && received.says("cannot be judged"), "{received:?}");
        }
        assert_eq!(fixture.provider.requests(), 0);
    }
}

#[tokio::test]
async fn a_connection_that_breaks_inside_a_call_ends_the_stream_with_an_error() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let whole = case.events("Hi.", &[shell("a", "ls here")], case.usage(), 0).concat();
        let start = whole[..whole.find("here").unwrap()].to_owned();
        let (cut, when_cut) = oneshot::channel::<()>();
        let breaking = stream::once(async { Err(io::Error::other(when_cut.await.unwrap_err())) });
        fixture.provider.answers(200, Body::from_stream(stream::iter([Ok(start)]).chain(breaking)));
        let mut agent = fixture.listen(case.greeting()).await;
        agent.until("Hi.").await;
        drop(cut);
        let received = agent.finish().await;
        assert!(received.says("broke off") && !received.raw.contains("bash"), "{received:?}");
        assert!(fixture.events("tool_call").await.is_empty());
    }
}

/// Everything runs on this one thread, so a provider that sends nothing while other requests go
/// through is being made to wait.
#[tokio::test]
async fn a_client_that_does_not_read_makes_the_provider_wait() {
    for case in STREAMS {
        let fixture = TestGateway::new(case, "").await;
        let events = case.events(&"word".repeat(16 << 10), &[], case.usage(), 0);
        let at = events.iter().position(|event| event.contains("word")).unwrap();
        let sent = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&sent);
        let endless = stream::repeat(events[at].clone()).inspect(move |event| {
            counter.fetch_add(event.len(), Ordering::Relaxed);
        });
        let chunks = stream::iter([events[..at].concat()]).chain(endless).map(Ok::<_, Infallible>);
        fixture.provider.answers(200, Body::from_stream(chunks));

        let mut agent = fixture.listen(case.greeting()).await;
        let (mut stalled, mut idle) = (0, 0);
        while idle < 20 {
            fixture.send("").await;
            let now = sent.load(Ordering::Relaxed);
            (stalled, idle) = (now, if now == stalled { idle + 1 } else { 0 });
        }
        // The kernel's buffers hold most of this.
        assert!(stalled < LIMIT / 2, "{case:?}: {stalled}");
        while sent.load(Ordering::Relaxed) == stalled {
            agent.skip().await;
        }
    }
}
