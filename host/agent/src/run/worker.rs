//! An agent that is a program, as it takes turns.

use std::path::PathBuf;

use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::Sandbox;

use super::Scene;
use crate::cli::{self, CliAgent};
use crate::{RunError, capture};

/// How much of a failed program's output is quoted.
const QUOTED_BYTES: usize = 2000;

pub struct CliWorker {
    pub agent: CliAgent,
    pub program: PathBuf,
    pub run: ResolvedRun,
    /// What the settings add to its task.
    pub notes: String,
    /// The first turn's prompt, once that turn has begun.
    pub task: Option<String>,
    /// The last turn's answer.
    pub answer: String,
}

impl CliWorker {
    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        Scene { governor, ending, .. }: Scene<'_>,
        sandbox: &dyn Sandbox,
    ) -> Result<Result<(), String>, RunError> {
        // A program starts afresh on each turn, so it is told the task again.
        let prompt = match &self.task {
            Some(task) => format!(
                "{task}\n\nYou have already worked on this in the workspace, and said:\n\n{}\n\n{prompt}",
                governor.conceal(&self.answer).await?
            ),
            None => format!("{prompt}{}", self.notes),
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
