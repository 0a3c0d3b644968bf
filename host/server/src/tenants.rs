//! The sessions that are in memory. The store holds all that is needed to bring one back.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

use axum::http::HeaderMap;
use checkrein_engine::{OpenError, Session, SessionSpec};
use checkrein_gateway::Tenant;
use checkrein_model::SessionId;
use lru::LruCache;
use parking_lot::Mutex;

use crate::Server;
use crate::rest::ApiError;

const MAX_IDLE: NonZeroUsize = NonZeroUsize::new(16_384).expect("not zero");

pub struct Tenants(Mutex<Residents>);

struct Residents {
    recent: LruCache<SessionId, Arc<Tenant>>,
    /// Those that were pushed out, and that a request may still hold.
    leaving: HashMap<SessionId, Weak<Tenant>>,
    /// By user, and by the name that they used.
    named: LruCache<(String, String), SessionId>,
}

impl Default for Tenants {
    fn default() -> Self {
        Self(Mutex::new(Residents {
            recent: LruCache::sparse(MAX_IDLE),
            leaving: HashMap::new(),
            named: LruCache::sparse(MAX_IDLE),
        }))
    }
}

impl Tenants {
    /// Returns the session's one tenant, which is `new` only if there was none.
    fn keep(&self, new: Arc<Tenant>) -> Arc<Tenant> {
        let Residents { recent, leaving, .. } = &mut *self.0.lock();
        let id = new.session().id().clone();
        let known = recent.pop(&id).or_else(|| leaving.remove(&id)?.upgrade());
        let tenant = known.unwrap_or(new);
        if let Some((id, oldest)) = recent.push(id, Arc::clone(&tenant)) {
            leaving.retain(|_, tenant| tenant.strong_count() > 0);
            leaving.insert(id, Arc::downgrade(&oldest));
        }
        tenant
    }

    /// A session's tenant, if that is in memory and has not ended.
    pub fn resident(&self, id: &SessionId) -> Option<Arc<Tenant>> {
        self.0.lock().recent.get(id).filter(|tenant| !tenant.session().has_ended()).cloned()
    }

    pub fn count(&self) -> usize {
        self.0.lock().recent.len()
    }

    /// Every tenant that a request may be using.
    pub fn all(&self) -> Vec<Arc<Tenant>> {
        let Residents { recent, leaving, .. } = &*self.0.lock();
        let recent = recent.iter().map(|(_, tenant)| Arc::clone(tenant));
        recent.chain(leaving.values().filter_map(Weak::upgrade)).collect()
    }

    pub fn forget(&self, id: &SessionId) {
        let Residents { recent, leaving, .. } = &mut *self.0.lock();
        leaving.retain(|_, tenant| tenant.strong_count() > 0);
        leaving.extend(recent.pop(id).map(|tenant| (id.clone(), Arc::downgrade(&tenant))));
    }
}

impl Server {
    pub(crate) async fn open(&self, spec: SessionSpec) -> Result<Arc<Tenant>, OpenError> {
        self.catch_up().await?;
        Ok(self.house(self.engine.open(spec, self.desk.clone()).await?))
    }

    /// An open session, whoever's it is, with all that other processes have changed so far.
    pub(crate) async fn tenant(&self, id: &SessionId) -> Result<Arc<Tenant>, OpenError> {
        let tenant = self.known_tenant(id).await?;
        self.refresh(&tenant).await.map(|()| tenant)
    }

    /// An open session as this process last knew it. A commit finds out if that is behind.
    pub(crate) async fn known_tenant(&self, id: &SessionId) -> Result<Arc<Tenant>, OpenError> {
        if let Some(tenant) = self.tenants.resident(id) {
            return Ok(tenant);
        }
        Box::pin(async {
            self.catch_up().await?;
            Ok(self.house(self.engine.resume(id, self.desk.clone()).await?))
        })
        .await
    }

    pub(crate) async fn refresh(&self, tenant: &Tenant) -> Result<(), OpenError> {
        Box::pin(tenant.session().refresh()).await?;
        tenant.recall_route(&self.providers());
        if tenant.session().has_ended() { Err(OpenError::Ended) } else { Ok(()) }
    }

    /// The session that `spec.user` calls `name`: one of theirs with that id or that alias, or else
    /// a new one. Another user's id is only an alias. The name of an ended session opens no new one,
    /// or an agent that was stopped would carry on without its session's policies.
    pub(crate) async fn tenant_named(
        &self,
        headers: &HeaderMap,
        name: &str,
        spec: SessionSpec,
    ) -> Result<Arc<Tenant>, ApiError> {
        let key = (spec.user.clone(), name.to_owned());
        let known = self.tenants.0.lock().named.get(&key).cloned();
        if let Some(tenant) = known.and_then(|id| self.tenants.resident(&id)) {
            return Ok(tenant);
        }
        let tenant = Box::pin(self.find_or_open(headers, name, spec)).await?;
        self.tenants.0.lock().named.put(key, tenant.session().id().clone());
        Ok(tenant)
    }

    async fn find_or_open(
        &self,
        headers: &HeaderMap,
        name: &str,
        spec: SessionSpec,
    ) -> Result<Arc<Tenant>, ApiError> {
        let spec = SessionSpec { alias: Some(name.into()), ..spec };
        let by_id = self.store.session(name.into()).await?;
        if let Some(own) = by_id.filter(|found| found.user == spec.user) {
            return Ok(self.known_tenant(&own.id).await?);
        }
        loop {
            if let Some(id) = self.store.session_named(spec.user.clone(), name.into()).await? {
                return Ok(self.known_tenant(&id).await?);
            }
            // Opening a session is no commit that would check the token.
            self.caller(headers).await?;
            self.count_session(&spec.user).await?;
            match self.open(spec.clone()).await {
                Err(OpenError::AliasTaken) => {}
                opened => return Ok(opened?),
            }
        }
    }

    fn house(&self, session: Arc<Session>) -> Arc<Tenant> {
        self.tenants.keep(Tenant::new(session, None).into())
    }
}
