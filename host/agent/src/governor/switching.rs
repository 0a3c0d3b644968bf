//! Gives a conversation its own session back, when a person resumes it in the agent's own way.
//!
//! The host learns which conversation that is only from the first model request. So the run starts in one session,
//! and may then move to another, once. Later requests cannot move it, since by then a model may have sent them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use checkrein_api::ClientError;
use checkrein_config::CommandError;
use checkrein_engine::OpenError;
use checkrein_gateway::{Gateway, KEY_HEADER, Route, RunStatus, TurnResult, USUAL_SESSION_HEADERS};
use checkrein_model::mcp::McpMessage;
use checkrein_model::{
    Destination, Digest, Event, FileChange, OutgoingRequest, RefusedFiles, Secret, SessionId,
    ToolCall, TurnEnd, TurnStart, Usage,
};
use checkrein_terminal::Terminal;
use parking_lot::Mutex;
use tokio::sync::watch;
use tower::ServiceExt;

use super::{Governor, Governors, Judged, OutsideJudge, not_resumed};
use crate::run_token::{offers, wrong_token};
use crate::session_chain::SessionChain;
use crate::{Project, RunError};

/// A run records no more conversations than this. Some agents give each sub-agent one.
const MAX_CONVERSATIONS: usize = 1000;

#[derive(Clone)]
pub struct SwitchingGovernor(Arc<Shared>);

struct Shared {
    governors: Arc<dyn Governors>,
    current: watch::Sender<Arc<dyn Governor>>,
    route: Route,
    token: Secret,
    project: Project,
    session_header: Option<String>,
    terminal: Terminal,
    opening: Mutex<SessionStart>,
    conversations: tokio::sync::Mutex<HashSet<Option<String>>>,
    /// The sessions that could not be had because another run has them. Their conversations stay theirs.
    in_use: OnceLock<SessionChain>,
    started: SystemTime,
}

/// What the first session was told, and a second must be told too.
#[derive(Clone, Default)]
struct SessionStart {
    start: Option<Event>,
    turn: Option<TurnStart>,
    typed: Option<String>,
    /// The latest list of each MCP server.
    tools: HashMap<String, McpMessage>,
}

impl SwitchingGovernor {
    pub fn new(
        governors: Arc<dyn Governors>,
        first: Arc<dyn Governor>,
        project: Project,
        session_header: Option<String>,
        terminal: Terminal,
    ) -> Self {
        let (route, token, current) =
            (first.route().clone(), Secret::token(), watch::Sender::new(first));
        let ((opening, conversations, in_use), started) = (Default::default(), SystemTime::now());
        Self(Arc::new(Shared {
            governors,
            current,
            route,
            token,
            project,
            session_header,
            terminal,
            opening,
            conversations,
            in_use,
            started,
        }))
    }

    fn current(&self) -> Arc<dyn Governor> {
        Arc::clone(&self.0.current.borrow())
    }

    async fn pass_on(self, mut request: Request) -> Response {
        if !offers(request.headers(), Digest::of(self.0.token.expose())) {
            return wrong_token(request.uri());
        }
        if Gateway::calls_models_at(request.uri().path()) {
            let mut names =
                self.0.session_header.as_deref().into_iter().chain(USUAL_SESSION_HEADERS);
            let id =
                names.find_map(|name| request.headers().get(name)?.to_str().ok()).map(String::from);
            // On a task of its own, since an agent that hangs up must not leave a move half made.
            _ = tokio::spawn(self.clone().note_request(id)).await;
        }
        let current = self.current();
        request.headers_mut().extend(
            HeaderValue::from_str(current.token().expose())
                .ok()
                .map(|it| (axum::http::HeaderName::from_static(KEY_HEADER), it)),
        );
        let Ok(response) = current.gateway().oneshot(request).await;
        response
    }

    async fn note_request(self, id: Option<String>) {
        let mut seen = self.0.conversations.lock().await;
        let is_first = seen.is_empty();
        if seen.len() >= MAX_CONVERSATIONS || !seen.insert(id.clone()) {
            return;
        }
        let ids =
            id.map_or_else(|| self.0.project.conversations_since(self.0.started), |id| vec![id]);
        let known: Vec<_> =
            ids.iter().filter_map(|id| self.0.project.sessions_of(Some(id))).collect();
        if let Some(earlier) =
            known.first().filter(|_| is_first && !known.contains(&self.sessions()))
        {
            self.move_to(earlier).await;
        }
        self.record(&ids);
    }

    /// Notes that these conversations, and the latest one, are now the current session's.
    fn record(&self, ids: &[String]) {
        let (project, in_use) = (&self.0.project, self.0.in_use.get());
        for id in ids.iter().take(MAX_CONVERSATIONS).map(|id| Some(id.as_str())).chain([None]) {
            if (in_use.is_none() || project.sessions_of(id).as_ref() != in_use)
                && let Err(error) = project.set_sessions_of(id, &self.sessions())
            {
                tracing::warn!("this conversation's session cannot be noted for later: {error}");
            }
        }
    }

