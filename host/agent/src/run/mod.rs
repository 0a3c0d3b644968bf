//! A run from its plan to its report.

mod credentials;
mod sessions;
mod task;

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::{AgentSettings, Loop, SandboxKind};
use checkrein_gateway::Route;
use checkrein_model::{Objection, SessionId, Usage};
use checkrein_runtime::{Launch, ResolvedRun};

use crate::adapter::{Features, SavedLogin, check_login, sample_run};
use crate::agent::NATIVE_LLM;
use crate::cancellation::Cancellation;
use crate::files::FileGuard;
use crate::governor::Governor;
use crate::loops::{RunObserver, RunTotals};
use crate::mission::{Mission, MissionFile};
use crate::outcome::{EarlyEnd, RunOutcome};
use crate::project::LastRun;
use crate::sandbox::{BackendChoice, SandboxAccess, SandboxFactory};
use crate::session_chain::SessionChain;
use crate::{
    Agent, ChangedFiles, Interactive, Project, RunError, RunTimer, ServerDefinition, builtin,
};
use task::Task;

/// How long an agent has to end by itself once a policy has stopped it.
const STOP_GRACE: Duration = Duration::from_secs(5);

const LAST_CHANGES_GRACE: Duration = Duration::from_secs(2);

/// All that a run needs.
pub struct RunPlan {
    /// The agent.
    pub agent: Agent,
    /// Its settings, with every layer applied.
    pub settings: AgentSettings,
    /// The task.
    pub prompt: String,
    /// The folder to work in, with no links in its path.
    pub workspace: PathBuf,
    /// The host's own files and folders, which the agent must not see.
    pub hidden: Vec<PathBuf>,
    /// The files that govern the run, which the agent must not change.
    pub protected: Vec<PathBuf>,
    /// The program that starts commands inside the sandbox.
    pub helper: PathBuf,
    /// The loop. Its gates must be among the session's policies.
    pub run_loop: Loop,
    /// The record, if the loop is a mission, and where it is kept.
    pub mission: Option<(Mission, MissionFile)>,
    /// The folder of the agent's notes, with no links in its path.
    pub memory: Option<PathBuf>,
    /// What lasts between runs, if there is anywhere to keep it.
    pub project: Option<Project>,
    /// Whether to go on with the last conversation.
    pub continuing: bool,
    /// How a person uses the agent, if one does. There is then no prompt, and no loop.
    pub interactive: Option<Interactive>,
    /// The MCP servers to serve to it.
    pub mcp_servers: Vec<ServerDefinition>,
}

/// The result of a run.
#[derive(Debug)]
pub struct Report {
    /// Its session.
    pub session: SessionId,
    /// How it ended.
    pub outcome: RunOutcome,
    /// Why. A run that completed has a reason only if its work was checked.
    pub reason: Option<String>,
    /// The model's last answer.
    pub answer: Option<String>,
    /// The tokens and money that it used, unless the store or the server could not be reached.
    pub usage: Option<Usage>,
    /// How many turns the worker began, those of a mission's earlier runs included.
    pub rounds: u32,
    /// How an agent that a person used has exited.
    pub exit_status: Option<i32>,
    /// What its session has changed, if checkpoints were taken.
    pub changed: Option<ChangedFiles>,
}

/// A run that is ready to start.
pub struct Run {
    timeout: Option<Duration>,
    task: Task,
    project: Option<Project>,
    /// The sessions to open again.
    earlier: Option<SessionChain>,
    warnings: Vec<String>,
}

