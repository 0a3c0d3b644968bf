//! A server as the governor of a run. Only the sandbox is here.

mod edits;
mod events;
mod forward;
mod levels;
mod outside;
mod sessions;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use checkrein_api::run::{
    Call, FilesJudged, NewRun, Permit, PromptDecision, Run, Start, StartDecision, Text,
    TurnDecision, TypedLine,
};
use checkrein_api::{Client, ClientError, NewSession, SESSIONS, Session, run};
use checkrein_config::CommandError;
use checkrein_gateway::{Route, RunStatus, TurnResult};
use checkrein_model::{
    Event, EventData, FileChange, ModelFacts, RefusedFiles, Secret, SessionId, ToolCall, TurnEnd,
    TurnStart, Usage,
};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::sync::watch;

pub use self::edits::Edits;
pub use self::events::{EventFollower, Reporter};
pub use self::levels::{LevelPolicies, check_sendable, left_to_the_server, session_levels};
pub use self::sessions::Sessions;
use crate::RunError;
use crate::governor::{Governor, Governors, Judged, OutsideJudge};
use crate::session_chain::SessionChain;

/// The time limit of a call that waits for no person. The server answers a long poll within 15 seconds.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(45);
/// How long the last decisions get to arrive once the session has ended.
const LAST_EVENTS_TIMEOUT: Duration = Duration::from_secs(5);

/// A server, and what each of a run's sessions there is opened with.
pub struct RemoteGovernors {
    /// None of them is open.
    pub sessions: Sessions,
    /// The agent's name at the server.
    pub agent: String,
    /// The policies of local files.
    pub levels: Vec<LevelPolicies>,
    /// The model that is asked for.
    pub request: NewRun,
    /// Who hears of its events.
    pub follower: EventFollower,
    /// The run's loop, if it has one, and the edits that its gates follow.
    pub looping: Option<(String, Arc<Edits>)>,
}

#[async_trait::async_trait]
impl Governors for RemoteGovernors {
    async fn open(
        &self,
        earlier: Option<&SessionChain>,
    ) -> Result<Arc<dyn Governor>, CommandError> {
        let mut sessions = self.sessions.clone();
        let earlier =
            earlier.map(|it| it.ids_at(Some(self.sessions.client.address()))).transpose()?;
        let each = NewSession {
            agent: Some(self.agent.clone()),
            workspace: Some(self.follower.workspace.clone()),
            own_loop: Some(self.looping.is_some()),
            ..NewSession::default()
        };
        let joining = async {
            let (id, token) = sessions.open(&each, &self.levels, earlier).await?;
            RemoteGovernor::join(self, sessions.clone(), &id, &token).await
        };
        let joined = joining.await;
        if joined.is_err() {
            // A failure to end the session is ignored, so that the original error is reported.
            _ = sessions.end().await;
        }
        Ok(Arc::new(joined?))
    }
}

/// A session at a server.
struct RemoteGovernor {
    route: Route,
    looping: Option<(String, Arc<Edits>)>,
    policies: Vec<String>,
    sessions: Sessions,
    id: SessionId,
    token: Secret,
    gateway: Router,
    /// Why the session's events have stopped, once they have.
    stop_cause: watch::Receiver<Option<String>>,
}

impl RemoteGovernor {
    /// Begins a run in an open session.
    async fn join(
        RemoteGovernors { request, follower, looping, .. }: &RemoteGovernors,
        sessions: Sessions,
        id: &str,
        session_token: &Secret,
    ) -> Result<Self, CommandError> {
        let (follower, looping) = (follower.clone(), looping.clone());
        let client = &sessions.client;
        let granted = client.post(&format!("{SESSIONS}/{id}/run"), request).await;
        let Run {
            provider,
            model,
            wire,
            translated_to,
            scripted,
            subscription,
            context_window,
            max_output_tokens,
            policies,
        } = granted.map_err(|error| match error.is(StatusCode::BAD_REQUEST) {
            true => CommandError::usage(format!("the server refused the {error}")),
            false => error.into(),
        })?;
        let facts = ModelFacts {
            is_covered: subscription,
            context_window,
            max_output_tokens,
            ..ModelFacts::default()
        };
        let token = Secret::token();
        let gateway = forward::router(client.with_token(session_token)?, session_token, &token);

        let (events, session) = (follower.listen(id).await?, id.to_owned());
        let (stop_sender, stop_cause) = watch::channel(None);
        tokio::spawn(async move {
            stop_sender.send_replace(Some(match follower.follow(&session, events).await {
                Ok(()) => "the session was ended at the server".into(),
                Err(error) => error.to_string(),
            }));
        });
        let route = Route::untranslated(provider, model, wire, facts);
        let route = Route {
            scripted,
            provider_wire: translated_to.unwrap_or(route.provider_wire),
            ..route
        };
        Ok(Self { route, looping, policies, sessions, id: id.into(), token, gateway, stop_cause })
    }

    fn client(&self) -> &Client {
        &self.sessions.client
    }

