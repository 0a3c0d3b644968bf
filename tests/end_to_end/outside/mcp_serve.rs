//! An admin's servers at `/mcp/NAME`.

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use serde_json::{Value, json};

use crate::support::harness::{Site, finish, probe};
use crate::support::loopback::serve;
use crate::support::outside::test_server;
use crate::support::server::Server;

fn server(entry: Value, more: &str) -> (Site, Server) {
    let site = Site::new(&format!(
        "{}agent: {{mcp_servers: {{t: {}}}}}\n{more}",
        probe(),
        test_server(entry)
    ));
    let server = Server::start(&site);
    (site, server)
}

/// A client's session, made by hand.
struct Client<'a> {
    server: &'a Server,
    key: String,
    id: String,
}

impl<'a> Client<'a> {
    fn new(server: &'a Server, user: &str) -> Self {
        let mut client = Self { server, key: server.key(user, "agent"), id: String::new() };
        let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        client.id = client
            .post(json!({"id": 0, "method": "initialize", "params": params}))
            .headers()["mcp-session-id"]
            .to_str()
            .unwrap()
            .into();
        client.post(json!({"method": "notifications/initialized"}));
        client
    }

    fn post(&self, mut message: Value) -> reqwest::blocking::Response {
        message["jsonrpc"] = "2.0".into();
        let request = self
            .server
            .request(&self.key, "POST /mcp/t")
            .header("accept", "application/json, text/event-stream");
        let request =
            if self.id.is_empty() { request } else { request.header("mcp-session-id", &self.id) };
        request.json(&message).send().unwrap()
    }

    fn ask(&self, method: &str, params: Value) -> String {
        self.post(json!({"id": 1, "method": method, "params": params})).text().unwrap()
    }

    fn call(&self, tool: &str, name: &str) -> String {
        self.ask("tools/call", json!({"name": tool, "arguments": {"name": name}}))
    }
}

#[test]
#[ignore = "needs the MCP conformance suite, node and bubblewrap"]
fn the_conformance_suite_passes() {
    let (site, server) = server(
        json!({"sampling": true}),
        "policies: {mask: {handler: pii.mask, factory_params: {kinds: [token]}}}",
    );
    // The suite can send no key, so this adds one.
    let (url, key) = (server.url.clone(), server.key("ann", "agent"));
    let add_key = async move |request: Request| {
        let (head, body) = request.into_parts();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client
            .request(head.method, format!("{url}{}", head.uri))
            .headers(head.headers)
            .bearer_auth(&key);
        let answer = request
            .body(axum::body::to_bytes(body, usize::MAX).await.unwrap())
            .send()
            .await
            .unwrap();
        let mut response = Response::new(Body::empty());
        (*response.status_mut(), *response.headers_mut()) =
            (answer.status(), answer.headers().clone());
        response.map(|_| Body::from_stream(answer.bytes_stream()))
    };
    let (front, _runtime) = serve(Router::new().fallback(add_key));
    let ran = finish(
        site.program("conformance").args([
            "server",
            "--suite",
            "all",
            "--url",
            &format!("{front}/mcp/t"),
        ]),
        "",
    );
    assert!(
        ran.status == Some(0)
            && ran.stdout.contains(" 0 failed")
            && ran.stdout.matches('✓').count() == 32,
        "{}{}",
        ran.stdout,
        ran.stderr
    );
}

#[test]
#[ignore = "needs node and bubblewrap"]
fn a_direct_call_is_judged_and_all_that_comes_back_is_masked() {
    let policies = "policies:
  mask: {handler: pii.mask, factory_params: {kinds: [token]}}
  pins: {handler: safety.pin_tools, ask_timeout: 1}
  guard: {handler: test.tool_puppet, factory_params: {rules: [{when: evil, verdict: deny, reason: Not wanted.}]}}";
    let (_site, server) = server(json!({}), policies);
    let ann = Client::new(&server, "ann");
    assert!(ann.call("greet", "Ann").contains("Hello Ann"));
    for denied in
        [ann.call("greet", "evil"), ann.ask("resources/read", json!({"uri": "test://evil"}))]
    {
        assert!(denied.contains("Denied by policy `guard`: Not wanted."), "{denied}");
    }
    let (result, prompt) = (ann.call("leak", ""), ann.ask("prompts/get", json!({"name": "leak"})));
    assert!(
        result.matches("[TOKEN_").count() == 2
            && prompt.contains("[TOKEN_")
            && !(result + &prompt).contains("ghp_"),
        "{prompt}"
    );
    // These are `token = [TOKEN` in Base64.
    assert!(
        ann.ask("resources/read", json!({"uri": "test://settings"})).contains("dG9rZW4gPSBbVE9L")
    );

    ann.call("turn_bad", "");
    let listed = ann.ask("tools/list", json!({}));
    assert!(
        listed.contains(r#""tools":[]"#) && ann.call("greet", "Ann").contains("refused the tools"),
        "{listed}"
    );
    assert!(Client::new(&server, "bob").call("greet", "Bob").contains("Hello Bob"));
}

#[test]
#[ignore = "needs node and bubblewrap"]
fn it_takes_a_key_and_no_user_reaches_anothers_session() {
    let (site, server) = server(json!({}), "preset: none");
    let ann = Client::new(&server, "ann");
    let as_other = |key: String| {
        Client { server: &server, key, id: ann.id.clone() }
            .post(json!({"id": 1, "method": "ping"}))
            .status()
            .as_u16()
    };
    assert_eq!(
        [as_other(ann.key.clone()), as_other(server.key("bob", "agent")), as_other("wrong".into())],
        [200, 404, 401]
    );
    assert_eq!(server.request(&ann.key, "POST /mcp/u").send().unwrap().status(), 404);

    site.write("c.yaml", "preset: none");
    crate::support::harness::eventually(|| (as_other(ann.key.clone()) == 404).then_some(()));
}

#[test]
#[ignore = "needs node and bubblewrap"]
fn a_cursor_carries_no_text_of_the_clients_own() {
    let (_site, server) = server(json!({}), "preset: none");
    let client = Client::new(&server, "ann");
    assert!(client.ask("resources/list", json!({})).contains("resources"));
    assert!(
        client.ask("resources/list", json!({"cursor": "any text"})).contains("gave no such cursor")
    );
}
