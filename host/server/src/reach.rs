//! Which sessions a caller can reach by id.

use std::sync::Arc;

use checkrein_gateway::Tenant;
use checkrein_model::SessionId;
use checkrein_store::SessionRecord;

use crate::Server;
use crate::accounts::Caller;
use crate::api::ApiError;

impl Server {
    /// A session that the caller may see, open or ended.
    pub(crate) async fn record_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<SessionRecord, ApiError> {
        let record = self.store.session(id.into()).await?;
        record
            .filter(|record| caller.may_see(&record.user))
            .ok_or_else(|| ApiError::not_found("session"))
    }

    /// An open session that the caller may act in.
    pub(crate) async fn tenant_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<Tenant>, ApiError> {
        let id = match &caller.session {
            Some(own) if own.as_str() == id => SessionId::clone(own),
            Some(_) => {
                return Err(ApiError::forbidden("a session token reaches only its own session."));
            }
            None => self.record_of(caller, id).await?.id,
        };
        Ok(self.tenant(&id).await?)
    }
}
