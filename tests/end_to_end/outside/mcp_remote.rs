//! Remote MCP servers, with a secret header and with OAuth.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::support::builtin_agent::builtin;
use crate::support::harness::{Ran, Site, finish};
use crate::support::outside::{SECRET, Websites};
use crate::support::provider::Provider;

fn site(entry: Value) -> (Provider, Site) {
    builtin(
        vec![("mcp__far__whoami", json!({}))],
        &format!("  mcp_servers: {{far: {entry}}}\npreset: none"),
    )
}

fn run(site: &Site, web: &Websites, secret: &str) -> Ran {
    let mut command = site.checkrein(&["run", "-c", "../c.yaml", "--json", "Do the task."]);
    finish(command.env("FAR_TOKEN", secret).env("NODE_EXTRA_CA_CERTS", web.authority()), "")
}

#[test]
#[ignore = "needs node, git, python3 and openssl"]
fn a_secret_reaches_the_server_and_does_not_come_back() {
    let web = Websites::start();
    let url = format!("{}/mcp", web.origin);
    for entry in [
        json!({"url": url, "secret_headers": {"Authorization": "FAR_TOKEN"}}),
        json!({"url": url, "oauth": {"client_id": "robot", "client_secret_env": "FAR_TOKEN"}}),
    ] {
        let (provider, site) = site(entry);
        let ran = run(&site, &web, SECRET);
        let result = &provider.results()[0];
        assert!(result.contains("You came with Bearer [secret]"), "{result} {}", ran.stderr);
    }
    let (_provider, site) =
        site(json!({"url": url, "secret_headers": {"Authorization": "FAR_TOKEN"}}));
    run(&site, &web, "a-wrong-one").noted("it refuses its secret");
}

#[test]
#[ignore = "needs node, git, python3, curl and openssl"]
fn a_person_logs_in_once_and_the_token_is_renewed_and_kept_encrypted() {
    let web = Websites::start();
    let (provider, site) = site(json!({"url": format!("{}/mcp", web.plain)}));
    run(&site, &web, "").noted("checkrein mcp login far");

    let mut login = site.checkrein(&["mcp", "login", "far", "-c", "../c.yaml"]).spawn().unwrap();
    let mut said = BufReader::new(login.stderr.take().unwrap()).lines().map(Result::unwrap);
    let lines = Vec::from_iter(said.by_ref().take(2));
    assert!(lines.len() == 2 && lines[1].starts_with(&web.plain), "{lines:?}");
    finish(site.program("curl").args(["-sSL", &lines[1]]), "");
    assert_eq!(
        (said.next().as_deref(), login.wait().unwrap().code()),
        (Some("Logged in."), Some(0))
    );

    let ran = run(&site, &web, "");
    assert!(
        provider.requests().pop().unwrap().to_string().contains("You came with Bearer [secret]"),
        "{}",
        ran.stderr
    );
    let search = finish(site.program("grep").args(["-rla", "r3fresh", "../home"]), "");
    assert_eq!(search.stdout, "");
    site.command(&["mcp", "logout", "far", "-c", "../c.yaml"]).noted("Logged out.");
    run(&site, &web, "").noted("checkrein mcp login far");
}
