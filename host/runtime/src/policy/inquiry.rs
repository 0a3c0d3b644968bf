//! What a policy is given to judge.

use std::sync::Arc;

use checkrein_model::{Account, Action, Event, Scope, SessionId, Timestamp, Usage};

use crate::Failure;

/// One event, put to one policy.
pub struct Inquiry {
    /// The event.
    pub event: Arc<Event>,
    /// Its tool call, normalised.
    pub action: Option<Arc<Action>>,
    /// The facts that are at hand.
    pub context: Arc<Context>,
    /// The facts that must be fetched.
    pub records: Box<dyn Records>,
}

/// The session, as it is when an event happens.
#[derive(Clone, Debug)]
pub struct Context {
    /// Its id.
    pub session: SessionId,
    /// How many ancestors it has.
    pub depth: u32,
    /// Whose it is.
    pub user: String,
    /// The agent's name.
    pub agent: Option<String>,
    /// The model in use, unless the event names another.
    pub model: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// The time of the event.
    pub now: Timestamp,
}

/// What the host has stored, as one attached policy may see it.
#[async_trait::async_trait]
pub trait Records: Send + Sync {
    /// One of the policy's own values.
    async fn state(&self, scope: Scope, key: &str) -> Result<Option<Vec<u8>>, Failure>;
    /// The size of all the policy's keys and values in a scope.
    async fn state_bytes(&self, scope: Scope) -> Result<u64, Failure>;
    /// The session's labels.
    async fn labels(&self) -> Result<Vec<(String, String)>, Failure>;
    /// What an account has used.
    async fn spent(&self, account: Account) -> Result<Usage, Failure>;
    /// The session's last tool calls, oldest first, each with whether it was allowed.
    async fn recent_calls(&self, limit: u32) -> Result<Vec<(Action, bool)>, Failure>;
}
