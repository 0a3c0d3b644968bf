//! The names that `find` finds, as globs, and the names that a pipeline feeds to its last command.

use crate::reader::{Reader, Scope};
use crate::{Command, Word};

const MAX_WORDS: usize = 200;
const MAX_GLOBS: usize = 64;

/// The tests and options of `find` that take no value.
const FLAGS: &str = "-a -and -daystart -depth -executable -false -ignore_readdir_race -mount -nogroup -noleaf \
    -nouser -nowarn -prune -quit -readable -true -writable -xdev";

/// Programs that print names, and put no text of the script's own among them.
const LISTERS: &str = "cat cut docker fd find git grep head ls rg seq sort tail uniq";

/// Globs for what an action is applied to, below a starting point. None stands for everything.
type Names = Option<Vec<String>>;

/// One run of `find`.
pub struct Search<'a> {
    starts: Vec<Word>,
    rest: &'a [Word],
    /// Each action, from its own word on, with what it is applied to.
    pub actions: Vec<(&'a [Word], Names)>,
    /// What the whole expression is true for.
    selected: Names,
}

impl<'a> Search<'a> {
    /// None if a word that is not known may change what the others mean, or if it follows links.
    pub fn of(args: &'a [Word]) -> Option<Self> {
        let args =
            &args[args.iter().take_while(|it| matches!(&*it.text, "-H" | "-P" | "-E")).count()..];
        let (starts, rest) = args
            .split_at(args.iter().take_while(|it| !it.text.starts_with(['-', '(', '!'])).count());
        let starts = if starts.is_empty() { vec![Word::literal(".")] } else { starts.to_vec() };
        if rest.first().is_some_and(|it| it.text == "-L") {
            return None;
        }
        let mut search = Self { starts, rest, actions: Vec::new(), selected: None };
        search.selected = (args.len() <= MAX_WORDS).then(|| search.alternatives(&None))??;
        search.rest.is_empty().then_some(search)
    }

    /// The paths that some names stand for. Everything is given only `if_all`.
    pub fn paths(&self, names: &Names, if_all: bool) -> Option<Vec<Word>> {
        let names = names.clone().or_else(|| if_all.then(|| vec!["**".into()]))?;
        let path = |start: &Word, name| Word {
            text: format!("{}/{name}", start.text.trim_end_matches('/')),
            glob: true,
            ..*start
        };
        (self.starts.len() * names.len() <= MAX_GLOBS).then(|| {
            self.starts
                .iter()
                .flat_map(|start| names.iter().map(move |name| path(start, name)))
                .collect()
        })
    }

    fn printed(&self) -> Option<Names> {
        match &self.actions[..] {
            [] => Some(self.selected.clone()),
            [([action, ..], names)] if matches!(&*action.text, "-print" | "-print0") => {
                Some(names.clone())
            }
            _ => None,
        }
    }

    fn eat(&mut self, texts: &[&str]) -> bool {
        let found = self.rest.first().is_some_and(|word| texts.contains(&word.text.as_str()));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    /// Each of these functions takes what may reach it, and gives what it may be true for.
    fn alternatives(&mut self, given: &Names) -> Option<Names> {
        let mut all = Some(Vec::new());
        loop {
            let mut names = given.clone();
            while self
                .rest
                .first()
                .is_some_and(|word| !matches!(&*word.text, "-o" | "-or" | "," | ")"))
            {
                names = self.test(names)?;
            }
            all = all
                .zip(names)
                .map(|(all, names)| [all, names].concat())
                .filter(|it| it.len() <= MAX_GLOBS);
            if !self.eat(&["-o", "-or", ","]) {
                return Some(all);
            }
        }
    }

    fn test(&mut self, given: Names) -> Option<Names> {
        let from_here = self.rest;
        let word = self.rest.split_off_first().filter(|it| it.known)?;
        match word.text.as_str() {
            "!" | "-not" => self.test(given.clone()).map(|_| given),
            "(" => self.alternatives(&given).filter(|_| self.eat(&[")"])),
            "-empty" => Some(given.or(Some(Vec::new()))),
            "-delete" | "-print" | "-print0" | "-ls" | "-printf" | "-exec" | "-execdir" | "-ok"
            | "-okdir" => {
                let values = match word.text.as_str() {
                    "-printf" => 1,
                    action if runs_a_command(action) => command_length(self.rest) + 1,
                    _ => 0,
                };
                self.rest = self.rest.get(values..).unwrap_or_default();
                self.actions.push((from_here, given.clone()));
                Some(given)
            }
            flag if FLAGS.split_ascii_whitespace().any(|it| it == flag) => Some(given),
            test if test.starts_with('-') && !test.starts_with("-f") => {
                let value = self.rest.split_off_first()?;
                let folder =
                    value.text.strip_prefix("*/").map(|it| it.trim_end_matches(['*', '/']));
                let name = match test {
                    "-name" | "-iname" => Some(value.text.as_str()),
                    "-path" | "-ipath"
                        if value.text.ends_with("/*") || !value.text.ends_with('*') =>
                    {
                        folder
                    }
                    _ => None,
                };
                let name = name.filter(|it| value.known && !it.is_empty() && !it.contains(".."));
                // A test that ignores case also finds the name in lower case, which is how most are written.
                let spellings = |name: &str| {
                    let lower =
                        Some(name.to_lowercase()).filter(|it| test.starts_with("-i") && it != name);
                    [name.into()].into_iter().chain(lower).map(|it| format!("**/{it}")).collect()
                };
                Some(given.or(name.map(spellings)))
            }
            _ => None,
        }
    }
}

pub fn runs_a_command(action: &str) -> bool {
    matches!(action, "-exec" | "-execdir" | "-ok" | "-okdir")
}

/// How many of the words after `-exec` are its command.
pub fn command_length(words: &[Word]) -> usize {
    let ends = |at: &usize| {
        words[*at].text == ";" || (words[*at].text == "+" && words[at - 1].text == "{}")
    };
    (1..words.len()).find(ends).unwrap_or(words.len())
}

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
