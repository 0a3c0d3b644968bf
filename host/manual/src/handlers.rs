//! Handlers in words, from what their components say of them.

use checkrein_runtime::Description;

use crate::table::{Table, cell, link};

const INTRODUCTION: &str = "# Builtin policies

This page is the output of `checkrein policy list --markdown`. To change it, change the policy's doc comments.

The builtins are components like any other, written on the public SDK. [Configuration](configuration.md#policy-entries)
says how to attach one, and [Shell commands](shell.md) what they can see of a command line. Each example shows an entry's
`factory_params`.
";

/// One line for each handler.
pub fn overview(descriptions: &[&Description]) -> String {
    let width = descriptions.iter().map(|description| description.name.len()).max().unwrap_or(0);
    let lines = descriptions
        .iter()
        .map(|description| format!("{:width$}  {}\n", description.name, description.headline()));
    lines.collect::<String>() + "\n`checkrein policy list NAME` shows one in full.\n"
}

/// The reference page.
pub fn page(descriptions: &[&Description]) -> String {
    let mut page = format!("{INTRODUCTION}\n| Handler | What it does |\n|---|---|\n");
    for description in descriptions {
        page += &format!("| {} | {} |\n", link(&description.name), cell(&description.headline()));
    }
    descriptions.iter().fold(page, |page, description| page + "\n" + &section(description))
}

/// All that is known of one handler.
pub fn section(description: &Description) -> String {
    let Description { name, summary, phases, always, needs, schema, .. } = description;
    let phases: Vec<String> = phases.iter().map(|phase| format!("`{}`", phase.name())).collect();
    let mut text = format!("## {name}\n\n{}\n\nJudges {}.", summary.trim(), phases.join(", "));
    if *always {
        text += " No ALLOW skips it.";
    }
    text.extend(needs.iter().map(|need| format!(" Needs the `{need}` grant.")));
    let table = Table { root: schema.source(), links: &[] };
    text + "\n" + &table.of("Parameter", schema.source())
}
