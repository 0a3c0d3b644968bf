//! Enforces a plan with namespaces that bubblewrap makes.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::getuid;

use super::steps;
use crate::HELPER_ARG;
use crate::linux::helper::NamespaceSetup;
use crate::linux::plan::{Mount, Mounts, PORTS, Plan};

const ISOLATE: &[&str] =
    &["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"];

/// For the helper's own mounts. It gives both up before it starts anything.
const HELPERS_CAPABILITIES: &[&str] = &["--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETPCAP"];

pub(super) struct Bubblewrap {
    program: PathBuf,
    mounts: Mounts,
    pub setup: NamespaceSetup,
}

impl Bubblewrap {
    /// Bubblewrap makes every mount.
    pub fn alone(program: &Path, mut mounts: Mounts) -> Self {
        if getuid().is_root() {
            // This is made read-only, since root needs no capability to change most of the kernel's settings.
            mounts.insert("/proc/sys".into(), Mount::Read("/proc/sys".into()));
        }
        Self { program: program.into(), mounts, setup: NamespaceSetup::Done }
    }

    /// The helper makes the mounts inside the project. Bubblewrap cannot mount a link, and its time
    /// grows with the square of their number.
    pub fn with_helper(program: &Path, plan: &Plan, mounts: Mounts) -> Self {
        let is_late = |(path, mount): &(PathBuf, Mount)| {
            matches!(mount, Mount::Pin)
                || plan.view.stand_ins.contains_key(path)
                || plan.view.link_mounts.contains(path)
        };
        let (late, mut early): (Mounts, Mounts) = mounts.into_iter().partition(is_late);
        early.insert(plan.folder.stand_ins.clone(), Mount::Read(plan.folder.stand_ins.clone()));
        Self { setup: NamespaceSetup::Finish(steps(&late)), ..Self::alone(program, early) }
    }

    pub fn command(&self, plan: &Plan) -> Command {
        let mut command = Command::new(&self.program);
        // In a process group of its own it does not get Ctrl-C, so the host decides what happens.
        command.process_group(0).args(ISOLATE).args(["--hostname", "sandbox"]);
        if matches!(self.setup, NamespaceSetup::Finish(_)) {
            command.args(HELPERS_CAPABILITIES);
        }
        for (path, mount) in &self.mounts {
            match mount {
                Mount::Read(source) => command.arg("--ro-bind").arg(source),
                Mount::ReadIfThere(source) => command.arg("--ro-bind-try").arg(source),
                Mount::Write(source) => command.arg("--bind").arg(source),
                Mount::Pin => command.arg("--bind").arg(path),
                Mount::Link(text) => command.arg("--symlink").arg(text),
                Mount::Empty => command.arg("--tmpfs"),
                Mount::Proc => command.arg("--proc"),
                Mount::Dev => command.arg("--dev"),
            }
            .arg(path);
        }
        for (_, socket) in plan.forwards(PORTS) {
            command.arg("--ro-bind-try").args([&socket, &socket]);
        }
        let empty = self.mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Empty));
        let root = Some(Path::new("/")).filter(|root| !self.mounts.contains_key(*root));
        for path in empty.map(|(path, _)| path.as_path()).chain(root) {
            command.arg("--remount-ro").arg(path);
        }
        command.args(["--chdir", "/", "--"]).arg(&plan.helper).arg(HELPER_ARG);
        command
    }
}
