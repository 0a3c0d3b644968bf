//! An approval as a server gives it.

use checkrein_engine::{Reply, distinct};
use checkrein_model::{Decision, Event, Level, Objection, Timestamp};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::client::{Client, ClientError};
use crate::terminal::{action_lines, decision_lines, escape_line, scope_line};

pub const PATH: &str = "/v1/approvals";

#[derive(Deserialize)]
pub struct Approval {
    pub id: String,
    pub session: String,
    pub user: String,
    status: String,
    #[serde(deserialize_with = "event")]
    pub event: Event,
    asks: Vec<Cause>,
    pub session_scope: Option<String>,
    expires_at: Timestamp,
    answered_by: Option<String>,
    /// The final decision, once there is one.
    pub decision: Option<Decision>,
    reason: Option<String>,
}

/// An objection as a server gives it.
#[derive(Clone, Deserialize)]
pub struct Cause {
    policy: Option<String>,
    level: Option<Level>,
    reason: Option<String>,
}

impl From<Cause> for Objection {
    fn from(Cause { policy, level, reason }: Cause) -> Self {
        Self { policy: policy.zip(level), reason: reason.unwrap_or_default() }
    }
}

/// Reads an event in the form that the server writes.
pub fn event<'de, D: Deserializer<'de>>(from: D) -> Result<Event, D::Error> {
    Event::from_json(&checkrein_model::Json::deserialize(from)?).map_err(serde::de::Error::custom)
}

/// Sends a person's reply, and gives the approval as it then stands.
pub async fn answer(client: &Client, id: &str, reply: Reply) -> Result<Value, ClientError> {
    let choice = match reply {
        Reply::Approved => json!({"action": "accept"}),
        Reply::ApprovedForSession => json!({"action": "accept", "scope": "session"}),
        _ => json!({"action": "decline"}),
    };
    client.post(&format!("{PATH}/{id}"), &choice).await
}

impl Approval {
    pub fn is_pending(&self) -> bool {
        self.status == "pending"
    }

    pub fn asks(&self) -> Vec<Objection> {
        distinct(&self.asks.iter().cloned().map(Objection::from).collect::<Vec<_>>())
    }

    /// The time left, or else how it ended and at whose hand. It is not escaped.
    pub fn state(&self) -> String {
        match &self.answered_by {
            _ if self.is_pending() => {
                format!("{} left", span(self.expires_at.duration_since(Timestamp::now()).as_secs()))
            }
            Some(by) => format!("{} by {by}", self.status),
            None => self.status.clone(),
        }
    }

    /// The state, with what the policies made of an acceptance if they did not allow it.
    pub fn outcome(&self) -> String {
        let reason = self.reason.as_deref().unwrap_or_default();
        match self.decision.filter(|_| self.status == "accepted") {
            Some(Decision::Deny) => format!("{}, but then denied: {reason}", self.state()),
            Some(Decision::Ask) => format!("{}, and a new question waits: {reason}", self.state()),
            _ => self.state(),
        }
    }

    /// Whose it is, who asks and why, and all of the action, ready to print.
    pub fn in_full(&self) -> String {
        let Self { id, user, session, event, .. } = self;
        let facts =
            [("approval", id), ("user", user), ("session", session), ("status", &self.outcome())];
        let mut lines =
            facts.map(|(label, text)| format!("{label:<10} {}", escape_line(text))).to_vec();
        lines.push(decision_lines(Decision::Ask, &event.summary(), &self.asks()));
        lines.extend(action_lines(event, event.usual_action().as_ref()));
        lines.extend(self.session_scope.as_deref().map(scope_line));
        lines.join("\n")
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
