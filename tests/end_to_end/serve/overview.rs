//! The figures that the console shows.

use serde_json::{Value, json};

use crate::support::harness::Site;
use crate::support::provider::{COST_PER_REPLY, Provider};
use crate::support::server::Server;

#[test]
fn the_overview_has_everyones_figures_for_an_admin_and_only_their_own_for_a_user() {
    let provider = Provider::start(Vec::new());
    let limit = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 0}}}";
    let site = Site::new(&(provider.config("openai_compatible") + limit));
    let server = Server::start(&site);
    let [ann, anna] = ["ann", "anna"].map(|user| server.key(user, "user"));
    for (key, content) in [(&ann, "a"), (&anna, "a"), (&anna, "b")] {
        assert_eq!(server.chat(key, "m1", content), 200);
    }
    server.shell(&server.session(json!({"user": "anna"})).0, "ls");

    let replies = |rows: &Value| {
        rows.as_array()
            .unwrap()
            .iter()
            .map(|it| (it["cost_usd"].as_f64().unwrap() / COST_PER_REPLY).round())
            .collect::<Vec<_>>()
    };
    let (all, hers) =
        (server.get("/v1/overview?days=2"), server.ok(&ann, "GET /v1/overview", Value::Null));
    assert_eq!(
        (replies(&all["users"]), replies(&all["models"]), replies(&all["days"]).iter().sum()),
        (vec![2.0, 1.0], vec![3.0], 3.0)
    );
    assert_eq!(
        (&all["denials"], &all["latency"][0]["count"]),
        (&json!([{"policy": "calls", "count": 1}]), &json!(1))
    );
    assert_eq!(
        (replies(&hers["users"]), replies(&hers["models"]), &hers["denials"], &hers["latency"]),
        (vec![1.0], vec![1.0], &json!([]), &json!([]))
    );
}
