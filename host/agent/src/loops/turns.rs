//! What a loop works with: agents in their sandboxes, their turns, and the test command.

use std::path::PathBuf;
use std::time::Duration;

use checkrein_config::Loop;
use checkrein_model::{TurnEnd, TurnStart};
use checkrein_sandbox::Isolation;

use crate::context::RunContext;
use crate::governor::Governor;
use crate::instance::AgentInstance;
use crate::outcome::EarlyEnd;
use crate::sandbox::SandboxAccess;
use crate::script::shell_command;
use crate::session_chain::SessionChain;
use crate::{Interactive, capture};

/// How much of the test command's output the agents are shown.
const TEST_OUTPUT_BYTES: usize = 8 << 10;

/// Whoever watches a run.
pub trait RunObserver {
    /// Hears what the sandbox allows and enforces, just before the agent first starts.
    /// `left_out` is what checkpoints do not cover.
    fn sandbox_ready(&self, access: &SandboxAccess, isolation: &Isolation, left_out: &[PathBuf]);
    /// Hears how a loop is getting on. The text may be a model's.
    fn note(&self, text: &str);
}

/// What has been done, however the run ends.
#[derive(Default)]
pub struct RunTotals {
    pub rounds: u32,
    /// The worker's last answer.
    pub answer: Option<String>,
    /// How an agent that a person used has exited.
    pub exit_status: Option<i32>,
}

/// Only a worker can change anything, or has memory or permits.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Worker,
    Planner,
    Verifier,
}

/// An agent with its own sandbox and conversation.
pub struct AgentInRole {
    instance: AgentInstance,
    role: Role,
    conversation: u32,
}

/// One run of the test command.
pub struct TestRun {
    pub command: String,
    /// None if its time ran out.
    pub status: Option<i32>,
    pub output: String,
}

impl TestRun {
    pub fn passed(&self) -> bool {
        self.status == Some(0)
    }

    pub fn status_text(&self) -> String {
        match self.status {
            Some(0) => "passed".into(),
            Some(status) => format!("failed with status {status}"),
            None => "ran out of time".into(),
        }
    }
}

pub struct TurnRunner<'a> {
    pub totals: &'a mut RunTotals,
    context: RunContext<'a>,
    access: &'a SandboxAccess,
    observer: &'a dyn RunObserver,
    agents_started: u32,
}

impl<'a> TurnRunner<'a> {
    pub fn new(
        context: RunContext<'a>,
        access: &'a SandboxAccess,
        observer: &'a dyn RunObserver,
        totals: &'a mut RunTotals,
    ) -> Self {
        Self { totals, context, access, observer, agents_started: 0 }
    }

    pub fn note(&self, text: &str) {
        self.observer.note(text);
    }

    pub fn answer(&self) -> &str {
        self.totals.answer.as_deref().unwrap_or_default()
    }

    pub async fn start_agent(&mut self, role: Role) -> Result<AgentInRole, EarlyEnd> {
        let access =
            if role == Role::Worker { self.access.clone() } else { self.access.read_only() };
        let instance = AgentInstance::build(self.context, access).await?;
        self.agents_started += 1;
        if self.agents_started == 1 {
            let RunContext { sandboxes, cancellation, files, .. } = self.context;
            if !self.access.write_paths.is_empty() || self.access.permits {
                cancellation
                    .unless_cancelled(files.start(sandboxes, &instance.isolation().hidden))
                    .await??;
            }
            let left_out = files.left_out().await.unwrap_or_default();
            self.observer.sandbox_ready(self.access, instance.isolation(), &left_out);
        }
        Ok(AgentInRole { instance, role, conversation: self.agents_started })
    }

    /// Text with its masked values as placeholders. Do this before cutting it.
    pub async fn conceal(&self, text: &str) -> Result<String, EarlyEnd> {
        Ok(self.context.governor.conceal(text).await?)
    }

    /// Counts a round and gives its number. Past the limit, the run is stopped, and its reason says
    /// what is `undone`.
    pub fn begin_round(&mut self, run_loop: &Loop, undone: &str) -> Result<u32, EarlyEnd> {
        if self.totals.rounds >= run_loop.max_rounds {
            let limit = run_loop.max_rounds;
            return Err(EarlyEnd::stopped(format!(
                "The limit of {limit} rounds is reached, and {undone}."
            )));
        }
        self.totals.rounds += 1;
        Ok(self.totals.rounds)
    }

    /// Has an agent work on a prompt, and gives its answer.
    pub async fn turn(&self, agent: &mut AgentInRole, prompt: &str) -> Result<String, EarlyEnd> {
        self.start_turn(agent).await?;
        let turn = agent.instance.turn(prompt, self.context).await?;
        self.judge_files().await?;
        let answer = answer_of(turn, self.context.governor).await?;
        agent.instance.note_answer(&answer);
        Ok(answer)
    }

