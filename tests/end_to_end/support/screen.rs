//! A terminal that a test can type at, resize and read, as a person would.

use std::fs::File;
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use super::harness::{BINARY, Site, eventually};

const ROWS: u16 = 40;
/// The limit only ends a test that would hang.
const PATIENCE: Duration = Duration::from_secs(180);

/// Its program is killed when it is dropped.
pub struct Screen {
    pub process: Child,
    keyboard: File,
    /// The screen, and all that was written to it.
    shown: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl Screen {
    /// A program that will have the terminal as its own.
    pub fn program(site: &Site, program: &str) -> Command {
        let mut command = site.program("setsid");
        command.args(["--ctty", program]).env("TERM", "xterm-256color");
        command
    }

    pub fn checkrein(site: &Site, args: &[&str]) -> Command {
        let mut command = Self::program(site, BINARY);
        command.args(args);
        command
    }

    pub fn start(site: &Site, args: &[&str]) -> Self {
        Self::spawn(Self::checkrein(site, args))
    }

    pub fn spawn(mut command: Command) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        set_width(&keyboard, 80);
        let end = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let process = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        let shown =
            Arc::new(Mutex::new((vt100::Parser::new(cells(ROWS), cells(80), 0), Vec::new())));
        let (mut line, kept) = (keyboard.try_clone().unwrap(), Arc::clone(&shown));
        std::thread::spawn(move || {
            let mut buffer = [0; 16 << 10];
            while let Ok(count @ 1..) = line.read(&mut buffer) {
                let (text, (parser, written)) =
                    (String::from_utf8_lossy(&buffer[..count]), &mut *kept.lock().unwrap());
                parser.process(&buffer[..count]);
                written.extend(&buffer[..count]);
                let (row, column) = parser.screen().cursor_position();
                let position = format!("\x1b[{};{}R", row + 1, column + 1);
                for (query, reply) in
                    [("\x1b[6n", &*position), ("\x1b[c", "\x1b[?62c"), ("\x1b[5n", "\x1b[0n")]
                {
                    _ = line.write_all(reply.repeat(text.matches(query).count()).as_bytes());
                }
            }
        });
        Self { process, keyboard, shown }
    }

    pub fn text(&self) -> String {
        self.shown.lock().unwrap().0.screen().contents()
    }

    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.shown.lock().unwrap().1).into_owned()
    }

    /// Waits until the screen has these words, and gives all of it.
    #[track_caller]
    pub fn until(&self, words: &str) -> String {
        self.wait(words, |text| text.contains(words))
    }

    #[track_caller]
    pub fn until_gone(&self, words: &str) -> String {
        self.wait(&format!("the end of {words}"), |text| !text.contains(words))
    }

    #[track_caller]
    pub fn wait(&self, what: &str, is_so: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        eventually(|| {
            let text = self.text();
            assert!(started.elapsed() < PATIENCE, "waited for {what:?} at:\n{text}");
            is_so(&text).then_some(text)
        })
    }

    pub fn press(&self, keys: &str) {
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    /// Presses a key again and again until something is so, since agents ignore keys at some moments.
    #[track_caller]
    pub fn press_until(&self, keys: &str, what: &str, is_so: impl Fn(&str) -> bool) -> String {
        let last = Mutex::new(None::<Instant>);
        self.wait(what, |text| {
            let (is_done, mut last) = (is_so(text), last.lock().unwrap());
            if !is_done && last.is_none_or(|at| at.elapsed() > Duration::from_millis(1500)) {
                self.press(keys);
                *last = Some(Instant::now());
            }
            is_done
        })
    }

    /// Waits for a question that has these words, and answers it.
    #[track_caller]
    pub fn answer(&self, words: &str, keys: &str) -> String {
        let question = self.wait(words, |text| text.contains("Allow?  y") && text.contains(words));
        self.press(keys);
        question
    }

    pub fn resize(&self, columns: u16) {
        self.shown.lock().unwrap().0.set_size(cells(ROWS), cells(columns));
        set_width(&self.keyboard, columns);
    }

    /// Whether the terminal is as a shell expects it.
    pub fn is_restored(&self) -> bool {
        let screen = self.shown.lock().unwrap().0.screen().clone();
        tcgetattr(&self.keyboard)
            .unwrap()
            .local_modes
            .contains(LocalModes::ICANON | LocalModes::ECHO)
            && !(screen.alternate_screen() || screen.hide_cursor() || screen.bracketed_paste())
            && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
    }

    /// Waits for the end of the run, and gives its exit status and its session.
    #[track_caller]
    pub fn end(mut self) -> (Option<i32>, String) {
        let id = |text: &str| {
            let (_, rest) = text.rsplit_once("\nsession    ")?;
            rest.get(..32).map(str::to_owned)
        };
        self.wait("the summary", |text| id(text).is_some());
        let status = self.process.wait().unwrap().code();
        assert!(self.is_restored(), "{}", self.text());
        (status, id(&self.text()).unwrap())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn cells(count: u16) -> NonZeroU16 {
    count.try_into().unwrap()
}

fn set_width(terminal: &File, ws_col: u16) {
    tcsetwinsize(terminal, Winsize { ws_row: ROWS, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}
