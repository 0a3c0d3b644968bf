//! Decisions and approvals as callers see them.

use checkrein_engine::{EXACT_SCOPE, Finding, Question};
use checkrein_model::{Decision, Directives, Json, Level, Objection, Ruling};
use checkrein_store::ApprovalRecord;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// The decision on one event.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    /// The verdict.
    #[schemars(with = "String", extend("enum" = ["ALLOW", "ASK", "DENY"]))]
    pub decision: Decision,
    /// The policy that decided, if one did.
    pub policy: Option<String>,
    /// That policy's level.
    #[schemars(with = "Option<String>")]
    pub level: Option<Level>,
    /// Why it asks or denies.
    pub reason: Option<String>,
    /// The event's data, if policies changed it. Act on this in place of what was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Json>,
    /// On ASK, the approval to wait for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// Notes that the model should read next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reminders: Vec<String>,
    /// The prompt with which the agent should go on, in place of stopping.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub another_turn: Option<String>,
    /// Why the session can do nothing more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<String>,
    /// Whether a policy vouches for the rights that the call asks for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub permit: bool,
}

impl Answer {
    fn new(decision: Decision, by: Option<(String, Level)>, reason: Option<String>) -> Self {
        let (policy, level) = by.unzip();
        Self {
            decision,
            policy,
            level,
            reason,
            data: None,
            approval_id: None,
            reminders: Vec::new(),
            another_turn: None,
            stop: None,
            permit: false,
        }
    }

    /// An ASK or a DENY.
    pub fn objecting(decision: Decision, Objection { policy, reason }: Objection) -> Self {
        Self::new(decision, policy, Some(reason))
    }
}

impl From<&Question> for Answer {
    fn from(question: &Question) -> Self {
        let data = question.rewritten.then(|| question.event.data_json());
        Self { data, ..Self::objecting(Decision::Ask, question.summary()) }
    }
}

impl From<&Ruling> for Answer {
    fn from(ruling: &Ruling) -> Self {
        let Directives { reminders, another_turn, stop, permit, .. } = ruling.directives.clone();
        let verdict = match ruling.denial.clone() {
            Some(denial) => Self::objecting(Decision::Deny, denial),
            None => Self {
                data: ruling.rewritten.then(|| ruling.event.data_json()),
                another_turn,
                ..Self::new(Decision::Allow, ruling.allowed_by.clone(), None)
            },
        };
        Self { reminders, stop: stop.map(|stop| stop.reason), permit, ..verdict }
    }
}

impl From<&Finding> for Answer {
    fn from(finding: &Finding) -> Self {
        match finding {
            Finding::Asked(question) => {
                Self { approval_id: Some(question.id.clone()), ..Self::from(&**question) }
            }
            Finding::Ruled(ruling) => Self::from(&**ruling),
        }
    }
}

/// A question for a person. Once it is resolved it also has the fields of the final decision.
#[derive(Serialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    pub session: String,
    user: String,
    /// `pending`, `accepted`, `declined`, `expired` or `withdrawn`.
    status: String,
    /// The action, with masked values as their placeholders.
    event: Json,
    /// Who asks, and why.
    asks: Vec<Ask>,
    /// Whether it may be accepted with `"scope": "session"`.
    allow_for_session: bool,
    /// What that would cover, in words. Show them to the person before they answer.
    session_scope: Option<String>,
    created_at: String,
    expires_at: String,
    answered_by: Option<String>,
    answered_at: Option<String>,
    #[serde(flatten)]
    pub outcome: Option<Answer>,
}

#[derive(Serialize, JsonSchema)]
struct Ask {
    policy: Option<String>,
    #[schemars(with = "Option<String>")]
    level: Option<Level>,
    reason: String,
}

impl From<&ApprovalRecord> for Approval {
    fn from(record: &ApprovalRecord) -> Self {
        let ask = |Objection { policy, reason }: &Objection| {
            let (policy, level) = policy.clone().unzip();
            Ask { policy, level, reason: reason.clone() }
        };
        let answer = record.answer.as_ref();
        Self {
            id: record.id.clone(),
            session: record.session.to_string(),
            user: record.user.clone(),
            status: json!(answer.map(|answer| answer.status)).as_str().unwrap_or("pending").into(),
            event: record.shown.event.clone(),
            asks: record.shown.asks.iter().map(ask).collect(),
            allow_for_session: record.shown.can_last,
            session_scope: record
                .shown
                .can_last
                .then(|| record.shown.scope.clone().unwrap_or(EXACT_SCOPE.into())),
            created_at: record.at.to_string(),
            expires_at: record.expires.to_string(),
            answered_by: answer.and_then(|answer| answer.by.clone()),
            answered_at: answer.map(|answer| answer.at.to_string()),
            outcome: record
                .outcome
                .as_ref()
                .and_then(|outcome| serde_json::from_str(outcome.as_str()).ok()),
        }
    }
}
