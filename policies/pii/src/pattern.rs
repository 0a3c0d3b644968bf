//! An admin's own patterns.

use std::borrow::Cow;

use checkrein_detect::{Kind, splits_digits};
use checkrein_sdk::prelude::*;
use regex_lite::Regex;

/// A shorter value would be replaced inside ordinary words.
const SHORTEST: usize = 4;
const LONGEST_NAME: usize = 32;

/// A regular expression, compiled when the parameters are read.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Expression(Regex);

impl TryFrom<String> for Expression {
    type Error = String;

    fn try_from(source: String) -> std::result::Result<Self, String> {
        match Regex::new(&source) {
            Ok(regex) if regex.is_match("") => {
                Err(format!("the regex `{source}` matches empty text; make it need a character"))
            }
            Ok(regex) => Ok(Self(regex)),
            Err(error) => Err(format!("the regex `{source}` is not valid: {error}")),
        }
    }
}

impl JsonSchema for Expression {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Regex".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

impl Expression {
    pub fn occurs_in(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

/// A kind of value that the admin defines.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Its placeholders start with this, in capitals: 1 to 32 letters, digits and `_`.
    name: String,
    /// What to mask: the group named `value` if there is one, or else the whole match.
    regex: Expression,
    /// Whether `on_secret_use` applies to it.
    #[serde(default)]
    pub secret: bool,
}

impl Pattern {
    pub fn check(&self) -> Result<()> {
        let name = &self.name;
        let is_name = name.len() <= LONGEST_NAME
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        match Kind::named(name) {
            _ if !is_name => Err(format!(
                "the pattern name `{name}` must start with a letter and have at most \
                 {LONGEST_NAME} letters, digits and `_`"
            )
            .into()),
            Some(kind) if self.secret && !kind.is_secret() => Err(format!(
                "the pattern `{name}` would make a builtin kind secret; give it another name"
            )
            .into()),
            _ => Ok(()),
        }
    }

    /// The kind in its placeholders.
    pub fn kind(&self) -> String {
        self.name.to_ascii_uppercase()
    }

    /// Its values in a text, outside placeholders, each widened to whole runs of digits.
    pub fn values<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str> {
        between_placeholders(text).flat_map(|part| {
            let matches = self.regex.0.captures_iter(part);
            let values = matches.filter_map(|groups| groups.name("value").or(groups.get(0)));
            let mut covered = 0;
            values.filter_map(move |value| {
                if value.len() < SHORTEST || value.end() <= covered {
                    return None;
                }
                let start = (0..=value.start()).rfind(|at| !splits_digits(part, *at));
                let end = (value.end()..=part.len()).find(|at| !splits_digits(part, *at));
                covered = end.unwrap_or(part.len());
                Some(&part[start.unwrap_or(0)..covered])
            })
        })
    }
}

/// The stretches of text around each `[KIND_0123456789ab]`.
fn between_placeholders(text: &str) -> impl Iterator<Item = &str> {
    let placeholders = text.match_indices('[').filter_map(|(at, _)| {
        let length = text[at..].bytes().take(LONGEST_NAME + 15).position(|b| b == b']')?;
        let (kind, id) = text[at + 1..at + length].rsplit_once('_')?;
        let is_kind = kind.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let is_id = id.len() == 12 && id.bytes().all(|b| b.is_ascii_hexdigit());
        (is_kind && is_id).then_some(at..at + length + 1)
    });
    let end = std::iter::once(text.len()..text.len());
    placeholders.chain(end).scan(0, |start, placeholder| {
        Some(&text[std::mem::replace(start, placeholder.end)..placeholder.start])
    })
}
