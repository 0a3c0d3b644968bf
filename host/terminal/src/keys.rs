//! Tells a person's keys from all else that a terminal sends.
//!
//! An agent can make the terminal send letters: a report of a mode ends in `y`, and the oldest form of a
//! mouse's position is any three bytes. None of those may pass for an answer.

/// An unfinished sequence that is longer than this is thrown away.
const MOST_PENDING_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Text(char),
    Pasted(char),
    Enter,
    /// Enter with a modifier, which agents take for a line break.
    LineBreak,
    Backspace,
    Delete,
    Escape,
    Up,
    Down,
    Left,
    Right,
    WordLeft,
    WordRight,
    Home,
    End,
    PageUp,
    PageDown,
    Control(char),
    /// Any other key, or a button of the mouse.
    Other,
    /// The mouse has moved, or a key was let go.
    Motion,
    /// The terminal's reply to a query, or its notice of a change.
    Report,
}

#[derive(Default)]
pub struct KeyReader {
    pending: Vec<u8>,
    is_pasting: bool,
}

impl KeyReader {
    /// The keys that these bytes complete, each with all of its bytes.
    pub fn read(&mut self, bytes: &[u8]) -> Vec<(Key, Vec<u8>)> {
        let all = [&std::mem::take(&mut self.pending), bytes].concat();
        let (mut rest, mut keys) = (&all[..], Vec::new());
        while let Some((key, length)) = self.first(rest) {
            keys.push((key, rest[..length].into()));
            rest = &rest[length..];
        }
        self.pending.extend(rest.iter().filter(|_| rest.len() <= MOST_PENDING_BYTES));
        keys
    }

    /// None if there are no bytes, or too few.
    fn first(&mut self, bytes: &[u8]) -> Option<(Key, usize)> {
        const PASTE_END: &[u8] = b"\x1b[201~";
        if self.is_pasting {
            if bytes.starts_with(PASTE_END) {
                self.is_pasting = false;
                return Some((Key::Other, PASTE_END.len()));
            }
            let pasted = character(bytes).filter(|_| !PASTE_END.starts_with(bytes));
            return pasted.map(|(c, length)| (Key::Pasted(c), length));
        }
        Some(match bytes {
            // A terminal sends each sequence in one piece, so these are keys.
            [0x1b] | [0x1b, 0x1b, ..] => (Key::Escape, 1),
            [0x1b, b']' | b'P' | b'_' | b'O'] => (Key::Other, 2),
            [0x1b, b'[', b'M', rest @ ..] => (rest.get(2).map(|_| Key::Motion)?, 6),
            [0x1b, b'[', rest @ ..] => {
                let end = rest.iter().position(|byte| !(0x20..0x40).contains(byte))?;
                self.is_pasting = rest.starts_with(b"200~");
                (sequence(str::from_utf8(&rest[..end]).ok()?, rest[end]), end + 3)
            }
            [0x1b, b'O', last, ..] => (sequence("", *last), 3),
            [0x1b, b']' | b'P' | b'_', rest @ ..] => {
                let ends = |at: &usize| rest[*at] == 0x07 || rest[..=*at].ends_with(b"\x1b\\");
                (Key::Report, (0..rest.len()).find(ends)? + 3)
            }
            [0x1b, rest @ ..] => {
                character(rest).map(|(c, length)| (with_modifiers(c, ALT), length + 1))?
            }
            _ => character(bytes).map(|(c, length)| (with_modifiers(c, 0), length))?,
        })
    }
}

const SHIFT: u32 = 1;
const ALT: u32 = 2;
const CONTROL: u32 = 4;

fn character(bytes: &[u8]) -> Option<(char, usize)> {
    let length = (bytes.first()?.leading_ones() as usize).clamp(1, 4);
    let decoded = str::from_utf8(bytes.get(..length)?).ok().and_then(|text| text.chars().next());
    Some(decoded.map_or((char::REPLACEMENT_CHARACTER, 1), |c| (c, length)))
}

