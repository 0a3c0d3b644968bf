//! `checkrein run`.

mod header;
mod model;
mod narrator;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, io};

use checkrein_agent::{Agent, Outcome, Run, RunError, RunPlan};
use checkrein_engine::Engine;
use checkrein_gateway::{Gateway, GrantedCalls};
use checkrein_model::config::{Access, Preset};

use crate::args::RunArgs;
use crate::exit::{Exit, Fault};
use crate::setup::Setup;
use crate::signals::interrupt;
use crate::{data, folders};
use header::{confinement, opening, show};
use narrator::Narrator;

const MAX_PROMPT_BYTES: u64 = 8 << 20;

pub async fn run(mut args: RunArgs) -> Result<Exit, Fault> {
    let is_unconfigured = args.config.config.is_none() && args.config.agent_config.is_none();
    if is_unconfigured {
        args.config.preset.get_or_insert(Preset::Balanced);
    }
    let mut setup = Setup::load(&args.config).await?;
    setup.agent.policy_tools.get_or_insert(is_unconfigured);
    let mut settings = setup.agent.clone();
    if args.write {
        settings.sandbox.workspace = Some(Access::ReadWrite);
    }
    let agent = Agent::load(&setup.runtime, settings.agent()).await.map_err(fault)?;
    let rules = setup.rules(agent.tools());
    let Setup { config, providers, server_policies, agent_policies, sources, .. } = setup;
    let (providers, route) = model::choose(config.llm, providers, args.model, &agent).await?;
    let workspace = workspace(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let prompt = prompt(args.prompt)?;

    let (data, store) = data::open(args.data_dir, &config.store)?;
    let outside =
        GrantedCalls::new(Arc::clone(&providers), config.gateway, Some(route.to_string()));
    let engine = Engine::new(Arc::new(store), outside, rules);
    let gateway = Gateway::new(providers, config.gateway);

    let opening = opening(&agent, &route, config.preset, [&agent_policies, &server_policies]);
    let root = workspace.clone();
    let plan = RunPlan {
        agent,
        settings,
        route,
        prompt,
        user: ["USER", "LOGNAME"]
            .into_iter()
            .find_map(|name| env::var(name).ok())
            .unwrap_or("local".into()),
        workspace,
        hidden: [Some(data), folders::cache()]
            .into_iter()
            .flatten()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect(),
        protected: sources,
        helper: env::current_exe()?,
    };

    let interrupt = interrupt()?;
    let narrator = Arc::new(Narrator::new(args.json));
    let run = Run::prepare(plan, &engine, &gateway, narrator.clone()).await.map_err(fault)?;
    show(&opening);

    let mut interrupted = false;
    let interrupt = async {
        interrupt.await;
        interrupted = true;
    };
    let report = run
        .execute(|terms, isolation| show(&confinement(&root, terms, isolation)), interrupt)
        .await?;
    narrator.conclude(&report)?;
    Ok(match report.outcome {
        _ if interrupted => Exit::Interrupted,
        Outcome::Completed => Exit::Completed,
        Outcome::Failed => Exit::Failed,
        Outcome::Stopped => Exit::Stopped,
        Outcome::TimedOut => Exit::TimedOut,
    })
}

fn fault(error: RunError) -> Fault {
    match error {
        RunError::UnknownAgent { .. } | RunError::MissingProgram { .. } => Fault::usage(error),
        other => other.into(),
    }
}

fn workspace(dir: &Path) -> Result<PathBuf, Fault> {
    let folder = dir.canonicalize().ok().filter(|path| path.is_dir());
    folder.ok_or_else(|| {
        Fault::usage(format!("{} is not a folder. Give one with --dir.", dir.display()))
    })
}

fn prompt(given: Option<String>) -> Result<String, Fault> {
    let prompt = match given {
        Some(prompt) if prompt != "-" => prompt,
        None if io::stdin().is_terminal() => String::new(),
        _ => {
            let mut bytes = Vec::new();
            if io::stdin().take(MAX_PROMPT_BYTES + 1).read_to_end(&mut bytes)? as u64
                > MAX_PROMPT_BYTES
            {
                return Err(Fault::usage(
                    "the prompt is larger than 8 MiB. Put the material in the workspace instead.",
                ));
            }
            checkrein_model::decode(&bytes).map_err(|line| {
                Fault::usage(format!(
                    "line {line} of the prompt is not UTF-8 text. Save it as UTF-8."
                ))
            })?
        }
    };
    if prompt.trim().is_empty() {
        return Err(Fault::usage(
            "there is no prompt. Give the task as an argument or on standard input.",
        ));
    }
    Ok(prompt)
}
