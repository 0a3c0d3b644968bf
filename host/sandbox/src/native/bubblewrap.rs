//! Enforces a plan with namespaces.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::getuid;

use crate::HELPER_ARG;
use crate::plan::{Mount, Mounts, PORTS, Plan, mounts};

const ISOLATE: &[&str] =
    &["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--as-pid-1"];

pub(super) struct Bubblewrap {
    program: PathBuf,
    mounts: Mounts,
}

impl Bubblewrap {
    pub fn new(program: PathBuf, plan: &Plan) -> io::Result<Self> {
        let mut mounts = mounts(plan)?;
        if getuid().is_root() {
            // Root needs no capability to change most of the kernel's settings.
            mounts.insert("/proc/sys".into(), Mount::Read("/proc/sys".into()));
        }
        Ok(Self { program, mounts })
    }

    pub fn command(&self, plan: &Plan) -> Command {
        let mut command = Command::new(&self.program);
        // In a group of its own it misses Ctrl-C, and the host decides what happens.
        command.process_group(0).args(ISOLATE).args(["--hostname", "sandbox"]);
        for (path, mount) in &self.mounts {
            match mount {
                Mount::Read(source) => command.arg("--ro-bind").arg(source),
                Mount::Write(source) => command.arg("--bind").arg(source),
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
