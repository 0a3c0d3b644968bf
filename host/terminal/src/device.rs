//! The controlling terminal itself.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use rustix::fs::OFlags;
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::Size;
use crate::guard::Guard;

const PATH: &str = "/dev/tty";

/// A request for the terminal's status, and its reply. No agent's copy of the request is passed on.
const STATUS: (&str, &[u8]) = ("\x1b[5n", b"\x1b[0n");
const STATUS_PATIENCE: Duration = Duration::from_millis(500);

/// The terminal's input and output. They are opened apart, so that only reading does not block.
pub fn open_terminal() -> io::Result<(Receiver, File)> {
    let input =
        OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(PATH)?;
    let output = OpenOptions::new().write(true).open(PATH)?;
    Ok((Receiver::from_file_unchecked(input)?, output))
}

pub struct Device {
    input: Receiver,
    output: File,
    /// The settings that it had before it was made raw.
    usual: Option<Termios>,
    guard: Guard,
}

impl Device {
    pub fn open() -> io::Result<Self> {
        let (input, output) = open_terminal()?;
        let guard = Guard::start(&output)?;
        Ok(Self { input, output, usual: None, guard })
    }

    /// A terminal that does not know its size is taken to have the usual one.
    pub fn size(&self) -> Size {
        let known = tcgetwinsize(&self.output).ok().filter(|it| it.ws_row > 0 && it.ws_col > 0);
        known.map_or(Size { rows: 24, columns: 80 }, |it| Size {
            rows: it.ws_row,
            columns: it.ws_col,
        })
    }

    /// Cancel-safe. It fails once the terminal has hung up.
    pub async fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(4096);
        match self.input.read_buf(&mut bytes).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(bytes),
        }
    }

    pub fn write(&mut self, text: &str) -> io::Result<()> {
        self.output.write_all(text.as_bytes())
    }

    pub fn is_raw(&self) -> bool {
        self.usual.is_some()
    }

    pub fn make_raw(&mut self) -> io::Result<()> {
        let mut raw = self.usual.get_or_insert(tcgetattr(&self.output)?).clone();
        raw.make_raw();
        Ok(tcsetattr(&self.output, OptionalActions::Now, &raw)?)
    }

    /// Says what must be written to restore the terminal, if this process is killed.
    pub fn set_reset(&mut self, reset: &str) {
        self.guard.set(reset);
    }

    /// Writes `reset`, and gives the terminal back. Replies to the agent's last queries are thrown away
    /// first, or the shell would read them as keys.
    pub async fn restore(&mut self, reset: &str) -> io::Result<()> {
        if !self.is_raw() {
            return Ok(());
        }
        self.write(&format!("{reset}{}", STATUS.0))?;
        self.guard.set("");
        let replied = async {
            let mut seen = Vec::new();
            while !seen.windows(STATUS.1.len()).any(|it| it == STATUS.1) {
                seen.drain(..seen.len().saturating_sub(STATUS.1.len()));
                let Ok(bytes) = self.read().await else { return };
                seen.extend(bytes);
            }
        };
        _ = tokio::time::timeout(STATUS_PATIENCE, replied).await;
        self.make_usual()
    }

    fn make_usual(&mut self) -> io::Result<()> {
        let Some(usual) = self.usual.take() else { return Ok(()) };
        Ok(tcsetattr(&self.output, OptionalActions::Flush, &usual)?)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        _ = self.make_usual();
    }
}
