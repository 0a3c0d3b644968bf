//! Whatever judges a run and keeps its record: this process, or a server.

mod local;
mod outside;
pub mod remote;
mod switching;

use std::sync::Arc;

use axum::Router;
use checkrein_config::CommandError;
use checkrein_gateway::{Route, RunStatus, TurnResult};
use checkrein_model::{
    Event, FileChange, Objection, RefusedFiles, Secret, SessionId, ToolCall, TurnEnd, TurnStart,
    Usage,
};

use crate::RunError;
use crate::session_chain::SessionChain;
pub use local::LocalGovernors;
pub use outside::OutsideJudge;
pub(crate) use switching::SwitchingGovernor;

/// A value with any changes that the policies made to it, or their objection if they refused it.
pub type Judged<T> = Result<T, Objection>;

/// Opens the sessions that a run can have.
#[async_trait::async_trait]
pub trait Governors: Send + Sync {
    /// Opens a new session, or else the `earlier` one again, with its state, spend and masked values.
    async fn open(&self, earlier: Option<&SessionChain>)
    -> Result<Arc<dyn Governor>, CommandError>;
}

/// One open session, as a run uses it. Any error fails the run.
#[async_trait::async_trait]
pub trait Governor: Send + Sync {
    /// The session's id.
    fn session(&self) -> SessionId;

    /// What it takes to open the session again.
    fn sessions(&self) -> SessionChain;

    /// The names of the policies in force, in order.
    fn policies(&self) -> Vec<String>;

    /// The model.
    fn route(&self) -> &Route;

    /// The gateway's routes, and no others. It is all that the agent can reach.
    fn gateway(&self) -> Router;

    /// What the agent sends to [`Self::gateway`] in place of a provider's key.
    fn token(&self) -> &Secret;

    /// Judges the start of the run, and gives each version of the event that a policy's change produced.
    async fn start(&self, event: Event) -> Result<Judged<Vec<Arc<Event>>>, RunError>;

    /// Judges the user's prompt.
    async fn prompt(&self, text: &str) -> Result<Judged<String>, RunError>;

    /// Notes the [digest](checkrein_gateway::typed_digest) of a line that the user has typed.
    async fn note_typed(&self, digest: String) -> Result<(), RunError>;

    /// What judges the session's connections, requests and MCP messages.
    fn outside(&self) -> Arc<dyn OutsideJudge>;

    /// Judges changes to the workspace's files.
    async fn file_change(&self, change: FileChange) -> Result<Result<(), RefusedFiles>, RunError>;

    /// Adds a note to the next request that the model reads.
    async fn remind(&self, text: &str) -> Result<(), RunError>;

    /// How the run has gone so far.
    async fn run_status(&self) -> Result<RunStatus, RunError>;

    /// Waits until [`RunStatus::stop`] is set, or until it is not.
    async fn wait_for_stop_state(&self, stopped: bool) -> Result<(), RunError>;

    /// Judges the start of a turn. From then on, [`Self::run_status`] is of that turn.
    async fn start_turn(&self, start: TurnStart) -> Result<Judged<()>, RunError>;

    /// Judges the end of a turn.
    async fn end_turn(&self, end: TurnEnd) -> Result<Judged<TurnResult>, RunError>;

    /// Spends the permit for exactly this call, and says whether there was one.
    async fn spend_permit(&self, call: &ToolCall) -> Result<bool, RunError>;

    /// Text without the token or the session's masked originals.
    async fn conceal(&self, text: &str) -> Result<String, RunError>;

    /// Returns only if the run can no longer be governed.
    async fn until_lost(&self) -> RunError {
        std::future::pending().await
    }

    /// Waits until every request has been charged, and gives the last answer and the usage.
    async fn settle(&self) -> Result<(Option<String>, Usage), RunError>;

    /// Ends the session.
    async fn end(&self) -> Result<(), RunError>;
}

/// The warning for a conversation whose session cannot be opened again.
pub(crate) fn not_resumed(fault: &CommandError) -> String {
    format!(
        "This goes on in a new session, without the earlier state, spend and masked values: {}.",
        fault.cause().trim_end_matches('.')
    )
}
