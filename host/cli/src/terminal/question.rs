//! A question as a person sees it, and what their answer means.

use checkrein_engine::Answer;
use checkrein_model::{Action, Decision, Event, Objection};

use super::{badge, escape_line, in_full};

/// A decision, with a line for each objection.
pub fn decision_lines(decision: Decision, headline: &str, objections: &[Objection]) -> String {
    let mut lines = format!("{} {}", badge(decision), escape_line(headline));
    for Objection { policy, reason } in objections {
        let name = policy.as_ref().map_or("checkrein", |(name, _)| name);
        lines += &format!("\n       {}", escape_line(&format!("{name}: {reason}")));
    }
    lines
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

/// The line that asks. An approval for the session is offered only where it has a scope.
pub fn choices(session_scope: Option<&str>) -> &'static str {
    match session_scope {
        Some(_) => "       Allow? y: once, s: for this session [y/s/N] ",
        None => "       Allow? [y/N] ",
    }
}

/// Anything but a choice that was offered declines.
pub fn reply(typed: &str, has_session_scope: bool) -> Answer {
    match typed {
        "y" | "yes" => Answer::Approved,
        "s" | "session" if has_session_scope => Answer::ApprovedForSession,
        _ => Answer::Declined,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_choice_that_was_offered_approves() {
        for (typed, has_session_scope, expected) in [
            ("y", true, Answer::Approved),
            ("s", true, Answer::ApprovedForSession),
            ("s", false, Answer::Declined),
            ("", true, Answer::Declined),
            ("stop", true, Answer::Declined),
        ] {
            assert_eq!(reply(typed, has_session_scope), expected, "{typed:?}");
        }
    }
}
