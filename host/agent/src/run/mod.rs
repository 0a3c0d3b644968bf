//! A run from its plan to its report.

mod ending;
mod worker;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use checkrein_engine::{Engine, Overseer, Policies, Session, SessionSpec};
use checkrein_gateway::{Gateway, Route, Tenant};
use checkrein_model::config::{Access, AgentSettings};
use checkrein_model::{Account, SessionId, ToolMap, Usage};
use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::{Isolation, Sandbox, Spec};
use serde::Serialize;
use tokio::net::UnixListener;
use tokio::task::JoinSet;

pub use ending::Ending;
use worker::{CliWorker, Worker};

use crate::builtin::Builtin;
use crate::clock::Clock;
use crate::{Agent, RunError};

/// How many turns policies may ask for.
const MAX_TURNS: usize = 100;

/// How long a reply that the agent has walked away from gets to be charged.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);

/// All that a run needs.
pub struct RunPlan {
    /// The agent.
    pub agent: Agent,
    /// Its settings, with every layer applied.
    pub settings: AgentSettings,
    /// The agent level, attached from those settings.
    pub policies: Policies,
    /// The model.
    pub route: Route,
    /// The task.
    pub prompt: String,
    /// Whose run it is.
    pub user: String,
    /// The folder to work in, with no links in its path.
    pub workspace: PathBuf,
    /// The host's own folders, which the agent must not see.
    pub hidden: Vec<PathBuf>,
    /// The program that starts commands inside the sandbox.
    pub helper: PathBuf,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The agent finished.
    Completed,
    /// The agent, the provider or the host failed, or the run was interrupted.
    Failed,
    /// A policy or a limit ended it.
    Stopped,
    /// It ran out of time.
    TimedOut,
}

/// What a run came to.
#[derive(Debug)]
pub struct Report {
    /// Its session.
    pub session: SessionId,
    /// How it ended.
    pub outcome: Outcome,
    /// Why, unless it completed.
    pub reason: Option<String>,
    /// The model's last answer.
    pub answer: Option<String>,
    /// What it used.
    pub usage: Usage,
}

/// A run that is ready to start.
pub struct Run {
    session: Arc<Session>,
    tenant: Arc<Tenant>,
    clock: Arc<Clock>,
    worker: Worker,
    prompt: String,
    timeout: Duration,
    sandbox: Box<dyn Sandbox>,
    /// Serves the gateway's socket until it is dropped.
    _listener: JoinSet<std::io::Result<()>>,
}

impl Run {
    /// Makes the sandbox and opens the session. Nothing has been sent or started yet.
    pub async fn prepare(
        plan: RunPlan,
        engine: &Arc<Engine>,
        gateway: &Arc<Gateway>,
        overseer: Arc<dyn Overseer>,
    ) -> Result<Self, RunError> {
        let RunPlan { agent: Agent { name, cli }, settings, route, prompt, .. } = plan;
        let program =
            cli.as_ref().map(|cli| cli.find_program(settings.command.as_deref())).transpose()?;
        let workspace = plan.workspace.to_string_lossy().into_owned();
        let sandbox = checkrein_sandbox::native(Spec {
            workspace: plan.workspace,
            writable: settings.sandbox.workspace == Some(Access::ReadWrite),
            program: program.clone(),
            read_paths: settings.sandbox.read_paths.clone().unwrap_or_default(),
            hidden: plan.hidden,
            gateway: cli.is_some(),
            helper: plan.helper,
        })
        .await?;

        let (mut listener, mut tools, mut cli_worker) = (JoinSet::new(), ToolMap::default(), None);
        if let Some((agent, program)) = cli.zip(program) {
            let run = ResolvedRun {
                prompt: prompt.clone(),
                model: route.model.clone(),
                context_window: route.facts.context_window,
                max_output_tokens: route.facts.max_output_tokens,
                wire: route.wire,
                gateway_url: sandbox.gateway_url(),
                home: sandbox.home().to_string_lossy().into_owned(),
                workspace: workspace.clone(),
            };
            tools = agent.render(run.clone()).await?.tools;
            listener.spawn(
                axum::serve(UnixListener::bind(sandbox.gateway_socket())?, gateway.router())
                    .into_future(),
            );
            cli_worker = Some(Worker::Cli(CliWorker { agent, program, run, task: None }.into()));
        }

        let clock = Clock::new(overseer);
        let spec = SessionSpec {
            user: plan.user,
            agent: Some(name),
            workspace: Some(workspace.clone()),
            tools,
            agent_policies: plan.policies,
            ..SessionSpec::for_agent(&settings)
        };
        let session = engine.open(spec, clock.clone()).await?;
        let tenant = gateway.admit(Arc::clone(&session), route.clone());
        let worker = cli_worker.unwrap_or_else(|| {
            Worker::Builtin(Builtin::new(
                gateway.router(),
                tenant.token().clone(),
                &route,
                &workspace,
            ))
        });
        Ok(Self {
            session,
            tenant,
            clock,
            worker,
            prompt,
            timeout: settings.timeout(),
            sandbox,
            _listener: listener,
        })
    }

