//! Whatever judges a run and keeps its record: this process, or a server.

mod local;
pub mod remote;

use std::sync::Arc;

use axum::Router;
use checkrein_gateway::{Route, RunStatus, TurnResult};
use checkrein_model::{
    Destination, Event, Objection, Secret, SessionId, ToolCall, TurnEnd, TurnStart, Usage,
};

pub use local::LocalGovernor;

use crate::RunError;

/// A value with any changes that the policies made to it, or their objection if they refused it.
pub type Judged<T> = Result<T, Objection>;

/// One open session, as a run uses it. Any error fails the run.
#[async_trait::async_trait]
pub trait Governor: Send + Sync {
    /// The session's id.
    fn session(&self) -> &SessionId;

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

    /// Judges a connection that the agent wants to make.
    async fn connect(&self, to: Destination) -> Result<Judged<()>, RunError>;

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
