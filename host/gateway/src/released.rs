//! Tells a run which calls a reply releases, just ahead of them, so that it can take a checkpoint first.

use checkrein_model::{Action, FinalDecision, Json, ToolCall, ToolKind};
use serde::{Deserialize, Serialize};

/// A request with this header has the announcement in its reply.
pub const ANNOUNCE_HEADER: &str = "x-checkrein-announce-calls";
/// The start of the announcement: one line, which is a comment in a stream and comes before any other reply.
const START: &str = ": checkrein-calls ";

/// An allowed call that may change files.
#[derive(Clone, Serialize, Deserialize)]
pub struct ReleasedCall {
    /// The id that its result will have.
    pub id: String,
    name: String,
    arguments: Json,
    /// Whether it can start processes.
    pub runs_programs: bool,
    /// Whether one of its commands is git.
    pub runs_git: bool,
    /// If a person approved it: the absolute paths and globs that they read in it.
    pub approved_paths: Vec<String>,
}

impl ReleasedCall {
    pub(crate) fn of(id: &str, decided: &FinalDecision) -> Option<Self> {
        let action = decided.action.as_deref()?;
        let runs_programs = action.kind == ToolKind::Shell || !action.is_described;
        (runs_programs || action.kind == ToolKind::Write).then(|| Self {
            id: id.into(),
            name: action.call.name.clone(),
            arguments: action.call.arguments.clone(),
            runs_programs,
            runs_git: action
                .shell()
                .commands
                .iter()
                .any(|it| it.program.text.rsplit('/').next() == Some("git")),
            approved_paths: if decided.directives.approved {
                named_paths(action)
            } else {
                Vec::new()
            },
        })
    }

    /// The call itself.
    pub fn call(&self) -> ToolCall {
        ToolCall::new(&self.name, self.arguments.clone())
    }

    pub(crate) fn announcement(calls: &[Self]) -> String {
        if calls.is_empty() {
            String::new()
        } else {
            format!("{START}{}\n", serde_json::json!(calls))
        }
    }

    /// The calls in a line of a reply, if it is an announcement.
    pub fn announced_in(line: &[u8]) -> Option<serde_json::Result<Vec<Self>>> {
        line.strip_prefix(START.as_bytes()).map(serde_json::from_slice)
    }
}

/// A shell tool's own path is only where it runs.
fn named_paths(action: &Action) -> Vec<String> {
    let own = action.paths.iter().filter(|_| action.kind == ToolKind::Write).cloned();
    let words = action.shell().commands.iter().flat_map(|command| {
        let words = command
            .args
            .iter()
            .chain(&command.writes)
            .filter(|word| word.known && !word.text.is_empty());
        words.map(|word| checkrein_shell::normalise(&word.text, command.directory.as_deref()))
    });
    own.chain(words).collect()
}
