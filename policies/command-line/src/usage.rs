//! Which of a program's options take a value, and which of its words are paths. `usage.txt` has the entries.

use std::collections::HashMap;
use std::sync::LazyLock;

use checkrein_sdk::shell::{Options, Word};

/// What a word is to its program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// A file that is read.
    File,
    /// A path that is listed or used, and whose content is not shown.
    Name,
    /// No path.
    Text,
    /// A pattern or a program, which is no path either.
    Script,
    /// The file of a pattern or a program.
    ScriptFile,
    /// A glob for the files to search.
    Glob,
    /// It may be a file that is read.
    Any,
}

/// What is known of one program, or of one of its subcommands.
#[derive(Clone, Default)]
pub struct Usage {
    operands: Vec<Role>,
    /// The options that take a value, and that value's role.
    valued: Vec<&'static str>,
    roles: Vec<Role>,
    flags: Vec<&'static str>,
    shows: Vec<&'static str>,
    hides: Vec<&'static str>,
    pairs: Vec<&'static str>,
    rest: Vec<&'static str>,
    descends: Option<Vec<&'static str>>,
    has_subcommands: bool,
    /// For a subcommand, its program's name.
    program: Option<&'static str>,
}

static TABLE: LazyLock<HashMap<&str, Usage>> = LazyLock::new(|| parse(include_str!("usage.txt")));

fn role(name: &str) -> Option<Role> {
    let roles = [
        ("file", Role::File),
        ("name", Role::Name),
        ("text", Role::Text),
        ("script", Role::Script),
        ("script-file", Role::ScriptFile),
        ("glob", Role::Glob),
        ("any", Role::Any),
    ];
    roles.into_iter().find(|(it, _)| *it == name).map(|(_, role)| role)
}

fn parse(text: &'static str) -> HashMap<&'static str, Usage> {
    let (mut table, mut names) = (HashMap::<_, Usage>::new(), Vec::new());
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            names = heading.split(' ').collect();
            for name in &names {
                let common = table.get("*").cloned().unwrap_or_default();
                let mut usage = common.clone();
                if let Some((program, _)) = name.split_once('/') {
                    let above = table.entry(program).or_insert(common);
                    usage =
                        Usage { program: Some(program), has_subcommands: false, ..above.clone() };
                    above.has_subcommands = true;
                }
                table.insert(name, usage);
            }
        } else if let Some((key, words)) = line.split_once(':') {
            names.iter().for_each(|name| {
                table.entry(name).or_default().add(key, words.split_whitespace().collect())
            });
        }
    }
    table
}

