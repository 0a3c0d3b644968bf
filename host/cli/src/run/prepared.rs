//! A run from when its settings are known until its result is printed, whatever governs it.

use std::env;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use checkrein_agent::{
    Agent, Assignment, FoundServers, Governors, Interactive, NATIVE_LLM, Project, Run, RunObserver,
    RunOutcome, RunPlan, RunTimer, SandboxAccess,
};
use checkrein_config::{AgentSettings, CommandError, Memory, Preset, StoreSettings, folders};
use checkrein_model::Digest;
use checkrein_sandbox::Isolation;
use checkrein_store::data_folder;
use checkrein_terminal::{Terminal, held_log};
use serde_json::json;

use super::header::{self, Lines, sandbox_lines, show};
use super::printer::RunPrinter;
use super::{RunArgs, command_error, mcp_question};
use crate::exit::Exit;
use crate::signals::interrupt;

/// A run that lacks only its session.
pub struct PreparedRun {
    run: Run,
    pub agent: String,
    pub workspace: PathBuf,
    /// What the header says of its loop, its MCP servers and its credentials.
    lines: Lines,
    pub loop_id: Option<String>,
    mission: Option<String>,
    pub printer: Arc<RunPrinter>,
    /// Whether the agent may use another model than the run's, by its own settings.
    has_own_model: bool,
    /// What `diff` and `undo` need to find this run. None if the result is JSON.
    undo_options: Option<String>,
}

/// Shows a run's sandbox and rounds.
struct HeaderPrinter<'a>(&'a Path, &'a RunPrinter);

impl RunObserver for HeaderPrinter<'_> {
    fn sandbox_ready(&self, access: &SandboxAccess, isolation: &Isolation, left_out: &[PathBuf]) {
        if let Some(screen) = &self.1.screen {
            show(&vec![(
                "questions",
                format!("carry the code {}, which the agent cannot learn", screen.terminal.mark()),
            )]);
        }
        show(&sandbox_lines(self.0, access, isolation, left_out));
        if self.1.screen.is_some() {
            held_log::hold();
        }
    }

    fn note(&self, text: &str) {
        show(&vec![("loop", text.into())]);
    }
}

impl PreparedRun {
    pub async fn new(
        args: &RunArgs,
        agent: Agent,
        settings: AgentSettings,
        assignment: Assignment,
        mut protected: Vec<PathBuf>,
        (store, credential_files): (&StoreSettings, Vec<PathBuf>),
        model_is_chosen: bool,
    ) -> Result<Self, CommandError> {
        let (name, mut lines) =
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
        // Only a run that goes on from another cannot do without the data folder.
        let project = match Project::open(server.data_dir.clone(), store, &workspace, &name) {
            Err(fault) if args.continuing => return Err(fault),
            opened => opened.ok(),
        };
        let own_servers =
            args.interactive.as_ref().map_or(&[][..], |_| std::slice::from_ref(&agent));
        let data = data_folder::folder(server.data_dir.clone()).ok();
        let mut found = FoundServers::find(&settings, own_servers, &workspace, data.as_deref());
        if name == NATIVE_LLM {
            found = FoundServers::default();
        } else if !args.json {
            mcp_question::ask_about(&mut found).await?;
        }
        let screen =
            args.interactive.as_ref().map(|_| Terminal::open()).transpose().map_err(|error| {
                CommandError::usage(format!("the terminal cannot be opened: {error}."))
            })?;
        let interactive = screen
            .clone()
            .zip(args.interactive.clone())
            .map(|(terminal, args)| Interactive { terminal, args, model_is_chosen });
        let has_own_model = screen.is_some() && !model_is_chosen && agent.login().is_some();
        let printer = Arc::new(RunPrinter::new(args.json, screen));
        protected.extend(folders::config_to_protect(&workspace));
        let hidden = [server.data_dir, server.token_file, folders::data(), folders::cache()];
        let plan = RunPlan {
            agent,
            settings,
            prompt,
            workspace: workspace.clone(),
            hidden: hidden.into_iter().flatten().chain(credential_files).collect(),
            protected,
            helper: env::current_exe()?,
            run_loop,
            mission,
            memory: memory.transpose()?,
            project,
            continuing: args.continuing,
            interactive,
            mcp_servers: found.ready(),
        };
        let names = Vec::from_iter(plan.mcp_servers.iter().map(|server| server.name.as_str()));
        lines.extend((!names.is_empty()).then(|| ("mcp", names.join(", "))));
        let run = Run::prepare(plan).await.map_err(command_error)?;
        lines.extend(
            found.warnings().iter().chain(run.warnings()).map(|it| ("warning", it.clone())),
        );
        Ok(Self {
            agent: run.agent().into(),
            run,
            workspace,
            lines,
            loop_id,
            mission: mission_id,
            printer,
            has_own_model,
            undo_options: (!args.json).then(|| header::undo_options(args)),
        })
    }

    /// Opens the session, and runs the agent in it. `more` gives further lines for the header.
    pub async fn execute(
        mut self,
        governors: impl Governors + 'static,
        preset: Option<Preset>,
        more: impl FnOnce(&[String]) -> Lines,
        timer: &RunTimer,
    ) -> Result<Exit, CommandError> {
        let mut interrupt = pin!(interrupt()?);
        let (governor, warning) = tokio::select! {
            opened = self.run.open(Arc::new(governors)) => opened?,
            () = &mut interrupt => return Ok(Exit::Interrupted),
        };
        let printer = &*self.printer;
        let launch = match self.run.dry_run(governor.route()).await {
            Ok(launch) => launch.unwrap_or_default(),
            Err(error) => {
                // A failure to end the session is ignored, so that the original error is reported.
                _ = governor.end().await;
                return Err(CommandError::usage(error));
            }
        };
        show(&header::opening(
            &self.agent,
            governor.route(),
            self.has_own_model,
            preset,
            &governor.policies(),
        ));
        show(&more(&governor.policies()));
        show(&self.lines);
        show(
            &launch
                .warnings
                .into_iter()
                .chain(warning)
                .map(|warning| ("warning", warning))
                .collect(),
        );
        let manifest = json!(launch.manifest);
        tracing::debug!("manifest: {manifest}");
        let mut interrupted = false;
        let interrupt = async {
            interrupt.await;
            interrupted = true;
        };
        let report = self
            .run
            .execute(governor, timer, &HeaderPrinter(&self.workspace, printer), interrupt)
            .await;
        if let Some(screen) = &printer.screen {
            screen.terminal.close().await;
            held_log::release();
        }
        let more = json!({
            "waited_seconds": timer.waited().as_secs_f64(),
            "manifest": manifest,
            "loop": self.loop_id,
            "mission": self.mission,
            "changed": report.changed,
        });
        printer.print_result(&report, more)?;
        if let Some((changed, options)) = report.changed.as_ref().zip(self.undo_options) {
            show(&header::changed_lines(&self.workspace, changed, &options));
        }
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
            RunOutcome::Completed => {
                report.exit_status.map_or(Exit::Completed, |it| Exit::AsAgent(it as u8))
            }
            RunOutcome::Failed => Exit::Failed,
            RunOutcome::Stopped => Exit::Stopped,
            RunOutcome::TimedOut => Exit::TimedOut,
        })
    }
}
