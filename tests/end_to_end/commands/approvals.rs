//! `checkrein approvals`.

use serde_json::json;

use crate::support::entries::ASK;
use crate::support::harness::{Site, text};
use crate::support::pseudo_terminal::Terminal;
use crate::support::server::Server;
use crate::support::team::Team;

/// Raises a question in a new session of a user's, and gives the ids of both.
fn ask(server: &Server, user: &str, command: &str) -> (String, String) {
    let (session, _) = server.session(json!({"user": user}));
    (text(&server.shell(&session, command)["approval_id"]), session)
}

#[test]
fn a_user_lists_reads_and_answers_their_own_questions() {
    let team = Team::new(vec![], ASK);
    let command = format!("echo {}\n# \x1b[2K\rend", "x".repeat(300));
    let (first, session) = ask(&team.server, "ann", &command);
    let (second, _) = ask(&team.server, "ann", "pwd");
    let (bobs, _) = ask(&team.server, "bob", "ls");

    let table = team.ann(&["approvals"]).stdout;
    assert!(table.contains(&first[..12]) && table.contains(" left") && table.lines().count() == 3);
    let shown = team.ann(&["approvals", "show", &first[..10]]).stdout;
    assert!(shown.contains(&"x".repeat(300)) && shown.contains(r"┃ $ # \u{1b}[2K\rend"), "{shown}");
    assert!(shown.contains("os: ") && !(shown + &table).contains(['\x1b', '\r']));

    let accepted = team.ann(&["approvals", "accept", &first[..10], "--for-session", "--json"]);
    assert_eq!((accepted.status, &accepted.lines()[0]["decision"]), (Some(0), &json!("ALLOW")));
    assert_eq!(team.server.shell(&session, &command)["decision"], "ALLOW");
    assert!(team.ann(&["approvals", "decline", &second]).stdout.contains("declined by ann"));

    let again = team.ann(&["approvals", "accept", &second]);
    again.failed("no longer pending");
    team.ann(&["approvals", "accept", &bobs[..10]]).refused("no approval has an id");
    team.ann(&["approvals", "show", "../keys"]).refused("is not the start of an id");
    assert_eq!(team.ann(&["approvals", "--json"]).stdout, "");
    assert_eq!(team.ann(&["approvals", "list", "--all", "--json"]).lines().len(), 2);
    team.ann(&["approvals", "watch"]).refused("there is no terminal");
}

#[test]
fn a_long_list_is_whole_and_a_shared_prefix_answers_nothing() {
    let team = Team::new(vec![], ASK);
    let (session, _) = team.server.session(json!({"user": "ann"}));
    let ask = |n| text(&team.server.shell(&session, &format!("echo {n}"))["approval_id"]);
    let mut ids: Vec<String> = (0..210).map(ask).collect();
    ids.sort();
    let shared = ids.windows(2).find(|pair| pair[0][..1] == pair[1][..1]).unwrap();
    team.ann(&["approvals", "accept", &shared[0][..1]]).refused("more than one approval");
    assert_eq!(team.ann(&["approvals", "--json"]).lines().len(), 210);
}

#[test]
fn beside_a_server_its_admin_token_is_found() {
    let site = Site::new("");
    let server = Server::spawn(&mut Server::command(&site));
    let ran = site.command(&["approvals", "--server", &server.url]);
    assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), "No approval is waiting.\n"));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn colour_stays_out_of_a_file() {
    let team = Team::new(vec![], ASK);
    let (id, _) = ask(&team.server, "ann", "ls");
    let mut command = Terminal::command(&team.laptop, &format!("approvals show {id} > shown"));
    command.env_remove("NO_COLOR");
    assert_eq!(Terminal::spawn(team.sign_in(command)).exit(), Some(0));
    assert!(team.laptop.read("work/shown").unwrap().contains("\nASK    Bash ls\n"));
}

#[test]
#[ignore = "needs script, from util-linux"]
fn watch_asks_each_question_and_drops_one_that_is_answered_elsewhere() {
    let team = Team::new(vec![], ASK);
    let (first, _) = ask(&team.server, "ann", "echo one");
    let mut terminal =
        Terminal::spawn(team.sign_in(Terminal::command(&team.laptop, "approvals watch")));
    assert!(terminal.until("/N] ").contains("┃ $ echo one"));
    terminal.press("y\n");
    terminal.until("accepted by ann");
    assert_eq!(team.server.get(&format!("/v1/approvals/{first}"))["decision"], "ALLOW");

    ask(&team.server, "ann", "echo two");
    terminal.until("/N] ");
    team.answer("decline");
    terminal.until("declined by ann");

    let (third, _) = ask(&team.server, "ann", "echo three");
    terminal.until("/N] ");
    ask(&team.server, "ann", "echo four");
    terminal.press("l\n");
    assert!(terminal.until("/N] ").contains("┃ $ echo four"));
    terminal.press("\x03");
    assert_eq!(terminal.exit(), Some(130));
    assert_eq!(team.server.get(&format!("/v1/approvals/{third}"))["status"], "pending");
}