impl Usage {
    /// The entry for a command. A program that has none gets the options that mean the same everywhere.
    pub fn of(program: &str, args: &[Word]) -> &'static Self {
        let usage = TABLE.get(program).unwrap_or_else(|| &TABLE["*"]);
        let subcommand = usage
            .has_subcommands
            .then(|| Options::leading(args, &usage.valued).operands.into_iter().next());
        subcommand
            .flatten()
            .and_then(|it| TABLE.get(&*format!("{program}/{}", it.text)))
            .unwrap_or(usage)
    }

    /// The options that take a value.
    pub fn valued(&self) -> &[&'static str] {
        &self.valued
    }

    /// Whether an option is known to take no value.
    pub fn is_flag(&self, option: &str) -> bool {
        self.flags.contains(&option)
    }

    /// The words that are not options, each with its role. A value is given even for an
    /// option that is not known, if it is joined with `=`.
    pub fn words(&self, args: &[Word]) -> Vec<(Word, Role)> {
        let Some(program) = self.program.map(|name| &TABLE[name]) else {
            return self.own_words(args);
        };
        let (before, rest) =
            args.split_at(args.len() - Options::leading(args, &program.valued).operands.len());
        [program.own_words(before), self.own_words(rest.get(1..).unwrap_or_default())].concat()
    }

    fn own_words(&self, args: &[Word]) -> Vec<(Word, Role)> {
        let is_in_pair = |at: usize| {
            args[at.saturating_sub(2)..=at].iter().any(|it| self.pairs.contains(&&*it.text))
        };
        let kept = args
            .iter()
            .take_while(|it| !self.rest.contains(&&*it.text))
            .enumerate()
            .filter(|(at, _)| !is_in_pair(*at));
        let (mut kept, mut rest, mut long) =
            (kept.map(|(_, word)| word.clone()), Vec::new(), Vec::new());
        // A long option with one dash, such as `-keyout`, would be read as a bundle of letters.
        let is_long =
            |text: &str| text.len() > 2 && !text.starts_with("--") && self.valued.contains(&text);
        while let Some(word) = kept.next() {
            match is_long(&word.text) {
                true => long.push((word.text, kept.next())),
                false => rest.push(word),
            }
        }
        let mut split = Options::parse(&rest, &self.valued);
        split.options.extend(long);
        let role_of = |option: &str| {
            self.valued.iter().rposition(|it| *it == option).map_or(Role::Any, |at| self.roles[at])
        };
        let is_given = |options: &[&str]| {
            split.has(options) || args.iter().any(|arg| options.contains(&&*arg.text))
        };
        let (shows, hides) =
            (is_given(&self.shows), is_given(&self.hides) && !split.has(&["-p", "--patch"]));
        let has_script = split
            .options
            .iter()
            .any(|(option, _)| matches!(role_of(option), Role::Script | Role::ScriptFile));
        let roles = Vec::from_iter(
            self.operands
                .iter()
                .copied()
                .filter(|role| *role != Role::Script || !has_script && !hides),
        );
        let operands = split.operands.iter().enumerate();
        let operands = operands.map(|(at, word)| {
            (word.clone(), roles.get(at).or(roles.last()).copied().unwrap_or(Role::Any), true)
        });
        let values = split
            .options
            .iter()
            .filter_map(|(option, value)| Some((value.clone()?, role_of(option), false)));
        let adjusted = values.chain(operands).map(|(word, role, is_operand)| match role {
            Role::Name if shows && is_operand => (word, Role::Any),
            Role::File | Role::Glob | Role::Any if hides => (word, Role::Name),
            _ => (word, role),
        });
        adjusted.collect()
    }

    /// The role of the last of its operands, and so of most.
    pub fn operand_role(&self) -> Role {
        self.operands.last().copied().unwrap_or(Role::Any)
    }

    /// Whether its first operand is a pattern or a program.
    pub fn takes_a_script(&self) -> bool {
        self.operands.first() == Some(&Role::Script)
    }

    /// Whether it goes through the folders that it is given.
    pub fn descends(&self, args: &[Word]) -> bool {
        let options = self.descends.as_deref().unwrap_or(&["-r", "-R", "--recursive"]);
        options == ["always"]
            || !options.is_empty() && Options::parse(args, &self.valued).has(options)
    }

    fn add(&mut self, key: &str, words: Vec<&'static str>) {
        match (key, role(key)) {
            ("operands", _) => self.operands = words.into_iter().filter_map(role).collect(),
            ("flags", _) => self.flags.extend(words),
            ("shows", _) => self.shows = words,
            ("hides", _) => self.hides = words,
            ("pairs", _) => self.pairs = words,
            ("rest", _) => self.rest = words,
            ("descends", _) => self.descends = Some(words),
            (_, role) => {
                self.roles.extend(words.iter().map(|_| role.unwrap_or(Role::Any)));
                self.valued.extend(words);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_has_only_known_keys_and_roles() {
        let lines = include_str!("usage.txt")
            .lines()
            .filter(|it| !it.is_empty() && !it.starts_with(['#', '[']));
        for (key, words) in lines.map(|line| line.split_once(':').unwrap()) {
            let are = |test: fn(&str) -> bool| words.split_whitespace().all(test);
            match key {
                "operands" => assert!(are(|it| role(it).is_some()), "{words}"),
                _ => assert!(
                    (role(key).is_some()
                        || ["flags", "shows", "hides", "pairs", "rest", "descends"].contains(&key))
                        && are(|it| it.starts_with('-') || it == "always"),
                    "{key}:{words}"
                ),
            }
        }
    }

    #[test]
    fn words_get_their_roles() {
        for (line, expected) in [
            ("grep -A3 x a", "3=Text x=Script a=File"),
            ("grep -e x a", "x=Script a=File"),
            ("git -C w grep x a", "w=Name x=Script a=Any"),
            ("git log a", "a=Name"),
            ("git log -p a", "a=Any"),
            ("git checkout -bfix", "fix=Text"),
            ("new --jq .a --other=b c", ".a=Text b=Any c=Any"),
        ] {
            let words = Vec::from_iter(line.split(' ').map(Word::literal));
            let found = Usage::of(&words[0].text, &words[1..]).words(&words[1..]);
            assert_eq!(
                Vec::from_iter(found.iter().map(|(word, role)| format!("{}={role:?}", word.text)))
                    .join(" "),
                expected
            );
        }
    }
}
