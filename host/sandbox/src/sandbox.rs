//! What every back end is asked for, and what it offers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::{EngineKind, Error, Mode, Patterns, Process};

/// What a sandbox lets its processes reach.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// The project, as a canonical path. Commands start here.
    pub workspace: PathBuf,
    /// The workspace itself, parts of it, or none: what may be changed. Each has no link in it.
    pub write_paths: Vec<PathBuf>,
    /// Files and folders outside the workspace that may be changed. Each exists, and has no link in it.
    pub outside_write_paths: Vec<PathBuf>,
    /// Writable folders that only sandboxes use, and that outlast this one. Each exists, and has no link in its path.
    pub kept_folders: Vec<PathBuf>,
    /// The one of those in which Cargo gets its home. That path must not change, or Cargo builds everything again.
    pub cache: Option<PathBuf>,
    /// The agent, as [`find_program`](crate::find_program) found it, or as an image knows it.
    pub program: Option<PathBuf>,
    /// More files and folders to show read-only. Each must exist.
    pub read_paths: Vec<PathBuf>,
    /// Masked even under the workspace or a toolchain, if they exist when the sandbox is made.
    pub hidden: Vec<PathBuf>,
    /// What stays read-only even inside a writable folder.
    pub protected: Vec<PathBuf>,
    /// What to hide in the project besides secrets and agents' settings, and what not to.
    pub patterns: Patterns,
    /// Whether to show the repository of which the workspace is a subfolder or a linked worktree.
    pub repository: bool,
    /// Folders to show read-only, each with the place under `HOME` at which it is found.
    pub linked_folders: Vec<(PathBuf, PathBuf)>,
    /// If given, the only programs that can be executed besides the agent and the shell: names on
    /// `PATH`, and absolute paths.
    pub commands: Option<Vec<PathBuf>>,
    /// The weakest mode that a native sandbox may fall back on.
    pub weakest: Mode,
    /// Whether the workspace may be the user's home folder, all of which is then shown.
    pub show_home: bool,
    /// Set on top of the sandbox's own variables.
    pub env: Vec<(String, String)>,
    /// Whether processes can reach the egress proxy's socket.
    pub proxy: bool,
    /// Whether processes can reach the gateway's socket.
    pub gateway: bool,
    /// An executable that calls [`helper_main`](crate::helper_main) when its first argument is
    /// [`HELPER_ARG`](crate::HELPER_ARG).
    pub helper: PathBuf,
}

/// What a sandbox enforces, and what it does not.
#[derive(Clone, Debug)]
pub struct Isolation {
    /// What enforces it.
    pub mechanism: Mechanism,
    /// Plain sentences on what is not enforced, and the remedy.
    pub gaps: Vec<String>,
    /// The project's files and folders whose secrets cannot be read inside, and the links to them.
    pub hidden: Vec<PathBuf>,
    /// The only paths of the user's that commands can change. None if commands share the user's processes and files.
    pub writable: Option<Vec<PathBuf>>,
}

impl Isolation {
    /// Globs such as `.env*` and `*.key` in the folders of hidden files, which match no file that shows
    /// a secret unless [`crate::Patterns::visible`] lists one.
    pub fn hidden_globs(&self) -> BTreeSet<PathBuf> {
        self.hidden.iter().flat_map(|path| crate::patterns::globs_over(path)).collect()
    }
}

/// A program to run in the workspace. It has no `Debug`, since it holds a token.
#[derive(Clone, Default)]
pub struct Command {
    /// The program and its arguments. Other users of the machine can read these.
    pub argv: Vec<String>,
    /// Set on top of the sandbox's own variables. These never appear in any argument list.
    pub env: Vec<(String, String)>,
    /// The whole of the program's input, which is then closed.
    pub stdin: Vec<u8>,
    /// Whether its input is instead a connection to [`Sandbox::inbound_socket`], which stays open.
    pub input_is_inbound: bool,
    /// With these rows and columns, it gets a terminal of its own in the place of all three streams. See
    /// [`ProcessTree::terminal`](crate::ProcessTree::terminal).
    pub terminal: Option<(u16, u16)>,
}

/// The place where one run's commands execute.
///
/// The run's folder is removed once the sandbox and all its trees are dropped.
pub trait Sandbox: Send + Sync {
    /// What is enforced here, and what is not.
    fn isolation(&self) -> &Isolation;

    /// The run's `HOME`, at the same path inside and outside.
    ///
    /// Write to it only before the first spawn: after that it may hold the agent's links.
    fn home(&self) -> &Path;

    /// Where the host must bind the gateway's Unix listener, before the first spawn.
    fn gateway_socket(&self) -> &Path;

    /// Where the host must bind the egress proxy's Unix listener, before the first spawn.
    fn proxy_socket(&self) -> &Path;

    /// The gateway's address as seen inside, with no trailing slash.
    fn gateway_url(&self) -> String;

    /// Where the host must listen for the connections that it asks for with [`TerminalInput::Connect`](crate::TerminalInput::Connect).
    /// Commands can connect to it too.
    fn inbound_socket(&self) -> &Path;

    /// Git's changes pass in and out by themselves, and around each command. This is for whoever must not wait for that.
    fn git_sync(&self) -> GitSync;

    /// Starts a command. Call it on a Tokio runtime, any number of times, also concurrently:
    /// the commands share `HOME` and the temporary folder.
    ///
    /// As in a shell, a program that is missing exits with 127 and one that cannot run with
    /// 126, and the cause is on its stderr.
    fn spawn(&self, command: Command) -> Result<Process, Error>;
}

/// Returns once the user's git folders and the sandbox's copies of them have each other's changes.
pub type GitSync = std::sync::Arc<dyn Fn() + Send + Sync>;

/// The most that one command and all that it starts may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Memory and swap together, in MiB.
    pub memory_mb: u32,
    /// Processor time, in cores.
    pub cpus: f64,
    /// Processes and threads.
    pub processes: u32,
}

/// What keeps a sandbox's processes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    /// The kernel's own isolation, in this mode.
    Native(Mode),
    /// A container of this engine.
    Container(EngineKind),
}

impl Mechanism {
    /// `docker`, `podman`, `bubblewrap`, `namespaces`, `landlock` or `none`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Container(kind) => kind.name(),
            Self::Native(Mode::Bubblewrap) => "bubblewrap",
            Self::Native(Mode::Namespaces) => "namespaces",
            Self::Native(Mode::Landlock) => "landlock",
            Self::Native(Mode::Bare) => "none",
        }
    }

    /// Whether it is the native sandbox at its full strength.
    pub fn is_native_namespaces(self) -> bool {
        matches!(self, Self::Native(Mode::Bubblewrap | Mode::Namespaces))
    }
}
