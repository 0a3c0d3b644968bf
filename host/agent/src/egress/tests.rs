//! Only servers that a test starts are connected to. Other addresses are only classified.

use std::net::SocketAddr;
use std::sync::Mutex;

use checkrein_model::mcp::McpMessage;
use checkrein_model::{Objection, OutgoingRequest};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::dial::{check_for_proxy, may_reach};
use super::upstream::Upstream;
use super::*;
use crate::governor::Judged;

/// With no answer, it waits as for a person.
struct FixedJudge {
    allows: Option<bool>,
    judged: Mutex<Vec<String>>,
}

#[async_trait::async_trait]
impl checkrein_mcp::Judge for FixedJudge {
    async fn judge_mcp(&self, _: McpMessage) -> Judged<Value> {
        unreachable!()
    }
}

#[async_trait::async_trait]
impl OutsideJudge for FixedJudge {
    async fn connect(&self, to: Destination) -> Judged<()> {
        self.judged.lock().unwrap().push(to.host);
        let Some(allows) = self.allows else { return std::future::pending().await };
        allows.then_some(()).ok_or(Objection::by_host("not there"))
    }

    async fn http_request(&self, _: OutgoingRequest) -> Judged<()> {
        unreachable!()
    }
}

fn egress(block: Value, proxies: Matcher, judge: Arc<FixedJudge>) -> Arc<Egress> {
    Arc::new(Egress {
        settings: settings(block),
        proxies,
        judge,
        credentials: [].into(),
        authority: None,
        workspace: PathBuf::new(),
    })
}

fn settings(block: Value) -> NetworkSettings {
    serde_json::from_value(block).unwrap()
}

fn target(authority: &str) -> Result<Destination, Refusal> {
    let head = format!("CONNECT {authority} HTTP/1.1\r\n\r\n");
    Request::parse(head.as_bytes()).map(|request| request.unwrap().to)
}

#[test]
fn only_public_addresses_pass_the_check_however_they_are_spelt() {
    let special = "0.0.0.0 0 10.0.0.1 100.64.0.1 100.127.255.255 127.0.0.1 127.1 2130706433 \
        0x7f.1 0177.0.0.1 １２７.０.０.１ 127.0.0.1. 169.254.0.1 172.16.0.1 172.31.255.255 192.0.0.1 \
        192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 [::] [::1] [::ffff:10.0.0.1] [::10.0.0.1] \
        [64:ff9b::a00:1] [64:ff9b:1::1] [2002:a00:1::] [2001::1] [fc00::1] [fd00::1] [fe80::1] \
        [fec0::1] [ff02::1]";
    let public = "1.0.0.1 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
        [2600::1] [::ffff:1.0.0.1] [64:ff9b::100:1]";
    for (hosts, passes) in [(special, false), (public, true)] {
        for host in hosts.split_whitespace() {
            let to = target(&format!("{host}:443")).unwrap();
            let address = SocketAddr::new(to.host.parse().unwrap(), to.port);
            assert_eq!(may_reach(&NetworkSettings::default(), address), passes, "{host}");
        }
    }
}

#[test]
fn a_private_address_passes_only_as_far_as_it_is_listed() {
    let listed = settings(json!({"allow": ["192.168.0.9:8080"], "private": ["10.1.0.0/16"]}));
    for (address, passes) in [
        ("10.1.2.3:5", true),
        ("[::ffff:10.1.2.3]:5", true),
        ("10.2.0.0:5", false),
        ("192.168.0.9:8080", true),
        ("192.168.0.9:80", false),
    ] {
        assert_eq!(may_reach(&listed, address.parse().unwrap()), passes, "{address}");
    }
}

#[test]
fn allow_covers_whole_names_and_their_ports() {
    let listed = settings(json!({"allow": ["A.example", "*.b.example", "c.example:22"]}));
    for (authority, covered) in [
        ("a.EXAMPLE.:443", true),
        ("a.example:80", true),
        ("a.example:22", false),
        ("x.a.example:443", false),
        ("xa.example:443", false),
        ("x.y.b.example:443", true),
        ("b.example:443", false),
        ("xb.example:443", false),
        ("c.example:22", true),
        ("c.example:443", false),
    ] {
        assert_eq!(listed.lists(&target(authority).unwrap()), covered, "{authority}");
    }
    for authority in ["a.example", "a.example:0", "a@b.example:1", "a..example:1", "::1:80", ":1"] {
        assert!(target(authority).is_err(), "{authority}");
    }
}