fn with_modifiers(c: char, modifiers: u32) -> Key {
    // The higher bits are locks, such as Caps Lock.
    match (c, modifiers & 0x3f) {
        ('\r', 0) => Key::Enter,
        ('\r' | '\n', _) | ('j', CONTROL) => Key::LineBreak,
        ('\x7f' | '\x08', 0 | SHIFT) => Key::Backspace,
        ('\x7f' | '\x08', _) => Key::Control('w'),
        ('\x1b', _) => Key::Escape,
        ('\x01'..='\x1a', 0) => Key::Control(char::from(c as u8 + 0x60)),
        ('b', ALT) => Key::WordLeft,
        ('f', ALT) => Key::WordRight,
        (_, CONTROL) => Key::Control(c),
        // The kitty protocol numbers keys such as Shift itself from this block.
        _ if c.is_control() || ('\u{e000}'..='\u{f8ff}').contains(&c) => Key::Other,
        (_, 0) => Key::Text(c),
        (_, SHIFT) => Key::Text(c.to_ascii_uppercase()),
        _ => Key::Other,
    }
}

/// A control sequence, by its parameters and its last byte.
fn sequence(params: &str, last: u8) -> Key {
    let number = |param: usize, part: usize| {
        params.split(';').nth(param)?.split(':').nth(part)?.parse::<u32>().ok()
    };
    let modifiers = number(1, 0).unwrap_or(1).saturating_sub(1);
    let coded = |code: Option<u32>| {
        code.and_then(char::from_u32).map_or(Key::Other, |c| with_modifiers(c, modifiers))
    };
    if let Some(mouse) = params.strip_prefix('<') {
        return match mouse.split(';').next().and_then(|it| it.parse::<u32>().ok()) {
            Some(button) if button & 32 != 0 => Key::Motion,
            _ => Key::Other,
        };
    }
    match (last, number(0, 0)) {
        _ if params.starts_with(['?', '>']) => Key::Report,
        _ if number(1, 1) == Some(3) => Key::Motion,
        (b'u', code) => coded(number(0, 1).filter(|_| modifiers & SHIFT != 0).or(code)),
        (b'~', Some(27)) => coded(number(2, 0)),
        (b'A', _) => Key::Up,
        (b'B', _) => Key::Down,
        (b'C', _) if modifiers & (ALT | CONTROL) != 0 => Key::WordRight,
        (b'D', _) if modifiers & (ALT | CONTROL) != 0 => Key::WordLeft,
        (b'C', _) => Key::Right,
        (b'D', _) => Key::Left,
        (b'H', _) | (b'~', Some(1 | 7)) => Key::Home,
        (b'F', _) | (b'~', Some(4 | 8)) => Key::End,
        (b'~', Some(3)) => Key::Delete,
        (b'~', Some(5)) => Key::PageUp,
        (b'~', Some(6)) => Key::PageDown,
        (b'R' | b'c' | b'n' | b't' | b'y' | b'I' | b'O', _) => Key::Report,
        _ => Key::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::Key::*;
    use super::*;

    fn keys(reads: &[&str]) -> Vec<Key> {
        let mut reader = KeyReader::default();
        reads.iter().flat_map(|it| reader.read(it.as_bytes())).map(|(key, _)| key).collect()
    }

    #[test]
    fn each_encoding_of_a_key_is_that_key() {
        for (key, encodings) in [
            (Text('y'), &["y", "\x1b[121u", "\x1b[121;129:1u"][..]),
            (Text('!'), &["!", "\x1b[49:33;2u", "\x1b[27;2;33~"]),
            (Enter, &["\r", "\x1b[13u"]),
            (LineBreak, &["\n", "\x1b\r", "\x1b[13;2u", "\x1b[27;2;13~"]),
            (Control('c'), &["\x03", "\x1b[99;5u", "\x1b[27;5;99~"]),
            (Escape, &["\x1b", "\x1b[27u"]),
            (Up, &["\x1b[A", "\x1bOA", "\x1b[1;1:1A"]),
            (Text('漢'), &["漢"]),
        ] {
            encodings.iter().for_each(|it| assert_eq!(keys(&[it]), [key], "{it:?}"));
        }
    }

    #[test]
    fn nothing_that_an_agent_can_cause_is_a_letter() {
        assert_eq!(keys(&["\x1b[?2026;2$y", "\x1b[?20", "26;2$", "y"]), [Report, Report]);
        assert_eq!(
            keys(&["\x1b]11;rgb:aaaa/", "aaaa/aaaa\x1b\\\x1bP>|kitty\x1b\\"]),
            [Report, Report]
        );
        assert_eq!(keys(&["\x1b[MCy", "y\x1b[<35;9;9M\x1b[121;1:3u"]), [Motion, Motion, Motion]);
        assert_eq!(
            keys(&["\x1b[200~y\r\x1b[2", "01~y"]),
            [Other, Pasted('y'), Pasted('\r'), Other, Text('y')]
        );
    }
}
