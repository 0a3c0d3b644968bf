//! Finding a thing by the start of its id.

use checkrein_config::CommandError;
use futures_util::{Stream, TryStreamExt};

/// The length of a whole id.
const ID_CHARS: usize = 32;
/// How much of an id a table shows.
const SHOWN_CHARS: usize = 12;

/// Enough of an id to type.
pub fn short(id: &str) -> String {
    id.chars().take(SHOWN_CHARS).collect()
}

/// The one of `ids` that begins with `start`. `what` names their kind. A whole id is not looked up.
pub async fn complete_id<E: Into<CommandError>>(
    what: &str,
    mut ids: impl Stream<Item = Result<String, E>> + Unpin,
    start: &str,
) -> Result<String, CommandError> {
    let remedy = format!("`checkrein {what}s` lists them.");
    if start.is_empty() || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(CommandError::usage(format!("{start:?} is not the start of an id. {remedy}")));
    }
    let start = start.to_ascii_lowercase();
    if start.len() == ID_CHARS {
        return Ok(start);
    }
    let mut found = None;
    while let Some(id) = ids.try_next().await.map_err(Into::into)? {
        if id.starts_with(&start) && found.replace(id).is_some() {
            return Err(CommandError::usage(format!(
                "more than one {what} has an id that begins with {start}. Give more of it."
            )));
        }
    }
    found.ok_or_else(|| {
        CommandError::usage(format!("no {what} has an id that begins with {start}. {remedy}"))
    })
}