/// What a client that sends `request` reads, and the hosts that were judged.
async fn exchange(block: Value, allowed: bool, request: &str) -> (String, Vec<String>) {
    exchange_behind(Matcher::builder().build(), block, allowed, request).await
}

async fn exchange_behind(
    proxies: Matcher,
    block: Value,
    allowed: bool,
    request: &str,
) -> (String, Vec<String>) {
    let judge = Arc::new(FixedJudge { allows: Some(allowed), judged: Mutex::default() });
    let (mut client, far_end) = UnixStream::pair().unwrap();
    let ask = async move {
        client.write_all(request.as_bytes()).await.unwrap();
        let mut answer = Vec::new();
        _ = client.read_to_end(&mut answer).await;
        String::from_utf8(answer).unwrap()
    };
    let ((), answer) =
        tokio::join!(egress(block, proxies, judge.clone()).serve_client(far_end), ask);
    (answer, judge.judged.lock().unwrap().clone())
}

/// A server that sends back what it got, up to the word `end`.
async fn echo() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let mut got = Vec::new();
            while !got.ends_with(b"end") && client.read_buf(&mut got).await.unwrap() > 0 {}
            client.write_all(&got).await.unwrap();
        }
    });
    port
}

#[tokio::test]
async fn a_connection_needs_the_list_the_policies_and_the_address_check() {
    let port = echo().await;
    let (listed, loopback) = ([format!("localhost:{port}")], ["127.0.0.1"]);
    for (block, allowed, words, events) in [
        (json!({"allow": listed, "private": loopback}), true, "200 OK\r\n\r\nend", 1),
        (json!({"unlisted": "policies", "private": loopback}), true, "200 OK\r\n\r\nend", 1),
        (json!({"allow": listed, "private": loopback}), false, "not there", 1),
        (json!({"private": loopback}), true, "network.allow", 0),
        (json!({"allow": listed}), true, "network.private", 1),
        // The policies answer before the name is resolved.
        (json!({"allow": listed}), false, "not there", 1),
    ] {
        let request = format!("CONNECT localhost:{port} HTTP/1.1\r\n\r\nend");
        let (answer, judged) = exchange(block.clone(), allowed, &request).await;
        assert!(answer.contains(words), "{block}: {answer}");
        assert_eq!(judged, vec!["localhost"; events], "{block}");
    }
}

#[tokio::test]
async fn a_plain_request_goes_on_under_the_host_that_was_judged() {
    let host = format!("127.0.0.1:{}", echo().await);
    let request = format!(
        "POST http://{host}/a?b HTTP/1.1\r\nHost: other\r\nProxy-Authorization: x\r\nA: 1\r\n\r\nend"
    );
    let (answer, _) = exchange(json!({"allow": [host]}), true, &request).await;
    let sent =
        format!("POST /a?b HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\nA: 1\r\n\r\nend");
    assert_eq!(answer, sent);
}

#[tokio::test(start_paused = true)]
async fn a_head_that_is_malformed_endless_or_unfinished_is_refused_unjudged() {
    let endless = format!("GET http://a.example/{}", "a".repeat(MAX_HEAD_BYTES));
    for (request, words) in [
        ("GET / HTTP/1.1\r\n\r\n", "This is a proxy"),
        ("GET ftp://a.example/ HTTP/1.1\r\n\r\n", "This is a proxy"),
        ("\x16\x03\x01", "This is a proxy"),
        (&endless, "32 KiB"),
        ("CONNECT a.exa", "15 seconds"),
    ] {
        let (answer, judged) = exchange(json!({"unlisted": "policies"}), false, request).await;
        assert!(answer.starts_with("HTTP/1.1 400") && answer.contains(words), "{answer}");
        assert!(judged.is_empty());
    }
}

