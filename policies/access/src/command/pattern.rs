//! Patterns such as `git push --force`, matched loosely to object and strictly to allow.

use checkrein_command_line::usage::Usage;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use super::exception::{is_in_force, takes_back};
use crate::lists::Match;

/// Folders that an agent cannot plant a program in.
const SYSTEM_FOLDERS: &[&str] = &["/bin/", "/usr/bin/"];

/// The last word of a pattern that takes no further words.
const END: &str = "$";

/// In an exception, the options after this word may stand anywhere.
const ANYWHERE: &str = " ... ";

/// A program and its first arguments.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct CommandPattern(#[schemars(regex(pattern = r"\S"))] String);

impl CommandPattern {
    pub fn check(&self) -> Result<()> {
        if self.0.contains(['|', '&', ';', '<', '>', '\'', '"']) {
            let hint = "give one program and its first words, with no quotes or shell operators";
            return Err(format!("`{}` is not a command pattern: {hint}", self.0).into());
        }
        for word in words(&self.0) {
            fast_glob::validate(word).map_err(|error| format!("`{}`: {error}", self.0))?;
        }
        Ok(())
    }

    /// The pattern that follows a `!`.
    pub fn exception(&self) -> Option<Self> {
        self.0.strip_prefix('!').map(|pattern| Self(pattern.into()))
    }

    /// Whether the command is this one, however it is spelt or wrapped. Without `doubts`, an
    /// argument that is not known is taken as it is written.
    pub fn names(&self, command: &Command, doubts: bool) -> Match {
        names(&words(&self.0), command, doubts)
    }

    /// Whether it can name a command that has these programs, which are its own and its wrappers.
    pub fn starts_with_any(&self, programs: &[String]) -> bool {
        let first = base_name(self.0.split_whitespace().next().unwrap_or_default());
        programs.iter().any(|program| fits(first, base_name(program)))
    }

    /// Whether this exception spares the command from `pattern`.
    pub fn spares(&self, command: &Command, pattern: &Self) -> bool {
        let (start, options) = self.parts();
        let (own, args) = (words(&start.0), command.args());
        if own.len() + options.len() < words(&pattern.0).len() || !start.starts(command) {
            return false;
        }
        let (stated, further) = args.split_at(own.len() - 1);
        let usage = Usage::of(&command.name(), &args);
        !takes_back(further, stated) && options.iter().all(|it| is_in_force(it, further, usage))
    }

    /// The first words of an exception, and the options that may stand anywhere after them.
    fn parts(&self) -> (Self, Vec<&str>) {
        let is_all_options = |rest: &str| rest.split_whitespace().all(|it| it.starts_with("--"));
        let parts = self.0.split_once(ANYWHERE).filter(|(_, rest)| is_all_options(rest));
        let (start, rest) = parts.unwrap_or((&self.0, ""));
        (Self(start.into()), rest.split_whitespace().collect())
    }

    /// Whether the command starts with exactly these words, and ends with them if the pattern is closed.
    pub fn starts(&self, command: &Command) -> bool {
        let (words, program, args) = (words(&self.0), command.program(), command.args());
        let Some((name, rest)) = words.split_first() else { return false };
        let literal = |word: &Word| word.known && !word.glob;
        // `./gradlew` is another program after a `cd`.
        let moved = || command.path(".") != Some(context::workspace().unwrap_or(".".into()));
        literal(&program)
            && is_program(name, &program.text)
            && !(program.text.contains('/') && !program.text.starts_with(['/', '~']) && moved())
            && rest.len() <= args.len()
            && rest.iter().zip(&args).all(|(word, arg)| literal(arg) && fits(word, &arg.text))
            && (!self.is_closed()
                || rest.len() == args.len()
                    && rest.iter().zip(&args).all(|(word, arg)| !leads_elsewhere(word, &arg.text)))
    }

    fn is_closed(&self) -> bool {
        self.0.split_whitespace().next_back() == Some(END)
    }

    /// Whether this is a lone program name that covers every use of `program`.
    pub fn is_program(&self, program: &str) -> bool {
        matches!(words(&self.0)[..], [name] if is_program(name, program)) && !self.is_closed()
    }
}

/// Whether the command surely is one of these patterns.
pub fn is_one_of(patterns: &[&str], command: &Command) -> bool {
    let (name, wrappers) = (command.name(), command.wrappers());
    let could_be = |pattern: &&&str| {
        !wrappers.is_empty() || fits(pattern.split(' ').next().unwrap_or_default(), &name)
    };
    patterns
        .iter()
        .filter(could_be)
        .any(|pattern| names(&words(pattern), command, false) == Match::Yes)
}

/// Whether a program's arguments surely have the words of a pattern that follow the program.
pub fn has_words(pattern: &str, program: &str, args: &[Word]) -> bool {
    has_arguments(&words(pattern), program, args.to_vec(), false) == Match::Yes
}

/// The words to match. A pattern is a prefix already, so a last `*` adds nothing.
fn words(pattern: &str) -> Vec<&str> {
    let mut words: Vec<&str> = pattern.split_whitespace().collect();
    if words.len() > 1 && matches!(words.last(), Some(&("*" | END))) {
        words.pop();
    }
    words
}

/// Whether a glob has matched its way to another target, as `fix-*` does in `fix-a:main` and `fix-a/../main`.
fn leads_elsewhere(pattern: &str, text: &str) -> bool {
    [":", ".."].iter().any(|mark| text.matches(mark).count() > pattern.matches(mark).count())
}

