//! A question for a person, and their answer.

use checkrein_engine::{Answer, EXACT_SCOPE, distinct};
use checkrein_model::{Event, Json, Level, Objection, Timestamp};
use checkrein_store::{ApprovalRecord, ApprovalStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Client, ClientError, DecisionResponse};

pub const APPROVALS: &str = "/v1/approvals";

/// A question for a person. Once it is resolved it also has the fields of the final decision.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub id: String,
    pub session: String,
    pub user: String,
    /// The team that it is billed to.
    pub team: Option<String>,
    /// `pending`, `accepted`, `declined`, `expired` or `withdrawn`.
    #[schemars(with = "String")]
    pub status: ApprovalState,
    /// The action, with masked values as their placeholders.
    pub event: Json,
    /// The same in one line.
    pub summary: String,
    /// Who asks, and why.
    pub asks: Vec<Ask>,
    /// Whether it may be accepted with `"scope": "session"`.
    pub allow_for_session: bool,
    /// What that would cover, in words. Show them to the person before they answer.
    pub session_scope: Option<String>,
    /// Whether it may be accepted with `"scope": "always"`, which covers the same in any session in its workspace.
    pub allow_always: bool,
    /// Who must accept it, in words, if that is not simply its user.
    pub approvers: Option<String>,
    /// Whether the caller may accept it.
    pub can_accept: bool,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
    #[schemars(with = "String")]
    pub expires_at: Timestamp,
    pub answered_by: Option<String>,
    #[schemars(with = "Option<String>")]
    pub answered_at: Option<Timestamp>,
    /// What they told the model.
    pub message: Option<String>,
    #[serde(flatten)]
    pub outcome: Option<DecisionResponse>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Ask {
    pub policy: Option<String>,
    #[schemars(with = "Option<String>")]
    pub level: Option<Level>,
    pub reason: String,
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
            team: record.team.clone(),
            approvers: record.shown.answer_rule.in_words(),
            can_accept: false,
            message: answer.and_then(|answer| answer.message.clone()),
            status: answer.map(|answer| answer.status).into(),
            event: record.shown.event.clone(),
            summary: Event::from_json(&record.shown.event)
                .map(|it| it.summary())
                .unwrap_or_default(),
            asks: record.shown.asks.iter().map(ask).collect(),
            allow_for_session: record.shown.can_last,
            session_scope: record
                .shown
                .can_last
                .then(|| record.shown.scope.clone().unwrap_or(EXACT_SCOPE.into())),
            allow_always: record.shown.allows_always,
            created_at: record.at,
            expires_at: record.expires,
            answered_by: answer.and_then(|answer| answer.by.clone()),
            answered_at: answer.map(|answer| answer.at),
            outcome: record
                .outcome
                .as_ref()
                .and_then(|outcome| serde_json::from_str(outcome.as_str()).ok()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalState {
    Pending,
    Accepted,
    Declined,
    Expired,
    Withdrawn,
}

impl From<Option<ApprovalStatus>> for ApprovalState {
    fn from(status: Option<ApprovalStatus>) -> Self {
        match status {
            None => Self::Pending,
            Some(ApprovalStatus::Accepted) => Self::Accepted,
            Some(ApprovalStatus::Declined) => Self::Declined,
            Some(ApprovalStatus::Expired) => Self::Expired,
            Some(ApprovalStatus::Withdrawn) => Self::Withdrawn,
        }
    }
}

impl Approval {
    pub fn is_pending(&self) -> bool {
        self.status == ApprovalState::Pending
    }

    /// Who asks and why, with each reason once.
    pub fn objections(&self) -> Vec<Objection> {
        let objection = |ask: &Ask| Objection {
            policy: ask.policy.clone().zip(ask.level),
            reason: ask.reason.clone(),
        };
        distinct(&Vec::from_iter(self.asks.iter().map(objection)))
    }

    /// The time left, or else how it ended and who answered. It is not escaped.
    pub fn state(&self) -> String {
        let status = json!(self.status).as_str().unwrap_or_default().to_owned();
        match &self.answered_by {
            _ if self.is_pending() => {
                format!("{} left", span(self.expires_at.duration_since(Timestamp::now()).as_secs()))
            }
            Some(by) => format!("{status} by {by}"),
            None => status,
        }
    }
}

/// Seconds, in their two largest units.
fn span(seconds: i64) -> String {
    match seconds.max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m {}s", s / 60, s % 60),
        s => format!("{}h {}m", s / 3600, s % 3600 / 60),
    }
}

/// A person's answer.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    pub action: ChoiceAction,
    #[serde(default)]
    pub scope: ChoiceScope,
    /// The reason for the answer, which the model reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = Answer::MAX_MESSAGE_CHARS))]
    pub message: Option<String>,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChoiceAction {
    Accept,
    Decline,
}

/// `session` also accepts the same policies' same questions for the rest of the session, and `always` for good in
/// its workspace.
#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChoiceScope {
    #[default]
    Once,
    Session,
    Always,
}

impl Client {
    /// Sends a person's reply, and gives the approval as it then stands.
    pub async fn answer(&self, id: &str, reply: Answer) -> Result<Approval, ClientError> {
        let message = if let Answer::Declined(message) = &reply { message.clone() } else { None };
        self.answer_with(id, reply, message).await
    }

    /// The same, with this message for the model.
    pub async fn answer_with(
        &self,
        id: &str,
        reply: Answer,
        message: Option<String>,
    ) -> Result<Approval, ClientError> {
        let (action, scope) = match reply {
            Answer::Approved => (ChoiceAction::Accept, ChoiceScope::Once),
            Answer::ApprovedForSession => (ChoiceAction::Accept, ChoiceScope::Session),
            Answer::ApprovedAlways => (ChoiceAction::Accept, ChoiceScope::Always),
            _ => (ChoiceAction::Decline, ChoiceScope::Once),
        };
        self.post(&format!("{APPROVALS}/{id}"), &Choice { action, scope, message }).await
    }

    /// Reads an event that the server sent.
    pub fn event(&self, json: &Json) -> Result<Event, ClientError> {
        Event::from_json(json).map_err(|cause| self.unexpected_response(cause))
    }
}
