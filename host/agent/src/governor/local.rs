//! A run that this process governs.

use std::sync::Arc;

use axum::Router;
use checkrein_engine::{Approver, AuditRecord, Engine, SessionSpec};
use checkrein_gateway::{Gateway, Route, Sequel, Standing, Tenant};
use checkrein_model::{
    Account, Destination, Event, Secret, SessionId, ToolCall, TurnEnd, TurnStart, Usage,
};
use serde_json::json;

use super::{Admission, Governor};
use crate::RunError;

/// A session of an engine and a gateway in this process.
pub struct LocalGovernor {
    gateway: Arc<Gateway>,
    tenant: Arc<Tenant>,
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
        let tenant = gateway.admit(engine.open(spec, approver).await?, route.clone());
        Ok(Self { gateway, tenant, route })
    }
}

#[async_trait::async_trait]
impl Governor for LocalGovernor {
    fn session(&self) -> &SessionId {
        self.tenant.session().id()
    }

    fn route(&self) -> &Route {
        &self.route
    }

    fn gateway(&self) -> Router {
        self.gateway.router()
    }

    fn token(&self) -> &Secret {
        self.tenant.token()
    }

    async fn start(&self, event: Event) -> Result<Admission<Vec<Arc<Event>>>, RunError> {
        Ok(self.tenant.start(event).await)
    }

    async fn prompt(&self, text: &str) -> Result<Admission<String>, RunError> {
        Ok(self.tenant.prompt(text).await)
    }

    async fn connect(&self, to: Destination) -> Result<Admission<()>, RunError> {
        Ok(self.tenant.connect(to).await)
    }

    async fn standing(&self) -> Result<Standing, RunError> {
        Ok(self.tenant.standing())
    }

    async fn until_stopped_is(&self, stopped: bool) -> Result<(), RunError> {
        self.tenant.until_stopped_is(stopped).await;
        Ok(())
    }

    async fn start_turn(&self, start: TurnStart) -> Result<Admission<()>, RunError> {
        Ok(self.tenant.start_turn(start).await)
    }

    async fn end_turn(&self, end: TurnEnd) -> Result<Admission<Sequel>, RunError> {
        Ok(self.tenant.end_turn(end).await)
    }

    async fn spend_permit(&self, call: &ToolCall) -> Result<bool, RunError> {
        Ok(self.tenant.spend_permit(call).await?)
    }

    async fn conceal(&self, text: &str) -> Result<String, RunError> {
        Ok(self.tenant.conceal(text))
    }

    async fn settle(&self) -> Result<(Option<String>, Usage), RunError> {
        self.tenant.drain(Tenant::DRAIN_PATIENCE).await;
        Ok((self.tenant.standing().answer, self.tenant.session().spent(Account::Subtree).await?))
    }

    async fn end(&self) -> Result<(), RunError> {
        let (session, id) = (self.tenant.session(), self.session());
        let change =
            AuditRecord::change(&session.record().user, Some(id), "session.ended", json!({}));
        session.engine().end(id, change).await?;
        Ok(())
    }
}
