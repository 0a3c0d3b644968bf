//! The gateway's own words in a reply, which tell a person that a question waits. They are taken out of later
//! requests, since the model did not write them.

/// A notice that says nothing more. It also keeps a long wait alive.
pub const BARE: &str = "Waiting for approval.";

const START: &str = "[Checkrein] Waiting for approval: ";

/// A notice of one line.
pub fn write(details: &str) -> String {
    format!("{START}{}", checkrein_model::escape_line(details))
}

/// The text without its notices, if it has any.
pub fn strip(text: &str) -> Option<String> {
    let lines = text
        .contains(START)
        .then(|| text.split_inclusive('\n').filter(|line| !line.starts_with(START)))?;
    Some(String::from_iter(lines).trim().into())
}

/// Whether the text is nothing but notices. It is decoded only if it could be.
pub(crate) fn is_all(text: &crate::Text<'_>) -> bool {
    const MAX_BYTES: usize = 16 << 10;
    let written = text.as_written()[1];
    written.len() <= MAX_BYTES
        && written.contains("Waiting for approval")
        && (**text == *BARE || strip(text).is_some_and(|rest| rest.is_empty()))
}
