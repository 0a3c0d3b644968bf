//! Puts files back as they were. What that replaces is saved first.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use checkrein_model::random_hex;
use rustix::fs::{
    AtFlags, Mode, OFlags, chmodat, fchmod, fstat, mkdirat, openat, renameat, symlinkat, unlinkat,
};
use rustix::io::Errno;

use crate::Checkpoints;
use crate::error::Result;
use crate::plan::Plan;
use crate::root::subfolder;
use crate::state::{Change, Kind, State, StepKind, folders_above, split};

/// A file that was too large for a checkpoint is still saved before it is replaced, up to this size.
const MAX_REPLACED_BYTES: u64 = 512 << 20;

/// What came of a plan, or would.
#[derive(Default)]
pub struct Restored {
    /// From each path as it was found to what was put back.
    pub changes: Vec<Change>,
    /// The number of the step that records them.
    pub step: Option<u32>,
    /// Left alone, since someone else has changed them.
    pub conflicts: Vec<PathBuf>,
    /// Those that could not be put back, each with why.
    pub failures: Vec<(PathBuf, String)>,
}

impl Checkpoints {
    /// What [`Self::restore`] would do now. Nothing in the workspace changes.
    pub fn preview(&mut self, plan: &Plan, force: bool) -> Result<Restored> {
        let (mut scan, mut restored) = (self.scan(), Restored::default());
        let writing = scan.database.write()?;
        for (key, target) in &plan.targets {
            let (found, wanted) = (scan.look(key, MAX_REPLACED_BYTES)?, target.change.before);
            let change = Change { key: key.clone(), before: found, after: wanted };
            // A large file's state was noted without its content, so it is known by its stamp.
            let is_unchanged =
                |it: &State| !it.is_saved() && found.is_some_and(|now| now.stamp == it.stamp);
            let is_known =
                target.has_had(found.as_ref()) || target.states.iter().flatten().any(is_unchanged);
            let path = change.path().to_owned();
            match () {
                () if !change.is_real() => {}
                () if wanted.is_some_and(|it| !it.is_saved()) => restored
                    .failures
                    .push((path, "it was too large to save, or could not be read".into())),
                () if found.is_some_and(|it| !it.is_saved()) => {
                    restored.failures.push((path, "what is there now cannot be saved first".into()))
                }
                () if !force && !change.is_of_a_folder() && (target.was_edited || !is_known) => {
                    restored.conflicts.push(path)
                }
                () => restored.changes.push(change),
            }
        }
        writing.commit()?;
        Ok(restored)
    }

    /// Takes a plan's changes back, as a new step of `session`. With `force`, conflicts are replaced too.
    pub fn restore(
        &mut self,
        plan: &Plan,
        force: bool,
        (session, kind, label): (&str, StepKind, &str),
    ) -> Result<Restored> {
        // An agent may have closed a folder to hide what it did there.
        for change in plan.targets.values().map(|it| &it.change).filter(|it| it.is_of_a_folder()) {
            if change.after.is_some_and(|it| it.mode & 0o500 != 0o500) {
                _ = self.open_up(&change.key);
            }
        }
        let mut restored = self.preview(plan, force)?;
        if restored.changes.is_empty() {
            return Ok(restored);
        }
        // The step comes first, so that a kill from here on loses nothing.
        let writing = self.database.write()?;
        restored.step =
            Some(self.database.add_step(session, kind, label, restored.changes.clone())?.number);
        writing.commit()?;

        let changes = std::mem::take(&mut restored.changes);
        let is_in_the_way = |it: &&Change| {
            it.before.is_some_and(|found| {
                it.after.is_none_or(|wanted| {
                    (wanted.kind == Kind::Folder) != (found.kind == Kind::Folder)
                })
            })
        };
        let mut errors: Vec<_> = changes
            .iter()
            .rev()
            .filter(is_in_the_way)
            .filter_map(|it| Some((it, self.remove(it).err()?)))
            .collect();
        for change in &changes {
            if let Some(wanted) =
                change.after.filter(|_| errors.iter().all(|(it, _)| it.key != change.key))
            {
                errors.extend(self.create(&change.key, &wanted).err().map(|error| (change, error)));
            }
        }
        restored
            .failures
            .extend(errors.iter().map(|(it, error)| (it.path().into(), error.to_string())));
        restored.changes = changes
            .iter()
            .filter(|change| errors.iter().all(|(it, _)| it.key != change.key))
            .cloned()
            .collect();
        self.note_restored(&restored.changes)?;
        Ok(restored)
    }

