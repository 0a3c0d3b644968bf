//! What holds inside the project in every back end: what is hidden, and what git may change.

mod git;
mod git_config;
mod git_sweep;
mod patterns;
mod scan;
mod stand_ins;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub(crate) use git_sweep::Sweep;
pub use patterns::Patterns;

use self::git::Repository;
use super::folder::RunFolder;
use super::view::{Access, View};
use crate::{Error, Spec};

/// A project whose rules are in a view.
pub(crate) struct Project {
    masked: BTreeSet<PathBuf>,
    repositories: Vec<Repository>,
    /// What could not be protected.
    pub gaps: Vec<String>,
}

impl Project {
    /// Adds the rules for `workspace`, which is canonical, and for its repository.
    pub fn lay_out(
        view: &mut View,
        spec: &Spec,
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
        exposed.extend(repositories.iter().flat_map(|repository| repository.protect(view)));
        let protected = spec.protected.iter().filter_map(|path| path.canonicalize().ok());
        protected.filter(|path| path != workspace).for_each(|path| view.protect(&path));
        for path in &found.masked {
            view.rules.retain(|ruled, _| !ruled.starts_with(path));
            view.set(path, Access::Hidden);
        }
        let gap = |file: &PathBuf| {
            format!(
                "{} is a link or is missing, so it is not kept read-only. \
                 Look at it before you next run git.",
                file.display()
            )
        };
        let strays = spec.patterns.strays(workspace).map(|entry| {
            format!("{entry:?} of `agent.sandbox.hidden` hides nothing. Its `/` stands for the workspace.")
        });
        let gaps = exposed.iter().map(gap).chain(strays).collect();
        Ok(Self { masked: found.masked, repositories, gaps })
    }

    /// Makes the stand-ins. Call it once the view is complete.
    pub fn cover(&self, view: &mut View, folder: &RunFolder) -> io::Result<()> {
        let store = folder.root.join("stand-ins");
        fs::create_dir(&store)?;
        for (number, path) in self.masked.iter().enumerate() {
            // A folder that holds the agent or a toolchain has to be entered.
            let mut ruled = view.rules.keys().chain(view.links.keys());
            let is_passed = ruled.any(|it| it != path && it.starts_with(path));
            if !is_passed && view.rules.get(path) == Some(&Access::Hidden) {
                let stand_in = store.join(number.to_string());
                stand_ins::make(path, &stand_in)?;
                view.stand_ins.insert(path.clone(), stand_in);
            }
        }
        for (number, repository) in self.repositories.iter().enumerate() {
            let config = repository.common.join("config");
            let cleaned = git::read(&config).and_then(|it| git_config::without_credentials(&it));
            if let Some(cleaned) = cleaned.filter(|_| view.access(&config) == Access::Read) {
                let stand_in = store.join(format!("config-{number}"));
                fs::write(&stand_in, cleaned)?;
                view.stand_ins.insert(config, stand_in);
            }
        }
        stand_ins::tell_git(&folder.home.join(".config/git"), &self.repositories, &self.masked)
    }
}
