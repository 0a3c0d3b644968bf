//! The files that a call reads, writes or removes.

use checkrein_command_line::usage::{Role, Usage};
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use super::arguments::{arguments, file_url};
use super::values::values_in;

/// What is done to a file.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Operation {
    List,
    Read,
    Write,
    RemoveTree,
}

/// One use of one path.
pub struct Touch {
    pub path: Word,
    pub operation: Operation,
    /// False for an argument that may be no path at all, such as `status` in `git status`.
    pub certain: bool,
    /// Whether all that lies beneath the path is touched too.
    pub recursive: bool,
}

/// The arguments by which a search tool narrows its folder.
#[derive(Default, Deserialize)]
struct Narrowing {
    glob: Option<String>,
    include: Option<String>,
}

impl Touch {
    /// Whether it only reads a file whose secrets the sandbox hides.
    pub fn reads_hidden(&self) -> bool {
        !self.changes() && self.path.known && context::is_hidden(&self.path.text)
    }

    /// Every use of a path in a call.
    pub fn all_in(call: &Call) -> Vec<Self> {
        let mut paths = call.paths();
        let mut touches = Vec::new();
        if call.kind() == ToolKind::Write {
            if paths.is_empty() {
                touches
                    .push(Self::new(Word { known: false, ..Word::literal("?") }, Operation::Write));
            }
            touches.extend(
                paths.into_iter().map(|path| Self::new(Word::literal(path), Operation::Write)),
            );
            return touches;
        }
        if call.kind() == ToolKind::Read {
            if paths.is_empty() {
                paths.push(".".into());
            }
            let Narrowing { glob, include } = call.arguments_as().unwrap_or_default();
            touches.extend(glob.or(include).map(|glob| {
                let path = Word { text: format!("{}/{glob}", paths[0]), known: true, glob: true };
                Self::new(path, Operation::Read)
            }));
        }
        // A shell tool's own path is the folder that it runs in.
        let is_shell = call.kind() == ToolKind::Shell;
        let operation = if is_shell { Operation::List } else { Operation::Read };
        let urls = call.urls();
        let local = urls.iter().filter_map(|url| file_url(url).map(String::from));
        touches.extend(paths.into_iter().chain(local).map(|path| Self {
            recursive: !is_shell,
            ..Self::new(Word::literal(path), operation)
        }));
        let commands = call.commands();
        let values = values_in(&commands);
        for command in &commands {
            let own = Self::all_by(command);
            touches.extend(Self::guesses(command, &own, &values));
            touches.extend(own);
        }
        touches
    }

    /// A change that has been made to exactly this path.
    pub fn made(path: &str) -> Self {
        Self::new(Word::literal(path), Operation::Write)
    }

    pub fn changes(&self) -> bool {
        matches!(self.operation, Operation::Write | Operation::RemoveTree)
    }

    fn new(path: Word, operation: Operation) -> Self {
        Self { path, operation, certain: true, recursive: false }
    }

    /// What a command does to a path that is not known, it may do to any of the line's `values`.
    fn guesses(command: &Command, own: &[Self], values: &[Word]) -> Vec<Self> {
        let mut unknown: Vec<&Self> = own.iter().filter(|touch| !touch.path.known).collect();
        unknown.dedup_by_key(|touch| (touch.operation, touch.recursive));
        let guess =
            |touch: &Self, value| Self { path: command.locate(value), certain: false, ..*touch };
        let pairs = unknown.into_iter().flat_map(|touch| values.iter().map(move |v| (touch, v)));
        pairs.map(|(touch, value)| guess(touch, value)).collect()
    }

    fn all_by(command: &Command) -> Vec<Self> {
        let (name, args) = (command.name(), command.args());
        let (name, usage) = (name.as_str(), Usage::of(&name, &args));
        let recursive = usage.descends(&args);
        let removes = name == "find" || name == "rm" && (recursive || may_hide_options(&args));
        let (changed, redirected) = (command.changed_paths(), command.writes());

        let mut touches = Vec::new();
        for path in &changed {
            touches.push(match (redirected.contains(path), removes) {
                (true, _) => Self::new(path.clone(), Operation::Write),
                (false, true) => {
                    let path = if name == "find" { found(path, &args) } else { path.clone() };
                    Self { recursive: true, ..Self::new(path, Operation::RemoveTree) }
                }
                (false, false) => Self { recursive, ..Self::new(path.clone(), Operation::Write) },
            });
        }
        touches.extend(command.reads().into_iter().map(|path| Self::new(path, Operation::Read)));

        let mut words = arguments(name, &args, usage);
        if matches!(name, "cp" | "mv" | "ln")
            && !Options::parse(&args, &[]).has(&["-t", "--target-directory"])
        {
            words.truncate(words.len().saturating_sub(1).max(1));
        }
        for (word, role) in words {
            let path = command.locate(&word);
            // What is moved can be read under its new name.
            if name == "mv" || !changed.contains(&path) {
                let is_path = word.known && word.text.starts_with(['/', '~'])
                    || word.text.split('/').any(|part| part == "..");
                let is_path = is_path && !word.text.contains(char::is_whitespace);
                touches.push(Self {
                    certain: role == Role::File || is_path,
                    recursive,
                    ..Self::new(
                        path,
                        if role == Role::Name { Operation::List } else { Operation::Read },
                    )
                });
            }
        }
        if command.program().text.contains('/') {
            let program = command.locate(&command.program());
            touches.push(Self { certain: false, ..Self::new(program, Operation::Read) });
        }
        touches.retain(|touch| touch.path.text != "/dev/null");
        touches
    }
}

/// In `rm $FLAGS folder` the first word may be `-r`. In `rm "$file"` it is surely the file.
fn may_hide_options(args: &[Word]) -> bool {
    let operands = Options::parse(args, &[]).operands;
    operands.len() > 1 && !operands[0].known
}

/// What `find -delete` removes under `start`: everything, unless one `-name` narrows it.
fn found(start: &Word, args: &[Word]) -> Word {
    let widens = |arg: &Word| matches!(&*arg.text, "!" | "-not" | "-o" | "-or" | ",");
    let tests = args.split(|arg| arg.text == "-delete").next().unwrap_or_default();
    match tests.windows(2).find(|pair| pair[0].text == "-name") {
        Some([_, name]) if name.known && !args.iter().any(widens) => {
            Word { text: format!("{}/{}", start.text, name.text), glob: true, ..*start }
        }
        _ => start.clone(),
    }
}
