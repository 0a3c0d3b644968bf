//! Which limits an engine can enforce.

use std::fs;

use bollard::models::SystemInfo;

/// A resource that a container's cgroup limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resource {
    Memory,
    Cpu,
    Processes,
}

/// Each resource with its controller, and with its name for people.
const RESOURCES: [(Resource, &str, &str); 3] = [
    (Resource::Memory, "memory", "memory"),
    (Resource::Cpu, "cpu", "CPU"),
    (Resource::Processes, "pids", "processes"),
];

/// The controllers that systemd delegates to this user, if it manages a session for them.
pub(super) fn delegated_controllers() -> Option<String> {
    let user = rustix::process::geteuid().as_raw();
    fs::read_to_string(format!(
        "/sys/fs/cgroup/user.slice/user-{user}.slice/user@{user}.service/cgroup.controllers"
    ))
    .ok()
}

/// The resources that must not be given a limit. Docker drops a limit that the kernel does not offer
/// it, but rootless Podman refuses to start the container.
pub(super) fn undelegated(controllers: &str) -> Vec<Resource> {
    let is_missing = |controller| !controllers.split_whitespace().any(|it| it == controller);
    RESOURCES
        .into_iter()
        .filter(|(_, controller, _)| is_missing(*controller))
        .map(|it| it.0)
        .collect()
}

/// The resources that the engine says it cannot limit.
pub(super) fn reported(info: &SystemInfo) -> Vec<Resource> {
    let offered = [info.memory_limit, info.cpu_cfs_quota, info.pids_limit];
    RESOURCES
        .into_iter()
        .zip(offered)
        .filter(|(_, offered)| *offered == Some(false))
        .map(|(it, _)| it.0)
        .collect()
}

/// A plain sentence on each.
pub(super) fn gaps(unlimited: &[Resource]) -> Vec<String> {
    let named = RESOURCES.into_iter().filter(|(resource, ..)| unlimited.contains(resource));
    named
        .map(|(_, controller, what)| {
            format!("The engine cannot limit {what}. Give it the cgroup controller `{controller}`.")
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_controller_that_is_not_delegated_is_left_out_and_named() {
        assert_eq!(undelegated("cpuset cpu io memory pids\n"), []);
        assert_eq!(undelegated("cpuset memory pids\n"), [Resource::Cpu]);
        assert_eq!(
            gaps(&[Resource::Cpu]),
            ["The engine cannot limit CPU. Give it the cgroup controller `cpu`."]
        );
    }
}
