//! Gives a conversation its own session back, when a person resumes it in the agent's own way.
//!
//! The host learns which conversation that is only from the first model request. So the run starts in one session,
//! and may then move to another, once. Later requests cannot move it, since by then a model may have sent them.

use std::collections::HashSet;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use checkrein_gateway::{
    Gateway, KEY_HEADER, Route, RunStatus, TurnResult, USUAL_SESSION_HEADERS, offered_tokens,
};
use checkrein_model::{
    Destination, Digest, Event, Secret, SessionId, ToolCall, TurnEnd, TurnStart, Usage,
};
use checkrein_terminal::Terminal;
use parking_lot::Mutex;
use tokio::sync::watch;
use tower::ServiceExt;

use super::{Governor, Governors, Judged, SessionChain, not_resumed};
use crate::{Project, RunError};

/// A run records no more conversations than this. Some agents give each sub-agent one.
const MAX_CONVERSATIONS: usize = 1000;

#[derive(Clone)]
pub struct Switching(Arc<Shared>);

struct Shared {
    governors: Arc<dyn Governors>,
    current: watch::Sender<Arc<dyn Governor>>,
    route: Route,
    token: Secret,
    project: Project,
    session_header: Option<String>,
    terminal: Terminal,
    opening: Mutex<Opening>,
    conversations: tokio::sync::Mutex<HashSet<Option<String>>>,
}

/// What the first session was told, and a second must be told too.
#[derive(Clone, Default)]
struct Opening {
    start: Option<Event>,
    turn: Option<TurnStart>,
    typed: Option<String>,
}

impl Switching {
    pub fn new(
        governors: Arc<dyn Governors>,
        first: Arc<dyn Governor>,
        project: Project,
        session_header: Option<String>,
        terminal: Terminal,
    ) -> Self {
        let (route, token, current) =
            (first.route().clone(), Secret::token(), watch::Sender::new(first));
        let (opening, conversations) = Default::default();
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
        }))
    }

    fn current(&self) -> Arc<dyn Governor> {
        Arc::clone(&self.0.current.borrow())
    }

    async fn pass_on(self, mut request: Request) -> Response {
        let own = Digest::of(self.0.token.expose());
        if !offered_tokens(request.headers()).any(|offered| Digest::of(offered) == own) {
            let message = "the request does not have this run's token. Send it as `Authorization: Bearer TOKEN` or as `x-api-key`.";
            return Gateway::refusal(
                request.uri(),
                StatusCode::UNAUTHORIZED,
                "invalid_token",
                message.into(),
            );
        }
        if Gateway::calls_models_at(request.uri().path()) {
            let mut names =
                self.0.session_header.as_deref().into_iter().chain(USUAL_SESSION_HEADERS);
            let id =
                names.find_map(|name| request.headers().get(name)?.to_str().ok()).map(String::from);
            // On a task of its own, since an agent that hangs up must not leave a move half made.
            _ = tokio::spawn(self.clone().note_conversation(id)).await;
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

    async fn note_conversation(self, id: Option<String>) {
        let (project, mut seen) = (&self.0.project, self.0.conversations.lock().await);
        let is_first = seen.is_empty();
        if seen.len() >= MAX_CONVERSATIONS || !seen.insert(id.clone()) {
            return;
        }
        let known = id.as_deref().and_then(|id| project.sessions_of(Some(id)));
        match known {
            Some(earlier) if is_first && earlier != self.sessions() => self.move_to(&earlier).await,
            Some(_) if !is_first => return,
            _ => {}
        }
        for conversation in [id.as_deref(), None] {
            if let Err(error) = project.set_sessions_of(conversation, &self.sessions()) {
                tracing::warn!("this conversation's session cannot be noted for later: {error}");
            }
        }
    }

    async fn move_to(&self, earlier: &SessionChain) {
        let next = match self.0.governors.open(Some(earlier)).await {
            Ok(next) => next,
            Err(fault) => return self.0.terminal.notify(not_resumed(&fault)),
        };
        let Opening { start, turn, typed } = self.0.opening.lock().clone();
        // The sandbox is made by now, so an objection cannot undo the start. It is shown, and the state that caused it
        // judges all that follows.
        if let Some(start) = start {
            _ = next.start(start).await;
        }
        if let Some(turn) = turn {
            _ = next.start_turn(turn).await;
        }
        if let Some(digest) = typed {
            _ = next.note_typed(digest).await;
        }
        _ = self.0.current.send_replace(next).end().await;
    }
}

#[async_trait::async_trait]
impl Governor for Switching {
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

    async fn connect(&self, to: Destination) -> Result<Judged<()>, RunError> {
        self.current().connect(to).await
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
        self.current().settle().await
    }

    async fn end(&self) -> Result<(), RunError> {
        self.current().end().await
    }
}
