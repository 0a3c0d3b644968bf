//! The page of commands and the manual pages, from the command line's own help.

use std::io;
use std::path::Path;

use clap::{Arg, Command};

use crate::table::{cell, link};

const INTRODUCTION: &str = "# Commands

This page is the output of `checkrein manual --markdown`. To change it, change the commands' help.

Logs go to stderr. [Unattended runs](runs.md) lists the exit statuses.
";

/// An option that this many commands have is described once, apart from them, if it mostly means the same.
const SHARED_FROM: usize = 4;

/// How an argument is written, and what it means.
type Row = (String, String);

/// Writes a manual page for `program` and for each command under it.
pub fn write_man_pages(program: Command, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    clap_mangen::generate_to(program, folder)
}

/// A section for each command of `program`.
pub fn page(program: Command) -> String {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let mut commands = Vec::new();
    collect(&program, program.get_name(), &mut commands);

    let all: Vec<Row> = commands.iter().flat_map(|(_, command)| rows(command)).collect();
    let is_shared = |row: &&Row| {
        let alike = all.iter().filter(|other| other == row).count();
        let namesakes = all.iter().filter(|(form, _)| *form == row.0).count();
        row.0.starts_with('-') && alike >= SHARED_FROM && alike * 2 > namesakes
    };
    let mut shared: Vec<Row> = all.iter().filter(is_shared).cloned().collect();
    shared.sort();
    shared.dedup();

    let mut page = format!("{INTRODUCTION}\n| Command | What it does |\n|---|---|\n");
    for (name, command) in commands.iter().filter(|(name, _)| name.split(' ').count() == 2) {
        page += &format!("| {} | {} |\n", link(name), cell(&about(command)));
    }
    page += &format!(
        "\n## Shared options\n\nEvery command takes `--help`, and `-v` to also log what policies and the agent print.\n{}",
        table(&shared)
    );
    commands.iter().fold(page, |page, (name, command)| page + &section(name, command, &shared))
}

fn collect<'a>(parent: &'a Command, name: &str, commands: &mut Vec<(String, &'a Command)>) {
    for command in parent.get_subcommands() {
        let name = format!("{name} {}", command.get_name());
        commands.push((name.clone(), command));
        collect(command, &name, commands);
    }
}

fn section(name: &str, command: &Command, shared: &[Row]) -> String {
    let level = "#".repeat(name.split(' ').count());
    let mut text = format!("\n{level} {name}\n\n{}", about(command));
    text.extend(command.get_after_help().map(|more| format!(" {more}")));
    text.extend(command.get_all_aliases().map(|alias| format!(" `{alias}` is an alias.")));
    let (others, own): (Vec<Row>, Vec<Row>) = rows(command).partition(|row| shared.contains(row));
    text += &format!("\n{}", table(&own));
    if !others.is_empty() {
        let names: Vec<String> = others.iter().map(|(form, _)| format!("`{form}`")).collect();
        text += &format!("\n[Shared options](#shared-options): {}.\n", names.join(", "));
    }
    text
}

fn about(command: &Command) -> String {
    format!("{}.", command.get_about().map(ToString::to_string).unwrap_or_default())
}

fn rows(command: &Command) -> impl Iterator<Item = Row> {
    let is_listed =
        |arg: &&Arg| !arg.is_hide_set() && !["help", "verbose"].contains(&arg.get_id().as_str());
    command.get_arguments().filter(is_listed).map(|arg| {
        let short = arg.get_short().map(|letter| format!("-{letter}, ")).unwrap_or_default();
        (format!("{short}{arg}"), meaning(arg))
    })
}

fn meaning(arg: &Arg) -> String {
    let mut text = arg.get_help().map(ToString::to_string).unwrap_or_default();
    let mut add = |label: &str, values: Vec<String>| {
        text.extend((!values.is_empty()).then(|| format!(" [{label}: {}]", values.join(", "))));
    };
    if arg.get_action().takes_values() {
        add(
            "one of",
            arg.get_possible_values().iter().map(|value| value.get_name().into()).collect(),
        );
        add(
            "default",
            arg.get_default_values().iter().map(|value| value.display().to_string()).collect(),
        );
    }
    add("variable", arg.get_env().iter().map(|name| name.display().to_string()).collect());
    add(
        "alias",
        arg.get_visible_aliases().iter().flatten().map(|alias| format!("--{alias}")).collect(),
    );
    text
}

fn table(rows: &[Row]) -> String {
    let lines: String = rows
        .iter()
        .map(|(form, meaning)| format!("| `{}` | {} |\n", cell(form), cell(meaning)))
        .collect();
    if lines.is_empty() { lines } else { format!("\n| Argument | Meaning |\n|---|---|\n{lines}") }
}
