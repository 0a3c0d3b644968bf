//! The git commands of a working day, in a project that has hidden files.

use crate::git::{GIT, outside, with_git};
use crate::machine::{Machine, Mode, sh};

in_modes!([docker, podman, bubblewrap, namespaces]:
    a_commit_is_in_the_users_name_and_their_other_settings_stay_outside,
    work_is_stashed_and_reset_beside_tracked_files_that_are_hidden,
    a_new_branch_starts_from_a_remote_one,
    the_users_own_edit_to_a_hidden_file_is_neither_in_the_way_nor_lost,
);

const HIDDEN: [&str; 5] = [".env", ".claude/settings.json", ".claude/hooks/a", ".npmrc", "tls.key"];
const SECRET: &str = "_authToken=hush\n";

/// A repository that tracks `code`, an agent's command and each of [`HIDDEN`].
fn project(mode: Mode) -> Machine {
    let machine = with_git(mode);
    machine.write(
        "home/.gitconfig",
        "[include]\npath = me\n[core]\nexcludesFile = ~/ignored\n[credential]\nhelper = !echo hush\n",
    );
    machine.write("home/me", "[user]\nname = Ann \\\"A\\\" Lee\nemail = ann@example.com\n");
    machine.write("home/ignored", "*.swp\n");
    HIDDEN.iter().for_each(|name| drop(machine.write(&format!("home/work/{name}"), SECRET)));
    machine.write("home/work/.claude/commands/fix.md", "Fix it.\n");
    machine.write("home/work/code", "one\n");
    outside(
        &machine.spec.workspace,
        &format!("git init -qb main; git add -A; {GIT} commit -qm first"),
    );
    machine
}

async fn inside(machine: &Machine, script: &str) -> String {
    let ended = sh(&*machine.sandbox().await, &format!("set -e; {script}")).await;
    assert_eq!((ended.code, &*ended.stderr), (0, ""), "{script}: {ended:?}");
    ended.stdout
}

async fn a_commit_is_in_the_users_name_and_their_other_settings_stay_outside(mode: Mode) {
    let machine = project(mode);
    let script = "echo two >>code; touch a.swp; git add -A; git commit -qm second; git config -l";
    assert!(!inside(&machine, script).await.contains("hush"));
    assert_eq!(
        outside(&machine.spec.workspace, "git show --name-only --format='%an %ce'"),
        "Ann \"A\" Lee ann@example.com\n\ncode\n"
    );
}

async fn work_is_stashed_and_reset_beside_tracked_files_that_are_hidden(mode: Mode) {
    let machine = project(mode);
    let work = &machine.spec.workspace;
    // Such a filter would be given the stand-in, whenever git compares the file's content.
    outside(work, "echo '*.key filter=own' >.git/info/attributes; git config filter.own.clean cat");
    let edit = "echo two | tee -a code >>.claude/commands/fix.md";
    for (script, changed) in [
        (format!("{edit}; git stash -q; git diff HEAD --name-only"), ""),
        ("git stash pop -q; git diff HEAD --name-only".into(), ".claude/commands/fix.md\ncode\n"),
        ("git reset -q --hard; git status --short".into(), ""),
        (format!("{edit}; touch new; git stash -qu; git status --short"), ""),
        (format!("git switch -qc b; {edit}; git commit -qam b; git switch -q main; git merge -q b; git diff HEAD~ --name-only"), ".claude/commands/fix.md\ncode\n"),
        ("git checkout -q -- .; git clean -qfd; git revert -n HEAD; git revert --abort; git status --short".into(), ""),
    ] {
        assert_eq!(inside(&machine, &script).await, changed, "{script}");
    }
    assert_eq!(outside(work, "git status --short"), "");
    assert_eq!(outside(work, &format!("cat {}", HIDDEN.join(" "))), SECRET.repeat(HIDDEN.len()));
}

async fn the_users_own_edit_to_a_hidden_file_is_neither_in_the_way_nor_lost(mode: Mode) {
    let machine = project(mode);
    let work = &machine.spec.workspace;
    outside(work, "echo MORE=1 >>.env");
    let script = "echo two >>code; git stash -q; git stash pop -q; git commit -qam second; \
                  git reset -q --hard HEAD~; git status --short";
    assert_eq!(inside(&machine, script).await, "");
    assert_eq!(outside(work, "git status --short; tail -n1 .env"), " M .env\nMORE=1\n");
}

async fn a_new_branch_starts_from_a_remote_one(mode: Mode) {
    let machine = project(mode);
    let work = &machine.spec.workspace;
    outside(
        work,
        "git clone -q --bare . ../far; git remote add origin ../far; git fetch -q origin",
    );
    inside(
        &machine,
        "git checkout -q -b ann/fix origin/main; git branch old origin/main~0; git branch own",
    )
    .await;
    assert_eq!(
        outside(work, "git for-each-ref --format='%(refname:short) %(upstream:short)' refs/heads"),
        "ann/fix origin/main\nmain \nold \nown \n"
    );
}
