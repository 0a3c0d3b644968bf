//! `checkrein diff` and `checkrein undo`.

use std::os::unix::fs::PermissionsExt;

use crate::support::builtin_agent::{builtin, shell};
use crate::support::harness::{Site, assert_in_order, finish, text};

/// A session whose three calls change `a`, remove `b` and make `c/d`. Also gives its id.
fn worked() -> (Site, String) {
    let calls = ["echo new > a; chmod +x a", "rm b", "mkdir c; echo d > c/d"].map(shell);
    let (_provider, site) = builtin(calls.into(), "");
    ["a", "b"].iter().for_each(|name| site.write(&format!("work/{name}"), format!("old {name}\n")));
    let session = text(&site.run(&["--write"]).ended(0, "completed")["session"]);
    (site, session)
}

fn files(site: &Site) -> [String; 3] {
    ["a", "b", "c/d"]
        .map(|name| site.read(&format!("work/{name}")).unwrap_or_default().trim().into())
}

#[test]
fn an_undo_takes_back_a_session_a_call_or_a_path_and_can_be_undone() {
    let (site, session) = worked();
    assert_in_order(
        &site.command(&["diff"]).stdout,
        ["changed a (executable)", "-old a", "+new", "removed b", "created c/d"],
    );
    assert_in_order(&site.command(&["diff", "--list"]).stdout, ["echo new", "rm b", "mkdir c"]);
    site.command(&["undo"]).refused("Give --yes");

    for (number, (chosen, expected)) in (4..).step_by(2).zip([
        (&[][..], ["old a", "old b", ""]),
        (&["--call", "2"], ["new", "old b", "d"]),
        (&["--since", "2"], ["new", "old b", ""]),
        (&[&session[..session.len() - 2], "c/../a"], ["old a", "", "d"]),
    ]) {
        site.command(&[&["undo", "--yes"], chosen].concat()).said("");
        assert_eq!(files(&site), expected, "{chosen:?}");
        let mode = site.path("work/a").metadata().unwrap().permissions().mode();
        assert_eq!(
            (mode & 0o100 != 0, site.path("work/c").exists()),
            (expected[0] == "new", expected[2] == "d")
        );
        site.command(&["undo", "--yes", "--call", &number.to_string()]).said("");
        assert_eq!(files(&site), ["new", "", "d"]);
    }
}

#[test]
fn a_file_that_was_edited_since_is_replaced_only_by_force_and_is_saved_first() {
    let (site, _) = worked();
    site.write("work/a", "mine");
    site.command(&["undo", "--yes"]).failed("a is left as it is: it has been edited since");
    assert_eq!(files(&site), ["mine", "old b", ""]);
    site.command(&["undo", "--yes", "--force"]).said("");
    assert_eq!(files(&site)[0], "old a");
    site.command(&["undo", "--yes", "--call", "5"]).said("");
    assert_eq!(files(&site)[0], "mine");
}

#[test]
fn a_mistake_names_its_remedy() {
    Site::new("").command(&["diff"]).refused("no run has had write access");
    let (site, _) = worked();
    site.command(&["undo", "--yes", "typo"]).refused("neither a session nor a path");
    site.command(&["undo", "--yes", "../c.yaml"]).refused("neither a session nor a path");
    site.command(&["diff", "--call", "9"]).refused("diff --list");
    assert_eq!(files(&site), ["new", "", "d"]);
}

#[test]
#[ignore = "needs git"]
fn a_run_ends_with_its_files_its_branches_and_what_it_left_out() {
    let commit = "git add a && git -c user.name=n -c user.email=n@example.com commit -qm work";
    let (_provider, site) = builtin(vec![shell(&format!("echo new > a && {commit}"))], "");
    site.write("work/node_modules/x", "");
    let script =
        format!("git init -qb main && echo old > a && {commit} && git rev-parse --short=12 HEAD");
    let first = finish(site.program("sh").args(["-c", &script]), "").stdout;
    let moved = format!("branch main moved from {}", first.trim());

    let ran = site.invoke("run", &["--write", "Work."], "");
    assert_in_order(
        &ran.stderr,
        ["no undo    node_modules", "files      changed a", &moved, "`checkrein undo`"],
    );
    assert!(site.command(&["undo", "--yes"]).stderr.contains(&moved));
    assert_eq!(site.read("work/a").as_deref(), Some("old\n"));
}
