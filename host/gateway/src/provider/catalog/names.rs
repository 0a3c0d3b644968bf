//! The names under which a model may be listed.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Bedrock's region and maker before a name, and the dates and revisions that any seller puts after it.
static DECORATED: LazyLock<Regex> = LazyLock::new(|| {
    let end = r"[-@]\d{8}|-\d{4}-\d\d-\d\d|-v\d(?::\d+)?|@default|-latest|-0|-00\d|-exp|-preview-\d\d-\d+";
    Regex::new(&format!(r"^(?:[a-z-]+\.){{0,2}}(.+?)(?:{end})*$")).expect("it is valid")
});

/// No real name is longer.
const MAX_NAME_BYTES: usize = 256;

/// From the most exact to the least.
pub fn of(model: &str) -> [&str; 6] {
    let unprefixed = model.rsplit('/').next().unwrap_or(model);
    let is_region = |word: &str| word.bytes().all(|c| c.is_ascii_lowercase() || c == b'-');
    let anywhere =
        unprefixed.split_once('.').filter(|(region, rest)| is_region(region) && rest.contains('.'));
    let plain = Some(unprefixed)
        .filter(|it| it.len() <= MAX_NAME_BYTES)
        .and_then(|it| DECORATED.captures(it)?.get(1));
    [
        model,
        undated(model),
        unprefixed,
        undated(unprefixed),
        anywhere.map_or(unprefixed, |(_, rest)| rest),
        plain.map_or(unprefixed, |it| it.as_str()),
    ]
}

/// A name without a trailing `-20251001`, `@20251001` or `-2025-10-01`.
fn undated(model: &str) -> &str {
    let strip = |shape: &str| {
        let (name, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(c, like): (u8, u8)| if like == b'0' { c.is_ascii_digit() } else { c == like };
        date.bytes().zip(shape.bytes()).all(fits).then_some(name)
    };
    ["-00000000", "@00000000", "-0000-00-00"].into_iter().find_map(strip).unwrap_or(model)
}
