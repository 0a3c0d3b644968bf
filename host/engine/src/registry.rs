//! The handlers that can be attached.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_model::config::{Grants, PolicyEntries, PolicyEntry};
use checkrein_model::schema::Problem;
use checkrein_model::{Level, Mistakes, nearest};
use checkrein_runtime::{Description, LoadError, PolicyModule, Runtime};
use futures_util::future::try_join_all;
use tokio::sync::OnceCell;

use crate::builtins::BUILTINS;
use crate::{Policies, Policy};

/// A policy in a component.
type Handle = (Arc<PolicyModule>, usize);

/// Every handler by name: the builtins, and those that have been added.
#[derive(Clone)]
pub struct Registry {
    runtime: Runtime,
    builtins: Arc<[OnceCell<Arc<PolicyModule>>]>,
    added: BTreeMap<String, Handle>,
}

/// Why a component was not added.
#[derive(Debug, thiserror::Error)]
pub enum AddError {
    /// It is not a usable policy component.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// One of its handlers has a name that is in use.
    #[error("the handler name `{0}` is already taken. Rename it, or load only one of the two")]
    Taken(String),
}

impl Registry {
    /// A registry of the builtins. Each is loaded like any other component, when first wanted.
    pub fn new(runtime: &Runtime) -> Self {
        Self {
            runtime: runtime.clone(),
            builtins: BUILTINS.iter().map(|_| OnceCell::new()).collect(),
            added: BTreeMap::new(),
        }
    }

    /// Adds all of a component's handlers, or none. Adding the same bytes again does nothing.
    pub async fn add(&mut self, bytes: &[u8]) -> Result<(), AddError> {
        let (module, mut added) =
            (Arc::new(PolicyModule::load(&self.runtime, bytes).await?), self.added.clone());
        if added.values().any(|(known, _)| known.digest() == module.digest()) {
            return Ok(());
        }
        for (index, Description { name, .. }) in module.descriptions().iter().enumerate() {
            if self.find(name).await?.is_some()
                || added.insert(name.clone(), (Arc::clone(&module), index)).is_some()
            {
                return Err(AddError::Taken(name.clone()));
            }
        }
        self.added = added;
        Ok(())
    }

    /// Every component, builtins first.
    pub async fn modules(&self) -> Result<Vec<Arc<PolicyModule>>, LoadError> {
        let mut modules =
            try_join_all((0..BUILTINS.len()).map(|index| self.builtin(index))).await?;
        modules.extend(
            self.added
                .values()
                .filter(|(_, index)| *index == 0)
                .map(|(module, _)| Arc::clone(module)),
        );
        Ok(modules)
    }

    pub(crate) fn has_the_modules_of(&self, other: &Self) -> bool {
        let digests = |registry: &Self| -> Vec<_> {
            registry.added.values().map(|(module, _)| module.digest()).collect()
        };
        digests(self) == digests(other)
    }

    async fn builtin(&self, index: usize) -> Result<Arc<PolicyModule>, LoadError> {
        let load =
            async || PolicyModule::load(&self.runtime, BUILTINS[index].bytes).await.map(Arc::new);
        self.builtins[index].get_or_try_init(load).await.cloned()
    }

    async fn find(&self, name: &str) -> Result<Option<Handle>, LoadError> {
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
        Ok(self.added.get(name).cloned())
    }

    /// Finds a handler, or says what to do instead.
    async fn resolve(&self, name: &str) -> Result<Handle, String> {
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
            "there is no handler `{name}`. {remedy} One of your own must be in `policy_modules`."
        ))
    }

    /// Attaches one level of a file, noting the mistakes in each entry. The result leaves those
    /// entries out, so it must not be used if there were any.
    pub async fn attach_all(
        &self,
        level: Level,
        entries: &PolicyEntries,
        mistakes: &mut Mistakes,
    ) -> Policies {
        let mut policies = Vec::new();
        for (name, entry, place) in entries.placed() {
            match self.attach(level, name, entry).await {
                Ok(policy) => policies.push(policy),
                Err(problems) => {
                    mistakes.extend(problems.iter().map(|problem| place.problem(problem)))
                }
            }
        }
        policies.into_iter().collect()
    }

    /// Attaches one entry. Its parameters pass the schema and then the policy's own check now, so
    /// that they cannot fail at first use.
    pub async fn attach(
        &self,
        level: Level,
        name: &str,
        entry: &PolicyEntry,
    ) -> Result<Policy, Vec<Problem>> {
        let problem = |keys: &[&str], message: &str| {
            Problem::new(keys, format!("policy `{name}`: {message}"))
        };
        let refusal = |keys: &[&str], message: &str| vec![problem(keys, message)];
        let within = |keys: &[&str], inner: &Problem| {
            let path: Vec<&str> =
                keys.iter().copied().chain(inner.path.iter().map(String::as_str)).collect();
            problem(&path, &inner.message)
        };

        let mut handler = entry.handler().map_err(|inner| vec![within(&[], &inner)])?;
        let (module, index) = self
            .resolve(&handler.name)
            .await
            .map_err(|message| refusal(&handler.name_keys, &message))?;
        let description = &module.descriptions()[index];

        let mut problems: Vec<Problem> = description
            .schema
            .problems(&handler.params)
            .iter()
            .map(|inner| within(&handler.params_keys, inner))
            .collect();
        problems.extend(handler.grants.problems().map(|inner| within(&["grants"], &inner)));
        if level == Level::Session {
            handler.grants = Grants::default();
            let admins = [
                ("grants", entry.grants.is_some()),
                ("limits", entry.limits.is_some()),
                ("on_error", entry.on_error.is_some()),
            ];
            for (key, _) in admins.into_iter().filter(|(_, given)| *given) {
                problems
                    .push(problem(&[key], &format!("only an admin can set `{key}`. Remove it.")));
            }
        } else if entry.grants.is_none() && !description.needs.iter().any(|need| need == "llm") {
            // An Omnigent path implies `llm` only for a handler that says it calls a model.
            handler.grants = Grants::default();
        }
        for need in description.needs.iter().filter(|need| !handler.grants.includes(need)) {
            let remedy = match need.as_str() {
                _ if level == Level::Session => "Only an admin can attach it.",
                "llm" => "Add `grants: {llm: true}`.",
                "http" => "List its servers under `grants.http`.",
                _ => "This release has no such grant.",
            };
            problems.push(problem(
                &handler.name_keys,
                &format!("it needs the grant `{need}`. {remedy}"),
            ));
        }
        if !problems.is_empty() {
            return Err(problems);
        }

        let policy = Policy::new(name, level, entry, &handler, Arc::clone(&module), index);
        match policy.instantiate().await {
            Ok(_) => Ok(policy),
            Err(failure) => Err(refusal(&handler.params_keys, &format!("{failure}."))),
        }
    }
}
