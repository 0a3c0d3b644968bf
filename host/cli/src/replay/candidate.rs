//! The rules that a replay tries, and which of the recorded policies they take the place of.

use checkrein_engine::{Candidate, Policies, Registry, Step};
use checkrein_model::Level;
use checkrein_model::config::PolicyEntry;
use checkrein_model::schema::Problem;
use checkrein_server::stored_uploads;
use serde_json::{Value, json};

use super::{History, ReplayArgs};
use crate::data;
use crate::exit::Fault;
use crate::policy::Attached;
use crate::setup::{Draft, builtins, own_agents};
use crate::ship::Component;

/// The keys of a listed policy that decide what it does.
const ENTRY_KEYS: [&str; 8] = [
    "factory_params",
    "condition",
    "set_labels",
    "final",
    "rewrite",
    "on_error",
    "grants",
    "limits",
];

/// A configuration replaces all but the policies that were added over REST. A module alone replaces
/// the server policies that use its handlers.
pub async fn load(args: &ReplayArgs, history: &History) -> Result<Candidate, Fault> {
    let has_config = args.config.config.is_some() || args.config.preset.is_some();
    let (draft, mut registry) = (Draft::read(&args.config)?, builtins()?);
    if has_config && history.is_in_folder {
        registry =
            stored_uploads(&data::inspect(args.server.data_dir.clone()).await?, registry).await?;
    }
    let mut handlers = Vec::new();
    if let Some(path) = &args.module {
        let (module, trying) = Component::open(Some(path)).await?.try_in(&registry).await?;
        handlers.extend(module.descriptions().iter().map(|it| it.name.clone()));
        registry = trying;
    } else if args.entry.is_given() {
        return Err(Fault::usage(
            "--handler, --params and --grants are for a module. Give --module.",
        ));
    }
    let setup = draft.load(registry, None).await?;
    let mut rules = setup
        .blueprint(own_agents(&setup.runtime).await?, &args.config)?
        .rules(setup.registry.clone())
        .await?;

    let known = history.policies().await?;
    let is_own = |policy: &&Attached| !has_config || policy.source != "config";
    let uses_module = |policy: &&Attached| policy.enabled && handlers.contains(&policy.handler);
    let mut entries: Vec<_> = known
        .iter()
        .filter(is_own)
        .filter(uses_module)
        .map(|it| (it.name.clone(), entry_of(it)))
        .collect();
    let levels = rules.agents.values().map(|agent| &agent.policies).chain([&rules.server]);
    let is_configured =
        levels.flat_map(Policies::iter).any(|it| handlers.contains(&it.description().name));
    if args.entry.is_given() || !handlers.is_empty() && entries.is_empty() && !is_configured {
        let entry = args.entry.entry(&handlers.iter().map(String::as_str).collect::<Vec<_>>())?;
        entries = vec![(entry["handler"].as_str().unwrap_or_default().into(), entry)];
    }
    let tried: Vec<Value> = entries.iter().map(|(_, entry)| entry["handler"].clone()).collect();
    rules.server = rules.server.followed_by(&attach(&setup.registry, entries).await?);

    let added: Vec<String> =
        known.into_iter().filter(|it| it.source != "config").map(|it| it.name).collect();
    let replaces = move |step: &Step| match step.level {
        Level::Server if tried.iter().any(|handler| *handler == step.handler) => true,
        Level::Server => has_config && !added.contains(&step.policy),
        Level::Agent | Level::Session => has_config,
    };
    Ok(Candidate {
        rules,
        replaces: Box::new(replaces),
        catalog: setup.providers.catalog_for(None),
    })
}

/// It is tried as enforced, whatever its mode.
fn entry_of(policy: &Attached) -> Value {
    let mut entry = json!({"handler": policy.handler});
    ENTRY_KEYS.into_iter().for_each(|key| entry[key] = policy.rest[key].clone());
    entry
}

async fn attach(registry: &Registry, entries: Vec<(String, Value)>) -> Result<Policies, Fault> {
    let refusal = |problems: Vec<Problem>| {
        let causes: Vec<_> = problems.into_iter().map(|problem| problem.message).collect();
        Fault::usage(format!("{} --params and --grants set the entry.", causes.join(" ")))
    };
    let mut policies = Vec::new();
    for (name, entry) in entries {
        let entry = PolicyEntry::read(&entry).map_err(refusal)?;
        policies.push(registry.attach(Level::Server, &name, &entry).await.map_err(refusal)?);
    }
    Ok(policies.into_iter().collect())
}
