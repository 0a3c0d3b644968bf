//! Lets an agent draw on the terminal, and do nothing else to it.
//!
//! Its output is parsed and written again from a list of what is known to be harmless, so a terminal cannot
//! read it in another way. What is left out can read the clipboard, the title or the screen, have the terminal
//! type text of the agent's choice, move files, or change the colours in which a question is drawn.

use std::fmt::Write;

use vte::{Params, Parser, Perform};

use crate::modes::{Modes, private};

/// The longest operating system command, such as a link or text for the clipboard.
const MOST_COMMAND_BYTES: usize = 64 << 10;

pub struct OutputFilter {
    parser: Box<Parser<MOST_COMMAND_BYTES>>,
    pub modes: Modes,
}

/// Whole characters and sequences, so that Checkrein's own can follow at any time.
#[derive(Default)]
pub struct Filtered {
    pub text: String,
    /// What the agent is told in the terminal's place.
    pub replies: String,
}

impl OutputFilter {
    pub fn new() -> Self {
        Self { parser: Box::new(Parser::new_with_size()), modes: Modes::default() }
    }

    /// With `may_copy`, the agent may put text on the clipboard.
    pub fn pass(&mut self, bytes: &[u8], may_copy: bool) -> Filtered {
        let mut writer = Writer { passed: Filtered::default(), modes: &mut self.modes, may_copy };
        self.parser.advance(&mut writer, bytes);
        writer.passed
    }
}

struct Writer<'a> {
    passed: Filtered,
    modes: &'a mut Modes,
    may_copy: bool,
}

impl Perform for Writer<'_> {
    fn print(&mut self, c: char) {
        self.passed.text.extend(Some(c).filter(|c| !c.is_control()));
    }

    /// From the bell to shifting in. An enquiry, which comes before those, is answered with text.
    fn execute(&mut self, byte: u8) {
        self.passed.text.extend(matches!(byte, 0x07..=0x0f).then_some(char::from(byte)));
    }

    fn esc_dispatch(&mut self, intermediates: &[u8], _: bool, byte: u8) {
        if matches!(
            (intermediates, byte),
            ([], b'7' | b'8' | b'=' | b'>' | b'D' | b'E' | b'H' | b'M')
                | ([b'(' | b')'], b'0' | b'B')
        ) {
            self.passed.text.push('\x1b');
            self.passed.text.extend(intermediates.iter().chain([&byte]).map(|it| char::from(*it)));
        } else if intermediates.is_empty() && byte == b'c' {
            self.passed.text += &std::mem::take(self.modes).reset();
            self.passed.text += "\x1b[H\x1b[2J";
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], is_cut: bool, action: char) {
        let numbers = || params.iter().filter_map(|param| param.first().copied());
        let (first, text) = (numbers().next().unwrap_or(0), &mut self.passed.text);
        let is_harmless = match (intermediates, action) {
            _ if is_cut => false,
            ([b'?'], 'h' | 'l') => {
                let allowed = numbers().filter_map(|mode| self.modes.set(mode, action == 'h'));
                return text.extend(allowed.map(|mode| private(mode, action == 'h')));
            }
            ([b'<'], 'u') => {
                return *text += &"\x1b[<u".repeat(self.modes.pop_keyboard(first.max(1)));
            }
            ([b'>'], 'u') => self.modes.push_keyboard(first),
            ([b'='], 'u') => self.modes.has_own_keyboard(),
            ([], 'n') if first == 5 => return self.passed.replies += "\x1b[0n",
            ([], 'r') => {
                self.modes.region.clear();
                if numbers().any(|line| line > 0) {
                    write_sequence(&mut self.modes.region, params, intermediates, action);
                }
                true
            }
            ([], 'h' | 'l') => numbers().eq([4]),
            // With more parameters, this one has the terminal track the mouse and wait for the program.
            ([], 'T') => params.len() <= 1,
            ([], _) if "@ABCDEFGHIJKLMPSXZ`abdefgmsu".contains(action) => true,
            ([b'?'], 'J' | 'K') | ([b' '], 'q') => true,
            ([b'>'], 'm') => first == 4,
            // The replies to these queries hold only the terminal's own name and numbers.
            ([] | [b'>'], 'c') | ([b'>'], 'q') | ([b'?'], 'u') | ([b'?', b'$'], 'p') => true,
            ([] | [b'?'], 'n') => matches!(first, 6 | 996),
            ([], 't') => matches!(first, 14 | 16 | 18 | 22 | 23),
            _ => false,
        };
        if is_harmless {
            write_sequence(text, params, intermediates, action);
        }
    }

    fn osc_dispatch(&mut self, params: &[&[u8]], ends_with_bell: bool) {
        let is_number = |it: &[u8]| !it.is_empty() && it.iter().all(u8::is_ascii_digit);
        let is_harmless = match params {
            [b"0" | b"1" | b"2", ..] | [b"777", b"notify", ..] | [b"9", b"4", ..] => true,
            // After a number, some terminals read a notification as a command.
            [b"9", text, ..] => !text.first().is_some_and(u8::is_ascii_digit),
            [b"8", _, address, ..] => {
                address.is_empty()
                    || ["http://", "https://", "file://"]
                        .iter()
                        .any(|it| address.starts_with(it.as_bytes()))
            }
            [b"4", colour, b"?"] => is_number(colour),
            [b"10" | b"11" | b"12", b"?"] => true,
            [b"52", _, data] => {
                self.may_copy
                    && data.iter().all(|it| it.is_ascii_alphanumeric() || b"+/=".contains(it))
            }
            _ => false,
        };
        let command = String::from_utf8_lossy(&params.join(&b';')).into_owned();
        if is_harmless && command.len() < MOST_COMMAND_BYTES && !command.contains(char::is_control)
        {
            _ = write!(
                self.passed.text,
                "\x1b]{command}{}",
                if ends_with_bell { "\x07" } else { "\x1b\\" }
            );
        }
    }
}

