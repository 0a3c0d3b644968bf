//! The host's handle on a running command.

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::pin::Pin;
use std::process::{self, ExitStatus};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncRead;
use tokio::net::unix::pipe;
use tokio::sync::watch;

use crate::GitSync;

/// How long the helper has to end its tree before it is killed itself.
const GRACE: Duration = Duration::from_secs(5);
/// How long an engine has to remove a container before it is left to do so alone.
const ENGINE_GRACE: Duration = Duration::from_secs(30);

/// One of a command's output streams. It ends when the tree does.
pub type Output = Pin<Box<dyn AsyncRead + Send>>;

/// A running command. Read both streams, or it blocks once a pipe is full.
pub struct Process {
    /// Its standard output.
    pub stdout: Output,
    /// Its standard error.
    pub stderr: Output,
    /// The command and all that it starts.
    pub tree: ProcessTree,
}

/// A command and its descendants. They die when this is dropped, or when the host dies.
///
/// Dropping a live tree blocks until they are gone.
pub struct ProcessTree {
    /// Absent where an engine runs the helper.
    helper: Option<Pid>,
    lifeline: Arc<UnixStream>,
    status: watch::Receiver<Option<i32>>,
    parent: JoinHandle<()>,
    _resources: Arc<dyn Send + Sync>,
}

/// The helper's ends of its lifeline and of the command's output.
pub(crate) struct ChildEnds {
    pub lifeline: UnixStream,
    pub stdout: io::PipeWriter,
    pub stderr: io::PipeWriter,
}

impl Process {
    /// Starts a helper and sends it `request`. `resources` is kept until the tree is gone.
    pub(crate) fn start(
        mut helper: process::Command,
        request: Vec<u8>,
        resources: Arc<dyn Send + Sync>,
        git_sync: GitSync,
    ) -> io::Result<Self> {
        let (started, start) = mpsc::channel();
        let mut process = Self::on_thread(resources, git_sync, move |ends, mut line| {
            // The helper gets no environment, since it could be read from inside the sandbox.
            helper.env_clear().stdin(OwnedFd::from(ends.lifeline));
            let child = helper.stdout(ends.stdout).stderr(ends.stderr).spawn();
            drop(helper);
            let mut child = child.map_err(|error| started.send(Err(error))).ok()?;
            let _ = started.send(Ok(Pid::from_child(&child)));
            // If this fails, the helper has already ended, and its exit status says why.
            let _ = line.write_all(&request);
            child.wait().ok().map(exit_code)
        })?;
        process.tree.helper = Some(start.recv().map_err(io::Error::other)??);
        Ok(process)
    }

    /// Has `run` stand in for a helper that is not our child. It gives the exit code once the
    /// tree is gone, and must end the tree when the lifeline closes.
    pub(crate) fn supervise(
        resources: Arc<dyn Send + Sync>,
        git_sync: GitSync,
        run: impl FnOnce(ChildEnds) -> io::Result<i32> + Send + 'static,
    ) -> io::Result<Self> {
        Self::on_thread(resources, git_sync, |ends, _| run(ends).ok())
    }

    fn on_thread(
        resources: Arc<dyn Send + Sync>,
        git_sync: GitSync,
        run: impl FnOnce(ChildEnds, &UnixStream) -> Option<i32> + Send + 'static,
    ) -> io::Result<Self> {
        let (lifeline, far_end) = UnixStream::pair()?;
        let (stdout, stdout_end) = io::pipe()?;
        let (stderr, stderr_end) = io::pipe()?;
        let (stdout, stderr) = (output(stdout)?, output(stderr)?);
        let ends = ChildEnds { lifeline: far_end, stdout: stdout_end, stderr: stderr_end };
        let lifeline = Arc::new(lifeline);
        let line = Arc::clone(&lifeline);
        let (ended, status) = watch::channel(None);
        // Bubblewrap dies with the thread that started it, so that cannot be one of a pool.
        let parent = thread::Builder::new().name("sandbox".into()).spawn(move || {
            git_sync();
            let status = run(ends, &line);
            git_sync();
            let _ = ended.send(status);
        })?;
        let tree = ProcessTree { helper: None, lifeline, status, parent, _resources: resources };
        Ok(Self { stdout, stderr, tree })
    }
}

impl ProcessTree {
    /// Both directions of the terminal of a command that has one. `stdout` is that of its [`Process`].
    pub fn terminal(
        &self,
        stdout: Output,
    ) -> (mpsc::Sender<crate::TerminalInput>, crate::TerminalReader) {
        crate::TerminalReader::new(stdout, Arc::clone(&self.lifeline))
    }

    /// Waits for the command to exit, at which the rest of the tree is killed.
    ///
    /// Gives its exit code, or 128 plus the signal that ended it. Cancel-safe, and repeatable.
    pub async fn wait(&mut self) -> io::Result<i32> {
        let status = self.status.wait_for(Option::is_some).await.ok().and_then(|status| *status);
        status.ok_or_else(|| io::Error::other("the sandbox's exit status was lost"))
    }

    /// Kills the tree, and returns once all of it is gone.
    pub async fn kill(&mut self) {
        self.cut_lifeline();
        if tokio::time::timeout(GRACE, self.wait()).await.is_err() {
            self.signal(Signal::KILL);
            let _ = self.wait().await;
        }
    }

    fn cut_lifeline(&self) {
        let _ = self.lifeline.shutdown(Shutdown::Both);
        // Where the kernel does not restrict signals, the command may have stopped its helper.
        self.signal(Signal::CONT);
    }

    fn signal(&self, signal: Signal) {
        if let Some(helper) = self.helper.filter(|_| !self.parent.is_finished()) {
            let _ = kill_process(helper, signal);
        }
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.cut_lifeline();
        // This waits, since a process that outlived the removal of the run's folder could write to it again.
        let deadline = Instant::now() + if self.helper.is_some() { GRACE } else { ENGINE_GRACE };
        while !self.parent.is_finished() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(1));
        }
        self.signal(Signal::KILL);
    }
}

fn output(reader: io::PipeReader) -> io::Result<Output> {
    Ok(Box::pin(pipe::Receiver::from_owned_fd(reader.into())?))
}

/// The status as a shell reports it.
pub(crate) fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}
