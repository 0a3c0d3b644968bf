//! Tokens: issuing them, and telling who bears one.

use axum::http::HeaderMap;
use checkrein_gateway::offered_tokens;
use checkrein_model::{Digest, Secret, SessionId, random_hex};
use checkrein_store::{AuditRecord, Page, Role, StoreError, TokenRecord};
use serde_json::json;

use crate::Server;
use crate::api::ApiError;

/// The user that admin tokens act as, unless their key names another.
pub const ADMIN: &str = "admin";

/// The bearer of a valid token.
#[derive(Clone, Debug)]
pub struct Caller {
    pub role: Role,
    pub user: String,
    /// The one session that a session token reaches.
    pub session: Option<SessionId>,
    /// The token's id, unless it is the one from the environment.
    pub token: Option<String>,
}

impl Caller {
    /// The only user whose things the caller may see, if there is such a limit.
    pub fn only_user(&self) -> Option<String> {
        (self.role != Role::Admin).then(|| self.user.clone())
    }

    /// What a policy asked of a model or a server shows its parameters, which are the admins'.
    pub fn view_of(&self, mut record: AuditRecord) -> AuditRecord {
        if self.role != Role::Admin {
            record.steps.iter_mut().for_each(|step| step.exchanges.clear());
        }
        record
    }

    pub fn may_see(&self, user: &str) -> bool {
        self.role == Role::Admin || self.user == user
    }
}

/// A token that is not stored yet.
pub fn new_token(role: Role, user: &str) -> TokenRecord {
    TokenRecord {
        id: random_hex::<16>(),
        role,
        user: user.into(),
        session: None,
        issuer: None,
        name: None,
        at: checkrein_store::now(),
        revoked: None,
    }
}

impl Server {
    /// Makes an admin token if nobody could administer the server otherwise. `keep` must put it
    /// where the admin will find it, since only its digest is stored.
    pub async fn ensure_an_admin<E: From<StoreError>>(
        &self,
        keep: impl FnOnce(&Secret) -> Result<(), E>,
    ) -> Result<(), E> {
        let keys = self.store.keys(Page { after: None, limit: u32::MAX }).await?;
        let is_admin = |key: &TokenRecord| key.role == Role::Admin && key.revoked.is_none();
        if self.admin_token.is_none() && !keys.iter().any(is_admin) {
            let record =
                TokenRecord { name: Some("made at start".into()), ..new_token(Role::Admin, ADMIN) };
            let token = Secret::token();
            keep(&token)?;
            self.add_token(&token, record, ADMIN).await?;
        }
        Ok(())
    }

    /// Stores a token's digest. A key is a change for the audit trail; a session's token is not.
    pub(crate) async fn add_token(
        &self,
        token: &Secret,
        record: TokenRecord,
        by: &str,
    ) -> Result<(), StoreError> {
        let data = json!({"id": record.id, "role": record.role.name(), "user": record.user});
        let change =
            record.session.is_none().then(|| AuditRecord::change(by, None, "key.issued", data));
        self.store.add_token(Digest::of(token.expose()), record, change).await
    }

    /// Tokens are compared by digest, so the time that this takes says nothing about any of them.
    pub(crate) async fn caller(&self, headers: &HeaderMap) -> Result<Caller, ApiError> {
        for digest in offered_tokens(headers).map(Digest::of).collect::<Vec<_>>() {
            if self.admin_token == Some(digest) {
                return Ok(Caller {
                    role: Role::Admin,
                    user: ADMIN.into(),
                    session: None,
                    token: None,
                });
            }
            if let Some(TokenRecord { id, role, user, session, .. }) =
                self.store.token(digest).await?
            {
                return Ok(Caller { role, user, session, token: Some(id) });
            }
        }
        Err(ApiError::unauthorized())
    }
}
