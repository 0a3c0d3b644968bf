//! What one policy says, and what a whole chain decides.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Account, Action, Event, Money, SessionId, ToolCall};

/// One policy's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No objection.
    Abstain,
    /// Settles the policy's own level.
    Allow,
    /// A person must approve, for this reason.
    Ask(String),
    /// Refused, for this reason.
    Deny(String),
}

/// A chain's answer. The stricter is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Decision {
    /// The action goes ahead.
    Allow,
    /// The action waits for a person.
    Ask,
    /// The action is refused.
    Deny,
}

impl Decision {
    /// `ALLOW`, `ASK` or `DENY`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "ALLOW",
            Self::Ask => "ASK",
            Self::Deny => "DENY",
        }
    }
}

/// Who attached a policy. Levels run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The user, for one session and its descendants.
    Session,
    /// The developer, for one agent.
    Agent,
    /// A team, for its members.
    Team,
    /// The admin, for everyone.
    Server,
}

impl Level {
    /// `session`, `agent`, `team` or `server`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Agent => "agent",
            Self::Team => "team",
            Self::Server => "server",
        }
    }
}

/// A figure that a policy reports, to be charted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gauge {
    /// What it measures.
    pub name: String,
    /// Its value after the event.
    pub value: f64,
    /// The value at which the policy objects.
    pub limit: Option<f64>,
    /// Whether it is the spend under a cap, which the host reports.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_usd: bool,
    /// Whose spend that is. The first release did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<Account>,
}

/// Who shares a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// One session.
    Session,
    /// A root session and its descendants.
    Tree,
    /// One user's sessions.
    User,
    /// One team's sessions.
    Team,
    /// All sessions.
    Server,
}

/// A limit on what an account may spend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpendCap {
    /// Whose spend.
    pub account: Account,
    /// The limit.
    pub limit: Money,
    /// The model to try if a request does not fit.
    pub otherwise: Option<String>,
}

/// A cap that a request must be held against.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindingCap {
    /// The cap.
    pub cap: SpendCap,
    /// The name and level of the policy that set it.
    pub policy: (String, Level),
    /// The session that attached that policy.
    pub attached_to: SessionId,
}

/// Why an action was questioned or refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Objection {
    /// The policy's name and level. The host itself objects to a malformed call, and when its
    /// store fails.
    pub policy: Option<(String, Level)>,
    /// The reason.
    pub reason: String,
}

impl Objection {
    /// An objection of the host's own.
    pub fn by_host(reason: impl Into<String>) -> Self {
        Self { policy: None, reason: reason.into() }
    }

    /// An ask as a denial, with why it got no yes.
    pub fn because(self, why: &str) -> Self {
        Self { reason: format!("{} ({why})", self.reason), ..self }
    }
}

impl fmt::Display for Objection {
    /// The sentence that the model reads in place of what was denied.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.policy {
            Some((name, _)) => write!(f, "Denied by policy `{name}`: {}", self.reason),
            None => write!(f, "Denied by Checkrein: {}", self.reason),
        }
    }
}

/// The effects that the engine leaves to whoever runs the agent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Directives {
    /// Notes for the model.
    pub reminders: Vec<String>,
    /// The prompt for one more turn.
    pub another_turn: Option<String>,
    /// The caps on an `llm_request`.
    pub caps: Vec<BindingCap>,
    /// Whether an allowed call may have the rights that it asks for.
    pub permit: bool,
    /// Why the run must end.
    pub stop: Option<Objection>,
    /// Whether a person's approval let the action go ahead.
    pub approved: bool,
    /// The paths that the denial of a `file_change` is about. With none, it is about all.
    pub refused_files: Vec<String>,
}

/// The final decision on one event, already committed.
#[derive(Clone, Debug)]
pub struct FinalDecision {
    /// The event as the policies left it.
    pub event: Arc<Event>,
    /// Whether that differs from the event that came in.
    pub rewritten: bool,
    /// The event after each policy's change, if it was allowed.
    pub versions: Vec<Arc<Event>>,
    /// Its tool call, normalised.
    pub action: Option<Arc<Action>>,
    /// Why it was denied, if it was.
    pub denial: Option<Objection>,
    /// The policy whose ALLOW settled a level last, if the event was allowed and any did.
    pub allowed_by: Option<(String, Level)>,
    /// What else must happen.
    pub directives: Directives,
}

impl FinalDecision {
    /// The tool call as it may go ahead, or why none may.
    pub fn allowed_call(&self) -> Result<&ToolCall, Objection> {
        match &self.denial {
            Some(denial) => Err(denial.clone()),
            None => self.event.tool_call().ok_or_else(|| Objection::by_host("It is no call.")),
        }
    }
}
