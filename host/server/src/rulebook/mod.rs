//! The rules in force, and the three ways in which they change: server policies, uploads and
//! reloads. Each change is built and checked whole, and only then swapped in.

mod blueprint;
mod reload;
mod uploads;

use std::sync::Arc;

use checkrein_engine::{AddError, ChangeError, Registry, Rules};
use checkrein_model::{Digest, Level, Mistakes};
use checkrein_runtime::LoadError;
use checkrein_store::{AuditRecord, PolicyRecord, Store, StoreError};
use parking_lot::{Mutex, RwLock};

pub use blueprint::{AgentPlan, Blueprint};
pub use reload::{ConfigSource, Configuration, LoadStatus, Trigger};
pub use uploads::stored_uploads;

use crate::Server;
use crate::api::ApiError;

/// Why a set of rules cannot be put in force.
#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    /// A module cannot be added.
    #[error("the module cannot be loaded: {0}.")]
    Module(#[from] AddError),
    /// A module that was uploaded earlier can no longer be loaded.
    #[error(
        "the uploaded module {0} cannot be loaded: {1}. To delete it, first start with the configuration that it was uploaded under."
    )]
    Upload(Digest, LoadError),
    /// The configuration's own policies cannot be attached.
    #[error(transparent)]
    Config(#[from] Mistakes),
    /// A policy that was added over REST cannot be attached.
    #[error("a server policy that was added over REST does not fit: {0}")]
    Added(ChangeError),
    /// A session's policy cannot be attached.
    #[error(transparent)]
    InSession(ChangeError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Rulebook {
    /// Held from reading what a change builds on until its swap, and never while it compiles.
    editing: tokio::sync::Mutex<()>,
    /// Held for a whole reload, so that an older reading never replaces a newer one.
    reloading: tokio::sync::Mutex<()>,
    base: RwLock<Arc<Base>>,
    source: Arc<dyn ConfigSource>,
    status: Mutex<LoadStatus>,
}

/// The rules without the server policies that were added over REST.
struct Base {
    blueprint: Arc<Blueprint>,
    rules: Rules,
}

impl Base {
    async fn new(blueprint: Arc<Blueprint>, registry: Registry) -> Result<Self, RulesError> {
        Ok(Self { rules: blueprint.rules(registry).await?, blueprint })
    }

    /// The added policies come last, so that no ALLOW of theirs skips one of the file's.
    async fn with(&self, added: &[PolicyRecord]) -> Result<Rules, ChangeError> {
        let Self { rules, .. } = self;
        let taken = |name: &str| rules.server.iter().any(|policy| policy.name == name);
        if let Some(record) = added.iter().find(|record| taken(&record.name)) {
            return Err(ChangeError::Duplicate(record.name.clone()));
        }
        let added = rules.registry.attach_records(Level::Server, added).await?;
        Ok(Rules { server: rules.server.followed_by(&added), ..rules.clone() })
    }

    async fn with_stored(&self, store: &dyn Store) -> Result<Rules, RulesError> {
        self.with(&store.policies(None).await?).await.map_err(RulesError::Added)
    }
}

impl Rulebook {
    /// Gives the rules to start with too.
    pub async fn open(
        store: &dyn Store,
        blueprint: Blueprint,
        registry: Registry,
        source: Arc<dyn ConfigSource>,
    ) -> Result<(Self, Rules), RulesError> {
        let base = Base::new(blueprint.into(), registry).await?;
        let rules = base.with_stored(store).await?;
        let rulebook = Self {
            editing: tokio::sync::Mutex::default(),
            reloading: tokio::sync::Mutex::default(),
            base: RwLock::new(base.into()),
            source,
            status: Mutex::new(LoadStatus::at_start()),
        };
        Ok((rulebook, rules))
    }

    fn base(&self) -> Arc<Base> {
        Arc::clone(&self.base.read())
    }

    pub fn blueprint(&self) -> Arc<Blueprint> {
        Arc::clone(&self.base().blueprint)
    }
}

impl Server {
    /// Changes the server policies that are not the file's. `edit` also returns its result and the
    /// record of the change.
    pub(crate) async fn edit_policies<T>(
        &self,
        edit: impl FnOnce(&mut Vec<PolicyRecord>) -> Result<(T, AuditRecord), ApiError>,
    ) -> Result<T, ApiError> {
        let _editing = self.rulebook.editing.lock().await;
        let mut records = self.store.policies(None).await?;
        let (result, change) = edit(&mut records)?;
        let rules = self.rulebook.base().with(&records).await?;
        self.engine.swap(rules, self.store.set_policies(None, records, change)).await?;
        Ok(result)
    }

    /// Attaches every policy of every level again. The caller holds `editing`.
    async fn rebase(
        &self,
        blueprint: Arc<Blueprint>,
        registry: Registry,
        record: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<(), RulesError> {
        let base = Base::new(blueprint, registry).await?;
        let rules = base.with_stored(&*self.store).await?;
        self.engine.swap(rules, record).await.map_err(|error| match error {
            ChangeError::Store(error) => RulesError::Store(error),
            other => RulesError::InSession(other),
        })?;
        *self.rulebook.base.write() = base.into();
        Ok(())
    }
}
