//! Keeps the log off a terminal while an agent draws on it.

use std::io::{self, IsTerminal, Write};

use parking_lot::Mutex;

/// Later lines are dropped.
const MAX_BYTES: usize = 1 << 20;

static HELD: Mutex<Option<Vec<u8>>> = Mutex::new(None);

/// Holds the log back, if it goes to a terminal.
pub fn hold() {
    *HELD.lock() = io::stderr().is_terminal().then(Vec::new);
}

/// Writes what was held.
pub fn release() {
    _ = io::stderr().write_all(&HELD.lock().take().unwrap_or_default());
}

/// Standard error, unless the log is held.
pub struct Stderr;

impl Write for Stderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        match &mut *HELD.lock() {
            Some(held) if held.len() < MAX_BYTES => held.write(line),
            Some(_) => Ok(line.len()),
            None => io::stderr().write(line),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
