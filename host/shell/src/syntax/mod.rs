//! The only calls to the parser. None of them goes through its caches.

mod nesting;
mod repair;

use brush_parser::{ParserOptions, Token, TokenizerError, ast};

use crate::isolate::catch_parser_panic;
use crate::limits::{Budget, Unreadable};

pub fn parse(text: &str, budget: &mut Budget) -> Result<ast::Program, Unreadable> {
    let mut text = text.to_owned();
    let tokens = loop {
        match tokenize(&text, budget)? {
            Ok(tokens) => break repair::repair(tokens, &text)?,
            // Bash lets `EOF)` end both a here-document and the substitution around it.
            Err(error) => {
                let tag = missing_tag(&error).ok_or(Unreadable::Syntax)?;
                let at = text.find(&format!("\n{tag})")).ok_or(Unreadable::Syntax)?;
                text.insert(at + 1 + tag.len(), '\n');
            }
        }
    };
    nesting::check(&tokens, budget)?;
    catch_parser_panic(|| brush_parser::parse_tokens(&tokens, &ParserOptions::default()))?
        .map_err(|_| Unreadable::Syntax)
}

/// The start of `text` from its opening `(` to the `)` that matches: the shortest whose tokens
/// balance. The parser's own rule for this takes exponential time, and misreads here-documents.
pub fn parenthesised<'a>(text: &'a str, budget: &mut Budget) -> Result<&'a str, Unreadable> {
    let mut end = 0;
    loop {
        end += text[end..].find(')').ok_or(Unreadable::Syntax)? + 1;
        match tokenize(&text[..end], budget)? {
            Ok(tokens) => {
                let count =
                    |operator| tokens.iter().filter(|token| is_operator(token, operator)).count();
                if count("(") == count(")") {
                    return Ok(&text[..end]);
                }
            }
            Err(error) => {
                let tag =
                    missing_tag(&error).and_then(|tag| text[end..].find(&format!("\n{tag}\n")));
                end += tag.unwrap_or(0);
            }
        }
    }
}

/// The words of text that has no operators, as they were written.
pub fn words(text: &str, budget: &mut Budget) -> Result<Vec<String>, Unreadable> {
    let tokens = tokenize(text, budget)?.map_err(|_| Unreadable::Syntax)?;
    let words =
        tokens.into_iter().filter(|token| !is_operator(token, "\n")).map(|token| match token {
            Token::Word(word, _) => Ok(word),
            Token::Operator(..) => Err(Unreadable::Syntax),
        });
    words.collect()
}

fn tokenize(
    text: &str,
    budget: &mut Budget,
) -> Result<Result<Vec<Token>, TokenizerError>, Unreadable> {
    budget.spend(text.len() + 16)?;
    budget.allow_expansions(count_expansions(text))?;
    // The tokenizer never returns if the text ends on the line of a here-document with an empty tag.
    let text = format!("{text}\n\n");
    catch_parser_panic(|| {
        brush_parser::uncached_tokenize_str(&text, &ParserOptions::default().tokenizer_options())
    })
}

fn count_expansions(text: &str) -> usize {
    text.split('$').skip(1).filter(|rest| rest.starts_with(['(', '{', '['])).count()
}

fn missing_tag(error: &TokenizerError) -> Option<String> {
    match error {
        TokenizerError::UnterminatedHereDocuments(tag, _) => Some(brush_parser::unquote_str(tag)),
        _ => None,
    }
}

fn is_operator(token: &Token, operator: &str) -> bool {
    matches!(token, Token::Operator(text, _) if text == operator)
}

/// Whether the tokens start with a here-document's operator, tag, body and closing tag. The last
/// has no width, which tells this from a shift in arithmetic.
fn starts_document(tokens: &[Token]) -> bool {
    matches!(tokens, [operator, _, _, close, ..]
        if (is_operator(operator, "<<") || is_operator(operator, "<<-"))
            && close.location().start.index == close.location().end.index)
}
