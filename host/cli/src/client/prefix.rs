//! Finding a thing by the start of its id.

use futures_util::TryStreamExt;
use serde::Deserialize;

use super::Client;
use crate::exit::Fault;

/// The length of a whole id.
const ID_CHARS: usize = 32;
/// How much of an id a table shows.
const SHOWN_CHARS: usize = 12;

#[derive(Deserialize)]
struct Item {
    id: String,
}

/// Enough of an id to type.
pub fn short(id: &str) -> String {
    id.chars().take(SHOWN_CHARS).collect()
}

impl Client {
    /// The id of the one `what` in a list that begins with `start`. A whole id is not looked up.
    pub async fn complete_id(
        &self,
        what: &str,
        path: &str,
        query: &[(&str, &str)],
        start: &str,
    ) -> Result<String, Fault> {
        let remedy = format!("`checkrein {what}s` lists them.");
        if start.is_empty() || !start.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(Fault::usage(format!("{start:?} is not the start of an id. {remedy}")));
        }
        let start = start.to_ascii_lowercase();
        if start.len() == ID_CHARS {
            return Ok(start);
        }
        let (mut items, mut found) = (self.list::<Item>(path, query), None);
        while let Some(Item { id }) = items.try_next().await? {
            if id.starts_with(&start) && found.replace(id).is_some() {
                return Err(Fault::usage(format!(
                    "more than one {what} has an id that begins with {start}. Give more of it."
                )));
            }
        }
        found.ok_or_else(|| {
            Fault::usage(format!("no {what} has an id that begins with {start}. {remedy}"))
        })
    }
}
