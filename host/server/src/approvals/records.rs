//! What the audit trail says of a person's answer, and of what came of it.

use checkrein_api::DecisionResponse;
use checkrein_api::{APPROVAL_ANSWERED, APPROVAL_CONCLUDED};
use checkrein_engine::{EXACT_SCOPE, joined};
use checkrein_model::{Decision, Digest, Event};
use checkrein_store::{ApprovalAnswer, ApprovalRecord, ApprovalStatus, AuditRecord};
use serde_json::{Value, json};

/// Who answered, which action, and for how long.
pub fn answered(record: &ApprovalRecord, answer: &ApprovalAnswer) -> AuditRecord {
    let ApprovalAnswer { status, lasting, always, message, by_agent, .. } = answer;
    let (by, accepts) =
        (answer.by.as_deref().unwrap_or_default(), *status == ApprovalStatus::Accepted);
    let covers = record.shown.scope.as_deref().unwrap_or(EXACT_SCOPE);
    let action = format!("{} for {}", summary(record), record.user);
    let mut words = match (accepts, lasting, always) {
        (false, ..) if *by_agent => format!("The agent of {by} withdrew {action}. It did not run."),
        (false, ..) => format!("{by} declined {action}. It did not run."),
        (true, _, true) => {
            format!("{by} approved {action}, and from now on in this project {covers}.")
        }
        (true, true, _) => {
            format!("{by} approved {action}, and for the rest of the session {covers}.")
        }
        (true, ..) => format!("{by} approved {action}, once."),
    };
    words.extend(message.as_ref().map(|message| format!(" They said: {message}")));
    let data =
        json!({"status": status, "for_session": lasting, "always": always, "message": message});
    let decision = if accepts { Decision::Allow } else { Decision::Deny };
    AuditRecord {
        decision,
        approved: accepts,
        ..change(record, by, APPROVAL_ANSWERED, data, words)
    }
}

/// Whether an action went ahead, if a person accepted it.
pub fn concluded(record: &ApprovalRecord, outcome: &DecisionResponse) -> Option<AuditRecord> {
    let by =
        record.answer.as_ref().filter(|it| it.status == ApprovalStatus::Accepted)?.by.as_deref()?;
    let (action, why) = (summary(record), outcome.reason.as_deref().unwrap_or_default());
    let words = match outcome.decision {
        Decision::Allow => format!("{action} was let run, as {by} approved."),
        Decision::Ask => {
            format!("{action} has not run, although {by} approved. A new question waits: {why}")
        }
        Decision::Deny => format!("{action} did not run, although {by} approved: {why}"),
    };
    let data = json!({"ran": outcome.decision == Decision::Allow});
    let record = change(record, by, APPROVAL_CONCLUDED, data, words);
    Some(AuditRecord { decision: outcome.decision, approved: true, ..record })
}

fn summary(record: &ApprovalRecord) -> String {
    format!(
        "`{}`",
        Event::from_json(&record.shown.event).map_or("an action".into(), |event| event.summary())
    )
}

/// `action_digest` is the `digest` of the action's own records.
fn change(
    record: &ApprovalRecord,
    by: &str,
    action: &str,
    mut data: Value,
    words: String,
) -> AuditRecord {
    (data["id"], data["user"]) = (json!(record.id), json!(record.user));
    data["action_digest"] = json!(Digest::of(record.shown.event.as_str()).to_string());
    AuditRecord {
        team: record.team.clone(),
        policy: joined(&record.shown.asks).policy.map(|(name, _)| name),
        reason: Some(words),
        ..AuditRecord::change(by, Some(&record.session), action, data)
    }
}
