//! Rows of Checkrein's own, ready to be drawn across the screen. No text in them can act on the terminal.

use checkrein_model::escape_line;
use unicode_width::UnicodeWidthChar;

/// The parameters of a style, which work on light and on dark themes.
pub const PLAIN: &str = "0";
pub const BOLD: &str = "0;1";
pub const DIM: &str = "0;2";
pub const RED: &str = "0;31";
pub const GREEN: &str = "0;32";
const FRAME: &str = "0;1;33";

/// The bar across the top or the bottom of a panel, with some words in it.
pub fn bar(words: &str, columns: u16) -> String {
    let start = if words.is_empty() { String::new() } else { format!("━━ {words} ") };
    let cells = start.chars().chain(std::iter::repeat('━')).take(columns.into());
    format!("\x1b[{FRAME}m{}\x1b[0m", String::from_iter(cells))
}

/// One line of text in as many rows as it needs, each behind the panel's edge. Every character is kept, and
/// rows after the first are set in, so that none can pass for a line of its own.
pub fn rows(text: &str, style: &str, columns: u16) -> Vec<String> {
    const SET_IN: &str = "  ";
    let room = usize::from(columns).saturating_sub(3).max(8);
    let width = |text: &str| text.chars().map(|c| c.width().unwrap_or(1)).sum::<usize>();
    let (mut rows, mut row, mut used) = (Vec::new(), String::new(), 0);
    for word in escape_line(text).replace('\t', "    ").split_inclusive(' ') {
        // A word is split only if no row could hold it.
        let is_short = width(word) + SET_IN.len() <= room;
        for piece in word.split_inclusive(|_| !is_short) {
            if used + width(piece) > room {
                rows.push(std::mem::replace(&mut row, SET_IN.into()));
                used = SET_IN.len();
            }
            row += piece;
            used += width(piece);
        }
    }
    rows.push(row);
    rows.into_iter().map(|row| format!("\x1b[{FRAME}m┃ \x1b[{style}m{row}\x1b[0m")).collect()
}
