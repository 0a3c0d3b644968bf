//! A second process, which restores the terminal if this one is killed.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::process::{Child, Command, ExitCode, Stdio};

use rustix::termios::{OptionalActions, OutputModes, tcgetattr, tcsetattr};

/// The first argument with which this program is started to run [`guard_main`].
pub const GUARD_ARG: &str = "__terminal-guard";

pub struct Guard {
    process: Child,
    reset: String,
}

impl Guard {
    pub fn start(terminal: &File) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(GUARD_ARG)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(terminal.try_clone()?)
            .stderr(Stdio::null());
        Ok(Self { process: command.spawn()?, reset: String::new() })
    }

    /// Sets what the guard writes once this process is gone. It holds no line feed.
    pub fn set(&mut self, reset: &str) {
        if let Some(pipe) = self.process.stdin.as_mut().filter(|_| self.reset != reset) {
            _ = pipe.write_all(format!("{reset}\n").as_bytes());
            self.reset = reset.into();
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}

/// Waits for the end of its input, and then writes the last line of that to the terminal, which is its output.
pub fn guard_main() -> ExitCode {
    let mut terminal = io::stdout();
    let usual = tcgetattr(&terminal);
    // Outside the terminal's session, it gets none of the job's signals and may change the settings.
    _ = rustix::process::setsid();
    let reset = io::stdin().lock().lines().map_while(Result::ok).last().unwrap_or_default();
    if !reset.is_empty() {
        _ = terminal.write_all(reset.as_bytes()).and_then(|()| terminal.flush());
        // A shell may have put its own settings in place already.
        let is_raw =
            tcgetattr(&terminal).is_ok_and(|it| !it.output_modes.contains(OutputModes::OPOST));
        if let (true, Ok(usual)) = (is_raw, usual) {
            _ = tcsetattr(&terminal, OptionalActions::Flush, &usual);
        }
    }
    ExitCode::SUCCESS
}
