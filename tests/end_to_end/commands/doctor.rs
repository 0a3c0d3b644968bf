//! `checkrein doctor`.

use serde_json::Value;

use crate::support::harness::{KEY, Ran, Site, finish};
use crate::support::provider::Provider;

/// Whether the thing was found, and what is said of it.
fn finding(ran: &Ran, area: &str, name: &str) -> (bool, String) {
    let report: Value = serde_json::from_str(&ran.stdout).expect(&ran.stderr);
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|it| it["area"] == area && it["name"] == name).expect(&ran.stdout);
    (found["ok"] == true, found["detail"].as_str().unwrap().into())
}

#[track_caller]
pub fn assert_findings(ran: &Ran, status: i32, expected: &[(&str, &str, bool, &str)]) {
    assert_eq!(ran.status, Some(status), "{}{}", ran.stdout, ran.stderr);
    for (area, name, ok, words) in expected {
        let (found, detail) = finding(ran, area, name);
        assert!(found == *ok && detail.contains(words), "{area} {name}: {detail}");
    }
}

#[test]
fn on_a_bare_machine_each_lack_comes_with_its_remedy() {
    let site = Site::new("");
    let ran = finish(site.checkrein(&["doctor", "--json"]).env("PATH", site.path("home")), "");
    let expected = [
        ("engine", "docker", false, "Start it"),
        ("engine", "podman", false, "Start it"),
        ("sandbox", "chosen", true, "native"),
        ("agent", "kilo", false, "npm install"),
        ("agent", "builtin", true, ""),
        ("provider", "any", false, "Set ANTHROPIC_API_KEY"),
    ];
    assert_findings(&ran, 1, &expected);
}

#[test]
fn a_provider_is_judged_by_its_key_and_is_not_contacted() {
    let provider = Provider::start(vec![]);
    let site = Site::new(&(provider.config("anthropic") + "agent: {default: builtin}"));
    let ran = site.invoke("doctor", &[], "");
    assert!(ran.status == Some(0) && ran.stdout.contains("A run can start"), "{}", ran.stdout);
    assert!(ran.stdout.contains("its key is in MAIN_KEY") && !ran.stdout.contains(KEY));

    let mut keyless = site.checkrein(&["doctor", "-c", "../c.yaml", "--json"]);
    let ran = finish(keyless.env_remove("MAIN_KEY"), "");
    assert_findings(&ran, 1, &[("model", "chosen", false, "MAIN_KEY")]);
    assert_eq!(provider.requests().len(), 0);
}

#[test]
#[ignore = "needs Docker and Podman, from .ci/engines"]
fn agents_are_looked_for_in_the_image() {
    let provider = Provider::start(vec![]);
    let agent = "agent: {default: claude-code, sandbox: {image: checkrein-test-agent}}";
    let site = Site::new(&(provider.config("anthropic") + agent));
    ["docker", "podman"].iter().for_each(|engine| site.offer(engine));
    let expected = [
        ("engine", "podman", true, "podman.sock"),
        ("image", "docker", true, "checkrein-test-agent"),
        ("image", "podman", false, "podman build -t"),
        ("sandbox", "chosen", true, "docker"),
        ("agent", "claude-code", true, "/bin/claude in checkrein-test-agent"),
        ("agent", "pi", false, "add it to the image"),
    ];
    assert_findings(&site.invoke("doctor", &["--json"], ""), 0, &expected);
}

#[test]
fn a_writable_path_that_would_fail_the_run_must_be_mended() {
    let provider = Provider::start(vec![]);
    let agent = "agent: {default: builtin, sandbox: {workspace: read-write, write_paths: [lib]}}";
    let site = Site::new(&(provider.config("anthropic") + agent));
    assert_findings(
        &site.invoke("doctor", &["--json"], ""),
        1,
        &[("sandbox", "write_paths", false, "Create it")],
    );
    site.write("work/lib/a", "");
    site.invoke("doctor", &[], "").said("A run can start");
}