/// Matches one word, in which `/` is a character like any other.
pub fn fits(pattern: &str, text: &str) -> bool {
    if !pattern.starts_with('!') && !pattern.contains('/') && !text.contains('/') {
        return pattern == text || fast_glob::glob_match(pattern, text);
    }
    // The prefix keeps a leading `!` from negating the glob.
    let flat = |text: &str| format!("_{}", text.replace('/', "\0"));
    pattern == text || fast_glob::glob_match(flat(pattern), flat(text))
}

/// Programs take some words in any letter case, such as git's settings and HTTP methods.
fn fits_loosely(pattern: &str, text: &str) -> bool {
    fits(pattern, text) || fits(pattern, &text.to_ascii_lowercase())
}

/// `git` for `/usr/bin/git`, but `./git` stays as it is.
pub fn without_system_folder(program: &str) -> &str {
    SYSTEM_FOLDERS.iter().find_map(|folder| program.strip_prefix(folder)).unwrap_or(program)
}

fn is_program(pattern: &str, program: &str) -> bool {
    let spellings = [program, without_system_folder(program)];
    pattern == program
        || !program.contains("..")
            && spellings
                .iter()
                .any(|text| fast_glob::glob_match(format!("_/{pattern}"), format!("_/{text}")))
}

pub fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

pub fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Options, and settings such as `of=FILE`, mean the same wherever they stand.
fn is_movable(word: &str) -> bool {
    is_option(word) || word.contains('=')
}

fn names(pattern: &[&str], command: &Command, doubts: bool) -> Match {
    let Some((program, rest)) = pattern.split_first() else { return Match::Yes };
    let is_named = |name: &str| fits(base_name(program), base_name(name));
    let mut found = Match::No;
    if is_named(&command.program().text) {
        found = has_arguments(rest, &command.name(), command.args(), doubts);
    }
    // Git is listed too, with its own options, whenever it runs another command.
    if command.wrappers().iter().any(|wrapper| is_named(wrapper) && base_name(wrapper) != "git") {
        // A wrapper's own options are not reported, so any are taken to match.
        let inner = rest.iter().position(|word| !is_option(word)).unwrap_or(rest.len());
        found = found.max(names(&rest[inner..], command, doubts));
    }
    found
}

fn has_arguments(pattern: &[&str], program: &str, mut args: Vec<Word>, doubts: bool) -> Match {
    args.iter_mut().for_each(|arg| arg.known |= !doubts);
    let (options, operands): (Vec<&str>, _) = pattern.iter().partition(|word| is_movable(word));
    let found = has_operands(&operands, &args);
    if found == Match::No || options.is_empty() {
        return found;
    }
    let valued = Usage::of(program, &args).valued();
    options.into_iter().map(|option| has_option(option, &args, valued)).fold(found, Match::min)
}

/// Looks for an option anywhere before `--`: whole, with `=value`, or letter by letter in bundles. The values of the
/// `valued` options are no options.
fn has_option(option: &str, args: &[Word], valued: &[&str]) -> Match {
    if option.split_once('=').is_some_and(|(name, value)| has_value(name, value, args)) {
        return Match::Yes;
    }
    let letters = Options::parse(args, valued);
    let args = || args.iter().take_while(|arg| arg.text != "--");
    if !is_option(option) {
        return Match::when(args().any(|arg| fits(option, &arg.text)));
    }
    let given = || args().map(|arg| arg.text.as_str()).filter(|text| is_option(text));
    let whole = given().any(|text| fits(option, text.split('=').next().unwrap_or(text)));
    let bundled = |letter| letters.has(&[&format!("-{letter}")]);
    // Longer ones, such as `-delete`, are words and not bundles.
    let is_bundle = !option.starts_with("--") && option.len() <= 4;
    if whole
        || given().any(|text| fits(option, text))
        || is_bundle && option.chars().skip(1).all(bundled)
    {
        return Match::Yes;
    }
    let name = option.split('=').next().unwrap_or(option);
    let abbreviated = given().any(|text| text.len() > 3 && text != name && name.starts_with(text));
    let hidden = args().any(|arg| !arg.known && arg.text.starts_with(['$', '`', '-', '{']));
    if abbreviated || hidden { Match::Maybe } else { Match::No }
}

/// Whether an option is given this value, in the same word or the next.
fn has_value(option: &str, value: &str, args: &[Word]) -> bool {
    if !is_option(option) {
        return false;
    }
    let split = Options::parse(args, &[option]);
    split.values(&[option]).any(|given| fits_loosely(value, given.text.trim_start_matches('=')))
}

/// Matches the first operands. A word after an option may be that option's value, so it is tried
/// both ways.
fn has_operands(operands: &[&str], args: &[Word]) -> Match {
    // `reached[n]` says whether the words so far can have matched the first `n` operands.
    let mut reached = vec![Match::No; operands.len() + 1];
    reached[0] = Match::Yes;
    let mut may_be_value = false;
    for (at, arg) in args.iter().enumerate() {
        if is_option(&arg.text) {
            may_be_value = !arg.text.contains('=') && arg.text != "--";
            continue;
        }
        // As in `cargo +nightly publish` and `make V=1 deploy`.
        let skippable =
            std::mem::take(&mut may_be_value) || arg.text.starts_with('+') || is_movable(&arg.text);
        let is_value = skippable && args[at + 1..].iter().any(|arg| !is_option(&arg.text));
        for (n, operand) in operands.iter().enumerate().rev() {
            let here = reached[n];
            if fits_loosely(operand, &arg.text) {
                reached[n + 1] = reached[n + 1].max(here);
            } else if !arg.known && !is_value || arg.glob && fits(&arg.text, operand) {
                let all = operands.len();
                reached[all] = reached[all].max(here.min(Match::Maybe));
            }
            if !skippable {
                reached[n] = Match::No;
            }
        }
    }
    reached[operands.len()]
}
