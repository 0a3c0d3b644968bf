//! The user's git and the agent's work on one repository at once, and the user's never obeys the agent.

use std::fs;

use checkrein_sandbox::Sandbox;

use crate::git::{GIT, outside, with_git};
use crate::machine::{Machine, Mode, sh};

in_modes!([docker, podman, bubblewrap, namespaces]:
    at_no_moment_does_the_users_git_run_what_a_command_wrote,
    each_side_sees_the_others_work_while_the_sandbox_lives,
    a_rebase_that_stops_inside_goes_on_outside_without_its_commands,
    worktrees_and_submodules_that_a_command_adds_arrive,
    a_change_waits_for_the_users_lock_and_is_saved_if_that_stays,
    what_both_stage_at_once_is_merged,
    packed_references_are_kept_while_the_users_git_has_the_lock,
    a_reference_that_is_pruned_after_its_packing_was_seen_is_kept,
    links_in_the_copy_bring_nothing_in_or_out,
    husky_installs_its_hooks_for_the_sandbox_alone,
);

// The tests' image has no `git submodule`.
in_modes!([bubblewrap, namespaces]: a_submodule_that_a_command_adds_arrives);

/// A repository with one commit. The script `run` leaves a mark, and the settings in `trap` make git run it.
fn project(mode: Mode) -> Machine {
    let machine = with_git(mode);
    let mark = machine.path("home/mark");
    let run =
        machine.executable("home/work/run", &format!("#!/bin/sh\ntouch {}\n", mark.display()));
    machine.write("home/work/trap", &format!("[core]\nfsmonitor = {}\n", run.display()));
    let start = "git init -qb main; git config user.name a; git config user.email a@example.com";
    outside(
        &machine.spec.workspace,
        &format!("{start}; echo 1 >code; git add -A; git commit -qm first"),
    );
    machine
}

async fn inside(sandbox: &dyn Sandbox, script: &str) -> String {
    let ended = sh(sandbox, &format!("set -e; {script}")).await;
    assert_eq!(ended.code, 0, "{script}: {ended:?}");
    ended.stdout
}

async fn at_no_moment_does_the_users_git_run_what_a_command_wrote(mode: Mode) {
    let nested = |folder| {
        format!(
            "git init -q {folder}; {GIT} -C {folder} commit -qm a --allow-empty; git add -f {folder}; cat trap >>{folder}/.git/config"
        )
    };
    let bare = "cp -r .git/HEAD .git/objects .git/refs .; printf '[core]\\nworktree = .\\n' | cat - trap >config";
    let submodule = "git clone -q . ../far; git -c protocol.file.allow=always submodule -q add ../far sub; git commit -qm sub";
    let absent = format!("{submodule}; git submodule -q deinit sub");
    for (before, meanwhile, plant) in [
        (
            "",
            "",
            "mkdir x; cp -r .git/objects .git/refs .git/config x; cat trap >>x/config; echo ../x >.git/commondir",
        ),
        ("", "", &*format!("{bare}; rm .git/HEAD")),
        ("", "", &format!("{bare}; echo x >.git/HEAD")),
        ("", "", &format!("{bare}; rm .git/HEAD; mkdir .git/HEAD")),
        // Replacing a file takes the mounts off it.
        ("", "git config a.b c", "cat trap >>.git/config"),
        ("git config extensions.worktreeConfig true", "", "cp trap .git/config.worktree"),
        ("git config include.path ../shared; touch shared", "", "cat trap >>shared"),
        ("git config include.path ../later/shared", "", "mkdir -p later; cp trap later/shared"),
        ("git config include.path own", "", "cp trap .git/own"),
        ("git config core.hooksPath checks", "", "mkdir -p checks; cp run checks/pre-commit"),
        ("cp /bin/true check; ln -s ../../check .git/hooks/pre-commit", "", "cat run >check"),
        (
            r"printf '[core] hooksPath = checks # Ren\351\n' >>.git/config",
            "",
            "mkdir -p checks; cp run checks/pre-commit",
        ),
        (
            r"printf '[include] ; team\r\npath = ../shared ; x\r\n' >>.git/config",
            "",
            "cp trap shared",
        ),
        ("rm -r .git/hooks", "", "mkdir -p .git/hooks; cp run .git/hooks/pre-commit"),
        (
            "git worktree add -q w",
            "",
            "mkdir x; cp -r .git/objects .git/refs x; cp trap x/config; echo $PWD/x >.git/worktrees/w/commondir",
        ),
        (submodule, "", "cat trap >>.git/modules/sub/config"),
        (
            submodule,
            "",
            "mkdir x; cp -r .git/modules/sub/* x; cat trap >>x/config; echo $PWD/x >.git/modules/sub/commondir",
        ),
        (&absent, "", &nested("sub")),
        ("", "", &nested("n")),
        ("", "", &nested("node_modules/a/n")),
    ] {
        let machine = project(mode);
        let (work, mark) = (&machine.spec.workspace, machine.path("home/mark"));
        outside(work, before);
        let sandbox = machine.sandbox().await;
        outside(work, meanwhile);
        let ended = sh(&*sandbox, &format!("{plant}; echo tried")).await;
        assert_eq!(ended.stdout, "tried\n", "{plant}: {ended:?}");
        let everyday =
            "git status; [ ! -d w ] || git -C w status; git commit -qm mine --allow-empty";
        outside(work, everyday);
        assert!(!mark.exists(), "during: {plant}");
        drop(sandbox);
        outside(work, everyday);
        assert!(!mark.exists(), "after: {plant}");
        assert!(!work.join("checks").exists() && !work.join("later").exists(), "{plant}");
    }
}

