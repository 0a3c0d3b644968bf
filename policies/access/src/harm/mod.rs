//! The `access.harm` policy: what a command would destroy, however it is spelt.

mod data;
mod disposable;
mod git;
mod listed;
mod machine;
mod rebuilt;
mod removal;
mod surroundings;

use checkrein_sdk::prelude::*;

use self::surroundings::Surroundings;
use crate::command::CommandPattern;
use crate::file::PathPattern;
use crate::lists::joined;

/// Asks about commands that lose work or data, and denies the few that nobody means to run.
///
/// | Kind | Denied | Asked about |
/// |---|---|---|
/// | `system` | Removing `/`, a home folder, or a folder of the system's own, such as `/etc` or `/usr/lib` | Changing the owner or the modes of all in one |
/// | `history` | A push that forces with no lease, mirrors, or deletes a main branch | A push with a lease, moving a version's tag, deleting another remote branch |
/// | `removal` | | Removing a folder, also through `ssh` or in a container, a database's file, or many files: by a wide glob, `find`, `xargs` or `rsync --delete` |
/// | `work` | | Git commands that discard uncommitted work in a folder, a stash, a worktree or unmerged commits |
/// | `data` | | Wiping a database or a table, by SQL or by a framework's command, and removing volumes or what a bucket holds |
/// | `machine` | | Killing by name, replacing the crontab, `sudo`, and shutting down |
///
/// - Temporary folders, caches and what a build makes again may be removed. So may single files,
///   and in the workspace those of a glob such as `*.png` that is not for source code.
/// - In a sandbox, `machine` passes, as do removals that cannot reach beyond it. So does a removal
///   that can be undone, whose size `access.changes` then judges.
/// - SQL is read in a client's arguments, here-document or pipe, also behind `docker`, `kubectl`
///   and `ssh`. Files of SQL are not read.
/// - Shell text that cannot be known asks.
///
/// ```yaml
/// kinds: [removal, work]
/// disposable: [generated, "!dist"]
/// except: [git stash drop]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Harm {
    /// Which kinds of harm it looks for.
    #[schemars(length(min = 1))]
    kinds: Vec<Kind>,
    /// More paths that may be removed, as patterns of `access.paths`. One that starts with `!` is an exception, also to the usual ones.
    disposable: Vec<PathPattern>,
    /// Commands that are not asked about, by their first words as in `allow` of `access.commands`. Denials still hold.
    except: Vec<CommandPattern>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum Kind {
    System,
    History,
    Removal,
    Work,
    Data,
    Machine,
}

impl Default for Harm {
    fn default() -> Self {
        use Kind::*;
        Self {
            kinds: vec![System, History, Removal, Work, Data, Machine],
            disposable: Vec::new(),
            except: Vec::new(),
        }
    }
}

impl Policy for Harm {
    const NAME: &str = "access.harm";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["disposable", "except"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.except.iter().try_for_each(CommandPattern::check)?;
        self.disposable.iter().try_for_each(PathPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let mut questions = Vec::new();
        for verdict in self.harms(&call) {
            match verdict {
                Verdict::Ask(question) if !questions.contains(&question) => {
                    questions.push(question)
                }
                Verdict::Deny(_) => return Ok(verdict),
                _ => {}
            }
        }
        let why = joined(questions, "More of this call needs approval.");
        Ok(match (call.ask_about_unknowns(), why) {
            (unknown, why) if why.is_empty() => unknown.unwrap_or(Verdict::Abstain),
            (Some(Verdict::Ask(unknown)), why) => Verdict::ask(format!("{unknown} {why}")),
            (_, why) => Verdict::ask(why),
        })
    }
}

impl Harm {
    /// Whether a call loses files, history or data.
    pub fn is_in(call: &Call) -> bool {
        let mut harm = Self::default();
        harm.kinds.retain(|kind| *kind != Kind::Machine);
        !harm.harms(call).is_empty()
    }

    /// A question or a denial for each harm in a call.
    fn harms(&self, call: &Call) -> Vec<Verdict> {
        let commands = call.commands();
        let (around, mut all) = (Surroundings::new(call, &commands, &self.disposable), Vec::new());
        let wants = |wanted: &[Kind]| wanted.iter().any(|kind| self.kinds.contains(kind));
        for command in &commands {
            let mut found = Vec::new();
            if wants(&[Kind::System, Kind::Removal]) {
                found.extend(removal::harms(command, &around));
            }
            if wants(&[Kind::History, Kind::Work]) {
                found.extend(git::harms(command, &around));
            }
            if wants(&[Kind::Data]) {
                found.extend(data::harm(command, &around).map(|it| (Kind::Data, it)));
            }
            if wants(&[Kind::Machine]) {
                found.extend(machine::harm(command, &around).map(|it| (Kind::Machine, it)));
            }
            let is_excepted = || self.except.iter().any(|pattern| pattern.starts(command));
            let counts = |(kind, verdict): &(Kind, Verdict)| {
                wants(&[*kind]) && (matches!(verdict, Verdict::Deny(_)) || !is_excepted())
            };
            all.extend(found.into_iter().filter(counts).map(|(_, verdict)| verdict));
        }
        all
    }
}
