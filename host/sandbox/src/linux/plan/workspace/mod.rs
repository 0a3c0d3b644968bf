//! The rules inside the project for every back end: what is hidden, and what git may change.

mod git;
mod git_config;
mod git_global;
mod git_mirror;
mod git_protect;
mod git_sweep;
mod git_user;
mod git_versions;
mod git_wrapper;
mod redact;
mod scan;
mod stand_ins;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use self::git::{Repository, has_no_links};
use self::git_global::HiddenFiles;
use self::git_mirror::GitMirrors;
use self::git_protect::GitProtection;
use self::git_user::{HostGit, Tracked};
use self::git_versions::HiddenFileVersions;
use self::redact::Redaction;
use super::Mount;
use super::folder::RunFolder;
use super::view::{Access, View};
use crate::{Error, Host, Spec};
pub(crate) use git_sweep::GitSweep;
pub use git_user::UsersGit;

/// Where the run's git finds its global configuration, under its home.
const GIT_FOLDER: &str = ".config/git";

/// A project whose access rules have been added to a [`View`].
#[derive(Default)]
pub(crate) struct PlannedWorkspace {
    masked: BTreeMap<PathBuf, Redaction>,
    /// The links that lead to what is masked, with their text.
    links: BTreeMap<PathBuf, PathBuf>,
    repositories: Vec<Repository>,
    versions: Vec<HiddenFileVersions>,
    /// The folder to put first on `PATH`, if git needs its wrapper.
    pub git_wrapper: Option<PathBuf>,
    protection: GitProtection,
    pub mirrors: GitMirrors,
    pub user: HostGit,
    /// What could not be protected.
    pub gaps: Vec<String>,
}

impl PlannedWorkspace {
    /// Adds the rules for `workspace`, which is canonical, and for its repository.
    pub fn lay_out(
        view: &mut View,
        spec: &Spec,
        host: &Host,
        workspace: &Path,
        home: Option<&Path>,
    ) -> Result<Self, Error> {
        view.set(workspace, Access::Read);
        let git = workspace.join(".git");
        for path in spec.write_paths.iter().filter(|path| path.starts_with(workspace)) {
            let within_git = path.parent().is_some_and(|parent| parent.starts_with(&git));
            if !within_git && view.access(path) != Access::Hidden {
                view.set(path, Access::Write);
            }
        }
        let around = Repository::around(workspace, home).filter(|_| spec.repository);
        if let Some(repository) = &around {
            // Git would take files that it cannot see for deleted.
            view.show(&repository.top);
            if !repository.common.starts_with(workspace) {
                view.set(&repository.common, view.access(workspace));
            }
        }
        let root = around.as_ref().map_or(workspace, |repository| &repository.top);
        let found = scan::scan(root, workspace, &spec.patterns, view)?;

        let (mut repositories, mut exposed) = (Vec::new(), Vec::new());
        for top in &found.repositories {
            let git = top.join(".git");
            if git.is_symlink() {
                exposed.extend((view.access(top) == Access::Write).then_some(git));
            } else if git.is_file() {
                view.protect(&git);
            }
            repositories.extend(Repository::at(top));
        }
        let user = HostGit::new(host, workspace);
        let mut protection = GitProtection::new(&repositories, &user, home, view);
        exposed.append(&mut protection.exposed);
        let protected = spec.protected.iter().filter_map(|path| path.canonicalize().ok());
        protected.filter(|path| path != workspace).for_each(|path| view.protect(&path));
        for path in found.masked.keys() {
            view.rules.retain(|ruled, _| !ruled.starts_with(path));
            view.set(path, Access::Hidden);
        }
        let gap = |file: &PathBuf| {
            format!(
                "Git's hooks and settings at {} are not all kept read-only: it is reached through a link, \
                 is one of write_paths, or cannot be read. Look at it before you next run git.",
                file.display()
            )
        };
        let host_path_entries = spec.patterns.host_path_entries(workspace).map(|entry| {
            format!("{entry:?} of `agent.sandbox.hidden` hides nothing. Its `/` stands for the workspace.")
        });
        let gaps = exposed.iter().map(gap).chain(host_path_entries).collect();
        let (masked, links) = (found.masked, found.links);
        Ok(Self { masked, links, repositories, protection, user, gaps, ..Self::default() })
    }