impl Run {
    /// Chooses the back end, and finds the agent's program. The agent is not started yet.
    pub async fn prepare(plan: RunPlan) -> Result<Self, RunError> {
        let RunPlan {
            mut agent,
            mut settings,
            prompt,
            workspace,
            mut hidden,
            protected,
            helper,
            run_loop,
            mission,
            memory,
            project,
            continuing,
            interactive,
            mcp_servers,
        } = plan;
        hidden.extend(agent.login().and_then(SavedLogin::path));
        let mut warnings = Vec::new();
        let is_plain = interactive.is_none() && run_loop.id.is_empty() && !continuing;
        let (backend, program) = match locate(&agent, &mut settings, &workspace).await {
            Err(cause) if is_plain && settings.fallback_to_native_llm == Some(true) => {
                warnings.push(format!(
                    "{NATIVE_LLM} answers with no tools, since {} cannot start: {cause}",
                    agent.name
                ));
                agent = Agent { name: NATIVE_LLM.into(), cli: None };
                locate(&agent, &mut settings, &workspace).await?
            }
            located => located?,
        };
        let Agent { name, cli } = agent;
        let mut cli = cli.map(|cli| cli.with(Features::new(&settings)));
        if let Some(Interactive { model_is_chosen, .. }) = &interactive {
            let program = cli.take().ok_or_else(|| RunError::NotInteractive(name.clone()))?;
            cli.insert(program.interactive()?).features_mut().set_model_is_chosen(*model_is_chosen);
        }
        let continued = project.as_ref().filter(|_| continuing);
        let (last_run, earlier) = match &interactive {
            Some(_) => (LastRun::default(), continued.and_then(|it| it.sessions_of(None))),
            None if continuing => {
                let last_run = continued
                    .and_then(Project::last_run)
                    .ok_or_else(|| RunError::NothingToContinue(name.clone()))?;
                let sessions = last_run.sessions.clone();
                (last_run, Some(sessions))
            }
            None => (
                LastRun::default(),
                mission.as_ref().and_then(|(mission, _)| mission.sessions.clone()),
            ),
        };
        settings.sandbox.network.never_asked =
            cli.iter().flat_map(|cli| cli.host_keys.own_hosts.clone()).collect();
        let credentials = credentials::read(&mut settings, cli.as_mut(), &mut warnings).await?;
        cli.iter_mut()
            .for_each(|cli| cli.features_mut().set_network(settings.sandbox.network.is_open()));
        let access = SandboxAccess::configured(&settings.sandbox, &workspace, &backend, memory)?;
        let timeout = (name != NATIVE_LLM && interactive.is_none()).then(|| settings.timeout());
        let sandboxes = SandboxFactory {
            backend,
            cli: cli.zip(program),
            workspace,
            hidden,
            protected,
            helper,
            tool_programs: builtin::programs(&settings).collect(),
            settings,
            credentials,
            first_hidden: Default::default(),
            checkpoints: project.as_ref().map(|it| it.checkpoints().into()),
            cache: project.as_ref().and_then(Project::cache).map(Into::into),
            conversations: project
                .as_ref()
                .filter(|_| interactive.is_some())
                .map(Project::conversations)
                .transpose()?,
            continuing: continuing && (interactive.is_some() || last_run.has_files()),
            last_run: last_run.into(),
        };
        let logins = project.as_ref().map(Project::logins);
        Ok(Self {
            warnings,
            timeout,
            project,
            earlier,
            task: Task {
                interactive,
                agent: name,
                prompt,
                access,
                sandboxes,
                manifest: None,
                run_loop,
                mission,
                mcp_servers,
                logins,
            },
        })
    }

    /// The name of the agent that will run.
    pub fn agent(&self) -> &str {
        &self.task.agent
    }

    /// What the user should know of settings that the run cannot use.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Asks the adapter, if there is one, how it would start the agent. That gives the manifest
    /// and the warnings, and finds what it would refuse, before anything starts.
    pub async fn dry_run(&mut self, route: &Route) -> Result<Option<Launch>, RunError> {
        check_login(self.task.sandboxes.cli.as_ref().map(|(cli, _)| cli), route)?;
        let Some((cli, _)) = &mut self.task.sandboxes.cli else { return Ok(None) };
        cli.features_mut().set_subscription(route.facts.is_covered);
        if route.is_translated() {
            // The agent's own choice would be a model of another vendor's.
            cli.features_mut().set_model_is_chosen(true);
        }
        let run = ResolvedRun { prompt: self.task.prompt.clone(), ..sample_run(route) };
        let mut sample = cli.clone();
        let own = self.task.access.permits.then_some(checkrein_model::mcp::OWN_SERVER);
        let names = self.task.mcp_servers.iter().map(|server| server.name.as_str()).chain(own);
        sample.features_mut().set_mcp_servers(names, &run.gateway_url, "TOKEN");
        let launch = sample.render(run).await?;
        self.task.manifest = Some(serde_json::json!(launch.manifest));
        Ok(Some(launch))
    }

