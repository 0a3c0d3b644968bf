//! The environment variables that the sandbox gives every command.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Plan;
use super::folder::XDG;
use crate::Host;

/// The only variables taken from the host. They choose or locate a toolchain.
const INHERITED: &[&str] = &["GOROOT", "JAVA_HOME", "PYENV_VERSION", "RUSTUP_TOOLCHAIN"];

/// The gateway and the project's own servers are reached directly.
const DIRECT: &str = "127.0.0.1,localhost,::1";

impl Plan {
    pub(super) fn set_variables(&mut self) {
        let mut set = |name: &str, value: OsString| self.env.push((name.into(), value));
        set("HOME", self.folder.home.clone().into());
        set("USERPROFILE", self.folder.home.clone().into());
        set("APPDATA", self.folder.home.join(".config").into());
        set("LOCALAPPDATA", self.folder.home.join(".local/share").into());
        set("TMPDIR", self.folder.tmp.clone().into());
        set("PWD", self.workspace.clone().into());
        set("USER", self.user.clone().into());
        set("LOGNAME", self.user.clone().into());
        set("LANG", "C.UTF-8".into());
        set("TERM", "dumb".into());
        for (name, folder) in XDG {
            set(name, self.folder.home.join(folder).into());
        }
    }

    /// Puts git's wrapper first on `PATH`, if the project has one.
    pub(super) fn wrap_git(&mut self) {
        let Some(folder) = &self.project.git_wrapper else { return };
        if let Some((_, path)) = self.env.iter_mut().rfind(|(name, _)| name == "PATH") {
            *path = OsString::from_iter([folder.as_os_str(), ":".as_ref(), path]);
        }
        if let Some(commands) = &mut self.commands {
            commands.listed.push(folder.join("git").into());
        }
    }

    pub(super) fn locate_toolchains(&mut self, host: &Host, path: Vec<PathBuf>) {
        let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let mut set = |name: &str, value: OsString| self.env.push((name.into(), value));
        set("PATH", env::join_paths(&path).unwrap_or_default());
        set("SHELL", shell.into());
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
}

/// The variables for a proxy on this port of the sandbox's loopback interface.
pub(super) fn for_proxy(port: u16) -> Vec<(OsString, OsString)> {
    let url = format!("http://127.0.0.1:{port}");
    let usual = [("HTTP_PROXY", &*url), ("HTTPS_PROXY", &url), ("NO_PROXY", DIRECT)];
    let both_cases = usual
        .into_iter()
        .flat_map(|(name, value)| [(name.to_owned(), value), (name.to_lowercase(), value)]);
    let all = both_cases.chain([("NODE_USE_ENV_PROXY".to_owned(), "1")]);
    all.map(|(name, value)| (name.into(), value.into())).collect()
}