    /// Makes the stand-ins, and tells git of them. Call it once the view is complete.
    pub fn write_stand_ins(&mut self, view: &mut View, folder: &RunFolder) -> io::Result<()> {
        let mut hidden = Vec::new();
        for repository in &self.repositories {
            let paths: Vec<_> =
                self.masked.keys().filter_map(|it| it.strip_prefix(&repository.top).ok()).collect();
            let tracked = match paths.is_empty() {
                true => Tracked::new(),
                false => self.user.tracked(&repository.top, &paths),
            };
            let can_move = view.access(&repository.own.join("index")) == Access::Write;
            if can_move && !tracked.is_empty() {
                self.versions.push(HiddenFileVersions::read(
                    &self.user,
                    repository,
                    tracked.clone(),
                ));
            }
            let is_wrapped = can_move
                && (!tracked.is_empty()
                    || repository.has_read_only_files(view, &self.protection.submodules));
            if is_wrapped || !paths.is_empty() {
                hidden.push(HiddenFiles { repository, tracked, paths, is_wrapped });
            }
        }
        if hidden.iter().any(|it| it.is_wrapped) {
            self.git_wrapper = Some(git_wrapper::install(view, folder)?);
        }
        let tracked: Tracked = hidden.iter().flat_map(|it| it.tracked.clone()).collect();
        for (number, (path, redaction)) in self.masked.iter().enumerate() {
            // A folder that holds the agent or a toolchain has to be entered.
            let mut ruled = view.rules.keys().chain(view.links.keys());
            let is_passed = path.is_dir() && ruled.any(|it| it != path && it.starts_with(path));
            if !is_passed && view.rules.get(path) == Some(&Access::Hidden) {
                let stand_in = folder.stand_ins.join(number.to_string());
                stand_ins::make(path, *redaction, &tracked, &stand_in)?;
                view.stand_ins.insert(path.clone(), stand_in);
            }
        }
        // Were such a link removed, no later search would find what it led to.
        self.links.retain(|link, _| view.access(link) != Access::Hidden);
        let loose: Vec<_> =
            self.links.keys().filter(|link| view.access(link) == Access::Write).collect();
        view.link_mounts = loose.into_iter().cloned().collect();

        let global = folder.home.join(GIT_FOLDER);
        fs::create_dir_all(&global)?;
        git_global::write(&global, &self.user, &hidden)?;
        // Worktrees share the file.
        let mut attributes = BTreeMap::<PathBuf, String>::new();
        for files in &hidden {
            *attributes.entry(files.repository.common.clone()).or_default() += &files.attributes();
        }
        self.mirrors = GitMirrors::start(&self.repositories, attributes, &self.user, view, folder)?;
        self.copy_generated_hooks(view, folder)?;
        self.hide_logins(view, folder)
    }

    fn copy_generated_hooks(&self, view: &mut View, folder: &RunFolder) -> io::Result<()> {
        for (number, hooks) in self.protection.generated_hooks.iter().enumerate() {
            let copy = folder.root.join(format!("hooks-{number}"));
            fs::create_dir(&copy)?;
            for hook in fs::read_dir(hooks)?
                .flatten()
                .filter(|it| it.file_type().is_ok_and(|it| it.is_file()))
            {
                fs::copy(hook.path(), copy.join(hook.file_name()))?;
            }
            view.git_mounts.insert(hooks.clone(), Mount::Write(copy));
        }
        Ok(())
    }

    /// Shows the configuration of each read-only repository without its logins, as a mirror does for the others.
    fn hide_logins(&self, view: &mut View, folder: &RunFolder) -> io::Result<()> {
        for (number, repository) in self.repositories.iter().enumerate() {
            let config = repository.common.join("config");
            let text =
                git::read(&config).filter(|_| view.access(&repository.common) == Access::Read);
            if let Some(cleaned) = text.and_then(|text| git_config::without_credentials(&text)) {
                let stand_in = folder.stand_ins.join(format!("repository-{number}"));
                fs::write(&stand_in, cleaned)?;
                view.stand_ins.insert(config, stand_in);
            }
        }
        Ok(())
    }

    /// What `view` hides in the project, and the links that lead there.
    pub fn hidden(&self, view: &View) -> Vec<PathBuf> {
        let is_hidden = |path: &&PathBuf| {
            path.canonicalize().is_ok_and(|it| view.access(&it) == Access::Hidden)
        };
        let all: BTreeSet<_> =
            self.masked.keys().chain(self.links.keys()).filter(is_hidden).collect();
        all.into_iter().cloned().collect()
    }

    /// Passes on git's last changes, and removes the placeholders. Call it once no command is left.
    pub fn finish(&self) {
        self.mirrors.finish();
        self.versions.iter().for_each(|versions| versions.update_files(&self.user));
        self.protection.finish();
    }

    /// Puts back the links to hidden files that are gone, as they can be where a back end mounts no link.
    pub fn restore_links(&self) {
        for (link, text) in &self.links {
            if fs::read_link(link).is_ok_and(|it| it == *text)
                || !link.parent().is_some_and(has_no_links)
            {
                continue;
            }
            if link.symlink_metadata().is_ok() {
                git_sweep::set_aside(link);
            }
            match symlink(text, link) {
                Ok(()) => tracing::warn!(
                    "{link:?} was put back, since what it leads to is hidden through it."
                ),
                Err(error) => tracing::error!(
                    "{link:?} is gone, so what it led to is no longer hidden: {error}"
                ),
            }
        }
    }
}