    /// Runs the agent until it ends, its time on `timer` is up or `interrupt` comes, and then ends
    /// the session. No process of it is left.
    pub async fn execute(
        self,
        governor: Arc<dyn Governor>,
        timer: &RunTimer,
        observer: &dyn RunObserver,
        interrupt: impl Future,
    ) -> Report {
        let Self { timeout, mut task, project, .. } = self;
        let (files, governor) = (FileGuard::new(Arc::clone(&governor)), &*governor);
        // A person may well want to read on, or to leave in their own time.
        let ends_when_stopped = task.interactive.is_none();
        let (cancellation, failed) =
            (Cancellation::default(), |error: RunError| (RunOutcome::Failed, error.to_string()));
        let cut_short = async {
            tokio::select! {
                reason = time_up(governor, timer, timeout) => (RunOutcome::TimedOut, reason),
                stop = stop_ignored(governor, timer), if ends_when_stopped => {
                    stop.map_or_else(failed, |objection| (RunOutcome::Stopped, objection.to_string()))
                }
                error = governor.until_lost() => failed(error),
                never = files.keep_watch() => match never {},
                _ = interrupt => (RunOutcome::Failed, "interrupted".to_owned()),
            }
        };
        let mut totals = RunTotals::default();
        let end = {
            let mut work = pin!(task.work(governor, &files, observer, &cancellation, &mut totals));
            tokio::select! {
                end = &mut work => end,
                (outcome, reason) = cut_short => {
                    cancellation.cancel(outcome, reason);
                    work.await
                }
            }
        };
        let (mut end, evidence) = match (cancellation.cause(), end) {
            (None, Ok(evidence)) => (None, evidence),
            (None, Err(EarlyEnd::Ended(outcome, reason))) => (Some((outcome, reason)), None),
            (cause, _) => (cause.or(Some((RunOutcome::Failed, "interrupted".into()))), None),
        };

        let changed = finish_files(&files, cancellation.is_cancelled()).await;
        let changed = changed.map_err(|error| _ = end.get_or_insert(failed(error))).ok().flatten();
        let settled = governor.settle().await.map_err(|error| _ = end.get_or_insert(failed(error)));
        if let (Err(error), Ok(_)) = (governor.end().await, &settled) {
            tracing::warn!("the session is still open: {:?}", error.to_string());
        }
        let ((outcome, reason), (answer, usage)) = (end.unzip(), settled.ok().unzip());
        let answer = totals.answer.or(answer.flatten());
        if let Some(project) = project.filter(|_| {
            task.interactive.is_none()
                && (answer.is_some() || usage.is_some_and(|it| it.tokens.output > 0))
        }) {
            task.save(&project, governor, answer.as_deref().unwrap_or_default());
        }
        Report {
            exit_status: totals.exit_status,
            changed,
            session: governor.session(),
            outcome: outcome.unwrap_or(RunOutcome::Completed),
            reason: reason.or(evidence),
            answer,
            usage,
            rounds: totals.rounds,
        }
    }
}

/// A run that was cut short gets only a moment for its last changes, since nobody may be there to answer a question.
/// The next run judges what is left.
async fn finish_files(
    files: &FileGuard,
    is_cut_short: bool,
) -> Result<Option<ChangedFiles>, RunError> {
    if is_cut_short {
        _ = tokio::time::timeout(LAST_CHANGES_GRACE, files.end_turn()).await;
    }
    tokio::time::timeout(LAST_CHANGES_GRACE, files.finish()).await.unwrap_or(Ok(None))
}

/// Returns once the run has had its time, with the reason to give.
async fn time_up(governor: &dyn Governor, timer: &RunTimer, timeout: Option<Duration>) -> String {
    let Some(timeout) = timeout else { return std::future::pending().await };
    timer.run_for(timeout).await;
    let failure = governor.run_status().await.ok().and_then(|run_status| run_status.failure);
    let failing = failure.map(|failure| format!(", after this failure: {failure}"));
    let seconds = timeout.as_secs();
    format!("the run passed agent.timeout_seconds ({seconds}){}", failing.unwrap_or_default())
}

/// Returns once a policy's stop has been in force for all of `STOP_GRACE`. A stop that is lifted sooner
/// does not end the run: that happens when a side request is refused and the next request is admitted.
async fn stop_ignored(governor: &dyn Governor, timer: &RunTimer) -> Result<Objection, RunError> {
    loop {
        governor.wait_for_stop_state(true).await?;
        tokio::select! {
            () = timer.run_for(STOP_GRACE) => {}
            lifted = governor.wait_for_stop_state(false) => {
                lifted?;
                continue;
            }
        }
        if let Some(objection) = governor.run_status().await?.stop {
            return Ok(objection);
        }
    }
}

/// The back end for an agent's sandbox, and its program there.
async fn locate(
    agent: &Agent,
    settings: &mut AgentSettings,
    workspace: &Path,
) -> Result<(BackendChoice, Option<PathBuf>), RunError> {
    if agent.name == NATIVE_LLM {
        // It makes no sandbox, so it needs no engine.
        settings.sandbox.kind = Some(SandboxKind::Native);
    }
    let backend = BackendChoice::choose(&settings.sandbox, workspace).await?;
    let program = match backend.image {
        // The image is searched as the sandbox is made.
        Some(_) => agent.program(settings.command.as_deref()).map(PathBuf::from),
        None => agent.find_program(settings.command.as_deref())?,
    };
    Ok((backend, program))
}
