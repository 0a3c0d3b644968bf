//! A report of changed decisions, for a terminal.

use checkrein_api::short;
use checkrein_engine::{Change, Example, Report};
use checkrein_model::{Decision, escape_line};

const CAVEAT: &str = "A replay cannot know what the agent would have done after a different decision.\n\
                      Each later event is the one that really followed.";

/// A number and its noun.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escaped lines.
pub fn text(report: &Report) -> String {
    let changed: u64 = report.changes.iter().map(|change| change.count).sum();
    let (decisions, sessions) =
        (counted(report.decisions, "decision"), counted(report.sessions as u64, "session"));
    let mut text = match changed {
        0 => format!("Of {decisions} in {sessions}, none would change."),
        _ => format!(
            "Of {decisions} in {sessions}, {changed} would change.\n{}\n{CAVEAT}",
            changes(&report.changes)
        ),
    };
    if report.changes.iter().any(|change| change.from == Decision::Deny) {
        text +=
            "\nA denial ended its chain, so a later policy that was not replayed may still object.";
    }
    if report.not_comparable > 0 {
        text += &format!(
            "\n{} more could not be compared: the host refused them itself, or they depend on a masked value or on an answer from outside that was not recorded.",
            report.not_comparable
        );
    }
    text
}

/// Escaped lines for each change, with a blank one before it.
pub fn changes<'a>(changes: impl IntoIterator<Item = &'a Change>) -> String {
    let mut lines = Vec::new();
    for Change { policy, from, to, count, examples } in changes {
        lines.extend([
            String::new(),
            format!("{policy}: {} → {}, {}", from.name(), to.name(), counted(*count, "time")),
        ]);
        for Example { session, at, summary, reason, .. } in examples {
            lines.push(format!("  {}  {at:.0}  {summary}", short(session)));
            lines.push(format!("      {reason}"));
        }
        let more = count.saturating_sub(examples.len() as u64);
        lines.extend((more > 0 && more < *count).then(|| format!("  and {more} more")));
    }
    lines.iter().map(|line| escape_line(line) + "\n").collect()
}
