//! One page of a list.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One page of a list.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct List<T> {
    /// Always `list`.
    pub object: String,
    pub data: Vec<T>,
    /// Whether another page follows.
    pub has_more: bool,
    /// What to send as `after` to get it.
    pub next: Option<String>,
}

impl<T> List<T> {
    /// A page of `data`. `next` is the cursor for the following page, if there is one.
    pub fn new(data: Vec<T>, next: Option<String>) -> Self {
        Self { object: "list".into(), has_more: next.is_some(), next, data }
    }
}
