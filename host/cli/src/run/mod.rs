//! `checkrein run`.

mod args;
mod header;
mod local;

mod printer;

mod prompt;
mod remote;

use std::env;
use std::path::{Path, PathBuf};

use checkrein_agent::{
    Agent, Assignment, Governor, MissionStore, Run, RunError, RunObserver, RunOutcome, RunPlan,
    RunTimer, SandboxAccess,
};
use checkrein_config::{Access, AgentSettings, CommandError, Memory, StoreSettings, folders};
use checkrein_model::Digest;
use checkrein_runtime::Runtime;
use checkrein_sandbox::Isolation;
use checkrein_store::data_folder;
use printer::RunPrinter;
use serde_json::json;

use crate::exit::Exit;
pub use args::RunArgs;
use header::{Lines, sandbox_lines, show};

pub async fn run(args: RunArgs) -> Result<Exit, CommandError> {
    match args.server.named() {
        Some(_) => remote::run(args).await,
        None => local::run(args).await,
    }
}

fn assignment(
    args: &mut RunArgs,
    settings: &mut AgentSettings,
    store: &StoreSettings,
) -> Result<Assignment, CommandError> {
    let (given, options) = (args.prompt.take(), std::mem::take(&mut args.looping).into());
    let missions = || MissionStore::open(args.server.data_dir.clone(), store);
    Assignment::new(|| prompt::read(given), args.dir.as_deref(), &options, settings, missions)
}

/// Lays the command line over the settings, and loads their agent.
async fn agent(
    args: &RunArgs,
    mut settings: AgentSettings,
    runtime: &Runtime,
    adapters: &[PathBuf],
) -> Result<(Agent, AgentSettings), CommandError> {
    if args.write {
        settings.sandbox.workspace = Some(Access::ReadWrite);
    }
    settings.sandbox.weakest = args.weakest_sandbox.or(settings.sandbox.weakest);
    Ok((Agent::load(runtime, settings.agent(), adapters).await.map_err(command_error)?, settings))
}

/// A run that lacks only its session.
struct PreparedRun {
    run: Run,
    agent: String,
    workspace: PathBuf,
    /// What the header says of its loop.
    looping: Lines,
    loop_id: Option<String>,
    mission: Option<String>,
}

/// Shows a run's sandbox and rounds.
struct HeaderPrinter<'a>(&'a Path);

impl RunObserver for HeaderPrinter<'_> {
    fn sandbox_ready(&self, access: &SandboxAccess, isolation: &Isolation) {
        show(&sandbox_lines(self.0, access, isolation));
    }

    fn note(&self, text: &str) {
        show(&vec![("loop", text.into())]);
    }
}

impl PreparedRun {
    async fn new(
        args: &RunArgs,
        agent: Agent,
        settings: AgentSettings,
        assignment: Assignment,
        protected: Vec<PathBuf>,
    ) -> Result<Self, CommandError> {
        let (name, looping) =
            (agent.name().to_owned(), header::loop_lines(&assignment, &agent, &settings));
        let Assignment { prompt, workspace, run_loop, mission } = assignment;
        let loop_id = Some(run_loop.id.clone()).filter(|id| !id.is_empty());
        let mission_id = mission.as_ref().map(|(mission, _)| mission.id.clone());
        let server = args.server.clone();
        let memory = (settings.memory == Some(Memory::Files)).then(|| {
            let name = Digest::of(workspace.as_os_str().as_encoded_bytes()).hex();
            data_folder::private(
                &data_folder::folder(server.data_dir.clone())?.join("memory").join(&name[..16]),
            )
        });
        let hidden = [server.data_dir, server.token_file, folders::data(), folders::cache()];
        let plan = RunPlan {
            agent,
            settings,
            prompt,
            workspace: workspace.clone(),
            hidden: hidden.into_iter().flatten().collect(),
            protected,
            helper: env::current_exe()?,
            run_loop,
            mission,
            memory: memory.transpose()?,
        };
        let run = Run::prepare(plan).await.map_err(command_error)?;
        Ok(Self { run, agent: name, workspace, looping, loop_id, mission: mission_id })
    }

    async fn execute(
        mut self,
        opening: &Lines,
        governor: &dyn Governor,
        timer: &RunTimer,
        printer: &RunPrinter,
        interrupt: impl Future,
    ) -> Result<Exit, CommandError> {
        let launch = match self.run.dry_run(governor.route()).await {
            Ok(launch) => launch.unwrap_or_default(),
            Err(error) => {
                // A failure to end the session is ignored, so that the original error is reported.
                _ = governor.end().await;
                return Err(CommandError::usage(error));
            }
        };
        show(opening);
        show(&self.looping);
        show(&launch.warnings.into_iter().map(|warning| ("warning", warning)).collect());
        let manifest = json!(launch.manifest);
        tracing::debug!("manifest: {manifest}");
        let mut interrupted = false;
        let interrupt = async {
            interrupt.await;
            interrupted = true;
        };
        let report =
            self.run.execute(governor, timer, &HeaderPrinter(&self.workspace), interrupt).await;
        let more = json!({
            "waited_seconds": timer.waited().as_secs_f64(),
            "manifest": manifest,
            "loop": self.loop_id,
            "mission": self.mission,
        });
        printer.print_result(&report, more)?;
        if let Some(id) = self.mission.filter(|_| report.outcome != RunOutcome::Completed) {
            let raised = if report.outcome == RunOutcome::Stopped {
                ", once that limit is raised"
            } else {
                ""
            };
            show(&vec![(
                "resume",
                format!("with the same options, no prompt, and --resume {id}{raised}"),
            )]);
        }
        Ok(match report.outcome {
            _ if interrupted => Exit::Interrupted,
            RunOutcome::Completed => Exit::Completed,
            RunOutcome::Failed => Exit::Failed,
            RunOutcome::Stopped => Exit::Stopped,
            RunOutcome::TimedOut => Exit::TimedOut,
        })
    }
}

fn command_error(error: RunError) -> CommandError {
    match error {
        RunError::UnknownAgent { .. }
        | RunError::BadAdapter { .. }
        | RunError::MissingProgram { .. }
        | RunError::WritePath(_) => CommandError::usage(error),
        other => other.into(),
    }
}
