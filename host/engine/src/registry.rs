//! The handlers that can be attached.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_model::config::{PolicyEntries, PolicyEntry};
use checkrein_model::schema::Problem;
use checkrein_model::{Level, Mistakes, hint};
use checkrein_runtime::{LoadError, PolicyModule, Runtime};
use futures_util::future::try_join_all;

use crate::{Policies, Policy};

const BUILTINS: [&[u8]; 2] = [
    include_bytes!("../../../components/safety.wasm"),
    include_bytes!("../../../components/cost.wasm"),
];

/// Every loaded handler by name.
#[derive(Clone)]
pub struct Registry {
    runtime: Runtime,
    handlers: BTreeMap<String, (Arc<PolicyModule>, usize)>,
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
    /// A registry of the builtins. They take the same path as any other component.
    pub async fn new(runtime: &Runtime) -> Result<Self, AddError> {
        let mut registry = Self { runtime: runtime.clone(), handlers: BTreeMap::new() };
        for module in try_join_all(BUILTINS.map(|bytes| PolicyModule::load(runtime, bytes))).await?
        {
            registry.register(module)?;
        }
        Ok(registry)
    }

    /// Adds all of a component's handlers, or none. Adding the same bytes again does nothing.
    pub async fn add(&mut self, bytes: &[u8]) -> Result<(), AddError> {
        let module = PolicyModule::load(&self.runtime, bytes).await?;
        self.register(module)
    }

    fn register(&mut self, module: PolicyModule) -> Result<(), AddError> {
        if self.handlers.values().any(|(known, _)| known.digest() == module.digest()) {
            return Ok(());
        }
        let (module, mut handlers) = (Arc::new(module), self.handlers.clone());
        for (index, description) in module.descriptions().iter().enumerate() {
            if handlers.insert(description.name.clone(), (Arc::clone(&module), index)).is_some() {
                return Err(AddError::Taken(description.name.clone()));
            }
        }
        self.handlers = handlers;
        Ok(())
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

        let handler = entry.handler().map_err(|inner| vec![within(&[], &inner)])?;
        let Some((module, index)) = self.handlers.get(handler.name) else {
            let hint = hint(handler.name, self.handlers.keys().map(String::as_str));
            let message = format!(
                "there is no handler `{}`. {hint} One of your own must be in `policy_modules`.",
                handler.name
            );
            return Err(refusal(&handler.name_keys, &message));
        };
        let description = &module.descriptions()[*index];

        let mut problems: Vec<Problem> = description
            .schema
            .problems(&handler.params)
            .iter()
            .map(|inner| within(&handler.params_keys, inner))
            .collect();
        for (key, given) in
            [("limits", entry.limits.is_some()), ("on_error", entry.on_error.is_some())]
        {
            if given && level == Level::Session {
                problems
                    .push(problem(&[key], &format!("only an admin can set `{key}`. Remove it.")));
            }
        }
        if let Some(capability) = description.needs.first() {
            let message =
                format!("it needs the capability {capability:?}, which this host does not grant.");
            problems.push(problem(&handler.name_keys, &message));
        }
        if !problems.is_empty() {
            return Err(problems);
        }

        let policy = Policy::new(name, level, entry, &handler, Arc::clone(module), *index);
        match policy.instantiate().await {
            Ok(_) => Ok(policy),
            Err(failure) => Err(refusal(&handler.params_keys, &format!("{failure}."))),
        }
    }
}
