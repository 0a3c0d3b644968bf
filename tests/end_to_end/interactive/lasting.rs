//! What comes along into the sandbox, and what lasts between runs.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::{Site, assert_says};
use crate::support::screen::Screen;
use crate::support::shell_agent::shell_agent;

fn run(site: &Site, options: &[&str], script: &str) -> String {
    let (status, session) =
        Screen::start(site, &[&["sh"], options, &["--", "-c", script]].concat()).end();
    assert_eq!(status, Some(0), "{script}");
    session
}

#[test]
#[ignore = "needs setsid and bubblewrap"]
fn the_users_settings_come_along_without_credentials_and_cannot_be_changed() {
    let (_provider, site) = shell_agent("");
    let settings = "\u{feff}{\r\n// Mine.\r\n\"theme\": \"dark\", \"keys\": \"vim\", \"apiKey\": \"hunter2\",}";
    for (file, text) in [
        (".sh/settings.json", settings),
        (".sh/skills/a/SKILL.md", "a"),
        (".sh/skills/a/.env", "hunter2"),
        ("dotfiles/b/SKILL.md", "b"),
        ("diary", "hunter2"),
        (".sh/skills/auth.json", "hunter2"),
    ] {
        site.write(&format!("home/{file}"), text);
    }
    symlink(site.path("home/dotfiles/b"), site.path("home/.sh/skills/b")).unwrap();
    symlink(site.path("home/diary"), site.path("home/dotfiles/b/planted")).unwrap();
    run(
        &site,
        &[],
        "cat ~/.sh/skills/*/* ~/.sh/settings.json > seen; echo changed | tee ~/.sh/skills/b/SKILL.md ~/.sh/settings.json; ! grep -R hunter2 ~/.sh",
    );
    assert_eq!(site.read("work/seen").unwrap(), r#"ab{"theme":"fixed","keys":"vim"}"#);
    assert_eq!(
        (
            site.read("home/.sh/settings.json").unwrap(),
            site.read("home/dotfiles/b/SKILL.md").unwrap()
        ),
        (settings.into(), "b".into())
    );
}

#[test]
#[ignore = "needs setsid and bubblewrap"]
fn caches_and_conversations_last_in_one_project_and_nothing_else_does() {
    let (_provider, site) = shell_agent("");
    site.write("other/file", "");
    let files = "~/.cache/a ~/.npm/a ~/.sh/chats/a";
    run(&site, &[], &format!("touch {files} ~/.profile"));
    run(&site, &[], &format!("ls {files} && ! ls ~/.profile"));
    run(&site, &["--dir", "../other"], &format!("test -z \"$(ls {files} 2>/dev/null)\""));
    assert!(!site.path("home/.npm").exists() && !site.path("home/.cache/a").exists());
}

#[test]
#[ignore = "needs setsid and curl"]
fn a_conversation_gets_its_own_session_back_but_only_at_the_start() {
    let (_provider, site) = shell_agent(
        "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}}",
    );
    let is_denied = || site.read("work/reply").unwrap().contains("policy_denied");
    let (first, second) = (run(&site, &[], "sh say a one"), run(&site, &[], "sh say b two"));
    assert!(first != second && !is_denied());
    assert!(
        run(&site, &["--continue"], "true") == second
            && run(&site, &[], "sh say c one") == first
            && is_denied()
    );
    let third = run(&site, &[], "sh say d three; sh say e two");
    assert!(third != second && third != first);
    assert_eq!(run(&site, &[], "sh say f two"), third);

    // A second terminal cannot have the session, and does not take the conversation from it.
    let open = Screen::start(&site, &["sh", "--", "-c", "sh say g one; read line"]);
    open.until("replied to g");
    assert_ne!(run(&site, &[], "sh say h one"), first);
    open.press("\r");
    assert!(open.end().1 == first && run(&site, &[], "sh say i one") == first);
    assert!(site.query("SELECT id FROM sessions WHERE ended_ms IS NULL").is_empty());
}

#[test]
fn a_run_continues_with_its_conversation_state_spend_and_masked_values() {
    let policies = "policies:
  mask: {handler: pii.mask}
  calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}";
    let (provider, site) = builtin(vec![shell("true")], policies);
    let run = |args: &[&str]| site.invoke("run", &[&["--json"], args].concat(), "");
    run(&["--continue", "Go on."]).refused("no earlier run");
    let first = run(&["Write to ann@corp.io."]).ended(0, "completed");
    let second =
        run(&["--continue", "Again to bob@corp.io and ann@corp.io."]).ended(0, "completed");
    assert_eq!(
        json!([second["session"], second["actions"]["deny"], second["cost_usd"]]),
        json!([first["session"], 1, 0.006])
    );

    let requests: Vec<_> = provider.requests().iter().map(|it| it.to_string()).collect();
    let placeholder =
        requests[0].split("Write to ").nth(1).unwrap().split_inclusive(']').next().unwrap();
    assert!(
        requests[2].matches(placeholder).count() == 2
            && requests[2].contains("All done.")
            && !requests[2].contains("corp.io"),
        "{}",
        requests[2]
    );
    assert_ne!(run(&["Anew."]).ended(0, "completed")["session"], first["session"]);
    let search = crate::support::harness::finish(
        site.program("grep").args(["-r", "ann@corp.io", "../home"]),
        "",
    );
    assert_eq!(search.status, Some(1), "{}", search.stdout);
}

#[test]
fn a_resumed_mission_keeps_its_budget() {
    let budget = "policies: {calls: {handler: safety.max_tool_calls_per_session, factory_params: {limit: 1}}}";
    let (_provider, site) = builtin(vec![shell("echo >> made")], budget);
    site.write("stories.yaml", "stories: [{title: One, criteria: [It is done.]}]");
    let run = |args: &[&str]| {
        site.invoke("run", &[&["--json", "--write", "--test-command", "false"], args].concat(), "")
            .ended(3, "stopped")
    };
    let first =
        run(&["--loop", "mission", "--stories", "../stories.yaml", "--max-rounds", "1", "Work."]);
    let second = run(&["--resume", "last", "--max-rounds", "2"]);
    assert_says(&second, "2 rounds");
    assert_eq!((&second["session"], site.read("work/made").unwrap().len()), (&first["session"], 1));
    assert!(second["cost_usd"].as_f64() > first["cost_usd"].as_f64());
}

#[test]
#[ignore = "needs setsid and bubblewrap"]
fn a_link_that_an_agent_left_in_a_linked_folder_is_not_followed() {
    let (_provider, site) = shell_agent("");
    for file in ["home/dotfiles/skills/a/SKILL.md", "home/papers/will", "home/.sh/settings.json"] {
        site.write(file, "{}");
    }
    symlink(site.path("home/dotfiles/skills"), site.path("home/.sh/skills")).unwrap();
    symlink(site.path("home/papers"), site.path("home/dotfiles/skills/planted")).unwrap();
    run(&site, &[], "test \"$(ls ~/.sh/skills)\" = a");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_cannot_write_the_users_configuration() {
    let (_provider, site) = builtin(
        vec![shell("touch other; mkdir -p checkrein; echo 'preset: none' > checkrein/config.yaml")],
        "preset: none",
    );
    site.write("home/.config/file", "");
    site.run(&["--write", "--dir", "../home/.config"]).ended(0, "completed");
    assert!(
        site.path("home/.config/other").exists()
            && !site.path("home/.config/checkrein/config.yaml").exists()
    );
}
