//! Opens a session, or finds an open one by its id or its name.

use std::sync::Arc;

use axum::http::HeaderMap;
use checkrein_engine::{OpenError, Session, SessionSpec};
use checkrein_gateway::GatewaySession;
use checkrein_model::SessionId;

use crate::Server;
use crate::rest::ApiError;
use crate::session_lookup::SessionName;

impl Server {
    pub(crate) async fn open(&self, spec: SessionSpec) -> Result<Arc<GatewaySession>, OpenError> {
        self.catch_up().await?;
        Ok(self.cache_session(self.engine.open(spec, self.approval_queue.clone()).await?))
    }

    /// An open session, whoever's it is, with all that other processes have changed so far.
    pub(crate) async fn gateway_session(
        &self,
        id: &SessionId,
    ) -> Result<Arc<GatewaySession>, OpenError> {
        let gateway_session = self.known_gateway_session(id).await?;
        self.refresh(&gateway_session).await.map(|()| gateway_session)
    }

    /// An open session as this process last knew it. A commit detects if that is out of date.
    pub(crate) async fn known_gateway_session(
        &self,
        id: &SessionId,
    ) -> Result<Arc<GatewaySession>, OpenError> {
        if let Some(gateway_session) = self.session_cache.cached(id) {
            return Ok(gateway_session);
        }
        Box::pin(async {
            self.catch_up().await?;
            Ok(self.cache_session(self.engine.resume(id, self.approval_queue.clone()).await?))
        })
        .await
    }

    pub(crate) async fn refresh(&self, gateway_session: &GatewaySession) -> Result<(), OpenError> {
        Box::pin(gateway_session.session().refresh()).await?;
        gateway_session.recall_route(&self.providers());
        if gateway_session.session().has_ended() { Err(OpenError::Ended) } else { Ok(()) }
    }

    /// The session that `spec.user` calls `name`: one of theirs with that id or that alias, or else
    /// a new one. Another user's id is only an alias. The name of an ended session opens no new one,
    /// or an agent that was stopped would carry on without its session's policies.
    pub(crate) async fn gateway_session_named(
        &self,
        headers: &HeaderMap,
        name: SessionName,
        spec: SessionSpec,
    ) -> Result<Arc<GatewaySession>, ApiError> {
        let key = (spec.user.clone(), name.as_str().to_owned());
        if let Some(gateway_session) = self.session_cache.named(&key) {
            return Ok(gateway_session);
        }
        let gateway_session = Box::pin(self.find_or_open(headers, name, spec)).await?;
        self.session_cache.remember_name(key, gateway_session.session().id().clone());
        Ok(gateway_session)
    }

    async fn find_or_open(
        &self,
        headers: &HeaderMap,
        name: SessionName,
        spec: SessionSpec,
    ) -> Result<Arc<GatewaySession>, ApiError> {
        let (is_default, name) = (matches!(name, SessionName::Default(_)), name.as_str());
        let spec = SessionSpec { alias: Some(name.into()), ..spec };
        let by_id = self.store.session(name.into()).await?;
        if let Some(own) = by_id.filter(|found| found.user == spec.user) {
            return Ok(self.known_gateway_session(&own.id).await?);
        }
        loop {
            if let Some(id) = self.store.session_named(spec.user.clone(), name.into()).await? {
                match self.known_gateway_session(&id).await {
                    Err(OpenError::Ended) if is_default => {}
                    found => return Ok(found?),
                }
            }
            // The token may have been taken on trust so far, and opening a session makes no commit
            // that checks it. So it is checked here.
            self.caller(headers).await?;
            self.count_session(&spec.user).await?;
            match self.open(spec.clone()).await {
                Err(OpenError::AliasTaken) => {}
                opened => return Ok(opened?),
            }
        }
    }

    fn cache_session(&self, session: Arc<Session>) -> Arc<GatewaySession> {
        self.session_cache.keep(GatewaySession::new(session, None).into())
    }
}
