//! Finds the servers that listen inside the sandbox, and connects the host to them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, getpgid};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpStream, UnixStream};

use crate::TerminalOutput;
use crate::terminal::report;

const INTERVAL: Duration = Duration::from_millis(500);

/// The kernel chooses ports from here up. Tests use those briefly, so one is reported only once it has lasted.
const FIRST_CHOSEN_PORT: u16 = 32768;
const CHOSEN_PORT_AGE: Duration = Duration::from_secs(3);

/// Reports each change in the ports that are listened on, but for the helper's `own` and those of the `agent`'s process group.
pub(super) fn watch(own: &[u16], agent: impl Fn() -> Option<Pid>) -> io::Result<()> {
    // By port and socket: when it was first seen, and whether it is for the user, once that has been decided.
    let mut known: BTreeMap<(u16, u64), (Instant, Option<bool>)> = BTreeMap::new();
    let mut reported = Vec::new();
    loop {
        thread::sleep(INTERVAL);
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"]
            .map(|file| fs::read_to_string(file).unwrap_or_default())
            .concat();
        let sockets = tables.lines().filter_map(listening).filter(|(port, _)| !own.contains(port));
        known = sockets
            .map(|it| (it, known.get(&it).copied().unwrap_or((Instant::now(), None))))
            .collect();
        for ((port, inode), (since, is_wanted)) in
            known.iter_mut().filter(|(_, (_, it))| it.is_none())
        {
            *is_wanted = match *port < FIRST_CHOSEN_PORT {
                true => Some(true),
                false => {
                    (since.elapsed() >= CHOSEN_PORT_AGE).then(|| is_held_outside(agent(), *inode))
                }
            };
        }
        let mut ports: Vec<u16> = known
            .iter()
            .filter(|(_, (_, it))| *it == Some(true))
            .map(|((port, _), _)| *port)
            .collect();
        ports.dedup();
        if ports != reported {
            report(&TerminalOutput::Listening(ports.clone()))?;
            reported = ports;
        }
    }
}

/// The port and the inode of a socket that listens. A line reads `number: local remote state ...`, with addresses as
/// `HOST:PORT` in hexadecimal, and the inode tenth.
fn listening(line: &str) -> Option<(u16, u64)> {
    const LISTENING: &str = "0A";
    let mut fields = line.split_whitespace();
    let (local, _) = (fields.nth(1)?, fields.nth(1).filter(|state| *state == LISTENING)?);
    Some((u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?, fields.nth(5)?.parse().ok()?))
}

/// Whether a process outside this group has a socket open. Agents listen on chosen ports for their own purposes, and
/// start commands in other groups.
fn is_held_outside(group: Option<Pid>, inode: u64) -> bool {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let pids = entries("/proc".into())
        .filter_map(|it| Pid::from_raw(it.file_name().to_str()?.parse().ok()?));
    let (others, socket) =
        (pids.filter(|pid| getpgid(Some(*pid)).ok() != group), format!("socket:[{inode}]"));
    let mut files = others.flat_map(|pid| entries(format!("/proc/{}/fd", pid.as_raw_pid()).into()));
    files.any(|file| fs::read_link(file.path()).is_ok_and(|target| target == Path::new(&socket)))
}

pub(super) async fn connect(port: u16, id: u64, socket: OsString) -> io::Result<()> {
    let mut host = UnixStream::connect(socket).await?;
    host.write_u64_le(id).await?;
    let mut server = match TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await {
        Ok(server) => server,
        Err(_) => TcpStream::connect((Ipv6Addr::LOCALHOST, port)).await?,
    };
    server.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut host, &mut server).await.map(drop)
}
