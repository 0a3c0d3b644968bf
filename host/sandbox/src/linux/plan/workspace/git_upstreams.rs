//! Upstreams for a back end in which git cannot write its configuration.
//!
//! A new branch's log says what it was made from, so its upstream can be recorded afterwards.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::git;
use super::git_user::HostGit;

const LOGS: &str = "logs/refs/heads";
const MAX_ENTRIES: usize = 100_000;

/// A repository's branches, as they were before any command ran.
pub(super) struct Branches {
    common: PathBuf,
    first: BTreeSet<PathBuf>,
}

impl Branches {
    pub fn of(common: &Path) -> Self {
        Self { common: common.into(), first: logged(common) }
    }

    /// Gives each new branch that was made from a remote one that upstream. Call it once no command is left.
    pub fn record_upstreams(&self, git: &HostGit) {
        let (config, last) = (self.common.join("config"), logged(&self.common));
        if last.is_subset(&self.first) {
            return;
        }
        let Some(settings) = git::read(&config).and_then(|text| git.parse(&text)) else { return };
        let mut choices = settings.iter().chain(git.settings.iter().rev());
        let choice = choices.find(|(name, _)| name == "branch.autosetupmerge");
        if choice.is_some_and(|(_, value)| value != "true" && value != "always") {
            return;
        }
        let is_set = |name: String| settings.iter().any(|(it, _)| *it == name);
        for branch in last.difference(&self.first) {
            let log = git::read(&self.common.join(LOGS).join(branch)).unwrap_or_default();
            let section = format!("branch.{}", branch.display());
            if let Some((remote, name)) = start_of(&log)
                && is_set(format!("remote.{remote}.url"))
                && !is_set(format!("{section}.remote"))
                && name != "HEAD"
            {
                git.set(&config, &format!("{section}.remote"), Some(remote));
                git.set(&config, &format!("{section}.merge"), Some(&format!("refs/heads/{name}")));
            }
        }
    }
}

/// The remote and its branch, if the log begins with a plain name of that form.
fn start_of(log: &str) -> Option<(&str, &str)> {
    let (_, start) = log.lines().next()?.split_once("\tbranch: Created from ")?;
    let start = start.strip_prefix("refs/remotes/").unwrap_or(start);
    start.split_once('/').filter(|_| !start.contains(['~', '^', '@', ':', ' ']))
}

/// The names of the branches that have a log.
fn logged(common: &Path) -> BTreeSet<PathBuf> {
    let top = common.join(LOGS);
    let (mut names, mut folders) = (BTreeSet::new(), vec![top.clone()]);
    while let Some(folder) = folders.pop().filter(|_| names.len() < MAX_ENTRIES) {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.file_type().is_ok_and(|it| it.is_dir()) {
                true => folders.push(entry.path()),
                false => names.extend(entry.path().strip_prefix(&top).map(PathBuf::from)),
            }
        }
    }
    names
}
