//! Which sessions a caller can reach by id.

use std::sync::Arc;

use checkrein_gateway::GatewaySession;
use checkrein_model::SessionId;
use checkrein_store::SessionRecord;

use crate::Server;
use crate::accounts::Caller;
use crate::rest::ApiError;

impl Server {
    /// A session that the caller may see, open or ended.
    pub(crate) async fn record_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<SessionRecord, ApiError> {
        let (record, viewer) = (self.store.session(id.into()).await?, self.viewer(caller).await?);
        let is_seen = |it: &SessionRecord| {
            let sees = |team| viewer.as_ref().is_none_or(|viewer| viewer.sees(&it.user, team));
            sees(it.team.as_deref()) || it.ended.is_none() && sees(self.billed_team(it).as_deref())
        };
        record.filter(is_seen).ok_or_else(|| ApiError::not_found("session"))
    }

    /// The team that an open session is billed to now, which is another once its user has left its own.
    pub(crate) fn billed_team(&self, record: &SessionRecord) -> Option<Arc<str>> {
        self.engine.rules().teams.of(&record.user).billed(record.team.as_deref())
    }

    /// An open session that the caller may act in, with all that other processes have changed so far.
    pub(crate) async fn gateway_session_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<GatewaySession>, ApiError> {
        let gateway_session = self.known_gateway_session_of(caller, id).await?;
        Ok(self.refresh(&gateway_session).await.map(|()| gateway_session)?)
    }

    /// Like [`Self::gateway_session_of`], but as this process last knew the session. It is for
    /// routes that commit, since a commit detects that the session is out of date.
    pub(crate) async fn known_gateway_session_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<GatewaySession>, ApiError> {
        let id = match &caller.session {
            Some(own) if own.as_str() == id => SessionId::clone(own),
            Some(_) => {
                return Err(ApiError::forbidden("a session token reaches only its own session."));
            }
            None => match self.session_cache.cached(&id.into()) {
                Some(gateway_session)
                    if caller.acts_for(&gateway_session.session().record().user) =>
                {
                    return Ok(gateway_session);
                }
                _ => match self.record_of(caller, id).await? {
                    record if caller.acts_for(&record.user) => record.id,
                    _ => {
                        return Err(ApiError::forbidden(
                            "only its user or an admin acts in a session.",
                        ));
                    }
                },
            },
        };
        Ok(self.known_gateway_session(&id).await?)
    }
}