    async fn move_to(&self, earlier: &SessionChain) {
        let next = match self.0.governors.open(Some(earlier)).await {
            Ok(next) => next,
            Err(fault) => {
                if is_still_open(&fault) {
                    _ = self.0.in_use.set(earlier.clone());
                }
                return self.0.terminal.notify(not_resumed(&fault));
            }
        };
        let SessionStart { start, turn, typed, tools } = self.0.opening.lock().clone();
        // The sandbox is made by now, so an objection cannot undo the start. It is shown, and the state that caused it
        // judges all that follows.
        if let Some(start) = start {
            _ = next.start(start).await;
        }
        if let Some(turn) = turn {
            _ = next.start_turn(turn).await;
        }
        for list in tools.into_values() {
            _ = next.outside().judge_mcp(list).await;
        }
        if let Some(digest) = typed {
            _ = next.note_typed(digest).await;
        }
        _ = self.0.current.send_replace(next).end().await;
    }
}

#[async_trait::async_trait]
impl Governor for SwitchingGovernor {
    fn session(&self) -> SessionId {
        self.current().session()
    }

    fn sessions(&self) -> SessionChain {
        self.current().sessions()
    }

    fn policies(&self) -> Vec<String> {
        self.current().policies()
    }

    fn route(&self) -> &Route {
        &self.0.route
    }

    fn gateway(&self) -> Router {
        let switching = self.clone();
        Router::new().fallback(move |request| switching.clone().pass_on(request))
    }

    fn token(&self) -> &Secret {
        &self.0.token
    }

    async fn start(&self, event: Event) -> Result<Judged<Vec<Arc<Event>>>, RunError> {
        self.0.opening.lock().start = Some(event.clone());
        self.current().start(event).await
    }

    async fn prompt(&self, text: &str) -> Result<Judged<String>, RunError> {
        self.current().prompt(text).await
    }

    async fn note_typed(&self, digest: String) -> Result<(), RunError> {
        self.0.opening.lock().typed = Some(digest.clone());
        self.current().note_typed(digest).await
    }

    fn outside(&self) -> Arc<dyn OutsideJudge> {
        Arc::new(self.clone())
    }

    async fn file_change(&self, change: FileChange) -> Result<Result<(), RefusedFiles>, RunError> {
        self.current().file_change(change).await
    }

    async fn remind(&self, text: &str) -> Result<(), RunError> {
        self.current().remind(text).await
    }

    async fn run_status(&self) -> Result<RunStatus, RunError> {
        self.current().run_status().await
    }

    async fn wait_for_stop_state(&self, stopped: bool) -> Result<(), RunError> {
        self.current().wait_for_stop_state(stopped).await
    }

    async fn start_turn(&self, start: TurnStart) -> Result<Judged<()>, RunError> {
        self.0.opening.lock().turn = Some(start.clone());
        self.current().start_turn(start).await
    }

    async fn end_turn(&self, end: TurnEnd) -> Result<Judged<TurnResult>, RunError> {
        self.current().end_turn(end).await
    }

    async fn spend_permit(&self, call: &ToolCall) -> Result<bool, RunError> {
        self.current().spend_permit(call).await
    }

    async fn conceal(&self, text: &str) -> Result<String, RunError> {
        self.current().conceal(&self.0.token.scrub(text)).await
    }

    async fn until_lost(&self) -> RunError {
        let mut changes = self.0.current.subscribe();
        loop {
            let current = Arc::clone(&changes.borrow_and_update());
            tokio::select! {
                // The first session is lost as soon as the run has left it.
                biased;
                _ = changes.changed() => {}
                error = current.until_lost() => return error,
            }
        }
    }

    async fn settle(&self) -> Result<(Option<String>, Usage), RunError> {
        let seen = self.0.conversations.lock().await;
        if seen.len() == 1 && seen.contains(&None) {
            self.record(&self.0.project.conversations_since(self.0.started));
        }
        self.current().settle().await
    }

    async fn end(&self) -> Result<(), RunError> {
        self.current().end().await
    }
}

#[async_trait::async_trait]
impl checkrein_mcp::Judge for SwitchingGovernor {
    async fn judge_mcp(&self, message: McpMessage) -> Judged<serde_json::Value> {
        if let McpMessage::Tools { server, .. } = &message {
            self.0.opening.lock().tools.insert(server.clone(), message.clone());
        }
        self.current().outside().judge_mcp(message).await
    }
}

#[async_trait::async_trait]
impl OutsideJudge for SwitchingGovernor {
    async fn connect(&self, to: Destination) -> Judged<()> {
        self.current().outside().connect(to).await
    }

    async fn http_request(&self, request: OutgoingRequest) -> Judged<()> {
        self.current().outside().http_request(request).await
    }
}

fn is_still_open(fault: &CommandError) -> bool {
    let CommandError::Failed(error) = fault else { return false };
    matches!(error.downcast_ref(), Some(OpenError::StillOpen))
        || error.downcast_ref::<ClientError>().is_some_and(|it| it.is(StatusCode::CONFLICT))
}