    fn request(&self, method: Method, tail: &str, query: &[(&str, &str)]) -> RequestBuilder {
        self.client().request(method, &format!("{SESSIONS}/{}{tail}", self.id), query)
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, RunError> {
        self.attempt(self.client().json(request)).await
    }

    async fn attempt<T>(
        &self,
        call: impl Future<Output = Result<T, ClientError>>,
    ) -> Result<T, RunError> {
        call.await.map_err(|error| RunError::Server(error.to_string()))
    }

    async fn post<T: DeserializeOwned>(
        &self,
        tail: &str,
        body: impl Serialize,
    ) -> Result<T, RunError> {
        self.call(self.request(Method::POST, tail, &[]).json(&body).timeout(REQUEST_TIMEOUT)).await
    }

    /// Posts an event to be judged. There is no time limit, since a person may be asked.
    async fn judge<T: DeserializeOwned>(
        &self,
        tail: &str,
        body: impl Serialize,
    ) -> Result<T, RunError> {
        self.call(self.request(Method::POST, tail, &[]).json(&body)).await
    }

    async fn fetch_status(&self, query: &[(&str, &str)]) -> Result<RunStatus, RunError> {
        let run::RunStatus { answer, stop, failure, replies } =
            self.call(self.request(Method::GET, "/run", query).timeout(REQUEST_TIMEOUT)).await?;
        Ok(RunStatus { answer, stop: stop.map(Into::into), failure, replies })
    }

    fn text(&self, text: Option<String>) -> Result<String, RunError> {
        text.ok_or_else(|| {
            RunError::Server(self.client().unexpected_response("it has no text").to_string())
        })
    }
}

#[async_trait::async_trait]
impl Governor for RemoteGovernor {
    fn session(&self) -> SessionId {
        self.id.clone()
    }

    fn sessions(&self) -> SessionChain {
        SessionChain {
            server: Some(self.client().address().into()),
            ids: self.sessions.ids.clone(),
        }
    }

    fn policies(&self) -> Vec<String> {
        self.policies.clone()
    }

    fn route(&self) -> &Route {
        &self.route
    }

    fn gateway(&self) -> Router {
        self.gateway.clone()
    }

    fn token(&self) -> &Secret {
        &self.token
    }

    async fn start(&self, event: Event) -> Result<Judged<Vec<Arc<Event>>>, RunError> {
        let StartDecision { denial, versions } =
            self.judge("/run/start", Start { event: event.to_json() }).await?;
        let versions = versions.iter().map(|it| self.client().event(it).map(Arc::new));
        let versions =
            self.attempt(std::future::ready(versions.collect::<Result<Vec<_>, _>>())).await?;
        Ok(denial.map_or(Ok(versions), |denial| Err(denial.into())))
    }

    async fn prompt(&self, text: &str) -> Result<Judged<String>, RunError> {
        match self.judge("/run/prompt", Text { text: text.into() }).await? {
            PromptDecision { denial: Some(denial), .. } => Ok(Err(denial.into())),
            PromptDecision { text, .. } => self.text(text).map(Ok),
        }
    }

    async fn note_typed(&self, digest: String) -> Result<(), RunError> {
        self.post::<TypedLine>("/run/typed", TypedLine { digest }).await.map(drop)
    }

    fn outside(&self) -> Arc<dyn OutsideJudge> {
        Arc::new(outside::RemoteJudge { client: self.client().clone(), session: self.id.clone() })
    }

    async fn file_change(&self, change: FileChange) -> Result<Result<(), RefusedFiles>, RunError> {
        let event = Event::from_agent(EventData::FileChange(change)).to_json_with_texts();
        let FilesJudged { denial, paths } = self.judge("/run/files", Start { event }).await?;
        Ok(denial.map_or(Ok(()), |denial| Err(RefusedFiles { objection: denial.into(), paths })))
    }

    async fn remind(&self, text: &str) -> Result<(), RunError> {
        self.post::<Text>("/run/remind", Text { text: text.into() }).await.map(drop)
    }

    async fn run_status(&self) -> Result<RunStatus, RunError> {
        self.fetch_status(&[]).await
    }

    async fn wait_for_stop_state(&self, stopped: bool) -> Result<(), RunError> {
        let wanted = stopped.to_string();
        while self.fetch_status(&[("stopped", &wanted)]).await?.stop.is_some() != stopped {}
        Ok(())
    }

    async fn start_turn(&self, start: TurnStart) -> Result<Judged<()>, RunError> {
        if let Some(((id, edits), session)) = self.looping.as_ref().zip(self.sessions.first()) {
            self.attempt(edits.renew_gates(session, id)).await?;
        }
        let TurnDecision { denial, .. } = self.judge("/run/turn/start", start).await?;
        Ok(denial.map_or(Ok(()), |denial| Err(denial.into())))
    }

    async fn end_turn(&self, end: TurnEnd) -> Result<Judged<TurnResult>, RunError> {
        match self.judge("/run/turn/end", end).await? {
            TurnDecision { denial: Some(denial), .. } => Ok(Err(denial.into())),
            TurnDecision { answer, prompt, .. } => {
                Ok(Ok(TurnResult { answer: self.text(answer)?, prompt }))
            }
        }
    }

    async fn spend_permit(&self, call: &ToolCall) -> Result<bool, RunError> {
        let call = Call { name: call.name.clone(), arguments: call.arguments.clone() };
        Ok(self.post::<Permit>("/run/permit", call).await?.permitted)
    }

    async fn conceal(&self, text: &str) -> Result<String, RunError> {
        let body = Text { text: self.token.scrub(text) };
        Ok(self.post::<Text>("/run/conceal", body).await?.text)
    }

    async fn until_lost(&self) -> RunError {
        let mut stop_cause = self.stop_cause.clone();
        let cause = stop_cause.wait_for(Option::is_some).await.ok().and_then(|cause| cause.clone());
        RunError::Server(cause.unwrap_or("the server's events are no longer followed".into()))
    }

    async fn settle(&self) -> Result<(Option<String>, Usage), RunError> {
        let run::RunStatus { answer, .. } = self.post("/run/settle", json!({})).await?;
        let session: Session =
            self.call(self.request(Method::GET, "", &[]).timeout(REQUEST_TIMEOUT)).await?;
        Ok((answer, session.spent()))
    }

    async fn end(&self) -> Result<(), RunError> {
        self.attempt(self.sessions.end()).await?;
        _ = tokio::time::timeout(LAST_EVENTS_TIMEOUT, self.until_lost()).await;
        Ok(())
    }
}
