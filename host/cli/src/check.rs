//! `checkrein check`.

use std::io::Write;
use std::path::PathBuf;

use checkrein_config::{AgentSettings, CommandError, Mode, OnError};
use checkrein_engine::{Policies, Policy};
use checkrein_model::{Level, choices, prefix};
use checkrein_setup::{ConfigOptions, Setup, UnloadedConfig};

use crate::exit::Exit;
use crate::terminal::escape_line;

pub async fn check(mut args: ConfigOptions) -> Result<Exit, CommandError> {
    (args.repository, args.governs, args.finds_agent) = (Some(PathBuf::new()), true, true);
    let setup = Setup::load(&args).await?;
    let mut lines = vec![format!(
        "No mistakes found. The agent is {}. These policies run, in order:",
        setup.agent.agent()
    )];
    lines.extend(level(Level::Agent, &setup.agent_policies));
    lines.extend(level(Level::Server, &setup.server_policies));
    lines.extend(settings(&setup.agent));
    for name in setup.config.agents.keys().filter(|_| args.agent.is_none()) {
        let args = ConfigOptions { agent: Some(name.clone()), ..args.clone() };
        let named = UnloadedConfig::read(&args)?.load(setup.registry.renewed(), None).await?;
        let agent = named.agent.agent();
        lines.extend([String::new(), format!("With the agent `{name}`, which runs {agent}:")]);
        lines.extend(level(Level::Agent, &named.agent_policies).into_iter().skip(1));
    }
    for (name, policies) in &setup.team_policies {
        lines.extend([String::new(), format!("On a server, for the members of `{name}`:")]);
        lines.extend(level(Level::Team, policies).into_iter().skip(1));
    }
    lines.extend(
        notes(&setup).into_iter().flat_map(|note| [String::new(), format!("note: {note}")]),
    );
    let mut out = std::io::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{}", escape_line(line)))?;
    Ok(Exit::Completed)
}

/// Each setting that is in force, and where it came from.
fn settings(agent: &AgentSettings) -> Vec<String> {
    // A credential's variable is left out, in case a secret was pasted in its place.
    let is_unshown = |key: &str| {
        ["policies.", "web_search.credentials.", "sandbox.env."]
            .iter()
            .any(|it| key.starts_with(it))
    };
    let mut lines: Vec<_> = (agent.written.iter())
        .map(|(key, value, source)| match is_unshown(&key) {
            true => format!("  agent.{key}  ({source})"),
            false => format!("  agent.{key}: {value}  ({source})"),
        })
        .collect();
    lines.sort();
    if !lines.is_empty() {
        lines.splice(..0, [String::new(), "settings (every other key has its default)".into()]);
    }
    lines
}

/// Notes on settings that may be mistakes, but can also be intended.
fn notes(setup: &Setup) -> Vec<String> {
    let Setup { config, agent, .. } = setup;
    let mut notes = Vec::new();
    if config.preset.is_none() {
        notes.push(
            "The preset `balanced` is off, because this configuration has policies of its own. Add \
             `preset: balanced` to have both, or `preset: none` if that is meant."
                .into(),
        );
    }
    for (policy, _) in
        setup.agent_policies.with_skippers().chain(setup.server_policies.with_skippers())
    {
        if policy.grants.includes("llm") && config.llm.providers.is_empty() {
            notes.push(format!("`{}` calls a model, and `llm.providers` is empty. Unless a run finds a key, it will deny.", policy.name));
        }
        let undeclared = |label: &&String| {
            !config.labels.contains_key(*label) && !agent.labels.contains_key(*label)
        };
        for label in policy.condition.iter().map(|(label, _)| label).filter(undeclared) {
            notes.push(format!(
                "`{}` is off until a policy sets the label `{label}`, which is not under `labels`.",
                policy.name
            ));
        }
    }
    let named = config.llm.default_model.iter().chain(&config.llm.fallback_chain);
    let ids = || config.llm.providers.iter().map(|provider| provider.id.as_str());
    for model in named.chain(config.llm.model_catalog.overrides.keys()) {
        if let Some((id, _)) = model
            .split_once('/')
            .filter(|(id, _)| ids().count() > 0 && !ids().any(|known| known == *id))
        {
            notes.push(format!(
                "no provider has the id `{id}`, so all of `{model}` is taken as a model's name."
            ));
        }
    }
    notes
}

fn level(level: Level, policies: &Policies) -> Vec<String> {
    let mut lines = Vec::new();
    for (number, (policy, skippers)) in (1..).zip(policies.with_skippers()) {
        lines.push(format!(
            "  {number}. {}: {} {}",
            policy.name,
            policy.description().name,
            policy.params
        ));
        lines.extend(details(policy, &skippers).into_iter().map(|detail| format!("     {detail}")));
    }
    let heading = format!("{} level{}", level.name(), if lines.is_empty() { ": none" } else { "" });
    [String::new(), heading].into_iter().chain(lines).collect()
}

fn details(policy: &Policy, skippers: &[&Policy]) -> Vec<String> {
    let description = policy.description();
    let phases: Vec<&str> = description.phases.iter().map(|phase| phase.name()).collect();
    let module = policy.module().hex();
    let mut details = vec![format!(
        "judges {}; version {}, module {}",
        phases.join(", "),
        description.version,
        prefix(&module, 12)
    )];
    for (label, values) in &policy.condition {
        details.push(format!(
            "only while the label `{label}` is {}",
            choices(values.iter().map(String::as_str))
        ));
    }
    if policy.grants.includes("llm") {
        details.push(format!("may call {}", policy.grants.model().unwrap_or("the default model")));
    }
    details.extend(policy.grants.http.iter().map(|grant| format!("may call {}", grant.origin)));
    for (name, _) in policy.grants.endpoints.iter().filter(|(_, endpoint)| endpoint.is_some()) {
        details.push(match policy.endpoints.get(name) {
            Some(grant) => format!("may call `{name}` at {}", grant.origin),
            None => {
                format!("has no `{name}`, since the variable for its address or key is not set")
            }
        });
    }
    if policy.mode == Mode::Shadow {
        details.push("shadow: its verdicts are recorded and not enforced".into());
    }
    if policy.on_error == OnError::Abstain {
        details.push("if it fails, the action goes on".into());
    }
    if !skippers.is_empty() {
        details.push(format!(
            "skipped after an ALLOW from {}",
            choices(skippers.iter().map(|skipper| skipper.name.as_str()))
        ));
    }
    details
}
