//! Expands the words that the parser has delimited, as far as that is possible without running them.

mod braces;
mod escapes;
mod pieces;

use pieces::{Context, Piece};

use crate::Word;
use crate::reader::{Reader, Scope};

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_char)
}

pub fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Reader<'_> {
    /// The arguments that one written word gives.
    pub fn words(&mut self, written: &str, scope: &Scope) -> Vec<Word> {
        self.words_and_quoting(written, scope).0
    }

    /// The same, and whether quotes keep each unknown part of it in one word.
    pub fn words_and_quoting(&mut self, written: &str, scope: &Scope) -> (Vec<Word>, bool) {
        if let Some(words) = self.list_in(written, scope) {
            return (words, false);
        }
        let pieces = self.pieces(written, Context::Word, scope);
        let splits = pieces.iter().any(|it| matches!(it, Piece::Expansion { splits: true, .. }));
        (self.expand_braces(&pieces, written, scope), !splits)
    }

    fn expand_braces(&mut self, pieces: &[Piece], written: &str, scope: &Scope) -> Vec<Word> {
        if !pieces.contains(&Piece::Bare('{')) {
            return self.fields(pieces, scope);
        }
        match braces::expand(pieces, written.len()) {
            Some(words) if self.try_spend(words.iter().map(|it| size(it)).sum()) => {
                words.iter().flat_map(|word| self.fields(word, scope)).collect()
            }
            _ => vec![Word { known: false, ..self.assemble(pieces, scope) }],
        }
    }

    fn fields(&mut self, pieces: &[Piece], scope: &Scope) -> Vec<Word> {
        let fields =
            pieces.split(|piece| matches!(piece, Piece::Gap(_))).filter(|it| !it.is_empty());
        fields.map(|field| self.assemble(field, scope)).collect()
    }

    /// A word in which braces and globs mean nothing, such as the value of an assignment.
    pub fn value(&mut self, written: &str, scope: &Scope) -> Word {
        let pieces = self.pieces(written, Context::Word, scope);
        let value = Word { glob: false, ..self.assemble(&pieces, scope) };
        self.check_subscript(&value);
        value
    }

    /// Text in which quotes mean nothing: a here-document, or arithmetic.
    pub fn document(&mut self, written: &str, scope: &Scope) -> Word {
        let pieces = self.pieces(written, Context::Document, scope);
        self.assemble(&pieces, scope)
    }

    /// Finds the commands in the right side of `=~`.
    pub fn regex(&mut self, written: &str, scope: &Scope) {
        self.pieces(written, Context::Regex, scope);
    }

    /// Bash runs the substitution in `'a[$(b)]'` if the text is ever used as a number or a name.
    pub fn check_subscript(&mut self, word: &Word) {
        let subscript = word.text.split_once('[').filter(|(name, _)| name.ends_with(is_name_char));
        let subscript = subscript.and_then(|(_, rest)| rest.split(']').next());
        if word.known && subscript.is_some_and(|text| text.contains("$(") || text.contains('`')) {
            self.unknown("a command in a quoted subscript");
        }
    }

    fn assemble(&mut self, pieces: &[Piece], scope: &Scope) -> Word {
        let mut word =
            self.in_temporary_folder(pieces, scope).unwrap_or_else(|| self.join(pieces, scope));
        word.known &= scope.placeholder.as_ref().is_none_or(|it| !word.text.contains(&**it));
        word
    }

    /// The path, if the word starts with `$TMPDIR`, which is taken to be `/tmp`.
    fn in_temporary_folder(&mut self, pieces: &[Piece], scope: &Scope) -> Option<Word> {
        let start = pieces
            .iter()
            .position(|piece| !matches!(piece, Piece::Quoted(text) if text.is_empty()))?;
        let [Piece::Expansion { written: variable, .. }, rest @ ..] = &pieces[start..] else {
            return None;
        };
        let rest = variable.contains("TMPDIR").then(|| self.join(rest, scope))?;
        let text = match variable.as_str() {
            "$TMPDIR" | "${TMPDIR}" => crate::queries::under_temporary_folder(&rest.text)?,
            "${TMPDIR:-/tmp}" | "${TMPDIR-/tmp}" | "${TMPDIR:?}" => format!("/tmp{}", rest.text),
            _ => return None,
        };
        self.is_inherited("TMPDIR").then_some(Word { text, ..rest })
    }

    fn join(&self, pieces: &[Piece], scope: &Scope) -> Word {
        let mut word = Word::literal("");
        let pieces = self.expand_tilde(pieces, &mut word, scope);
        for piece in pieces {
            match piece {
                Piece::Bare(c) => {
                    word.glob |= matches!(c, '*' | '?' | '[' | '(');
                    word.text.push(*c);
                }
                Piece::Gap(c) => word.text.push(*c),
                Piece::Quoted(text) => word.text.push_str(text),
                Piece::Expansion { written, .. } => self.expand(written, &mut word, scope),
            }
        }
        word.glob &= word.text != "[";
        word
    }

    /// Handles a leading `~`, and returns the pieces that are left.
    fn expand_tilde<'p>(&self, pieces: &'p [Piece], word: &mut Word, scope: &Scope) -> &'p [Piece] {
        match pieces.split(|piece| *piece == Piece::Bare('/')).next() {
            Some([Piece::Bare('~')]) => word.known = !self.facts.sets_home,
            Some([Piece::Bare('~'), Piece::Bare('+')]) => {
                self.expand("$PWD", word, scope);
                return &pieces[2..];
            }
            Some([Piece::Bare('~'), ..]) => word.known = false,
            _ => {}
        }
        pieces
    }

    fn expand(&self, written: &str, word: &mut Word, scope: &Scope) {
        // In the middle of a path, `~` and `.` would not mean what the variable does.
        let starts_path =
            !word.text.ends_with(|c: char| is_name_char(c) || matches!(c, '/' | '.' | '~'));
        let (text, known) = match (written, scope.directory.as_deref()) {
            ("$HOME" | "${HOME}", _) if !self.facts.sets_home => ("~", starts_path),
            ("$PWD" | "${PWD}", Some(folder)) if !self.facts.sets_pwd => {
                match folder.chars().next() {
                    Some('/') => (folder, true),
                    Some('~') => (folder, starts_path),
                    _ => (".", starts_path),
                }
            }
            _ => (written, false),
        };
        word.text.push_str(text);
        word.known &= known;
    }
}

/// Roughly the bytes of the word that these make.
fn size(pieces: &[Piece]) -> usize {
    let bytes = |piece: &Piece| match piece {
        Piece::Quoted(text) | Piece::Expansion { written: text, .. } => text.len(),
        Piece::Bare(_) | Piece::Gap(_) => 1,
    };
    pieces.iter().map(bytes).sum::<usize>() + 8
}
