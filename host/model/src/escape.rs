//! Keeps text from a model or a module from acting on the terminal, or hiding part of itself.

/// Text for one line. Tabs stay; every other control or invisible character is spelled out.
pub fn escape_line(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c != '\t' && (c.is_control() || is_invisible(c)) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// The same, but line breaks stay too.
pub fn escape_block(text: &str) -> String {
    text.split('\n').map(escape_line).collect::<Vec<_>>().join("\n")
}

/// Characters that reorder text, break a line or take no space.
fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_can_move_the_cursor_or_reorder_the_line() {
        assert_eq!(
            escape_line("rm x\r\x1b[2Kls\n\u{9b}\u{202e}é中"),
            r"rm x\r\u{1b}[2Kls\n\u{9b}\u{202e}é中"
        );
        assert_eq!(escape_block("a\r\nb"), "a\\r\nb");
    }
}
