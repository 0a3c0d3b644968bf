//! All that a reviewer is shown. Tool results and the model's own text are never part of it.

use checkrein_sdk::prelude::*;
use serde_json::{Value, json};

use crate::boundary::Boundary;

/// A longer brief is not cut, since the rest could hold a restriction.
const MAX_BYTES: usize = 32 << 10;

/// What the user has said.
#[derive(Default, Deserialize, Serialize)]
struct Requests {
    texts: Vec<String>,
    /// Whether some of it could not be kept.
    is_incomplete: bool,
}

#[derive(Deserialize)]
struct Request {
    user_content: String,
    attachments: Vec<Value>,
}

const REQUESTS: State<Requests> = State::new(Scope::Tree, "requests");

pub fn note(prompt: &Event) -> Result<()> {
    let (Request { user_content, attachments }, mut requests) = (prompt.data()?, REQUESTS.get()?);
    let fits =
        requests.texts.iter().map(String::len).sum::<usize>() + user_content.len() <= MAX_BYTES;
    requests.is_incomplete |= !fits || !attachments.is_empty();
    requests.texts.extend((fits && !user_content.trim().is_empty()).then_some(user_content));
    REQUESTS.set(&requests)
}

/// The brief, or why there can be none.
pub fn write(
    operation: Value,
    boundary: &Boundary,
    constraints: &[String],
) -> Result<std::result::Result<Value, &'static str>> {
    let requests = REQUESTS.get()?;
    let brief = json!({
        "operation": operation,
        "userRequests": requests.texts,
        "constraints": constraints,
        "sandboxBoundary": boundary,
    });
    Ok(match () {
        () if requests.is_incomplete => Err("the user's words are too long, or not all text"),
        () if requests.texts.is_empty() => Err("no prompt is known to come from the user"),
        () if brief.to_string().len() > MAX_BYTES => Err("it is too large to review"),
        () => Ok(brief),
    })
}
