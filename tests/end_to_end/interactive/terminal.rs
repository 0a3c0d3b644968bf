//! The agent's terminal, and what it cannot do to the person's.

use std::net::TcpListener;

use crate::support::harness::{BINARY, eventually, is_running};
use crate::support::screen::Screen;
use crate::support::shell_agent::shell_agent;

fn behaves_as_a_terminal(config: &str, engine: Option<&str>) {
    let (_provider, site) = shell_agent(config);
    engine.iter().for_each(|engine| site.offer(engine));
    let screen = Screen::start(&site, &["sh"]);
    assert!(screen.until("ready> ").contains(engine.unwrap_or("read-write")));
    screen.press("stty size; touch made; printf '\\033[31mred%s\\033[0m\\n' 1\r");
    assert!(screen.until("red1").contains("40 80") && screen.written().contains("\x1b[31mred1"));
    screen.resize(120);
    screen.press_until("stty size\r", "the new size", |text| text.contains("40 120"));
    screen.press("echo sleep''ing; sleep 600\r");
    screen.until("sleeping");
    screen.press_until("\x03echo woke''n\r", "the interrupt", |text| text.contains("woken"));
    screen.press("printf '\\033[?1049h\\033[?1000h\\033[?2004h\\033[?25l'; exit 7\r");
    assert_eq!((screen.end().0, site.read("work/made")), (Some(7), Some(String::new())));
}

#[test]
#[ignore = "needs setsid, from util-linux"]
fn the_agent_has_a_terminal_of_its_own_and_gives_its_exit_status() {
    behaves_as_a_terminal("", None);
}

#[test]
#[ignore = "needs setsid, and Docker and Podman from .ci/engines"]
fn so_it_has_in_a_container() {
    for engine in ["docker", "podman"] {
        behaves_as_a_terminal("agent: {sandbox: {image: checkrein-test}}", Some(engine));
    }
}

#[test]
#[ignore = "needs setsid, from util-linux"]
fn the_agent_cannot_ask_the_terminal_for_the_clipboard_or_the_title() {
    let (_provider, site) = shell_agent("");
    site.write(
        "work/hostile",
        "\x1b]52;c;?\x07\x1b[21t\x1bP$qm\x1b\\\x05\u{9d}52;c;?\u{9c}\x1b]8;;x:y\x07end of it\n",
    );
    let screen = Screen::start(&site, &["sh", "--", "-c", "cat hostile"]);
    screen.until("end of it");
    let written = screen.written();
    assert!(
        ["]52", "\u{9d}", "[21t", "$q", "\x05", "x:y"].iter().all(|it| !written.contains(it)),
        "{written:?}"
    );
    assert_eq!(screen.end().0, Some(0));
}

#[test]
#[ignore = "needs setsid and bash"]
fn ctrl_z_goes_to_the_users_shell_and_a_kill_leaves_that_usable() {
    let (_provider, site) = shell_agent("");
    site.write(
        "work/agent",
        "printf '\\033[?1049h\\033[?25lworking\\n'; read line; echo got $line; sleep 60417",
    );
    let mut shell = Screen::program(&site, "bash");
    shell.args(["--norc", "--noediting"]).env("PS1", "outside> ");
    let screen = Screen::spawn(shell);
    screen.press(&format!("{BINARY} sh -- -c 'exec sh agent'\r"));
    screen.until("working");
    screen.press("\x1a");
    screen.until("Stopped");
    assert!(screen.is_restored());
    screen.press("jobs -p > ../pid; fg\r");
    screen.until("working");
    screen.press("this\r");
    screen.until("got this");
    let pid = rustix::process::Pid::from_raw(site.read("pid").unwrap().trim().parse().unwrap());
    rustix::process::kill_process(pid.unwrap(), rustix::process::Signal::KILL).unwrap();
    eventually(|| (screen.is_restored() && !is_running("sleep 60417")).then_some(()));
}

#[test]
#[ignore = "needs setsid, curl, Python and bubblewrap"]
fn a_dev_server_opens_to_the_user_and_the_hosts_services_stay_closed() {
    let (_provider, site) = shell_agent("");
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    site.write("work/page", "from inside");
    let screen = Screen::start(&site, &["sh"]);
    screen.until("ready> ");
    screen.press(&format!("curl -s {}; echo status $?\r", service.local_addr().unwrap()));
    screen.until("status 7");
    screen.press("python3 -m http.server 5432 --bind 127.0.0.1\r");
    let notice = screen.until("port 5432 of the sandbox is at ");
    let url = notice.split("is at ").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(url.starts_with("http://127.0.0.1:") && !url.ends_with(":5432"), "{url}");
    let browser =
        reqwest::blocking::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    assert_eq!(browser.get(format!("{url}/page")).send().unwrap().text().unwrap(), "from inside");
    screen.press("\x03");
    eventually(|| browser.get(url).send().err());
    screen.press("python3 -m http.server 0\r");
    screen.wait("a port that the kernel chose", |text| {
        text.contains("of the sandbox is at") && !text.contains("port 5432 of")
    });
}

#[test]
fn a_mistake_in_the_command_says_what_to_do() {
    let (_provider, site) = shell_agent("");
    site.command(&["sh"]).refused("`checkrein run --agent plain`");
    site.command(&["claude"]).refused("`checkrein run --agent claude-code`");
    site.command(&["cluade"]).refused("Did you mean `claude`");
    site.command(&["sesions"]).refused("Did you mean `sessions`");
    site.command(&["claude", "--help"]).said("--continue");
}

#[test]
fn a_third_partys_pack_can_bring_along_only_its_own_folder() {
    for personal in [
        "{folder: .ssh, files: [config]}",
        "{folder: .sh, files: [../.ssh]}",
        "{folder: .sh, variable: HOME}",
        "{folder: .sh, copied_to: /etc}",
    ] {
        let (_provider, site) = shell_agent("");
        site.write(
            "plain/pack.yaml",
            format!("{{program: sh, install: x, wires: [chat], personal: [{personal}]}}"),
        );
        site.command(&["check"]).refused("`personal` may name only");
    }
}
