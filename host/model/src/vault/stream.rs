//! Restoring text that arrives in pieces.

use super::{MAX_KIND_BYTES, Setting, TAG_BYTES, Vault};

/// One run of streamed text. However it is cut, the pieces that come out join to the same text.
pub struct Unmasker {
    setting: Setting,
    /// The end of the text so far, while it may be the start of a placeholder.
    held: String,
}

impl Unmasker {
    /// A run of this kind of text.
    pub fn new(setting: Setting) -> Self {
        Self { setting, held: String::new() }
    }

    /// Takes the next piece, and returns what can be shown now.
    pub fn push(&mut self, vault: &Vault, piece: &str) -> String {
        let mut text = std::mem::take(&mut self.held) + piece;
        let contents = vault.contents();
        let settled = contents.placeholders(&text).last().map_or(0, |(range, ..)| range.end);
        let longest = "[_".len() + MAX_KIND_BYTES + TAG_BYTES;
        let may_grow = |at: &usize| {
            let Some(tail) = text.get(*at..) else { return false };
            // A complete placeholder that began with `[` is still held back, until its `]` can arrive.
            (*at >= settled || tail.starts_with('['))
                && contents.kinds.iter().any(|kind| is_unfinished(tail, kind))
        };
        let start = (text.len().saturating_sub(longest)..text.len()).find(may_grow);
        self.held = text.split_off(start.unwrap_or(text.len()));
        vault.restore_in(&text, self.setting).into_owned()
    }

    /// Returns what was held back, at the end of the text.
    pub fn finish(self, vault: &Vault) -> String {
        vault.restore_in(&self.held, self.setting).into_owned()
    }
}

fn is_unfinished(tail: &str, kind: &str) -> bool {
    let bare = tail.strip_prefix('[').unwrap_or(tail);
    match bare.strip_prefix(kind).and_then(|rest| rest.strip_prefix('_')) {
        Some(tag) => tag.len() <= TAG_BYTES && tag.bytes().all(|byte| byte.is_ascii_hexdigit()),
        None => kind.starts_with(bare),
    }
}
