//! Turns a [`Spec`] into the files and variables that its commands get.

mod cargo_seed;
mod folder;
mod mounts;
mod rust;
mod system;
mod toolchains;
mod variables;
mod view;
mod workspace;

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use self::folder::RunFolder;
pub(crate) use self::mounts::{Mount, Mounts, PORTS, mounts, with_link_mounts};
use self::toolchains::Toolchains;
pub(crate) use self::view::{Access, View};
pub use self::workspace::UsersGit;
use self::workspace::{GitSweep, PlannedWorkspace};
use super::helper::{CommandAllowlist, HelperRequest, Role};
use crate::host::DEFAULT_PATH;
use crate::{Command, Error, GitSync, Host, Spec};

pub(crate) struct Plan {
    pub folder: RunFolder,
    pub workspace: PathBuf,
    pub helper: PathBuf,
    pub gateway: bool,
    pub proxy: bool,
    pub commands: Option<CommandAllowlist>,
    pub user: String,
    pub view: View,
    pub env: Vec<(OsString, OsString)>,
    /// What no mode can enforce for this spec.
    pub gaps: Vec<String>,
    project: PlannedWorkspace,
    kept_folders: Vec<PathBuf>,
    lacks_link_mounts: AtomicBool,
    /// When it was completed, by the file system's clock, in seconds.
    made: Option<i64>,
}

impl Drop for Plan {
    fn drop(&mut self) {
        let Some(since) = self.made else { return };
        let mirrored = self.project.mirrors.folders();
        let sweep = GitSweep { view: &self.view, mirrored, since };
        self.writable().iter().for_each(|root| sweep.run(root));
        self.project.finish();
        if *self.lacks_link_mounts.get_mut() {
            self.project.restore_links();
        }
    }
}

/// The loopback ports at which commands find the host's sockets.
#[derive(Clone, Copy)]
pub(crate) struct Ports {
    pub gateway: u16,
    pub proxy: u16,
}

/// Where the programs that commands run come from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum System<'a> {
    /// This machine.
    Host,
    /// An image, which has these `NAME=value` lines.
    Image(&'a [String]),
}

impl Plan {
    pub fn new(spec: &Spec, host: &Host, system: System) -> Result<Self, Error> {
        let workspace = canonical(&spec.workspace, "the workspace")?;
        let mut plan = Self {
            helper: canonical(&spec.helper, "the sandbox's helper")?,
            folder: RunFolder::create(host, &workspace).map_err(Error::RunFolder)?,
            workspace,
            gateway: spec.gateway,
            proxy: spec.proxy,
            commands: spec.commands.as_ref().map(|listed| CommandAllowlist {
                listed: listed.iter().map(Into::into).collect(),
                agent: spec.program.clone().map(Into::into),
            }),
            user: host.var("USER").and_then(|it| it.to_str()).unwrap_or("agent").to_owned(),
            view: View::default(),
            env: Vec::new(),
            gaps: Vec::new(),
            project: PlannedWorkspace::default(),
            kept_folders: spec.kept_folders.clone(),
            lacks_link_mounts: AtomicBool::new(false),
            made: None,
        };
        plan.lay_out(spec, host, system)?;
        match system {
            System::Host => {
                let path = plan.show_programs(spec, host)?;
                plan.locate_toolchains(host, path);
            }
            System::Image(lines) => {
                let variables = lines.iter().filter_map(|line| line.split_once('='));
                let variables = [("PATH", DEFAULT_PATH)].into_iter().chain(variables);
                plan.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
            }
        }
        plan.set_variables();
        plan.env.extend(spec.env.iter().map(|(name, value)| (name.into(), value.into())));
        plan.view.simplify();
        plan.env.extend(plan.project.user.variables.clone());
        plan.project.write_stand_ins(&mut plan.view, &plan.folder).map_err(Error::RunFolder)?;
        plan.wrap_git();
        plan.made = Some(plan.folder.root.metadata().map_err(Error::RunFolder)?.ctime());
        Ok(plan)
    }

    /// What is hidden in the project, and the links that lead there.
    pub fn hidden(&self) -> Vec<PathBuf> {
        self.project.hidden(&self.view)
    }

