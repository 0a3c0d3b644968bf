use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::Word;
use checkrein_sdk::text::preview;

use super::file_changes;
use crate::verdict::{prefaced, strictest, unsure};

/// Denies changing files outside the workspace.
///
/// - It reads the paths of every tool that writes, and in shell commands the targets of
///   redirections, of the usual programs that change files (`tee`, `sed -i`, `rm`, `mv`, `cp`,
///   `touch` and the like) and of git.
/// - If the workspace is not known, every path that is absolute or starts with `~` or `..` is
///   outside. A path with a backslash or a drive letter always is.
/// - A target or shell text that cannot be known asks.
/// - Paths are compared as text. Links, and what other programs write, are left to the sandbox.
///
/// ```yaml
/// allowed_root: .worktrees/fix-login
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorktreeGuard {
    /// What a denial calls the agent's worktree if the workspace is not known. It changes no decision.
    allowed_root: String,
    /// Words to put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for WorktreeGuard {
    fn default() -> Self {
        Self { allowed_root: ".worktrees".into(), deny_reason: None }
    }
}

impl Policy for WorktreeGuard {
    const NAME: &str = "orchestration.worktree_guard";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let (mut paths, questions) = file_changes::of(&call);
        if call.kind() == ToolKind::Write {
            paths.extend(call.paths().iter().map(Word::literal));
        }
        let workspace = context::workspace().map(|workspace| context::path(&workspace));
        let findings =
            paths.iter().filter_map(|path| self.judge(&call, path, workspace.as_deref()));
        Ok(prefaced(strictest(findings.chain(questions)), self.deny_reason.as_deref()))
    }
}

impl WorktreeGuard {
    fn judge(&self, call: &Call, path: &Word, workspace: Option<&str>) -> Option<Verdict> {
        if is_inside(&context::path(&path.text), workspace) {
            return (!path.known).then(|| {
                unsure(&format!("whether {} is inside the worktree", call.quote(&path.text)))
            });
        }
        let (shown, root) = (preview(&path.text), workspace.unwrap_or(&self.allowed_root));
        Some(Verdict::deny(format!(
            "{shown} is outside your worktree ({root}), so it may not be changed. Use a relative path inside it."
        )))
    }
}

fn is_inside(path: &str, workspace: Option<&str>) -> bool {
    let relative = match workspace {
        Some(workspace) => under(path, workspace),
        None => Some(path).filter(|path| !path.starts_with(['/', '~']) && !path.starts_with("..")),
    };
    let has_drive =
        |path: &str| matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    relative.is_some_and(|relative| !relative.contains('\\') && !has_drive(relative))
}
