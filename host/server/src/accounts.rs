//! Tokens: issuing them, and telling who bears one.

use std::num::NonZeroUsize;
use std::time::Duration;

use axum::http::HeaderMap;
use checkrein_api::{Key, Policy};
use checkrein_gateway::offered_tokens;
use checkrein_model::{Digest, Secret, SessionId, Timestamp, folded, random_hex};
use checkrein_store::{AuditRecord, Page, Role, StoreError, TokenRecord};
use lru::LruCache;
use parking_lot::Mutex;
use serde_json::json;

use crate::Server;
use crate::rest::ApiError;

/// The user that admin tokens act as, unless their key names another.
pub const ADMIN: &str = "admin";
/// Who a change is recorded for that the server makes by itself.
pub const SYSTEM: &str = "system";

/// Whether the audit trail keeps this name for the admin token or the server.
pub fn is_reserved(user: &str) -> bool {
    [ADMIN, SYSTEM, "retention"].contains(&folded(user).as_str())
}

/// The bearer of a valid token.
#[derive(Clone, Debug)]
pub struct Caller {
    pub role: Role,
    pub user: String,
    /// The one session that a session token reaches.
    pub session: Option<SessionId>,
    /// The token's id, unless it is the one from the environment.
    pub token: Option<String>,
    /// The id of the key whose rate it counts against: its own, or that of the key that issued it.
    pub key: Option<String>,
    /// When the token stops working.
    pub expires: Option<Timestamp>,
}

/// The tokens that were valid when they were last looked up, by digest.
pub struct KnownTokens(Mutex<LruCache<Digest, Caller>>);

impl Default for KnownTokens {
    fn default() -> Self {
        Self(LruCache::sparse(NonZeroUsize::new(65_536).expect("not zero")).into())
    }
}

impl Caller {
    /// Whether the caller reads everything.
    pub fn reads_all(&self) -> bool {
        matches!(self.role, Role::Admin | Role::Auditor)
    }

    /// A record as the caller may see it. Only admins and auditors see what a policy asked of a model or a
    /// server, since that reveals the policy's parameters.
    pub fn view_of(&self, mut record: AuditRecord) -> AuditRecord {
        if !self.reads_all() {
            record.steps.iter_mut().for_each(|step| step.exchanges.clear());
        }
        record
    }

    /// The details of a policy of the server or agent level are the admins' and auditors' alone.
    pub fn view_of_policy(&self, policy: Policy) -> Policy {
        if self.reads_all() { policy } else { policy.outline() }
    }

    /// Whether the caller may do what this user may in their sessions.
    pub fn acts_for(&self, user: &str) -> bool {
        self.role == Role::Admin || self.user == user && self.role != Role::Auditor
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
        expires: None,
        used: None,
    }
}

impl Server {
    /// Makes an admin token if nobody could administer the server otherwise. `keep` must put it
    /// where the admin will find it, since only its digest is stored.
    pub async fn ensure_an_admin<E: From<StoreError>>(
        &self,
        keep: impl FnOnce(&Secret) -> Result<(), E>,
    ) -> Result<(), E> {
        let keys = self.all_keys().await?;
        let is_admin =
            |key: &TokenRecord| key.role == Role::Admin && Key::from(key.clone()).is_in_force();
        if self.admin_token.is_none() && !keys.iter().any(is_admin) {
            let record =
                TokenRecord { name: Some("made at start".into()), ..new_token(Role::Admin, ADMIN) };
            let token = Secret::token();
            keep(&token)?;
            self.add_token(&token, record, ADMIN).await?;
        }
        Ok(())
    }

    /// Every key, on one page.
    pub(crate) async fn all_keys(&self) -> Result<Vec<TokenRecord>, StoreError> {
        self.store.keys(Page { after: None, limit: u32::MAX }).await
    }

    /// Stores a token's digest. A key is a change for the audit trail; a session's token is not.
    pub(crate) async fn add_token(
        &self,
        token: &Secret,
        record: TokenRecord,
        by: &str,
    ) -> Result<(), StoreError> {
        let data = json!({"id": record.id, "role": record.role.name(), "user": record.user, "expires_at": record.expires});
        let change =
            record.session.is_none().then(|| AuditRecord::change(by, None, "key.issued", data));
        self.store.add_token(Digest::of(token.expose()), record, change).await
    }

    /// How long a login lasts.
    pub(crate) fn login_time(&self) -> Duration {
        Duration::from_secs_f64(self.settings().login_hours * 3600.0)
    }

    /// The end of a login that begins now.
    pub(crate) fn end_of_login(&self) -> Timestamp {
        self.store.clock().now() + self.login_time()
    }

    pub(crate) async fn caller(&self, headers: &HeaderMap) -> Result<Caller, ApiError> {
        Ok(self.key_and_caller(headers).await?.1)
    }

    /// The digest of the key that a request bears, or that its sign-in stands for, and who holds that.
    pub(crate) async fn key_and_caller(
        &self,
        headers: &HeaderMap,
    ) -> Result<(Digest, Caller), ApiError> {
        if let Some(found) = self.bearer(headers).await? {
            return Ok(found);
        }
        let signed_in = self.browser(headers).ok_or_else(ApiError::unauthorized)?;
        let key = self.store.signed_in(signed_in).await?.ok_or_else(ApiError::unauthorized)?;
        Ok((key, self.holder_of(key).await?.ok_or_else(ApiError::unauthorized)?))
    }

    /// The bearer of a token that was valid when it was last looked up, and may have been revoked since.
    pub(crate) fn known_bearer(&self, headers: &HeaderMap) -> Option<(Digest, Caller)> {
        let known = |digest| Some((digest, self.tokens.0.lock().get(&digest)?.clone()));
        let is_in_time = |(_, caller): &(_, Caller)| {
            caller.expires.is_none_or(|end| end > self.store.clock().now())
        };
        offered_tokens(headers).map(Digest::of).find_map(known).filter(is_in_time)
    }

    /// The digest of the valid token that the headers offer, and who holds it.
    pub(crate) async fn bearer(
        &self,
        headers: &HeaderMap,
    ) -> Result<Option<(Digest, Caller)>, StoreError> {
        for digest in offered_tokens(headers).map(Digest::of).collect::<Vec<_>>() {
            if let Some(caller) = self.holder_of(digest).await? {
                return Ok(Some((digest, caller)));
            }
        }
        Ok(None)
    }

    /// Tokens are compared by digest, so the time that this takes says nothing about any of them.
    pub(crate) async fn holder_of(&self, digest: Digest) -> Result<Option<Caller>, StoreError> {
        if self.admin_token == Some(digest) {
            return Ok(Some(Caller {
                role: Role::Admin,
                user: ADMIN.into(),
                session: None,
                token: None,
                key: None,
                expires: None,
            }));
        }
        let caller = |TokenRecord { id, role, user, session, issuer, expires, .. }| Caller {
            expires,
            role,
            user,
            session,
            // A session token counts against its issuer. That is `None` if the issuer is the admin
            // token of the environment, which has no id.
            key: if role == Role::Session { issuer } else { Some(id.clone()) },
            token: Some(id),
        };
        let caller = self.store.token(digest).await?.map(caller);
        match caller.clone() {
            Some(caller) => self.tokens.0.lock().put(digest, caller),
            None => self.tokens.0.lock().pop(&digest),
        };
        Ok(caller)
    }
}
