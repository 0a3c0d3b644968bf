//! Git works inside, and nothing that a command leaves makes it run a program outside.

use std::fs;
use std::path::Path;
use std::process::Command;

use checkrein_sandbox::find_program;

use crate::machine::{Machine, Mode, sh};

in_modes!([docker, podman, bubblewrap, namespaces]:
    a_commit_keeps_hidden_files_as_they_were,
    git_works_in_a_subfolder_and_a_worktree_and_its_hooks_stay_shut,
    missing_and_nested_hooks_and_config_cannot_be_written,
    a_git_file_cannot_claim_another_repository,
    a_repository_that_a_command_makes_is_kept_and_logins_are_not_shown,
);

pub const GIT: &str = "git -c user.name=a -c user.email=a@example.com";

/// A machine with git on its `PATH`.
pub fn with_git(mode: Mode) -> Machine {
    let mut machine = Machine::new(mode);
    let git = find_program("git".as_ref()).unwrap();
    machine.put_on_path(git.parent().unwrap().to_str().unwrap());
    machine
}

pub fn outside(folder: &Path, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

async fn a_commit_keeps_hidden_files_as_they_were(mode: Mode) {
    let machine = with_git(mode);
    for name in [".mcp.json", "a [\"b\"]/.env", ".kilo/plugin/a.js", "code"] {
        machine.write(&format!("home/work/{name}"), "text");
    }
    machine.executable("home/work/.envrc", "text");
    let work = &machine.spec.workspace;
    outside(work, &format!("git init -q; git add -A; {GIT} commit -qm first; echo key >.env"));
    let sandbox = machine.sandbox().await;
    let status = sh(&*sandbox, "git status --porcelain").await;
    assert_eq!((status.code, &*status.stdout), (0, ""), "{status:?}");
    let commit = format!("echo more >>code && git add -A && {GIT} commit -qam second");
    let ended = sh(&*sandbox, &commit).await;
    assert_eq!(ended.code, 0, "{ended:?}");
    assert_eq!(outside(work, "git diff --name-only HEAD~ HEAD"), "code\n");
    assert_eq!(outside(work, "git status --porcelain"), "?? .env\n");
}

async fn git_works_in_a_subfolder_and_a_worktree_and_its_hooks_stay_shut(mode: Mode) {
    for workspace in ["home/work/sub", "home/linked", "home/linked/sub"] {
        let mut machine = with_git(mode);
        for name in ["sub/code", "sibling", ".env"] {
            machine.write(&format!("home/work/{name}"), "text");
        }
        let first = format!("git init -q; git add -A; {GIT} commit -qm first");
        outside(&machine.spec.workspace, &format!("{first}; git worktree add -q ../linked"));
        machine.spec.workspace = machine.path(workspace);
        machine.spec.write_paths = vec![machine.path(workspace)];
        let sandbox = machine.sandbox().await;
        let commit = format!("echo x >new && git add -A && {GIT} commit -qm second");
        let ended = sh(&*sandbox, &commit).await;
        assert_eq!(ended.code, 0, "{workspace}: {ended:?}");
        let changed = outside(&machine.spec.workspace, "git diff --name-only HEAD~ HEAD");
        assert!(changed.lines().count() == 1 && changed.ends_with("new\n"), "{changed}");
        for change in [
            "touch $(git rev-parse --git-common-dir)/hooks/pre-commit",
            "grep text $(git rev-parse --show-toplevel)/.env",
            "echo x >>$(git rev-parse --show-toplevel)/.git",
        ] {
            assert_ne!(sh(&*sandbox, change).await.code, 0, "{workspace}: {change}");
        }
        sh(&*sandbox, "git config core.pager x").await;
        drop(sandbox);
        assert!(
            !outside(&machine.spec.workspace, "git config -l").contains("pager"),
            "{workspace}"
        );
    }
}

async fn missing_and_nested_hooks_and_config_cannot_be_written(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/work/.git/HEAD", "");
    machine.write("home/work/a/b/.git/HEAD", "");
    let sandbox = machine.sandbox().await;
    for file in [".git/config", ".git/hooks/a", "a/b/.git/config", "a/b/.git/hooks/a"] {
        sh(
            &*sandbox,
            &format!("mkdir -p $(dirname {file}); echo x >{file}; rm {file}; echo x >{file}"),
        )
        .await;
        assert_eq!(
            fs::read(machine.path("home/work").join(file)).unwrap_or_default(),
            b"",
            "{file}"
        );
    }
}

async fn a_git_file_cannot_claim_another_repository(mode: Mode) {
    let machine = Machine::new(mode);
    machine.write("home/work/.git", "gitdir: ../other/.git\n");
    machine
        .assert_readable(&[("home/other/.git/HEAD", false), ("home/other/.git/config", false)])
        .await;
}

async fn a_repository_that_a_command_makes_is_kept_and_logins_are_not_shown(mode: Mode) {
    let machine = with_git(mode);
    let work = &machine.spec.workspace;
    outside(work, "git init -q; git remote add origin https://ann:letmein@a.example/b");
    outside(
        work,
        &format!("git config http.extraHeader letmein; {GIT} commit -qm a --allow-empty"),
    );
    let script = "git config -l; git init -q n; git -C n config user.name a; git worktree add -q w";
    let ended = sh(&*machine.sandbox().await, script).await;
    assert!(
        ended.stdout.contains("https://a.example/b") && !ended.stdout.contains("letmein"),
        "{ended:?}"
    );
    assert_eq!(outside(work, "git -C n config user.name; git -C w log --format=%s"), "a\na\n");
}
