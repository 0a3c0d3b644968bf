//! The rules that a replay tries, and which of the recorded policies they take the place of.

use checkrein_engine::{Candidate, Policies, Policy, Registry, Step};
use checkrein_model::Level;
use checkrein_model::config::{Mode, PolicyEntry};
use checkrein_model::schema::Problem;
use checkrein_server::stored_uploads;
use serde_json::{Value, json};

use super::{History, ReplayArgs};
use crate::data;
use crate::exit::Fault;
use crate::policy::Attached;
use crate::setup::{Draft, builtins, own_agents};
use crate::ship::Component;
use crate::terminal::{escape_line, note};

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

/// A configuration replaces the recorded levels, and is followed by the policies that were added
/// over REST, as at a server. A module alone replaces the server policies that use its handlers.
pub async fn load(args: &ReplayArgs, history: &History) -> Result<Candidate, Fault> {
    let has_config = args.config.config.is_some() || args.config.preset.is_some();
    let draft = Draft::read(&args.config)?;
    let mut registry = builtins()?.trusting(&draft.config.trust);
    if has_config && history.is_in_folder {
        let uploads =
            stored_uploads(&data::inspect(args.server.data_dir.clone()).await?, registry).await;
        registry = uploads.map_err(Fault::usage)?;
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
    let blueprint = setup.blueprint(own_agents(&setup.runtime).await?, &args.config)?;
    let mut rules = blueprint.rules(setup.registry.clone()).await?;

    let mut known = history.policies().await?;
    known.retain(
        |it| if has_config { it.source != "config" } else { handlers.contains(&it.handler) },
    );
    let mut entries: Vec<_> =
        known.iter().filter(|it| it.enabled).map(|it| (it.name.clone(), entry_of(it))).collect();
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

    let (mut added, mut standing) = (Vec::new(), Vec::new());
    for (name, mut entry) in entries {
        // Only an admin is shown a policy's parameters, and a server keeps its uploads to itself.
        let is_whole = entry.get("factory_params").is_none_or(|params| !params.is_null());
        let is_on_trial = is_tried(&entry);
        entry["mode"] = if is_on_trial { json!(Mode::Enforce) } else { entry["mode"].take() };
        match attach(&setup.registry, &name, &entry).await {
            Ok(policy) if is_whole => added.push(policy),
            Err(fault) if is_on_trial => return Err(fault),
            _ => standing.push(name),
        }
    }
    if !standing.is_empty() {
        note(&escape_line(&format!(
            "These cannot be run here, so their recorded verdicts stand: {}.",
            standing.join(", ")
        )));
    }
    let tried: Vec<String> = added.iter().map(|policy| policy.name.clone()).collect();
    rules.server = rules.server.followed_by(&added.into_iter().collect());
    let replaces = move |step: &Step| match step.level {
        Level::Server => {
            tried.contains(&step.policy) || has_config && !standing.contains(&step.policy)
        }
        Level::Agent | Level::Session => has_config,
    };
    Ok(Candidate {
        rules,
        replaces: Box::new(replaces),
        runs_first: has_config,
        catalog: setup.providers.catalog_for(None),
    })
}

fn entry_of(policy: &Attached) -> Value {
    let mut entry = json!({"handler": policy.handler, "mode": policy.mode});
    ENTRY_KEYS.into_iter().for_each(|key| entry[key] = policy.rest[key].clone());
    entry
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

async fn attach(registry: &Registry, name: &str, entry: &Value) -> Result<Policy, Fault> {
    let refusal = |problems: Vec<Problem>| {
        let causes: Vec<_> = problems.into_iter().map(|problem| problem.message).collect();
        Fault::usage(format!("{} --params and --grants set the entry.", causes.join(" ")))
    };
    registry
        .attach(Level::Server, name, &PolicyEntry::read(entry).map_err(refusal)?)
        .await
        .map_err(refusal)
}
