//! Lays the configuration's layers, the repository's choice of agent and the flags over one another.

use checkrein_agent::Agent;
use checkrein_config::{AgentSettings, CommandError, Config, SandboxKind, Source};
use checkrein_model::hint;
use serde_json::Value;

use crate::ConfigOptions;
use crate::repository::RepositoryChoice;

/// The settings for the agent or the entry of `agents` that is named, or else for the usual agent.
pub fn agent_settings(
    config: &Config,
    args: &ConfigOptions,
    file: Option<&AgentSettings>,
) -> Result<AgentSettings, CommandError> {
    let usual = layered(config, None, args, file)?;
    let choice = choice(config, args, file, &usual)?;
    choice.iter().try_for_each(|choice| choice.check(config, usual.agent()))?;
    let flag = Source { layer: "--agent".into(), place: None };
    let asked = args.agent.as_deref().map(|name| (name, flag.clone()));
    let asked = asked.or(choice.as_ref().map(|choice| (choice.agent.as_str(), choice.source())));

    let found = || {
        Some((
            only_installed(&usual)?,
            Source { layer: "the only one installed".into(), place: None },
        ))
    };
    let asked = asked.or_else(|| args.finds_agent.then(found).flatten());
    let name = asked.as_ref().map_or(usual.agent(), |(name, _)| name);
    let (is_agent, named) =
        (Agent::check_name(name, &config.adapters).is_ok(), config.agents.get(name));
    if !is_agent && named.is_none() {
        let names = config.agents.keys().map(String::as_str).chain(Agent::names(&config.adapters));
        return Err(CommandError::usage(format!(
            "there is no agent `{name}`. {}",
            hint(name, names)
        )));
    }
    let written = |layer: Option<&AgentSettings>, key| {
        layer?.written.get(key).map(|(value, source)| (value.clone(), source.clone()))
    };
    let asked = asked.filter(|_| is_agent).map(|(name, source)| (name.into(), source));
    let agent = written(named, "default").or(asked).or(written(Some(&usual), "default"));
    // A `command` that was set together with another agent's name belongs to that agent, and is not
    // inherited. One that was set with no name also applies to an agent that a flag chooses, but not to
    // one that a repository chooses.
    let is_free = usual.default.is_none() && choice.is_none();
    let is_usual = agent.as_ref().is_none_or(|(agent, _)| agent == usual.agent());
    let inherited = written(Some(&usual), "command").filter(|_| is_free || is_usual);
    let command = written(named, "command").or(inherited);

    let mut settings = layered(config, Some(name), args, file)?;
    for (key, setting) in [("default", agent), ("command", command)] {
        let (value, source) = setting.unwrap_or((Value::Null, flag.clone()));
        settings.set(key, value, source).map_err(CommandError::Usage)?;
    }
    if args.interactive {
        settings.ask_about_new_hosts().map_err(CommandError::Usage)?;
    }
    Ok(settings)
}

/// The configuration's layers that `name` and `args` choose, with `file` over them.
pub fn layered(
    config: &Config,
    name: Option<&str>,
    args: &ConfigOptions,
    file: Option<&AgentSettings>,
) -> Result<AgentSettings, CommandError> {
    let settings = config.agent_for(name, args.workspace.as_deref(), args.route.as_deref());
    let mut settings = settings.map_err(CommandError::Usage)?;
    file.iter().try_for_each(|layer| settings.overlay(layer)).map_err(CommandError::Usage)?;
    Ok(settings)
}

/// Whether the configuration has any policy of its own in force. At a server, which has no repository,
/// only those count that apply to every agent.
pub fn has_policies(config: &Config, args: &ConfigOptions, file: Option<&AgentSettings>) -> bool {
    let settings = match args.repository {
        Some(_) => agent_settings(config, args, file),
        None => layered(config, None, args, file),
    };
    config.policies.placed().next().is_some() || settings.is_ok_and(|it| it.has_own_policies())
}

/// The repository's choice of agent, unless a flag has chosen the agent. Its mistakes count either way.
fn choice(
    config: &Config,
    args: &ConfigOptions,
    file: Option<&AgentSettings>,
    usual: &AgentSettings,
) -> Result<Option<RepositoryChoice>, CommandError> {
    let Some(given) = &args.repository else { return Ok(None) };
    let folder =
        usual.working_dir.as_ref().filter(|_| given.as_os_str().is_empty()).unwrap_or(given);
    let given: Vec<_> = args.config.iter().chain(&args.agent_config).map(AsRef::as_ref).collect();
    let route = args.route.as_ref().and_then(|name| config.routes.get(name));
    let mut later = route.map(|route| &route.agent).into_iter().chain(file);
    let is_chosen = args.agent.is_some() || later.any(|layer| layer.default.is_some());
    Ok(RepositoryChoice::read(folder, &given, &config.adapters)?.filter(|_| !is_chosen))
}

/// The one agent on this machine, if the settings name neither an agent nor a container to look for it in.
fn only_installed(usual: &AgentSettings) -> Option<&'static str> {
    let is_native = usual.sandbox.image.is_none()
        && usual.sandbox.kind.is_none_or(|it| it == SandboxKind::Native);
    let is_open = is_native && usual.default.is_none() && usual.command.is_none();
    let mut installed = Agent::installed().take_while(|_| is_open).map(|(name, _)| name);
    installed.next().filter(|first| *first != usual.agent() && installed.next().is_none())
}
