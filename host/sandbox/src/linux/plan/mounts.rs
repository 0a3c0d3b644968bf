//! A plan as mounts, for the back ends that have namespaces.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::process::{getgid, getuid};

use super::{Access, Plan, Ports};

/// Each command has a network of its own, so these ports are always free.
pub(crate) const PORTS: Ports = Ports { gateway: 18417, proxy: 18418 };

#[derive(Clone)]
pub(crate) enum Mount {
    Read(PathBuf),
    /// The same, for a folder that the user may remove between two commands.
    ReadIfThere(PathBuf),
    Write(PathBuf),
    /// A writable folder, mounted on itself so that it cannot be renamed.
    Pin,
    Link(PathBuf),
    /// An empty folder, made read-only once the mounts inside it are in place.
    Empty,
    Proc,
    Dev,
}

/// Keyed by the path inside, so that a folder is mounted before what it holds.
pub(crate) type Mounts = BTreeMap<PathBuf, Mount>;

/// The plan's mounts. It also writes the files that they need into the run's folder, so call it once.
pub(crate) fn mounts(plan: &Plan) -> io::Result<Mounts> {
    let mut mounts = Mounts::from([("/tmp".into(), Mount::Write(plan.folder.tmp.clone()))]);
    for (path, access) in &plan.view.rules {
        let mount = match access {
            Access::Read => Mount::Read(path.clone()),
            Access::Write => Mount::Write(path.clone()),
            Access::Hidden if path.is_dir() => Mount::Empty,
            Access::Hidden => Mount::Read("/dev/null".into()),
        };
        mounts.insert(path.clone(), mount);
    }
    // A copy of a git folder has its own copy of each file that the rules protect there.
    let is_copied = |path: &Path| path.ancestors().any(|it| plan.view.git_mounts.contains_key(it));
    mounts
        .retain(|path, mount| !(matches!(mount, Mount::Read(it) if it == path) && is_copied(path)));
    for (path, mount) in &plan.view.git_mounts {
        if plan.view.access(path) != Access::Hidden {
            mounts.insert(path.clone(), mount.clone());
        }
    }
    let stand_ins = plan.view.stand_ins.iter();
    mounts.extend(stand_ins.map(|(path, source)| (path.clone(), Mount::Read(source.clone()))));
    for (link, text) in &plan.view.links {
        match link.strip_prefix("/tmp") {
            // This folder outlasts a command, and bubblewrap may refuse to make a link twice.
            Ok(name) if name.iter().count() == 1 => symlink(text, plan.folder.tmp.join(name))?,
            _ => drop(mounts.insert(link.clone(), Mount::Link(text.clone()))),
        }
    }
    for (name, text) in identity(plan) {
        let file = plan.folder.root.join(name);
        fs::write(&file, text)?;
        mounts.insert(Path::new("/etc").join(name), Mount::Read(file));
    }
    mounts.extend([("/proc".into(), Mount::Proc), ("/dev".into(), Mount::Dev)]);
    pin(&mut mounts, plan)?;
    Ok(mounts)
}

/// The same, for a back end that can mount a link.
pub(crate) fn with_link_mounts(mut mounts: Mounts, plan: &Plan) -> io::Result<Mounts> {
    let links = plan.view.link_mounts.iter();
    mounts.extend(links.map(|link| (link.clone(), Mount::Read(link.clone()))));
    pin(&mut mounts, plan)?;
    Ok(mounts)
}

/// Turns each writable folder on the way to a mount into a mount too, which cannot be renamed.
///
/// Otherwise a command could move `.git` aside, or leave a link for the next spawn to mount on.
fn pin(mounts: &mut Mounts, plan: &Plan) -> io::Result<()> {
    for path in mounts.keys().cloned().collect::<Vec<_>>() {
        let above: Vec<_> = path.ancestors().skip(1).collect();
        for pair in above.windows(2).rev() {
            let (folder, parent) = (pair[0], pair[1]);
            let pinned = match mounts.get(parent) {
                Some(Mount::Write(source)) if *source == plan.folder.tmp => Mount::Empty,
                Some(Mount::Write(copy)) if copy != parent && !mounts.contains_key(folder) => {
                    let source = copy.join(folder.file_name().unwrap_or_default());
                    fs::create_dir_all(&source)?;
                    Mount::Write(source)
                }
                Some(Mount::Write(_) | Mount::Pin) => Mount::Pin,
                _ => continue,
            };
            mounts.entry(folder.to_owned()).or_insert(pinned);
        }
    }
    Ok(())
}

/// The files of `/etc` that name the sandbox's one host and one user.
fn identity(plan: &Plan) -> [(&'static str, Vec<u8>); 4] {
    let (user, uid, gid) = (&plan.user, getuid().as_raw(), getgid().as_raw());
    let mut passwd = OsString::from(format!("{user}:x:{uid}:{gid}::"));
    passwd.extend([plan.folder.home.as_os_str(), ":/bin/sh\n".as_ref()]);
    [
        ("hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n".into()),
        ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n".into()),
        ("passwd", passwd.into_encoded_bytes()),
        ("group", format!("{user}:x:{gid}:\n").into()),
    ]
}
