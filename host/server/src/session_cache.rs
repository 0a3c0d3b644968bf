//! The sessions that are in memory. The store holds all that is needed to bring one back.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, Weak};

use checkrein_gateway::GatewaySession;
use checkrein_model::SessionId;
use lru::LruCache;
use parking_lot::Mutex;

const MAX_IDLE: NonZeroUsize = NonZeroUsize::new(16_384).expect("not zero");

pub struct SessionCache(Mutex<CachedSessions>);

struct CachedSessions {
    recent: LruCache<SessionId, Arc<GatewaySession>>,
    /// Those that were pushed out, and that a request may still hold.
    leaving: HashMap<SessionId, Weak<GatewaySession>>,
    /// By user, and by the name that they used.
    named: LruCache<(String, String), SessionId>,
}

impl Default for SessionCache {
    fn default() -> Self {
        Self(Mutex::new(CachedSessions {
            recent: LruCache::sparse(MAX_IDLE),
            leaving: HashMap::new(),
            named: LruCache::sparse(MAX_IDLE),
        }))
    }
}

impl SessionCache {
    /// Returns the session's one [`GatewaySession`], which is `new` only if there was none.
    pub fn keep(&self, new: Arc<GatewaySession>) -> Arc<GatewaySession> {
        let CachedSessions { recent, leaving, .. } = &mut *self.0.lock();
        let id = new.session().id().clone();
        let known = recent.pop(&id).or_else(|| leaving.remove(&id)?.upgrade());
        let gateway_session = known.filter(|it| !it.session().has_ended()).unwrap_or(new);
        if let Some((id, oldest)) = recent.push(id, Arc::clone(&gateway_session)) {
            leaving.retain(|_, gateway_session| gateway_session.strong_count() > 0);
            leaving.insert(id, Arc::downgrade(&oldest));
        }
        gateway_session
    }

    /// A session, if it is in memory and has not ended.
    pub fn cached(&self, id: &SessionId) -> Option<Arc<GatewaySession>> {
        self.0
            .lock()
            .recent
            .get(id)
            .filter(|gateway_session| !gateway_session.session().has_ended())
            .cloned()
    }

    /// The same, by its user and the name that they used for it.
    pub fn named(&self, user_and_name: &(String, String)) -> Option<Arc<GatewaySession>> {
        let id = self.0.lock().named.get(user_and_name).cloned()?;
        self.cached(&id)
    }

    pub fn remember_name(&self, user_and_name: (String, String), id: SessionId) {
        self.0.lock().named.put(user_and_name, id);
    }

    pub fn count(&self) -> usize {
        self.0.lock().recent.len()
    }

    /// Every session that a request may be using.
    pub fn all(&self) -> Vec<Arc<GatewaySession>> {
        let CachedSessions { recent, leaving, .. } = &*self.0.lock();
        let recent = recent.iter().map(|(_, gateway_session)| Arc::clone(gateway_session));
        recent.chain(leaving.values().filter_map(Weak::upgrade)).collect()
    }

    pub fn forget(&self, id: &SessionId) {
        let CachedSessions { recent, leaving, .. } = &mut *self.0.lock();
        leaving.retain(|_, gateway_session| gateway_session.strong_count() > 0);
        leaving.extend(
            recent.pop(id).map(|gateway_session| (id.clone(), Arc::downgrade(&gateway_session))),
        );
    }
}
