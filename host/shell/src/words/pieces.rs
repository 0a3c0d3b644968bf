//! Removes the quoting from one word, and reads the commands that are substituted into it.
//!
//! The parser's grammar for the inside of words is not used: it takes exponential time on unmatched
//! brackets, which any commit message may hold, and keeps whole words in a global cache.

use super::{escapes, is_name_char};
use crate::limits::Unreadable;
use crate::reader::{Reader, Scope};
use crate::variables::is_usable_unquoted;
use crate::{Word, syntax};

#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    /// A character outside quotes, which may have a meaning.
    Bare(char),
    Quoted(String),
    /// A variable or substitution. `splits` says whether it may give several words.
    Expansion {
        written: String,
        splits: bool,
    },
    /// White space in the value of a variable outside quotes, which parts words.
    Gap(char),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Word,
    Regex,
    Document,
    DoubleQuotes,
    /// Inside `${...}`, which may itself be inside quotes.
    Parameter {
        quoted: bool,
    },
}

impl Context {
    fn is_quoted(self) -> bool {
        matches!(self, Self::Document | Self::DoubleQuotes | Self::Parameter { quoted: true })
    }

    fn closer(self) -> Option<char> {
        match self {
            Self::DoubleQuotes => Some('"'),
            Self::Parameter { .. } => Some('}'),
            _ => None,
        }
    }

    fn escapes(self, c: char) -> bool {
        match self {
            Self::Document => matches!(c, '$' | '`' | '\\'),
            Self::DoubleQuotes => matches!(c, '$' | '`' | '\\' | '"'),
            _ => true,
        }
    }
}

impl Reader<'_> {
    pub(super) fn pieces(&mut self, written: &str, context: Context, scope: &Scope) -> Vec<Piece> {
        // `$PWD` is the only thing that can make a word longer.
        let growth =
            written.matches("PWD").count() * scope.directory.as_ref().map_or(0, String::len);
        let mut scan = Scan { rest: written, pieces: Vec::new(), scope };
        match self.budget.spend(written.len() + growth + 8).and_then(|()| scan.run(context, self)) {
            Ok(()) => scan.pieces,
            Err(why) => {
                self.unknown(why);
                vec![Piece::Expansion { written: written.into(), splits: true }]
            }
        }
    }
}

struct Scan<'a> {
    rest: &'a str,
    pieces: Vec<Piece>,
    scope: &'a Scope,
}

