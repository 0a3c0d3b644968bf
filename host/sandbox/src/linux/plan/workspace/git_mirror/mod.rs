//! Gives the sandbox its own copy of each git folder that it may write to.
//!
//! Git takes hooks and settings from files that need not exist yet, such as `commondir`, and only what exists can be
//! mounted read-only. So a copy is mounted over the whole folder, with the folders that hold data mounted back in. A
//! thread passes the listed files (`entries`) between the two as they change.

mod entries;
mod folder;
mod index;
mod mirror;
mod references;
mod upstreams;

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::AsFd;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(super) use self::entries::{DATA, OPERATIONS};
use self::mirror::Mirror;
use super::git::Repository;
use super::git_user::HostGit;
use crate::FolderWatcher;
use crate::linux::plan::folder::RunFolder;
use crate::linux::plan::{Access, Mount, View};

/// Only a git folder's own entries are watched. Changes further in are found this often.
const INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 500_000_000 };
/// How long the last changes wait for a lock of the user's git.
const LOCK_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Default)]
struct Shared {
    git: HostGit,
    mirrors: Mutex<Vec<Mirror>>,
}

impl Shared {
    fn mirrors(&self) -> MutexGuard<'_, Vec<Mirror>> {
        self.mirrors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A failure is met again by the last call, which reports it.
    fn sync(&self, is_chosen: impl Fn(usize) -> bool) {
        for (_, mirror) in
            self.mirrors().iter_mut().enumerate().filter(|(number, _)| is_chosen(*number))
        {
            _ = mirror.sync(&self.git, false);
        }
    }
}

#[derive(Default)]
pub(crate) struct GitMirrors {
    shared: Arc<Shared>,
    /// The thread ends when this is closed.
    _lifeline: Option<io::PipeWriter>,
}

impl GitMirrors {
    /// Makes the copies, and adds their mounts to `view`. `attributes` are for the folders that they are keyed by.
    pub(super) fn start(
        repositories: &[Repository],
        mut attributes: BTreeMap<PathBuf, String>,
        git: &HostGit,
        view: &mut View,
        folder: &RunFolder,
    ) -> io::Result<Self> {
        let mut reals: BTreeSet<_> =
            repositories.iter().flat_map(Repository::git_folders).collect();
        reals.retain(|real| view.access(real) == Access::Write);
        if reals.is_empty() {
            return Ok(Self::default());
        }
        let copy_of = |number: usize| folder.root.join(format!("git-{number}"));
        view.git_mounts.extend(
            reals
                .iter()
                .enumerate()
                .map(|(number, real)| (real.clone(), Mount::Write(copy_of(number)))),
        );
        let (run, watcher) = (
            folder.root.file_name().unwrap_or_default().to_string_lossy(),
            FolderWatcher::new().ok(),
        );
        let (mut mirrors, mut watches) = (Vec::new(), BTreeMap::new());
        for (number, real) in reals.into_iter().enumerate() {
            let copy = copy_of(number);
            fs::create_dir(&copy)?;
            let left_out = mount_entries(&real, &copy, view)?;
            let top = repositories.iter().find(|it| it.own == real).map(|it| &it.top);
            let nested =
                repositories.iter().filter_map(|it| Some(it.top.strip_prefix(top?).ok()?.into()));
            let ids = [&real, &copy].into_iter().filter_map(|it| watcher.as_ref()?.watch(it).ok());
            watches.extend(ids.map(|id| (id, number)));
            let mut mirror = Mirror::new(real, copy, left_out, nested.collect(), &run);
            mirror.sync(git, false)?;
            mirror.attributes = attributes.remove(&mirror.real).unwrap_or_default();
            mirror.add_attributes()?;
            mirrors.push(mirror);
        }
        let shared = Arc::new(Shared { git: git.clone(), mirrors: Mutex::new(mirrors) });
        let ((stop, lifeline), own) = (io::pipe()?, Arc::clone(&shared));
        thread::Builder::new()
            .name("git".into())
            .spawn(move || keep_alike(&own, watcher, &watches, &stop))?;
        Ok(Self { shared, _lifeline: Some(lifeline) })
    }