    /// Gives the worker to a person. To the policies, all that they do with it is one turn.
    pub async fn converse(&mut self, interactive: &Interactive) -> Result<(), EarlyEnd> {
        let mut worker = self.start_agent(Role::Worker).await?;
        self.totals.rounds = 1;
        self.start_turn(&mut worker).await?;
        self.totals.exit_status =
            worker.instance.converse(interactive, self.context).await?.map_err(EarlyEnd::failed)?;
        self.judge_files().await?;
        self.totals.exit_status.map(drop).ok_or(EarlyEnd::Cancelled)
    }

    pub fn sessions(&self) -> SessionChain {
        self.context.governor.sessions()
    }

    async fn start_turn(&self, agent: &mut AgentInRole) -> Result<(), EarlyEnd> {
        let AgentInRole { instance, role, conversation } = agent;
        let role = match role {
            Role::Worker => "worker",
            Role::Planner => "planner",
            Role::Verifier => "verifier",
        };
        instance.renew(self.context).await?;
        let hides_all = self.context.sandboxes.settings.sandbox.visible.is_empty();
        let globs = instance.isolation().hidden_globs().into_iter().filter(|_| hides_all);
        let hidden = instance.isolation().hidden.iter().cloned().chain(globs);
        let hidden = hidden.map(|it| it.to_string_lossy().into()).collect();
        if let Some(sandbox) = instance.sandbox_of_jobs() {
            self.context.files.watch_jobs(sandbox).await;
        }
        let unsaved = self.context.files.left_out().await;
        let texts = |all: &Vec<std::path::PathBuf>| {
            all.iter().map(|it| it.to_string_lossy().into()).collect()
        };
        let start = TurnStart {
            unsaved: unsaved.as_ref().map(texts),
            writable: instance.isolation().writable.as_ref().map(texts),
            role: role.into(),
            conversation: *conversation,
            round: self.totals.rounds,
            hidden,
        };
        let admission = self
            .context
            .cancellation
            .unless_cancelled(self.context.governor.start_turn(start))
            .await??;
        admission.map_err(EarlyEnd::stopped)?;
        self.check_not_cancelled()
    }

    /// Puts the end of a worker's turn to the policies, and gives the prompt if they want another.
    pub async fn end_turn(
        &mut self,
        answer: String,
        tests_passed: Option<bool>,
    ) -> Result<Option<String>, EarlyEnd> {
        let end = TurnEnd { answer, round: self.totals.rounds, tests_passed };
        let turn_result = self
            .context
            .cancellation
            .unless_cancelled(self.context.governor.end_turn(end))
            .await??;
        let turn_result = turn_result.map_err(EarlyEnd::stopped)?;
        self.totals.answer = Some(turn_result.answer).filter(|answer| !answer.is_empty());
        Ok(turn_result.prompt)
    }

    /// Runs a command with the worker's rights, in a sandbox where the worker has left nothing.
    pub async fn test(&self, command: &str, limit: Duration) -> Result<TestRun, EarlyEnd> {
        let RunContext { sandboxes, governor, cancellation, files, .. } = self.context;
        let run_sandbox = sandboxes
            .make(SandboxAccess { memory: None, is_workers: false, ..self.access.clone() }, None)
            .await?;
        files.begin_command("the test command").await?;
        let running = capture::run(
            &*run_sandbox.sandbox,
            shell_command(&sandboxes.settings.shell, command.into()),
            TEST_OUTPUT_BYTES,
            tokio::time::timeout(limit, cancellation.wait()),
        );
        let finished = run_sandbox.with_network(governor, running).await?;
        self.judge_files().await?;
        let output =
            [finished.stdout, finished.stderr].map(|it| it.in_whole_words().text()).concat();
        Ok(TestRun { command: command.into(), status: finished.status, output })
    }

    async fn judge_files(&self) -> Result<(), EarlyEnd> {
        self.check_not_cancelled()?;
        Ok(self.context.cancellation.unless_cancelled(self.context.files.end_turn()).await??)
    }

    fn check_not_cancelled(&self) -> Result<(), EarlyEnd> {
        if self.context.cancellation.is_cancelled() { Err(EarlyEnd::Cancelled) } else { Ok(()) }
    }
}

/// A turn's answer, or why the run ends. The gateway's status counts before the agent's exit code,
/// since some agents exit 0 after a refusal.
pub async fn answer_of(
    turn: Result<(), String>,
    governor: &dyn Governor,
) -> Result<String, EarlyEnd> {
    let run_status = governor.run_status().await?;
    let halt = run_status
        .stop
        .map(EarlyEnd::stopped)
        .or(run_status.failure.or(turn.err()).map(EarlyEnd::failed));
    halt.map_or(Ok(run_status.answer.unwrap_or_default()), Err)
}
