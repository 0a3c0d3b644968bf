//! The rules that a replay tries, and which of the recorded policies they take the place of.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_api::PolicySource;
use checkrein_config::schema::Problem;
use checkrein_config::{CommandError, Mode, PolicyEntries, PolicyEntry, Preset};
use checkrein_engine::{Candidate, Policies, Policy, Registry, Step, Store};
use checkrein_model::Level;
use checkrein_setup::{ConfigOptions, UnloadedConfig, builtins, bundled_agents};
use serde_json::{Value, json};

use super::History;
use super::memberships::memberships;
use crate::EntryOptions;
use crate::component::Component;

/// What to try.
pub struct CandidateOptions {
    /// The configuration.
    pub config: ConfigOptions,
    /// A component to try, in the place of any other version of it.
    pub module: Option<PathBuf>,
    /// How to attach that component.
    pub entry: EntryOptions,
    /// The store whose uploads the configuration may use, if the sessions come straight from one.
    pub store: Option<Arc<dyn Store>>,
}

/// Rules that are ready to be tried.
pub struct LoadedCandidate {
    /// The rules.
    pub candidate: Candidate,
    /// The names of the policies that cannot be run here, whose recorded verdicts stand.
    pub unrunnable: Vec<String>,
    /// The configuration's server level, its preset's entries included.
    pub(super) entries: PolicyEntries,
    pub(super) preset: Option<Preset>,
}

/// A configuration replaces the recorded levels, and is followed by the policies that were added
/// over REST, as at a server. A module alone replaces the server policies that use its handlers.
pub async fn load_candidate(
    args: &CandidateOptions,
    history: &History,
) -> Result<LoadedCandidate, CommandError> {
    let has_config =
        args.config.config.is_some() || args.config.preset.is_some() || args.config.governs;
    let unloaded = UnloadedConfig::read(&args.config)?;
    let mut registry = builtins()?.trusting(&unloaded.config.trust);
    if let Some(store) = args.store.as_deref().filter(|_| has_config) {
        registry = registry.with_stored_uploads(store).await.map_err(CommandError::usage)?;
    }
    let mut handlers = Vec::new();
    if let Some(path) = &args.module {
        let (module, trying) = Component::open(path).await?.try_in(&registry).await?;
        handlers.extend(module.descriptions().iter().map(|it| it.name.clone()));
        registry = trying;
    } else if args.entry.is_given() {
        return Err(CommandError::usage(
            "--handler, --params and --grants are for a module. Give --module.",
        ));
    }
    let setup = unloaded.load(registry, None).await?;
    let rule_spec = setup.rule_spec(bundled_agents(&setup.runtime).await?, &args.config)?;
    let mut rules = rule_spec.rules(setup.registry.clone()).await?;
    rules.teams = Arc::new(memberships(&history.sessions, &rule_spec.teams));

    let mut known = history.policies().await?;
    known.retain(|it| {
        if has_config {
            it.source != PolicySource::Config
        } else {
            handlers.contains(&it.entry.handler)
        }
    });
    let mut entries: Vec<_> =
        known.iter().filter(|it| it.enabled).map(|it| (it.name.clone(), json!(it.entry))).collect();
    let is_tried = |entry: &Value| handlers.iter().any(|handler| entry["handler"] == *handler);
    let is_configured = (rules.agents.values().map(|agent| &agent.policies))
        .chain([&rules.server])
        .flat_map(Policies::iter)
        .any(|it| handlers.contains(&it.description().name));
    let is_used = is_configured || entries.iter().any(|(_, entry)| is_tried(entry));
    if args.entry.is_given() || !handlers.is_empty() && !is_used {
        amend(
            &mut entries,
            args.entry.entry(&handlers.iter().map(String::as_str).collect::<Vec<_>>())?,
        );
    }

    let (mut added, mut not_run) = (Vec::new(), Vec::new());
    for (name, mut entry) in entries {
        // A policy may be impossible to run here: only an admin is shown its parameters, and a server
        // does not hand out uploaded modules.
        let is_whole = entry.get("factory_params").is_none_or(|params| !params.is_null());
        let is_on_trial = is_tried(&entry);
        entry["mode"] = if is_on_trial { json!(Mode::Enforce) } else { entry["mode"].take() };
        match attach(&setup.registry, &name, &entry).await {
            Ok(policy) if is_whole => added.push(policy),
            Err(fault) if is_on_trial => return Err(fault),
            _ => not_run.push(name),
        }
    }
    let tried: Vec<String> = added.iter().map(|policy| policy.name.clone()).collect();
    rules.server = rules.server.followed_by(&added.into_iter().collect());
    let unrunnable = not_run.clone();
    let replaces = move |step: &Step| match step.level {
        Level::Server => {
            tried.contains(&step.policy) || has_config && !not_run.contains(&step.policy)
        }
        Level::Agent | Level::Session => has_config,
        // A replay attaches no team's policies, so their recorded verdicts stand.
        Level::Team => false,
    };
    let candidate = Candidate {
        rules,
        replaces: Arc::new(replaces),
        runs_first: has_config,
        catalog: setup.providers.catalog_for(None),
    };
    Ok(LoadedCandidate {
        candidate,
        unrunnable,
        entries: rule_spec.policies,
        preset: setup.config.preset,
    })
}

/// Does what `policy push` would: changes the policy that is named after the handler, or adds it.
fn amend(entries: &mut Vec<(String, Value)>, given: Value) {
    let name = given["handler"].as_str().unwrap_or_default().to_owned();
    match entries.iter_mut().find(|(own, _)| *own == name) {
        Some((_, entry)) => given
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| entry[key] = value.clone()),
        None => entries.push((name, given)),
    }
}

async fn attach(registry: &Registry, name: &str, entry: &Value) -> Result<Policy, CommandError> {
    let refusal = |problems: Vec<Problem>| {
        let causes: Vec<_> = problems.into_iter().map(|problem| problem.message).collect();
        CommandError::usage(format!("{} --params and --grants set the entry.", causes.join(" ")))
    };
    registry
        .attach(Level::Server, name, &PolicyEntry::read(entry).map_err(refusal)?)
        .await
        .map_err(refusal)
}
