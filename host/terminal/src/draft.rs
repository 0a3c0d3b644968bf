//! Follows the text that a person types, with the editing keys that all agents share.
//!
//! Completion and history change an agent's own copy and not this one. The two then differ, and the prompt
//! does not count as the user's.

use crate::keys::Key;

/// As long as the longest prompt of a run.
const MOST_CHARS: usize = 8 << 20;

/// The text on each side of the cursor. That after it is kept backwards.
#[derive(Default)]
pub struct Draft {
    before: Vec<char>,
    after: Vec<char>,
}

impl Draft {
    /// Gives the text, if this key submits some.
    pub fn press(&mut self, key: Key) -> Option<String> {
        let Self { before, after } = self;
        let shift = |from: &mut Vec<char>, to: &mut Vec<char>, count: fn(&[char]) -> usize| {
            to.extend(from.drain(from.len().saturating_sub(count(from))..).rev());
        };
        match key {
            Key::Text(c) | Key::Pasted(c) if before.len() + after.len() < MOST_CHARS => {
                before.push(c)
            }
            Key::LineBreak => before.push('\n'),
            Key::Enter if before.pop_if(|c| *c == '\\').is_some() => before.push('\n'),
            Key::Enter => {
                return Some(std::mem::take(self).text()).filter(|text| !text.trim().is_empty());
            }
            Key::Backspace => _ = before.pop(),
            Key::Delete | Key::Control('d') => _ = after.pop(),
            Key::Left | Key::Control('b') => shift(before, after, |_| 1),
            Key::Right | Key::Control('f') => shift(after, before, |_| 1),
            Key::WordLeft => shift(before, after, word),
            Key::WordRight => shift(after, before, word),
            Key::Home | Key::Control('a') => shift(before, after, line),
            Key::End | Key::Control('e') => shift(after, before, line),
            Key::Control('w') => before.truncate(before.len() - word(before)),
            Key::Control('u') => before.truncate(before.len() - line(before)),
            Key::Control('k') => after.truncate(after.len() - line(after)),
            Key::Control('c') => *self = Self::default(),
            _ => {}
        }
        None
    }

    pub fn text(&self) -> String {
        self.before.iter().chain(self.after.iter().rev()).collect()
    }
}

/// How many characters at the end are one word, with the space after it.
fn word(chars: &[char]) -> usize {
    let spaces = chars.iter().rev().take_while(|c| c.is_whitespace()).count();
    spaces + chars.iter().rev().skip(spaces).take_while(|c| !c.is_whitespace()).count()
}

fn line(chars: &[char]) -> usize {
    chars.iter().rev().take_while(|c| !matches!(c, '\n' | '\r')).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::KeyReader;

    #[test]
    fn edits_are_followed() {
        for (typed, submitted) in [
            ("Mend ad\x7f\x7fadd\r\r", &["Mend add"][..]),
            ("add\x01Mend \x05 now\r", &["Mend add now"]),
            ("one three\x1b[1;5Dtwo \r", &["one two three"]),
            ("wrong\x15bad word\x17\x17right\r", &["right"]),
            ("never\x03a\\\rb\x1b[13;2uc\rnext\r", &["a\nb\nc", "next"]),
            ("see \x1b[200~x\ry\x1b[201~\x1b[I\r", &["see x\ry"]),
        ] {
            let (keys, mut draft) = (KeyReader::default().read(typed.as_bytes()), Draft::default());
            assert_eq!(
                Vec::from_iter(keys.into_iter().filter_map(|(key, _)| draft.press(key))),
                submitted
            );
        }
    }
}
