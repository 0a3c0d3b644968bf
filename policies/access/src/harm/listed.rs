//! The commands in `commands.txt`, and the commands that one program passes on to another.

use std::collections::HashMap;
use std::sync::LazyLock;

use checkrein_command_line::words::is_among;
use checkrein_sdk::shell::{Command, Word};

use crate::command::{base_name, has_words};

/// Programs whose arguments may name another program, here or in a container or on another machine.
const CARRIERS: &str = "bun cargo ddev docker docker-compose fly heroku kubectl lando node oc php pnpm podman podman-compose \
    python python3 railway ruby sail spring ssh symfony vagrant yarn";
const MAX_CARRIED_WORDS: usize = 200;

/// For each program, its patterns with their headings.
static TABLE: LazyLock<HashMap<&str, Vec<(&str, &str)>>> = LazyLock::new(|| {
    let (mut table, mut heading) = (HashMap::<_, Vec<_>>::new(), "");
    for line in include_str!("commands.txt").lines().filter(|line| !line.starts_with('#')) {
        match line.split_once(':') {
            Some((programs, pattern)) => programs
                .split(' ')
                .for_each(|it| table.entry(it).or_default().push((heading, pattern))),
            None => heading = line.trim_matches(['[', ']']),
        }
    }
    table
});

/// A program's plain name, and its arguments.
pub type Invocation<'a> = (&'a str, &'a [Word]);

/// The words of a command, with those of any shell text that it passes on.
pub fn words_of(command: &Command) -> Vec<Word> {
    let mut words = [vec![command.program()], command.args()].concat();
    if is_among(&command.name(), CARRIERS) {
        let is_script = |at: usize| {
            command.name() == "ssh"
                || at > 1 && words[at - 1].text.ends_with('c') && words[at - 2].text.ends_with("sh")
        };
        let scripts = (1..words.len()).filter(|at| is_script(*at) && words[*at].text.contains(' '));
        let inner = Vec::from_iter(scripts.flat_map(|at| split_script(&words[at].text)));
        words.extend(inner);
    }
    words
}

/// Splits at spaces outside quotes. The text is another machine's to parse, so this need only find programs and their words.
fn split_script(script: &str) -> Vec<Word> {
    let parts = script.split(['"', '\'']).enumerate();
    let words = parts.flat_map(|(at, part)| {
        if at % 2 == 1 {
            vec![part]
        } else {
            part.split(';').flat_map(|it| ["&&"].into_iter().chain(it.split(' '))).skip(1).collect()
        }
    });
    words.filter(|it| !it.is_empty()).map(Word::literal).collect()
}

/// The command itself, and each that may start further on in a carrier's words.
pub fn invocations(words: &[Word]) -> impl Iterator<Item = Invocation<'_>> {
    let name = |at: usize| base_name(&words[at].text).split('@').next().unwrap_or_default();
    let count = if is_among(name(0), CARRIERS) { words.len().min(MAX_CARRIED_WORDS) } else { 1 };
    (0..count).map(move |at| (name(at), &words[at + 1..]))
}

/// The heading under which a command is listed.
pub fn heading((program, args): Invocation) -> Option<&'static str> {
    let patterns = TABLE.get(program).filter(|_| {
        !args.iter().any(|it| {
            matches!(&*it.text, "help" | "--help" | "--dry-run" | "--pretend")
                || program == "aws" && it.text == "--dryrun"
        })
    })?;
    // As in `rails db:create db:drop`, a task can stand anywhere.
    let is_listed = |pattern: &str| {
        has_words(pattern, program, args)
            || !pattern.trim().contains(' ')
                && args.iter().any(|it| {
                    has_words(pattern, program, std::slice::from_ref(it)) && pattern.contains(':')
                })
    };
    patterns.iter().find(|(_, pattern)| is_listed(pattern)).map(|(heading, _)| *heading)
}
