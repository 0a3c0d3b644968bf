//! Corrects tokens where the parser would disagree with bash.

use brush_parser::Token;

use super::{count_expansions, is_operator, starts_document};
use crate::limits::Unreadable;
use crate::words::is_name;

pub fn repair(tokens: Vec<Token>, text: &str) -> Result<Vec<Token>, Unreadable> {
    let tokens = restore_expansions(&tokens, text)?;
    check_arithmetic(&tokens)?;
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
            // With spaces around it, a shift matches only the parser's rule for arithmetic, so it
            // cannot pass for a here-document.
            ("<<" | "<<-", _) if !starts_document(&tokens[at..]) => repaired.push(operator(" << ")),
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

/// Refuses a comment or here-document inside `((...))`, where bash has neither.
fn check_arithmetic(tokens: &[Token]) -> Result<(), Unreadable> {
    let mut depth = 0usize;
    for (at, token) in tokens.iter().enumerate() {
        let span = token.location();
        let doubled =
            |next: &Token| is_operator(next, "(") && next.location().start.index == span.end.index;
        // A comment lies in the span of the newline after it.
        let ends_comment = is_operator(token, "\n") && span.end.index > span.start.index + 1;
        match token.to_str() {
            "(" if depth > 0 || tokens.get(at + 1).is_some_and(doubled) => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ if depth > 1 && (ends_comment || starts_document(&tokens[at..])) => {
                return Err(Unreadable::Syntax);
            }
            _ => {}
        }
    }
    Ok(())
}

fn ends_command(token: &Token) -> bool {
    [";", "\n", "&&", "||"].iter().any(|operator| is_operator(token, operator))
}

/// As in `{log}>file`.
fn names_descriptor(text: &str) -> bool {
    text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).is_some_and(is_name)
}

/// Restores the original text of each word that has an expansion. The tokenizer rebuilds that text with
/// losses, and after a here-document's tag it lets the inner tokens spill out in front of the word.
fn restore_expansions(tokens: &[Token], text: &str) -> Result<Vec<Token>, Unreadable> {
    let source: Vec<char> = text.chars().collect();
    let mut restored: Vec<Token> = Vec::with_capacity(tokens.len());
    let (mut rest, mut last_document) = (tokens, 0);
    while let Some(token) = rest.first() {
        if starts_document(rest) {
            check_document(rest[1].to_str(), rest[2].to_str())?;
            last_document = token.location().start.index;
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
        // The `<<` in `${x:-<<a}` starts no here-document.
        if (start + 1..end).contains(&last_document) {
            return Err(Unreadable::Syntax);
        }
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
