//! Turns a [`Spec`] into the files and variables that its commands get.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::folder::{RunFolder, XDG};
use super::toolchains::Toolchains;
use super::view::{Access, View};
use super::{rust, system};
use crate::{Error, Host, Spec};

/// The only variables taken from the host. They choose or locate a toolchain.
const INHERITED: &[&str] = &["GOROOT", "JAVA_HOME", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"];

pub(super) struct Plan {
    pub folder: RunFolder,
    pub workspace: PathBuf,
    pub helper: PathBuf,
    pub gateway: bool,
    pub user: String,
    pub view: View,
    pub env: Vec<(OsString, OsString)>,
    /// What no mode can enforce for this spec.
    pub gaps: Vec<String>,
}

impl Plan {
    pub fn new(spec: &Spec, host: &Host) -> Result<Self, Error> {
        let workspace = canonical(&spec.workspace, "the workspace")?;
        let mut plan = Self {
            helper: canonical(&spec.helper, "the sandbox's helper")?,
            folder: RunFolder::create(host, &workspace).map_err(Error::RunFolder)?,
            workspace,
            gateway: spec.gateway,
            user: host.var("USER").and_then(|it| it.to_str()).unwrap_or("agent").to_owned(),
            view: View::default(),
            env: Vec::new(),
            gaps: Vec::new(),
        };
        plan.lay_out(spec, host)?;
        let path = plan.show_programs(spec, host)?;
        plan.set_variables(host, path);
        if plan.view.access(&plan.workspace.join(".git")) == Access::Write {
            plan.protect_git();
        }
        plan.view.simplify();
        Ok(plan)
    }

    fn lay_out(&mut self, spec: &Spec, host: &Host) -> Result<(), Error> {
        system::show(&mut self.view);
        let home = host.folder("HOME").filter(|home| home.parent().is_some());
        if let Some(home) = &home {
            self.view.rules.entry(home.clone()).or_insert(Access::Hidden);
        }
        for path in &spec.read_paths {
            self.view.set(canonical(path, "an entry of read_paths")?, Access::Read);
            self.view.resolve(&self.workspace.join(path));
        }
        for path in spec.hidden.iter().filter_map(|path| path.canonicalize().ok()) {
            self.view.set(path, Access::Hidden);
        }
        self.view.set(&self.workspace, Access::Read);
        let git = self.workspace.join(".git");
        for path in spec.write_paths.iter().filter(|path| path.starts_with(&self.workspace)) {
            let within_git = path.parent().is_some_and(|parent| parent.starts_with(&git));
            if !within_git && self.view.access(path) != Access::Hidden {
                self.view.set(path, Access::Write);
            }
        }
        for path in spec.protected.iter().filter_map(|path| path.canonicalize().ok()) {
            if path != self.workspace && self.view.access(&path) == Access::Write {
                self.view.set(path, Access::Read);
            }
        }
        self.view.set(&self.folder.root, Access::Hidden);
        self.view.set(&self.folder.home, Access::Write);
        self.view.set(&self.folder.tmp, Access::Write);
        // Each spawn runs the helper afresh, so no command may replace it.
        self.view.set(&self.helper, Access::Read);
        if let Some(home) = home.filter(|home| self.view.access(home) != Access::Hidden) {
            self.gaps.push(format!(
                "Your home folder, {}, is not hidden: it is the workspace or one of read_paths. \
                 Use a project's folder instead.",
                home.display()
            ));
        }
        Ok(())
    }

    /// Gives the entries of `PATH` that work inside.
    fn show_programs(&mut self, spec: &Spec, host: &Host) -> Result<Vec<PathBuf>, Error> {
        let mut toolchains = Toolchains::new(&mut self.view, host, &self.workspace);
        let mut path = Vec::new();
        for folder in host.path() {
            if !path.contains(&folder) && toolchains.folder(&folder) {
                path.push(folder);
            }
        }
        if let Some(program) = &spec.program {
            canonical(program, "the agent")?;
            toolchains.agent(program);
        }
        let rust = rust::provide(&mut self.view, host, &self.folder.home);
        self.env.extend(rust.map_err(Error::RunFolder)?);
        Ok(path)
    }

    fn set_variables(&mut self, host: &Host, path: Vec<PathBuf>) {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let mut set = |name: &str, value: OsString| self.env.push((name.into(), value));
        set("PATH", env::join_paths(&path).unwrap_or_default());
        set("HOME", self.folder.home.clone().into());
        set("TMPDIR", self.folder.tmp.clone().into());
        set("PWD", self.workspace.clone().into());
        set("USER", self.user.clone().into());
        set("LOGNAME", self.user.clone().into());
        set("SHELL", shell.into());
        set("LANG", "C.UTF-8".into());
        set("TERM", "dumb".into());
        for (name, folder) in XDG {
            set(name, self.folder.home.join(folder).into());
        }
        for (name, value) in INHERITED.iter().filter_map(|name| Some((name, host.var(name)?))) {
            set(name, value.into());
        }
        // These managers look for their installations under HOME, which has moved.
        let roots = path.iter().filter(|it| it.ends_with("shims")).filter_map(|it| it.parent());
        for root in roots.filter(|root| root.join("installs").is_dir()) {
            set(
                if root.ends_with("mise") { "MISE_DATA_DIR" } else { "ASDF_DATA_DIR" },
                root.into(),
            );
        }
    }

    /// Git runs what these files name, outside the sandbox, the next time that the user calls it.
    fn protect_git(&mut self) {
        let git = self.workspace.join(".git");
        let Ok(kind) = git.symlink_metadata() else { return };
        let files = if kind.is_dir() {
            let _ = fs::create_dir(git.join("hooks"));
            vec![git.join("hooks"), git.join("config")]
        } else {
            vec![git]
        };
        for file in files {
            if file.symlink_metadata().is_ok_and(|it| !it.is_symlink()) {
                self.view.rules.entry(file).or_insert(Access::Read);
            } else {
                self.gaps.push(format!(
                    "{} is a link or is missing, so it is not kept read-only. \
                     Look at it before you next run git.",
                    file.display()
                ));
            }
        }
    }
}

fn canonical(path: &Path, role: &'static str) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|cause| Error::Path { role, path: path.to_owned(), cause })
}
