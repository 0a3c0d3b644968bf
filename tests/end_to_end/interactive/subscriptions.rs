//! Vendors' own CLIs on their users' logins. Every token here is made up.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::json;

use crate::support::clis::shell;
use crate::support::harness::{KEY, Ran, Site, assert_says, finish};
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server, send};

const SEARCH: &str = r#"{ env; cat /proc/[0-9]*/environ; grep -Rah "provider-key-5f2[c]" "$HOME" /tmp; } 2>/dev/null | grep -ac "provider-key-5f2[c]" > found"#;
const CLAUDES: &str = "home/.claude/.credentials.json";

fn log_in_to_claude(site: &Site, expires: u64) -> String {
    let saved = json!({"claudeAiOauth": {"accessToken": format!("sk-ant-oat01-{KEY}"), "refreshToken": KEY, "expiresAt": expires}});
    site.write(CLAUDES, saved.to_string());
    saved.to_string()
}

fn run(site: &Site, provider: &Provider, args: &[&str]) -> Ran {
    let mut run = site.checkrein(&[&["run", "--write", "--json", "Work."], args].concat());
    finish(
        run.env("ANTHROPIC_BASE_URL", &provider.url)
            .env("OPENAI_BASE_URL", format!("{}/v1", provider.url)),
        "",
    )
}

#[test]
#[ignore = "needs claude-code, codex and bubblewrap"]
fn a_saved_login_serves_its_cli_and_stays_on_the_host() {
    let site = Site::new("");
    let saved = log_in_to_claude(&site, 4_102_444_800_000);
    let token = format!("e30.{}.{KEY}", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp":4102444800}"#));
    site.write(
        "home/.codex/auth.json",
        json!({"tokens": {"access_token": token, "account_id": "account-7"}}).to_string(),
    );
    for (agent, bearer, header, value) in [
        ("claude-code", format!("sk-ant-oat01-{KEY}"), "anthropic-beta", "oauth-2025-04-20"),
        ("codex", token, "chatgpt-account-id", "account-7"),
    ] {
        let provider = Provider::start(vec![shell(agent, SEARCH)]);
        let summary =
            run(&site, &provider, &["--agent", agent, "--preset", "none"]).ended(0, "completed");
        assert!(
            summary["cost_usd"].as_f64() > Some(0.0)
                && summary["covered_usd"] == summary["cost_usd"],
            "{summary}"
        );
        assert_eq!(site.read("work/found").unwrap(), "0\n");
        let sent = provider.headers().remove(0);
        assert_eq!(sent["authorization"], format!("Bearer {bearer}"));
        assert!(
            sent[header].to_str().unwrap().contains(value)
                && (sent.contains_key("x-app") || sent.contains_key("originator")),
            "{sent:?}"
        );
        assert!(!format!("{sent:?}").contains("ckr_"), "{sent:?}");
    }
    assert_eq!(site.read(CLAUDES), Some(saved));
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn only_an_explicit_cap_stops_what_a_subscription_covers() {
    let prices = "llm: {model_catalog: {overrides: {anthropic/claude-opus-5-6: {cost_input_per_mtok: 1, cost_output_per_mtok: 2000}}}}";
    let site = Site::new(prices);
    log_in_to_claude(&site, 4_102_444_800_000);
    let calls = (0..3).map(|step| shell("claude-code", &format!("echo {step}")));
    let provider = Provider::with_output(calls.collect(), 10_000);
    let run = || run(&site, &provider, &["-c", "../c.yaml", "--agent", "claude-code"]);
    assert_eq!(run().ended(0, "completed")["covered_usd"].as_f64().map(f64::floor), Some(80.0));
    site.write("c.yaml", format!("{prices}\npolicies: {{cap: {{handler: cost.cost_budget, factory_params: {{max_cost_usd: 30}}}}}}"));
    assert_says(&run().ended(3, "stopped"), "budget");
}

#[test]
fn a_login_that_has_expired_or_is_another_agents_is_not_used() {
    let (site, provider) = (Site::new("agent: {command: /bin/true}"), Provider::start(vec![]));
    let saved = log_in_to_claude(&site, 1);
    run(&site, &provider, &["-c", "../c.yaml", "--agent", "claude-code"])
        .refused("expired. Run `claude -p hi` once outside");
    assert_eq!(site.read(CLAUDES), Some(saved));

    log_in_to_claude(&site, 4_102_444_800_000);
    run(&site, &provider, &["--agent", "builtin"]).refused("there is no model provider");
    site.write("c.yaml", format!("llm: {{providers: [{{id: own, kind: anthropic, subscription: true, base_url: {:?}}}]}}", provider.url));
    run(&site, &provider, &["-c", "../c.yaml", "--agent", "builtin"])
        .refused("only its vendor's own CLI");
    assert!(provider.requests().is_empty());
}

fn subscription_server(provider: &Provider) -> (Site, Server) {
    let site = Site::new(&format!(
        "llm: {{providers: [{{id: own, kind: anthropic, subscription: true, base_url: {:?}}}]}}",
        provider.url
    ));
    let server = Server::start(&site);
    (site, server)
}

#[test]
fn a_server_passes_a_login_on_only_for_the_request_that_brings_it() {
    let provider = Provider::start(vec![]);
    let (_site, server) = subscription_server(&provider);
    let ask = |bearer: &str, client: &str| {
        let body = json!({"model": "claude-opus-5-6", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}]});
        send(
            server
                .request(bearer, "POST /v1/messages")
                .header("x-checkrein-key", ADMIN)
                .header("user-agent", client)
                .json(&body),
        )
        .0
    };
    assert_eq!(ask(KEY, "claude-cli/2.1"), 200);
    assert!(ask(ADMIN, "claude-cli/2.1") >= 400 && ask(KEY, "pi/1.10") >= 400);
    let sent = provider.headers();
    assert!(
        sent.len() == 1 && !format!("{sent:?}").contains(ADMIN) && !server.log().contains(KEY),
        "{sent:?}"
    );
}

#[test]
#[ignore = "needs claude-code and bubblewrap"]
fn a_run_under_a_server_brings_its_login() {
    let provider = Provider::start(vec![]);
    let ((_host, server), laptop) = (subscription_server(&provider), Site::new(""));
    let mut run = laptop.checkrein(&[
        "run",
        "--server",
        &server.url,
        "--agent",
        "claude-code",
        "--json",
        "Work.",
    ]);
    let summary = finish(run.env("CHECKREIN_TOKEN", ADMIN).env("CLAUDE_CODE_OAUTH_TOKEN", KEY), "")
        .ended(0, "completed");
    assert!(summary["covered_usd"].as_f64() > Some(0.0), "{summary}");
    assert_eq!(provider.headers()[0]["authorization"], format!("Bearer {KEY}"));
}
