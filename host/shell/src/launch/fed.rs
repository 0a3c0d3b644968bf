//! The names that a pipeline feeds to its last command.

use super::found::{MAX_GLOBS, Search};
use crate::reader::{Reader, Scope};
use crate::{Command, Word};

/// Programs that print names, and put no text of the script's own among them.
const LISTERS: &str = "cat cut docker fd find git grep head ls rg seq sort tail uniq";

impl Reader<'_> {
    fn feeders(&mut self, scope: &Scope) -> Option<Vec<Command>> {
        let all = self
            .reading
            .commands
            .get(scope.fed_by.clone()?)
            .filter(|it| it.len() <= MAX_GLOBS)?
            .to_vec();
        let is_plain = self.try_spend(all.iter().map(Command::size).sum())
            && all.iter().all(|it| it.reads.is_empty() && self.is_program(it.name()));
        is_plain.then_some(all)
    }

    /// Globs for the names that a command is fed, if `find` or `ls` lists them. All below a folder is given only `if_all`.
    pub fn names_fed(&mut self, scope: &Scope, if_all: bool) -> Option<Vec<Word>> {
        let feeders = self.feeders(scope)?;
        let (source, _) =
            feeders.split_first().filter(|(_, rest)| rest.iter().all(only_drops_lines))?;
        let names = match source.name() {
            "find" => Search::of(&source.args)
                .and_then(|search| search.paths(&search.printed()?, if_all))?,
            "ls" => {
                let (options, files): (Vec<_>, Vec<_>) =
                    source.args.iter().cloned().partition(|it| it.text.starts_with('-'));
                // Of a folder, `ls` would print the entries.
                let is_of_files = |it: &Word| {
                    it.known
                        && it.glob
                        && it.text.rsplit(['*', '/']).next().is_some_and(|end| end.contains('.'))
                };
                let is_plain =
                    options.iter().all(|it| it.text.chars().all(|c| "-1dtr".contains(c)));
                (is_plain && files.iter().all(is_of_files)).then_some(files)?
            }
            _ => return None,
        };
        Some(names).filter(|it| !it.is_empty() && source.directory == scope.directory)
    }

    /// Whether a command is fed names, and not text that the script has chosen, which may be commands.
    pub fn is_fed_names(&mut self, scope: &Scope) -> bool {
        let is_lister = |it: &Command| LISTERS.split(' ').any(|name| name == it.name());
        let is_syntax =
            |arg: &Word| arg.text.contains([';', '&', '|', '`', '\n']) || arg.text.contains("$(");
        self.feeders(scope).is_some_and(|all| {
            all.first().is_some_and(|first| !first.args.is_empty() || first.name() == "ls")
                && all.iter().all(|it| is_lister(it) && !it.args.iter().any(is_syntax))
        })
    }
}

fn only_drops_lines(command: &Command) -> bool {
    let (options, operands): (Vec<_>, Vec<_>) =
        command.args.iter().partition(|it| it.text.starts_with('-'));
    let are_among = |letters: &str| {
        options.iter().all(|it| it.text.chars().all(|c| letters.contains(c) || c.is_ascii_digit()))
    };
    match command.name() {
        "grep" => are_among("-vEFiz") && operands.len() == 1,
        "head" | "tail" => {
            are_among("-n") && operands.iter().all(|it| it.text.parse::<i64>().is_ok())
        }
        "sort" | "uniq" => are_among("-ruz") && operands.is_empty(),
        _ => false,
    }
}
