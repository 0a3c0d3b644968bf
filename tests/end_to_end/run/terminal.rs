//! Questions at a real terminal.

use serde_json::json;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::entries::ASK;
use crate::support::harness::Site;
use crate::support::provider::Provider;
use crate::support::pseudo_terminal::Terminal;
use crate::support::team::Team;

#[test]
#[ignore = "needs script, from util-linux"]
fn a_person_sees_all_of_the_action_and_decides() {
    let long = format!("touch yes # {}\n# \x1b[2K\rend", "x".repeat(300));
    let edit = ("edit", json!({"path": "a", "old_string": "old\n", "new_string": "new\n"}));
    let (_provider, site) = builtin(vec![shell(&long), edit], ASK);
    site.write("work/a", "old\n");
    let mut terminal = Terminal::start(&site, "");

    let screen = terminal.until("/N] ");
    assert!(
        screen.contains(&"x".repeat(300))
            && screen.contains(r"\u{1b}[2K\rend")
            && !screen.contains(['\x1b', '\r']),
        "{screen}"
    );
    terminal.press("y\n");

    let screen = terminal.until("/N] ");
    assert!(screen.contains("┃ -old\n") && screen.contains("┃ +new\n"), "{screen}");
    terminal.press("\n");
    terminal.until("2 asked, 1 denied");
    assert_eq!(
        (terminal.status(), site.read("work/yes").is_some(), site.read("work/a").unwrap()),
        (Some(0), true, "old\n".into())
    );
}

#[test]
#[ignore = "needs script, from util-linux"]
fn the_runs_clock_stands_still_while_a_person_is_asked() {
    let (_provider, site) = builtin(vec![shell("true")], ASK);
    let mut terminal = Terminal::start(&site, "--json");
    terminal.until("/N] ");
    terminal.press("y\n");
    terminal.until(r#""waited_seconds":"#);
    assert_ne!(terminal.until(","), "0.0,");
    assert_eq!(terminal.exit(), Some(0));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn ctrl_c_at_a_question_runs_nothing() {
    let (_provider, site) = builtin(vec![shell("touch made")], ASK);
    let mut terminal = Terminal::start(&site, "");
    terminal.until("/N] ");
    terminal.press("\x03");
    assert_eq!((terminal.status(), site.read("work/made")), (Some(130), None));
    assert_eq!(
        site.query("SELECT decision FROM audit WHERE phase = 'tool_call' ORDER BY id"),
        ["ASK", "DENY"]
    );
}

#[test]
#[ignore = "needs claude-code, pi, bubblewrap and script"]
fn a_real_agent_waits_through_keep_alives_and_goes_on_when_approved() {
    for (agent, kind, tool) in
        [("claude-code", "anthropic", "Bash"), ("pi", "openai_compatible", "bash")]
    {
        let provider = Provider::start(vec![(tool, json!({"command": "touch made"}))]);
        let site = Site::new(&format!(
            "{}gateway: {{keep_alive_seconds: 0.02}}\n{ASK}",
            provider.config(kind)
        ));
        let mut terminal = Terminal::start(&site, &format!("--verbose --agent {agent}"));
        terminal.until("/N] ");
        // By then every kind of keep-alive has been sent.
        terminal.until("has waited long for a verdict");
        assert_eq!(site.read("work/made"), None);
        terminal.press("y\n");
        assert_eq!(
            (terminal.status(), site.read("work/made").is_some(), provider.requests().len()),
            (Some(0), true, 2),
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs script, from util-linux"]
fn an_approval_lasts_for_the_session_only_if_chosen_and_permitted() {
    let calls = || vec![shell("echo >> made"); 3];
    let forbidding = "policies: {os: {handler: safety.ask_on_os_tools, allow_for_session: false}}";
    for (policies, offer, keys, counts, made) in [
        (ASK, "[y/s/a/N] ", ["y\n", "s\n"].as_slice(), "2 asked, 0 denied", 3),
        (forbidding, "[y/N] ", &["y\n", "y\n", "s\n"], "3 asked, 1 denied", 2),
    ] {
        let ((_provider, site), team) = (builtin(calls(), policies), Team::new(calls(), policies));
        let remote = team.sign_in(Terminal::command(&team.laptop, "run -c ../c.yaml --write go"));
        for (mut terminal, site) in
            [(Terminal::start(&site, ""), &site), (Terminal::spawn(remote), &team.laptop)]
        {
            for key in keys {
                let shown = terminal.until(offer);
                assert_eq!(
                    shown.contains("covers exactly this action."),
                    policies == ASK,
                    "{shown}"
                );
                terminal.press(key);
            }
            terminal.until(counts);
            assert_eq!((terminal.status(), site.read("work/made").unwrap().len()), (Some(0), made));
        }
    }
}

#[test]
#[ignore = "needs script, from util-linux"]
fn a_question_answered_elsewhere_leaves_the_terminal() {
    let team = Team::new(vec![shell("touch one"), shell("touch two")], ASK);
    let command = Terminal::command(&team.laptop, "run -c ../c.yaml --write go");
    let mut terminal = Terminal::spawn(team.sign_in(command));
    terminal.until("/N] ");
    team.answer("accept");
    terminal.until("accepted by ann");
    assert!(terminal.until("/N] ").contains("┃ $ touch two"));
    terminal.press("n\n");
    let made = |file| team.laptop.read(file).is_some();
    assert_eq!((terminal.status(), made("work/one"), made("work/two")), (Some(0), true, false));
}
