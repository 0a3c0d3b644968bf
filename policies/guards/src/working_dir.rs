//! `working_dir.block_working_dir_changes`.

use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};
use checkrein_sdk::text::preview;

use crate::script;
use crate::verdict::{strictest, unsure};
use checkrein_command_line::git::Git;
use checkrein_command_line::words::mentions;

const MOVERS: &[&str] = &["cd", "chdir", "pushd", "popd"];

/// Keeps shell commands from changing folder, and from adding, moving or removing git worktrees.
///
/// - A change of folder is `cd`, `chdir`, `pushd`, `popd`, `env -C`, `sudo -D`, `git -C`, git's
///   `--work-tree`, or a shell tool's own folder argument when that is not the workspace.
/// - It passes only if its target is in `allowed_dirs` or under one. A target that is missing or
///   not known, as in `cd -` or `cd $X`, never passes.
/// - Paths are compared as text, and links are not followed. Each call is taken to start in the
///   workspace.
/// - Text for an interpreter such as Python or awk is a violation if it mentions one of these
///   commands. Other shell text that cannot be known asks.
///
/// ```yaml
/// allowed_dirs: [/srv/app, /tmp]
/// action: ask
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlockWorkingDirChanges {
    /// Whether changes of folder are violations.
    block_cd: bool,
    /// Whether `git worktree add`, `move` and `remove` are violations, wherever they lead.
    block_worktree: bool,
    /// The folders that may be entered. A relative one starts at the workspace.
    allowed_dirs: Option<Vec<String>>,
    /// What a violation gets.
    action: Action,
    /// The exact names of the tools whose commands are read. By default, every shell tool.
    shell_tools: Option<Vec<String>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Deny,
    Ask,
}

impl Default for BlockWorkingDirChanges {
    fn default() -> Self {
        Self {
            block_cd: true,
            block_worktree: true,
            allowed_dirs: None,
            action: Action::Deny,
            shell_tools: None,
        }
    }
}

impl Policy for BlockWorkingDirChanges {
    const NAME: &str = "working_dir.block_working_dir_changes";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["allowed_dirs", "shell_tools"];
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        if !self.block_cd && !self.block_worktree {
            return Err("block_cd and block_worktree are both false, so nothing is blocked".into());
        }
        if self.allowed_dirs.iter().flatten().any(String::is_empty) {
            return Err("allowed_dirs holds an empty path; remove it".into());
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        if !script::is_read(&call, self.shell_tools.as_deref()) {
            return Ok(Verdict::Abstain);
        }
        let mut findings = Vec::new();
        if let Some(workspace) = context::workspace() {
            let elsewhere =
                call.paths().into_iter().filter(|folder| *folder != context::path(&workspace));
            findings.extend(
                elsewhere.filter_map(|folder| self.judge_move(&call, Some(Word::literal(folder)))),
            );
        }
        let commands = call.commands();
        for command in &commands {
            if MOVERS.contains(&command.name().as_str()) {
                findings.extend(self.judge_move(&call, destination(command)));
            } else if let Some(git) = Git::read(command) {
                let folders = git.folder.iter().chain(&git.work_tree);
                findings.extend(
                    folders
                        .filter_map(|folder| self.judge_move(&call, Some(command.locate(folder)))),
                );
                findings.extend(self.judge_worktree(&git).or(git.ask_about_doubts()));
            } else if let Some(code) = script::foreign_code(&call, command) {
                findings.extend(self.judge_unread(&code));
            }
        }
        if let Some(question) = script::ask_about_unread(&call) {
            let unread = if commands.is_empty() { call.scripts() } else { call.unknowns() };
            findings.push(self.judge_unread(&unread.join("\n")).unwrap_or(question));
        }
        Ok(strictest(findings))
    }
}

impl BlockWorkingDirChanges {
    fn judge_move(&self, call: &Call, target: Option<Word>) -> Option<Verdict> {
        let listed = self.allowed_dirs.as_deref().unwrap_or_default();
        let allowed = |target: &Word| {
            let holds = |folder: &String| under(&target.text, &context::path(folder)).is_some();
            target.known && listed.iter().any(holds)
        };
        if !self.block_cd || target.as_ref().is_some_and(allowed) {
            return None;
        }
        let place = target.map_or("another folder".into(), |target| match self.action {
            Action::Deny => preview(&target.text),
            Action::Ask => call.quote(&target.text),
        });
        let advice = match listed {
            [] => String::new(),
            _ => format!(", or work under {}", listed.join(", ")),
        };
        Some(self.violation(
            &format!("Changing to {place}"),
            &format!("Stay where you are and give paths to the command{advice}."),
        ))
    }

    fn judge_worktree(&self, git: &Git) -> Option<Verdict> {
        let action =
            git.action().filter(|_| self.block_worktree && git.subcommand == "worktree")?;
        match action.text.as_str() {
            "add" | "move" | "remove" => Some(self.violation(
                &format!("git worktree {}", action.text),
                "Work in the present worktree.",
            )),
            _ => (!action.known).then(|| unsure("what git worktree does here")),
        }
    }

    fn judge_unread(&self, text: &str) -> Option<Verdict> {
        let git = mentions(text, &["git"]);
        let moves = self.block_cd && (mentions(text, MOVERS) || git && text.contains("-C"));
        let suspect = moves || self.block_worktree && git && mentions(text, &["worktree"]);
        suspect.then(|| {
            self.violation(
                "Code that may change the folder or a worktree",
                "Use plain shell commands, with paths.",
            )
        })
    }

    fn violation(&self, what: &str, advice: &str) -> Verdict {
        match self.action {
            Action::Deny => Verdict::deny(format!("{what} is not allowed. {advice}")),
            Action::Ask => Verdict::ask(format!("{what} needs approval.")),
        }
    }
}

/// Where `cd` or its like leads, unless that depends on where the shell has been.
fn destination(command: &Command) -> Option<Word> {
    let target = Options::leading(&command.args(), &[]).operands.into_iter().next()?;
    let from_history =
        command.name() == "popd" || target.text == "-" || target.text.starts_with('+');
    (!from_history).then(|| command.locate(&target))
}
