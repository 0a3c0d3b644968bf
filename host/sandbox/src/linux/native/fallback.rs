//! Enforces as much of a plan as the kernel can without namespaces, and names the rest.

use std::fs;
use std::path::Path;

use crate::linux::helper::{Confinement, KernelSupport};
use crate::linux::plan::{Access, Plan, Ports, View};

/// The system paths that namespaces would have replaced with private copies. Here the host's own are allowed.
const READ: &[&str] = &["/proc", "/etc/group", "/etc/hosts", "/etc/nsswitch.conf", "/etc/passwd"];
const DEVICES: &[&str] = &["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];

pub(super) fn confinement(plan: &Plan, kernel: KernelSupport, ports: Ports) -> Confinement {
    let mut confinement = Confinement {
        kernel,
        list: Vec::new(),
        read: READ.iter().map(Into::into).collect(),
        write: DEVICES.iter().map(Into::into).collect(),
        ports: plan.forwards(ports).into_iter().map(|(port, _)| port).collect(),
    };
    for (path, access) in &plan.view.rules {
        match access {
            Access::Hidden => {}
            Access::Read => allow_reading(&mut confinement, &plan.view, path),
            Access::Write => confinement.write.push(path.into()),
        }
    }
    confinement
}

/// Landlock has no exceptions, so a folder with something hidden in it is allowed piece by piece.
fn allow_reading(confinement: &mut Confinement, view: &View, path: &Path) {
    if !view.rules.iter().any(|(it, access)| *access == Access::Hidden && it.starts_with(path)) {
        return confinement.read.push(path.into());
    }
    confinement.list.push(path.into());
    for entry in fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if !entry.is_symlink() && !view.rules.contains_key(&entry) {
            allow_reading(confinement, view, &entry);
        }
    }
}

pub(super) fn gaps(plan: &Plan, kernel: KernelSupport) -> Vec<String> {
    let files = kernel.limits_files();
    let tcp = plan.gateway || plan.proxy;
    let gaps = [
        (
            !files,
            "Files are not protected: the agent can read and change all that you can, your home \
             folder and a read-only workspace included, and read the environment of your other \
             processes. Landlock (Linux 5.13) would prevent this.",
        ),
        (
            files,
            "The agent can list your processes and their arguments, test whether any file exists, \
             and change the permissions and times of files that you own.",
        ),
        (
            files && !kernel.limits_truncation(),
            "The agent can empty any file that you can write. Linux 6.2 would prevent this.",
        ),
        (
            !kernel.limits_tcp() && (tcp || !kernel.seccomp),
            "TCP is not restricted: the agent can reach any host without passing the gateway. \
             Landlock on Linux 6.7 would prevent this.",
        ),
        (
            kernel.limits_tcp() && tcp,
            "TCP is restricted by port, not by address: the agent can reach other hosts on the \
             port numbers of the gateway and the proxy, and can listen on a port that the kernel picks.",
        ),
        (
            !kernel.seccomp,
            "Sockets other than TCP are not restricted, so the agent can use UDP and local \
             services. A kernel with seccomp would prevent this.",
        ),
        (
            !kernel.limits_signals(),
            "The agent can signal your other processes, and outlive the run by killing its \
             supervisor. Landlock on Linux 6.12 would prevent this.",
        ),
    ];
    let open = gaps.into_iter().filter(|(open, _)| *open).map(|(_, gap)| gap.to_owned());
    open.chain(exceptions(&plan.view).filter(|_| files)).collect()
}

/// Names what lies in a writable folder and should not be writable.
fn exceptions(view: &View) -> Option<String> {
    let inside = view.rules.iter().filter(|(path, _)| view.inherited_access(path) == Access::Write);
    let paths: Vec<_> = inside.map(|(path, _)| path.display().to_string()).collect();
    (!paths.is_empty()).then(|| {
        format!(
            "Nothing inside a writable workspace can be protected, so the agent can read and \
             change {}. A read-only workspace would prevent this.",
            paths.join(", ")
        )
    })
}
