//! Which words of a command may name a file.

use checkrein_command_line::usage::{Role, Usage};
use checkrein_sdk::shell::Word;

/// The path in a `file:` URL.
pub fn file_url(url: &str) -> Option<&str> {
    let rest =
        url.get(..5).filter(|scheme| scheme.eq_ignore_ascii_case("file:")).map(|_| &url[5..])?;
    Some(rest.strip_prefix("//localhost").unwrap_or(rest))
}

/// The words of a command that may name a file, each as a `File`, a `Name` or `Any`.
pub fn arguments(program: &str, args: &[Word], usage: &Usage) -> Vec<(Word, Role)> {
    let makes_environment = program.starts_with("python")
        && matches!(args, [option, module, ..] if option.text == "-m" && module.text == "venv");
    let words = usage.words(args).into_iter().filter_map(|(word, role)| match role {
        Role::Text | Role::Script => None,
        _ if makes_environment => Some((word, Role::Name)),
        _ if program == "git"
            && [":!", ":^", ":(exclude"].iter().any(|it| word.text.starts_with(it)) =>
        {
            None
        }
        Role::Glob if word.text.starts_with('!') => None,
        Role::Glob => {
            Some((Word { glob: word.text.contains(['*', '?', '[', '{']), ..word }, Role::Any))
        }
        Role::Any if is_filter(&word.text) => None,
        Role::ScriptFile => Some((word, Role::Any)),
        role => Some((word, role)),
    });
    // The names that `find` looks for are not what it reads.
    let starts = args.iter().take_while(|it| {
        !it.text.starts_with(['(', '!']) && (it.text.len() == 2 || !it.text.starts_with('-'))
    });
    let words: Vec<_> = words
        .filter(|(word, _)| program != "find" || starts.clone().any(|it| it == word))
        .collect();
    // As in `dd if=FILE`, `curl -F name=@FILE`, `curl -d@FILE` and `git show HEAD:FILE`.
    let attached = args.iter().filter(|arg| {
        arg.text.starts_with('-') && arg.text.contains('@') && usage.operand_role() == Role::Any
    });
    let embedded = words
        .iter()
        .map(|(word, role)| (word, *role))
        .chain(attached.map(|it| (it, Role::Any)))
        .filter_map(|(word, role)| {
            let text = file_url(&word.text).or_else(|| {
                let (_, text) = word.text.rsplit_once(['=', '@', ':'])?;
                (!word.text.contains("://")).then_some(text)
            })?;
            Some((
                Word { text: text.into(), ..*word },
                if role == Role::Name { role } else { Role::Any },
            ))
        });
    let mut all: Vec<_> = embedded.collect();
    all.extend(words);
    all.retain(|(word, _)| !matches!(&*word.text, "" | "-") && !word.text.contains("://"));
    all
}

/// Whether a word is a path into JSON, such as `.license.key` or `.items[].key`.
fn is_filter(text: &str) -> bool {
    text.starts_with('.')
        && !text.contains('/')
        && (text.contains("[]") || text.len() > 4 && text.ends_with(".key"))
}
