//! How to get user namespaces on this system.

use std::fs;

/// The kernel settings that can forbid user namespaces: each with the value that forbids them, and one
/// that allows them.
const SETTINGS: [(&str, &str, &str); 3] = [
    ("user.max_user_namespaces", "0", "15000"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
];

/// `read` gives the text of a file of the system, if it has that file.
fn remedy(read: impl Fn(&str) -> Option<String>) -> String {
    let refuses = |(name, refusing, _): &&(&str, &str, &str)| {
        read(&format!("/proc/sys/{}", name.replace('.', "/")))
            .is_some_and(|it| it.trim() == *refusing)
    };
    if ["/.dockerenv", "/run/.containerenv"].into_iter().any(|marker| read(marker).is_some()) {
        return "This is a container. Let it make user namespaces and mount /proc, or give it an \
                engine's socket and set `agent.sandbox.kind: docker_socket`."
            .into();
    }
    match SETTINGS.iter().find(refuses) {
        Some((name, _, value)) if name.contains("apparmor") => format!(
            "AppArmor restricts user namespaces. Install `bubblewrap` with a profile that allows \
             `userns`, or run `sudo sysctl {name}={value}`."
        ),
        Some((name, _, value)) => {
            format!("User namespaces are off. Run `sudo sysctl {name}={value}`.")
        }
        None => {
            "Install the package `bubblewrap`, or use Linux 5.12 or later with user namespaces on."
                .into()
        }
    }
}

pub(super) fn here() -> String {
    remedy(|path| fs::read_to_string(path).ok())
}

#[test]
fn the_remedy_fits_what_refuses_namespaces() {
    for (file, text, words) in [
        ("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "AppArmor"),
        ("/proc/sys/user/max_user_namespaces", "0\n", "sysctl user.max_user_namespaces=15000"),
        ("/proc/sys/user/max_user_namespaces", "9\n", "Install the package"),
        ("/.dockerenv", "", "container"),
    ] {
        assert!(remedy(|path| (path == file).then(|| text.into())).contains(words), "{file}");
    }
}