    /// Gives a function that returns once each side has the other's changes.
    pub fn syncer(&self) -> crate::GitSync {
        let shared = Arc::clone(&self.shared);
        Arc::new(move || shared.sync(|_| true))
    }

    /// Call it before the first command if the back end mounts nothing, so that commands write to the folders themselves.
    pub fn abandon(&self) {
        self.shared.mirrors().clear();
    }

    /// The folders that commands have been kept out of.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.shared.mirrors().iter().map(|it| it.real.clone()).collect()
    }

    /// Passes on the last changes. Call it once no command is left, and the sweep is done.
    pub fn finish(&self) {
        let (git, deadline) = (&self.shared.git, Instant::now() + LOCK_PATIENCE);
        for mut mirror in std::mem::take(&mut *self.shared.mirrors()) {
            let mut synced = mirror.sync(git, true);
            while synced.is_ok() && mirror.is_waiting() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(20));
                synced = mirror.sync(git, true);
            }
            if let Err(error) = synced.and_then(|()| mirror.finish(git)) {
                tracing::error!(
                    "{:?} may lack the sandbox's last changes: {error}. Look at `git status`.",
                    mirror.real
                );
            }
        }
    }
}

/// Mounts the folders of `real` into its copy, and gives the entries that are therefore not copied.
fn mount_entries(real: &Path, copy: &Path, view: &mut View) -> io::Result<BTreeSet<PathBuf>> {
    let mut links = Vec::new();
    let worktrees = fs::read_dir(real.join("worktrees")).into_iter().flatten();
    for entry in fs::read_dir(real)?.chain(worktrees) {
        let (path, kind) = entry.and_then(|it| Ok((it.path(), it.file_type()?)))?;
        let is = |names: &[&str]| names.iter().any(|name| path == real.join(name));
        if kind.is_symlink() && path.parent() == Some(real) {
            symlink(fs::read_link(&path)?, copy.join(path.file_name().unwrap_or_default()))?;
            links.push(path);
        } else if kind.is_dir() && is(&DATA) {
            let info = Some(path.join("info")).filter(|_| path.ends_with("objects"));
            // It names other repositories to take objects from.
            info.iter().for_each(|info| _ = fs::create_dir(info));
            view.git_mounts.extend(
                info.filter(|it| it.is_dir()).map(|it| (it.clone(), Mount::ReadIfThere(it))),
            );
            view.git_mounts.insert(path.clone(), Mount::Write(path));
        } else if kind.is_dir() && !is(&OPERATIONS) && !is(&["info", "modules", "worktrees"]) {
            view.git_mounts.entry(path.clone()).or_insert(Mount::ReadIfThere(path));
        }
    }
    let hidden =
        view.rules.iter().filter(|(_, access)| **access == Access::Hidden).map(|(path, _)| path);
    let mounted = view.git_mounts.keys().chain(hidden).chain(&links);
    Ok(mounted.filter_map(|path| Some(path.strip_prefix(real).ok()?.into())).collect())
}

/// `watches` gives the mirror that each of the watcher's ids belongs to.
fn keep_alike(
    shared: &Shared,
    watcher: Option<FolderWatcher>,
    watches: &BTreeMap<i32, usize>,
    stop: &io::PipeReader,
) {
    loop {
        let sources = [stop.as_fd()].into_iter().chain(watcher.as_ref().map(AsFd::as_fd));
        let mut sources: Vec<_> =
            sources.map(|it| PollFd::from_borrowed_fd(it, PollFlags::IN)).collect();
        let is_woken = poll(&mut sources, Some(&INTERVAL)).is_ok_and(|ready| ready > 0);
        if !sources[0].revents().is_empty() {
            return;
        }
        match watcher.as_ref().filter(|_| is_woken).and_then(FolderWatcher::reports) {
            Some(mut reports) => {
                reports.retain(|(_, name)| !name.ends_with(b".lock"));
                let changed: BTreeSet<_> =
                    reports.iter().filter_map(|(id, _)| watches.get(id)).collect();
                shared.sync(|number| changed.contains(&number));
            }
            None => shared.sync(|_| true),
        }
    }
}
