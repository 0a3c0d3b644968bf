//! One user passes each limit of `server.limits`, and another goes on.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{BINARY, Site, eventually, probe, text};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Answer, Server, send};

fn evaluate(server: &Server, key: &str, tool: &str) -> Answer {
    server.call(key, "POST /v1/evaluate", call(tool, json!({})))
}

#[track_caller]
fn assert_limited((status, answer): Answer, key: &str) {
    let says = answer["error"]["message"]
        .as_str()
        .is_some_and(|it| it.contains(&format!("`server.limits.{key}`")));
    assert!(status == 429 && says, "{status} {answer}");
}

/// Sends the head of a request, and none of a body of this length.
fn begin(server: &Server, key: &str, route: &str, length: usize) -> TcpStream {
    let mut socket = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = format!(
        "{route} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {key}\r\ncontent-length: {length}\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).unwrap();
    socket
}

fn status(socket: &mut TcpStream) -> u16 {
    let mut line = [0; 12];
    socket.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).parse().unwrap()
}

fn peak_bytes(server: &Server) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap();
    status
        .split("VmHWM:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse::<usize>()
        .unwrap()
        << 10
}

#[test]
fn a_keys_rate_counts_its_sessions_tokens_and_no_other_key() {
    let site = Site::new("server: {limits: {requests_per_minute: 3}}");
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let token = text(&server.ok(&ann, "POST /v1/sessions", json!({}))["token"]);
    assert_eq!([(); 2].map(|()| evaluate(&server, &ann, "Read").0), [200, 200]);
    assert_limited(evaluate(&server, &ann, "Read"), "requests_per_minute");
    assert_eq!((server.chat(&token, "m", "a"), evaluate(&server, &bob, "Read").0), (429, 200));
}

#[test]
fn a_users_open_sessions_are_limited_until_one_is_ended() {
    let site = Site::new("server: {limits: {open_sessions: 2}}");
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let open = |key: &str| server.call(key, "POST /v1/sessions", json!({}));
    let [(_, first), _] = [(); 2].map(|()| open(&ann));
    assert_limited(open(&ann), "open_sessions");
    assert_limited(evaluate(&server, &ann, "Read"), "open_sessions");
    server.end(&text(&first["id"]));
    assert_eq!((open(&ann).0, open(&bob).0), (200, 200));
}

#[test]
fn with_1024_descriptors_one_users_streams_and_idle_connections_leave_room_for_another() {
    let site = Site::new("");
    let mut command = site.program("sh");
    command.args([
        "-c",
        "ulimit -n 1024; exec \"$0\" serve -c ../c.yaml --listen 127.0.0.1:0",
        BINARY,
    ]);
    let server = Server::spawn(command.env("CHECKREIN_ADMIN_TOKEN", ADMIN));
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: files.maximum, ..files },
    )
    .unwrap();

    let listen = |_| {
        let mut socket = begin(&server, &ann, "GET /v1/events", 0);
        (status(&mut socket), socket)
    };
    let streams: Vec<_> = (0..1200).map(listen).collect();
    assert_eq!(streams.iter().filter(|(status, _)| *status == 200).count(), 64);
    assert_limited(server.call(&ann, "GET /v1/events", Value::Null), "event_streams");
    assert_eq!([&ann, &bob].map(|key| evaluate(&server, key, "Read").0), [200, 200]);
    assert_eq!(status(&mut begin(&server, &bob, "GET /v1/events", 0)), 200);
}

#[test]
fn bodies_under_way_are_limited_for_each_user_and_in_all() {
    let site = Site::new(
        "server: {header_timeout_seconds: 3600, limits: {user_body_mb: 16, total_body_mb: 24}}",
    );
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let large = |key: &str| {
        let mut socket = begin(&server, key, "POST /v1/evaluate", 12 << 20);
        _ = socket.shutdown(std::net::Shutdown::Write);
        let mut answer = String::new();
        _ = socket.read_to_string(&mut answer);
        answer
    };
    let stalled = eventually(|| {
        let stalled = begin(&server, &ann, "POST /v1/chat/completions", 15 << 20);
        large(&ann).contains("user_body_mb").then_some(stalled)
    });
    assert!(large(&bob).contains("total_body_mb"));
    assert_eq!(evaluate(&server, &bob, "Read").0, 200);
    drop(stalled);
    eventually(|| large(&ann).contains("broke off").then_some(()));

    let mut answer = String::new();
    _ = begin(&server, &bob, "POST /v1/evaluate", 17 << 20).read_to_string(&mut answer);
    assert!(answer.contains(" 413 ") && answer.contains("larger than 16 MiB"), "{answer}");
}

