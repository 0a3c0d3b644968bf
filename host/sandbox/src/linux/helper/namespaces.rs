//! Makes the namespaces that bubblewrap would, or finishes those that it has made.

use std::ffi::OsString;
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::{env, fs, io};

use rustix::mount::{MountPropagationFlags, UnmountFlags, mount_change, unmount};
use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::thread::{CapabilitySet, UnshareFlags, remove_capability_from_bounding_set};
use serde::{Deserialize, Serialize};

use super::confine::drop_privileges;
use super::mounting::{self, MountStep};
use crate::process::exit_code;

/// What a helper must still do before it is the first process of a finished sandbox.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum NamespaceSetup {
    /// Nothing.
    Done,
    /// Mount these in the namespaces that it is in, where it has the capability to.
    Finish(Vec<(OsString, MountStep)>),
    /// Make the namespaces, and a file system of these on the empty folder `root`.
    Whole { root: OsString, steps: Vec<(OsString, MountStep)> },
}

impl NamespaceSetup {
    /// Call it while the process has one thread. If it makes the namespaces it forks, and so returns
    /// twice: with `None` in the child inside them, and with the exit code in the parent, once
    /// everything inside has ended.
    pub(super) fn enter(&self) -> io::Result<Option<i32>> {
        match self {
            Self::Done => return Ok(None),
            Self::Finish(steps) => {
                unshare(UnshareFlags::NEWNS)?;
                mounting::apply(Path::new("/"), steps)?;
            }
            Self::Whole { root, steps } => {
                unshare_all()?;
                if let Some(inside) = fork()? {
                    let ended = process::waitpid(Some(inside), WaitOptions::empty())?;
                    return Ok(Some(ended.map_or(super::KILLED, |(_, it)| {
                        exit_code(ExitStatus::from_raw(it.as_raw()))
                    })));
                }
                process::set_parent_process_death_signal(Some(Signal::KILL))?;
                // Leaves the terminal, so that the command cannot type into it.
                process::setsid()?;
                rustix::system::sethostname(b"sandbox")?;
                raise_loopback()?;
                build_root(root.as_ref(), steps)?;
            }
        }
        // An error means that this kernel has no capability of that number.
        (0..u64::BITS).for_each(|bit| {
            _ = remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit))
        });
        drop_privileges().map(|()| None)
    }
}

fn unshare_all() -> io::Result<()> {
    let (user, group) = (process::getuid().as_raw(), process::getgid().as_raw());
    use UnshareFlags as It;
    unshare(
        It::NEWUSER | It::NEWNS | It::NEWPID | It::NEWNET | It::NEWIPC | It::NEWUTS | It::NEWCGROUP,
    )?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

fn build_root(root: &Path, steps: &[(OsString, MountStep)]) -> io::Result<()> {
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    mounting::empty_folder(root)?;
    // Otherwise a mount of a folder above it would bring a copy of the new root along.
    mount_change(root, MountPropagationFlags::UNBINDABLE)?;
    mounting::apply(root, steps)?;
    mount_change(root, MountPropagationFlags::PRIVATE)?;
    mounting::make_read_only(root)?;
    env::set_current_dir(root)?;
    // The old root ends up on top of the new one, from where it is taken off.
    process::pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    env::set_current_dir("/")
}

#[allow(unsafe_code, reason = "no safe call makes namespaces")]
fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: unsharing is unsafe only for the table of file descriptors, and that flag is never given.
    Ok(unsafe { rustix::thread::unshare_unsafe(flags) }?)
}

/// Gives the child's id to the parent, and none to the child.
#[allow(unsafe_code, reason = "a new program would lose the capabilities that mounting needs")]
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: the process has one thread, or the kernel would have refused it a user namespace.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        id => Ok(Pid::from_raw(id)),
    }
}

#[allow(unsafe_code, reason = "no safe call sets an interface's flags")]
fn raise_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    let mut ifr_name = [0; libc::IFNAMSIZ];
    ifr_name[..2].copy_from_slice(&b"lo".map(|byte| byte as libc::c_char));
    let ifr_ifru = libc::__c_anonymous_ifr_ifru { ifru_flags: libc::IFF_UP as libc::c_short };
    // SAFETY: the request is of the type that this call reads, and outlives it.
    match unsafe {
        libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCSIFFLAGS as _,
            &libc::ifreq { ifr_name, ifr_ifru },
        )
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
