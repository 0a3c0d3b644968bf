//! Compares a part of the workspace with what was last seen of it, and saves the content that is new.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::os::fd::OwnedFd;

use checkrein_model::Timestamp;
use checkrein_sandbox::FolderWatcher;
use rustix::fs::{AtFlags, Dir, FileType, Stat, readlinkat, statat};
use rustix::io::Errno;

use crate::coverage::{Coverage, IgnoreRules};
use crate::database::Database;
use crate::error::{Error, Result};
use crate::root::{self, Root};
use crate::state::{Change, Key, Kind, State, beneath, child, folders_above, path_of, split};

const MAX_ENTRIES: usize = 2_000_000;
const MAX_DEPTH: usize = 256;
/// Half of what a checkpoint may save is kept for files up to this size, so that a folder of data cannot crowd out the source.
const SMALL_FILE_BYTES: u64 = 128 << 10;
/// A file that changed as lately as this can change again and keep its times, so its stamp proves nothing.
const CLOCK_GRAIN_NANOS: i128 = 20_000_000;

/// The kernel's reports of changes, for as long as it can give all of them.
pub struct Watches {
    pub watcher: FolderWatcher,
    pub folders: HashMap<i32, Key>,
}

pub struct Scan<'a> {
    pub root: &'a Root,
    pub coverage: &'a Coverage,
    pub database: &'a Database,
    pub known: &'a BTreeMap<Key, State>,
    pub watches: &'a mut Option<Watches>,
    /// The folders and files that were passed over.
    pub left_out: &'a mut BTreeSet<Key>,
    pub found: ScanResult,
}

#[derive(Default)]
pub struct ScanResult {
    /// Every state that differs, if only in its stamp, each with when the path last changed, in nanoseconds.
    pub updates: Vec<(Change, Option<i128>)>,
    rules: IgnoreRules,
    entries: usize,
    saved_bytes: u64,
}

