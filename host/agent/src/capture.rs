//! Runs a command in the sandbox, and keeps a bounded part of what it prints.

use std::collections::VecDeque;
use std::io;
use std::pin::pin;
use std::time::Duration;

use checkrein_sandbox::{Command, Process, Sandbox};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::sync::Notify;

use crate::RunError;

/// How a command ended.
pub struct CommandOutput {
    /// Its exit status, or none if it was ended from outside.
    pub status: Option<i32>,
    pub stdout: Excerpt,
    pub stderr: Excerpt,
}

/// Returns once the command and all its descendants are gone. They are killed when `until` comes.
pub async fn run(
    sandbox: &dyn Sandbox,
    command: Command,
    keep_bytes: usize,
    until: impl Future,
) -> Result<CommandOutput, RunError> {
    run_until_output(sandbox, command, keep_bytes, until, None).await
}

/// Like [`run`], but with `linger` they are also killed that long after the first standard output.
pub async fn run_until_output(
    sandbox: &dyn Sandbox,
    command: Command,
    keep_bytes: usize,
    until: impl Future,
    linger: Option<Duration>,
) -> Result<CommandOutput, RunError> {
    let Process { stdout, stderr, mut tree } = sandbox.spawn(command)?;
    let (mut stdout, printed) = (BufReader::new(stdout), Notify::new());
    let read_stdout = async {
        if !stdout.fill_buf().await?.is_empty() {
            printed.notify_one();
        }
        Excerpt::read(stdout, keep_bytes).await
    };
    let lingered = async {
        printed.notified().await;
        tokio::time::sleep(linger.unwrap_or_default()).await;
    };
    let end = async {
        tokio::select! {
            status = tree.wait() => return status.map(Some),
            _ = until => {}
            () = lingered, if linger.is_some() => {}
        }
        tree.kill().await;
        Ok(None)
    };
    let (status, stdout, stderr) =
        tokio::try_join!(end, read_stdout, Excerpt::read(stderr, keep_bytes))?;
    Ok(CommandOutput { status, stdout, stderr })
}

/// The start and the end of some output.
#[derive(Default)]
pub struct Excerpt {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Excerpt {
    /// Whether some of its middle is missing.
    pub fn is_cut(&self) -> bool {
        self.dropped > 0
    }

    async fn read(reader: impl AsyncRead, keep_bytes: usize) -> io::Result<Self> {
        let (mut reader, mut excerpt, half) = (pin!(reader), Self::default(), keep_bytes / 2);
        (&mut reader).take(half as u64).read_to_end(&mut excerpt.head).await?;
        let mut buffer = vec![0; 16 << 10];
        while let count @ 1.. = reader.read(&mut buffer).await? {
            excerpt.tail.extend(&buffer[..count]);
            excerpt.dropped += excerpt.tail.drain(..excerpt.tail.len().saturating_sub(half)).len();
        }
        Ok(excerpt)
    }

    /// The output for reading, with a mark where some is left out.
    pub fn text(self) -> String {
        let Self { mut head, tail, dropped } = self;
        if dropped > 0 {
            head.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        head.extend(tail);
        String::from_utf8_lossy(&head).into_owned()
    }

    /// Leaves out the words that the gap cuts through: half a secret would not be recognised.
    pub fn in_whole_words(mut self) -> Self {
        if self.dropped > 0 {
            let kept = self.head.len() + self.tail.len();
            self.head.truncate(self.head.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
            self.tail.drain(..self.tail.iter().take_while(|it| !it.is_ascii_whitespace()).count());
            self.dropped += kept - self.head.len() - self.tail.len();
        }
        self
    }

    /// The exact output, if all of it was kept and it is UTF-8.
    pub fn whole(self) -> Option<String> {
        let Self { mut head, tail, dropped } = self;
        head.extend(tail);
        String::from_utf8(head).ok().filter(|_| dropped == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::Excerpt;

    #[tokio::test]
    async fn long_output_keeps_both_ends_and_is_never_taken_for_whole() {
        let read = async |keep| Excerpt::read(&b"0123456789"[..], keep).await.unwrap();
        assert_eq!(read(4).await.text(), "01\n[6 bytes left out]\n89");
        assert_eq!(read(4).await.whole(), None);
        let words = Excerpt::read(&b"a secret b"[..], 8).await.unwrap().in_whole_words();
        assert_eq!(words.text(), "a\n[7 bytes left out]\n b");
        assert_eq!(read(10).await.whole().as_deref(), Some("0123456789"));
    }
}
