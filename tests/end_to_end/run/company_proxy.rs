//! Work behind a company's proxy, which logs people in and ends TLS with an authority of its own.

use crate::support::builtin_agent::{builtin, shell};
use crate::support::certificate::certify_for;
use crate::support::harness::{Ran, Site, finish};
use crate::support::loopback::down;
use crate::support::provider::Provider;
use crate::support::proxy::Proxy;
use crate::support::server::Server;

/// An address that is kept for documentation. Only the proxy is asked for it.
const FAR: &str = "203.0.113.9";
/// The login `dev:hunter2`.
const LOGIN: &str = "ZGV2Omh1bnRlcjI=";

/// A server that speaks TLS as [`FAR`], with the certificate `far.crt`.
fn far_server() -> (Site, Server, Proxy) {
    let site = Site::new("server: {tls: {cert_file: far.crt, key_file: far.key}}");
    drop(certify_for(&site, "far", FAR));
    let server = Server::start(&site);
    let proxy = Proxy::start(server.url.rsplit('/').next().unwrap().into());
    (site, server, proxy)
}

fn run(site: &Site, variables: &[(&str, &str)]) -> Ran {
    let mut command = site.checkrein(&["run", "-c", "../c.yaml", "--json", "Do the task."]);
    finish(command.envs(variables.iter().copied()), "")
}

#[test]
#[ignore = "needs curl, git, python3, openssl and bubblewrap"]
fn the_sandboxs_programs_go_through_it_and_trust_its_authority_but_never_see_a_secret() {
    let (far, _server, proxy) = far_server();
    let calls = [
        format!("curl -sS -w 'status %{{http_code}}' https://{FAR}/healthz"),
        format!(
            "python3 -c 'from urllib.request import *; print(\"status\", urlopen(\"https://{FAR}/healthz\").status)'"
        ),
        format!(
            "GIT_TRACE_CURL=1 GIT_TERMINAL_PROMPT=0 git ls-remote https://{FAR}/a.git 2>&1 | grep 'GET /a.git'"
        ),
        "env; grep -v '^[A-Za-z0-9+/=]*$' \"$SSL_CERT_FILE\" | sort -u".into(),
    ];
    let network = format!("  sandbox: {{network: {{mode: governed, allow: [{FAR}]}}}}\n");
    let (provider, site) = builtin(calls.iter().map(|call| shell(call)).collect(), &network);
    site.write("home/both.pem", far.read("far.key").unwrap() + &far.read("far.crt").unwrap());
    let both = site.path("home/both.pem");
    let variables = [
        ("HTTPS_PROXY", &*proxy.url),
        ("HTTP_PROXY", &proxy.url),
        ("NODE_EXTRA_CA_CERTS", both.to_str().unwrap()),
    ];
    run(&site, &variables).ended(0, "completed");

    let results = provider.results();
    for (result, words) in
        results.iter().zip(["status 200", "status 200", "GET /a.git", "END CERTIFICATE"])
    {
        assert!(result.contains(words), "{results:?}");
    }
    assert!(
        ["hunter2", LOGIN, "PRIVATE"].iter().all(|it| !results.concat().contains(it)),
        "{results:?}"
    );
    let heads = proxy.heads.lock().unwrap();
    let is_right =
        |head: &String| head.starts_with(&format!("CONNECT {FAR}:443 ")) && head.contains(LOGIN);
    assert!(heads.len() >= 3 && heads.iter().all(is_right), "{heads:?}");
}

#[test]
#[ignore = "needs openssl"]
fn providers_and_registries_go_through_it_and_trust_only_the_authority_that_is_named() {
    let (far, _server, proxy) = far_server();
    let provider = Provider::config_at(&format!("https://{FAR}"), "openai_compatible");
    let site = Site::new(&format!("{provider}agent: {{default: builtin}}"));
    let authority = far.path("far.crt");
    for (file, is_trusted) in [(authority.to_str().unwrap(), true), ("absent.crt", false)] {
        let variables = [("HTTPS_PROXY", &*proxy.url), ("REQUESTS_CA_BUNDLE", file)];
        let mut pull = site.checkrein(&["policy", "pull", &format!("oci://{FAR}/a/b:1")]);
        for ran in [run(&site, &variables), finish(pull.envs(variables), "")] {
            let said = ran.stdout + &ran.stderr;
            assert_eq!(said.contains("certificate"), !is_trusted, "{said}");
            assert!(!said.contains("hunter2"), "{said}");
        }
    }
    assert!(proxy.heads.lock().unwrap().len() >= 4);
}

#[test]
fn a_registry_on_loopback_is_never_asked_of_it() {
    let (registry, _socket) = down();
    let proxy = Proxy::start(String::new());
    let reference = format!("{}/a/b:1", registry.replace("http", "oci"));
    let site = Site::new("");
    let ran =
        finish(site.checkrein(&["policy", "pull", &reference]).env("HTTP_PROXY", &proxy.url), "");
    assert!(ran.status != Some(0) && proxy.heads.lock().unwrap().is_empty(), "{}", ran.stderr);
}
