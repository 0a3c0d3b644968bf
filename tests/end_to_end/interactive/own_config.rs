//! The user's own configuration, and the agent that is chosen when it names none.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::harness::{KEY, Ran, Site, finish};

const FILE: &str = "home/.config/checkrein/config.yaml";

/// Runs a command on a machine that has only these programs, and a key.
fn on_machine(site: &Site, programs: &[&str], args: &[&str]) -> Ran {
    for program in programs {
        let path = format!("bin/{program}");
        site.write(&path, "#!/bin/sh\n");
        fs::set_permissions(site.path(&path), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = site.checkrein(args);
    command
        .env("PATH", site.path("bin"))
        .env("ANTHROPIC_API_KEY", KEY)
        .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:1");
    finish(&mut command, "")
}

#[test]
fn init_writes_what_it_finds_and_commands_then_read_it() {
    let site = Site::new("");
    on_machine(&site, &["pi"], &["init"]).said("");
    let written = site.read(FILE).unwrap();
    assert!(
        written.contains("default: pi")
            && written.contains("ANTHROPIC_API_KEY")
            && !written.contains(KEY)
    );
    site.command(&["init"]).refused("already there");
    site.command(&["check"]).said("The agent is pi").said("irreversible");
    site.command(&["check", "-c", "../c.yaml"]).said("server level: none");

    // Each example is a comment that goes on with a key.
    let is_example =
        |line: &str| line.trim_start_matches([' ', '#']).split(' ').next().unwrap().ends_with(':');
    let lines = written.lines().map(|line| {
        if is_example(line) {
            line.replacen("# ", "", line.trim().starts_with('#').into())
        } else {
            line.into()
        }
    });
    site.write(FILE, Vec::from_iter(lines).join("\n"));
    site.command(&["check"]).said("cap: cost.cost_budget").said("packages.example.com");
}

#[test]
fn with_no_agent_named_the_only_one_installed_is_used() {
    let site = Site::new("");
    let needed = |programs| {
        let report = on_machine(&site, programs, &["doctor", "--json"]).lines().remove(0);
        let mut checks = report["findings"].as_array().unwrap().iter();
        checks.find(|it| it["area"] == "agent" && it["needed"] == true).unwrap()["name"].clone()
    };
    assert_eq!(needed(&["claude"]), "claude-code");
    assert!(on_machine(&site, &[], &["run", "hi"]).stderr.contains("agent      claude-code"));
    assert_eq!(needed(&["pi"]), "kilo");
    on_machine(&site, &[], &["run", "hi"]).refused("installed: claude-code, pi");
    assert_eq!(needed(&["kilo"]), "kilo");
}
