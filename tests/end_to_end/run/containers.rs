//! Choosing a back end, and runs in real containers.

use std::process::Command;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::harness::{Site, engines, eventually, is_running};
use crate::support::provider::Provider;

/// The built-in agent, which runs `command` once under these `agent.sandbox` keys.
fn site(command: &str, sandbox: &str, offered: &[&str]) -> (Provider, Site) {
    let provider = Provider::start(vec![("shell", json!({"command": command}))]);
    let agent = format!("agent:\n  default: builtin\n  sandbox: {{{sandbox}}}\n");
    let site = Site::new(&(provider.config("openai_compatible") + &agent));
    offered.iter().for_each(|engine| site.offer(engine));
    (provider, site)
}

/// Whether the engine has a container, in any state, that mounts the site's workspace.
fn has_container(engine: &str, site: &Site) -> bool {
    let filter = format!("volume={}", site.path("work").display());
    let mut client = Command::new(engines().join("bin").join(engine));
    let output = client.args(["ps", "--all", "--quiet", "--filter", &filter]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    !output.stdout.is_empty()
}

#[test]
#[ignore = "needs Docker and Podman, from .ci/engines"]
fn the_first_engine_with_the_image_is_chosen_and_the_header_says_why() {
    let both = ["docker", "podman"].as_slice();
    for (sandbox, offered, header) in [
        ("image: checkrein-test", both, "docker (checkrein-test; the first engine that has"),
        ("image: checkrein-test", &["podman"], "podman (checkrein-test; the first engine that has"),
        ("image: checkrein-test, engine: podman", both, "podman (checkrein-test; the first"),
        ("image: checkrein-test, kind: podman", both, "podman (checkrein-test; as configured)"),
        (
            "image: checkrein-test, kind: docker_socket, socket: podman.sock",
            both,
            "podman (checkrein-test; as configured)",
        ),
        ("image: checkrein-test, kind: native", both, "(native; as configured)"),
        ("image: absent", &["docker"], "(native; docker lacks absent, podman does not answer)"),
    ] {
        let (_provider, site) = site("test -d /.checkrein; echo $? >inside", sandbox, offered);
        let ran = site.run(&["--write"]);
        ran.ended(0, "completed");
        assert!(ran.stderr.contains(header), "{sandbox}: {}", ran.stderr);
        let kind = if header.contains("native") { "native" } else { &header[..6] };
        assert_eq!(site.read("work/inside").unwrap() == "0\n", kind != "native", "{sandbox}");
        let told = site.query("SELECT event FROM audit WHERE event LIKE '%sys_agent_start%'");
        assert!(told[0].contains(&format!(r#""type":"{kind}""#)), "{told:?}");
    }
}

#[test]
fn a_named_kind_that_cannot_be_had_fails_the_run_and_nothing_starts() {
    for kind in ["docker", "podman", "docker_socket"] {
        let (provider, site) = site("touch ran", &format!("kind: {kind}"), &[]);
        let ran = site.run(&["--write"]);
        ran.failed("no engine answers");
        assert_eq!((site.read("work/ran"), provider.requests().len()), (None, 0));
    }
}

#[test]
fn reserved_kinds_and_bad_values_are_refused_by_name() {
    for (sandbox, words) in [
        ("kind: k8s_pod", "`k8s_pod` is reserved"),
        ("kind: firecracker", "`firecracker` is reserved"),
        ("image: a/../../info", "cannot name an image"),
        ("image: 'a?b'", "cannot name an image"),
        ("socket: 'tcp://engine.invalid'", "path of a Unix socket"),
        ("limits: {memory_mb: 0}", "memory_mb"),
        ("limits: {cpus: 0}", "cpus"),
        ("limits: {processes: 0}", "processes"),
    ] {
        let site = Site::new(&format!("agent: {{sandbox: {{{sandbox}}}}}"));
        site.invoke("check", &[], "").refused(words);
    }
}

#[test]
#[ignore = "needs Docker and Podman, from .ci/engines"]
fn no_container_outlives_a_signal_or_a_timeout() {
    for engine in ["docker", "podman"] {
        for (signal, status) in
            [(Some(Signal::INT), Some(130)), (Some(Signal::KILL), None), (None, Some(124))]
        {
            let sleep = format!("sleep 77{}", std::process::id());
            let command = format!("(setsid sh -c 'touch started; {sleep}' &); {sleep}");
            let sandbox = format!("kind: {engine}, image: checkrein-test");
            let (_provider, site) = site(&command, &sandbox, &[engine]);
            let seconds = if signal.is_some() { 600 } else { 5 };
            site.write("limit.yaml", format!("timeout_seconds: {seconds}"));
            site.write("tmp/.keep", "");
            let args =
                ["run", "-c", "../c.yaml", "--agent-config", "../limit.yaml", "--write", "go"];
            let mut run = site.checkrein(&args).env("TMPDIR", site.path("tmp")).spawn().unwrap();
            if let Some(signal) = signal {
                eventually(|| site.read("work/started"));
                assert!(has_container(engine, &site) && is_running(&sleep));
                kill_process(Pid::from_child(&run), signal).unwrap();
            }
            assert_eq!(run.wait().unwrap().code(), status, "{engine}");
            let is_gone = || !has_container(engine, &site) && !is_running(&sleep);
            // A host that was killed cannot wait for the engine, which notices by itself.
            if status.is_none() {
                eventually(|| is_gone().then_some(()));
            }
            assert!(is_gone(), "{engine}: {status:?}");
        }
    }
}