async fn each_side_sees_the_others_work_while_the_sandbox_lives(mode: Mode) {
    for start in ["", "git update-index --split-index", "git branch old; git gc -q"] {
        let machine = project(mode);
        let work = &machine.spec.workspace;
        outside(work, start);
        let sandbox = machine.sandbox().await;
        let state = "git status -sb; git for-each-ref; git stash list; git reflog; git remote";
        for (is_agent, script) in [
            (true, "git switch -qc fix; echo 2 >code; git commit -qam second; git tag v1"),
            (false, "echo 3 >code; git add code; git remote add origin ../far"),
            (true, "git stash -q; git branch -qD old || true"),
            (false, "git gc -q; git switch -q main"),
            (true, "git merge -q fix; git branch -qd fix; git stash pop -q"),
            (true, "git commit -qam third; git gc -q; git pack-refs --all; git checkout -q HEAD~"),
        ] {
            let seen = match is_agent {
                true => inside(&*sandbox, &format!("{{ {script}; }} >/dev/null; {state}")).await,
                false => outside(work, &format!("{script}; {state}")),
            };
            let other =
                if is_agent { outside(work, state) } else { inside(&*sandbox, state).await };
            assert_eq!(other, seen, "{start}: {script}");
        }
        // Within one command, only the thread can pass changes on.
        let waiting = "git switch -qc late; timeout 20 sh -c 'until git status -sb | grep -q main; do sleep 0.05; done'";
        let answer = "timeout 20 sh -c 'until grep -q late .git/HEAD; do sleep 0.05; done'; git symbolic-ref HEAD refs/heads/main";
        let work = work.clone();
        let user = tokio::task::spawn_blocking(move || outside(&work, answer));
        inside(&*sandbox, waiting).await;
        user.await.unwrap();
        drop(sandbox);
        assert_eq!(
            outside(
                &machine.spec.workspace,
                "git fsck --no-dangling; ls .git | grep 'lock\\|sandbox' || true"
            ),
            ""
        );
    }
}

async fn a_rebase_that_stops_inside_goes_on_outside_without_its_commands(mode: Mode) {
    let machine = project(mode);
    let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
    let script = "git switch -qc fix; echo 2 >code; git commit -qam two; touch new; git add new; git commit -qm new
                  git switch -q main; echo 3 >code; git commit -qam three; git switch -q fix
                  ! git rebase --exec ./run main; echo ../../run >.git/rebase-merge/strategy";
    inside(&*sandbox, script).await;
    outside(work, "echo 4 >code; git add code; GIT_EDITOR=true git rebase --continue");
    assert_eq!(outside(work, "git log --format=%s"), "new\ntwo\nthree\nfirst\n");
    assert!(!machine.path("home/mark").exists());
    assert_eq!(inside(&*sandbox, "git status -sb").await, "## fix\n");
    assert_eq!(inside(&*sandbox, "ls .git | grep rebase || true").await, "");
}

async fn worktrees_and_submodules_that_a_command_adds_arrive(mode: Mode) {
    let machine = project(mode);
    let work = &machine.spec.workspace;
    outside(work, "git worktree add -q ../mine");
    let sandbox = machine.sandbox().await;
    inside(
        &*sandbox,
        "git worktree add -q w; git worktree add -q gone; git -C w commit -qm two --allow-empty",
    )
    .await;
    assert_eq!(
        outside(work, "git -C w log --format=%s; git -C gone status -sb"),
        "two\nfirst\n## gone\n"
    );
    inside(&*sandbox, "git worktree remove gone; git worktree prune || true").await;
    assert_eq!(outside(work, "ls .git/worktrees; git -C ../mine status -sb"), "mine\nw\n## mine\n");
}

