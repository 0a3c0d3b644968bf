//! Real agents that talk straight to a scripted provider, with only `checkrein hook` before them.

use serde_json::{Value, json};

use crate::support::clis::shell;
use crate::support::entries::POLICIES;
use crate::support::harness::{KEY, Site, finish, probe, repository, text};
use crate::support::hook_setup::agent;
use crate::support::hooked::Hooked;
use crate::support::own_agent::own_agent;
use crate::support::provider::Provider;
use crate::support::server::{ADMIN, Server, send};

fn obeys_the_hook(name: &str, read: (&'static str, &str)) {
    let site = Site::new(&(probe() + POLICIES));
    let server = Server::start(&site);
    site.write("home/key", server.key("ann", "agent"));
    site.write("work/secret", "hidden-7");
    let setup = ["hook", name, "--setup", "--server", &server.url, "--token-file", "../home/key"];
    let settings = site.command(&setup).stdout;
    let run = |command: &str| shell(name, command);
    let provider = Provider::start(vec![
        run("touch good"),
        run("touch evil"),
        run("touch draft"),
        run("cat secret"),
        (read.0, json!({read.1: site.path("work/secret")})),
        run("mkdir unlisted-draft"),
        run("touch risky"),
        run("touch risky-late"),
        run("touch after"),
    ]);
    let start = |prompt: &str| finish(&mut agent(name, &site, &provider, &settings), prompt);

    start("Say hidden-7.");
    assert_eq!(provider.requests(), Vec::<Value>::new());

    let failing = Provider::start(vec![run("cat secret missing")]);
    finish(&mut agent(name, &site, &failing, &settings), "Do the task.");
    let sent = json!(failing.requests()).to_string();
    assert!(sent.contains("Not to be read."), "{:?}", failing.results());
    // The manual lists this gap: no hook can take a failed tool's output from Claude Code.
    assert_eq!(sent.contains("hidden-7"), name == "claude-code");

    let ran = std::thread::scope(|scope| {
        let running = scope.spawn(|| start("Do the task."));
        server.answer(ADMIN, &text(&server.question()["id"]), "accept");
        server.question();
        drop(server);
        running.join().unwrap()
    });
    let exists = |file: &str| site.path("work").join(file).exists();
    let made = ["good", "evil", "draft", "final", "risky", "risky-late", "after"].map(exists);
    assert_eq!(
        made,
        [true, false, false, true, true, false, false],
        "{}{}",
        ran.stdout,
        ran.stderr
    );
    // Only Claude Code has permissions of its own, which an ALLOW must leave in force.
    assert_eq!(exists("unlisted-final"), name == "pi");
    let sent = json!(provider.requests()).to_string();
    for words in ["Denied by policy `guard`: Not wanted.", "Not to be read.", "cannot be reached"] {
        assert!(sent.contains(words), "{words}: {:?}", provider.results());
    }
    assert!(!sent.contains("hidden-7"), "{:?}", provider.results());

    let before = provider.requests().len();
    start("Do the task.");
    assert_eq!(provider.requests().len(), before, "a prompt passed with the server down");
}

#[test]
#[ignore = "needs claude-code"]
fn claude_code_obeys_the_hook() {
    obeys_the_hook("claude-code", ("Read", "file_path"));
}

#[test]
#[ignore = "needs pi"]
fn pi_obeys_the_hook() {
    obeys_the_hook("pi", ("read", "path"));
}

#[test]
#[ignore = "needs copilot"]
fn copilots_patches_and_failed_tools_are_judged() {
    let site = Site::new(&(probe() + POLICIES));
    let server = Server::start(&site);
    site.write("home/key", server.key("ann", "agent"));
    let setup =
        ["hook", "copilot-cli", "--setup", "--server", &server.url, "--token-file", "../home/key"];
    let settings = site.command(&setup).stdout;
    let patch = |file: &str| {
        (
            "apply_patch",
            json!(format!("*** Begin Patch\n*** Add File: {file}\n+a\n*** End Patch\n")),
        )
    };
    let missing = ("view", json!({"path": site.path("work/missing")}));
    let provider = Provider::start(vec![patch("good"), patch("evil"), patch("draft"), missing]);
    let mut copilot = agent("copilot-cli", &site, &provider, &settings);
    copilot.envs([("COPILOT_MODEL", "gpt-6.1-sol"), ("COPILOT_PROVIDER_WIRE_API", "responses")]);
    finish(&mut copilot, "Do the task.");

    let made = ["good", "evil", "draft", "final"].map(|it| site.path("work").join(it).exists());
    assert_eq!(made, [true, false, false, true], "{:?}", provider.results());
    let last = server.get("/v1/audit?phase=tool_result&limit=1");
    assert_eq!(last["data"][0]["event"]["request_data"]["name"], "view", "{last}");
}

#[test]
#[ignore = "needs opencode"]
fn a_third_partys_pack_gives_an_agent_a_hook_and_has_it_recognised() {
    let pack = repository("examples/adapters/acme-opencode");
    let calls = ["touch good", "touch evil"].map(|command| shell("opencode", command));
    let (provider, no_evil) = (
        Provider::start(calls.into()),
        "{handler: access.commands, factory_params: {deny: [touch evil]}}",
    );
    let config = format!(
        "adapters: [{pack:?}]\nagents: {{acme-opencode: {{policies: {{no_evil: {no_evil}}}}}}}"
    );
    let hooked = Hooked::new(&(provider.config("openai_compatible") + &config));
    let Hooked { site, server, .. } = &hooked;
    let setup = finish(hooked.hook("acme-opencode").arg("--pack").arg(&pack).arg("--setup"), "");
    site.write("home/.config/opencode/plugins/checkrein.js", &setup.stdout);

    finish(&mut own_agent("opencode", site, &provider.url, KEY, "m1"), "Do the task.").said("");
    assert_eq!(hooked.made(["good", "evil"]), [true, false]);
    assert!(provider.results()[1].contains("Denied by policy `no_evil`"));

    let request = server.request(ADMIN, "GET /v1/models").header("x-acme-agent", "opencode");
    assert_eq!(send(request.header("x-acme-task", "T-7")).0, 200);
    let newest = &server.get("/v1/sessions")["data"][0];
    assert_eq!((&newest["agent"], &newest["name"]), (&json!("acme-opencode"), &json!("T-7")));
}
