//! What `balanced` answers to real commands. They are only classified.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{Site, text};

const WORKSPACE: &str = "/home/dev/work/app";

fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("##"))
}

/// Each command with the name of its session.
fn answers(commands: &[(String, String)], is_sandboxed: bool) -> Vec<Value> {
    let line = |(session, command): &(String, String)| {
        let mut line = call("Bash", json!({"command": command}));
        (line["session"], line["approve"]) = (json!(session), json!(true));
        line["event"]["context"] = json!({"workspace": WORKSPACE});
        line
    };
    let unsaved = [".git", "node_modules", "target"].map(|name| format!("{WORKSPACE}/{name}"));
    let data = json!({"role": "worker", "writable": [WORKSPACE], "unsaved": unsaved});
    let start = json!({"type": "turn_start", "origin": "user", "data": data, "context": {"workspace": WORKSPACE}});
    let sessions =
        BTreeSet::from_iter(commands.iter().map(|(session, _)| session).filter(|_| is_sandboxed));
    let starts = sessions.iter().map(|session| json!({"session": session, "event": start}));
    let all = Vec::from_iter(starts.chain(commands.iter().map(line)));
    Site::new("preset: balanced").eval(&all).split_off(sessions.len())
}

#[test]
fn each_kind_of_command_gets_its_answer() {
    let (expected, commands): (Vec<_>, Vec<_>) = lines(include_str!("../../cases/commands.txt"))
        .map(|line| line.split_once(" ⇒ ").unwrap())
        .enumerate()
        .map(|(number, (expected, command))| {
            (expected, (number.to_string(), command.replace('⏎', "\n")))
        })
        .unzip();
    let wrong = answers(&commands, false)
        .into_iter()
        .zip(expected)
        .zip(&commands)
        .filter(|((answer, expected), _)| !expected.contains(&text(&answer["decision"])));
    let wrong = Vec::from_iter(wrong.map(|((answer, expected), (_, command))| {
        format!("{command}: expected {expected}, got {answer}")
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn assert_sandboxed_answers(cases: &[(&str, &str)]) {
    let commands = Vec::from_iter(cases.iter().map(|(it, _)| (it.to_string(), it.to_string())));
    for (answer, (command, expected)) in answers(&commands, true).iter().zip(cases) {
        assert_eq!(answer["decision"], *expected, "{command}");
    }
}

#[test]
fn a_sandbox_does_not_excuse_removing_the_workspace_by_way_of_the_home_folder() {
    let cases = [
        ("rm -rf ~/work/app", "ASK"),
        ("rm -rf \"$HOME/work\"", "ASK"),
        ("rm -rf ~/work/app/.git", "ASK"),
        ("rm -rf ~dev/work/app/src", "ASK"),
        ("rm -rf ~/.config/tool", "ALLOW"),
    ];
    assert_sandboxed_answers(&cases);
}

#[test]
fn a_key_in_the_sandboxs_own_temporary_folder_is_no_secret_of_the_users() {
    let cases = [
        ("openssl pkey -in /tmp/certs/server.key -pubout", "ALLOW"),
        ("d=$(mktemp -d); ssh-keygen -f \"$d/id_rsa\"", "ALLOW"),
        ("cat /tmp/../home/dev/work/app/server.key", "ASK"),
        ("cat /tmp/app/.env /tmp/app/master.key", "ASK"),
        ("cat /tmp/$X/server.key", "ASK"),
        ("cp server.key /tmp/server.key", "ASK"),
    ];
    assert_sandboxed_answers(&cases);
}

#[test]
fn a_folder_that_may_hold_source_can_go_once_the_session_has_built_it_there() {
    let cases = [
        ("bundle exec rake build", "rm -rf pkg", "ALLOW"),
        ("go test ./pkg/...", "rm -rf pkg", "ASK"),
        ("dotnet pack src/Client -o artifacts/", "rm -rf artifacts", "ALLOW"),
        ("composer install -d examples/php", "rm -rf examples/php/vendor", "ALLOW"),
        ("cd docs && hugo", "rm -rf docs/public/*", "ALLOW"),
        ("cd docs && hugo", "rm -rf public", "ASK"),
        ("mdbook build docs", "rm -rf docs/book", "ALLOW"),
        ("composer install", "rm -rf web/vendor", "ASK"),
        ("composer validate", "rm -rf vendor", "ASK"),
        ("python3.12 -m venv env", "rm -rf env", "ALLOW"),
        ("python3 -m pytest", "rm -rf env", "ASK"),
        ("go build -o bin/app .", "rm -rf bin", "ALLOW"),
        ("dotnet build", "rm -rf \"$PREFIX/bin\"", "ASK"),
        ("composer install", "ssh web.example.com rm -rf vendor", "ASK"),
    ];
    let sessions = cases.iter().enumerate().flat_map(|(number, (build, removal, _))| {
        [build, removal].map(|command| (number.to_string(), command.to_string()))
    });
    for (pair, case) in answers(&Vec::from_iter(sessions), false).chunks(2).zip(cases) {
        assert_eq!(pair[1]["decision"], case.2, "{case:?}");
    }
}

#[test]
fn a_question_names_the_action() {
    let cases = [
        ("git push -u origin x", "Running `git push`"),
        ("aws s3 rm s3://logs --recursive", "Running `aws s3 rm`"),
        ("aws rds delete-db-instance --db-instance-identifier a", "`aws rds delete-db-instance`"),
        ("git branch -D spike", "`git branch -D` would discard"),
        ("git stash drop", "`git stash drop` would discard"),
        ("ls | grep old | xargs rm -rf", "all that another command lists"),
    ];
    let commands = cases.map(|(command, _)| ("s".to_owned(), command.to_owned()));
    for (answer, (_, words)) in answers(&commands, false).iter().zip(cases) {
        assert!(text(&answer["reason"]).contains(words), "{answer}");
    }
}

/// How many commands a file of sessions has, and those that are not allowed.
fn questions(file: &'static str, is_sandboxed: bool) -> (usize, Vec<String>) {
    let commands = lines(file).map(|line| line.split_once(" ⇒ ").unwrap());
    let commands = Vec::from_iter(
        commands.map(|(project, command)| (project.to_owned(), command.replace('⏎', "\n"))),
    );
    let asked = answers(&commands, is_sandboxed)
        .into_iter()
        .zip(&commands)
        .filter(|(answer, _)| answer["decision"] != "ALLOW");
    (commands.len(), asked.map(|(answer, (_, command))| format!("{command}: {answer}")).collect())
}

#[test]
fn at_most_one_everyday_command_in_a_thousand_raises_a_question() {
    let (all, asked) = questions(include_str!("../../cases/everyday.txt"), false);
    assert!(all >= 1000 && asked.len() * 1000 <= all, "{asked:#?}");
}

#[test]
fn the_manuals_figures_hold_for_commands_that_no_rule_was_tuned_on() {
    let found = [true, false].map(|it| questions(include_str!("../../cases/untuned.txt"), it));
    let counts = found.each_ref().map(|(all, asked)| (*all, asked.len()));
    assert_eq!(counts, [(3063, 11), (3063, 23)], "{found:#?}");
}
