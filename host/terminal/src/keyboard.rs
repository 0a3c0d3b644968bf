//! Asks a question at the controlling terminal, and reads a line.

use std::fs::File;
use std::io::{self, IsTerminal, Write};

use rustix::termios::{QueueSelector, tcflush};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use crate::device::open_terminal;

/// The controlling terminal. It is used since standard input may have carried the prompt.
pub struct Keyboard {
    /// Read without blocking, so that a question can be withdrawn.
    input: Receiver,
    screen: File,
}

impl Keyboard {
    /// None if no person can be assumed to be there.
    pub fn open() -> Option<Self> {
        if !io::stdin().is_terminal() && !io::stderr().is_terminal() {
            return None;
        }
        let (input, screen) = open_terminal().ok()?;
        Some(Self { input, screen })
    }

    /// The line that is typed after the question is shown, trimmed. None if the
    /// input ends first.
    pub async fn ask(&mut self, question: &str) -> io::Result<Option<String>> {
        tcflush(&self.input, QueueSelector::IFlush)?;
        self.screen.write_all(question.as_bytes())?;
        let mut unanswered = EndLine(Some(&self.screen));
        let (mut line, mut buffer) = (Vec::new(), [0; 256]);
        while !line.ends_with(b"\n") && !line.ends_with(b"\r") {
            match self.input.read(&mut buffer).await? {
                0 => return Ok(None),
                count => line.extend(&buffer[..count]),
            }
        }
        unanswered.0 = None;
        Ok(Some(String::from_utf8_lossy(line.trim_ascii()).into_owned()))
    }

    /// Whether the answer is `y` or `yes`, in any letter case. None if the input ends first.
    pub async fn confirm(&mut self, question: &str) -> io::Result<Option<bool>> {
        let typed = self.ask(question).await?;
        Ok(typed.map(|typed| matches!(typed.to_lowercase().as_str(), "y" | "yes")))
    }
}

/// Ends the question's line if the person never does.
struct EndLine<'a>(Option<&'a File>);

impl Drop for EndLine<'_> {
    fn drop(&mut self) {
        _ = self.0.map(|mut screen| screen.write_all(b"\n"));
    }
}
