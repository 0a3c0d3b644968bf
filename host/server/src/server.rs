//! The parts that every route shares.

use std::sync::Arc;

use axum::Router;
use checkrein_engine::{Engine, Outside, Rules};
use checkrein_gateway::Gateway;
use checkrein_model::config::ServerSettings;
use checkrein_model::{Digest, Secret};
use checkrein_store::Store;
use parking_lot::RwLock;
use tokio::sync::watch;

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
    /// The `server` block.
    pub settings: ServerSettings,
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
    pub(crate) settings: RwLock<Arc<ServerSettings>>,
    stopping: watch::Sender<bool>,
}

impl Server {
    /// Starts the server's background work, which ends with the runtime.
    pub fn start(parts: ServerParts) -> Arc<Self> {
        let ServerParts { store, rules, gateway, outside, settings, admin_token } = parts;
        let notices = Notices::default();
        let server = Arc::new(Self {
            engine: Engine::new(Arc::clone(&store), outside, rules),
            desk: Desk::new(Arc::clone(&store), notices.clone()),
            store,
            gateway,
            notices,
            tenants: Tenants::default(),
            admin_token: admin_token.map(|token| Digest::of(token.expose())),
            settings: RwLock::new(settings.into()),
            stopping: watch::Sender::new(false),
        });
        tokio::spawn(approvals::sweep(Arc::clone(&server)));
        tokio::spawn(approvals::announce(Arc::clone(&server), server.notices.approvals.listen()));
        server
    }

    /// The `server` block in force.
    pub fn settings(&self) -> Arc<ServerSettings> {
        Arc::clone(&self.settings.read())
    }

    /// Ends the event streams and the long waits.
    pub fn begin_stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Resolves once the server has begun to stop.
    pub async fn stopping(&self) {
        // It fails only if the sender is gone, and `self` holds that.
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    /// Every route.
    pub fn router(self: &Arc<Self>) -> Router {
        routes::router(self)
    }
}
