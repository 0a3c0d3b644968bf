//! Exact readings. `table.txt` explains its notation.

use checkrein_shell::{Command, Reading, Word, read};

pub fn cases() -> impl Iterator<Item = (String, &'static str)> {
    include_str!("table.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("##"))
        .map(|line| {
            let (script, expected) = line.split_once(" ⇒").expect("a case has an arrow");
            (script.replace('⏎', "\n").replace('⇥', "\t"), expected.trim())
        })
}

fn show_word(word: &Word) -> String {
    let text = &word.text;
    match (word.known, word.glob) {
        (false, _) => format!("«{text}»"),
        (true, true) => format!("⟨{text}⟩"),
        _ if text.is_empty() || text.contains([' ', '\n']) => format!("‹{text}›"),
        _ => text.clone(),
    }
}

fn show_command(command: &Command) -> String {
    let mut parts: Vec<String> = command.wrappers.iter().map(|name| format!("{name}:")).collect();
    parts.extend(
        command.assignments.iter().map(|(name, value)| format!("{name}={}", show_word(value))),
    );
    parts.extend([&command.program].into_iter().chain(&command.args).map(show_word));
    parts.extend(command.reads.iter().map(|path| format!("<{}", show_word(path))));
    parts.extend(command.writes.iter().map(|path| format!(">{}", show_word(path))));
    let directory = command.directory.as_deref().unwrap_or("?");
    parts.extend((directory != "/w").then(|| format!("@{directory}")));
    parts.join(" ")
}

fn show(reading: &Reading) -> String {
    let unknowns = reading.unknowns.iter().map(|phrase| format!("?? {phrase}"));
    let parts: Vec<String> = reading.commands.iter().map(show_command).chain(unknowns).collect();
    parts.join(" · ").replace('\n', "⏎")
}

#[test]
fn each_script_has_its_exact_reading() {
    let wrong: Vec<String> = cases()
        .map(|(script, expected)| (show(&read(&script, "/w")), script, expected))
        .filter(|(found, _, expected)| found != expected)
        .map(|(found, script, expected)| {
            format!("{script}\n  expected {expected}\n     found {found}")
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_relative_folder_gives_relative_paths() {
    let reading = read("cd src; a $PWD/x >../out", ".");
    assert_eq!(show(&reading), "cd src @. · a ./x >out @src");
    assert_eq!(reading.commands[1].path("./x").as_deref(), Some("src/x"));
}
