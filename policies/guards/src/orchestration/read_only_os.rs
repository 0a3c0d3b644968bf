use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;

use super::file_changes;
use crate::verdict::{prefaced, strictest};

/// Denies changing files, for an agent that should only read and report.
///
/// It denies every tool that writes, and shell commands that redirect into a file, run one of the
/// usual programs that change files (`tee`, `sed -i`, `rm`, `mv`, `cp`, `touch` and the like), or
/// have git change the work tree, the index or the commits. Shell text that cannot be known asks.
///
/// In a run, what any other program changes in the workspace is put back, except in the build and
/// dependency folders that checkpoints leave out. Elsewhere only the sandbox can stop that.
///
/// ```yaml
/// deny_reason: Reviewers do not edit.
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOnlyOs {
    /// Words to put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Policy for ReadOnlyOs {
    const NAME: &str = "orchestration.read_only_os";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::FileChange];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::FileChange {
            let first = event.changes()?.first().map_or(Verdict::Abstain, |it| refuse(&it.path));
            return Ok(prefaced(first, self.deny_reason.as_deref()));
        }
        let call = event.require_tool_call()?;
        let verdict = if call.kind() == ToolKind::Write {
            refuse(call.paths().first().map_or("files", String::as_str))
        } else {
            let (paths, questions) = file_changes::of(&call);
            paths.first().map_or_else(|| strictest(questions), |path| refuse(&path.text))
        };
        Ok(prefaced(verdict, self.deny_reason.as_deref()))
    }
}

fn refuse(path: &str) -> Verdict {
    Verdict::deny(format!(
        "This session is read-only, so it may not change {}. Describe the change in your reply instead.",
        preview(path)
    ))
}