#[test]
fn a_body_that_stalls_is_cut_off() {
    let site = Site::new("server: {header_timeout_seconds: 0.5}");
    let server = Server::start(&site);
    for route in ["POST /v1/evaluate", "POST /v1/chat/completions"] {
        assert_eq!(status(&mut begin(&server, ADMIN, route, 100)), 408, "{route}");
    }
}

#[test]
fn a_body_of_many_small_values_takes_a_few_times_its_size() {
    const BYTES: usize = 16 << 20;
    let provider = Provider::start(Vec::new());
    let site = Site::new(&(provider.config("anthropic") + "preset: balanced"));
    let arguments = format!(r#"{{"rows": [{}1]}}"#, "1,".repeat(BYTES / 2));
    let event = format!(
        r#"{{"event": {{"type": "tool_call", "data": {{"name": "Read", "arguments": {arguments}}}}}}}"#
    );
    let history = format!(
        r#"{{"model": "m1", "max_tokens": 9, "messages": [
            {{"role": "assistant", "content": [{{"type": "tool_use", "id": "a", "name": "Read", "input": {arguments}}}]}},
            {{"role": "user", "content": [{{"type": "tool_result", "tool_use_id": "a", "content": "done"}}]}}]}}"#
    );
    for (route, body) in [("POST /v1/evaluate", event), ("POST /v1/messages", history)] {
        let server = Server::start(&site);
        assert_eq!(evaluate(&server, ADMIN, "Read").0, 200);
        // Compiling the policies may have taken more than the request will.
        std::fs::write(format!("/proc/{}/clear_refs", server.process.id()), "5").unwrap();
        let before = peak_bytes(&server);
        let (status, answer) = send(server.request(ADMIN, route).body(body));
        let times = (peak_bytes(&server) - before) as f64 / BYTES as f64;
        assert!(status < 500 && times <= 8.0, "{route}: {times} {status} {answer}");
    }
}

#[test]
fn one_users_guests_share_a_limit_on_memory_and_a_lane_for_their_time() {
    let hostile =
        "policies: {hostile: {handler: test.hostile, limits: {memory_mb: 64, time_ms: 60000}}}";
    let site = Site::new(&format!(
        "{}{hostile}\nserver: {{limits: {{user_policy_memory_mb: 64}}}}",
        probe()
    ));
    let server = Server::start(&site);
    let [ann, bob] = ["ann", "bob"].map(|user| server.key(user, "user"));
    let act = |session: usize, tool: &str| {
        let request = server
            .request(&ann, "POST /v1/evaluate")
            .header("x-checkrein-session", session.to_string());
        request.json(&call(tool, json!({}))).send().ok().and_then(|it| it.json::<Value>().ok())
    };
    std::thread::scope(|scope| {
        let holders: Vec<_> =
            (0..32).map(|session| scope.spawn(move || act(session, "hold_memory"))).collect();
        // Whichever has got its 40 MiB loops, and the others fail.
        eventually(|| (holders.iter().filter(|it| it.is_finished()).count() >= 31).then_some(()));
        for _ in 0..20 {
            assert_eq!(evaluate(&server, &bob, "Read").1["decision"], "ALLOW");
        }
        server.signal(rustix::process::Signal::KILL);
        let reasons =
            holders.into_iter().filter_map(|it| it.join().unwrap()).map(|it| text(&it["reason"]));
        assert!(reasons.filter(|it| it.contains("64 MiB of memory together")).count() >= 31);
    });
}
