//! Corrects tokens where the parser would disagree with bash.

use brush_parser::Token;

use super::{count_expansions, is_operator, starts_document};
use crate::limits::Unreadable;
use crate::words::is_name;

pub fn repair(tokens: Vec<Token>, text: &str) -> Result<Vec<Token>, Unreadable> {
    let tokens = restore_expansions(&tokens, text)?;
    let mut repaired: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut in_loop_header = false;
    for (at, token) in tokens.iter().enumerate() {
        let span = token.location();
        let operator = |text: &str| Token::Operator(text.into(), span.clone());
        let word = |text: &str| Token::Word(text.into(), span.clone());
        let ahead = |by: usize| tokens.get(at + by).map_or("", Token::to_str);
        let touches =
            tokens.get(at + 1).is_some_and(|next| next.location().start.index == span.end.index);
        match (token.to_str(), ahead(1)) {
            ("for", "(") | ("do" | "{", _) => in_loop_header = token.to_str() == "for",
            _ => {}
        }
        match (token.to_str(), ahead(1)) {
            // `( (a) )` would be taken for arithmetic, and `esac)` for a pattern.
            ("(", "(") | (")", ")") if !touches => repaired.extend([token.clone(), operator("\n")]),
            ("esac", ")") => repaired.extend([token.clone(), operator("\n")]),
            (";;", _) if in_loop_header => repaired.extend([operator(";"), operator(";")]),
            ("select", _) if ahead(2) == "in" && repaired.last().is_none_or(ends_command) => {
                repaired.push(word("for"))
            }
            (text, next) if touches && next.starts_with(['<', '>']) && names_descriptor(text) => {
                repaired.push(word("10"))
            }
            _ => repaired.push(token.clone()),
        }
    }
    Ok(repaired)
}

fn ends_command(token: &Token) -> bool {
    [";", "\n", "&&", "||"].iter().any(|operator| is_operator(token, operator))
}

/// As in `{log}>file`.
fn names_descriptor(text: &str) -> bool {
    text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).is_some_and(is_name)
}

/// Gives words with expansions the text that was written. The tokenizer rebuilds it with losses,
/// and after a here-document's tag it lets the inner tokens spill out in front of the word.
fn restore_expansions(tokens: &[Token], text: &str) -> Result<Vec<Token>, Unreadable> {
    let source: Vec<char> = text.chars().collect();
    let mut restored: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut rest = tokens;
    while let Some(token) = rest.first() {
        if starts_document(rest) {
            check_document(rest[1].to_str(), rest[2].to_str())?;
            restored.extend_from_slice(&rest[..4]);
            rest = &rest[4..];
            continue;
        }
        rest = &rest[1..];
        if count_expansions(token.to_str()) == 0 {
            restored.push(token.clone());
            continue;
        }
        let span = token.location();
        let (start, end) = (span.start.index, span.end.index);
        while restored
            .pop_if(|inner| (start + 1..end).contains(&inner.location().start.index))
            .is_some()
        {}
        let written: String = source.get(start..end).ok_or(Unreadable::Syntax)?.iter().collect();
        // A span starts early after a line continuation.
        let mut written = written.trim_start_matches([' ', '\t', '\n']);
        while let Some(rest) = written.strip_prefix("\\\n") {
            written = rest.trim_start_matches([' ', '\t']);
        }
        restored.push(Token::Word(written.into(), span.clone()));
    }
    Ok(restored)
}

/// Refuses a here-document that bash may end earlier than the parser did.
fn check_document(tag: &str, body: &str) -> Result<(), Unreadable> {
    let unquoted = |quote| tag.strip_prefix(quote)?.strip_suffix(quote);
    let name =
        unquoted('\'').or_else(|| unquoted('"')).or_else(|| tag.strip_prefix('\\')).unwrap_or(tag);
    let body = if name == tag { body.replace("\\\n", "") } else { body.to_owned() };
    let ends = |line: &str| {
        line.strip_prefix(name)
            .is_some_and(|rest| rest.is_empty() || rest.trim_start().starts_with(')'))
    };
    if name.contains(['\'', '"', '\\', '$', '`']) || body.split_terminator('\n').any(ends) {
        return Err(Unreadable::Syntax);
    }
    Ok(())
}
