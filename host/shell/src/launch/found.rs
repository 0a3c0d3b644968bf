//! The names that `find` finds, as globs.

use crate::Word;

const MAX_WORDS: usize = 200;
pub const MAX_GLOBS: usize = 64;

/// The tests and options of `find` that take no value.
const FLAGS: &str = "-a -and -daystart -depth -executable -false -ignore_readdir_race -mount -nogroup -noleaf \
    -nouser -nowarn -prune -quit -readable -true -writable -xdev";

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

    pub fn printed(&self) -> Option<Names> {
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