    /// What the sandbox enforces.
    pub fn isolation(&self) -> &Isolation {
        self.sandbox.isolation()
    }

    /// Runs the agent until it ends, its time is up or `interrupt` comes. No process of it is left.
    pub async fn execute(mut self, interrupt: impl Future) -> Result<Report, RunError> {
        let (ending, clock, timeout) = (Ending::default(), Arc::clone(&self.clock), self.timeout);
        let cut_short = async {
            tokio::select! {
                () = clock.run_for(timeout) => {
                    (Outcome::TimedOut, format!("the run passed agent.timeout_seconds ({})", timeout.as_secs()))
                }
                _ = interrupt => (Outcome::Failed, "interrupted".to_owned()),
            }
        };
        let end = {
            let mut turns = pin!(self.turns(&ending));
            tokio::select! {
                end = &mut turns => end,
                (outcome, reason) = cut_short => {
                    ending.come(outcome, reason);
                    turns.await
                }
            }
        };
        _ = tokio::time::timeout(DRAIN_LIMIT, self.tenant.drain()).await;

        let end = ending
            .cause()
            .or(end.unwrap_or_else(|error| Some((Outcome::Failed, error.to_string()))));
        let (outcome, reason) = end.unzip();
        Ok(Report {
            session: self.session.id().clone(),
            outcome: outcome.unwrap_or(Outcome::Completed),
            reason,
            answer: self.tenant.standing().answer,
            usage: self.session.spent(Account::Subtree).await?,
        })
    }

    /// Takes turns until the work is complete, which gives none, or something else ends it.
    async fn turns(&mut self, ending: &Ending) -> Result<Option<(Outcome, String)>, RunError> {
        let judged = tokio::select! {
            judged = self.tenant.prompt(&self.prompt) => judged,
            () = ending.wait() => return Ok(None),
        };
        let mut prompt = match judged {
            Ok(prompt) => prompt,
            Err(objection) => return Ok(Some((Outcome::Stopped, objection.to_string()))),
        };
        for _ in 0..MAX_TURNS {
            let turn = self.worker.turn(&prompt, &self.tenant, &*self.sandbox, ending).await?;
            // Exit codes say little: some agents exit 0 after a refusal. The gateway knows.
            let standing = self.tenant.standing();
            if let Some(objection) = standing.stop {
                return Ok(Some((Outcome::Stopped, objection.to_string())));
            }
            if let Some(failure) = standing.failure.or(turn.err()) {
                return Ok(Some((Outcome::Failed, failure)));
            }
            match self.tenant.take_another_turn() {
                Some(next) if !ending.has_come() => prompt = next,
                _ => return Ok(None),
            }
        }
        Ok(Some((Outcome::Stopped, format!("policies asked for more than {MAX_TURNS} turns"))))
    }
}
