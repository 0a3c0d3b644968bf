use checkrein_sdk::ChangedFile;
use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;

use super::{Operation, PathPattern, Reach, Touch, Workspace};
use crate::lists::{Lists, MAX_QUESTIONS, Match, Otherwise, Subject};

/// Allows, asks about or denies the use of files by list.
///
/// It judges the paths of file tools, and the arguments and redirections of shell commands. The
/// strictest answer for any path holds: `deny` beats `ask`, which beats `allow`. Another policy's
/// ALLOW never skips this one. For different rules on reading and writing, attach it twice.
///
/// - A pattern is a glob (`*`, `**`, `?`, `[ab]`, `{a,b}`), and covers all that lies beneath what it
///   matches. It is relative to the workspace unless it starts with `/` or `~`. One with no `/`
///   inside it, such as `*.pem`, matches at any depth. One that starts with `!` is an exception to
///   the rest of its list.
/// - `<secret files>` stands for the usual files of secrets, which the sandbox hides too. Keys
///   in a sandbox's own `/tmp` are left out, since tests make them there.
/// - In `ask` and `deny`, a pattern for any depth also matches outside the workspace, and `~` also
///   matches `/root` and `/home/NAME`.
/// - ALLOW is only given to a file tool whose every path is allowed. A shell call never gets it,
///   since a path says nothing about the rest of the line.
/// - Any argument of a command may match `ask` or `deny`, except text such as that of `echo`, a
///   `grep` pattern or a commit message. `otherwise` applies only to what surely is a path.
/// - It asks when a glob (`.en*`) or a folder (`rm -r config`) may reach a listed path, and about
///   commands and paths that cannot be known.
/// - Where a path cannot be known, `ask` and `deny` are also held against the values that the line
///   gives to its variables, or echoes or lists into `xargs` or `read`. A path that is set by an
///   earlier call or printed by another program is not worked out.
/// - In a sandbox, it does not ask about reading a hidden file, or changing the sandbox's own home.
///
/// - In a run, the rules for `write` also hold for each file that has changed in the workspace,
///   whatever program changed it. One that was approved with its call, or that only returns to an
///   earlier version, is not asked about.
///
/// A call's paths are compared as text, with no look at the disk. Links are not followed, a search of
/// the whole workspace passes, a lone `*` or a folder is not taken to hold a name that can be at any
/// depth, and what a program reads by itself is not seen: the sandbox contains those.
///
/// ```yaml
/// allow: ["**"]
/// ask: [.github/workflows]
/// deny: [~/.ssh, "*.pem", ".env*", "!.env.example"]
/// otherwise: ask
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    /// Paths that are allowed.
    allow: Vec<PathPattern>,
    /// Paths that a person must approve.
    ask: Vec<PathPattern>,
    /// Paths that are refused.
    deny: Vec<PathPattern>,
    /// The answer for a path that no list covers.
    otherwise: Otherwise,
    /// Which uses are judged. `list` is a command that sees only names, such as `ls` or `test -f`;
    /// `read` sees contents; `write` is any change; `remove_tree` is only `rm -r` and `find -delete`.
    #[schemars(length(min = 1))]
    operations: Vec<Operation>,
    /// Whether to ask about a path that is decided as the command runs, as in `cat "$file"`. The
    /// part that is written out is matched either way.
    ask_about_unknown_paths: bool,
}

impl Default for Paths {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            ask: Vec::new(),
            deny: Vec::new(),
            otherwise: Otherwise::Abstain,
            operations: vec![Operation::List, Operation::Read, Operation::Write],
            ask_about_unknown_paths: true,
        }
    }
}

