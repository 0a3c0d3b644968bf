//! Finds what the agent and the programs on `PATH` need in order to run, and no more.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::folder::XDG;
use super::system;
use super::view::View;
use crate::host::{Host, is_program};
use crate::linux::shebang::{head, shebang};

/// A folder that holds every entry of one row is an installation, and is shown whole.
const INSTALLATIONS: &[&[&str]] = &[
    &["conda-meta"],
    &["pyvenv.cfg"],
    &["VERSION", "pkg/tool"],    // Go
    &["release", "lib/modules"], // a JDK
    &["shims", "versions"],      // pyenv, rbenv, nodenv
    &["shims", "installs"],      // asdf, mise
    &["Cellar"],                 // Homebrew
];

/// What is shown beside any other folder of programs.
const SIBLINGS: &[&str] = &["lib", "lib64", "libexec", "include", "share"];

pub(super) struct Toolchains<'a> {
    view: &'a mut View,
    workspace: &'a Path,
    home: Option<PathBuf>,
    /// Neither these nor the folders above them are ever shown merely because a program might need them.
    private: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl<'a> Toolchains<'a> {
    pub fn new(view: &'a mut View, host: &Host, workspace: &'a Path) -> Self {
        let home = host.folder("HOME");
        let mut private = Vec::from(["/etc", "/run", "/tmp", "/var/tmp"].map(PathBuf::from));
        private.extend(home.clone().into_iter().chain(host.folder("TMPDIR")));
        // Every program keeps its data in these. The runtime folder has no usual place under home.
        for (variable, usual) in XDG.into_iter().filter(|(name, _)| *name != "XDG_RUNTIME_DIR") {
            private.extend(host.folder_or(variable, usual));
            private.extend(home.as_ref().map(|home| home.join(usual)));
        }
        Self { view, workspace, home, private, seen: HashSet::new() }
    }

    /// Shows a folder of programs and what they need. Says whether it could be shown.
    pub fn folder(&mut self, path: &Path) -> bool {
        let real = self.view.resolve(path).filter(|real| real.is_dir() && !self.is_private(real));
        let Some(real) = real.filter(|real| !self.leaves_project(path, real)) else { return false };
        if !self.seen.insert(real.clone()) {
            return true;
        }
        self.view.show(&real);
        self.node_modules(&real);
        if let Some(prefix) = prefix(&real) {
            self.installation(prefix);
        }
        // The system's own scripts use the system's interpreters, and there are thousands.
        let links_only = system::FOLDERS.iter().any(|folder| real.starts_with(folder));
        for entry in fs::read_dir(&real).into_iter().flatten().flatten() {
            if !links_only || entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                self.named_by(&real, &entry.path());
            }
        }
        true
    }

    /// Shows the agent. A native one may load files that lie beside it.
    pub fn agent(&mut self, path: &Path) {
        self.program(path);
        if let Ok(real) = path.canonicalize()
            && head(&real).starts_with(b"\x7fELF")
            && let Some(folder) = real.parent()
        {
            self.show_unless_private(folder);
        }
    }

    /// A project's own links and scripts may name a toolchain, as a virtual environment does,
    /// but no other file: whoever wrote the project chose them.
    fn named_by(&mut self, source: &Path, program: &Path) {
        let stray = |real: PathBuf| real.parent().and_then(prefix).is_none();
        if !(self.in_project(source) && program.canonicalize().is_ok_and(stray)) {
            self.program(program);
        }
    }

    fn program(&mut self, path: &Path) {
        if !is_program(path) {
            return;
        }
        let Some(real) = self.view.resolve(path) else { return };
        if !self.seen.insert(real.clone()) {
            return;
        }
        if let Some(folder) =
            real.parent().filter(|it| prefix(it).is_some() && !self.seen.contains(*it))
        {
            self.folder(folder);
        }
        self.node_modules(&real);
        self.view.show(&real);
        if let Some(interpreter) = interpreter(&real) {
            self.named_by(&real, &interpreter);
        }
    }

    /// A package may load any other, up to the outermost `node_modules`.
    fn node_modules(&mut self, path: &Path) {
        if let Some(outermost) = path.ancestors().filter(|it| it.ends_with("node_modules")).last() {
            self.show_unless_private(outermost);
        }
    }

    fn installation(&mut self, prefix: &Path) {
        let holds = |names: &&[&str]| names.iter().all(|name| prefix.join(name).exists());
        if INSTALLATIONS.iter().any(holds) && !self.is_private(prefix) {
            self.view.show(prefix);
        } else if self.home.as_deref() != Some(prefix) {
            // A sibling that is a link could lead anywhere.
            let siblings = SIBLINGS.iter().filter_map(|name| prefix.join(name).canonicalize().ok());
            siblings
                .filter(|real| real.starts_with(prefix))
                .for_each(|real| self.show_unless_private(&real));
            self.view.resolve(&prefix.join("lib64"));
        }
    }

    fn show_unless_private(&mut self, real: &Path) {
        if !self.is_private(real) {
            self.view.show(real);
        }
    }

    fn leaves_project(&self, path: &Path, real: &Path) -> bool {
        let through = |it: &Path| it.canonicalize().is_ok_and(|it| self.in_project(&it));
        !self.in_project(real) && path.ancestors().any(through)
    }

    /// A workspace that holds the home folder is no project, and its links are the user's own.
    fn in_project(&self, path: &Path) -> bool {
        path.starts_with(self.workspace) && !self.is_private(self.workspace)
    }

    fn is_private(&self, real: &Path) -> bool {
        self.private.iter().any(|private| private.starts_with(real))
    }
}

/// The installation that a folder of programs belongs to, going by the folder's name.
fn prefix(folder: &Path) -> Option<&Path> {
    let conventional = ["bin", "sbin", "shims", "condabin"].iter().any(|it| folder.ends_with(it));
    folder.parent().filter(|_| conventional)
}

fn interpreter(script: &Path) -> Option<PathBuf> {
    shebang(script).first().map(PathBuf::from).filter(|path| path.is_absolute())
}
