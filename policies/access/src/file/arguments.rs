//! Which words of a command may name a file.

use checkrein_sdk::shell::{Command, Options, Word};

use crate::command::prints_its_arguments;

/// Programs whose operands are all files.
const READERS: &[&str] = &[
    ".", "base64", "bat", "cat", "cmp", "cp", "diff", "head", "hexdump", "less", "ln", "more",
    "mv", "nl", "od", "sort", "source", "strings", "tac", "tail", "uniq", "wc", "xxd",
];

/// Programs whose first operand is a pattern or a script, and whose others are files.
const FILTERS: &[&str] = &["ag", "awk", "egrep", "fgrep", "gawk", "grep", "jq", "rg", "sed", "yq"];

/// Programs that see a file's name but not what is in it.
const LISTERS: &[&str] =
    &["[", "[[", "cd", "du", "file", "find", "ls", "pushd", "realpath", "stat", "test", "tree"];

/// Options whose value is prose or a name to leave out.
const NOT_FILES: &[&str] = &["--body", "--exclude", "--exclude-dir", "--message", "--title"];

/// Options whose value is a glob for the files to search.
const NARROWING: &[&str] = &["--include", "--glob", "--iglob", "-g"];

/// Whether the operands that [`arguments`] gives surely are files.
pub fn takes_files(name: &str) -> bool {
    READERS.contains(&name) || FILTERS.contains(&name)
}

/// Whether a command uses the names that it is given, but not what is in those files.
pub fn sees_only_names(command: &Command) -> bool {
    let (name, args) = (command.name(), command.args());
    let words: Vec<&str> = args.iter().map(|arg| arg.text.as_str()).collect();
    match (&*name, &words[..]) {
        ("git", _) => matches!(&*git_action(command), "check-ignore" | "ls-files"),
        ("virtualenv", _) | ("uv", ["venv", ..]) => true,
        (_, ["-m", "venv", ..]) => name.starts_with("python"),
        _ => LISTERS.contains(&&*name) && !words.iter().any(|word| word.starts_with("-exec")),
    }
}

fn git_action(git: &Command) -> String {
    let operands = Options::leading(&git.args(), &["-C", "-c"]).operands;
    operands.into_iter().next().map(|word| word.text).unwrap_or_default()
}

/// The path in a `file:` URL.
pub fn file_url(url: &str) -> Option<&str> {
    let rest =
        url.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &url[5..])?;
    Some(rest.strip_prefix("//localhost").unwrap_or(rest))
}

/// The words of a command that may name a file, each with whether it is a whole operand.
pub fn arguments(command: &Command) -> Vec<(Word, bool)> {
    const SCRIPTS: &[&str] = &["-e", "--regexp", "--expression"];
    let name = command.name();
    let is_filter = FILTERS.contains(&name.as_str());
    let skipped: &[&str] = match &*name {
        _ if prints_its_arguments(command) && !is_filter => return Vec::new(),
        "head" | "tail" => &["-n", "-c"],
        "git" => &["-m", "--grep"],
        "awk" | "gawk" => &["-F", "-v"],
        _ if is_filter && name != "jq" => &["-e", "--regexp", "--expression", "-A", "-B", "-C"],
        _ => &[],
    };
    let skipped = [skipped, NOT_FILES].concat();
    let is_config = name == "git" && git_action(command) == "config";
    let sources: &[&str] = if is_filter || is_config { &["-f", "--file"] } else { &[] };
    let narrowing = if name == "rg" || name.ends_with("grep") { NARROWING } else { &[] };
    let valued = [&skipped[..], sources, narrowing].concat();
    let split = Options::parse(&command.args(), &valued);
    let has_script = split.has(&["-f", "--file"]) || name != "jq" && split.has(SCRIPTS);

    let kept = split.options.iter().filter(|(option, _)| !skipped.contains(&option.as_str()));
    let values = kept.filter_map(|(option, value)| match value.clone()? {
        word if !narrowing.contains(&option.as_str()) => Some(word),
        word if word.text.starts_with('!') => None,
        word => Some(Word { glob: word.text.contains(['*', '?', '[', '{']), ..word }),
    });
    let mut words: Vec<_> = values.map(|word| (word, false)).collect();
    let operands = split.operands.iter().skip(usize::from(is_filter && !has_script));
    // A setting such as `user.key` only looks like a file.
    let operands = operands.filter(|word| !is_config || word.text.contains('/'));
    words.extend(operands.map(|word| (word.clone(), true)));
    // As in `dd if=FILE`, `curl -F name=@FILE`, `curl -d@FILE` and `git show HEAD:FILE`.
    let attached = command
        .args()
        .into_iter()
        .filter(|arg| arg.text.starts_with('-') && arg.text.contains('@'));
    let embedded = words.iter().map(|(word, _)| word.clone()).chain(attached).filter_map(|word| {
        let text = file_url(&word.text).or_else(|| {
            let (_, text) = word.text.rsplit_once(['=', '@', ':'])?;
            (!word.text.contains("://")).then_some(text)
        })?;
        Some((Word { text: text.into(), ..word }, false))
    });
    let mut all: Vec<_> = embedded.collect();
    all.extend(words);
    all.retain(|(word, _)| !matches!(&*word.text, "" | "-") && !word.text.contains("://"));
    all
}
