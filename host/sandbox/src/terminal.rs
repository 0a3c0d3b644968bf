//! What passes between the host and the helper of a command that has a terminal. Each message is a line of JSON.

use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;

use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use crate::Output;

/// Far above the longest line that a helper writes.
const MAX_LINE_BYTES: u64 = 1 << 20;

/// What the host does to a command's terminal.
#[derive(Serialize, Deserialize)]
pub enum TerminalInput {
    /// Types these bytes.
    Keys(Vec<u8>),
    /// Gives it this many rows and columns.
    Resize(u16, u16),
    /// Lets a suspended command go on.
    Resume,
    /// Joins a port inside to a new connection to [`Sandbox::inbound_socket`](crate::Sandbox::inbound_socket).
    Connect {
        /// The port.
        port: u16,
        /// The first eight bytes of that connection, least significant first.
        id: u64,
    },
}

/// What happens at a command's terminal.
#[derive(Serialize, Deserialize)]
pub enum TerminalOutput {
    /// These bytes were printed.
    Printed(Vec<u8>),
    /// The command has been suspended.
    Suspended,
    /// These are now all the ports on which servers listen inside. A sandbox with no network of its own has none.
    Listening(Vec<u16>),
}

/// The host's end of a command's terminal.
pub struct TerminalReader {
    output: BufReader<Output>,
    /// The input is held until the helper has spoken, by when it has read all of its request.
    held: Option<(mpsc::Receiver<TerminalInput>, Arc<UnixStream>)>,
}

impl TerminalReader {
    pub(crate) fn new(
        output: Output,
        lifeline: Arc<UnixStream>,
    ) -> (mpsc::Sender<TerminalInput>, Self) {
        let (sender, input) = mpsc::channel();
        (sender, Self { output: BufReader::new(output), held: Some((input, lifeline)) })
    }

    /// None once the command has ended, and all that it printed has been given.
    pub async fn next(&mut self) -> io::Result<Option<TerminalOutput>> {
        let mut line = Vec::new();
        (&mut self.output).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await?;
        if !line.ends_with(b"\n") {
            return Ok(None);
        }
        if let Some((input, lifeline)) = self.held.take() {
            thread::Builder::new()
                .spawn(move || input.iter().try_for_each(|it| write_line(&*lifeline, &it)))?;
        }
        Ok(Some(serde_json::from_slice(&line)?))
    }
}

fn write_line(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Sends the host a message. Only a helper calls this.
#[cfg(target_os = "linux")]
pub(crate) fn report(output: &TerminalOutput) -> io::Result<()> {
    write_line(io::stdout().lock(), output)
}
