//! Splits a short program into names, strings and signs.

use super::Language;
use crate::Word;

#[derive(PartialEq)]
pub enum Token<'a> {
    /// With the dots in it.
    Name(&'a str),
    Text(Word),
    /// A string that is run.
    Backquoted(Word),
    Sign(char),
}

pub fn tokens(language: Language, code: &Word) -> Vec<Token<'_>> {
    let (mut all, mut rest) = (Vec::new(), code.text.as_str());
    let is_in_name = |c: char| c.is_alphanumeric() || "_$.".contains(c);
    let comment = if language == Language::JavaScript { "//" } else { "#" };
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if rest.starts_with(comment) {
            length = rest.find('\n').unwrap_or(rest.len());
        } else if matches!(c, '"' | '\'') || c == '`' && language != Language::Awk {
            let prefix = all.pop_if(|it| {
                language == Language::Python
                    && matches!(it, Token::Name("f" | "r" | "b" | "rf" | "fr"))
            });
            let is_formatted = matches!(prefix, Some(Token::Name(it)) if it.contains('f'));
            let mut text;
            (text, length) = string(rest, language == Language::Python);
            let interpolates = match language {
                Language::Python => is_formatted && text.contains('{'),
                Language::JavaScript => c == '`' && text.contains("${"),
                Language::Ruby => c != '\'' && text.contains("#{"),
                Language::Perl | Language::Php => c != '\'' && text.contains('$'),
                Language::Awk => false,
            };
            if interpolates {
                text = text
                    .replace("$ENV{HOME}", "~")
                    .replace("${", "{")
                    .replace("#{", "{")
                    .replace('{', "${");
            }
            let word = Word {
                known: !(text.contains('$') && (interpolates || !code.known)),
                ..Word::literal(text)
            };
            all.push(if c == '`' && language != Language::JavaScript {
                Token::Backquoted(word)
            } else {
                Token::Text(word)
            });
        } else if is_in_name(c) && c != '.' {
            length = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len());
            all.push(Token::Name(&rest[..length]));
        } else if !matches!(c, ' ' | '\t' | '\r') {
            all.push(Token::Sign(c));
        }
        rest = &rest[length..];
    }
    all
}

/// The text of the string that starts `code`, and how many bytes it takes.
fn string(code: &str, has_triple_quotes: bool) -> (String, usize) {
    let is_triple = has_triple_quotes && (code.starts_with("\"\"\"") || code.starts_with("\'\'\'"));
    let quote = &code[..if is_triple { 3 } else { 1 }];
    let (mut text, mut chars) = (String::new(), code.char_indices().skip(quote.len()));
    while let Some((at, c)) = chars.next() {
        match c {
            _ if code[at..].starts_with(quote) => return (text, at + quote.len()),
            '\\' => match chars.next() {
                Some((_, 'n')) => text.push('\n'),
                Some((_, escaped @ ('"' | '\'' | '`' | '\\'))) => text.push(escaped),
                other => text.extend(['\\'].into_iter().chain(other.map(|(_, it)| it))),
            },
            c => text.push(c),
        }
    }
    (text, code.len())
}
