//! A run that this process governs.

use std::sync::Arc;

use axum::Router;
use checkrein_engine::{Approver, AuditRecord, Engine, SessionSpec};
use checkrein_gateway::{Gateway, GatewaySession, Route, RunStatus, TurnResult};
use checkrein_model::{
    Account, Destination, Event, Secret, SessionId, ToolCall, TurnEnd, TurnStart, Usage,
};
use serde_json::json;

use super::{Governor, Judged};
use crate::RunError;

/// A session of an engine and a gateway in this process.
pub struct LocalGovernor {
    gateway: Arc<Gateway>,
    gateway_session: Arc<GatewaySession>,
    route: Route,
}

impl LocalGovernor {
    /// Opens the session.
    pub async fn open(
        engine: &Arc<Engine>,
        gateway: Arc<Gateway>,
        spec: SessionSpec,
        route: Route,
        approver: Arc<dyn Approver>,
    ) -> Result<Self, RunError> {
        let gateway_session = gateway.admit(engine.open(spec, approver).await?, route.clone());
        Ok(Self { gateway, gateway_session, route })
    }
}

#[async_trait::async_trait]
impl Governor for LocalGovernor {
    fn session(&self) -> &SessionId {
        self.gateway_session.session().id()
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

    async fn connect(&self, to: Destination) -> Result<Judged<()>, RunError> {
        Ok(self.gateway_session.connect(to).await)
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
        Ok((
            self.gateway_session.run_status().answer,
            self.gateway_session.session().spent(Account::Subtree).await?,
        ))
    }

    async fn end(&self) -> Result<(), RunError> {
        let (session, id) = (self.gateway_session.session(), self.session());
        let change =
            AuditRecord::change(&session.record().user, Some(id), "session.ended", json!({}));
        session.engine().end(id, change).await?;
        Ok(())
    }
}
