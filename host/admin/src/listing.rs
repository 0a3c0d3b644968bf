//! Items as a table, or as JSON Lines.

use std::io;

use checkrein_log::output::{note, print, print_table};
use checkrein_model::Timestamp;
use serde::Serialize;

/// Prints each item as a row under `headings`, or else the note `if_empty`. With `json`, prints each
/// as a line of JSON.
pub fn list<T: Serialize, const N: usize>(
    (items, if_empty): (Vec<T>, &str),
    json: bool,
    headings: [&str; N],
    row: impl Fn(T) -> [String; N],
) -> io::Result<()> {
    if json {
        return items.iter().try_for_each(print_json);
    }
    if items.is_empty() {
        note(if_empty);
        return Ok(());
    }
    print_table([headings.map(String::from)].into_iter().chain(items.into_iter().map(row)))
}

/// Prints an item as one line of JSON.
pub fn print_json(item: &impl Serialize) -> io::Result<()> {
    print(&serde_json::to_string(item)?)
}

pub fn moment(at: Option<Timestamp>) -> String {
    at.map_or("never".into(), |at| format!("{at:.0}"))
}
