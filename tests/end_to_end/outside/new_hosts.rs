//! Hosts that nobody has listed.

use axum::Router;

use crate::support::clis::shell;
use crate::support::harness::Site;
use crate::support::loopback::serve;
use crate::support::provider::{ANSWER, KINDS, Provider};
use crate::support::screen::Screen;
use crate::support::shell_agent::shell_agent;

#[test]
#[ignore = "needs curl and bubblewrap"]
fn at_a_terminal_a_new_host_raises_a_question_whose_answer_can_last_for_the_project() {
    let (url, _server) = serve(Router::new().fallback(async || "the page"));
    let (_provider, site) = shell_agent("agent: {sandbox: {network: {private: [127.0.0.1]}}}");
    let fetch = format!("curl -sS --noproxy '' {url} | tr a-z A-Z\r");
    for (key, words) in
        [(Some("n"), "DENIED BY POLICY"), (Some("a"), "THE PAGE"), (None, "THE PAGE")]
    {
        let screen = Screen::start(&site, &["sh"]);
        screen.until("ready>");
        screen.press(&fetch);
        key.inspect(|key| drop(screen.answer("A program wants to reach `127.0.0.1` on port", key)));
        screen.until(words);
        screen.press("exit\r");
        screen.end();
    }
}

#[test]
#[ignore = "needs curl and bubblewrap"]
fn nobody_is_asked_about_a_private_address_that_a_yes_would_not_open() {
    let (url, _server) = serve(Router::new().fallback(async || "the page"));
    let (_provider, site) = shell_agent("");
    let screen = Screen::start(&site, &["sh"]);
    screen.until("ready>");
    screen.press(&format!("curl -sS --noproxy '' {url} | tr a-z A-Z\r"));
    screen.until("NO PUBLIC ADDRESS");
    assert!(!screen.written().contains("Allow?"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_network_that_the_settings_close_stays_closed_at_a_terminal() {
    let (_provider, site) = shell_agent("agent: {sandbox: {network: {mode: closed}}}");
    let screen = Screen::start(&site, &["sh"]);
    screen.until("ready>");
    screen.press("echo proxy=${HTTPS_PROXY:-none}\r");
    screen.until("proxy=none");
}

#[test]
#[ignore = "needs claude-code, codex, opencode, oh-my-pi, curl and bubblewrap"]
fn an_agent_raises_no_question_by_itself_and_its_commands_do() {
    for (program, agent, kind) in [
        ("claude", "claude-code", KINDS[1]),
        ("codex", "codex", KINDS[2]),
        ("opencode", "opencode", KINDS[0]),
        ("omp", "oh-my-pi", KINDS[0]),
    ] {
        // The question is declined, so the name is never looked up.
        let provider =
            Provider::start(vec![shell(agent, "echo direct=$NO_PROXY.; curl -sS http://new.test")]);
        let site = Site::new("");
        site.write("home/.config/checkrein/config.yaml", provider.config(kind));
        let prompt: &[&str] =
            if program == "opencode" { &["--prompt", "Do the task."] } else { &["Do the task."] };
        let screen = Screen::start(&site, &[&[program], prompt].concat());
        screen.answer("A program wants to reach `new.test`", "n");
        screen.until(ANSWER);
        drop(screen);
        assert!(
            provider.results()[0].contains("direct=127.0.0.1,localhost,::1."),
            "{agent}: {:?}",
            provider.results()
        );
        let hosts = site
            .query("SELECT DISTINCT event ->> '$.data.host' FROM audit WHERE phase = 'network'");
        assert_eq!(hosts, ["new.test"], "{agent}");
    }
}

#[test]
fn init_proposes_the_hosts_of_the_projects_packages_and_opens_none() {
    let site = Site::new("");
    site.write(
        "work/package-lock.json",
        r#"{"packages": {"a": {"resolved": "https://packages.example.com/a.tgz"}}}"#,
    );
    for words in ["Wrote", "is already there"] {
        let ran = site.command(&["init"]);
        ran.noted(words);
        site.write("c.yaml", &ran.stdout);
        assert!(
            ran.stdout.contains(r#"- "packages.example.com" # package-lock.json"#),
            "{}",
            ran.stdout
        );
        assert_eq!(site.invoke("check", &[], "").status, Some(0));
    }
    assert!(!site.command(&["check"]).stdout.contains("packages.example.com"));
}
