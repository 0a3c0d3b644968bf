//! Reads a git command: its global options, its aliases and its subcommand.

mod changes;
mod push;
mod settings;

use checkrein_sdk::Verdict;
use checkrein_sdk::shell::{Command, Options, Word};
pub use push::Push;
use settings::Settings;

use crate::unsure;
use crate::words::{is_among, joined, mentions};

const VALUED: &[&str] =
    &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"];

const FLAGS: &str = "-p -P -h -v --paginate --no-pager --bare --help --version --exec-path --html-path \
    --man-path --info-path --list-cmds --no-replace-objects --no-lazy-fetch --no-optional-locks --no-advice \
    --literal-pathspecs --no-literal-pathspecs --glob-pathspecs --noglob-pathspecs --icase-pathspecs";

/// The subcommands that read from a remote.
const FETCHES: &[&str] = &["clone", "fetch", "pull", "ls-remote"];

/// How many aliases may lead to one another.
const MAX_ALIASES: usize = 8;

/// One run of git.
#[derive(Default)]
pub struct Git {
    /// The subcommand, after aliases. Empty if there is none.
    pub subcommand: String,
    /// The words after it.
    pub args: Vec<Word>,
    /// Where `-C` leads, as written.
    pub folder: Option<Word>,
    /// Where `--work-tree` or `GIT_WORK_TREE` leads, from the folder that git starts in.
    pub work_tree: Option<Word>,
    settings: Settings,
    /// Why git may do something else as well.
    doubt: Option<&'static str>,
}

impl Git {
    /// Reads the command, if it is git.
    pub fn read(command: &Command) -> Option<Self> {
        let mut words = command.args();
        match command.name().as_str() {
            "git" | "git.exe" => {}
            name => words.insert(0, Word::literal(name.strip_prefix("git-")?)),
        }
        let assignments = command.assignments();
        let mut git =
            Self { settings: Settings::from_environment(&assignments), ..Self::default() };
        git.work_tree = assignments
            .into_iter()
            .rfind(|(name, _)| name == "GIT_WORK_TREE")
            .map(|(_, value)| value);
        git.follow_aliases(words);
        git.work_tree = git.work_tree.take().map(|tree| onward(git.folder.as_ref(), &tree));
        if git.carries_a_command() {
            git.doubt = Some("what the command given to git will do");
        }
        Some(git)
    }

    /// The question that a guard should put if the subcommand may not be all that git does.
    pub fn ask_about_doubts(&self) -> Option<Verdict> {
        self.doubt.map(unsure)
    }

    /// Whether it reads from a remote.
    pub fn fetches(&self) -> bool {
        FETCHES.contains(&self.subcommand.as_str())
    }

    /// The first word after the subcommand that is no option: `add` in `git worktree add`.
    pub fn action(&self) -> Option<Word> {
        Options::leading(&self.args, &[]).operands.into_iter().next()
    }

    fn follow_aliases(&mut self, mut words: Vec<Word>) {
        for _ in 0..=MAX_ALIASES {
            self.read_globals(&words);
            // Git ignores an alias that has the name of one of its own commands.
            let own =
                self.fetches() || self.pushes() || changes::may_change_files(&self.subcommand);
            let Some(alias) = self.settings.alias(&self.subcommand).filter(|_| !own) else {
                return;
            };
            let Some(expansion) = settings::alias_words(alias) else { break };
            words = [expansion, std::mem::take(&mut self.args)].concat();
        }
        self.doubt = Some("what this git alias runs");
    }

    fn read_globals(&mut self, words: &[Word]) {
        let split = Options::leading(words, VALUED);
        for (name, value) in &split.options {
            match (name.as_str(), value) {
                ("-C", Some(folder)) => self.folder = Some(onward(self.folder.as_ref(), folder)),
                ("--work-tree", Some(tree)) => self.work_tree = Some(tree.clone()),
                ("-c", Some(setting)) => self.settings.add(setting),
                ("--config-env", Some(setting)) => {
                    self.settings.add(&Word { known: false, ..setting.clone() })
                }
                (name, _) if VALUED.contains(&name) || is_among(name, FLAGS) => {}
                _ => {
                    self.doubt =
                        Some("what git does after an option that is not one of its usual ones")
                }
            }
        }
        let mut operands = split.operands.into_iter();
        let subcommand = operands.next().unwrap_or_else(|| Word::literal(""));
        if !subcommand.known || subcommand.glob || self.settings.is_open() {
            self.doubt = Some("which git command this is");
        }
        self.subcommand = subcommand.text;
        self.args = operands.collect();
    }

    /// Whether it runs, or stores as an alias, another command that a guard would want to see.
    fn carries_a_command(&self) -> bool {
        let has = |test: fn(&str) -> bool| self.args.iter().any(|arg| test(&arg.text));
        let carries = match self.subcommand.as_str() {
            "config" => has(|arg| arg.to_lowercase().starts_with("alias.")),
            "submodule" => has(|arg| arg == "foreach"),
            "bisect" => has(|arg| arg == "run"),
            "rebase" => has(|arg| arg.starts_with("-x") || arg.starts_with("--ex")),
            _ => false,
        };
        carries && mentions(&joined(&self.args), &["push", "worktree", "reset", "gh", "rm"])
    }
}

/// Where `next` leads from `folder`.
fn onward(folder: Option<&Word>, next: &Word) -> Word {
    match folder.filter(|_| !next.text.starts_with(['/', '~'])) {
        Some(folder) => Word {
            text: format!("{}/{}", folder.text, next.text),
            known: folder.known && next.known,
            glob: folder.glob || next.glob,
        },
        None => next.clone(),
    }
}
