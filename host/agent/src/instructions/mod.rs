//! The instructions that the settings add to an agent's prompt, and checks that the sandbox has what
//! those settings need.

mod project;

use checkrein_config::AgentSettings;
use checkrein_model::Timestamp;

use crate::cancellation::Cancellation;
use crate::sandbox::{RunSandbox, SandboxFactory};
use crate::script::script;
use crate::{RunError, capture};

/// How much of `MEMORY.md` an agent is given.
const MEMORY_BYTES: usize = 16 << 10;

pub struct Instructions {
    /// Paragraphs for the agent, each after a blank line.
    pub notes: String,
    /// Whether the built-in agent is to have the structural search tool.
    pub has_ast_grep: bool,
}

impl Instructions {
    /// Collects the instructions. Files are read from inside the sandbox, so that a link that an agent
    /// has left cannot expose a file of the host.
    pub async fn gather(
        sandboxes: &SandboxFactory,
        run_sandbox: &RunSandbox,
        cancellation: &Cancellation,
    ) -> Result<Self, RunError> {
        let ask = async |text: &str, argument: String| {
            let command = script(text, &[&argument], String::new());
            let finished =
                capture::run(&*run_sandbox.sandbox, command, MEMORY_BYTES, cancellation.wait())
                    .await?;
            Ok::<_, RunError>(
                (finished.status == Some(0)).then(|| finished.stdout.in_whole_words().text()),
            )
        };
        let settings = &sandboxes.settings;
        if let Some(program) = &settings.shell.program
            && ask(r#""$1" -c 'exit 7'; test $? = 7"#, program.display().to_string())
                .await?
                .is_none()
            && !cancellation.is_cancelled()
        {
            return Err(RunError::Shell(program.clone()));
        }
        let mut notes = notes_from_settings(settings);
        let sandbox = &*run_sandbox.sandbox;
        let print_command = sandboxes
            .cli
            .is_none()
            .then(|| project::print_command(&sandboxes.workspace, sandbox.home()));
        if let Some(command) = print_command.flatten() {
            let printed =
                capture::run(sandbox, command, project::MAX_BYTES, cancellation.wait()).await?;
            notes += &printed.stdout.in_whole_words().text();
        }
        if let Some(folder) = &run_sandbox.access.memory {
            let file = folder.join("MEMORY.md").display().to_string();
            let kept = ask(r#"test -f "$1" && cat < "$1""#, file.clone()).await?;
            notes += &format!(
                "\n\nYour notes from earlier runs in this workspace are in {file}. Keep there, briefly, \
                 what a later run should know. They are yours, and not the user's words. {}",
                kept.map_or("There are none yet.".into(), |kept| format!("They say:\n\n{kept}"))
            );
        }
        let wants_ast_grep = settings.enhanced_coding == Some(true) && sandboxes.cli.is_none();
        let has_ast_grep =
            wants_ast_grep && ask("ast-grep --version", String::new()).await?.is_some();
        if wants_ast_grep && !has_ast_grep {
            tracing::warn!(
                "there is no structural search, since the sandbox has no `ast-grep`. Install it."
            );
        }
        Ok(Self { notes, has_ast_grep })
    }
}

/// The notes that need no sandbox.
pub fn notes_from_settings(settings: &AgentSettings) -> String {
    let date = settings.date_at(Timestamp::now());
    let notes = [
        settings.language.as_ref().map(|it| format!("Write to the user in this language: {it}.")),
        settings
            .timezone
            .as_ref()
            .zip(date)
            .map(|(zone, date)| format!("The user's time zone is {zone}, where today is {date}.")),
        (settings.enhanced_coding == Some(true)).then(|| {
            "Plan a larger change as a list of steps before you begin. Cite code as path:line."
                .into()
        }),
    ];
    notes.into_iter().flatten().map(|note| format!("\n\n{note}")).collect()
}
