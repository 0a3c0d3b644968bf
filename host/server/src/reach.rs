//! Which sessions a caller can reach by id.

use std::sync::Arc;

use checkrein_gateway::Tenant;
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
        let record = self.store.session(id.into()).await?;
        record
            .filter(|record| caller.may_see(&record.user))
            .ok_or_else(|| ApiError::not_found("session"))
    }

    /// An open session that the caller may act in, with all that other processes have changed so far.
    pub(crate) async fn tenant_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<Tenant>, ApiError> {
        let tenant = self.known_tenant_of(caller, id).await?;
        Ok(self.refresh(&tenant).await.map(|()| tenant)?)
    }

    /// The same as this process last knew it, for a route whose commit finds out if that is behind.
    pub(crate) async fn known_tenant_of(
        &self,
        caller: &Caller,
        id: &str,
    ) -> Result<Arc<Tenant>, ApiError> {
        let id = match &caller.session {
            Some(own) if own.as_str() == id => SessionId::clone(own),
            Some(_) => {
                return Err(ApiError::forbidden("a session token reaches only its own session."));
            }
            None => match self.tenants.resident(&id.into()) {
                Some(tenant) if caller.may_see(&tenant.session().record().user) => {
                    return Ok(tenant);
                }
                _ => self.record_of(caller, id).await?.id,
            },
        };
        Ok(self.known_tenant(&id).await?)
    }
}
