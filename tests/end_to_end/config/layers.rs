//! The layers of the `agent` block, and a repository's own file.

use std::os::unix::fs::symlink;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::Site;

const OWN: &str = "work/.checkrein.yaml";

#[test]
fn check_shows_each_value_with_its_file_line_and_layer() {
    let site = Site::new(
        "agent:
  timeout_seconds: 1
  sandbox:
    network: {mode: governed, allow: [a.example]}
workspaces:
  defaults: {agent: {timeout_seconds: 2, ask_timeout: 2}}
  instances:
    web: {agent: {sandbox: {network: {allow: [b.example]}}}}
routes:
  review: {agent: {ask_timeout: 4, timeout_seconds: null}}
",
    );
    site.write(OWN, "agent:\n  default: pi\n");
    site.write("work/more.yaml", "sandbox: {hidden: [a]}");
    let layers = ["--workspace", "web", "--route", "review", "--agent-config", "more.yaml"];
    let ran = site.invoke("check", &layers, "");
    let shown: Vec<_> = ran.stdout.lines().filter_map(|it| it.strip_prefix("  agent.")).collect();
    let expected = [
        "ask_timeout: 4  (../c.yaml:10, route review)",
        r#"default: "pi"  (.checkrein.yaml:2, repository)"#,
        r#"sandbox.hidden: ["a"]  (more.yaml:1, --agent-config)"#,
        r#"sandbox.network.allow: ["b.example"]  (../c.yaml:8, workspace web)"#,
        r#"sandbox.network.mode: "governed"  (../c.yaml:4, global)"#,
        "timeout_seconds: 2  (../c.yaml:6, workspace defaults)",
    ];
    assert_eq!(shown, expected, "{}", ran.stderr);
    let ran = site.invoke("check", &["--agent", "builtin"], "");
    assert!(ran.stdout.contains(r#"agent.default: "builtin"  (--agent)"#), "{}", ran.stdout);
}

#[test]
fn a_repository_chooses_the_agent_and_nothing_else() {
    let (provider, site) = builtin(
        Vec::new(),
        "agents:\n  loose: {default: builtin}\n  pi: {sandbox: {workspace: read-write}}",
    );
    for (file, words) in [
        ("agent: {sandbox: {workspace: read-write}}", ":1: `agent.sandbox` is refused"),
        ("agent: {default: pi}\npolicies: {}", ":2: `policies` is refused"),
        ("agent: {default: loose}", "there is no agent `loose`"),
        ("agent: {default: pi}", "whether `agents.pi` applies"),
        ("agent: pi", "not a map"),
    ] {
        site.write(OWN, file);
        site.run(&[]).refused(words);
    }
    site.write(OWN, "agent: {default: native-llm}");
    site.run(&[]).ended(0, "completed");
    assert!(provider.requests()[0].get("tools").is_none());

    std::fs::rename(site.path(OWN), site.path("outside.yaml")).unwrap();
    symlink("../outside.yaml", site.path(OWN)).unwrap();
    site.run(&[]).refused("this is a link");
}

#[test]
fn a_repository_cannot_shed_the_terms_of_the_usual_agent() {
    let site = Site::new("agents: {kilo: {timeout_seconds: 5}}");
    site.write(OWN, "agent: {default: pi}");
    site.invoke("check", &[], "").refused("whether `agents.kilo` applies");
}

#[test]
fn slips_in_the_sandboxs_lists_are_refused() {
    for (block, words) in [
        ("write_paths: [../up]", "leaves the workspace"),
        ("hidden: ['!a']", "is not a glob"),
        ("commands: [git status]", "is not a program"),
        ("skills: nowhere", "is not a folder"),
        ("network: {allow: ['*']}", "is not a host"),
        ("network: {allow: ['https://a.example']}", "is not a host"),
        ("network: {private: [a.example]}", "is not an address"),
    ] {
        Site::new(&format!("agent: {{sandbox: {{{block}}}}}"))
            .invoke("check", &[], "")
            .refused(words);
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn the_sandboxs_lists_hold_in_a_run() {
    let script = "echo >src/a; echo >b; cat .env notes ~/.agents/skills/a; ls";
    let lists = "  sandbox: {write_paths: [src], hidden: [notes], skills: skills, commands: []}";
    let (provider, site) = builtin(vec![shell(script)], lists);
    site.write("skills/a", "a skill");
    site.run(&["--write"]).refused("write_paths");
    for (path, text) in [("work/src/a", "old"), ("work/.env", "hush"), ("work/notes", "hush")] {
        site.write(path, text);
    }
    site.run(&["--write"]).ended(0, "completed");
    assert_eq!((site.read("work/src/a").as_deref(), site.read("work/b")), (Some("\n"), None));
    let result = &provider.results()[0];
    assert!(result.contains("a skill") && result.contains("ls: Permission denied"), "{result}");
    assert!(!result.contains("hush"), "{result}");
}
