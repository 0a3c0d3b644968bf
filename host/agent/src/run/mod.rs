//! A run from its plan to its report.

mod ending;
mod stage;
mod task;
mod terms;
mod worker;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use checkrein_engine::{Engine, Overseer, Session, SessionSpec};
use checkrein_gateway::{Gateway, Route, Tenant};
use checkrein_model::config::AgentSettings;
use checkrein_model::{Account, Objection, SessionId, Usage};
use checkrein_sandbox::Isolation;
use serde::Serialize;

pub use ending::Ending;
use stage::Staging;
use task::Task;
pub use terms::Terms;

use crate::clock::Clock;
use crate::{Agent, RunError};

/// How long an agent has to end by itself once a policy has stopped it.
const STOP_GRACE: Duration = Duration::from_secs(5);

/// How long a reply that the agent has walked away from gets to report its cost.
const DRAIN_PATIENCE: Duration = Duration::from_secs(2);

/// All that a run needs.
pub struct RunPlan {
    /// The agent.
    pub agent: Agent,
    /// Its settings, with every layer applied.
    pub settings: AgentSettings,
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
    /// The files that govern the run, which the agent must not change.
    pub protected: Vec<PathBuf>,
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
    timeout: Duration,
    task: Task,
}

impl Run {
    /// Finds the agent's program and opens the session. Nothing is sent or started yet.
    pub async fn prepare(
        plan: RunPlan,
        engine: &Arc<Engine>,
        gateway: &Arc<Gateway>,
        overseer: Arc<dyn Overseer>,
    ) -> Result<Self, RunError> {
        let RunPlan {
            agent: Agent { name, cli },
            settings,
            route,
            prompt,
            workspace,
            hidden,
            protected,
            helper,
            ..
        } = plan;
        let program =
            cli.as_ref().map(|cli| cli.find_program(settings.command.as_deref())).transpose()?;
        let clock = Clock::new(overseer);
        let spec = SessionSpec {
            user: plan.user,
            agent: Some(name.clone()),
            workspace: Some(workspace.to_string_lossy().into_owned()),
            ..SessionSpec::default()
        };
        let session = engine.open(spec, clock.clone()).await?;
        let tenant = gateway.admit(Arc::clone(&session), route.clone());
        let terms = Terms::configured(&settings.sandbox, &workspace);
        let staging = Staging {
            cli: cli.zip(program),
            gateway: Arc::clone(gateway),
            route,
            workspace,
            hidden,
            protected,
            helper,
        };
        Ok(Self {
            session,
            tenant,
            clock,
            timeout: settings.timeout(),
            task: Task { agent: name, prompt, terms, staging },
        })
    }

    /// Runs the agent until it ends, its time is up or `interrupt` comes. No process of it is left.
    /// `announce` hears what the sandbox allows and enforces, just before the agent starts.
    pub async fn execute(
        self,
        announce: impl FnOnce(&Terms, &Isolation),
        interrupt: impl Future,
    ) -> Result<Report, RunError> {
        let Self { session, tenant, clock, timeout, task } = self;
        let ending = Ending::default();
        let cut_short = async {
            tokio::select! {
                () = clock.run_for(timeout) => {
                    let failing = tenant.standing().failure.map(|failure| format!(", after this failure: {failure}"));
                    let seconds = timeout.as_secs();
                    (Outcome::TimedOut, format!("the run passed agent.timeout_seconds ({seconds}){}", failing.unwrap_or_default()))
                }
                objection = stop_ignored(&tenant, &clock) => (Outcome::Stopped, objection.to_string()),
                _ = interrupt => (Outcome::Failed, "interrupted".to_owned()),
            }
        };
        let mut work = pin!(task.work(&tenant, announce, &ending));
        let end = tokio::select! {
            end = &mut work => end,
            (outcome, reason) = cut_short => {
                ending.come(outcome, reason);
                work.await
            }
        };
        tenant.drain(DRAIN_PATIENCE).await;

        let end = ending
            .cause()
            .or(end.unwrap_or_else(|error| Some((Outcome::Failed, error.to_string()))));
        let (outcome, reason) = end.unzip();
        Ok(Report {
            session: session.id().clone(),
            outcome: outcome.unwrap_or(Outcome::Completed),
            reason,
            answer: tenant.standing().answer,
            usage: session.spent(Account::Subtree).await?,
        })
    }
}

/// Returns once a policy's stop has stood for the whole grace. A refused side request is soon
/// followed by one that is admitted, and that does not end the run.
async fn stop_ignored(tenant: &Tenant, clock: &Clock) -> Objection {
    loop {
        tenant.until_stopped_is(true).await;
        tokio::select! {
            () = clock.run_for(STOP_GRACE) => {}
            () = tenant.until_stopped_is(false) => continue,
        }
        if let Some(objection) = tenant.standing().stop {
            return objection;
        }
    }
}