impl Paths {
    fn lists(&self) -> Lists<'_, PathPattern> {
        let Self { allow, ask, deny, otherwise, .. } = self;
        let advice = "Work with other files, named in full, or leave this step to the user.";
        Lists { allow, ask, deny, otherwise: *otherwise, advice }
    }

    /// A denial is about the files that are denied, and a question about those that need approval.
    fn judge_changes(&self, event: &Event) -> Result<Verdict> {
        if !self.operations.contains(&Operation::Write) {
            return Ok(Verdict::Abstain);
        }
        let (workspace, files) = (&Workspace::current(), event.changes()?);
        let uses = |file: &ChangedFile| {
            Vec::from_iter(file.paths().map(|path| Use {
                touch: Touch::made(path),
                workspace,
                doubtful: false,
                stays_inside: true,
            }))
        };
        let (mut denied, mut asked) = (Vec::new(), Vec::new());
        for file in &files {
            match self.lists().judge(&uses(file), None, false) {
                Verdict::Deny(_) => denied.push(file),
                Verdict::Ask(_) if !file.approved && !file.known => asked.push(file),
                _ => {}
            }
        }
        let refused = if denied.is_empty() { asked } else { denied };
        refused.iter().for_each(|file| file.refuse());
        // One file's question has the scope of a call's, so that an approval of either covers both.
        let uses: Vec<_> = refused.into_iter().take(MAX_QUESTIONS + 1).flat_map(uses).collect();
        Ok(self.lists().judge(&uses, None, true))
    }

    fn judges(&self, touch: &Touch) -> bool {
        self.operations.contains(&touch.operation)
            || touch.changes() && self.operations.contains(&Operation::Write)
    }
}

impl Policy for Paths {
    const NAME: &str = "access.paths";
    const PHASES: &[Phase] = &[Phase::ToolCall, Phase::FileChange];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["allow", "ask", "deny"];
    const ALWAYS: bool = true;

    fn check(&self) -> Result<()> {
        self.lists().check(PathPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::FileChange {
            return self.judge_changes(event);
        }
        let call = event.require_tool_call()?;
        let workspace = &Workspace::current();
        let uses: Vec<Use> = (Touch::all_in(&call).into_iter())
            .filter(|touch| self.judges(touch))
            .map(|touch| {
                let doubtful = self.ask_about_unknown_paths && touch.certain && !touch.path.known;
                Use { touch, workspace, doubtful, stays_inside: !call.asks_for_rights() }
            })
            .collect();
        let whole = matches!(call.kind(), ToolKind::Read | ToolKind::Write)
            && call.urls().is_empty()
            && call.scripts().is_empty()
            && uses.iter().all(|used| used.touch.path.known);
        Ok(self.lists().judge(&uses, Some(&call), whole))
    }
}

struct Use<'a> {
    touch: Touch,
    workspace: &'a Workspace,
    /// Whether the path is to be taken for one that could be anywhere.
    doubtful: bool,
    /// Whether it is done with no more than the sandbox's rights.
    stays_inside: bool,
}

impl Subject for Use<'_> {
    type Pattern = PathPattern;

    fn describe(&self) -> String {
        let doing = match self.touch.operation {
            Operation::List => "Looking at",
            Operation::Read => "Reading",
            Operation::Write => "Changing",
            Operation::RemoveTree => "Removing",
        };
        format!("{doing} `{}`", preview(&self.touch.path.text))
    }

    fn is_moot(&self) -> bool {
        let Touch { path, .. } = &self.touch;
        let is_in_home = path.known && path.text.starts_with("~/") && !path.text.contains("..");
        self.touch.reads_hidden()
            || self.touch.changes()
                && is_in_home
                && self.stays_inside
                && context::writable_paths().is_some()
    }

    fn scope(&self) -> Option<String> {
        let doing = match self.touch.operation {
            Operation::Read => "every reading of",
            Operation::Write => "every change to",
            Operation::List | Operation::RemoveTree => return None,
        };
        Some(format!("{doing} `{}`", self.touch.path.text))
    }

    fn named_by(&self, list: &[PathPattern]) -> Match {
        match self.workspace.find(list, &self.touch, Reach::Wide) {
            Match::No if self.doubtful && !list.is_empty() => Match::Maybe,
            found => found,
        }
    }

    fn covered_by(&self, list: &[PathPattern]) -> Match {
        match self.touch {
            _ if self.doubtful => Match::Maybe,
            // Only a shell call has these, and it is never allowed as a whole.
            Touch { certain: false, .. } => Match::Yes,
            _ if !self.touch.path.known => Match::Yes,
            _ => self.workspace.find(list, &self.touch, Reach::Narrow),
        }
    }
}
