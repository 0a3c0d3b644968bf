//! Keeps one git folder and the sandbox's copy of it alike.

mod special_files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use self::special_files::may_be_packing;
use super::super::git_user::HostGit;
use super::entries::{Export, OPERATIONS, export_filter, export_of, import_filter};
use super::folder::{Folder, Version};

/// Added to the name under which the sandbox's version of a file is saved, if it cannot take the user's place.
const SAVED: &str = "from-sandbox";

/// An entry's version in the user's folder, and in the copy.
type Versions = (Option<Version>, Option<Version>);

pub(super) struct Mirror {
    pub real: PathBuf,
    pub copy: PathBuf,
    /// The entries that are mounted, and so need no copy.
    left_out: BTreeSet<PathBuf>,
    /// The repositories inside the working tree that have a mirror, from its top.
    nested: BTreeSet<PathBuf>,
    /// The name of a file while it is being written.
    unfinished: PathBuf,
    /// Each entry as it was when it last passed.
    agreed: BTreeMap<PathBuf, Versions>,
    /// The sandbox's changes that have not passed, with the reason.
    held: BTreeMap<PathBuf, (Option<Version>, io::Error)>,
    /// The indexes and `packed-refs` as they last passed. Git replaces these files, so an open one stays as it was.
    bases: BTreeMap<PathBuf, fs::File>,
    /// What the copy's `config` was last given.
    config: String,
    /// Added to the copy's `info/attributes`.
    pub attributes: String,
}

impl Mirror {
    /// `run` is a name that no other sandbox has.
    pub fn new(
        real: PathBuf,
        copy: PathBuf,
        left_out: BTreeSet<PathBuf>,
        nested: BTreeSet<PathBuf>,
        run: &str,
    ) -> Self {
        let (agreed, held, bases, config, attributes) = Default::default();
        Self {
            real,
            copy,
            left_out,
            nested,
            unfinished: format!("{run}.lock").into(),
            agreed,
            held,
            bases,
            config,
            attributes,
        }
    }

