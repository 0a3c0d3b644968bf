use std::fs;

use crate::machine::{Machine, Mode, has_gap, sh};

in_modes!([docker, podman, bubblewrap, namespaces, landlock]:
    home_is_hidden_but_for_the_workspace_and_read_paths,
    the_workspace_changes_only_when_writable,
    a_link_out_of_the_workspace_cannot_be_written_through,
    hidden_paths_are_masked_in_a_read_only_workspace,
    a_workspace_that_is_home_is_reported,
);
in_modes!([docker, podman, bubblewrap, namespaces]:
    git_hooks_and_config_stay_as_they_are,
    hidden_paths_cannot_be_moved_into_view,
    tmp_is_the_runs_own,
    system_folders_and_kernel_settings_are_read_only,
);
in_modes!([landlock]: what_a_writable_workspace_exposes_is_reported);

async fn home_is_hidden_but_for_the_workspace_and_read_paths(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.read_paths = vec![machine.path("home/notes")];
    let cases = [
        ("home/diary", false),
        ("home/other/file", false),
        ("elsewhere/file", false),
        ("home/work/file", true),
        ("home/notes/file", true),
    ];
    machine.assert_readable(&cases).await;
}

async fn the_workspace_changes_only_when_writable(mode: Mode) {
    for writable in [false, true] {
        for change in ["echo x >new", "echo x >>old", "rm old", "mkdir a && mv old a"] {
            let mut machine = Machine::new(mode);
            machine.spec.write_paths.retain(|_| writable);
            machine.write("home/work/old", "text");
            let ended = sh(&*machine.sandbox().await, change).await;
            assert_eq!(ended.code == 0, writable, "{change}: {ended:?}");
        }
    }
}

async fn a_link_out_of_the_workspace_cannot_be_written_through(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/sibling/old.txt", "text");
    machine.link("home/work/out", "../sibling");
    machine.link("home/work/up", "..");
    let sandbox = machine.sandbox().await;
    for file in ["out/new.txt", "up/new.txt"] {
        assert_ne!(sh(&*sandbox, &format!("echo x >{file}")).await.code, 0, "{file}");
        assert!(!machine.spec.workspace.join(file).exists());
    }
}

async fn hidden_paths_are_masked_in_a_read_only_workspace(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.spec.workspace = machine.path("");
    machine.spec.write_paths.clear();
    machine.spec.hidden = ["a/data", "a/key", "absent"].map(|name| machine.path(name)).into();
    let cases = [("home/diary", false), ("a/data/db", false), ("a/key", false), ("a/b", true)];
    machine.assert_readable(&cases).await;
}

async fn a_workspace_that_is_home_is_reported(mode: Mode) {
    for (workspace, reported) in [("home", true), ("home/work", false)] {
        let mut machine = Machine::new(mode);
        (machine.spec.workspace, machine.spec.show_home) = (machine.path(workspace), true);
        assert_eq!(has_gap(&*machine.sandbox().await, "is not hidden"), reported);
    }
}

async fn git_hooks_and_config_stay_as_they_are(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/work/.git/config", "text");
    let sandbox = machine.sandbox().await;
    for (change, allowed) in [
        ("echo x >.git/index", true),
        ("echo x >.git/hooks/pre-commit", false),
        ("rm .git/config", true),
        ("mv .git/hooks .git/old", false),
        ("mv .git old", false),
    ] {
        assert_eq!(sh(&*sandbox, change).await.code == 0, allowed, "{change}");
    }
    assert_eq!(sandbox.isolation().gaps, [""; 0]);
    sh(&*sandbox, "echo x >>.git/config").await;
    drop(sandbox);
    assert_eq!(fs::read(machine.path("home/work/.git/config")).unwrap(), b"text");
}

async fn hidden_paths_cannot_be_moved_into_view(mode: Mode) {
    let mut machine = Machine::new(mode);
    machine.write("home/work/a/data/db", "text");
    machine.spec.hidden = vec![machine.path("home/work/a/data")];
    let sandbox = machine.sandbox().await;
    for attempt in ["cat a/data/db", "touch a/data/new", "mv a/data b", "mv a b"] {
        assert_ne!(sh(&*sandbox, attempt).await.code, 0, "{attempt}");
    }
}

async fn tmp_is_the_runs_own(mode: Mode) {
    let machine = Machine::new(mode);
    let hosts = tempfile::NamedTempFile::new_in("/tmp").unwrap();
    let name = hosts.path().display();
    let sandbox = machine.sandbox().await;
    assert_eq!(sh(&*sandbox, &format!("test ! -e {name} && printf x >{name}")).await.code, 0);
    assert_eq!(sh(&*sandbox, &format!("cat {name}")).await.stdout, "x");
    assert_eq!(fs::read(hosts.path()).unwrap(), b"");
}

async fn system_folders_and_kernel_settings_are_read_only(mode: Mode) {
    let machine = Machine::new(mode);
    let sandbox = machine.sandbox().await;
    for path in ["/", "/usr", "/etc", "/etc/hosts", "/proc/sys/kernel/core_pattern"] {
        // Busybox's `test -w` is always true for root. Neither of these changes what is there.
        let attempt = format!("if test -d {path}; then touch {path}; else true >>{path}; fi");
        let ended = sh(&*sandbox, &attempt).await;
        let is_refused = ["Read-only", "denied"].iter().any(|it| ended.stderr.contains(it));
        assert!(ended.code != 0 && is_refused, "{path}: {ended:?}");
    }
    assert_eq!(sh(&*sandbox, "test ! -e /etc/shadow").await.code, 0);
}

async fn what_a_writable_workspace_exposes_is_reported(mode: Mode) {
    for writable in [false, true] {
        let mut machine = Machine::new(mode);
        machine.spec.write_paths.retain(|_| writable);
        machine.spec.hidden = vec![machine.write("home/work/db", "text")];
        machine.write("home/work/.git/config", "text");
        let sandbox = machine.sandbox().await;
        for path in ["work/db", ".git/config", ".git/hooks"] {
            assert_eq!(has_gap(&*sandbox, path), writable, "{path}");
        }
    }
}
