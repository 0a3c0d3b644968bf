//! A server's configuration, changed while it runs.

use std::fs;
use std::os::unix::fs::symlink;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::entries::limit;
use crate::support::harness::{Site, eventually, text};
use crate::support::server::{ADMIN, Server, names};
use crate::support::uploads::tally;

fn asking(name: &str) -> String {
    format!("policies: {{{name}: {{handler: safety.ask_on_os_tools}}}}\n")
}

fn await_policy(server: &Server, session: &str, name: &str) {
    eventually(|| (server.shell(session, "ls")["policy"] == name).then_some(()));
}

fn await_error(server: &Server, words: &str) {
    eventually(|| server.get("/v1/config")["error"].as_str()?.contains(words).then_some(()));
    server.logged(words);
}

#[test]
fn each_way_of_saving_the_file_is_noticed() {
    let site = Site::new(&asking("first"));
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    let replace = |from, to| fs::rename(site.path(from), site.path(to)).unwrap();

    site.write("c.yaml", asking("in_place"));
    await_policy(&server, &session, "in_place");
    site.write("c.yaml~", asking("renamed"));
    replace("c.yaml~", "c.yaml");
    await_policy(&server, &session, "renamed");

    // As Kubernetes mounts a ConfigMap: a link through a link to a folder, of which the second moves.
    ["one", "two"].iter().for_each(|name| site.write(&format!("{name}/c.yaml"), asking(name)));
    let link = |target, name| {
        symlink(target, site.path("link")).unwrap();
        replace("link", name);
    };
    link("one", "..data");
    link("..data/c.yaml", "c.yaml");
    await_policy(&server, &session, "one");
    link("two", "..data");
    await_policy(&server, &session, "two");
}

#[test]
fn a_bad_file_changes_nothing_until_it_is_mended() {
    let site = Site::new(&asking("first"));
    let server = Server::start(&site);
    let (session, _) = server.session(json!({}));
    server.ok(ADMIN, "POST /v1/policies", limit("added", 100));
    for (config, words) in [
        ("", "is empty"),
        ("polices: {}", "c.yaml:1:"),
        ("# Rules of the team\n", "is empty"),
        (&asking("added"), "already a policy named `added`"),
        ("policy_modules: [later.wasm]\npolicies: {tally: {handler: test.tally}}", "later.wasm"),
    ] {
        site.write("c.yaml", config);
        await_error(&server, words);
        assert_eq!(names(&server.get("/v1/policies")["data"]), ["first", "added"]);
        assert_eq!(server.shell(&session, "ls")["policy"], "first");
    }
    site.write("later.wasm", tally(1));
    await_policy(&server, &session, "tally");
    let actions = "SELECT DISTINCT event ->> 'action' FROM audit WHERE event ->> 'action' LIKE 'config.%' ORDER BY 1";
    assert_eq!(site.query(actions), ["config.refused", "config.reloaded"]);
}

#[test]
fn sighup_reloads_and_does_not_end_the_server() {
    let site = Site::new("{}");
    let server = Server::start(&site);
    server.signal(Signal::HUP);
    let status =
        eventually(|| Some(server.get("/v1/config")).filter(|status| status["loads"] == 2));
    assert_eq!(status["trigger"], "signal");
}

#[test]
fn providers_are_reloaded_and_an_unchanged_one_carries_on() {
    let llm =
        |file: &str| format!("llm: {{providers: [{{id: s, kind: script, script: {file}}}]}}\n");
    let site = Site::new(&llm("a.yaml"));
    site.write("a.yaml", "replies: [{text: one}, {text: two}]");
    site.write("b.yaml", "replies: [{text: other}]");
    let server = Server::start(&site);
    for (config, reply, needs_restart) in [
        (llm("a.yaml"), "one", json!([])),
        (llm("a.yaml") + "store: {sync: true}", "two", json!(["store"])),
        (llm("b.yaml"), "other", json!([])),
    ] {
        site.write("c.yaml", config);
        assert_eq!(
            server.ok(ADMIN, "POST /v1/config/reload", Value::Null)["needs_restart"],
            needs_restart
        );
        let body = json!({"model": "m", "messages": [{"role": "user", "content": reply}]});
        let answer = server.ok(ADMIN, "POST /v1/chat/completions", body);
        assert_eq!(text(&answer["choices"][0]["message"]["content"]), reply);
    }
}
