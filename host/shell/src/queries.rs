//! Expansions whose result is known well enough: temporary folders, and the questions that people put to their tools.

use crate::launch::is_shell;
use crate::programs::searches;
use crate::reader::Reader;
use crate::{Command, Word};

/// What stands for the name that `mktemp` picks.
const TEMPLATE: &str = "tmp.XXXXXXXXXX";

/// If `$TMPDIR` is not set, a path under it starts at the root, where these are.
const TOP_FOLDERS: &str = ". .. Applications Library System Users Volumes bin boot dev etc home lib lib64 media mnt nix opt \
    private proc root run sbin srv sys tmp usr var";

/// The commands that print one folder.
pub const FOLDER_QUERIES: &str = "bazel info, brew --prefix, composer config, conda info, dirname, gem env, git rev-parse, \
    go env, hatch env find, llvm-config, npm bin, npm prefix, npm root, pg_config, pipenv --venv, pnpm bin, poetry env, pwd, \
    pyenv prefix, pyenv root, rbenv root, realpath, rustc --print, stack path, swift build --show-bin-path, \
    xcode-select -p, yarn bin, /usr/libexec/java_home";

/// The commands that print shell text which only sets a tool up.
const SET_UP: &str = "anyenv init, brew shellenv, cargo llvm-cov show-env, conda shell.*, devbox shellenv, dircolors, direnv export, direnv hook, \
    fnm env, frum init, goenv init, jenv init, luarocks path, mamba shell, micromamba shell, minikube docker-env, \
    minikube -p * docker-env, mise activate, mise env, mise hook-env, nodenv init, opam env, opam config env, phpenv init, pixi shell-hook, plenv init, \
    poetry env activate, proto activate, pyenv init, pyenv virtualenv-init, rbenv init, rtx activate, rtx env, ssh-agent -s, \
    starship init, swiftenv init, vfox activate, zoxide init";

/// The text in `$(...)` or in backquotes, if that is all of `text`.
pub fn inside(text: &str) -> Option<&str> {
    text.strip_prefix("$(")
        .and_then(|it| it.strip_suffix(')'))
        .or_else(|| text.strip_prefix('`')?.strip_suffix('`'))
}

/// The words of a substitution that holds one plain command.
pub fn substituted(text: &str) -> Option<Vec<&str>> {
    plain_words(inside(text)?)
}

/// The words of a command that has no operator and no substitution.
pub fn plain_words(command: &str) -> Option<Vec<&str>> {
    let words = Vec::from_iter(
        command
            .split([' ', '\t'])
            .filter(|word| !matches!(*word, "" | "2>/dev/null"))
            .map(|word| word.trim_matches(['"', '\''])),
    );
    (!words.is_empty()
        && !words
            .iter()
            .any(|word| word.contains([';', '&', '|', '<', '>', '(', ')', '`', '\n', '\\'])))
    .then_some(words)
}

/// Whether a command starts as an entry does. An entry's long option may come after other words.
pub fn is_listed(list: &str, words: &[&str]) -> bool {
    list.split(", ").any(|entry| {
        let mut given = words.iter().enumerate().map(|(at, word)| {
            if at == 0 && !entry.starts_with('/') {
                word.rsplit('/').next().unwrap_or(word)
            } else {
                word
            }
        });
        entry.split(' ').all(|wanted| {
            if wanted.starts_with("--") {
                return given.any(|word| word == wanted);
            }
            given.next().is_some_and(|word| {
                wanted.strip_suffix('*').map_or(word == wanted, |start| word.starts_with(start))
            })
        })
    })
}

/// Whether `text` has one substitution, which gives one path or a date.
pub fn is_query(text: &str) -> bool {
    let text = &text
        [text.find("$(").filter(|at| !text[..*at].contains(char::is_whitespace)).unwrap_or(0)..];
    let (query, rest) = text.split_at(text.find(')').map_or(text.len(), |at| at + 1));
    !rest.contains(char::is_whitespace)
        && (query.starts_with("$(date +")
            || searches(query).is_some()
            || substituted(query).is_some_and(|it| is_listed(FOLDER_QUERIES, &it)))
}

