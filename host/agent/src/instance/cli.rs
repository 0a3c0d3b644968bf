//! An agent that is a program, as it takes turns.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use checkrein_model::prefix;
use checkrein_runtime::{Launch, ResolvedRun};
use checkrein_sandbox::{Command, Sandbox};

use crate::adapter::CliAgent;
use crate::context::RunContext;
use crate::project::{CACHES, link_into};
use crate::{Interactive, RunError, adapter, capture};

/// How much of a failed program's output is quoted.
const QUOTED_BYTES: usize = 2000;
const CAPTURED_BYTES: usize = 32 << 20;
/// How long a program that has printed its answer has to exit by itself, with a status of its own.
const EXIT_GRACE: Duration = Duration::from_secs(2);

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
    /// Whether its files are in the sandbox's home.
    pub is_installed: bool,
    /// Whether its conversation is the run's, and not a planner's or a verifier's.
    pub is_worker: bool,
    /// The build caches that its sandbox can write to.
    pub cache: Option<PathBuf>,
}

impl CliWorker {
    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        context: RunContext<'_>,
        sandbox: &dyn Sandbox,
    ) -> Result<Result<(), String>, RunError> {
        let RunContext { sandboxes, governor, cancellation, .. } = context;
        // A program starts afresh on each turn, so it is told the task again.
        let prompt = match &self.task {
            Some(task) => format!(
                "{task}\n\nYou have already worked on this in the workspace, and said:\n\n{}\n\n{prompt}",
                governor.conceal(&self.answer).await?
            ),
            None => format!("{prompt}{}", self.notes),
        };
        let (last_run, folders) = (&sandboxes.last_run, self.agent.host_keys.conversations.clone());
        let launch =
            self.agent.render(ResolvedRun { prompt: prompt.clone(), ..self.run.clone() }).await?;
        if !self.is_installed {
            if self.is_worker && sandboxes.continuing {
                last_run.lock().restore_files(sandbox.home(), &folders)?;
            }
            if let Err(failure) = self.install(&launch, context, sandbox).await? {
                return Ok(Err(failure));
            }
        }
        self.task.get_or_insert(prompt);
        let linger = launch.ends_with_output.then_some(EXIT_GRACE);
        let finished = capture::run_until_output(
            sandbox,
            self.command(launch, context),
            QUOTED_BYTES,
            cancellation.wait(),
            linger,
        )
        .await?;
        if self.is_worker {
            last_run.lock().save_files(sandbox.home(), &folders);
        }
        let output =
            [finished.stderr, finished.stdout].map(|it| it.in_whole_words().text()).concat();
        let output = governor.conceal(output.trim()).await?;
        tracing::debug!("the agent printed: {output:?}");
        Ok(match finished.status {
            Some(0) if governor.run_status().await?.replies == 0 => {
                Err(format!("the agent ended without calling the model: {output}"))
            }
            Some(0) | None => Ok(()),
            Some(status) => Err(format!("the agent exited with status {status}: {output}")),
        })
    }

    /// Gives the program to a person, with their own settings and the project's conversations, until it ends.
    pub async fn converse(
        &mut self,
        interactive: &Interactive,
        context: RunContext<'_>,
        sandbox: &dyn Sandbox,
    ) -> Result<Result<Option<i32>, String>, RunError> {
        let (home, keys) = (sandbox.home(), &self.agent.host_keys);
        let mut launch = self
            .agent
            .render(ResolvedRun { prompt: self.notes.trim().into(), ..self.run.clone() })
            .await?;
        for personal in &keys.personal {
            personal.copy_files(home, &context.sandboxes.workspace)?;
            personal.add_settings(&mut launch.files);
        }
        if let Err(failure) = self.install(&launch, context, sandbox).await? {
            return Ok(Err(failure));
        }
        interactive.converse(self.command(launch, context), context, sandbox).await.map(Ok)
    }

    /// Writes the program's files, and links the folders that last.
    async fn install(
        &mut self,
        launch: &Launch,
        context: RunContext<'_>,
        sandbox: &dyn Sandbox,
    ) -> Result<Result<(), String>, RunError> {
        let files = adapter::write_files(launch, sandbox.home())?;
        self.cache.iter().try_for_each(|cache| link_into(sandbox.home(), cache, CACHES))?;
        let folders = &self.agent.host_keys.conversations;
        match &context.sandboxes.conversations {
            Some(kept) => link_into(sandbox.home(), kept, folders)?,
            None => folders
                .iter()
                .try_for_each(|it| std::fs::create_dir_all(sandbox.home().join(it)))?,
        }
        for (mut file, (path, capture)) in files.into_iter().zip(&launch.captured_files) {
            let asking =
                Launch { args: capture.args.clone(), stdin: String::new(), ..launch.clone() };
            let printed = capture::run(
                sandbox,
                self.command(asking, context),
                CAPTURED_BYTES,
                context.cancellation.wait(),
            )
            .await?;
            if printed.status != Some(0) || printed.stdout.is_cut() {
                let said =
                    context.governor.conceal(prefix(&printed.stderr.text(), QUOTED_BYTES)).await?;
                return Ok(Err(format!(
                    "the agent did not give its {path}. Check its version: {said}"
                )));
            }
            let replace = |text: String, (find, new): &(String, String)| text.replace(find, new);
            file.write_all(
                capture.replacements.iter().fold(printed.stdout.text(), replace).as_bytes(),
            )?;
        }
        self.is_installed = true;
        Ok(Ok(()))
    }

    fn command(&self, launch: Launch, context: RunContext<'_>) -> Command {
        adapter::command(launch, &self.program, context.governor.token(), self.agent.features())
    }
}
