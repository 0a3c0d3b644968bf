//! `checkrein run`.

mod header;
mod local;
pub mod model;
mod narrator;
mod remote;

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::{env, io};

use checkrein_agent::{Agent, Clock, Governor, Outcome, Run, RunError, RunPlan};
use checkrein_model::config::{Access, AgentSettings};
use checkrein_runtime::Runtime;

use crate::args::RunArgs;
use crate::exit::{Exit, Fault};
use crate::folders;
use header::{Lines, confinement, show};
use narrator::Narrator;

const MAX_PROMPT_BYTES: u64 = 8 << 20;

pub async fn run(args: RunArgs) -> Result<Exit, Fault> {
    match args.server.named() {
        Some(_) => remote::run(args).await,
        None => local::run(args).await,
    }
}

/// Lays the command line over the settings, and loads their agent.
async fn agent(
    args: &RunArgs,
    mut settings: AgentSettings,
    runtime: &Runtime,
    adapters: &[PathBuf],
) -> Result<(Agent, AgentSettings), Fault> {
    if args.write {
        settings.sandbox.workspace = Some(Access::ReadWrite);
    }
    Ok((Agent::load(runtime, settings.agent(), adapters).await.map_err(fault)?, settings))
}

/// A run that lacks only its session.
struct Ready {
    run: Run,
    agent: String,
    workspace: PathBuf,
}

impl Ready {
    async fn new(
        args: &mut RunArgs,
        agent: Agent,
        settings: AgentSettings,
        protected: Vec<PathBuf>,
    ) -> Result<Self, Fault> {
        let name = agent.name().to_owned();
        let workspace = workspace(args.dir.as_deref().unwrap_or(Path::new(".")))?;
        let server = args.server.clone();
        let hidden = [server.data_dir, server.token_file, folders::data(), folders::cache()];
        let plan = RunPlan {
            agent,
            settings,
            prompt: prompt(args.prompt.take())?,
            workspace: workspace.clone(),
            hidden: hidden.into_iter().flatten().collect(),
            protected,
            helper: env::current_exe()?,
        };
        Ok(Self { run: Run::prepare(plan).await.map_err(fault)?, agent: name, workspace })
    }

    async fn perform(
        mut self,
        opening: &Lines,
        governor: &dyn Governor,
        clock: &Clock,
        narrator: &Narrator,
        interrupt: impl Future,
    ) -> Result<Exit, Fault> {
        let launch = match self.run.rehearse(governor.route()).await {
            Ok(launch) => launch.unwrap_or_default(),
            Err(error) => {
                // The first fault is the one to tell of.
                _ = governor.end().await;
                return Err(Fault::usage(error));
            }
        };
        show(opening);
        show(&launch.warnings.into_iter().map(|warning| ("warning", warning)).collect());
        let manifest = serde_json::json!(launch.manifest);
        tracing::debug!("manifest: {manifest}");
        let mut interrupted = false;
        let interrupt = async {
            interrupt.await;
            interrupted = true;
        };
        let announce =
            |terms: &_, isolation: &_| show(&confinement(&self.workspace, terms, isolation));
        let report = self.run.execute(governor, clock, announce, interrupt).await;
        narrator.conclude(&report, &manifest)?;
        Ok(match report.outcome {
            _ if interrupted => Exit::Interrupted,
            Outcome::Completed => Exit::Completed,
            Outcome::Failed => Exit::Failed,
            Outcome::Stopped => Exit::Stopped,
            Outcome::TimedOut => Exit::TimedOut,
        })
    }
}

fn fault(error: RunError) -> Fault {
    match error {
        RunError::UnknownAgent { .. }
        | RunError::BadAdapter { .. }
        | RunError::MissingProgram { .. }
        | RunError::WritePath(_) => Fault::usage(error),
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
