use checkrein_command_line::usage::Usage;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};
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
/// `deny` and loosely in `allow`. In `ask` and `deny`, it does not lift a pattern of more words than
/// its own, and does not hold if a later word repeats or negates one of its long options. In those lists, long
/// options after `...` may stand anywhere, as in `!npm publish ... --dry-run`, unless they may be another option's value.
///
/// - `ask` and `deny` match loosely. The program may be in any folder or behind any wrapper, and
///   options may stand anywhere, so `git push -f` matches `sudo /usr/bin/git -C app push origin -uf`.
///   A wrapper such as `sudo` can be listed itself. List each spelling of an option: `-f` does not
///   match `--force`. Write an option's value after `=`: `-X=put` matches `-X put` and `-XPUT`,
///   since lower case matches any case in all but the names of programs and options.
/// - `allow` matches strictly: the command must start with exactly those words. It does not cover a
///   command that redirects into a file, is named by another path (`./git`), sets a variable
///   (other than a few such as `CI` and `RUST_LOG`), or runs under a wrapper that is not itself
///   allowed (other than a shell, `command`, `env`, `nice` and `timeout`).
/// - Where a pattern is matched strictly, a last word `$` closes it: no word may follow, and its globs match
///   no `:` or `..`. So `!git push origin fix-* $` covers neither `fix-a main` nor `fix-a:main`.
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
#[derive(Deserialize, JsonSchema)]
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
    /// Whether to ask when an argument that is decided as the command runs could complete a listed
    /// command, as in `git reset $mode`. What is written out is matched either way.
    ask_about_unknown_arguments: bool,
}

impl Default for Commands {
    fn default() -> Self {
        Self {
            allow: Vec::new(),
            ask: Vec::new(),
            deny: Vec::new(),
            otherwise: Otherwise::Abstain,
            ask_about_unknown_arguments: true,
        }
    }
}

impl Commands {
    fn lists(&self) -> Lists<'_, CommandPattern> {
        let Self { allow, ask, deny, otherwise, .. } = self;
        let advice = "Use a plain, permitted command, or leave this step to the user.";
        Lists { allow, ask, deny, otherwise: *otherwise, advice }
    }
}

impl Policy for Commands {
    const NAME: &str = "access.commands";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["allow", "ask", "deny"];
    const ALWAYS: bool = true;

    fn check(&self) -> Result<()> {
        self.lists().check(CommandPattern::check)
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let doubts = self.ask_about_unknown_arguments;
        let runs: Vec<Run> =
            call.commands().into_iter().map(|command| Run { command, doubts }).collect();
        Ok(self.lists().judge(&runs, Some(&call), call.kind() == ToolKind::Shell))
    }
}

fn exceptions(list: &[CommandPattern]) -> impl Iterator<Item = CommandPattern> {
    list.iter().filter_map(CommandPattern::exception)
}

struct Run {
    command: Command,
    /// Whether an argument that is not known is to be taken for one that could be anything.
    doubts: bool,
}

impl Subject for Run {
    type Pattern = CommandPattern;

    /// Quotes only the words that name the command, since the rest may hold a secret.
    fn describe(&self) -> String {
        let command = &self.command;
        // A digit is taken only in a word as short as `ec2`.
        let is_name = |text: &String| {
            let is_word = |word: &str| {
                (1..=16).contains(&word.len())
                    && word
                        .chars()
                        .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() && text.len() <= 3)
            };
            text.len() <= 32 && text.split('-').all(is_word)
        };
        let (args, name) = (command.args(), command.name());
        // The options before the subcommand are passed over, and so is a value that one of them may have.
        let has_options = args.first().is_some_and(|arg| arg.text.starts_with(['-', '+']));
        let rest = Options::leading(&args, Usage::of(&name, &[]).valued())
            .operands
            .into_iter()
            .map(|arg| arg.text);
        let args =
            rest.skip_while(|text| has_options && !is_name(text)).take(2).take_while(is_name);
        let words = command.wrappers().into_iter().chain([command.program().text]).chain(args);
        let mut words: Vec<String> = words.collect();
        let variables = command.assignments().into_iter().map(|(name, _)| format!("{name}=…"));
        words.splice(..0, variables);
        words.extend(command.writes().into_iter().map(|path| format!("> {}", path.text)));
        format!("Running `{}`", preview(words.join(" ").trim()))
    }

    fn named_by(&self, list: &[CommandPattern]) -> Match {
        let command = &self.command;
        let programs = [command.wrappers(), vec![command.program().text]].concat();
        let candidates = list.iter().filter(|pattern| pattern.starts_with_any(&programs));
        Match::any(candidates.map(|pattern| match pattern.names(command, self.doubts) {
            Match::No => Match::No,
            _ if exceptions(list).any(|exception| exception.spares(command, pattern)) => Match::No,
            found => found,
        }))
    }

    fn covered_by(&self, list: &[CommandPattern]) -> Match {
        let command = &self.command;
        if !command.program().known {
            return Match::Maybe;
        }
        let wrapper_is_covered = |wrapper: &String| {
            PLAIN_WRAPPERS.contains(&without_system_folder(wrapper))
                || list.iter().any(|pattern| pattern.is_program(wrapper))
        };
        Match::when(
            list.iter().any(|pattern| pattern.starts(command))
                && exceptions(list).all(|exception| exception.names(command, true) == Match::No)
                && command.writes().is_empty()
                && command.wrappers().iter().all(wrapper_is_covered)
                && command.assignments().iter().all(|(name, _)| PLAIN_VARIABLES.contains(&&**name)),
        )
    }
}
