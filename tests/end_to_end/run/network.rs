//! The network, against servers that the tests start on loopback.

use axum::Router;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::Ran;
use crate::support::loopback::serve;
use crate::support::team::Team;

const HOSTS: &str =
    "policies: {hosts: {handler: access.hosts, factory_params: {ask: [localhost]}}}";
const GOVERNED: &str = "{mode: governed, unlisted: policies, private: [127.0.0.1]}";

/// Two requests to the proxy, written so that no policy finds a host in the tool call.
fn fetches(url: &str) -> Vec<(&'static str, serde_json::Value)> {
    let port = url.rsplit(':').next().unwrap();
    let fetch = |host| {
        shell(&format!(
            "exec 3<>/dev/tcp/127.0.0.1/${{HTTP_PROXY##*:}}; \
             printf 'GET %s//%s:{port}/ HTTP/1.1\\r\\n\\r\\n' http: {host} >&3; cat <&3"
        ))
    };
    vec![fetch("127.0.0.1"), fetch("localhost")]
}

fn website() -> (String, tokio::runtime::Runtime) {
    serve(Router::new().fallback(async || "the page"))
}

#[test]
#[ignore = "needs curl and bubblewrap"]
fn curl_reaches_a_listed_host_only_through_the_proxy_and_each_connection_is_recorded() {
    let (url, _server) = website();
    let listed = url.strip_prefix("http://").unwrap();
    let calls = [
        format!("curl -sS --noproxy '' {url}"),
        format!("curl -sS --noproxy '' --proxytunnel {url}"),
        format!("curl -sS {url}"),
        format!("curl -sS --noproxy '' {}", url.replace("127.0.0.1", "localhost")),
    ];
    let network = format!("  sandbox: {{network: {{mode: governed, allow: ['{listed}']}}}}\n");
    let closing =
        "policies: {s: {handler: safety.enforce_sandbox, factory_params: {allow_network: false}}}";
    for (config, is_open) in [(&*network, true), ("", false), (&(network.clone() + closing), false)]
    {
        let (provider, site) = builtin(calls.iter().map(|call| shell(call)).collect(), config);
        site.run(&[]).ended(0, "completed");
        let results = provider.results();
        let reached: Vec<_> = results.iter().map(|it| it.contains("the page")).collect();
        assert_eq!(reached, [is_open, is_open, false, false], "{config}: {results:?}");
        assert_eq!(results[3].contains("network.allow"), is_open, "{results:?}");
        let events = site.query("SELECT event ->> 'origin' FROM audit WHERE phase = 'network'");
        assert_eq!(events.len(), if is_open { 2 } else { 0 });
        assert!(!events.contains(&"user".into()));
    }
}

#[test]
fn a_policy_refuses_a_host_that_the_settings_leave_to_it() {
    let (url, _server) = website();
    let denying = "policies: {hosts: {handler: access.hosts, factory_params: {deny: [localhost]}}}";
    let (provider, site) =
        builtin(fetches(&url), &format!("  sandbox: {{network: {GOVERNED}}}\n{denying}"));
    site.run(&[]).ended(0, "completed");
    let results = provider.results();
    assert!(results[0].contains("the page"), "{results:?}");
    assert!(results[1].contains("403") && results[1].contains("policy `hosts`"), "{results:?}");
}

#[test]
fn a_server_asks_a_person_about_a_connection() {
    let (url, _server) = website();
    for (action, reached) in [("accept", true), ("decline", false)] {
        let team = Team::new(fetches(&url), HOSTS);
        let config = format!("agent: {{default: builtin, sandbox: {{network: {GOVERNED}}}}}");
        team.laptop.write("c.yaml", config);
        let run = team.start(&[]);
        assert!(team.answer(action).to_string().contains("network"));
        Ran::of(run).ended(0, "completed");
        let results = team.provider.results();
        assert!(results[0].contains("the page"), "{results:?}");
        assert_eq!(results[1].contains("the page"), reached, "{results:?}");
    }
}
