//! What a mirror does for the few entries that cannot simply be copied.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};
use std::{fs, io};

use super::super::folder::{Folder, Version};
use super::super::{index, references, upstreams};
use super::{HostGit, Mirror, Versions};

/// How long git is given to remove the loose references that it has packed.
const PRUNING: Duration = Duration::from_secs(3);

/// Whether this is a `packed-refs` so new that its loose references may yet be removed.
pub(super) fn may_be_packing(path: &Path, version: &Option<Version>) -> bool {
    let Some(Version::File { modified: (seconds, _), .. }) = version else { return false };
    let written = UNIX_EPOCH.checked_add(Duration::from_secs(seconds.unsigned_abs()));
    path == Path::new("packed-refs")
        && written.and_then(|it| it.elapsed().ok()).is_some_and(|age| age < PRUNING)
}

impl Mirror {
    /// Gives both sides the user's index, with the entries that the agent has changed.
    pub(super) fn merge_index(
        &self,
        (real, copy): (&Folder, &Folder),
        git: &HostGit,
        path: &Path,
        (users, agents): &Versions,
        is_last: bool,
    ) -> io::Result<Versions> {
        let git_folder = self.real.join(path.parent().unwrap_or(Path::new("")));
        let other = self.unfinished.with_extension("other.lock");
        let merged = self.pass(real, path, (agents, users), || {
            real.copy(path, None, real, &self.unfinished)?;
            copy.copy(path, None, real, &other)?;
            let merged = index::merge(
                git,
                &git_folder,
                self.bases.get(path),
                &self.real.join(&other),
                &self.real.join(&self.unfinished),
            );
            _ = real.0.remove_file(&other);
            merged.and_then(|()| self.check_index(git, path, is_last))
        })?;
        let imported = self.pass(copy, path, (&merged, agents), || {
            real.copy(path, None, copy, &self.unfinished)
        })?;
        Ok((merged, imported))
    }

    /// Call it for as long as the sandbox's version of a file cannot pass. Git removes loose references only after
    /// it has written `packed-refs`, so the first call may come too early.
    pub(super) fn keep_packed(&self, sides @ (real, copy): (&Folder, &Folder), path: &Path) {
        let Some(now) =
            (path == Path::new("packed-refs")).then(|| copy.read_text(path).ok()).flatten()
        else {
            return;
        };
        let mut before = Vec::new();
        if let Some(mut base) = self.bases.get(path) {
            _ = io::Seek::rewind(&mut base)
                .and_then(|()| io::Read::read_to_end(&mut base, &mut before));
        }
        if let Err(why) = references::unpack(real, &String::from_utf8_lossy(&before), &now) {
            self.save(sides, path, &why);
        }
    }

    /// `git status` enters every repository that the index lists, and obeys its settings. So an index that lists one
    /// of the agent's waits until the sweep has been through it.
    pub(super) fn check_index(&self, git: &HostGit, path: &Path, is_last: bool) -> io::Result<()> {
        if path != Path::new("index") {
            return Ok(());
        }
        let listed = |name: &Path| git.submodules(&self.real, &self.real.join(name));
        let mut new =
            listed(&self.unfinished).ok_or_else(|| io::Error::other("git cannot read it"))?;
        new.retain(|path| !is_last && !self.nested.contains(path));
        if new.is_empty() || listed(Path::new("index")).is_some_and(|known| new.is_subset(&known)) {
            return Ok(());
        }
        Err(io::Error::other("it lists a new repository"))
    }

    /// A repository's own attributes win over the global ones, and its filter would commit a stand-in. So the
    /// sandbox's are added to `info/attributes`, which wins over all.
    pub fn add_attributes(&self) -> io::Result<()> {
        if self.attributes.is_empty() {
            return Ok(());
        }
        let (copy, file) = (Folder::open(&self.copy)?, Path::new("info/attributes"));
        let text = format!("{}\n{}", copy.read_text(file).unwrap_or_default(), self.attributes);
        _ = copy.0.remove_file(&self.unfinished);
        let mut options = cap_std::fs::OpenOptions::new();
        io::Write::write_all(
            &mut copy.0.open_with(&self.unfinished, options.write(true).create_new(true))?,
            text.as_bytes(),
        )?;
        copy.0.create_dir_all("info")?;
        copy.0.rename(&self.unfinished, &copy.0, file)
    }

    pub(super) fn keep_upstreams(&mut self, copy: &Folder, git: &HostGit) {
        if let Ok(last) = copy.read_text(Path::new("config")) {
            upstreams::copy_back(git, &self.real.join("config"), &self.config, &last);
            self.config = last;
        }
    }

    /// Git passes over a folder whose `objects` or `refs` it cannot enter, and the agent can change their modes.
    pub(super) fn keep_recognisable(&self) {
        for folder in ["objects", "refs"].map(|name| self.real.join(name)) {
            if let Some(mode) = folder
                .metadata()
                .ok()
                .map(|it| it.permissions().mode())
                .filter(|it| it & 0o100 == 0)
            {
                _ = fs::set_permissions(folder, fs::Permissions::from_mode(mode | 0o700));
            }
        }
    }
}