impl Scan<'_> {
    /// Looks at a path and all beneath it. The empty one is the whole workspace.
    pub fn visit(&mut self, key: &[u8]) -> Result<()> {
        if key.is_empty() {
            return self.walk(&self.root.folder(key)?, key, 0);
        }
        if folders_above(key).any(|it| self.left_out.contains(it) || self.coverage.skips(it)) {
            return Ok(());
        }
        match if_there(self.root.folder(split(key).0))? {
            Some(parent) => self.entry(&parent, key, folders_above(key).count()),
            None => {
                self.forget(key);
                Ok(())
            }
        }
    }

    /// Looks at one path alone. A file of up to `limit` bytes is saved, whatever the coverage says.
    pub fn look(&mut self, key: &[u8], limit: u64) -> Result<Option<State>> {
        let (folder, name) = split(key);
        let Some(parent) = if_there(self.root.folder(folder))? else { return Ok(None) };
        let Some(facts) = if_there(statat(&parent, name, AtFlags::SYMLINK_NOFOLLOW))? else {
            return Ok(None);
        };
        kind_of(&facts).map(|kind| self.read(&parent, key, &facts, kind, limit)).transpose()
    }

    fn walk(&mut self, folder: &OwnedFd, key: &[u8], depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(Error::TooLarge(format!("folders more than {MAX_DEPTH} deep")));
        }
        self.watch(key);
        let mut present = BTreeSet::new();
        for entry in Dir::read_from(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_bytes();
            present.extend((!matches!(name, b"." | b"..")).then(|| child(key, name)));
        }
        self.found.entries += present.len();
        if self.found.entries > MAX_ENTRIES {
            return Err(Error::TooLarge(format!("more than {MAX_ENTRIES} files")));
        }
        let gone = beneath(self.known, key)
            .map(|(it, _)| it)
            .filter(|it| split(it).0 == key && !present.contains(*it));
        gone.for_each(|it| self.forget(it));
        present.iter().try_for_each(|it| self.entry(folder, it, depth))
    }

    /// Before the folder is read, so that no change falls between the two.
    fn watch(&mut self, key: &[u8]) {
        let Some(Watches { watcher, folders }) = self.watches else { return };
        match watcher.watch(&self.root.path.join(path_of(key))) {
            Ok(id) => _ = folders.insert(id, key.into()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => {
                tracing::warn!(
                    "each call will be slower, since the workspace cannot be watched: {error}. Raise `fs.inotify.max_user_watches`."
                );
                *self.watches = None;
            }
        }
    }

    fn entry(&mut self, parent: &OwnedFd, key: &[u8], depth: usize) -> Result<()> {
        let (name, before) = (split(key).1, self.known.get(key).copied());
        let facts = if_there(statat(parent, name, AtFlags::SYMLINK_NOFOLLOW))?;
        let Some((facts, kind)) =
            facts.and_then(|it| Some((it, kind_of(&it)?))).filter(|_| !self.coverage.skips(key))
        else {
            self.forget(key);
            return Ok(());
        };
        // A folder that has been covered stays so, or an agent could hide its changes by editing the ignore rules.
        let is_generated = kind == Kind::Folder
            && beneath(self.known, key).next().is_none()
            && self.coverage.is_generated(key, self.root, &mut self.found.rules);
        if is_generated || self.coverage.excludes(key) {
            self.forget(key);
            self.left_out.insert(key.into());
            return Ok(());
        }
        let after = match before.filter(|it| it.stamp == stamp_of(&facts)) {
            Some(unchanged) => unchanged,
            None => {
                let limit = self.limit(key, facts.st_size as u64);
                self.read(parent, key, &facts, kind, limit)?
            }
        };
        match after.is_saved() {
            true => self.left_out.remove(key),
            false => self.left_out.insert(key.into()),
        };
        if before != Some(after) {
            self.found.updates.push((
                Change { key: key.into(), before, after: Some(after) },
                Some(changed_at(&facts)),
            ));
        }
        let opened = (kind == Kind::Folder).then(|| if_there(root::subfolder(parent, name)));
        match opened.transpose()?.flatten() {
            Some(folder) => self.walk(&folder, key, depth + 1)?,
            // What is in a folder that cannot be read counts as removed, so that it is judged.
            _ if before.is_some_and(|it| it.kind == Kind::Folder) => self.forget_beneath(key),
            _ => {}
        }
        Ok(())
    }

    fn limit(&mut self, key: &[u8], size: u64) -> u64 {
        let Coverage { max_file_bytes, max_ignored_file_bytes, max_bytes, .. } = *self.coverage;
        let is_ignored =
            size > max_ignored_file_bytes && self.found.rules.ignores(self.root, key, false);
        let budget = if size > SMALL_FILE_BYTES { max_bytes / 2 } else { max_bytes };
        let limit = if is_ignored { max_ignored_file_bytes } else { max_file_bytes };
        limit.min(budget.saturating_sub(self.found.saved_bytes))
    }

    fn read(
        &mut self,
        parent: &OwnedFd,
        key: &[u8],
        facts: &Stat,
        kind: Kind,
        limit: u64,
    ) -> Result<State> {
        let (name, size) = (split(key).1, facts.st_size as u64);
        let bytes = match kind {
            Kind::Link => {
                if_there(readlinkat(parent, name, Vec::new()))?.map(|text| text.into_bytes())
            }
            Kind::File if size <= limit => if_there(root::read(parent, name, size, limit))?,
            Kind::File | Kind::Folder => None,
        };
        let content = bytes.as_deref().map(|bytes| self.database.save(bytes)).transpose()?;
        let size = bytes.map_or(size, |it| it.len() as u64);
        self.found.saved_bytes += content.map_or(0, |_| size);
        let is_recent = Timestamp::now().as_nanosecond() - changed_at(facts) < CLOCK_GRAIN_NANOS;
        let stamp = if kind == Kind::Folder || is_recent && content.is_some() {
            0
        } else {
            stamp_of(facts)
        };
        Ok(State {
            kind,
            mode: (facts.st_mode & 0o7777) as u16,
            size: if kind == Kind::Folder { 0 } else { size },
            content,
            stamp,
        })
    }

    fn forget(&mut self, key: &[u8]) {
        self.left_out.remove(key);
        if let Some(before) = self.known.get(key) {
            self.found
                .updates
                .push((Change { key: key.into(), before: Some(*before), after: None }, None));
            self.forget_beneath(key);
        }
    }

    fn forget_beneath(&mut self, key: &[u8]) {
        let gone = beneath(self.known, key).map(|(key, before)| Change {
            key: key.clone(),
            before: Some(*before),
            after: None,
        });
        for change in gone {
            self.left_out.remove(&change.key);
            self.found.updates.push((change, None));
        }
    }
}

/// None if a path is gone or out of reach. A failure of the host's own says nothing about the path, and stays an error.
fn if_there<T>(result: std::result::Result<T, impl Into<io::Error>>) -> io::Result<Option<T>> {
    result.map(Some).map_err(Into::into).or_else(|error| match Errno::from_io_error(&error) {
        Some(Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::IO) => Err(error),
        _ => Ok(None),
    })
}

/// Pipes, sockets and devices hold nothing, and count as absent.
fn kind_of(facts: &Stat) -> Option<Kind> {
    match FileType::from_raw_mode(facts.st_mode) {
        FileType::RegularFile => Some(Kind::File),
        FileType::Directory => Some(Kind::Folder),
        FileType::Symlink => Some(Kind::Link),
        _ => None,
    }
}

/// No program can set this time.
fn changed_at(facts: &Stat) -> i128 {
    i128::from(facts.st_ctime) * 1_000_000_000 + i128::from(facts.st_ctime_nsec)
}

fn stamp_of(facts: &Stat) -> u64 {
    let parts =
        [facts.st_ino, facts.st_size as u64, facts.st_mtime as u64, changed_at(facts) as u64];
    parts.into_iter().fold(0, |stamp: u64, part| {
        (stamp.rotate_left(23) ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }) | 1
}
