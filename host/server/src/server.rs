//! The parts that every route shares.

use std::sync::Arc;
use std::time::Duration;

use checkrein_config::ServerSettings;
use checkrein_engine::{Engine, RulesSource};
use checkrein_gateway::{Gateway, GrantedCalls, Providers};
use checkrein_mcp::Logins;
use checkrein_model::{Digest, Secret};
use checkrein_store::Store;
use parking_lot::RwLock;
use tokio::sync::watch;

use crate::accounts::KnownTokens;
use crate::approvals::ApprovalQueue;
use crate::config_files::{ConfigFiles, Configuration};
use crate::export::SpanQueue;
use crate::identity_provider::IdentityProvider;
use crate::key_uses::KeyUses;
use crate::limits::Limits;
use crate::mcp_host::McpHost;
use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::observer::ServerObserver;
use crate::rules::{LiveRules, RulesError};
use crate::session_cache::SessionCache;
use crate::{alerts, approvals, export, follower, key_uses, mcp_host, webhook};

const READY_TIMEOUT: Duration = Duration::from_secs(2);

/// The `server` block in force.
pub type SharedSettings = Arc<RwLock<Arc<ServerSettings>>>;

/// What a server is made from.
pub struct ServerParts {
    /// Where everything is kept.
    pub store: Arc<dyn Store>,
    /// What to start with. Its registry holds the stored uploads.
    pub configuration: Configuration,
    /// Where to read it again.
    pub source: Arc<ConfigFiles>,
    /// An admin token that is not stored.
    pub admin_token: Option<Secret>,
    /// The logins to remote MCP servers.
    pub logins: Option<Logins>,
}

/// A running server, without its listener.
pub struct Server {
    pub(crate) engine: Arc<Engine>,
    pub(crate) store: Arc<dyn Store>,
    pub(crate) gateway: Arc<Gateway>,
    pub(crate) granted_calls: Arc<GrantedCalls>,
    pub(crate) rules: LiveRules,
    pub(crate) approval_queue: Arc<ApprovalQueue>,
    pub(crate) mcp: McpHost,
    pub(crate) notices: Notices,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) session_cache: SessionCache,
    pub(crate) tokens: KnownTokens,
    pub(crate) limits: Limits,
    pub(crate) admin_token: Option<Digest>,
    pub(crate) settings: SharedSettings,
    pub(crate) key_uses: KeyUses,
    pub(crate) identity_provider: IdentityProvider,
    pub(crate) spans: Arc<SpanQueue>,
    stopping: watch::Sender<bool>,
}

impl Server {
    /// Attaches every stored policy, and starts the server's background work, which ends with the runtime.
    pub async fn start(parts: ServerParts) -> Result<Arc<Self>, RulesError> {
        let server = Self::assemble(parts).await?;
        let (metrics, notices) = (Arc::clone(&server.metrics), server.notices.clone());
        let (spans, charged) = (Arc::clone(&server.spans), Arc::default());
        let observer = ServerObserver { metrics, notices, spans, charged: Arc::clone(&charged) };
        server.engine.set_observer(Arc::new(observer));
        server.spans.configure(server.settings().otlp.as_ref());
        tokio::spawn(alerts::watch(Arc::clone(&server), charged));
        tokio::spawn(export::keep_sending_spans(Arc::clone(&server)));
        tokio::spawn(export::keep_sending_records(Arc::clone(&server)));
        tokio::spawn(key_uses::keep_saving(Arc::clone(&server)));
        tokio::spawn(approvals::sweep(Arc::clone(&server)));
        tokio::spawn(webhook::deliver_all(Arc::clone(&server)));
        tokio::spawn(mcp_host::sweep(Arc::clone(&server)));
        tokio::spawn(follower::follow(Arc::clone(&server)));
        server.engine.follow(Arc::downgrade(&(Arc::clone(&server) as Arc<dyn RulesSource>)));
        server.engine.limit(server.settings().limits);
        Ok(server)
    }

    async fn assemble(parts: ServerParts) -> Result<Arc<Self>, RulesError> {
        let ServerParts { store, configuration, source, admin_token, logins } = parts;
        let Configuration {
            rule_spec,
            registry,
            providers,
            default_model,
            gateway,
            server: settings,
            mcp_servers,
            ..
        } = configuration;
        let (live_rules, rules) = LiveRules::open(&*store, rule_spec, registry, source).await?;
        live_rules.apply_pacing(&providers);
        let granted_calls = GrantedCalls::new(Arc::clone(&providers), gateway, default_model);
        store.adopt_users().await?;
        let (notices, settings) = (Notices::default(), Arc::new(RwLock::new(settings.into())));
        let (metrics, stopping) = (Arc::<Metrics>::default(), watch::Sender::new(false));
        Ok(Arc::new(Self {
            engine: Engine::new(Arc::clone(&store), granted_calls.clone(), rules),
            approval_queue: ApprovalQueue::new(
                Arc::clone(&store),
                notices.clone(),
                Arc::clone(&metrics),
                stopping.subscribe(),
                Arc::clone(&settings),
            ),
            metrics,
            store,
            gateway: Gateway::new(providers, gateway),
            granted_calls,
            rules: live_rules,
            mcp: McpHost::new(mcp_servers, logins),
            notices,
            session_cache: SessionCache::default(),
            tokens: KnownTokens::default(),
            limits: Limits::default(),
            admin_token: admin_token.map(|token| Digest::of(token.expose())),
            settings,
            key_uses: KeyUses::default(),
            identity_provider: IdentityProvider::default(),
            spans: Arc::default(),
            stopping,
        }))
    }

    /// The providers in force.
    pub fn providers(&self) -> Arc<Providers> {
        self.gateway.providers()
    }

    /// The `server` block in force.
    pub fn settings(&self) -> Arc<ServerSettings> {
        Arc::clone(&self.settings.read())
    }

    /// Ends the event streams and the long waits, and denies what waits at the gateway for a person.
    pub fn begin_stop(&self) {
        self.stopping.send_replace(true);
    }

    /// Whether it could decide now.
    pub(crate) async fn is_ready(&self) -> bool {
        let checks = async { self.store.check().await.and(self.catch_up().await) };
        !*self.stopping.borrow()
            && matches!(tokio::time::timeout(READY_TIMEOUT, checks).await, Ok(Ok(())))
    }

    /// Resolves once the server has begun to stop.
    pub async fn stopping(&self) {
        // It fails only if the sender is gone, and `self` holds that.
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}
