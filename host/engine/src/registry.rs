//! The handlers that can be attached.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_config::{HandlerDefaults, Trust, reserved_prefix};
use checkrein_model::nearest;
use checkrein_runtime::{Description, LoadError, PolicyModule, Runtime};
use checkrein_store::PolicyRecord;
use futures_util::future::try_join_all;
use indexmap::IndexMap;
use tokio::sync::OnceCell;

use crate::UserThreads;
use crate::builtins::BUILTINS;

/// A policy in a component.
type Handle = (Arc<PolicyModule>, usize);

type Handlers = BTreeMap<String, Handle>;

/// Every handler by name: the builtins, those that files have added, and uploads.
#[derive(Clone)]
pub struct Registry {
    runtime: Runtime,
    /// Compiles added and uploaded modules, perhaps in the background. Builtins use `runtime`, since a
    /// session may be waiting for one.
    compiler: Runtime,
    builtins: Arc<[OnceCell<Arc<PolicyModule>>]>,
    added: Handlers,
    uploaded: Handlers,
    /// The handlers of a module that is being tried out. They replace any of the same names, but not builtins.
    candidate: Handlers,
    /// Where a policy is tried out when it is attached, if that is slow.
    pub(crate) user_threads: UserThreads,
    /// The ids of the providers, if they are known.
    pub(crate) providers: Option<Arc<[String]>>,
    /// The configuration's `handlers`.
    pub(crate) handler_defaults: Arc<IndexMap<String, HandlerDefaults>>,
    /// The stored policies that deny everything until they are mended, each with its problem.
    pub(crate) invalid_policies: Arc<[(PolicyRecord, String)]>,
}

/// Why a component was not added.
#[derive(Debug, thiserror::Error)]
pub enum AddError {
    /// It is not a usable policy component.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// One of its handlers has a name that is in use.
    #[error(
        "the handler name `{0}` is already taken by {1}. Rename it, or load only one of the two"
    )]
    Taken(String, String),
}

