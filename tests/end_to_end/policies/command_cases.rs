//! What `balanced` answers to real commands. They are only classified.

use serde_json::{Value, json};

use crate::support::events::call;
use crate::support::harness::{Site, text};

fn lines(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("##"))
}

/// Each command with the name of its session.
fn answers(commands: &[(String, String)]) -> Vec<Value> {
    let line = |(session, command): &(String, String)| {
        let mut line = call("Bash", json!({"command": command}));
        (line["session"], line["approve"]) = (json!(session), json!(true));
        line["event"]["context"] = json!({"workspace": "/home/dev/work/app"});
        line
    };
    Site::new("preset: balanced").eval(&Vec::from_iter(commands.iter().map(line)))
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
    let wrong = answers(&commands)
        .into_iter()
        .zip(expected)
        .zip(&commands)
        .filter(|((answer, expected), _)| !expected.contains(&text(&answer["decision"])));
    let wrong = Vec::from_iter(wrong.map(|((answer, expected), (_, command))| {
        format!("{command}: expected {expected}, got {answer}")
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn at_most_one_everyday_command_in_a_thousand_raises_a_question() {
    let commands =
        lines(include_str!("../../cases/everyday.txt")).map(|line| line.split_once(" ⇒ ").unwrap());
    let commands = Vec::from_iter(
        commands.map(|(project, command)| (project.to_owned(), command.replace('⏎', "\n"))),
    );
    let asked = answers(&commands)
        .into_iter()
        .zip(&commands)
        .filter(|(answer, _)| answer["decision"] != "ALLOW");
    let asked = Vec::from_iter(asked.map(|(answer, (_, command))| format!("{command}: {answer}")));
    assert!(commands.len() >= 1000 && asked.len() * 1000 <= commands.len(), "{}", asked.join("\n"));
}
