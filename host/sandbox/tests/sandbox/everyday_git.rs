//! The git commands of a working day, in a project that has hidden files.

use crate::git::{GIT, outside, with_git};
use crate::machine::{Machine, Mode, sh};

in_modes!([docker, podman, bubblewrap, namespaces]:
    a_commit_is_in_the_users_name_and_their_other_settings_stay_outside,
    work_is_stashed_and_reset_beside_tracked_files_that_are_hidden,
    a_new_branch_starts_from_a_remote_one,
    git_moves_between_commits_in_which_hidden_files_differ,
    a_command_cannot_choose_a_hidden_files_content_through_git,
    the_users_changes_outside_a_subfolder_are_left_alone,
    a_move_that_would_change_a_read_only_file_changes_nothing,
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

/// The branch `other` changes `code`, two hidden files and `sub/own`. `main` has moved on too.
fn diverged(mode: Mode) -> Machine {
    let machine = project(mode);
    let script = format!(
        "mkdir sub; echo a >sub/own; echo a >'sub/b c'; echo a >'[id] x'; git add -A; {GIT} commit -qm sub
         git switch -qc other; echo new | tee code sub/own .claude/settings.json >.claude/hooks/a
         {GIT} commit -qam other; git switch -q main; echo b >'sub/b c'; {GIT} commit -qam main"
    );
    outside(&machine.spec.workspace, &script);
    machine
}

async fn git_moves_between_commits_in_which_hidden_files_differ(mode: Mode) {
    let machine = diverged(mode);
    let work = &machine.spec.workspace;
    for (script, is_new) in [
        ("git checkout -q other", true),
        ("git switch -q -", false),
        ("git merge -q --no-edit other >/dev/null", true),
        ("git -C sub reset -q --hard HEAD~", false),
        ("git cherry-pick other >/dev/null; git revert --no-edit HEAD >/dev/null", false),
        ("git reset -q --hard HEAD~2; echo c >'sub/b c'; git stash -q; git rebase -q other", true),
    ] {
        let expected =
            if is_new { "new\nnew\nnew\n".into() } else { format!("one\n{SECRET}{SECRET}") };
        assert_eq!(
            inside(&machine, &format!("{script}; git status --short")).await,
            "",
            "{script}"
        );
        assert_eq!(
            outside(work, "cat code .claude/settings.json .claude/hooks/a"),
            expected,
            "{script}"
        );
        let left = "git status --short; git ls-files -t | grep -v ^H || ls .git/info";
        assert_eq!(outside(work, left), "exclude\n", "{script}");
    }
}

async fn a_command_cannot_choose_a_hidden_files_content_through_git(mode: Mode) {
    let machine = diverged(mode);
    let work = &machine.spec.workspace;
    outside(work, "echo mine >>.claude/hooks/a");
    let script = "git checkout -q other; blob=$(echo planted | git hash-object -w --stdin)
                  git update-index --cacheinfo 100644,$blob,.claude/settings.json; git commit -qm planted";
    inside(&machine, script).await;
    assert_eq!(
        outside(work, "cat .claude/settings.json .claude/hooks/a"),
        format!("{SECRET}{SECRET}mine\n")
    );
}

async fn the_users_changes_outside_a_subfolder_are_left_alone(mode: Mode) {
    let mut machine = diverged(mode);
    let top = machine.spec.workspace.clone();
    machine.spec.workspace = top.join("sub");
    machine.spec.write_paths = vec![top.join("sub")];
    outside(&top, "echo mine | tee code '[id] x' >notes");
    for (script, own) in [
        ("echo b >own; git stash -q", "a\nb c\nown\n"),
        ("git stash pop -q", "b\nb c\nown\n"),
        ("touch new; git stash -qu", "a\nb c\nown\n"),
        ("git stash pop -q", "b\nb c\nnew\nown\n"),
        ("git reset -q --hard; git clean -qf", "a\nb c\nown\n"),
    ] {
        assert_eq!(inside(&machine, &format!("{script}; cat own; ls")).await, own, "{script}");
        assert_eq!(
            outside(&top, "git status --short -- ':!sub'"),
            " M \"[id] x\"\n M code\n?? notes\n"
        );
    }
}

async fn a_move_that_would_change_a_read_only_file_changes_nothing(mode: Mode) {
    let mut machine = diverged(mode);
    let top = machine.spec.workspace.clone();
    machine.spec.workspace = top.join("sub");
    machine.spec.write_paths = vec![top.join("sub")];
    let (sandbox, state) = (machine.sandbox().await, "git status --short; git reflog");
    let before = outside(&top, state);
    let pull = "-c remote.o.url=. -c 'remote.o.uploadpack=git upload-pack' pull o";
    for verb in
        ["checkout", "switch -c new", "merge", "rebase", "reset --hard", "cherry-pick", pull]
    {
        let ended = sh(&*sandbox, &format!("git {verb} other")).await;
        assert!(
            ended.stderr.contains("read-only in this sandbox:\n\tcode\nNothing"),
            "{verb}: {ended:?}"
        );
        assert_eq!((ended.code, &outside(&top, state)), (1, &before), "{verb}");
    }
    assert_eq!(inside(&machine, "git checkout -q HEAD~; cat 'b c'").await, "a\n");
}
