//! `checkrein sessions`.

use serde_json::json;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::entries::ASK;
use crate::support::harness::{Ran, Site, finish, text};
use crate::support::server::{ADMIN, Server};
use crate::support::team::Team;

fn sessions(site: &Site, args: &[&str]) -> Ran {
    finish(site.checkrein(&["sessions"]).args(args), "")
}

#[test]
fn what_a_local_run_recorded_is_listed_shown_and_exported() {
    let (_provider, site) = builtin(vec![shell("echo \x1b[2K")], ASK);
    sessions(&site, &[]).refused("there is no store at");
    let [_, summary] = [(); 2].map(|()| site.run(&[]).ended(0, "completed"));
    let id = text(&summary["session"]);

    let listed = sessions(&site, &["list", "--limit", "1"]);
    let row: Vec<&str> = listed.stdout.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!([row[0], row[2], row[4], row[5]], [&id[..12], "ended", "builtin", "$0.0030"]);
    assert!(listed.stdout.lines().count() == 2 && listed.stderr.contains("older sessions"));

    let shown = sessions(&site, &["show", &id[..12]]).stdout;
    for words in [r"ASK    shell echo \u{1b}[2K", "nobody is there", "session.ended"] {
        assert!(shown.contains(words) && !shown.contains('\x1b'), "{shown}");
    }

    let exported = sessions(&site, &["export", &id]).lines();
    assert_eq!(exported[0]["session"], sessions(&site, &["show", &id, "--json"]).lines()[0]);
    let digests: Vec<_> =
        exported[1..].iter().map(|line| text(&line["record"]["digest"])).collect();
    assert_eq!(
        digests,
        site.query(&format!("SELECT digest FROM audit WHERE session = '{id}' ORDER BY id"))
    );
}

#[test]
fn at_a_server_a_user_sees_and_ends_only_their_own() {
    let team = Team::new(vec![], "");
    let [(anns, _), (bobs, _)] =
        ["ann", "bob"].map(|user| team.server.session(json!({"user": user})));
    let listed = team.ann(&["sessions", "--json"]).lines();
    assert_eq!((listed.len(), text(&listed[0]["id"])), (1, anns.clone()));
    for command in ["show", "export", "end"] {
        let ran = team.ann(&["sessions", command, &bobs]);
        ran.failed("no such session");
    }
    assert_eq!(team.ann(&["sessions", "end", &anns[..8]]).status, Some(0));
    assert!(team.server.get(&format!("/v1/sessions/{anns}"))["ended_at"].is_string());
}

#[test]
fn a_session_ended_in_the_folder_is_allowed_nothing_by_the_server_running_on_it() {
    let site = Site::new("");
    let server = Server::start(&site);
    let (id, _) = server.session(json!({}));
    assert_eq!(server.shell(&id, "ls")["decision"], "ALLOW");
    assert_eq!(sessions(&site, &["end", &id]).status, Some(0));
    let event =
        json!({"type": "tool_call", "data": {"name": "Bash", "arguments": {"command": "ls"}}});
    let (status, answer) =
        server.call(ADMIN, &format!("POST /v1/sessions/{id}/evaluate"), json!({"event": event}));
    assert_eq!((status, text(&answer["error"]["code"]).as_str()), (409, "session_ended"));
}
