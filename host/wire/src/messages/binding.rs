//! Thinking blocks are signed together with all that comes before them. The provider refuses a
//! request in which that has changed, unless it is told to drop such blocks.

use checkrein_model::json::{Edits, Malformed, Object};
use checkrein_model::{count_placeholders, json};

use crate::content;
use crate::content::Block;

pub(super) const SIGNED: [&str; 2] = ["thinking", "redacted_thinking"];
/// The text of a message that has lost all its blocks, since the provider refuses an empty one.
pub(super) const NO_TEXT: &str = "(no text)";

/// The value of `anthropic-beta` under which a request may have `block_binding`.
pub(crate) const BETA: &str = "thinking-binding-controls-2026-08-01";
pub(crate) const DROP: &str = r#"{"prefix_mismatch_behavior":"drop_block"}"#;

/// How many placeholders the model reads before each message, and lastly in the whole request.
pub fn placeholders_before(body: &str) -> Result<Vec<usize>, Malformed> {
    let root = Object::own(body)?;
    let head = ["system", "tools"].into_iter().filter_map(|key| root.get(key));
    let mut seen = head.map(|node| count_placeholders(node.raw())).sum();
    let mut counts = vec![seen];
    for message in root.list("messages")? {
        seen += count_placeholders(message.raw());
        counts.push(seen);
    }
    Ok(counts)
}

/// The request, valid although the history before these messages has changed, and the beta that it
/// then needs.
pub fn unbind(body: &str, stale: &[usize]) -> Result<(String, Option<&'static str>), Malformed> {
    let (root, mut edits) = (Object::own(body)?, Edits::new(body));
    let thinking = root.child_or_empty("thinking")?;
    if matches!(thinking.text("type")?.as_str(), "enabled" | "adaptive") {
        edits.set(&thinking, "block_binding", DROP.into());
        return Ok((edits.apply(), Some(BETA)));
    }
    // No other setting of `thinking` has a place for the instruction, so the blocks go here.
    let messages = root.list("messages")?;
    for message in stale.iter().filter_map(|index| messages.get(*index)) {
        let content = message.object()?.require("content")?;
        let mut kept = Vec::new();
        for node in content.items()? {
            if !matches!(Block::read(node)?, Block::Other(kind, _) if SIGNED.contains(&&*kind)) {
                kept.push(node.raw().to_owned());
            }
        }
        if kept.is_empty() {
            kept.push(content::text_block(NO_TEXT));
        }
        edits.replace(content, json::array(kept));
    }
    Ok((edits.apply(), None))
}
