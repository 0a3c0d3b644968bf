//! The commands of a shell call, from [`Call::commands`](crate::Call::commands).

mod changes;
mod command;

pub use self::command::{Command, Word};
use crate::text::preview;
use crate::{Call, Verdict};

impl Word {
    /// A word that stands for exactly this text.
    pub fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: true, glob: false }
    }
}

impl Command {
    /// The program without its folder: `git` for `/usr/bin/git`.
    pub fn name(&self) -> String {
        self.program().text.rsplit('/').next().unwrap_or_default().to_owned()
    }

    /// The command as one line, cut to 80 characters, for a reason.
    pub fn line(&self) -> String {
        let words: Vec<String> =
            [self.program()].into_iter().chain(self.args()).map(|word| word.text).collect();
        preview(words.join(" ").trim())
    }
}

impl Call {
    /// The question that a guard should put if part of the call cannot be known.
    pub fn ask_about_unknowns(&self) -> Option<Verdict> {
        let unknown = self.quote_first(&self.unknowns())?;
        Some(Verdict::ask(format!("It cannot be known what this runs ({unknown}).")))
    }
}

/// Arguments, split as `getopt_long` would.
#[derive(Debug, Default)]
pub struct Options {
    /// Each option as `-x` or `--long`, with its value if it has one. `-rf` gives two.
    pub options: Vec<(String, Option<Word>)>,
    /// The other words. One that is not known may turn out to be an option.
    pub operands: Vec<Word>,
}

impl Options {
    /// Splits arguments, with options allowed anywhere before `--`. `valued` lists the options that
    /// take a value, such as `-C` and `--repo`.
    pub fn parse(args: &[Word], valued: &[&str]) -> Self {
        Self::split(args, valued, false)
    }

    /// The same, but options end at the first operand, as they do before a subcommand.
    pub fn leading(args: &[Word], valued: &[&str]) -> Self {
        Self::split(args, valued, true)
    }

    /// Whether one of these options is given.
    pub fn has(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    /// The values given to any of these options, in order.
    pub fn values<'a>(&'a self, names: &'a [&str]) -> impl DoubleEndedIterator<Item = &'a Word> {
        self.options
            .iter()
            .filter(|(name, _)| names.contains(&name.as_str()))
            .filter_map(|(_, value)| value.as_ref())
    }

    fn split(args: &[Word], valued: &[&str], stop_at_operand: bool) -> Self {
        let (mut split, mut args) = (Self::default(), args.iter());
        while let Some(arg) = args.next() {
            let part = |text: &str| Word { text: text.into(), ..*arg };
            if arg.text == "--" {
                break;
            } else if arg.text.starts_with("--") {
                split.options.push(match arg.text.split_once('=') {
                    Some((name, value)) => (name.into(), Some(part(value))),
                    None => (
                        arg.text.clone(),
                        valued.contains(&arg.text.as_str()).then(|| args.next().cloned()).flatten(),
                    ),
                });
            } else if let Some(letters) =
                arg.text.strip_prefix('-').filter(|letters| !letters.is_empty())
            {
                for (at, letter) in letters.char_indices() {
                    let (name, rest) = (format!("-{letter}"), &letters[at + letter.len_utf8()..]);
                    if valued.contains(&name.as_str()) {
                        split.options.push((
                            name,
                            if rest.is_empty() { args.next().cloned() } else { Some(part(rest)) },
                        ));
                        break;
                    }
                    split.options.push((name, None));
                }
            } else {
                split.operands.push(arg.clone());
                if stop_at_operand {
                    break;
                }
            }
        }
        split.operands.extend(args.cloned());
        split
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<Word> {
        line.split(' ').map(Word::literal).collect()
    }

    fn texts<'a>(words: impl IntoIterator<Item = &'a Word>) -> Vec<&'a str> {
        words.into_iter().map(|word| word.text.as_str()).collect()
    }

    #[test]
    fn options_may_be_bundled_attached_or_apart() {
        let split = Options::parse(
            &words("a -vXGET --method=PUT b --method POST - -- -f"),
            &["-X", "--method"],
        );
        assert_eq!(texts(split.values(&["-X", "--method"])), ["GET", "PUT", "POST"]);
        assert_eq!(
            (split.has(&["-v"]), split.has(&["-f"]), texts(&split.operands)),
            (true, false, vec!["a", "b", "-", "-f"])
        );
    }

    #[test]
    fn leading_options_end_at_the_subcommand() {
        assert_eq!(
            texts(&Options::leading(&words("-C dir push -f"), &["-C"]).operands),
            ["push", "-f"]
        );
    }
}
