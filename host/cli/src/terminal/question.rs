//! A question as a person sees it, and what their answer means.

use checkrein_model::{Action, Decision, Event, Objection};

use super::{badge, escape_line, in_full};

/// A decision, with a line for each objection.
pub fn decision_lines(decision: Decision, headline: &str, objections: &[Objection]) -> String {
    let mut lines = format!("{} {}", badge(decision), escape_line(headline));
    lines.extend(
        objections.iter().map(|it| format!("\n       {}", escape_line(&objection_line(it)))),
    );
    lines
}

/// Who objects, and why. It is not escaped.
pub fn objection_line(Objection { policy, reason }: &Objection) -> String {
    format!("{}: {reason}", policy.as_ref().map_or("checkrein", |(name, _)| name))
}

/// The whole action to be approved. Each line begins with a bar, so that none can pass for Checkrein's
/// own output.
pub fn action_lines(event: &Event, action: Option<&Action>) -> Vec<String> {
    in_full(event, action).iter().map(|line| format!("     ┃ {}", escape_line(line))).collect()
}

/// What an approval for the session would cover.
pub fn scope_line(session_scope: &str) -> String {
    format!("       An approval for this session covers {}.", escape_line(session_scope))
}
