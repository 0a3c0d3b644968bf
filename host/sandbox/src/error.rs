use std::io;
use std::path::PathBuf;

/// Why a sandbox could not be made, or could not start a command.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This system has no back end.
    #[error(
        "agents can be run only on Linux, whose kernel the sandbox is built on. Use a Linux machine or virtual machine. All other commands work here"
    )]
    Unsupported,
    /// A path of the [`Spec`](crate::Spec) is missing or out of reach.
    #[error("cannot use {} as {role}: {cause}; check that it exists and is readable", path.display())]
    Path {
        /// What the path was given as.
        role: &'static str,
        /// The path as it was given.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The run's own folder could not be made or filled.
    #[error("cannot prepare the run's folder: {0}; set TMPDIR to a writable folder")]
    RunFolder(io::Error),
    /// The gateway could not be given a port.
    #[error("cannot listen on 127.0.0.1: {0}; bring the loopback interface up")]
    Listen(io::Error),
    /// The project is beyond a limit of the search for what to hide.
    #[error(
        "the workspace and its repository have more than {most} {what}; choose a smaller folder, \
         list large folders that hold no secret in `agent.sandbox.visible`, or set \
         `agent.sandbox.repository: false`"
    )]
    TooLarge {
        /// The limit.
        most: usize,
        /// What it counts.
        what: &'static str,
    },
    /// Hiding a path would hide the workspace.
    #[error("cannot hide {}, which leads to the workspace itself; remove it, or list it in `agent.sandbox.visible`", .0.display())]
    CannotHide(PathBuf),
    /// What a link leads to cannot be known from outside the sandbox.
    #[error(
        "cannot hide what {0:?} leads to, since it is a link through /proc; remove it, or list it in `agent.sandbox.visible`"
    )]
    LinkThroughProc(PathBuf),
    /// There is an allowlist of programs, and nothing to enforce it.
    #[error(
        "`agent.sandbox.commands` needs Landlock (Linux 5.13), which does not work here; enable \
         it, or remove the key"
    )]
    CommandAllowlist,
    /// The engine would not start a container, or the helper would not run in it.
    #[error(
        "cannot start a container of `{image}` ({cause}); check that the engine runs other containers, that it sees TMPDIR and the workspace at the same paths, and that programs can run from TMPDIR"
    )]
    Container {
        /// The image.
        image: String,
        /// What the engine or the helper said.
        cause: String,
    },
    /// The image lacks the agent.
    #[error("the image `{image}` has no program `{}`; add it to the image, give its path there as `agent.command`, or set `agent.sandbox.kind: native`", program.display())]
    NotInImage {
        /// What was looked for.
        program: PathBuf,
        /// The image.
        image: String,
    },
    /// The engine's API has no way to spell this path.
    #[error(
        "cannot mount {0:?} in a container; give it a name in UTF-8 and, for Podman, with no colon"
    )]
    Unmountable(PathBuf),
    /// The machine offers only a weaker mode than was asked for.
    #[error(
        "the agent cannot be isolated here. {cause} {remedy} To run with less protection, set \
         `agent.sandbox.weakest: {fallback}`"
    )]
    NoIsolation {
        /// Why there are no namespaces.
        cause: String,
        /// How to get them on this system.
        remedy: String,
        /// The mode that would work.
        fallback: &'static str,
    },
    /// The workspace is the home folder.
    #[error(
        "the workspace is your home folder, so the agent would see all of it. Start in a project's \
         folder, give one with --dir, or set `agent.sandbox.show_home: true`"
    )]
    HomeFolder,
    /// The command has no program.
    #[error("the command is empty; name a program to run")]
    EmptyCommand,
    /// The system refused a process, a thread or a descriptor.
    #[error("cannot start the sandbox: {0}; check the limits on processes and open files")]
    Start(io::Error),
}
