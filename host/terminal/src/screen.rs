//! What is written to the terminal: the agent's output, or a panel over it.
//!
//! A panel is drawn on the alternate screen, so the terminal itself keeps the main one. If the agent is on
//! the alternate screen already, that is painted again from a copy.

use std::num::NonZeroU16;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Size;
use crate::filter::{Filtered, OutputFilter};
use crate::modes::{PLAIN, private};
use crate::panel::DIM;

/// Past this much output behind a panel, the agent must wait.
const MOST_HELD_BYTES: usize = 4 << 20;

/// The copy is no larger than this in either direction.
const MOST_CELLS: u16 = 1000;
/// The mode in which a terminal marks pasted text.
const PASTE: u16 = 2004;

pub struct Screen {
    filter: OutputFilter,
    /// The agent's screen, with all of its output.
    copy: vt100::Parser,
    size: Size,
    cover: Option<CoveredScreen>,
}

struct CoveredScreen {
    /// What gives the screen back as it was when it was covered.
    undo: String,
    /// What would then restore the terminal.
    reset: String,
    /// The agent's output since then.
    held: String,
    /// The agent's screen as it stands behind a notice.
    painted: Option<vt100::Screen>,
}

impl Screen {
    pub fn new(size: Size) -> Self {
        Self { filter: OutputFilter::new(), copy: blank(size), size, cover: None }
    }

    pub fn has_room(&self) -> bool {
        self.cover.as_ref().is_none_or(|cover| cover.held.len() < MOST_HELD_BYTES)
    }

    /// Takes the agent's output. There is no text to write while the screen is covered.
    pub fn take(&mut self, bytes: &[u8], may_copy: bool) -> Filtered {
        let mut filtered = self.filter.pass(bytes, may_copy);
        // The copy only serves to paint from, so a fault in it must not end the session.
        if catch_unwind(AssertUnwindSafe(|| self.copy.process(filtered.text.as_bytes()))).is_err() {
            self.copy = blank(self.size);
        }
        if let Some(cover) = &mut self.cover {
            cover.held += &std::mem::take(&mut filtered.text);
        }
        filtered
    }

    /// Returns whether that is a change.
    pub fn resize(&mut self, size: Size) -> bool {
        self.copy.set_size(cells(size.rows), cells(size.columns));
        std::mem::replace(&mut self.size, size) != size
    }

    /// Draws rows at the bottom, under the last of the agent's text. That is dimmed, so that the agent cannot
    /// make it look like a part of the panel.
    pub fn question(&mut self, panel: &[String], size: Size) -> String {
        // Only with this mode on can pasted text be told from keys.
        let mut text = self.cover() + &private(PASTE, true);
        let mut behind: Vec<_> = self.copy.screen().rows(0, size.columns).collect();
        behind.truncate(
            behind.iter().rposition(|row| !row.trim().is_empty()).map_or(0, |last| last + 1),
        );
        behind.dedup_by(|row, last| row.trim().is_empty() && last.trim().is_empty());
        let room = usize::from(size.rows).saturating_sub(panel.len());
        behind.drain(..behind.len().saturating_sub(room));
        behind.resize(room, String::new());
        let behind = behind.into_iter().map(|row| format!("\x1b[{DIM}m{row}\x1b[0m"));
        text += &draw(behind.chain(panel.iter().cloned()).take(size.rows.into()));
        self.cover.iter_mut().for_each(|cover| cover.painted = None);
        text
    }

    /// Draws rows over the top of the agent's screen, which goes on changing behind them.
    pub fn notice(&mut self, panel: &[String]) -> String {
        let mut text = self.cover();
        let screen = self.copy.screen();
        text += &private(PASTE, screen.bracketed_paste());
        let painted = self.cover.as_mut().and_then(|cover| cover.painted.replace(screen.clone()));
        text += &painted
            .map_or_else(|| screen.contents_formatted(), |earlier| screen.contents_diff(&earlier));
        text + &draw(panel.iter().cloned())
            + &screen.cursor_state_formatted()
            + &screen.attributes_formatted()
    }

    /// Gives the screen back to the agent.
    pub fn uncover(&mut self) -> String {
        self.cover.take().map(|CoveredScreen { undo, held, .. }| undo + &held).unwrap_or_default()
    }

    /// What restores the terminal from the state that it is in now.
    pub fn reset(&self) -> String {
        self.cover.as_ref().map_or_else(|| self.filter.modes.reset(), |cover| cover.reset.clone())
    }

    /// What undoes [`Self::reset`] for a screen that is not covered.
    pub fn again(&self) -> String {
        let modes = &self.filter.modes;
        modes.again() + &if modes.is_alternate { self.repaint() } else { String::new() }
    }

    fn cover(&mut self) -> String {
        if self.cover.is_some() {
            return String::new();
        }
        let modes = &self.filter.modes;
        let (enter, leave) =
            if modes.is_alternate { ("", "") } else { ("\x1b[?1049h", "\x1b[?1049l") };
        let undo = match modes.is_alternate {
            true => self.repaint(),
            false => {
                format!("{}{leave}{}", modes.region, private(25, !self.copy.screen().hide_cursor()))
            }
        };
        let undo = undo + &private(PASTE, self.copy.screen().bracketed_paste());
        let reset = format!("{leave}\x1b[?25h{}{}", private(PASTE, false), modes.reset());
        self.cover = Some(CoveredScreen { undo, reset, held: String::new(), painted: None });
        format!("{enter}{PLAIN}\x1b[r")
    }

    fn repaint(&self) -> String {
        let screen = self.copy.screen();
        screen.contents_formatted()
            + &self.filter.modes.region
            + &screen.cursor_state_formatted()
            + &screen.attributes_formatted()
    }
}

/// Rows from the top down. Each is placed by itself, so nothing scrolls.
fn draw(rows: impl Iterator<Item = String>) -> String {
    let rows: String =
        (1..).zip(rows).map(|(line, row)| format!("\x1b[{line};1H\x1b[0m\x1b[2K{row}")).collect();
    format!("\x1b[?2026h\x1b[?25l{rows}\x1b[?2026l")
}

fn blank(size: Size) -> vt100::Parser {
    vt100::Parser::new(cells(size.rows), cells(size.columns), 0)
}

fn cells(count: u16) -> NonZeroU16 {
    NonZeroU16::new(count.min(MOST_CELLS)).unwrap_or(NonZeroU16::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_panel_the_terminal_is_as_if_there_had_been_none() {
        let size = Size { rows: 6, columns: 20 };
        let panel = ["A question".to_owned()];
        for start in
            ["one\r\n\x1b[31mtwo", "\x1b[?1049h\x1b[?25l\x1b[3;4H\x1b[1;42mfull\x1b[2;5r\x1b[5;2H"]
        {
            let (mut screen, mut real, mut plain) = (Screen::new(size), blank(size), blank(size));
            real.process(screen.take(format!("{start}\x1b[").as_bytes(), false).text.as_bytes());
            real.process(screen.notice(&panel).as_bytes());
            real.process(screen.question(&panel, size).as_bytes());
            real.process(screen.take(b"4m more\n\nlast", false).text.as_bytes());
            assert!(
                real.screen().contents().ends_with("A question")
                    && !real.screen().contents().contains("more")
            );
            real.process(screen.uncover().as_bytes());
            plain.process(format!("{start}\x1b[4m more\n\nlast").as_bytes());
            assert_eq!(real.screen().state_formatted(), plain.screen().state_formatted());
        }
    }
}