/// Whether `text` is a path in whatever folder a substitution prints, as `$(tool home)/bin/x` is.
pub fn is_under_substitution(text: &str) -> bool {
    text.starts_with("$(")
        && text.rsplit_once(")/").is_some_and(|(_, path)| path.split('/').all(is_plain_name))
}

pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('-')
        && name.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c))
}

impl Reader<'_> {
    /// Whether `eval` of this word only sets a tool up, as `eval "$(pyenv init -)"` does.
    pub fn only_sets_up(&mut self, script: &Word) -> bool {
        substituted(&script.text).filter(|_| !script.known).is_some_and(|words| {
            let is_set_up = is_listed(SET_UP, &words) || words == ["ssh-agent"];
            is_set_up
                && !words[0].contains('/') | words[0].starts_with(['/', '~', '$'])
                && self.is_program(words[0])
        })
    }

    /// What a substitution gives, if its one command is `mktemp` or `pwd`.
    pub fn printed_by(&mut self, script: &str, command: &Command) -> Option<Word> {
        let is_alone =
            !script.replace("2>/dev/null", "").contains([';', '&', '|', '<', '>', '\n', '!']);
        let name = command.name();
        if !(is_alone
            && matches!(name, "mktemp" | "pwd")
            && command.wrappers.iter().all(|it| is_shell(it.rsplit('/').next().unwrap_or(it)))
            && command.assignments.is_empty()
            && self.is_program(name))
        {
            return None;
        }
        match name {
            "pwd" => command
                .directory
                .clone()
                .filter(|it| command.args.is_empty() && it.starts_with(['/', '~'])),
            _ => temporary_path(&command.args).filter(|_| self.is_inherited("TMPDIR")),
        }
        .map(Word::literal)
    }
}

/// None if `mktemp` may fail, and so print nothing.
fn temporary_path(args: &[Word]) -> Option<String> {
    let (mut template, mut folder, mut suffix, mut args) = (None, None, "", args.iter());
    let known = |word: &Word| match word.text.as_str() {
        "$TMPDIR" | "${TMPDIR}" => Some("/tmp".to_owned()),
        text => word.known.then(|| text.into()),
    };
    while let Some(arg) = args.next() {
        match arg.text.split_once('=').filter(|_| arg.known) {
            Some(("--tmpdir", value)) => folder = Some(value.into()),
            Some(("--suffix", value)) => suffix = value,
            _ => match arg.text.as_str() {
                "-d" | "--directory" | "-q" | "-u" => {}
                "-t" | "-dt" | "--tmpdir" => folder = folder.or(Some("/tmp".into())),
                "-p" | "-dp" => folder = Some(known(args.next()?)?),
                "--suffix" => suffix = &args.next().filter(|it| it.known)?.text,
                text if text.starts_with('-') || template.is_some() => return None,
                _ => template = Some(known(arg)?),
            },
        }
    }
    let path = match (folder, template) {
        (folder, None) => format!("{}/{TEMPLATE}", folder.as_deref().unwrap_or("/tmp")),
        (Some(folder), Some(template)) => format!("{folder}/{template}"),
        (None, Some(template)) => template,
    };
    let (parent, name) = path.rsplit_once('/').unwrap_or((".", &path));
    let exists = matches!(parent, "." | "~" | "/tmp" | "/var/tmp" | "/dev/shm");
    (exists && name.contains("XXX") && !suffix.contains('/')).then(|| format!("{path}{suffix}"))
}

/// What a word that starts with `$TMPDIR` stands for, if it would be harmless with that variable unset too.
pub fn under_temporary_folder(rest: &str) -> Option<String> {
    let first = rest.trim_start_matches('/').split('/').next().filter(|it| is_plain_name(it))?;
    (rest.starts_with('/')
        && !rest.contains("..")
        && !TOP_FOLDERS.split_ascii_whitespace().any(|it| it == first))
    .then(|| format!("/tmp{rest}"))
}
