//! Splits a wrapper's arguments as `getopt_long` would.

use super::table::Wrapper;
use crate::Word;

#[derive(Default)]
pub struct Options {
    /// Each option by its letter, with its value.
    given: Vec<(char, Option<Word>)>,
    pub operands: Vec<Word>,
    /// Whether the first operand follows an option that is not in the table, and so may be its value.
    pub may_start_with_value: bool,
}

impl Options {
    /// Options end at the first operand.
    pub fn leading(args: &[Word], wrapper: &Wrapper) -> Self {
        Self::split(args, wrapper, true)
    }

    pub fn anywhere(args: &[Word], wrapper: &Wrapper) -> Self {
        Self::split(args, wrapper, false)
    }

    pub fn has(&self, letters: &str) -> bool {
        self.given.iter().any(|(letter, _)| letters.contains(*letter))
    }

    pub fn value(&self, letter: char) -> Option<&Word> {
        self.given.iter().rfind(|(given, _)| *given == letter)?.1.as_ref()
    }

    /// The values of an option that may be repeated, in order.
    pub fn values(&self, letter: char) -> impl Iterator<Item = &Word> {
        let given = self.given.iter().filter(move |(given, _)| *given == letter);
        given.filter_map(|(_, value)| value.as_ref())
    }

    /// Drops the first operand, and reads the options that follow it too.
    pub fn pass_subcommand(&mut self, wrapper: &Wrapper) {
        let later = Self::leading(self.operands.get(1..).unwrap_or_default(), wrapper);
        self.given.extend(later.given);
        (self.operands, self.may_start_with_value) = (later.operands, later.may_start_with_value);
    }

    fn split(args: &[Word], wrapper: &Wrapper, stop_at_operand: bool) -> Self {
        let (mut options, mut args) = (Self::default(), args.iter());
        while let Some(arg) = args.next() {
            if arg.text.starts_with('-') {
                options.may_start_with_value = wrapper.may_take_value(&arg.text);
            }
            if arg.text == "--" {
                break;
            } else if let Some(long) = arg.text.strip_prefix("--") {
                let (name, value) =
                    long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                if let Some(letter) = wrapper.letter(name) {
                    let apart =
                        || wrapper.valued.contains(letter).then(|| args.next().cloned()).flatten();
                    options.given.push((letter, value.map(|value| arg.part(value)).or_else(apart)));
                }
            } else if let Some(letters) = arg.text.strip_prefix('-') {
                for (at, letter) in letters.char_indices() {
                    let rest = &letters[at + letter.len_utf8()..];
                    let valued = wrapper.valued.contains(letter);
                    if !rest.is_empty() && (valued || wrapper.optionally_valued.contains(letter)) {
                        options.given.push((letter, Some(arg.part(rest))));
                        break;
                    }
                    options.given.push((letter, valued.then(|| args.next().cloned()).flatten()));
                }
            } else {
                options.operands.push(arg.clone());
                if stop_at_operand {
                    break;
                }
            }
            // The words after `env -S` belong after the words that it splits.
            if wrapper.name == "env"
                && options.given.last().is_some_and(|(letter, _)| *letter == 'S')
            {
                break;
            }
        }
        options.operands.extend(args.cloned());
        options
    }
}
