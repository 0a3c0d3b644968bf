//! The parent of every sandboxed command.
//!
//! It reads its request from stdin, which then stays open as a "lifeline": when the host's end closes
//! for any reason, `kill -9` included, the helper kills the process tree.

mod commands;
mod confine;
mod find;
mod mounting;
mod namespaces;
mod reaper;
mod request;
mod servers;
mod sockets;
mod terminal;

use std::io::Write;
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitCode, Stdio};
use std::{io, thread};

use rustix::process;
use rustix::process::{DumpableBehavior, Pid};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;

use self::terminal::Terminal;
use super::forward::forward;
pub(crate) use commands::CommandAllowlist;
pub(crate) use confine::{Confinement, KernelSupport};
pub(crate) use find::FIND_ARG;
pub(crate) use mounting::MountStep;
pub(crate) use namespaces::NamespaceSetup;
pub(crate) use request::{HelperRequest, Role};

pub(crate) const SETUP_FAILED: i32 = 125;
const CANNOT_RUN: i32 = 126;
const NOT_FOUND: i32 = 127;
pub(crate) const KILLED: i32 = 128 + libc::SIGKILL;

/// Runs the helper. Call it before starting any runtime, and exit with what it returns.
pub fn helper_main() -> ExitCode {
    if let Some(code) = find::answer() {
        return code;
    }
    let code = set_up_and_run().unwrap_or_else(|error| {
        print_error(format_args!("cannot set up the sandbox: {error}"));
        SETUP_FAILED
    });
    ExitCode::from(u8::try_from(code).unwrap_or(u8::MAX))
}

fn set_up_and_run() -> io::Result<i32> {
    // Whatever Checkrein's caller left open would lead out of the sandbox.
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    let (request, stdin) = HelperRequest::read(io::stdin().lock())?;
    if let Role::Init { setup, .. } = &request.role
        && let Some(code) = setup.enter()?
    {
        return Ok(code);
    }
    // Keeps the command from tracing the helper or opening the lifeline through /proc.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(run(request, stdin))
}

async fn run(mut request: HelperRequest, stdin: Vec<u8>) -> io::Result<i32> {
    let (end, mut ends) = mpsc::unbounded_channel();
    prepare(&request.role, &end).await?;
    let terminal = request.terminal.map(Terminal::open).transpose()?;
    let (cut, obeying, socket, runtime) = (
        end.clone(),
        terminal.clone(),
        request.inbound_socket.clone(),
        tokio::runtime::Handle::current(),
    );
    thread::Builder::new().spawn(move || {
        let _ = match obeying {
            Some(terminal) => terminal.obey(io::stdin().lock(), &socket, &runtime),
            None => io::copy(&mut io::stdin(), &mut io::sink()).map(drop),
        };
        let _ = cut.send(KILLED);
    })?;

    match (&terminal, &mut request.role) {
        (Some(terminal), Role::Subreaper(confinement)) => {
            confinement.write.extend(terminal.paths()?)
        }
        (Some(terminal), Role::Init { forwards, .. }) => {
            let terminal = terminal.clone();
            let own: Vec<_> = forwards.iter().map(|(port, _)| *port).collect();
            thread::Builder::new()
                .spawn(move || servers::watch(&own, || terminal.process_group()))?;
        }
        (None, _) => {}
    }
    let Some(program) = request.argv.first() else { return Ok(0) };
    let input: OwnedFd = if request.input_is_inbound {
        UnixStream::connect(&request.inbound_socket)?.into()
    } else {
        let (input, mut feed) = io::pipe()?;
        thread::Builder::new().spawn(move || feed.write_all(&stdin))?;
        input.into()
    };
    let child = match start(&request, input.into(), terminal.as_ref())? {
        Ok(child) => Pid::from_child(&child),
        Err(error) => {
            print_error(format_args!("cannot run {program}: {error}"));
            let missing = error.kind() == io::ErrorKind::NotFound;
            return Ok(if missing { NOT_FOUND } else { CANNOT_RUN });
        }
    };
    terminal.iter().for_each(|terminal| terminal.give_to(child));
    let output = terminal.as_ref().map(Terminal::forward_output).transpose();
    let reaper = thread::Builder::new().spawn(move || {
        reaper::reap(child, &end, || terminal.iter().for_each(Terminal::report_suspended))
    });
    let code = if reaper.is_ok() && output.is_ok() { ends.recv().await } else { None };
    // Only a subreaper must kill its descendants. The kernel does that when the first process of a
    // namespace exits.
    if matches!(request.role, Role::Subreaper(_)) {
        reaper::kill_descendants(|| reaper.as_ref().map_or(true, |it| it.is_finished()));
    }
    // A host that has let go reads no more, so the last output could block for ever.
    if let Some((end, forwarder)) = output?.filter(|_| code != Some(KILLED)) {
        drop(end);
        _ = forwarder.join();
    }
    reaper.map(|_| code.unwrap_or(KILLED))
}

async fn prepare(role: &Role, end: &mpsc::UnboundedSender<i32>) -> io::Result<()> {
    match role {
        Role::Init { forwards, .. } => {
            for (port, socket) in forwards {
                let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).await?;
                tokio::spawn(forward(listener, socket.into()));
            }
        }
        Role::Subreaper(_) => {
            // Leaves the terminal, so that the command cannot type into it.
            process::setsid()?;
            process::set_child_subreaper(Some(process::getpid()))?;
            for number in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
                let (mut signals, end) = (signal(SignalKind::from_raw(number))?, end.clone());
                tokio::spawn(async move { signals.recv().await.map(|()| end.send(KILLED)) });
            }
        }
    }
    Ok(())
}

/// The outer error is a failure to confine the command, and the inner one a failure to run it.
fn start(
    request: &HelperRequest,
    stdin: Stdio,
    terminal: Option<&Terminal>,
) -> io::Result<io::Result<Child>> {
    let mut command = Command::new(&request.argv[0]);
    command.args(&request.argv[1..]).env_clear().envs(request.env.iter().cloned());
    // In a group of its own, a script's `kill 0` spares the helper.
    command.current_dir(&request.workspace).stdin(stdin).process_group(0);
    if let Some(Terminal { slave, .. }) = terminal {
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave.try_clone()?);
    }
    confine::on_own_thread(|| {
        if let Some(commands) = &request.commands {
            let path = request.env.iter().rfind(|(name, _)| name == "PATH");
            let path = path.map(|(_, path)| path.clone()).unwrap_or_default();
            commands.enforce(&path, request.workspace.as_ref())?;
        }
        if let Role::Subreaper(confinement) = &request.role {
            confinement.apply()?;
        }
        Ok(command.spawn())
    })
}

/// Unlike `eprintln!`, does not panic when the host has closed the pipe.
fn print_error(message: std::fmt::Arguments) {
    let _ = writeln!(io::stderr(), "checkrein: {message}");
}
