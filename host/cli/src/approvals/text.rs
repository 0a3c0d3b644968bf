//! An approval in words.

use checkrein_api::{Approval, ApprovalState, Client, ClientError};
use checkrein_model::Decision;

use crate::terminal::{action_lines, decision_lines, escape_line, scope_line};

/// Its state, with what the policies made of an acceptance if they did not allow it.
pub fn outcome(approval: &Approval) -> String {
    let (state, accepted) = (approval.state(), approval.status == ApprovalState::Accepted);
    let Some(outcome) = approval.outcome.as_ref().filter(|_| accepted) else { return state };
    let reason = outcome.reason.as_deref().unwrap_or_default();
    match outcome.decision {
        Decision::Allow => state,
        Decision::Ask => format!("{state}, and a new question waits: {reason}"),
        Decision::Deny => format!("{state}, but then denied: {reason}"),
    }
}

/// Whose it is, who asks and why, and all of the action, ready to print.
pub fn in_full(client: &Client, approval: &Approval) -> Result<String, ClientError> {
    let (Approval { id, user, session, .. }, event) = (approval, &client.event(&approval.event)?);
    let facts =
        [("approval", id), ("user", user), ("session", session), ("status", &outcome(approval))];
    let mut lines =
        facts.map(|(label, text)| format!("{label:<10} {}", escape_line(text))).to_vec();
    lines.extend(approval.approvers.iter().map(|it| format!("approvers  {}", escape_line(it))));
    lines.push(decision_lines(Decision::Ask, &event.summary(), &approval.objections()));
    lines.extend(action_lines(event, event.usual_action().as_ref()));
    lines.extend(approval.session_scope.as_deref().map(scope_line));
    Ok(lines.join("\n"))
}
