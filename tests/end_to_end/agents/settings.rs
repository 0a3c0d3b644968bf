//! The keys of `agent` that say how it works.

use serde_json::json;

use crate::support::builtin_agent::{builtin, calls, runs, says, scripted, shell};
use crate::support::harness::{Site, assert_says};
use crate::support::provider::Provider;

const WORKPLACE: &str = "  language: 简体中文
  timezone: Asia/Tokyo
  working_dir: elsewhere
  shell: {program: /bin/sh, timeout_seconds: 1}
";

#[test]
fn the_language_zone_folder_and_shell_reach_the_agent() {
    let patient = ("shell", json!({"command": "sleep 1.5; echo waited", "timeout_seconds": 60}));
    let (provider, site) =
        builtin(vec![shell("echo $0 $TZ $PWD"), shell("sleep 600"), patient], WORKPLACE);
    site.write("elsewhere/a", "");
    site.run(&[]).ended(0, "completed");
    let system = provider.requests()[0]["messages"][0].to_string();
    assert!(
        system.contains("简体中文") && system.contains("Asia/Tokyo, where today is 20"),
        "{system}"
    );
    let results = provider.results();
    assert!(
        results[0].contains("/bin/sh Asia/Tokyo /") && results[0].contains("/elsewhere"),
        "{results:?}"
    );
    assert!(
        results[1].contains("killed after 1 s") && results[2].contains("waited"),
        "{results:?}"
    );
}

#[test]
#[ignore = "needs claude-code, kilo, opencode and bubblewrap"]
fn they_reach_real_agents_too() {
    for (agent, tool) in [("claude-code", "Bash"), ("kilo", "bash"), ("opencode", "bash")] {
        let call = |command| (tool, json!({"command": command, "description": "a step"}));
        let provider = Provider::start(vec![
            call("echo $TZ"),
            call("timeout 15 tail -f /dev/null; echo $((6 * 7))nd"),
        ]);
        let settings =
            WORKPLACE.replace("/bin/sh", "/bin/bash").replace("seconds: 1", "seconds: 5");
        let site = Site::new(&format!("{}agent:\n{settings}", provider.config("anthropic")));
        site.write("elsewhere/a", "");
        site.run(&["--agent", agent]).ended(0, "completed");
        let results = provider.results();
        assert!(
            results[0].contains("Asia/Tokyo") && !results[1].contains("42nd"),
            "{agent}: {results:?}"
        );
        assert!(provider.requests().last().unwrap().to_string().contains("简体中文"), "{agent}");
    }
}

#[test]
fn a_bad_setting_names_its_remedy() {
    for (setting, words) in [
        ("timezone: asia/tokyo", "`Asia/Tokyo`"),
        ("timezone: Mars", "IANA"),
        ("working_dir: nowhere", "not a folder"),
        ("shell: {program: bash}", "absolute path"),
        ("memory: remelight", "files"),
        ("shell: {timeout_seconds: 0}", "timeout_seconds"),
    ] {
        Site::new(&format!("agent: {{{setting}}}")).invoke("check", &[], "").refused(words);
    }
    let summary = scripted(&[], "  shell: {program: /bin/true}").run(&[]).ended(1, "failed");
    assert_says(&summary, "agent.shell.program");
}

#[test]
fn memory_is_kept_for_each_workspace() {
    let site = scripted(&[], "  memory: files");
    let folder = site.path("home/.local/share/checkrein/memory/*");
    let note = runs(&format!("cd {} && echo Use tabs. > MEMORY.md", folder.display()));
    site.write("replies.yaml", json!({"replies": [note, says("Noted.")]}).to_string());
    site.run(&[]).ended(0, "completed");

    site.write("replies.yaml", json!({"replies": [says("Hello.")]}).to_string());
    site.write("other/a", "");
    for dir in [".", "../other"] {
        site.run(&["--dir", dir]).ended(0, "completed");
    }
    let systems = site.events("request").into_iter().filter(|it| it.contains("MEMORY.md"));
    assert_eq!(
        systems.map(|it| it.contains("Use tabs.")).collect::<Vec<_>>(),
        [false, true, false]
    );
}

#[test]
fn a_session_gets_one_title() {
    let site = scripted(
        &[says("<think>Hm.</think>\n\"Mend the build.\"\nMore."), runs("true"), says("Done.")],
        "  auto_title: true",
    );
    assert_eq!(site.run(&[]).ended(0, "completed")["answer"], "Done.");
    let listed = site.command(&["sessions", "--json"]).lines();
    assert_eq!(listed[0]["title"], "Mend the build");
}

#[test]
#[ignore = "needs ast-grep"]
fn enhanced_coding_searches_by_structure() {
    let search = |pattern, path| {
        calls("ast_search", json!({"pattern": pattern, "language": "rust", "path": path}))
    };
    let replies =
        [search("add($A, 2)", "."), search("add($A, 4)", "."), search("a", "gone"), says("Found.")];
    let site = scripted(&replies, "  enhanced_coding: true");
    site.write("work/a.rs", "// add(0, 2)\nfn main() { add(1,\n 2); add(1, 3); }\n");
    site.write("work/sgconfig.yml", "not: [valid");
    site.run(&[]).ended(0, "completed");
    let results = site.events("tool_result");
    assert!(results[0].contains("a.rs:2:") && !results[0].contains("add(0"), "{results:?}");
    assert!(
        results[1].contains("(no match)") && results[2].contains("there is no gone"),
        "{results:?}"
    );
}
