//! An agent that is a program, as it takes turns.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use checkrein_model::prefix;
use checkrein_runtime::{Launch, ResolvedRun};
use checkrein_sandbox::Sandbox;

use crate::adapter::CliAgent;
use crate::context::RunContext;
use crate::{RunError, adapter, capture};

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
}

impl CliWorker {
    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        RunContext { governor, cancellation, .. }: RunContext<'_>,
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
        let command = |launch| {
            adapter::command(launch, &self.program, governor.token(), self.agent.features())
        };
        if !self.is_installed {
            let files = adapter::write_files(&launch, sandbox.home())?;
            for (mut file, (path, capture)) in files.into_iter().zip(&launch.captured_files) {
                let asking =
                    Launch { args: capture.args.clone(), stdin: String::new(), ..launch.clone() };
                let printed =
                    capture::run(sandbox, command(asking), CAPTURED_BYTES, cancellation.wait())
                        .await?;
                if printed.status != Some(0) || printed.stdout.is_cut() {
                    let said = governor
                        .conceal(&self.agent.scrub(prefix(&printed.stderr.text(), QUOTED_BYTES)))
                        .await?;
                    return Ok(Err(format!(
                        "the agent did not give its {path}. Check its version: {said}"
                    )));
                }
                let replace =
                    |text: String, (find, new): &(String, String)| text.replace(find, new);
                file.write_all(
                    capture.replacements.iter().fold(printed.stdout.text(), replace).as_bytes(),
                )?;
            }
            self.is_installed = true;
        }
        self.task.get_or_insert(prompt);
        let linger = launch.ends_with_output.then_some(EXIT_GRACE);
        let finished = capture::run_until_output(
            sandbox,
            command(launch),
            QUOTED_BYTES,
            cancellation.wait(),
            linger,
        )
        .await?;
        let output =
            [finished.stderr, finished.stdout].map(|it| it.in_whole_words().text()).concat();
        let output = governor.conceal(self.agent.scrub(&output).trim()).await?;
        tracing::debug!("the agent printed: {output:?}");
        Ok(match finished.status {
            Some(0) if governor.run_status().await?.replies == 0 => {
                Err(format!("the agent ended without calling the model: {output}"))
            }
            Some(0) | None => Ok(()),
            Some(status) => Err(format!("the agent exited with status {status}: {output}")),
        })
    }
}
