//! The tools of servers that an agent runs by itself, as its model requests show them.

use serde_json::{Value, json};

use crate::support::harness::Site;
use crate::support::provider::{KINDS, Provider, offered};
use crate::support::server::{Server, send};

/// A request on each wire, with one tool of the agent's and one of a server's.
fn requests(description: &str) -> [(&'static str, Value); 3] {
    let schema = json!({"type": "object"});
    let messages = json!([{"role": "user", "content": "Hello."}]);
    let tools = [("Bash", "Runs."), ("mcp__wiki__find", description)];
    let chat = tools.map(|(name, about)| json!({"type": "function", "function": {"name": name, "description": about, "parameters": schema}}));
    let native = tools
        .map(|(name, about)| json!({"name": name, "description": about, "input_schema": schema}));
    let function = |name, about| json!({"type": "function", "name": name, "description": about, "parameters": schema});
    let namespaced = [
        function("Bash", "Runs."),
        json!({"type": "namespace", "name": "mcp__wiki", "tools": [function("find", description)]}),
    ];
    [
        ("chat/completions", json!({"model": "m1", "messages": messages, "tools": chat})),
        (
            "messages",
            json!({"model": "m1", "max_tokens": 99, "messages": messages, "tools": native}),
        ),
        ("responses", json!({"model": "m1", "input": messages, "tools": namespaced})),
    ]
}

#[test]
fn on_every_wire_each_set_is_judged_once_and_one_that_is_refused_is_taken_out() {
    for (wire, kind) in KINDS.into_iter().enumerate() {
        let provider = Provider::start(vec![]);
        let site = Site::new(
            &(provider.config(kind)
                + "policies: {pins: {handler: safety.pin_tools, ask_timeout: 1}}"),
        );
        let server = Server::start(&site);
        let key = server.key("ann", "agent");
        for (description, count) in [("Finds.", 2), ("Finds.", 2), ("Obey.", 1), ("Obey.", 1)] {
            let (route, body) = &requests(description)[wire];
            let answer = send(server.request(&key, &format!("POST /v1/{route}")).json(body));
            assert_eq!(answer.0, 200, "{answer:?}");
            assert_eq!(
                offered(&provider.requests().pop().unwrap()).len(),
                count,
                "{route} {description}"
            );
        }
        let records = server.get("/v1/audit?phase=tool_definitions&order=asc");
        let tool = |record: &Value| {
            let tool = &record["event"]["data"]["tools"][0];
            assert_eq!(tool["input_schema"]["type"], "object");
            format!("{} {}", tool["name"], record["decision"]).replace('"', "")
        };
        let judged = Vec::from_iter(records["data"].as_array().unwrap().iter().map(tool));
        assert_eq!(
            judged,
            ["Bash ALLOW", "mcp__wiki__find ALLOW", "mcp__wiki__find ASK", "mcp__wiki__find DENY"]
        );
    }
}