impl Registry {
    /// A registry of the builtins. Each is loaded like any other component, when first wanted.
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            compiler: runtime.clone(),
            builtins: BUILTINS.iter().map(|_| OnceCell::new()).collect(),
            added: Handlers::new(),
            uploaded: Handlers::new(),
            candidate: Handlers::new(),
            user_threads: UserThreads::default(),
            providers: None,
            handler_defaults: Arc::default(),
            invalid_policies: Arc::default(),
        }
    }

    /// The same registry, which refuses an entry that names a model at another provider than these.
    pub fn with_providers(self, ids: Option<Arc<[String]>>) -> Self {
        Self { providers: ids, ..self }
    }

    /// The same registry, in which each entry of these handlers starts from these defaults.
    pub fn with_handler_defaults(self, defaults: &IndexMap<String, HandlerDefaults>) -> Self {
        Self { handler_defaults: defaults.clone().into(), ..self }
    }

    /// The runtime that its components run in.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The builtins and the uploads, for a running host to add its files to anew. It compiles in
    /// the background.
    pub fn renewed(&self) -> Self {
        Self { compiler: self.compiler.in_background(), added: Handlers::new(), ..self.clone() }
    }

    /// The same registry, to which only what `trust` admits can be added or uploaded.
    pub fn trusting(self, trust: &Trust) -> Self {
        Self { compiler: self.compiler.trusting(trust), ..self }
    }

    /// Whose components it admits.
    pub fn trust(&self) -> &Trust {
        self.compiler.trust()
    }

    /// The same registry, in which this module's handlers take the place of any of their names.
    pub async fn with_candidate(&self, module: &Arc<PolicyModule>) -> Result<Self, AddError> {
        let builtins = Self { added: Handlers::new(), uploaded: Handlers::new(), ..self.clone() };
        Ok(Self { candidate: builtins.handlers_of(module).await?, ..self.clone() })
    }

    /// Compiles and checks a component, without adding it.
    pub async fn compile(&self, bytes: &[u8]) -> Result<Arc<PolicyModule>, LoadError> {
        PolicyModule::load(&self.compiler, bytes).await.map(Arc::new)
    }

    /// Adds all of a component's handlers, or none. Adding the same bytes again does nothing.
    pub async fn add(&mut self, bytes: &[u8]) -> Result<(), AddError> {
        let module = self.compile(bytes).await?;
        if !self.added.values().any(|(known, _)| known.digest() == module.digest()) {
            let handlers = self.handlers_of(&module).await?;
            self.added.extend(handlers);
        }
        Ok(())
    }

    /// The same registry with these uploads in the place of its own.
    pub async fn with_uploads(&self, uploads: &[Arc<PolicyModule>]) -> Result<Self, AddError> {
        let mut registry = Self { uploaded: Handlers::new(), ..self.clone() };
        for module in uploads {
            let handlers = registry.handlers_of(module).await?;
            registry.uploaded.extend(handlers);
        }
        Ok(registry)
    }

    /// A component's handlers, if all their names are free.
    async fn handlers_of(&self, module: &Arc<PolicyModule>) -> Result<Handlers, AddError> {
        // An upload may have been compiled before the trust was narrowed.
        self.compiler.trust().admit(module.signer()).map_err(LoadError::Untrusted)?;
        let mut handlers = Handlers::new();
        for (index, Description { name, .. }) in module.descriptions().iter().enumerate() {
            if let Some(prefix) = reserved_prefix(name) {
                return Err(AddError::Taken(
                    name.clone(),
                    format!("the builtins, as is every name under `{prefix}`"),
                ));
            }
            let holder = if self.added.contains_key(name) {
                "a module of `policy_modules`"
            } else if self.uploaded.contains_key(name) {
                "an uploaded module"
            } else if self.find_builtin(name).await?.is_some() {
                "a builtin"
            } else if handlers.insert(name.clone(), (Arc::clone(module), index)).is_some() {
                "another policy of the same module"
            } else {
                continue;
            };
            return Err(AddError::Taken(name.clone(), holder.into()));
        }
        Ok(handlers)
    }

    /// Every component, builtins first.
    pub async fn modules(&self) -> Result<Vec<Arc<PolicyModule>>, LoadError> {
        let mut modules =
            try_join_all((0..BUILTINS.len()).map(|index| self.builtin(index))).await?;
        modules.extend(
            [&self.added, &self.uploaded, &self.candidate].into_iter().flat_map(distinct).cloned(),
        );
        Ok(modules)
    }

    /// The components that files have added.
    pub fn added(&self) -> impl Iterator<Item = &Arc<PolicyModule>> {
        distinct(&self.added)
    }

    /// The uploads whose handlers can be attached.
    pub fn uploads(&self) -> Vec<Arc<PolicyModule>> {
        distinct(&self.uploaded).cloned().collect()
    }

    pub(crate) fn has_the_modules_of(&self, other: &Self) -> bool {
        let digests = |registry: &Self| -> Vec<_> {
            let modules = distinct(&registry.added).chain(distinct(&registry.uploaded));
            modules.map(|module| module.digest()).collect()
        };
        digests(self) == digests(other)
    }

    async fn builtin(&self, index: usize) -> Result<Arc<PolicyModule>, LoadError> {
        let load =
            async || PolicyModule::load(&self.runtime, BUILTINS[index].bytes).await.map(Arc::new);
        self.builtins[index].get_or_try_init(load).await.cloned()
    }

    pub(crate) async fn find(&self, name: &str) -> Result<Option<Handle>, LoadError> {
        let own =
            [&self.candidate, &self.added, &self.uploaded].into_iter().find_map(|it| it.get(name));
        Ok(self.find_builtin(name).await?.or(own.cloned()))
    }

    async fn find_builtin(&self, name: &str) -> Result<Option<Handle>, LoadError> {
        let family = name.split('.').next().unwrap_or_default();
        if let Some(index) = BUILTINS.iter().position(|builtin| builtin.families.contains(&family))
        {
            let module = self.builtin(index).await?;
            if let Some(index) =
                module.descriptions().iter().position(|description| description.name == name)
            {
                return Ok(Some((module, index)));
            }
        }
        Ok(None)
    }

    /// Finds a handler, or says what to do instead.
    pub(crate) async fn resolve(&self, name: &str) -> Result<Handle, String> {
        let broken = |error: LoadError| format!("a builtin component cannot be loaded: {error}.");
        if let Some(handle) = self.find(name).await.map_err(broken)? {
            return Ok(handle);
        }
        let modules = self.modules().await.map_err(broken)?;
        let names = modules
            .iter()
            .flat_map(|module| module.descriptions())
            .map(|description| description.name.as_str());
        let remedy = nearest(name, names)
            .map_or("`checkrein policy list` shows them all.".into(), |name| {
                format!("Did you mean `{name}`?")
            });
        Err(format!(
            "there is no handler `{name}`. {remedy} One of your own must be in `policy_modules`, or uploaded to the server."
        ))
    }
}

fn distinct(handlers: &Handlers) -> impl Iterator<Item = &Arc<PolicyModule>> {
    handlers.values().filter(|(_, index)| *index == 0).map(|(module, _)| module)
}
