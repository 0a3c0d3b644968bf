//! The parts that every route shares.

use std::sync::Arc;

use axum::Router;
use checkrein_engine::{Engine, Outside, Rules};
use checkrein_gateway::Gateway;
use checkrein_model::{Digest, Secret};
use checkrein_store::Store;

use crate::approvals::Desk;
use crate::notices::Notices;
use crate::tenants::Tenants;
use crate::{approvals, routes};

/// What a server is made from.
pub struct ServerParts {
    /// Where everything is kept.
    pub store: Arc<dyn Store>,
    /// The rules of the configuration.
    pub rules: Rules,
    /// Serves model requests.
    pub gateway: Arc<Gateway>,
    /// Carries out policies' granted calls.
    pub outside: Arc<dyn Outside>,
    /// An admin token that is not stored.
    pub admin_token: Option<Secret>,
}

/// A running server, without its listener.
pub struct Server {
    pub(crate) engine: Arc<Engine>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) gateway: Arc<Gateway>,
    pub(crate) desk: Arc<Desk>,
    pub(crate) notices: Notices,
    pub(crate) tenants: Tenants,
    pub(crate) admin_token: Option<Digest>,
}

impl Server {
    /// Starts the server's background work, which ends with the runtime.
    pub fn start(parts: ServerParts) -> Arc<Self> {
        let ServerParts { store, rules, gateway, outside, admin_token } = parts;
        let notices = Notices::default();
        let server = Arc::new(Self {
            engine: Engine::new(Arc::clone(&store), outside, rules),
            desk: Desk::new(Arc::clone(&store), notices.clone()),
            store,
            gateway,
            notices,
            tenants: Tenants::default(),
            admin_token: admin_token.map(|token| Digest::of(token.expose())),
        });
        tokio::spawn(approvals::sweep(Arc::clone(&server)));
        server
    }

    /// Every route.
    pub fn router(self: &Arc<Self>) -> Router {
        routes::router(self)
    }
}
