//! The helper's own mounts. Each takes the same time, however many there are.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::symlink;
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::mount::{MountFlags, MoveMountFlags, OpenTreeFlags, mount, move_mount, open_tree};
use serde::{Deserialize, Serialize};

const PLAIN: u64 = libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
const READ_ONLY: u64 = PLAIN | libc::MOUNT_ATTR_RDONLY;

const DEVICES: [&str; 6] = ["full", "null", "random", "tty", "urandom", "zero"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("ptmx", "pts/ptmx"),
    ("stderr", "/proc/self/fd/2"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
];

/// These entries of `/proc` are made read-only, since root needs no capability to change the kernel
/// through them.
const KERNEL_SETTINGS: [&str; 4] = ["bus", "irq", "sys", "sysrq-trigger"];

/// What to put at one path. A source that is a link is mounted as that link.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum MountStep {
    Read(OsString),
    /// The same, if the source is there.
    ReadIfThere(OsString),
    Write(OsString),
    Link(OsString),
    /// An empty folder, made read-only once the mounts inside it are in place.
    Empty,
    Proc,
    Dev,
}

/// Takes the steps in order, with their paths under `root`.
pub(super) fn apply(root: &Path, steps: &[(OsString, MountStep)]) -> io::Result<()> {
    let under =
        |path: &OsString| root.join(Path::new(path).strip_prefix("/").unwrap_or(path.as_ref()));
    for (path, step) in steps {
        let failed =
            |error: io::Error| io::Error::new(error.kind(), format!("mounting {path:?}: {error}"));
        take(&under(path), step).map_err(failed)?;
    }
    let mut empty = steps.iter().filter(|(_, step)| matches!(step, MountStep::Empty));
    empty.try_for_each(|(path, _)| make_read_only(&under(path)))
}

fn take(place: &Path, step: &MountStep) -> io::Result<()> {
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    match step {
        MountStep::ReadIfThere(source) if !Path::new(source).exists() => Ok(()),
        MountStep::Read(source) | MountStep::ReadIfThere(source) => {
            bind(source.as_ref(), place, READ_ONLY)
        }
        MountStep::Write(source) => bind(source.as_ref(), place, PLAIN),
        MountStep::Link(text) => symlink(text, place),
        MountStep::Empty => empty_folder(place),
        MountStep::Proc => {
            fs::create_dir_all(place)?;
            mount(
                "proc",
                place,
                "proc",
                MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC,
                None,
            )?;
            let settings = KERNEL_SETTINGS.map(|name| place.join(name));
            settings.iter().filter(|it| it.exists()).try_for_each(|it| bind(it, it, READ_ONLY))
        }
        MountStep::Dev => {
            empty_folder(place)?;
            for name in DEVICES {
                bind(&Path::new("/dev").join(name), &place.join(name), libc::MOUNT_ATTR_NOSUID)?;
            }
            DEVICE_LINKS.iter().try_for_each(|(name, text)| symlink(text, place.join(name)))?;
            ["pts", "shm"].iter().try_for_each(|name| fs::create_dir(place.join(name)))?;
            let options = c"newinstance,ptmxmode=0666,mode=620";
            Ok(mount(
                "devpts",
                place.join("pts"),
                "devpts",
                MountFlags::NOSUID | MountFlags::NOEXEC,
                options,
            )?)
        }
    }
}

pub(super) fn empty_folder(place: &Path) -> io::Result<()> {
    fs::create_dir_all(place)?;
    Ok(mount("tmpfs", place, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, c"mode=0755")?)
}

/// Makes one mount read-only. The mounts inside it stay as they are.
pub(super) fn make_read_only(place: &Path) -> io::Result<()> {
    let mount = rustix::fs::open(place, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
    restrict(mount.as_fd(), READ_ONLY, 0)
}

fn bind(source: &Path, place: &Path, attributes: u64) -> io::Result<()> {
    let copy = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let tree = open_tree(
        CWD,
        source,
        copy | OpenTreeFlags::AT_RECURSIVE | OpenTreeFlags::AT_SYMLINK_NOFOLLOW,
    )?;
    restrict(tree.as_fd(), attributes, libc::AT_RECURSIVE)?;
    if place.symlink_metadata().is_err() {
        if source.is_dir() { fs::create_dir(place) } else { File::create_new(place).map(drop) }?;
    }
    Ok(move_mount(&tree, "", CWD, place, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

/// Adds attributes to a mount. This needs Linux 5.12.
#[allow(unsafe_code, reason = "no safe call changes a tree of mounts")]
fn restrict(mount: BorrowedFd<'_>, attr_set: u64, flags: libc::c_int) -> io::Result<()> {
    let attributes = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (flags | libc::AT_EMPTY_PATH, size_of_val(&attributes));
    // SAFETY: the path is a C string, and the attributes have the size that is given. Both outlive the call.
    match unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount.as_raw_fd(),
            c"".as_ptr(),
            flags,
            &raw const attributes,
            size,
        )
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
