//! The two kinds of agent, as one thing that takes turns.

use std::path::PathBuf;

use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::Sandbox;

use super::Ending;
use crate::builtin::Builtin;
use crate::cli::{self, CliAgent};
use crate::{Governor, RunError, capture};

/// How much of a failed program's output is quoted.
const QUOTED_BYTES: usize = 2000;

pub enum Worker {
    Builtin(Builtin),
    Cli(Box<CliWorker>),
}

pub struct CliWorker {
    pub agent: CliAgent,
    pub program: PathBuf,
    pub run: ResolvedRun,
    /// The first turn's prompt, once that turn has begun.
    pub task: Option<String>,
}

impl Worker {
    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        governor: &dyn Governor,
        sandbox: &dyn Sandbox,
        ending: &Ending,
    ) -> Result<Result<(), String>, RunError> {
        match self {
            Self::Builtin(builtin) => builtin.turn(prompt, sandbox, ending).await,
            Self::Cli(cli) => cli.turn(prompt, governor, sandbox, ending).await,
        }
    }
}

impl CliWorker {
    async fn turn(
        &mut self,
        prompt: &str,
        governor: &dyn Governor,
        sandbox: &dyn Sandbox,
        ending: &Ending,
    ) -> Result<Result<(), String>, RunError> {
        // A program starts afresh on each turn, so it is told the task again.
        let prompt = match &self.task {
            Some(task) => {
                format!("{task}\n\nYou have already worked on this in the workspace.\n\n{prompt}")
            }
            None => prompt.to_owned(),
        };
        let launch =
            self.agent.render(ResolvedRun { prompt: prompt.clone(), ..self.run.clone() }).await?;
        if self.task.is_none() {
            cli::write_files(&launch, sandbox.home())?;
            self.task = Some(prompt);
        }
        let command = cli::command(launch, &self.program, governor.token(), self.agent.features());
        let finished = capture::run(sandbox, command, QUOTED_BYTES, ending.wait()).await?;
        let output =
            [finished.stderr, finished.stdout].map(|it| it.in_whole_words().text()).concat();
        let output = governor.conceal(self.agent.scrub(&output).trim()).await?;
        tracing::debug!("the agent printed: {output:?}");
        Ok(match finished.status {
            Some(0) if governor.standing().await?.replies == 0 => {
                Err(format!("the agent ended without calling the model: {output}"))
            }
            Some(0) | None => Ok(()),
            Some(status) => Err(format!("the agent exited with status {status}: {output}")),
        })
    }
}
