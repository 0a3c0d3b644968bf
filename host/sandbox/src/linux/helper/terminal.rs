//! A command's own terminal. It is made inside the sandbox, so the command never holds the user's.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufRead, PipeWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::JoinHandle;
use std::{io, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process;
use rustix::process::{Pid, Signal};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, ptsname, unlockpt};
use rustix::termios::{
    InputModes, OptionalActions, Winsize, tcgetattr, tcsetattr, tcsetpgrp, tcsetwinsize,
};

use super::servers;
use crate::terminal::{TerminalInput, TerminalOutput, report};

/// Once the command has ended, what it left running cannot keep the helper reading for longer than this.
const MAX_LAST_READS: usize = 64;

#[derive(Clone)]
pub(super) struct Terminal {
    master: Arc<File>,
    /// The command's end.
    pub slave: Arc<File>,
    command: Arc<OnceLock<Pid>>,
}

impl Terminal {
    /// The helper leads the terminal's session, as a shell would. Only then can the command be suspended.
    pub fn open((rows, columns): (u16, u16)) -> io::Result<Self> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let master = openpt(flags)?;
        unlockpt(&master)?;
        let slave = ioctl_tiocgptpeer(&master, flags)?;
        // This fails if the helper leads a session already.
        _ = process::setsid();
        process::ioctl_tiocsctty(&slave)?;
        let mut settings = tcgetattr(&slave)?;
        settings.input_modes |= InputModes::IUTF8;
        tcsetattr(&slave, OptionalActions::Now, &settings)?;
        let terminal = Self {
            master: Arc::new(master.into()),
            slave: Arc::new(slave.into()),
            command: Arc::default(),
        };
        terminal.resize(rows, columns).map(|()| terminal)
    }

    /// The files through which a command opens it again.
    pub fn paths(&self) -> io::Result<[OsString; 2]> {
        Ok(["/dev/tty".into(), OsStr::from_bytes(ptsname(&self.master, [])?.as_bytes()).into()])
    }

    /// Puts the command in the foreground. It may have been stopped for using the terminal too soon.
    pub fn give_to(&self, command: Pid) {
        _ = self.command.set(command);
        _ = tcsetpgrp(&self.slave, command);
        self.resume();
    }

    /// The command's, once it has started.
    pub fn process_group(&self) -> Option<Pid> {
        self.command.get().copied()
    }

    /// Carries out the host's messages until they end.
    pub fn obey(
        &self,
        host: impl BufRead,
        inbound_socket: &OsStr,
        runtime: &tokio::runtime::Handle,
    ) -> io::Result<()> {
        // A command that reads no keys must not keep the helper from noticing that the host has gone.
        let ((keys, typed), master) = (mpsc::channel::<Vec<u8>>(), Arc::clone(&self.master));
        thread::Builder::new()
            .spawn(move || typed.iter().try_for_each(|bytes| (&*master).write_all(&bytes)))?;
        for line in host.lines() {
            match serde_json::from_str(&line?)? {
                TerminalInput::Keys(bytes) => _ = keys.send(bytes),
                TerminalInput::Resize(rows, columns) => self.resize(rows, columns)?,
                TerminalInput::Resume => self.resume(),
                TerminalInput::Connect { port, id } => {
                    _ = runtime.spawn(servers::connect(port, id, inbound_socket.into()))
                }
            }
        }
        Ok(())
    }

    /// Sends the host all that is printed. Once the pipe is dropped, the thread sends what is left, and ends.
    pub fn forward_output(&self) -> io::Result<(PipeWriter, JoinHandle<io::Result<()>>)> {
        let ((ended, end), master) = (io::pipe()?, Arc::clone(&self.master));
        let forward = move || {
            let (mut buffer, mut last_reads) = (vec![0; 16 << 10], 0);
            while last_reads < MAX_LAST_READS {
                let mut ready =
                    [PollFd::new(&master, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
                rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
                if !ready[0].revents().contains(PollFlags::IN) {
                    break;
                }
                last_reads += usize::from(!ready[1].revents().is_empty());
                let count = (&*master).read(&mut buffer)?;
                report(&TerminalOutput::Printed(buffer[..count].into()))?;
            }
            Ok(())
        };
        report(&TerminalOutput::Listening(Vec::new()))?;
        Ok((end, thread::Builder::new().spawn(forward)?))
    }

    /// Tells the host that the command is suspended, after its last output, which restores the screen.
    pub fn report_suspended(&self) {
        thread::sleep(std::time::Duration::from_millis(30));
        _ = report(&TerminalOutput::Suspended);
    }

    fn resize(&self, ws_row: u16, ws_col: u16) -> io::Result<()> {
        Ok(tcsetwinsize(&self.master, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 })?)
    }

    fn resume(&self) {
        self.command.get().inspect(|group| _ = process::kill_process_group(**group, Signal::CONT));
    }
}
