use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::Command;
use checkrein_sdk::text::preview;

use super::pattern::{CommandPattern, without_system_folder};
use crate::lists::{Lists, Match, Otherwise, Subject};

/// Wrappers that give a command no more power and no more arguments.
const PLAIN_WRAPPERS: &[&str] = &["bash", "command", "env", "nice", "sh", "timeout", "zsh"];

/// Variables that cannot change which code a program runs.
const PLAIN_VARIABLES: &[&str] = &[
    "CI",
    "FORCE_COLOR",
    "LANG",
    "LC_ALL",
    "NODE_ENV",
    "NO_COLOR",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "TZ",
];

/// Allows, asks about or denies shell commands by list.
///
/// Every command in a call is judged, and the strictest answer holds: `deny` beats `ask`, which
/// beats `allow`. Another policy's ALLOW never skips this one. A pattern is a program and its first
/// words, such as `git push`; a word may be a glob, such as `mkfs*` or `{apply,delete}`. One
/// that starts with `!` is an exception to the rest of its list, matched strictly in `ask` and
/// `deny` and loosely in `allow`.
///
/// - `ask` and `deny` match loosely. The program may be in any folder or behind any wrapper, and
///   options may stand anywhere, so `git push -f` matches `sudo /usr/bin/git -C app push origin -uf`.
///   A wrapper such as `sudo` can be listed itself. List each spelling of an option: `-f` does not
///   match `--force`.
/// - `allow` matches strictly: the command must start with exactly those words. It does not cover a
///   command that redirects into a file, is named by another path (`./git`), sets a variable
///   (other than a few such as `CI` and `RUST_LOG`), or runs under a wrapper that is not itself
///   allowed (other than a shell, `command`, `env`, `nice` and `timeout`).
/// - The answer is ALLOW only if `allow` covers every command in the call. Allowing a program allows
///   whatever its arguments make it do.
/// - What cannot be known, such as `$CMD`, or `git $X` when `git push` is listed, is asked about.
///   With only an `allow` list, the policy abstains instead.
///
/// ```yaml
/// allow: [ls, git status, git diff, cargo test]
/// ask: [git push]
/// deny: [sudo, "git push --force*", git push -f]
/// otherwise: ask
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Commands {
    /// Commands that are allowed.
    allow: Vec<CommandPattern>,
    /// Commands that a person must approve.
    ask: Vec<CommandPattern>,
    /// Commands that are refused.
    deny: Vec<CommandPattern>,
    /// The answer for a command that no list covers.
    otherwise: Otherwise,
}

impl Commands {
    fn lists(&self) -> Lists<'_, CommandPattern> {
        let Self { allow, ask, deny, otherwise } = self;
        let advice = "Use a plain, permitted command, or leave this step to the user.";
        Lists { allow, ask, deny, otherwise: *otherwise, advice }
    }
}

impl Policy for Commands {
    const NAME: &str = "access.commands";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const ALWAYS: bool = true;

    fn check(&self) -> Result<()> {
        self.lists().check()?;
        self.allow.iter().chain(&self.ask).chain(&self.deny).try_for_each(CommandPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.tool_call().ok_or("the event has no tool call")?;
        Ok(self.lists().judge(&call.commands(), Some(&call), call.kind() == ToolKind::Shell))
    }
}

fn exceptions(list: &[CommandPattern]) -> impl Iterator<Item = CommandPattern> {
    list.iter().filter_map(CommandPattern::exception)
}

impl Subject for Command {
    type Pattern = CommandPattern;

    /// Quotes only the words that name the command, since the rest may hold a secret.
    fn describe(&self) -> String {
        let is_name = |text: &String| {
            text.len() <= 16 && text.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        };
        let args = self.args().into_iter().map(|arg| arg.text).take(2).take_while(is_name);
        let words = self.wrappers().into_iter().chain([self.program().text]).chain(args);
        let mut words: Vec<String> = words.collect();
        let variables = self.assignments().into_iter().map(|(name, _)| format!("{name}=…"));
        words.splice(..0, variables);
        words.extend(self.writes().into_iter().map(|path| format!("> {}", path.text)));
        format!("Running `{}`", preview(words.join(" ").trim()))
    }

    fn named_by(&self, list: &[CommandPattern]) -> Match {
        if exceptions(list).any(|exception| exception.starts(self)) {
            return Match::No;
        }
        Match::any(list.iter().map(|pattern| pattern.names(self)))
    }

    fn covered_by(&self, list: &[CommandPattern]) -> Match {
        if !self.program().known {
            return Match::Maybe;
        }
        let wrapper_is_covered = |wrapper: &String| {
            PLAIN_WRAPPERS.contains(&without_system_folder(wrapper))
                || list.iter().any(|pattern| pattern.is_program(wrapper))
        };
        Match::when(
            list.iter().any(|pattern| pattern.starts(self))
                && exceptions(list).all(|exception| exception.names(self) == Match::No)
                && self.writes().is_empty()
                && self.wrappers().iter().all(wrapper_is_covered)
                && self.assignments().iter().all(|(name, _)| PLAIN_VARIABLES.contains(&&**name)),
        )
    }
}
