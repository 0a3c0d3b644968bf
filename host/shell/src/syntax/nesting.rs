//! Estimates from the tokens how deep the parser would recurse and how much it would backtrack.

use brush_parser::Token;

use super::starts_document;
use crate::limits::{Budget, Unreadable};
use crate::words::is_name;

/// The work of parsing one token once, in bytes of text.
const TOKEN_WORK: usize = 32;
/// The brackets allowed in a word such as `a[$((i))]=x`. Each may multiply the parser's work.
const SUBSCRIPT_BRACKETS: usize = 6;

/// Words after which a command may start.
const LEADERS: &[&str] = &[
    "!", "{", "}", "]]", "-p", "coproc", "do", "done", "elif", "else", "esac", "fi", "if", "then",
    "time", "until", "while",
];

/// In doubt a word opens a level and does not close one, so the estimate errs upwards.
pub fn check(tokens: &[Token], budget: &mut Budget) -> Result<(), Unreadable> {
    // The word that closes each open level.
    let mut open: Vec<&str> = Vec::new();
    let (mut at, mut may_open, mut may_close) = (0, true, false);
    while let Some(token) = tokens.get(at) {
        let (text, depth) = (token.to_str(), open.len());
        let behind = |by| at.checked_sub(by).map_or("", |at: usize| tokens[at].to_str());
        let in_test = open.contains(&"]]");
        let innermost = open.last() == Some(&text);
        may_open |= matches!(behind(2), "function" | "coproc");
        match text {
            "(" => open.push(")"),
            "!" | "&&" | "||" if in_test => open.push("operand"),
            ")" | "]]" => {
                let level = open.iter().rposition(|close| *close != "operand");
                open.truncate(level.filter(|level| open[*level] == text).unwrap_or(depth));
            }
            "esac" if may_close && continues_pattern(&tokens[at + 1..]) => {}
            _ if innermost && may_close && text != "operand" => _ = open.pop(),
            "{" if may_open => open.push("}"),
            "[[" if may_open => open.push("]]"),
            "if" if may_open => open.push("fi"),
            "case" if may_open => open.push("esac"),
            "for" | "while" | "until" if may_open => open.push("done"),
            "coproc" if may_open => open.push("operand"),
            _ => {}
        }
        budget.allow_depth(open.len())?;
        // The parser may try what is inside each of these twice.
        let retries = open.iter().filter(|close| matches!(**close, ")" | "esac")).count();
        let passes = 1usize << retries.min(20);
        budget
            .spend(passes.saturating_mul(TOKEN_WORK + text.len() / 16 + subscript_work(text)?))?;

        may_open = matches!(token, Token::Operator(..)) || LEADERS.contains(&text);
        may_close =
            matches!(text, ";" | "\n" | "&" | ")" | ";;" | ";&" | ";;&") || open.len() < depth;
        at += if starts_document(&tokens[at..]) { 4 } else { 1 };
    }
    Ok(())
}

/// Whether the tokens are like `|b|c)`, which makes the word before them a pattern.
fn continues_pattern(tokens: &[Token]) -> bool {
    tokens.iter().step_by(2).map(Token::to_str).find(|text| *text != "|") == Some(")")
}

/// The parser tries every word as an assignment, and backtracks inside what may be a subscript.
fn subscript_work(word: &str) -> Result<usize, Unreadable> {
    let Some((_, rest)) = word.split_once('[').filter(|(name, _)| is_name(name)) else {
        return Ok(0);
    };
    let subscript = rest.split(']').next().unwrap_or(rest);
    if !subscript.contains(['(', '{', '[', '\'', '"', '`', '\\']) {
        return Ok(0);
    }
    match rest.matches(['(', '{', '[']).count() {
        brackets @ ..=SUBSCRIPT_BRACKETS => Ok(word.len().saturating_mul(1 << (2 * brackets))),
        _ => Err(Unreadable::Depth),
    }
}