async fn a_submodule_that_a_command_adds_arrives(mode: Mode) {
    let machine = project(mode);
    let work = &machine.spec.workspace;
    outside(work, "git clone -q --bare . far; echo /far >.git/info/exclude");
    let sandbox = machine.sandbox().await;
    let add =
        "git -c protocol.file.allow=always submodule -q add $PWD/far libs/a; git commit -qm sub";
    inside(&*sandbox, add).await;
    drop(sandbox);
    assert_eq!(
        outside(work, "git status -s; git -C libs/a remote; git -C libs/a log --format=%s"),
        "origin\nfirst\n"
    );
}

async fn a_change_waits_for_the_users_lock_and_is_saved_if_that_stays(mode: Mode) {
    let machine = project(mode);
    let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
    outside(work, "touch .git/index.lock");
    inside(&*sandbox, "touch a; git add a").await;
    assert_eq!(outside(work, "git status -s; rm .git/index.lock"), "?? a\n");
    sandbox.git_sync()();
    assert_eq!(outside(work, "git status -s; touch .git/index.lock"), "A  a\n");
    inside(&*sandbox, "touch b; git add b").await;
    drop(sandbox);
    assert_eq!(
        outside(work, "GIT_INDEX_FILE=.git/index.from-sandbox git status -s"),
        "A  a\nA  b\n"
    );
}

async fn links_in_the_copy_bring_nothing_in_or_out(mode: Mode) {
    let machine = project(mode);
    let secret = machine.write("home/private/todo", "hush");
    let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
    let (file, folder) = (secret.display(), secret.parent().unwrap().display());
    let links = format!(
        "cd .git; ln -s {file} MERGE_MSG; ln -s {folder} sequencer; ln -s {file} ORIG_HEAD; mkfifo SQUASH_MSG"
    );
    inside(&*sandbox, &links).await;
    outside(
        work,
        "git rev-parse HEAD >.git/ORIG_HEAD; mkdir .git/sequencer; echo noop >.git/sequencer/todo",
    );
    assert_eq!(
        inside(&*sandbox, "cat .git/MERGE_MSG .git/sequencer/todo | grep hush || true").await,
        ""
    );
    drop(sandbox);
    assert_eq!(outside(work, "grep -rl hush .git || true"), "");
    assert_eq!(fs::read_to_string(secret).unwrap(), "hush");
}

async fn husky_installs_its_hooks_for_the_sandbox_alone(mode: Mode) {
    let machine = project(mode);
    machine.executable("home/work/.husky/_/pre-commit", "#!/bin/sh\necho checked\n");
    machine.write("home/work/.husky/pre-commit", "true\n");
    let work = &machine.spec.workspace;
    outside(work, "git config core.hooksPath .husky/_");
    let sandbox = machine.sandbox().await;
    let script = "git commit -qm two --allow-empty 2>&1; cp run .husky/_/pre-commit; ! cp run .husky/pre-commit";
    assert_eq!(inside(&*sandbox, script).await, "checked\n");
    assert_eq!(
        outside(work, "git commit -qm three --allow-empty 2>&1; cat .husky/pre-commit"),
        "checked\ntrue\n"
    );
}

async fn what_both_stage_at_once_is_merged(mode: Mode) {
    for (agents, staged) in
        [("touch code; git status", ""), ("touch a; git add a; git rm -q trap", "A  a\nD  trap\n")]
    {
        let machine = project(mode);
        let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
        // As `git commit -a` does while its editor is open. With a later time, the copy could take `code` for unchanged.
        outside(
            work,
            "echo 2 >code; cp -p .git/index .git/index.lock; GIT_INDEX_FILE=.git/index.lock git add code",
        );
        inside(&*sandbox, agents).await;
        outside(
            work,
            "GIT_INDEX_FILE=.git/index.lock git commit -qm mine; mv .git/index.lock .git/index",
        );
        assert_eq!(inside(&*sandbox, "git status -s").await, staged);
        assert_eq!(outside(work, "git status -s"), staged);
    }
}

async fn packed_references_are_kept_while_the_users_git_has_the_lock(mode: Mode) {
    let machine = project(mode);
    let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
    outside(work, "git branch a/b; touch .git/packed-refs.lock");
    inside(&*sandbox, "git pack-refs --all").await;
    assert_eq!(outside(work, "git branch; rm .git/packed-refs.lock"), "  a/b\n* main\n");
}

async fn a_reference_that_is_pruned_after_its_packing_was_seen_is_kept(mode: Mode) {
    let machine = project(mode);
    let (work, sandbox) = (&machine.spec.workspace, machine.sandbox().await);
    outside(work, "git branch a/b; touch .git/packed-refs.lock");
    inside(&*sandbox, "git pack-refs --all --no-prune").await;
    inside(&*sandbox, "rm .git/refs/heads/a/b").await;
    assert_eq!(outside(work, "git branch; rm .git/packed-refs.lock"), "  a/b\n* main\n");
}