impl<'a> Scan<'a> {
    fn run(&mut self, context: Context, reader: &mut Reader) -> Result<(), Unreadable> {
        let quoted = context.is_quoted();
        let mut groups = 0usize;
        loop {
            let start = self.rest;
            let Some(c) = self.next() else {
                return context.closer().map_or(Ok(()), |_| Err(Unreadable::Syntax));
            };
            match c {
                c if context.closer() == Some(c) => return Ok(()),
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(|c| context.escapes(c)) => {
                    let escaped = self.next();
                    self.quoted().extend(escaped);
                }
                '\'' if !quoted => {
                    let (text, rest) = self.rest.split_once('\'').ok_or(Unreadable::Syntax)?;
                    self.quoted().push_str(text);
                    self.rest = rest;
                }
                '"' if context != Context::Document => {
                    self.quoted();
                    self.run(Context::DoubleQuotes, reader)?;
                }
                '$' => self.dollar(start, context, reader)?,
                '`' => {
                    let script = self.until('`')?;
                    let script = escapes::in_backquotes(script, context == Context::DoubleQuotes);
                    let printed = self.read(&script, reader);
                    self.expanded(start, printed.as_ref(), quoted);
                }
                '<' | '>' if !quoted && self.rest.starts_with('(') => {
                    self.substitution(reader)?;
                    self.expanded(start, None, quoted);
                }
                c if quoted => self.quoted().push(c),
                // The parser saw quotes here where bash sees none, so the word may hide commands.
                ' ' | '\t' | '\n' | ';' | '&' | '|' | '<' | '>'
                    if context == Context::Word && groups == 0 =>
                {
                    return Err(Unreadable::Syntax);
                }
                c => {
                    groups = (groups + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                    self.pieces.push(Piece::Bare(c));
                }
            }
        }
    }

    /// What follows the `$` at `start`.
    fn dollar(
        &mut self,
        start: &str,
        context: Context,
        reader: &mut Reader,
    ) -> Result<(), Unreadable> {
        while self.eat("\\\n") {}
        let quoted = context.is_quoted();
        match self.rest.chars().next() {
            Some('(') => {
                let printed = self.substitution(reader)?;
                self.expanded(start, printed.as_ref(), quoted);
                return Ok(());
            }
            Some('{') => self.parameter(quoted, reader)?,
            Some('[') => {}
            Some('0'..='9' | '@' | '*' | '#' | '?' | '-' | '$' | '!') => _ = self.next(),
            Some(c) if is_name_char(c) => self.rest = self.rest.trim_start_matches(is_name_char),
            Some('"') if !quoted => return Ok(()),
            Some('\'') if !quoted => {
                self.next();
                let text = escapes::ansi_c(self.until('\'')?);
                self.quoted().push_str(&text);
                return Ok(());
            }
            _ => {
                self.quoted().push('$');
                return Ok(());
            }
        }
        let name = &start[1..start.len() - self.rest.len()];
        let name = name.strip_prefix('{').and_then(|it| it.strip_suffix('}')).unwrap_or(name);
        // `${NAME:?}` is the value too, or the end of the script.
        let value = reader.value_of(name.split(":?").next().unwrap_or(name), self.scope);
        self.expanded(start, value.filter(|it| quoted || is_usable_unquoted(it)), quoted);
        Ok(())
    }

    /// Reads a substitution's commands, and gives what they print if that is known.
    fn read(&self, script: &str, reader: &mut Reader) -> Option<Word> {
        let listed = reader.reading.commands.len();
        reader.nested(|reader| reader.script(script, &mut self.scope.clone()));
        let [command] = &reader.reading.commands[listed..] else { return None };
        let command = matches!(command.name(), "mktemp" | "pwd").then(|| command.clone())?;
        reader.printed_by(script, &command)
    }

    /// Adds the expansion that began at `start`, as its value if that is known.
    fn expanded(&mut self, start: &str, value: Option<&Word>, quoted: bool) {
        let own = &start[..start.len() - self.rest.len()];
        let Some(value) = value.filter(|it| it.known) else {
            let written = value.map_or(own, |it| &it.text).into();
            // Quotes do not hold `$@` or `${list[@]}` together.
            let splits = !quoted || !own.starts_with("$(") && own.contains(['@', '!']);
            return self.pieces.push(Piece::Expansion { written, splits });
        };
        let in_home =
            value.text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let home = |_| Piece::Expansion { written: "$HOME".into(), splits: !quoted };
        self.pieces.extend(in_home.map(home));
        for c in in_home.unwrap_or(&value.text).chars() {
            match c {
                ' ' | '\t' | '\n' if !quoted => self.pieces.push(Piece::Gap(c)),
                '*' | '?' | '[' if !quoted || value.glob => self.pieces.push(Piece::Bare(c)),
                c => self.quoted().push(c),
            }
        }
    }

    fn substitution(&mut self, reader: &mut Reader) -> Result<Option<Word>, Unreadable> {
        let whole = syntax::parenthesised(self.rest, reader.budget)?;
        self.rest = &self.rest[whole.len()..];
        // The parser tells `((1 + 2))` from `((a); b)`.
        let script = if whole.starts_with("((") { whole } else { &whole[1..whole.len() - 1] };
        Ok(self.read(script, reader))
    }

    fn parameter(&mut self, quoted: bool, reader: &mut Reader) -> Result<(), Unreadable> {
        self.next();
        let mut inner = Scan { rest: self.rest, pieces: Vec::new(), scope: self.scope };
        let subscripted = self.rest.trim_start_matches(is_name_char).starts_with('[');
        reader.budget.descend()?;
        let scanned = inner.run(Context::Parameter { quoted: quoted || subscripted }, reader);
        reader.budget.ascend();
        scanned?;
        let body = self.consumed_by(inner.rest);
        let (name, operator) = body.split_at(body.find(|c| !is_name_char(c)).unwrap_or(0));
        let sets_element = operator.starts_with('[') && operator.contains('=');
        if sets_element || operator.trim_start_matches(':').starts_with('=') {
            reader.note_variable(name);
        }
        // Bash strips quoting here before it expands, so that `"${x:-"$\(a)"}"` runs `a`.
        if quoted
            && body.contains('"')
            && body.replace(['"', '\\'], "").matches("$(").count() > body.matches("$(").count()
        {
            return Err(Unreadable::Syntax);
        }
        // `${ a; }`, `${x@P}` and zsh's `${(e)x}` all run commands.
        if body.starts_with([' ', '\t', '\n', '|'])
            || body.starts_with("(e")
            || body.ends_with("@P}")
        {
            reader.unknown(format!("${{{body}"));
        }
        Ok(())
    }

    /// The text before the next `closer` that has no backslash.
    fn until(&mut self, closer: char) -> Result<&'a str, Unreadable> {
        let start = self.rest;
        loop {
            match self.next().ok_or(Unreadable::Syntax)? {
                '\\' => _ = self.next(),
                c if c == closer => return Ok(&start[..start.len() - self.rest.len() - 1]),
                _ => {}
            }
        }
    }

    fn consumed_by(&mut self, rest: &'a str) -> &'a str {
        let start = std::mem::replace(&mut self.rest, rest);
        &start[..start.len() - rest.len()]
    }

    /// The quoted text at the end, which is started if there is none.
    fn quoted(&mut self) -> &mut String {
        if !matches!(self.pieces.last(), Some(Piece::Quoted(_))) {
            self.pieces.push(Piece::Quoted(String::new()));
        }
        match self.pieces.last_mut() {
            Some(Piece::Quoted(text)) => text,
            _ => unreachable!("one was just pushed"),
        }
    }

    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}