    /// Passes on what has changed on either side. `is_last` says that no command is left, and that the sweep is done.
    pub fn sync(&mut self, git: &HostGit, is_last: bool) -> io::Result<()> {
        self.keep_recognisable();
        let (real, copy) = (Folder::open(&self.real)?, Folder::open(&self.copy)?);
        let (users, agents) = (real.list(&self.left_out)?, copy.list(&self.left_out)?);
        let paths: BTreeSet<_> = users
            .keys()
            .chain(agents.keys())
            .chain(self.agreed.keys())
            .chain(self.held.keys())
            .cloned()
            .collect();
        // An index comes after the files that it refers to, and a folder goes after what it held.
        let (gone, mut paths): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| {
            self.agreed.contains_key(path)
                && !(users.contains_key(path) && agents.contains_key(path))
        });
        paths.sort_by_key(|path| path.ends_with("index"));
        for path in paths.into_iter().chain(gone.into_iter().rev()) {
            let now = (users.get(&path).cloned(), agents.get(&path).cloned());
            self.sync_entry((&real, &copy), git, path, now, is_last);
        }
        _ = real.0.remove_file(&self.unfinished);
        Ok(())
    }

    /// Whether a change waits only for the user's git to release a lock.
    pub fn is_waiting(&self) -> bool {
        self.held.values().any(|(_, why)| is_passing(why))
    }

    /// Saves what could not pass, and the branches' upstreams. Call it after the last [`Self::sync`].
    pub fn finish(&mut self, git: &HostGit) -> io::Result<()> {
        let (real, copy) = (Folder::open(&self.real)?, Folder::open(&self.copy)?);
        self.keep_upstreams(&copy, git);
        std::mem::take(&mut self.held)
            .iter()
            .for_each(|(path, (_, why))| self.save((&real, &copy), path, why));
        Ok(())
    }

    fn sync_entry(
        &mut self,
        sides @ (real, _): (&Folder, &Folder),
        git: &HostGit,
        path: PathBuf,
        now: Versions,
        is_last: bool,
    ) {
        let (users, agents) = &now;
        let before = self.agreed.get(&path).cloned().unwrap_or_default();
        let is_folder = agents.as_ref().or(before.1.as_ref()) == Some(&Version::Folder);
        let may_export = match export_of(&path, is_folder) {
            Some(Export::Always) => path != Path::new("HEAD") || agents.is_some() && !is_folder,
            Some(Export::New) => users.is_none(),
            Some(Export::NewAtEnd) => users.is_none() && is_last,
            Some(Export::Never) | None => false,
        };
        let (is_users, is_agents) = (*users != before.0, may_export && *agents != before.1);
        let is_index = path.ends_with("index") && users.is_some() && agents.is_some();
        let passed = if is_agents && (!is_users || is_index) {
            let is_refused = |(version, why): &(_, _)| version == agents && !is_passing(why);
            if !is_last && self.held.get(&path).is_some_and(is_refused) {
                self.keep_packed(sides, &path);
                return;
            }
            let exported = match is_users {
                true => self.merge_index(sides, git, &path, &now, is_last),
                false => self
                    .export(sides, git, &path, &now, is_last)
                    .map(|users| (users, agents.clone())),
            };
            if exported.is_err() {
                self.keep_packed(sides, &path);
            }
            exported.map_err(|why| self.held.insert(path.clone(), (agents.clone(), why))).ok()
        } else if is_users {
            // Where both have changed a file, the user's version wins.
            if is_agents {
                self.keep_packed(sides, &path);
                if !is_last && may_be_packing(&path, agents) {
                    return;
                }
            }
            // A failure is tried again at the next call.
            self.import(sides, git, &path, &now).ok().map(|agents| (users.clone(), agents))
        } else {
            Some(before)
        };
        let Some(versions) = passed else { return };
        if (is_users || is_agents) && (path.ends_with("index") || path.ends_with("packed-refs")) {
            self.bases
                .extend(real.open_version(&path, &versions.0).map(|file| (path.clone(), file)));
        }
        self.held.remove(&path);
        match versions {
            (None, None) => self.agreed.remove(&path),
            versions => self.agreed.insert(path, versions),
        };
    }

    /// Gives the new version in the user's folder.
    fn export(
        &self,
        (real, copy): (&Folder, &Folder),
        git: &HostGit,
        path: &Path,
        (users, agents): &Versions,
        is_last: bool,
    ) -> io::Result<Option<Version>> {
        self.pass(real, path, (agents, users), || {
            copy.copy(path, export_filter(path), real, &self.unfinished)?;
            self.check_index(git, path, is_last)
        })
    }

    /// Gives the new version in the copy.
    fn import(
        &mut self,
        (real, copy): (&Folder, &Folder),
        git: &HostGit,
        path: &Path,
        (users, agents): &Versions,
    ) -> io::Result<Option<Version>> {
        let is_config = path == Path::new("config");
        if is_config {
            self.keep_upstreams(copy, git);
        }
        let version = self.pass(copy, path, (users, agents), || {
            real.copy(path, import_filter(path), copy, &self.unfinished)
        })?;
        if is_config {
            // The agent can already have changed the copy.
            let text = real.read_text(path).unwrap_or_default();
            self.config = import_filter(path).and_then(|filter| filter(&text)).unwrap_or_default();
        } else if path == Path::new("info/attributes") {
            self.add_attributes()?;
        }
        Ok(version)
    }

    /// Makes `path` in `target` as `new` says, and gives its version. `write` puts a file's content at the unfinished name.
    fn pass(
        &self,
        target: &Folder,
        path: &Path,
        (new, old): (&Option<Version>, &Option<Version>),
        write: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<Option<Version>> {
        match (new, old) {
            (None, None) | (Some(Version::Folder), Some(Version::Folder)) => Ok(old.clone()),
            (Some(Version::Folder), _) => target.0.create_dir(path).map(|()| new.clone()),
            (None, Some(Version::Folder)) if OPERATIONS.iter().any(|it| path.ends_with(it)) => {
                target.0.remove_dir_all(path).map(|()| None)
            }
            // It stays if it holds something that is not the other side's to remove.
            (None, Some(Version::Folder)) => {
                Ok(target.0.remove_dir(path).is_err().then_some(Version::Folder))
            }
            _ if target.is_locked(path) => Err(io::ErrorKind::ResourceBusy.into()),
            (None, _) => target.replace(path, old.as_ref(), None).map(|()| None),
            (Some(_), _) => {
                write()?;
                let version = target.version(&self.unfinished)?;
                target.replace(path, old.as_ref(), Some(&self.unfinished)).map(|()| version)
            }
        }
    }

    fn save(&self, (real, copy): (&Folder, &Folder), path: &Path, why: &io::Error) {
        let (file, saved) = (self.real.join(path), path.with_added_extension(SAVED));
        match copy.copy(path, None, real, &saved) {
            Ok(()) => tracing::warn!(
                "{file:?} was not given the sandbox's version: {why}. That version is in {:?}.",
                self.real.join(saved)
            ),
            Err(_) => tracing::warn!("{file:?} was not given the sandbox's change: {why}."),
        }
    }
}

/// Whether it came of another git's work at that moment.
fn is_passing(error: &io::Error) -> bool {
    use io::ErrorKind::{AlreadyExists, NotFound, ResourceBusy};
    matches!(error.kind(), AlreadyExists | NotFound | ResourceBusy)
}
