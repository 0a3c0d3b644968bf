//! Brings hidden files up to date with the commit that git has moved to.
//!
//! No command can write a hidden file, and none may choose its content through git. So a file is only ever
//! given a version that the repository had before the sandbox started, as it was read then.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;
use std::path::{Path, PathBuf};

use super::git::{Repository, has_no_links};
use super::git_user::{HostGit, Tracked};

/// How many of the newest branches and tags are looked at, and how many of the latest commits.
const MAX_COMMITS: usize = 200;
/// The most versions that are looked for, and the most bytes of them that are kept.
const MAX_LOOKUPS: usize = 5000;
const MAX_BYTES: usize = 16 << 20;

/// The tracked hidden files of one repository, as they were at the start.
pub(super) struct HiddenFileVersions {
    top: PathBuf,
    index: PathBuf,
    tracked: Tracked,
    /// By the file's path and the id of the content. Only files that differ between commits are here.
    contents: BTreeMap<(PathBuf, String), Vec<u8>>,
}

impl HiddenFileVersions {
    pub fn read(
        user: &HostGit,
        Repository { top, own, .. }: &Repository,
        tracked: Tracked,
    ) -> Self {
        let contents = Self::contents(user, top, &tracked).unwrap_or_default();
        Self { top: top.into(), index: own.join("index"), tracked, contents }
    }

    fn contents(
        user: &HostGit,
        top: &Path,
        tracked: &Tracked,
    ) -> Option<BTreeMap<(PathBuf, String), Vec<u8>>> {
        let count = format!("--count={MAX_COMMITS}");
        let words = ["for-each-ref", &count, "--sort=-creatordate", "--format=%(objectname)"];
        let latest = user.run(top, ["rev-list", &format!("--max-count={MAX_COMMITS}"), "HEAD"], "");
        let commits = [user.run(top, words, "")?, latest.unwrap_or_default()].concat();
        let commits = String::from_utf8(commits).ok()?;
        let names = tracked.keys().filter_map(|path| {
            let name = path.strip_prefix(top).ok()?.to_str()?;
            (!name.contains('\n')).then_some((path, name))
        });
        let wanted = commits.lines().flat_map(|commit| names.clone().map(move |it| (commit, it)));
        let (paths, lookups): (Vec<_>, String) = wanted
            .take(MAX_LOOKUPS)
            .map(|(commit, (path, name))| (path, format!("{commit}:{name}\n")))
            .unzip();
        let found = user.run(top, ["cat-file", "--batch-check"], &lookups)?;
        let (mut contents, mut bytes_left) = (BTreeMap::new(), MAX_BYTES);
        for (path, line) in paths.into_iter().zip(String::from_utf8(found).ok()?.lines()) {
            let [id, "blob", size] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
            let (first, size) = (tracked[path].id.as_str(), size.parse::<usize>().ok()?);
            if id == first || size > bytes_left {
                continue;
            }
            for id in [id, first] {
                if let Entry::Vacant(new) = contents.entry((path.clone(), id.to_owned())) {
                    let content = user.run(top, ["cat-file", "blob", id], "")?;
                    bytes_left = bytes_left.saturating_sub(content.len());
                    new.insert(content);
                }
            }
        }
        Some(contents)
    }

    /// Writes the version that git has moved to into each hidden file. Call it once no command is left.
    /// A file that the user has changed stays as it is.
    pub fn update_files(&self, user: &HostGit) {
        let names: Vec<_> =
            self.tracked.keys().filter_map(|it| it.strip_prefix(&self.top).ok()).collect();
        for (path, now) in user.tracked(&self.top, &names) {
            let Some(first) = self.tracked.get(&path).filter(|it| it.id != now.id) else {
                continue;
            };
            let content = |id: &String| self.contents.get(&(path.clone(), id.clone()));
            let present = (has_no_links(&path) && path.is_file()).then(|| fs::read(&path).ok());
            let is_updated = match (present.flatten(), content(&first.id), content(&now.id)) {
                (Some(present), Some(old), Some(new)) => {
                    present == *new || (present == *old && fs::write(&path, new).is_ok())
                }
                _ => false,
            };
            if let (true, Ok(name)) = (is_updated, path.strip_prefix(&self.top)) {
                // The index has the size of the stand-in.
                user.forget_size(&self.top, &self.index, name, &now);
            } else {
                tracing::warn!(
                    "{path:?} is hidden, and was left as it was: you have changed it, or git now has a version \
                     that no branch or recent commit had before. Compare them with `git diff`, and take git's with `git restore`."
                );
            }
        }
    }
}
