//! The built-in agent's tools. Even reading and writing happen inside the sandbox, so that no path
//! or link can reach what the sandbox hides.

use std::time::Duration;

use checkrein_model::ToolCall;
use checkrein_sandbox::{Command, Sandbox};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::RunError;
use crate::capture::{self, Excerpt, Finished};
use crate::run::Ending;

const TIME_LIMIT: Duration = Duration::from_secs(600);
const SHOWN_BYTES: usize = 64 << 10;
const EDITABLE_BYTES: usize = 16 << 20;

/// The script arrives on standard input, since one argument can hold only 128 KiB.
const SHELL: &str = r#"exec 2>&1; exec "$(command -v bash || echo sh)" -c 'eval "$(cat)"'"#;
const READ: &str = r#"cat < "$1""#;
const WRITE: &str = r#"mkdir -p -- "$(dirname -- "$1")" && cat > "$1""#;

/// What those scripts run, besides the shell.
pub const PROGRAMS: [&str; 4] = ["bash", "cat", "dirname", "mkdir"];

/// What the model is told. An error is the tool's, not the run's.
pub type ToolResult = Result<String, String>;

#[derive(Deserialize)]
#[serde(tag = "name", content = "arguments", rename_all = "lowercase")]
enum Tool {
    Shell { command: String },
    Read { path: String },
    Write { path: String, content: String },
    Edit { path: String, old_string: String, new_string: String },
}

/// Each tool's name, description and parameter schema.
pub fn definitions() -> [(&'static str, &'static str, Value); 4] {
    let strings = |names: &[&str]| {
        let properties: Map<String, Value> =
            names.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
        json!({"type": "object", "properties": properties, "required": names})
    };
    [
        (
            "shell",
            "Runs a shell command in the workspace. Nothing that it starts outlives it.",
            strings(&["command"]),
        ),
        ("read", "Reads a text file.", strings(&["path"])),
        ("write", "Creates or replaces a file.", strings(&["path", "content"])),
        (
            "edit",
            "Replaces old_string, which must occur exactly once in the file.",
            strings(&["path", "old_string", "new_string"]),
        ),
    ]
}

pub async fn run(
    call: &ToolCall,
    sandbox: &dyn Sandbox,
    ending: &Ending,
) -> Result<ToolResult, RunError> {
    let shell = Shell { sandbox, ending };
    let tool = match Tool::deserialize(json!({"name": call.name, "arguments": call.arguments})) {
        Ok(tool) => tool,
        Err(error) => return Ok(Err(error.to_string())),
    };
    match tool {
        Tool::Shell { command } => {
            let output = shell.run(SHELL, "", command, SHOWN_BYTES).await?.map(Excerpt::text);
            Ok(output.map(|text| if text.is_empty() { "(no output)".into() } else { text }))
        }
        Tool::Read { path } => {
            Ok(shell.run(READ, &path, String::new(), SHOWN_BYTES).await?.map(Excerpt::text))
        }
        Tool::Write { path, content } => shell.write(&path, content).await,
        Tool::Edit { path, old_string, new_string } => {
            let file = shell.run(READ, &path, String::new(), EDITABLE_BYTES).await?;
            match file.and_then(|file| edited(file, &old_string, &new_string)) {
                Ok(content) => shell.write(&path, content).await,
                Err(error) => Ok(Err(error)),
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
    ending: &'a Ending,
}

impl Shell<'_> {
    async fn write(&self, path: &str, content: String) -> Result<ToolResult, RunError> {
        Ok(self.run(WRITE, path, content, SHOWN_BYTES).await?.map(|_| format!("Wrote {path}.")))
    }

    async fn run(
        &self,
        script: &str,
        path: &str,
        stdin: String,
        keep_bytes: usize,
    ) -> Result<Result<Excerpt, String>, RunError> {
        let argv = ["/bin/sh", "-c", script, "sh", path].map(String::from).into();
        let command = Command { argv, env: Vec::new(), stdin: stdin.into_bytes() };
        let until = tokio::time::timeout(TIME_LIMIT, self.ending.wait());
        let Finished { status, stdout, stderr } =
            capture::run(self.sandbox, command, keep_bytes, until).await?;
        let end = match status {
            Some(0) => return Ok(Ok(stdout)),
            Some(status) => format!("exit status {status}"),
            None => format!("killed after {} s", TIME_LIMIT.as_secs()),
        };
        Ok(Err(format!("{end}\n{}{}", stdout.text(), stderr.text())))
    }
}