#[tokio::test]
async fn a_hang_up_withdraws_the_question() {
    let judge = Arc::new(FixedJudge { allows: None, judged: Mutex::default() });
    let (mut client, far_end) = UnixStream::pair().unwrap();
    client.write_all(b"CONNECT a.example:443 HTTP/1.1\r\n\r\n").await.unwrap();
    client.shutdown().await.unwrap();
    egress(json!({"unlisted": "policies"}), Matcher::builder().build(), judge)
        .serve_client(far_end)
        .await;
    assert_eq!(client.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_silent_connection_is_closed() {
    let ((_client, near), (far, _server)) = (tokio::io::duplex(8), tokio::io::duplex(8));
    let started = tokio::time::Instant::now();
    relay::relay(near, far, b"").await;
    assert_eq!(started.elapsed(), relay::IDLE_TIMEOUT);
}

#[test]
fn the_environments_proxy_is_used_but_for_loopback_and_what_no_proxy_names() {
    let proxies =
        Matcher::builder().https("p.example:3128").no(".inner.example, 10.0.0.0/8").build();
    for (host, is_proxied) in [
        ("a.example", true),
        ("[2001:db8::1]", true),
        ("notlocalhost", true),
        ("git.inner.example", false),
        ("10.1.2.3", false),
        ("localhost", false),
        ("app.localhost", false),
        ("127.0.0.2", false),
        ("[::1]", false),
    ] {
        let to = target(&format!("{host}:443")).unwrap();
        assert_eq!(Upstream::of(&proxies, &to, true).is_some(), is_proxied, "{host}");
        assert!(Upstream::of(&proxies, &to, false).is_none(), "{host}");
    }
}

#[tokio::test]
async fn that_proxy_is_asked_only_for_what_is_allowed_and_its_words_stay_outside() {
    let (listed, unlisted) = (json!({"allow": ["203.0.113.9"]}), json!({"unlisted": "policies"}));
    for (block, allowed, answer, words) in [
        (&listed, true, "HTTP/1.0 200 Fine\r\nA: hunter2\r\n\r\nhello", "200 OK\r\n\r\nhello"),
        (&listed, true, "HTTP/1.1 407 hunter2\r\n\r\nhunter2", "wants another login"),
        (&listed, true, "HTTP/1.1 403 hunter2\r\n\r\nhunter2", "answered 403 for 203.0.113.9:443"),
        (&listed, true, "hunter2\r\n\r\n", "is not HTTP"),
        (&listed, false, "HTTP/1.1 200 OK\r\n\r\n", "not there"),
        (&unlisted, true, "HTTP/1.1 200 OK\r\n\r\n", "network.private"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://dev:hunter2@{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            let (mut client, _) = listener.accept().await.unwrap();
            assert!(client.read(&mut [0; 1024]).await.unwrap() > 0);
            client.write_all(answer.as_bytes()).await.unwrap();
        });
        let (proxies, request) =
            (Matcher::builder().all(url).build(), "CONNECT 203.0.113.9:443 HTTP/1.1\r\n\r\n");
        let (read, _) = exchange_behind(proxies, block.clone(), allowed, request).await;
        assert!(read.contains(words) && !read.contains("hunter2"), "{read}");
    }
}

#[test]
fn behind_a_proxy_a_name_that_cannot_be_looked_up_passes_only_if_a_person_chose_it() {
    for (block, passes) in [
        (json!({"allow": ["a.b.example"]}), true),
        (json!({"unlisted": "ask"}), true),
        (json!({"allow": ["*.b.example"]}), false),
        (json!({"allow": ["*.b.example"], "unlisted": "ask"}), false),
        (json!({"unlisted": "policies"}), false),
    ] {
        let (settings, to) = (settings(block.clone()), target("a.b.example:443").unwrap());
        assert_eq!(check_for_proxy(&settings, &to, &[]).is_ok(), passes, "{block}");
        assert!(
            check_for_proxy(&settings, &to, &["10.0.0.1:443".parse().unwrap()]).is_err(),
            "{block}"
        );
    }
}

#[test]
fn of_two_lists_the_one_that_names_the_host_wins_and_otherwise_the_narrower() {
    let both = settings(
        json!({"allow": ["*.a.example", "git.b.example", "c.example"], "downloads": ["get.a.example", "*.b.example", "c.example"]}),
    );
    for (host, listing) in [
        ("get.a", Listing::Downloads),
        ("x.a", Listing::Open),
        ("git.b", Listing::Open),
        ("x.b", Listing::Downloads),
        ("c", Listing::Downloads),
        ("d", Listing::None),
    ] {
        assert_eq!(
            both.listing(&target(&format!("{host}.example:443")).unwrap()),
            listing,
            "{host}"
        );
    }
}
