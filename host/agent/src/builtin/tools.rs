//! The built-in agent's tools. Even reading and writing happen inside the sandbox, so that no path
//! or link can reach what the sandbox hides.

use std::path::PathBuf;
use std::time::Duration;

use checkrein_config::AgentSettings;
use checkrein_model::ToolCall;
use checkrein_sandbox::{Command, Sandbox};
use serde::Deserialize;
use serde_json::json;

use super::rights::Rights;
use crate::cancellation::Cancellation;
use crate::capture::{CommandOutput, Excerpt};
use crate::context::RunContext;
use crate::script::{script, shell_command};
use crate::{RunError, capture};

pub const DEFAULT_SECONDS: u64 = 60;
const MAX_SECONDS: u64 = 86_400;
const SHOWN_BYTES: usize = 64 << 10;
const EDITABLE_BYTES: usize = 16 << 20;

const READ: &str = r#"cat < "$1""#;
const WRITE: &str = r#"mkdir -p -- "$(dirname -- "$1")" && cat > "$1""#;
/// The project's ast-grep configuration is ignored, since it could name a library to load. Status 1
/// counts as success, since it also means that nothing matched.
const AST_SEARCH: &str = r#"test -e "$3" || { echo "there is no $3"; exit 2; }
ast-grep run --config=/dev/null --color=never --heading=never "--pattern=$1" "--lang=$2" -- "$3" 2>&1 || test $? = 1"#;

/// What the model is told of a call. An error means that the tool failed, and the run goes on.
pub type ToolResult = Result<String, String>;

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Tool {
    Shell {
        command: String,
        timeout_seconds: Option<u64>,
        #[serde(flatten)]
        rights: Rights,
    },
    Read {
        path: String,
    },
    Write {
        path: String,
        content: String,
    },
    Edit {
        path: String,
        old_string: String,
        new_string: String,
    },
    AstSearch {
        pattern: String,
        language: String,
        path: String,
    },
}

/// What the tools run, besides the shell.
pub fn programs(settings: &AgentSettings) -> impl Iterator<Item = PathBuf> {
    let search = (settings.enhanced_coding == Some(true)).then_some("ast-grep");
    ["bash", "cat", "dirname", "mkdir"].into_iter().chain(search).map(Into::into)
}

impl Tool {
    pub fn read(call: &ToolCall) -> Result<Self, String> {
        let tool = Self::deserialize(json!({"name": call.name, "arguments": call.arguments}));
        tool.map_err(|error| error.to_string())
    }

    pub fn asks_for_rights(&self) -> bool {
        matches!(self, Self::Shell { rights, .. } if *rights != Rights::default())
    }

    pub async fn run(
        self,
        sandbox: &dyn Sandbox,
        context: RunContext<'_>,
    ) -> Result<ToolResult, RunError> {
        let settings = &context.sandboxes.settings.shell;
        let mut shell =
            Shell { sandbox, cancellation: context.cancellation, seconds: DEFAULT_SECONDS };
        let shown = |output: Result<Excerpt, String>, nothing: &str| {
            output
                .map(Excerpt::text)
                .map(|text| if text.is_empty() { nothing.into() } else { text })
        };
        match self {
            Self::Shell { command, timeout_seconds, .. } => {
                let seconds =
                    timeout_seconds.or(settings.timeout_seconds).unwrap_or(DEFAULT_SECONDS);
                shell.seconds = seconds.clamp(1, MAX_SECONDS);
                Ok(shown(
                    shell.run(shell_command(settings, command), SHOWN_BYTES).await?,
                    "(no output)",
                ))
            }
            Self::Read { path } => Ok(shown(shell.read(&path, SHOWN_BYTES).await?, "")),
            Self::Write { path, content } => shell.write(&path, content).await,
            Self::Edit { path, old_string, new_string } => {
                let file = shell.read(&path, EDITABLE_BYTES).await?;
                match file.and_then(|file| edited(file, &old_string, &new_string)) {
                    Ok(content) => shell.write(&path, content).await,
                    Err(error) => Ok(Err(error)),
                }
            }
            Self::AstSearch { pattern, language, path } => {
                let search = script(AST_SEARCH, &[&pattern, &language, &path], String::new());
                Ok(shown(shell.run(search, SHOWN_BYTES).await?, "(no match)"))
            }
        }
    }
}

fn edited(file: Excerpt, old: &str, new: &str) -> ToolResult {
    let content = file.whole().ok_or("only UTF-8 files of up to 16 MiB can be edited")?;
    match content.matches(old).count() {
        1 => Ok(content.replacen(old, new, 1)),
        count => Err(format!("old_string occurs {count} times, and must occur exactly once")),
    }
}

struct Shell<'a> {
    sandbox: &'a dyn Sandbox,
    cancellation: &'a Cancellation,
    seconds: u64,
}

impl Shell<'_> {
    async fn read(
        &self,
        path: &str,
        keep_bytes: usize,
    ) -> Result<Result<Excerpt, String>, RunError> {
        self.run(script(READ, &[path], String::new()), keep_bytes).await
    }

    async fn write(&self, path: &str, content: String) -> Result<ToolResult, RunError> {
        Ok(self
            .run(script(WRITE, &[path], content), SHOWN_BYTES)
            .await?
            .map(|_| format!("Wrote {path}.")))
    }

    async fn run(
        &self,
        command: Command,
        keep_bytes: usize,
    ) -> Result<Result<Excerpt, String>, RunError> {
        let until =
            tokio::time::timeout(Duration::from_secs(self.seconds), self.cancellation.wait());
        let CommandOutput { status, stdout, stderr } =
            capture::run(self.sandbox, command, keep_bytes, until).await?;
        let end = match status {
            Some(0) => return Ok(Ok(stdout)),
            Some(status) => format!("exit status {status}"),
            None => format!("killed after {} s", self.seconds),
        };
        Ok(Err(format!("{end}\n{}{}", stdout.text(), stderr.text())))
    }
}
