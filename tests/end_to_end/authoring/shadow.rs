//! From shadow mode to force: `policy push --shadow`, `policy shadow` and `policy enforce`.

use serde_json::json;

use crate::support::harness::{Site, eventually, repository};
use crate::support::server::Server;

#[test]
fn a_pushed_policy_is_watched_enforced_and_removed() {
    let (site, module) = (Site::new(""), repository("tests/guests/probe.wasm"));
    let server = Server::start(&site);
    let policy = |args: &[&str]| server.cli(&site, &[&["policy"], args].concat());
    let push = |more: &[&str]| policy(&[&["push", module.to_str().unwrap()], more].concat());
    push(&["--shadow"]).refused("Give --handler");
    policy(&["shadow"]).said("No policy in shadow mode");
    let params = "{rules: [{when: rm, verdict: deny, reason: \"No\\e[2J rm.\"}]}";
    push(&["--shadow", "--handler", "test.tool_puppet", "--params", params])
        .said("is in shadow mode");
    push(&["--handler", "test.tool_puppet"]).said("is in shadow mode");

    let (session, _) = server.session(json!({}));
    for command in ["ls", "rm a", "rm b"] {
        assert_eq!(server.shell(&session, command)["decision"], "ALLOW");
    }
    let report = policy(&["shadow", "--examples", "1"]);
    report
        .said("test.tool_puppet would have objected to 2 of 3 events.")
        .said("Bash rm a\n      No\\u{1b}[2J rm.\n  and 1 more");
    site.policy(&["shadow", "--examples", "1"]).said(&report.stdout);
    policy(&["shadow", "--since", "2999-01-01"]).said("No policy in shadow mode");

    policy(&["enforce", "test.tool_pupet"]).refused("test.tool_puppet");
    policy(&["enforce", "test.tool_puppet"]).said("is in force");
    assert_eq!(server.shell(&session, "rm c")["decision"], "DENY");

    policy(&["remove", "test.tool_puppet"]).said("is removed");
    assert_eq!(server.shell(&session, "rm d")["decision"], "ALLOW");
    policy(&["remove", "test.tool_puppet"]).refused("has no policy");
}

#[test]
fn enforcing_in_a_file_changes_one_word() {
    let config = "# shadow first\r\npolicies:\r\n  a: {handler: safety.ask_on_os_tools, mode: shadow}\r\n  shadow: {handler: safety.ask_on_os_tools, mode: 'shadow'} # shadow\r\n";
    let site = Site::new(config);
    let server = Server::start(&site);
    server.cli(&site, &["policy", "enforce", "shadow"]).refused("Give that file with -c");
    server.cli(&site, &["policy", "remove", "shadow"]).refused("Take it out of that file");
    site.policy(&["enforce", "b", "-c", "../c.yaml"]).refused("has no policy `b`");
    site.policy(&["enforce", "shadow", "-c", "../c.yaml"]).said("is enforced");
    assert_eq!(site.read("c.yaml").unwrap(), config.replace("'shadow'", "'enforce'"));
    let (session, _) = server.session(json!({}));
    eventually(|| (server.shell(&session, "ls")["policy"] == "shadow").then_some(()));
}

#[test]
fn a_push_that_is_refused_loads_nothing_and_shadow_mode_never_touches_a_live_guard() {
    let (site, modules) = (
        Site::new(""),
        [1, 2].map(|version| repository(&format!("tests/guests/tally-{version}.wasm"))),
    );
    let server = Server::start(&site);
    let push = |at: usize, more: &[&str]| {
        server.cli(&site, &[&["policy", "push", modules[at].to_str().unwrap()], more].concat())
    };
    push(0, &["--attach"]).said("is in force");
    push(1, &["--shadow"]).refused("would run the new code at once");
    assert!(push(1, &["--params", "{bogus: 1}"]).stderr.contains("bogus"));
    assert_eq!(server.get("/v1/modules")["data"].as_array().unwrap().len(), 1);
    push(1, &[]).said("`test.tally` is in force on the server");
}