/// A missing parameter is read as zero, which means the same and is written as missing where that matters.
fn write_sequence(text: &mut String, params: &Params, intermediates: &[u8], action: char) {
    let (before, after) =
        intermediates.split_at(intermediates.iter().take_while(|it| **it >= b'<').count());
    *text += "\x1b[";
    text.extend(before.iter().map(|it| char::from(*it)));
    let is_bare = params.iter().all(|param| param == [0]) && params.len() <= 1 && after.is_empty();
    for (at, param) in params.iter().enumerate().filter(|_| !is_bare) {
        for (part, number) in param.iter().enumerate() {
            text.extend(if part > 0 { Some(':') } else { (at > 0).then_some(';') });
            _ = write!(text, "{number}");
        }
    }
    text.extend(after.iter().map(|it| char::from(*it)));
    text.push(action);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The same, whether the bytes come at once or one by one.
    fn passed(text: &str, may_copy: bool) -> String {
        let (whole, mut filter) =
            (OutputFilter::new().pass(text.as_bytes(), may_copy).text, OutputFilter::new());
        assert_eq!(
            String::from_iter(text.bytes().map(|byte| filter.pass(&[byte], may_copy).text)),
            whole
        );
        whole
    }

    #[test]
    fn drawing_and_input_modes_pass_as_they_are() {
        for text in [
            "plain é 漢字 🙂\r\n\t\x08\x07",
            "\x1b[1;38;2;10;20;30mred\x1b[m\x1b[4:3m\x1b[12;40H\x1b[2J\x1b[K\x1b[3A\x1b[2;9r\x1bM\x1b7\x1b8",
            "\x1b[?1049h\x1b[?2004h\x1b[?1003h\x1b[?1006h\x1b[?25l\x1b[>7u\x1b[<u\x1b[>4;2m\x1b[2 q",
            "\x1b[c\x1b[6n\x1b[?u\x1b[>q\x1b[?2026$p\x1b]11;?\x07\x1b]4;3;?\x1b\\",
            "\x1b]0;a title; more\x07\x1b]8;;https://example.com/\x1b\\link\x1b]8;;\x1b\\\x1b]9;done\x07",
        ] {
            assert_eq!(passed(text, false), text);
        }
    }

    #[test]
    fn what_reads_types_or_hides_is_dropped() {
        for (what, text) in [
            ("reading the clipboard", "\x1b]52;c;?\x07"),
            ("kitty's clipboard", "\x1b]5522;type=read;dGV4dA==\x1b\\\x1b[?5522h"),
            ("reporting the title", "\x1b[21t\x1b[20t"),
            ("the answerback", "\x05\x1bZ"),
            ("echoing a setting", "\x1bP$qid\r\x1b\\\x1bP+q6964\x1b\\"),
            ("reading the screen", "\x1b[1;1;1;1;1;1*y"),
            ("passing through tmux", "\x1bPtmux;x\x1b\\"),
            ("reading a file as an image", "\x1b_Gt=f;L2V0Yy9wYXNzd2Q=\x1b\\"),
            ("moving files", "\x1b]1337;RequestUpload=format=tgz\x07"),
            ("running a program", "\x1b]9;7;calc\x07\x1b]8;;ssh://x\x07"),
            ("changing colours", "\x1b]4;3;#000000\x07\x1b]10;#000000\x07\x1b]11;?;#fff\x07"),
            ("moving the origin", "\x1b[?6h\x1b[?69h\x1b#6\x1b[8;1;1t"),
            ("printing", "\x1b[5i"),
            ("controls of eight bits", "\u{9b}\u{9d}\u{90}"),
            ("leaving the shell's keyboard", "\x1b[<5u\x1b[=31u"),
        ] {
            assert_eq!(passed(&format!("a{text}b"), true), "ab", "{what}");
        }
    }

    #[test]
    fn copying_needs_leave() {
        let copy = "\x1b]52;c;aGk=\x07";
        assert_eq!([true, false].map(|may_copy| passed(copy, may_copy)), [copy, ""]);
    }

    #[test]
    fn the_reset_undoes_what_is_left_on() {
        let mut filter = OutputFilter::new();
        filter.pass(b"\x1b[>1u\x1b[?1049h\x1b[?1000;2004h\x1b[?25l\x1b[?1000l", false);
        assert!(filter.modes.reset().contains("\x1b[?1049l\x1b[<u\x1b[?25h\x1b[?2004l\x1b[4l"));
        assert_eq!(filter.modes.again(), "\x1b[>1u\x1b[?1049h\x1b[?25l\x1b[?2004h");
    }
}
