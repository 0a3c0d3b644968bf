//! The rules in force, and the ways in which they change: server policies, teams, uploads, settings,
//! reloads, and other replicas' changes. Each change is built and checked whole, and only then swapped in.

mod reload;
mod settings;
mod teams;
mod uploads;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use checkrein_config::Mistakes;
use checkrein_engine::{AddError, ChangeError, Registry, Rules, RulesSource, UploadError};
use checkrein_model::Level;
use checkrein_setup::RuleSpec;
use checkrein_store::{AuditRecord, PolicyRecord, RuleChange, Store, StoreError, Subject};
use parking_lot::{Mutex, RwLock};

use crate::rest::ApiError;
use crate::{ConfigFiles, Server};
pub use reload::{LoadStatus, Trigger};
use settings::Settings;
pub use settings::SettingsSubject;
pub use teams::Team;
pub use uploads::{refusal_to_add, refusal_to_load};

/// Why a set of rules cannot be put in force.
#[derive(Debug, thiserror::Error)]
pub enum RulesError {
    /// A module cannot be added.
    #[error("the module cannot be loaded: {0}.")]
    Module(#[from] AddError),
    /// A module that was uploaded earlier can no longer be loaded.
    #[error(transparent)]
    Upload(UploadError),
    /// The configuration's own policies cannot be attached.
    #[error(transparent)]
    Config(#[from] Mistakes),
    /// A policy that was added over REST cannot be attached.
    #[error("a policy that was added over REST does not fit: {0}")]
    Added(ChangeError),
    /// A session's policy cannot be attached.
    #[error(transparent)]
    InSession(ChangeError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<UploadError> for RulesError {
    fn from(error: UploadError) -> Self {
        match error {
            UploadError::Store(error) => Self::Store(error),
            other => Self::Upload(other),
        }
    }
}

pub struct LiveRules {
    /// Held from reading what a change builds on until its swap, and never while it compiles.
    editing: tokio::sync::Mutex<()>,
    /// Held for a whole reload, so that an older reading never replaces a newer one.
    reloading: tokio::sync::Mutex<()>,
    base: RwLock<Arc<BaseRules>>,
    /// The revision of the store's rules that is in force.
    applied: AtomicI64,
    source: Arc<ConfigFiles>,
    status: Mutex<LoadStatus>,
}

/// The rules without the server policies that were added over REST.
struct BaseRules {
    /// As the configuration has it.
    file: Arc<RuleSpec>,
    settings: Settings,
    /// `file` with `settings` laid over it.
    rule_spec: Arc<RuleSpec>,
    /// By folded name.
    teams: BTreeMap<String, Team>,
    rules: Rules,
}

impl BaseRules {
    async fn new(
        file: Arc<RuleSpec>,
        settings: Settings,
        registry: Registry,
    ) -> Result<Self, RulesError> {
        let rule_spec = Arc::new(settings.over(&file)?);
        let teams = settings.teams(&file)?;
        let attached = settings.attach_teams(&teams, &registry).await?.into();
        let rules = Rules { teams: attached, ..rule_spec.rules(registry).await? };
        Ok(Self { rules, file, settings, rule_spec, teams })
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

impl LiveRules {
    /// Reads the store's policies and settings, and also returns the rules that the engine starts with.
    pub async fn open(
        store: &dyn Store,
        rule_spec: RuleSpec,
        registry: Registry,
        source: Arc<ConfigFiles>,
    ) -> Result<(Self, Rules), RulesError> {
        let mut applied = revision(store).await?;
        // The uploads were read earlier, and another process may have changed them since.
        let stored: HashSet<_> =
            store.modules().await?.iter().filter(|it| it.active).map(|it| it.digest).collect();
        if stored != registry.uploads().iter().map(|it| it.digest()).collect() {
            applied = -1;
        }
        let settings = Settings(store.settings().await?);
        let records = [store.policies(None).await?, settings.team_records()?].concat();
        let registry = registry.with_invalid_policies_denying(records).await;
        let base = BaseRules::new(rule_spec.into(), settings, registry).await?;
        let rules = base.with_stored(store).await?;
        let live_rules = Self {
            editing: tokio::sync::Mutex::default(),
            reloading: tokio::sync::Mutex::default(),
            base: RwLock::new(base.into()),
            applied: applied.into(),
            source,
            status: Mutex::new(LoadStatus::at_start()),
        };
        Ok((live_rules, rules))
    }

    fn base(&self) -> Arc<BaseRules> {
        Arc::clone(&self.base.read())
    }

    /// The agents as the configuration has them, without the edits.
    pub fn configured(&self) -> Arc<RuleSpec> {
        Arc::clone(&self.base().file)
    }

    pub fn rule_spec(&self) -> Arc<RuleSpec> {
        Arc::clone(&self.base().rule_spec)
    }
}

async fn revision(store: &dyn Store) -> Result<i64, StoreError> {
    store.revision(Subject::Rules).await
}

/// The exclusive right to change the rules. It is given only once the rules in force match the store's.
struct EditLock<'a> {
    _lock: tokio::sync::MutexGuard<'a, ()>,
    applied: &'a AtomicI64,
}

impl EditLock<'_> {
    /// Stores a change through `write`.
    async fn store<F: Future<Output = Result<(), StoreError>>>(
        &self,
        change: AuditRecord,
        write: impl FnOnce(RuleChange) -> F,
    ) -> Result<(), StoreError> {
        let seen = self.applied.load(Ordering::Acquire);
        write(RuleChange { seen, change })
            .await
            .inspect(|()| self.applied.store(seen + 1, Ordering::Release))
    }
}

#[async_trait::async_trait]
impl RulesSource for Server {
    fn revision(&self) -> i64 {
        self.rules.applied.load(Ordering::Acquire)
    }

    async fn catch_up(&self) -> Result<(), StoreError> {
        Self::catch_up(self).await
    }
}

impl Server {
    /// Changes the server policies that are not the file's. `edit` also returns its result and the
    /// record of the change.
    pub(crate) async fn edit_policies<T>(
        &self,
        edit: impl FnOnce(&mut Vec<PolicyRecord>) -> Result<(T, AuditRecord), ApiError>,
    ) -> Result<T, ApiError> {
        let editing = self.editing().await?;
        let mut records = self.store.policies(None).await?;
        let (result, change) = edit(&mut records)?;
        let rules = self.rules.base().with(&records).await?;
        self.engine
            .swap(rules, editing.store(change, |it| self.store.set_policies(None, records, it)))
            .await?;
        Ok(result)
    }

    /// Puts in force what other replicas have changed. After an error, nothing may be decided.
    pub(crate) async fn catch_up(&self) -> Result<(), StoreError> {
        if self.is_behind().await? {
            self.editing().await?;
        }
        Ok(())
    }

    async fn is_behind(&self) -> Result<bool, StoreError> {
        Ok(revision(&*self.store).await? != self.rules.applied.load(Ordering::Acquire))
    }

    async fn editing(&self) -> Result<EditLock<'_>, StoreError> {
        let lock = self.rules.editing.lock().await;
        if self.is_behind().await? {
            let renewing =
                self.renew(self.rules.configured(), self.engine.rules().registry.clone(), async {
                    Ok(())
                });
            renewing.await.map_err(|error| match error {
                RulesError::Store(error) => error,
                other => StoreError::Database(format!(
                    "its rules do not fit this process's configuration: {other}"
                )),
            })?;
        }
        Ok(EditLock { _lock: lock, applied: &self.rules.applied })
    }

    /// Puts a configuration in force with the store's uploads and settings. The caller holds `editing`.
    async fn renew(
        &self,
        file: Arc<RuleSpec>,
        registry: Registry,
        record: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<(), RulesError> {
        let revision = revision(&*self.store).await?;
        let (registry, settings) =
            (registry.with_stored_uploads(&*self.store).await?, self.store.settings().await?);
        self.rebase(BaseRules::new(file, Settings(settings), registry).await?, record).await?;
        self.rules.applied.store(revision, Ordering::Release);
        Ok(())
    }

    /// Attaches every policy of every level again. The caller holds `editing`.
    async fn rebase(
        &self,
        base: BaseRules,
        record: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<(), RulesError> {
        let rules = base.with_stored(&*self.store).await?;
        self.engine.swap(rules, record).await.map_err(|error| match error {
            ChangeError::Store(error) => RulesError::Store(error),
            other => RulesError::InSession(other),
        })?;
        *self.rules.base.write() = base.into();
        self.rules.apply_pacing(&self.providers());
        Ok(())
    }

    /// Like [`Self::rebase`], with the present configuration and settings but another registry.
    async fn rebase_on(
        &self,
        registry: Registry,
        record: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<(), RulesError> {
        let old = self.rules.base();
        self.rebase(
            BaseRules::new(Arc::clone(&old.file), old.settings.clone(), registry).await?,
            record,
        )
        .await
    }
}
