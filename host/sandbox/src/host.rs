//! What the sandbox learns from the machine that it is made on.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// Where programs are looked for if nothing sets `PATH`.
pub(crate) const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// A way to isolate processes, strongest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mode {
    /// Namespaces, made by bubblewrap.
    Bubblewrap,
    /// The same namespaces, made by the helper.
    #[default]
    Namespaces,
    /// Landlock and seccomp.
    Landlock,
    /// Only a cleared environment, folders of the run's own and the killing of the tree.
    Bare,
}

/// The machine that a sandbox is made on. Tests build their own, so that they need not change the
/// process's environment.
#[derive(Clone)]
pub struct Host {
    /// The strongest mode to try.
    pub mode: Mode,
    /// The environment in which `PATH`, `HOME`, `TMPDIR` and the like are looked up.
    pub env: BTreeMap<OsString, OsString>,
}

impl Host {
    /// The machine as this process sees it.
    pub fn current() -> Self {
        let mut env: BTreeMap<_, _> = env::vars_os().collect();
        env.extend(env::home_dir().map(|home| ("HOME".into(), home.into())));
        Self { mode: Mode::Bubblewrap, env }
    }

    pub(crate) fn var(&self, name: &str) -> Option<&OsStr> {
        self.env.get(OsStr::new(name)).map(OsString::as_os_str).filter(|value| !value.is_empty())
    }

    /// The canonical path that a variable names, if it exists.
    pub(crate) fn folder(&self, name: &str) -> Option<PathBuf> {
        Path::new(self.var(name)?).canonicalize().ok()
    }

    /// The folder that a variable names, or else its usual place under home.
    pub(crate) fn folder_or(&self, name: &str, usual: &str) -> Option<PathBuf> {
        self.folder(name).or_else(|| self.folder("HOME")?.join(usual).canonicalize().ok())
    }

    /// The absolute entries of `PATH`. A relative one would name a folder of the project.
    pub(crate) fn path(&self) -> Vec<PathBuf> {
        let path = self.var("PATH").unwrap_or(OsStr::new(DEFAULT_PATH));
        env::split_paths(path).filter(|folder| folder.is_absolute()).collect()
    }

    pub(crate) fn programs(&self, name: &Path) -> impl Iterator<Item = PathBuf> {
        self.path().into_iter().map(move |folder| folder.join(name)).filter(|it| is_program(it))
    }

    /// Finds a program that runs unconfined, so one that the project supplies is passed over.
    pub(crate) fn trusted_program(&self, name: &str, workspace: &Path) -> Option<PathBuf> {
        let planted = |path: &Path| path.starts_with(workspace) && !path.starts_with("/usr/bin");
        let found = self.programs(Path::new(name)).filter(|path| !planted(path));
        found.filter_map(|path| path.canonicalize().ok()).find(|real| !planted(real))
    }
}

/// Finds an executable: a bare name on `PATH`, anything else as a path.
///
/// The result is absolute. Links are not resolved, since a program may go by the name it is
/// called with.
pub fn find_program(name: &Path) -> Option<PathBuf> {
    if name.as_os_str().as_bytes().contains(&b'/') {
        std::path::absolute(name).ok().filter(|path| is_program(path))
    } else {
        Host::current().programs(name).next()
    }
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
}