    /// The next checkpoint must not take these for the agent's changes, and must notice any that follow.
    fn note_restored(&mut self, changes: &[Change]) -> Result<()> {
        let unstamped = |it: &Change| Change {
            after: it.after.map(|state| State { stamp: 0, ..state }),
            ..it.clone()
        };
        let is_done = |it: &&Change| it.after.is_some() || self.root.folder(&it.key).is_err();
        let changes: Vec<_> = changes.iter().filter(is_done).map(unstamped).collect();
        let writing = self.database.write()?;
        changes.iter().try_for_each(|it| self.database.set_file(&it.key, it.after.as_ref()))?;
        writing.commit()?;
        self.remember(changes);
        Ok(())
    }

    fn open_up(&self, key: &[u8]) -> io::Result<()> {
        let (folder, name) = split(key);
        let parent = self.root.folder(folder)?;
        // Only a real folder gives this error. A link gives another.
        match subfolder(&parent, name) {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                Ok(chmodat(&parent, name, Mode::RWXU, AtFlags::empty())?)
            }
            other => other.map(drop),
        }
    }

    /// A folder that still holds something stays, unless a file must take its place.
    fn remove(&self, change: &Change) -> Result<()> {
        let (folder, name) = split(&change.key);
        let flags = if change.before.is_some_and(|it| it.kind == Kind::Folder) {
            AtFlags::REMOVEDIR
        } else {
            AtFlags::empty()
        };
        while_writable(&self.root.folder(folder)?, |parent| match unlinkat(parent, name, flags) {
            Err(Errno::NOTEMPTY) if change.after.is_none() => Ok(()),
            removed => Ok(removed?),
        })
    }

    fn create(&self, key: &[u8], wanted: &State) -> Result<()> {
        let mut parent = self.root.folder(b"")?;
        for name in folders_above(key).map(|it| split(it).1) {
            _ = mkdirat(&parent, name, Mode::from_raw_mode(0o777));
            parent = subfolder(&parent, name)
                .map_err(|_| io::Error::other("a folder above it is now a link or a file"))?;
        }
        let (name, mode) = (split(key).1, Mode::from_raw_mode(wanted.mode.into()));
        let bytes =
            wanted.content.map(|id| self.database.content(&id)).transpose()?.unwrap_or_default();
        while_writable(&parent, |parent| {
            if wanted.kind == Kind::Folder {
                _ = mkdirat(parent, name, Mode::RWXU);
                return Ok(fchmod(subfolder(parent, name)?, mode)?);
            }
            // A new file takes its place in one move, which also parts it from any hard link.
            let draft = format!(".checkrein-{}", random_hex::<8>());
            let written = write_new(parent, &draft, wanted, &bytes)
                .and_then(|()| Ok(renameat(parent, &draft, parent, name)?));
            Ok(written.inspect_err(|_| _ = unlinkat(parent, &draft, AtFlags::empty()))?)
        })
    }
}

fn write_new(parent: &OwnedFd, name: &str, wanted: &State, bytes: &[u8]) -> io::Result<()> {
    if wanted.kind == Kind::Link {
        return Ok(symlinkat(bytes, parent, name)?);
    }
    let mut file = File::from(openat(
        parent,
        name,
        OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC,
        Mode::RUSR | Mode::WUSR,
    )?);
    file.write_all(bytes)?;
    file.set_permissions(Permissions::from_mode(wanted.mode.into()))
}

/// Lets the owner write to a read-only folder for the moment.
fn while_writable(folder: &OwnedFd, work: impl FnOnce(&OwnedFd) -> Result<()>) -> Result<()> {
    let mode = Mode::from_raw_mode(fstat(folder)?.st_mode);
    let is_opened = !mode.contains(Mode::RWXU) && fchmod(folder, mode | Mode::RWXU).is_ok();
    let done = work(folder);
    if is_opened {
        fchmod(folder, mode)?;
    }
    done
}
