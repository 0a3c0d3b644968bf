//! Why a run could not start or go on.

use std::io;
use std::path::PathBuf;

use checkrein_engine::{OpenError, StoreError};

/// A fault outside the agent's own work.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// No agent has that name.
    #[error("there is no agent `{name}`. {hint}")]
    UnknownAgent {
        /// The name.
        name: String,
        /// The remedy.
        hint: String,
    },
    /// The agent's program is not installed.
    #[error("the program `{}` was not found. Give its path as `agent.command`, or install it: {install}", program.display())]
    MissingProgram {
        /// What was looked for.
        program: PathBuf,
        /// The command that installs it.
        install: String,
    },
    /// The adapter failed, or returned something that the host will not do.
    #[error("the adapter for `{agent}` failed: {cause}")]
    Adapter {
        /// The agent's name.
        agent: String,
        /// What went wrong.
        cause: String,
    },
    /// The agent has no interface of its own that its pack describes.
    #[error(
        "{0} cannot be used at a terminal, since it has no pack with `interactive`. Give it a task with `checkrein run --agent {0}`"
    )]
    NotInteractive(String),
    /// The provider takes a login, and there is none to give.
    #[error("{0}")]
    Login(String),
    /// There is no run to continue.
    #[error("{0} has no earlier run in this folder to continue. Leave out --continue")]
    NothingToContinue(String),
    /// An entry of `write_paths` cannot be made writable.
    #[error(
        "{0:?} of `agent.sandbox.write_paths` is missing or leads out of the workspace. Create it, or remove the entry"
    )]
    WritePath(PathBuf),
    /// An entry of `adapters` cannot be used.
    #[error("the adapter {} cannot be loaded: {cause}.", path.display())]
    BadAdapter {
        /// The entry.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The kind of sandbox that is named cannot be had.
    #[error("{0}")]
    Backend(String),
    /// The sandbox is weaker than a policy demands.
    #[error(
        "a policy requires bubblewrap or native namespaces, and neither is in use. Set `agent.sandbox.kind: native`, and see what `checkrein doctor` says"
    )]
    NeedsBubblewrap,
    /// Credentials need a proxy that only the sandbox can reach.
    #[error(
        "without namespaces or a container, every user of this machine could use `agent.credentials` through the proxy. See what `checkrein doctor` says, or remove them"
    )]
    SharedProxy,
    /// The configured shell does not work.
    #[error(
        "the shell {0:?} does not run in the sandbox. Install it there, or change `agent.shell.program`"
    )]
    Shell(PathBuf),
    /// A mission's record could not be written.
    #[error("the mission cannot be saved: {0}. Check the data folder")]
    SaveMission(io::Error),
    /// A checkpoint could not be taken or used.
    #[error(
        "the workspace's checkpoint failed, so no call may run: {0}. Check the data folder and its free space, or do without undo by `agent.checkpoints.enabled: false`"
    )]
    Checkpoint(#[from] checkrein_workspace::Error),
    /// The sandbox failed.
    #[error(transparent)]
    Sandbox(#[from] checkrein_sandbox::Error),
    /// The session could not be opened.
    #[error(transparent)]
    Session(#[from] OpenError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The server that governs the run failed, or went away.
    #[error("{0}")]
    Server(String),
    /// A file, socket or process of the run failed.
    #[error("the run's files or processes failed: {0}")]
    Io(#[from] io::Error),
}