    /// The outermost paths of the user's that commands can change.
    pub fn writable(&self) -> Vec<PathBuf> {
        let is_own = |path: &PathBuf| {
            path.starts_with(&self.folder.root) || self.kept_folders.contains(path)
        };
        let writable = self
            .view
            .rules
            .iter()
            .filter(|(_, access)| **access == Access::Write)
            .map(|(path, _)| path);
        writable
            .filter(|path| !is_own(path) && self.view.inherited_access(path) != Access::Write)
            .cloned()
            .collect()
    }

    /// Call it before the first command, if the back end cannot mount a link.
    pub fn do_without_link_mounts(&self) {
        self.lacks_link_mounts.store(true, Ordering::Relaxed);
    }

    /// Call it before the first command, if the back end mounts nothing.
    pub fn do_without_mounts(&self) {
        self.project.mirrors.abandon();
    }

    pub fn git_sync(&self) -> GitSync {
        self.project.mirrors.syncer()
    }

    /// Each port that is open, with the socket that it leads to.
    pub fn forwards(&self, ports: Ports) -> Vec<(u16, OsString)> {
        let gateway = self.gateway.then(|| (ports.gateway, self.folder.socket.clone().into()));
        let proxy = self.proxy.then(|| (ports.proxy, self.folder.proxy_socket.clone().into()));
        gateway.into_iter().chain(proxy).collect()
    }

    /// What a helper needs to run `command`.
    pub fn helper_request(&self, command: &Command, role: Role, ports: Ports) -> HelperRequest {
        let proxy = if self.proxy { variables::for_proxy(ports.proxy) } else { Vec::new() };
        let own = command.env.iter().map(|(name, value)| (name.into(), value.into()));
        HelperRequest {
            argv: command.argv.clone(),
            env: self.env.iter().cloned().chain(proxy).chain(own).collect(),
            workspace: self.workspace.clone().into(),
            commands: self.commands.clone(),
            terminal: command.terminal,
            input_is_inbound: command.input_is_inbound,
            inbound_socket: self.folder.inbound_socket.clone().into(),
            role,
        }
    }

    fn lay_out(&mut self, spec: &Spec, host: &Host, system: System) -> Result<(), Error> {
        if system == System::Host {
            system::show(&mut self.view);
        }
        let home = host.folder("HOME").filter(|home| home.parent().is_some());
        if home.as_ref() == Some(&self.workspace) && !spec.show_home {
            return Err(Error::HomeFolder);
        }
        if let Some(home) = &home {
            self.view.rules.entry(home.clone()).or_insert(Access::Hidden);
        }
        for path in &spec.read_paths {
            self.view.set(canonical(path, "an entry of read_paths")?, Access::Read);
            self.view.resolve(&self.workspace.join(path));
        }
        let sockets: Vec<_> = crate::container_engine::engine_sockets(host).collect();
        for path in spec.hidden.iter().chain(&sockets).filter_map(|path| path.canonicalize().ok()) {
            self.view.set(path, Access::Hidden);
        }
        spec.outside_write_paths
            .iter()
            .chain(&spec.kept_folders)
            .for_each(|path| self.view.set(path, Access::Write));
        self.view.set(&self.folder.root, Access::Hidden);
        self.project = PlannedWorkspace::lay_out(
            &mut self.view,
            spec,
            host,
            &self.workspace,
            home.as_deref(),
        )?;
        self.gaps.append(&mut self.project.gaps);
        spec.linked_folders
            .iter()
            .try_for_each(|(folder, place)| self.link_into_home(folder, place))?;
        self.view.set(&self.folder.home, Access::Write);
        self.view.set(&self.folder.tmp, Access::Write);
        // Each spawn runs the helper afresh, so no command may replace it.
        match system {
            System::Host => self.view.set(&self.helper, Access::Read),
            System::Image(_) => self.view.protect(&self.helper),
        }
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
        let rust = rust::provide(
            &mut self.view,
            host,
            spec.cache.as_ref().unwrap_or(&self.folder.home),
            &spec.workspace,
            spec.proxy,
        );
        self.env.extend(rust.map_err(Error::RunFolder)?);
        Ok(path)
    }

    fn link_into_home(&mut self, folder: &Path, place: &Path) -> Result<(), Error> {
        let (real, link) = (canonical(folder, "a lent folder")?, self.folder.home.join(place));
        link.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::RunFolder)?;
        symlink(&real, link).map_err(Error::RunFolder)?;
        self.view.set(real, Access::Read);
        Ok(())
    }
}

fn canonical(path: &Path, role: &'static str) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(|cause| Error::Path { role, path: path.to_owned(), cause })
}
