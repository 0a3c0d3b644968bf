//! What an agent has changed in the terminal, so that it can be undone and done again.

use std::collections::BTreeMap;

/// The private modes that an agent may change, besides those of the alternate screen: cursor keys, wrapping,
/// the cursor, the mouse, focus, pasting, whole frames, graphemes, and notices of themes and sizes.
const PRIVATE: [u16; 17] =
    [1, 7, 12, 25, 1000, 1002, 1003, 1004, 1006, 1007, 1015, 1016, 1048, 2004, 2026, 2027, 2031];
const ON_AT_FIRST: [u16; 2] = [7, 25];
const ALTERNATE_SCREEN: [u16; 3] = [47, 1047, 1049];

/// Terminals keep no more than this many of the keyboard's settings.
const MOST_KEYBOARD_LEVELS: usize = 16;

/// Plain text in the usual character set, shown at once.
pub const PLAIN: &str = "\x1b[?2026l\x1b[0m\x1b(B\x0f\x1b]8;;\x1b\\";

#[derive(Default)]
pub struct Modes {
    /// Those that are not as they were at first.
    changed: BTreeMap<u16, bool>,
    pub is_alternate: bool,
    /// The stacks of the kitty keyboard protocol, for the main screen and for the alternate one.
    keyboards: [Vec<u16>; 2],
    /// The sequence that set the scrolling region, if there is one.
    pub region: String,
}

impl Modes {
    /// Notes a change, and gives the mode to change in its place. None if an agent may not make it.
    pub fn set(&mut self, mode: u16, on: bool) -> Option<u16> {
        if ALTERNATE_SCREEN.contains(&mode) {
            // Leaving a screen that was never entered would move the cursor.
            return (std::mem::replace(&mut self.is_alternate, on) != on).then_some(1049);
        }
        PRIVATE.contains(&mode).then_some(())?;
        match on == ON_AT_FIRST.contains(&mode) || mode == 1048 || mode == 2026 {
            true => self.changed.remove(&mode),
            false => self.changed.insert(mode, on),
        };
        Some(mode)
    }

    /// Returns whether there was room.
    pub fn push_keyboard(&mut self, flags: u16) -> bool {
        let stack = &mut self.keyboards[usize::from(self.is_alternate)];
        let has_room = stack.len() < MOST_KEYBOARD_LEVELS;
        stack.extend(has_room.then_some(flags));
        has_room
    }

    /// Gives how many of the levels are the agent's own. Those below are the shell's.
    pub fn pop_keyboard(&mut self, count: u16) -> usize {
        let stack = &mut self.keyboards[usize::from(self.is_alternate)];
        stack.drain(stack.len().saturating_sub(count.into())..).count()
    }

    pub fn has_own_keyboard(&self) -> bool {
        !self.keyboards[usize::from(self.is_alternate)].is_empty()
    }

    /// What puts the terminal back as a shell expects it.
    pub fn reset(&self) -> String {
        let pop = |stack: &Vec<u16>| "\x1b[<u".repeat(stack.len());
        let mut text = PLAIN.to_owned();
        if self.is_alternate {
            text += &format!("{}\x1b[?1049l", pop(&self.keyboards[1]));
        }
        text += &pop(&self.keyboards[0]);
        text.extend(self.changed.iter().map(|(mode, on)| private(*mode, !on)));
        if !self.region.is_empty() {
            text += "\x1b7\x1b[r\x1b8";
        }
        text + "\x1b[4l\x1b>\x1b[>4m\x1b[0 q\x1b[0m"
    }

    /// What undoes [`Self::reset`].
    pub fn again(&self) -> String {
        let push = |stack: &Vec<u16>| {
            String::from_iter(stack.iter().map(|flags| format!("\x1b[>{flags}u")))
        };
        let mut text = push(&self.keyboards[0]);
        if self.is_alternate {
            text += &format!("\x1b[?1049h{}", push(&self.keyboards[1]));
        }
        text.extend(self.changed.iter().map(|(mode, on)| private(*mode, *on)));
        text
    }
}

pub fn private(mode: u16, on: bool) -> String {
    format!("\x1b[?{mode}{}", if on { 'h' } else { 'l' })
}
