//! A run that this process governs.

use std::sync::Arc;

use axum::Router;
use checkrein_config::CommandError;
use checkrein_engine::{Approver, AuditRecord, Engine, SessionSpec, session_usage};
use checkrein_gateway::{Gateway, GatewaySession, Route, RunStatus, TurnResult};
use checkrein_model::{
    Event, FileChange, RefusedFiles, Secret, SessionId, ToolCall, TurnEnd, TurnStart, Usage,
};
use serde_json::json;

use super::{Governor, Governors, Judged, OutsideJudge};
use crate::RunError;
use crate::session_chain::SessionChain;
use crate::session_locks::{SessionLock, SessionLocks};

/// An engine and a gateway in this process.
pub struct LocalGovernors {
    /// The engine.
    pub engine: Arc<Engine>,
    /// The gateway.
    pub gateway: Arc<Gateway>,
    /// What each session is opened with.
    pub spec: SessionSpec,
    /// The run's model.
    pub route: Route,
    /// Who is asked.
    pub approver: Arc<dyn Approver>,
    /// The locks of the engine's data folder.
    pub locks: SessionLocks,
    /// The names of the policies in force, in order.
    pub policies: Vec<String>,
}

struct LocalGovernor {
    gateway: Arc<Gateway>,
    gateway_session: Arc<GatewaySession>,
    route: Route,
    policies: Vec<String>,
    session_lock: Option<SessionLock>,
}

#[async_trait::async_trait]
impl Governors for LocalGovernors {
    async fn open(
        &self,
        earlier: Option<&SessionChain>,
    ) -> Result<Arc<dyn Governor>, CommandError> {
        let resume =
            earlier.map(|it| it.ids_at(None)).transpose()?.map(|ids| ids[0].as_str().into());
        let session = self
            .engine
            .open(SessionSpec { resume, ..self.spec.clone() }, Arc::clone(&self.approver))
            .await?;
        let session_lock = self.locks.write(session.id().as_str());
        let (gateway, route) = (Arc::clone(&self.gateway), self.route.clone());
        let gateway_session = gateway.admit(session, route.clone());
        if earlier.is_some() {
            gateway_session.forget_run().await?;
        }
        Ok(Arc::new(LocalGovernor {
            gateway,
            gateway_session,
            route,
            policies: self.policies.clone(),
            session_lock,
        }))
    }
}

#[async_trait::async_trait]
impl Governor for LocalGovernor {
    fn session(&self) -> SessionId {
        self.gateway_session.session().id().clone()
    }

    fn sessions(&self) -> SessionChain {
        SessionChain { server: None, ids: vec![self.session().to_string()] }
    }

    fn policies(&self) -> Vec<String> {
        self.policies.clone()
    }

    fn route(&self) -> &Route {
        &self.route
    }

    fn gateway(&self) -> Router {
        self.gateway.router()
    }

    fn token(&self) -> &Secret {
        self.gateway_session.token()
    }

    async fn start(&self, event: Event) -> Result<Judged<Vec<Arc<Event>>>, RunError> {
        Ok(self.gateway_session.start(event).await)
    }

    async fn prompt(&self, text: &str) -> Result<Judged<String>, RunError> {
        Ok(self.gateway_session.prompt(text).await)
    }

    async fn note_typed(&self, digest: String) -> Result<(), RunError> {
        Ok(self.gateway_session.note_typed(&digest).await?)
    }

    fn outside(&self) -> Arc<dyn OutsideJudge> {
        self.gateway_session.clone()
    }

    async fn file_change(&self, change: FileChange) -> Result<Result<(), RefusedFiles>, RunError> {
        Ok(self.gateway_session.file_change(change).await)
    }

    async fn remind(&self, text: &str) -> Result<(), RunError> {
        Ok(self.gateway_session.remind(text).await?)
    }

    async fn run_status(&self) -> Result<RunStatus, RunError> {
        Ok(self.gateway_session.run_status())
    }

    async fn wait_for_stop_state(&self, stopped: bool) -> Result<(), RunError> {
        self.gateway_session.wait_for_stop_state(stopped).await;
        Ok(())
    }

    async fn start_turn(&self, start: TurnStart) -> Result<Judged<()>, RunError> {
        Ok(self.gateway_session.start_turn(start).await)
    }

    async fn end_turn(&self, end: TurnEnd) -> Result<Judged<TurnResult>, RunError> {
        Ok(self.gateway_session.end_turn(end).await)
    }

    async fn spend_permit(&self, call: &ToolCall) -> Result<bool, RunError> {
        Ok(self.gateway_session.spend_permit(call).await?)
    }

    async fn conceal(&self, text: &str) -> Result<String, RunError> {
        Ok(self.gateway_session.conceal(text))
    }

    async fn settle(&self) -> Result<(Option<String>, Usage), RunError> {
        self.gateway_session.drain(GatewaySession::DRAIN_TIMEOUT).await;
        let session = self.gateway_session.session();
        let (usage, _) = session_usage(&**session.engine().store(), session.id()).await?;
        Ok((self.gateway_session.run_status().answer, usage))
    }

    async fn end(&self) -> Result<(), RunError> {
        let (session, id) = (self.gateway_session.session(), &self.session());
        let change = AuditRecord::change(
            &session.record().user,
            Some(id),
            AuditRecord::SESSION_ENDED,
            json!({}),
        );
        session.engine().end(id, change).await?;
        self.session_lock.iter().for_each(SessionLock::remove);
        Ok(())
    }
}
