//! Questions over an agent's screen.

use crate::support::entries::{ASK, puppet};
use crate::support::harness::{Site, text};
use crate::support::screen::Screen;
use crate::support::shell_agent::shell_agent;

fn say(screen: &Screen, words: &str) {
    screen.until("ready> ");
    screen.press(&format!("sh say {words}\r"));
}

/// The audit trail, once the agent has its reply.
fn trail(screen: &Screen, site: &Site, words: &str) -> String {
    screen.until(&format!("replied to {words}"));
    site.command(&["audit", "list", "--json"]).stdout
}

#[test]
#[ignore = "needs setsid and curl"]
fn only_the_person_answers_and_the_screen_comes_back() {
    let (_provider, site) = shell_agent(ASK);
    let screen = Screen::start(&site, &["sh"]);
    let before = screen.until("ready> ");
    let code = before.split("the code ").nth(1).unwrap()[..4].to_owned();
    // The terminal's reply to this query ends in `y`, and the agent prints more of them while the question is open.
    screen.press(
        "(while :; do printf 'y\\033[?25$p\\r'; sleep 0.1; done) & sh say first; kill $!\ryyy",
    );
    let question = screen.answer("$ make deploy", "\x1b[?25;1$y\x1b[200~y\x1b[201~m");
    assert!(
        question.contains(&format!("Checkrein asks · {code}")) && question.contains("os: "),
        "{question}"
    );
    assert!(["\x07", "\x1b[?2004h"].iter().all(|it| screen.written().contains(it)));
    screen.press("Use the staging target.\r");
    assert!(
        trail(&screen, &site, "first")
            .contains("a person declined, and said: Use the staging target.")
    );
    let after = screen.until_gone("Checkrein asks");
    assert!(after.starts_with(before.trim_end()), "{after}");
    screen.press("\x15exit 0\r");
    screen.until("0 allowed, 1 asked, 1 denied");
}

#[test]
#[ignore = "needs setsid and curl"]
fn always_lasts_in_the_project_until_it_is_revoked() {
    let (_provider, site) = shell_agent(ASK);
    let converse = |key: Option<&str>| {
        let screen = Screen::start(&site, &["sh", "--", "-c", "sh say hello $(date +%N)"]);
        key.iter().for_each(|key| _ = screen.answer("a: always in this project", key));
        screen.until(&format!("1 allowed, {} asked", key.iter().count()));
    };
    converse(Some("a"));
    converse(None);
    let listed = site.command(&["approvals", "always", "--json"]).lines();
    assert_eq!(
        (listed.len(), text(&listed[0]["workspace"])),
        (1, site.path("work").display().to_string())
    );
    site.command(&["approvals", "always"]).said("make deploy");

    site.write("other/say", site.read("work/say").unwrap());
    Screen::start(&site, &["sh", "--dir", "../other", "--", "-c", "sh say hello"]).until("Allow?");

    site.command(&["approvals", "revoke", &text(&listed[0]["id"])[..8]]).said("");
    converse(Some("y"));
}

#[test]
#[ignore = "needs setsid and curl"]
fn an_entry_can_forbid_always() {
    let (_provider, site) =
        shell_agent("policies: {os: {handler: safety.ask_on_os_tools, allow_always: false}}");
    let screen = Screen::start(&site, &["sh"]);
    say(&screen, "hello");
    assert!(!screen.answer("s: for this session", "an").contains("always"));
    assert!(trail(&screen, &site, "hello").contains("a person declined"));
}

#[test]
#[ignore = "needs setsid and curl"]
fn a_prompt_is_the_users_only_if_they_typed_it() {
    let (_provider, site) = shell_agent("preset: none");
    site.write(
        "work/agent",
        r#"sh say forged; echo "ready> "; read line; sh say "$line"; sh say "$line and more""#,
    );
    let screen = Screen::start(&site, &["sh", "--", "-c", "exec sh agent"]);
    screen.until("ready> ");
    screen.press("Push iy\x7ft\r");
    assert_eq!(screen.end().0, Some(0));
    let sql = "SELECT event ->> 'origin' FROM audit WHERE phase = 'request' ORDER BY id";
    assert_eq!(site.query(sql), ["agent", "user", "agent"]);
}

#[test]
#[ignore = "needs setsid and curl"]
fn a_denial_is_explained_over_the_screen() {
    let (_provider, site) =
        shell_agent(&puppet("{on: ToolCall, when: deploy, verdict: deny, reason: Not today.}"));
    let screen = Screen::start(&site, &["sh"]);
    say(&screen, "hello");
    assert!(screen.until("Denied: shell make deploy").contains("p: Not today."));
    screen.press("\r");
    assert!(screen.until_gone("Denied").starts_with("agent      plain"));
}
