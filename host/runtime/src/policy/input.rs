//! What a policy is given to judge.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse, Post};
use checkrein_model::{
    Account, Action, Event, ModelFacts, Scope, SessionId, Timestamp, Usage, Vault,
};

use crate::{GuestError, Probe};

/// One event, put to one policy.
pub struct PolicyInput {
    /// The event.
    pub event: Arc<Event>,
    /// Its tool call, normalised.
    pub action: Option<Arc<Action>>,
    /// The placeholders that were restored in that call, with their kinds.
    pub restored: Arc<[(String, String)]>,
    /// The originals that must stay out of the log.
    pub vault: Arc<Vault>,
    /// The facts about the session that need no fetching.
    pub context: Arc<Context>,
    /// The session that attached the policy, or this one if none did.
    pub attached_to: SessionId,
    /// Whether an earlier policy of its level has allowed the event.
    pub is_allowed: bool,
    /// Fetches the other facts, and makes the policy's granted calls.
    pub host: Box<dyn PolicyHost>,
    /// How much longer the policy may take because it can wait for a model or a server.
    pub extra_time: Duration,
    /// Collects the guest's log and memory use.
    pub probe: Option<Arc<Probe>>,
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
    /// The teams that they are in.
    pub teams: Arc<[String]>,
    /// The one that it is billed to.
    pub team: Option<Arc<str>>,
    /// The agent's name.
    pub agent: Option<String>,
    /// The model in use, unless the event names another.
    pub model: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// The time of the event.
    pub now: Timestamp,
}

/// What the host has stored or can fetch, as one attached policy may see it.
#[async_trait::async_trait]
pub trait PolicyHost: Send + Sync {
    /// One of the policy's own values.
    async fn state(&self, scope: Scope, key: &str) -> Result<Option<Vec<u8>>, GuestError>;
    /// The size of all the policy's keys and values in a scope.
    async fn state_bytes(&self, scope: Scope) -> Result<u64, GuestError>;
    /// The session's labels.
    async fn labels(&self) -> Result<Vec<(String, String)>, GuestError>;
    /// Whether the sandbox hides the secrets at this absolute path.
    async fn is_hidden(&self, path: &str) -> Result<bool, GuestError>;
    /// Whether a change at this absolute path can be undone.
    async fn can_restore(&self, path: &str) -> Result<bool, GuestError>;
    /// What the sandbox lets commands change, if there is one.
    async fn writable_paths(&self) -> Result<Option<Vec<String>>, GuestError>;
    /// The milliseconds for which the session's tree has waited for people.
    async fn time_waited(&self) -> Result<u64, GuestError>;
    /// What an account has used.
    async fn spent(&self, account: Account) -> Result<Usage, GuestError>;
    /// The session's last tool calls, oldest first, each with whether it was allowed.
    async fn recent_calls(&self, limit: u32) -> Result<Vec<(Action, bool)>, GuestError>;
    /// What the catalog says of a model.
    fn model(&self, name: &str) -> ModelFacts;
    /// A model's answer. The inner error is the policy's to handle.
    async fn complete(&self, request: Completion) -> Result<Result<String, String>, GuestError>;
    /// A server's answer. The inner error is the policy's to handle.
    async fn send(&self, request: HttpRequest) -> Result<Result<HttpResponse, String>, GuestError>;
    /// Whether the policy has this endpoint.
    fn has_endpoint(&self, name: &str) -> bool;
    /// An endpoint's answer. The inner error is the policy's to handle.
    async fn post(&self, request: Post) -> Result<Result<HttpResponse, String>, GuestError>;
}
