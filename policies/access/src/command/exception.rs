//! Whether the option that an exception names, such as `--dry-run`, really holds for a command.

use checkrein_command_line::usage::Usage;
use checkrein_command_line::words::is_among;
use checkrein_sdk::shell::Word;

use super::pattern::{fits, is_option};

/// Options that take a file or a namespace, so that a command fails if they are given another option.
const REFUSE_OPTIONS: &str = "-f -k -n --filename --kustomize --namespace --values";

/// Whether further arguments may undo a stated option, as `--dry-run=none`, `--no-dry-run` and `false` undo `--dry-run`.
pub fn takes_back(further: &[Word], stated: &[Word]) -> bool {
    fn name(word: &Word) -> &str {
        word.text.split('=').next().unwrap_or_default()
    }
    let undoes = |later: &Word, option: &Word| match later.text.strip_prefix("--no-") {
        // Git takes any start of an option's name.
        Some(start) => option.text.trim_start_matches('-').starts_with(start),
        None => name(later) == name(option),
    };
    let mut options = stated.iter().filter(|it| it.text.starts_with("--") || it.text.contains('='));
    options.any(|option| further.iter().any(|later| undoes(later, option)))
        || stated.last().is_some_and(|it| is_option(&it.text))
            && further.first().is_some_and(|it| it.text == "false")
}

/// Whether an option that fits `pattern` is among the arguments, is no other option's value, and is not undone.
pub fn is_in_force(pattern: &str, args: &[Word], usage: &Usage) -> bool {
    let is_given = |at: usize| match &args[at..] {
        [option, value, ..] if usage.valued().contains(&&*option.text) => {
            value.known && fits(pattern, &format!("{}={}", option.text, value.text))
        }
        _ => args[at].known && fits(pattern, &args[at].text),
    };
    let is_value = |at: usize| at > 0 && usage.valued().contains(&&*args[at - 1].text);
    let may_be_value = |at: usize| match &args[..at] {
        [] => false,
        // If the last word is empty, this one takes its place.
        [.., option, last] if !last.known => {
            !(is_value(at - 1) && is_among(&option.text, REFUSE_OPTIONS))
        }
        [.., last] => {
            !last.known
                || is_option(&last.text) && !last.text.contains('=') && !usage.is_flag(&last.text)
        }
    };
    let may_be_options =
        |at: usize| !args[at].known && args[at].text.starts_with(['$', '`']) && !is_value(at);
    let found = (0..args.len()).take_while(|at| args[*at].text != "--").find(|at| is_given(*at));
    found.is_some_and(|at| {
        !may_be_value(at)
            && !(at + 1..args.len()).any(may_be_options)
            && !takes_back(&args[at + 1..], &args[at..=at])
    })
}
