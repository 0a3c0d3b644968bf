//! Checkpoints on real folders.

#![allow(clippy::unwrap_used, reason = "a test that breaks should fail")]

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_model::ChangeKind;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{
    Author, Checkpoints, Coverage, Depth, Plan, Restored, RunLock, Selection, Step, StepKind,
};

const AGENT: Author<'_> = Author::Agent { session: "s", label: "a call" };

/// Each path's mode with its type, and its bytes or its link's text.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

struct Site {
    top: TempDir,
    checkpoints: Checkpoints,
    lock: RunLock,
}

fn coverage() -> Coverage {
    Coverage {
        max_file_bytes: 1000,
        max_ignored_file_bytes: 100,
        max_bytes: u64::MAX,
        hidden: [".env".into()].into(),
        ..Coverage::default()
    }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

impl Site {
    fn new(files: &[(&str, &str)]) -> Self {
        let top = tempfile::tempdir().unwrap();
        ["work", "data", "outside"]
            .iter()
            .for_each(|it| fs::create_dir(top.path().join(it)).unwrap());
        files.iter().for_each(|(path, text)| write(&top.path().join("work").join(path), text));
        Self::start(top)
    }

    fn start(top: TempDir) -> Self {
        let mut checkpoints =
            Checkpoints::open(&top.path().join("data"), &top.path().join("work")).unwrap();
        Self { lock: checkpoints.begin_run("s", coverage()).unwrap(), checkpoints, top }
    }

    /// As after a kill.
    fn restart(self) -> Self {
        let Self { top, checkpoints, lock } = self;
        drop((checkpoints, lock));
        Self::start(top)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.top.path().join("work").join(path)
    }

    fn tree(&self) -> Tree {
        let entries = WalkDir::new(self.path("")).min_depth(1).into_iter().map(Result::unwrap);
        let read = |path: &Path| match fs::read_link(path) {
            Ok(text) => text.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(path).unwrap_or_default(),
        };
        entries
            .map(|it| {
                (
                    it.path().strip_prefix(self.path("")).unwrap().into(),
                    (it.metadata().unwrap().permissions().mode(), read(it.path())),
                )
            })
            .collect()
    }

    fn take(&mut self) -> Step {
        self.checkpoints.take(|| AGENT, Depth::Reported).unwrap().unwrap()
    }

    fn undo(&mut self, selection: &Selection, force: bool) -> Restored {
        let plan = Plan::new(&self.checkpoints.steps("s").unwrap(), selection);
        self.checkpoints.restore(&plan, force, ("s", StepKind::Undo, "undo")).unwrap()
    }

    /// Changes one path in whatever way fits what is there. It follows no link.
    fn edit(&self, (name, way): (usize, u8), text: &str) {
        const NAMES: [&str; 7] = ["a", "b", "a/a", "a/b", "b/a", "a/a/a", "c d\n"];
        let (path, other) = (self.path(NAMES[name]), self.path(NAMES[(name + 1) % NAMES.len()]));
        if [&path, &other].iter().any(|it| it.ancestors().skip(1).any(Path::is_symlink)) {
            return;
        }
        let remove = || _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        _ = fs::create_dir_all(path.parent().unwrap());
        match way {
            0 | 1 if !path.is_symlink() => _ = fs::write(&path, text),
            2 => _ = fs::rename(&path, other),
            3 if !path.is_symlink() => {
                _ = fs::set_permissions(
                    &path,
                    Permissions::from_mode(0o700 + text.len() as u32 % 8),
                )
            }
            4 => {
                remove();
                _ = symlink(self.top.path().join("outside"), &path);
            }
            5 => {
                remove();
                _ = fs::create_dir(&path);
            }
            _ => remove(),
        }
    }
}

fn only(number: u32) -> Selection {
    Selection { first: Some(number), last: Some(number), paths: Vec::new() }
}

#[derive(Clone, Debug)]
enum Move {
    Call(Vec<(usize, u8)>),
    RefusedCall(Vec<(usize, u8)>),
    KilledCall(Vec<(usize, u8)>),
    UserWrites(usize),
    UndoAndRedo { force: bool },
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let edits = || prop::collection::vec((0..7usize, 0..7u8), 1..5);
    let one = prop_oneof![
        3 => edits().prop_map(Move::Call),
        2 => edits().prop_map(Move::RefusedCall),
        1 => edits().prop_map(Move::KilledCall),
        1 => (0..7usize).prop_map(Move::UserWrites),
        1 => any::<bool>().prop_map(|force| Move::UndoAndRedo { force }),
    ];
    prop::collection::vec(one, 1..10)
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..Config::default() })]

    #[test]
    fn exact_bytes_come_back_and_none_of_the_users_are_lost(moves in moves()) {
        let mut site = Site::new(&[("a/a/a", "deep"), ("a/b", "one"), ("b", "two")]);
        let (first, mut is_edited) = (site.tree(), false);
        let users = |tree: &Tree| BTreeSet::from_iter(tree.values().map(|it| it.1.clone()).filter(|it| it.starts_with(b"user")));
        for (number, step) in moves.into_iter().enumerate() {
            let before = site.tree();
            let call = |site: &Site, edits: &[(usize, u8)]| {
                site.lock.set_at_work("s").unwrap();
                edits.iter().enumerate().for_each(|(at, edit)| site.edit(*edit, &format!("agent {number}{}", "!".repeat(at))));
            };
            match step {
                Move::Call(edits) => {
                    call(&site, &edits);
                    site.checkpoints.take(|| AGENT, Depth::Reported).unwrap();
                }
                Move::RefusedCall(edits) => {
                    call(&site, &edits);
                    site.checkpoints.take(|| AGENT, Depth::Reported).unwrap().map(|step| site.undo(&only(step.number), false));
                    prop_assert_eq!(site.tree(), before);
                }
                Move::KilledCall(edits) => {
                    call(&site, &edits);
                    site = site.restart();
                }
                Move::UserWrites(name) => {
                    site.edit((name, 0), &format!("user {number}"));
                    site.checkpoints.take(|| Author::User, Depth::Reported).unwrap();
                    is_edited = true;
                }
                Move::UndoAndRedo { force } => {
                    let undone = site.undo(&Selection::default(), force);
                    prop_assert!(force || users(&site.tree()).is_superset(&users(&before)));
                    undone.step.map(|step| site.undo(&only(step), false));
                    prop_assert_eq!(site.tree(), before);
                }
            }
            site.lock.set_idle().unwrap();
            prop_assert!(site.checkpoints.take(|| AGENT, Depth::Everything).unwrap().is_none(), "a change was missed");
        }
        let undone = site.undo(&Selection::default(), false);
        prop_assert!(is_edited || site.tree() == first && undone.conflicts.is_empty() && undone.failures.is_empty());
        prop_assert_eq!(fs::read_dir(site.top.path().join("outside")).unwrap().count(), 0);
    }
}

#[test]
fn each_kind_of_change_is_named() {
    let mut site = Site::new(&[
        ("changed", "1"),
        ("removed", "2"),
        ("old", "3"),
        ("script", "4"),
        ("same", "5"),
    ]);
    for (path, text) in
        [("changed", "6"), ("created", "7"), ("same", "5"), (".env", "8"), (".git/HEAD", "9")]
    {
        write(&site.path(path), text);
    }
    fs::remove_file(site.path("removed")).unwrap();
    fs::rename(site.path("old"), site.path("renamed")).unwrap();
    fs::set_permissions(site.path("script"), Permissions::from_mode(0o755)).unwrap();
    symlink("/etc/passwd", site.path("linked")).unwrap();
    let step = site.take();
    let kinds: Vec<_> = site
        .checkpoints
        .describe(&step.changes)
        .unwrap()
        .into_iter()
        .map(|(file, _)| file.kind)
        .collect();
    use ChangeKind::*;
    assert_eq!(kinds, [Changed, Created, Linked, Removed, Renamed, MadeExecutable]);
}

#[test]
fn builds_and_large_files_are_left_out_and_a_covered_folder_stays_covered() {
    let (small, medium, large) = ("x".repeat(50), "x".repeat(500), "x".repeat(5000));
    let mut site = Site::new(&[
        (".gitignore", "/dist\n*.db"),
        ("dist/a", ""),
        ("build/a", ""),
        ("web/node_modules/a", ""),
        ("dev.db", &small),
        ("big.db", &medium),
        ("data", &medium),
        ("huge", &large),
    ]);
    assert_eq!(
        site.checkpoints.left_out(1000),
        ["big.db", "dist", "huge", "web/node_modules"].map(PathBuf::from)
    );
    write(&site.path(".gitignore"), "build");
    ["build/a", "dev.db", "huge", "web/node_modules/a"]
        .iter()
        .for_each(|it| write(&site.path(it), "new"));
    assert_eq!(
        Vec::from_iter(site.take().changes.iter().map(|it| it.path().to_owned())),
        [".gitignore", "build/a", "dev.db", "huge"].map(PathBuf::from)
    );
    assert_eq!(site.undo(&Selection::default(), false).failures[0].0, Path::new("huge"));
    assert_eq!(fs::read_to_string(site.path("dev.db")).unwrap(), small);
}

#[test]
fn a_large_file_that_is_removed_is_no_longer_listed_as_left_out() {
    let large = "x".repeat(5000);
    let mut site = Site::new(&[("huge", &large), ("data/huge", &large), ("kept", &large)]);
    fs::remove_file(site.path("huge")).unwrap();
    fs::remove_dir_all(site.path("data")).unwrap();
    site.take();
    assert_eq!(site.checkpoints.left_out(1000), [Path::new("kept")]);
}

#[test]
fn a_write_through_a_hard_link_is_found_by_a_full_look() {
    let mut site = Site::new(&[("kept", "old")]);
    fs::hard_link(site.path("kept"), site.top.path().join("outside/link")).unwrap();
    write(&site.top.path().join("outside/link"), "new");
    assert!(site.checkpoints.take(|| AGENT, Depth::Everything).unwrap().is_some());
    site.undo(&Selection::default(), false);
    assert_eq!(fs::read_to_string(site.path("kept")).unwrap(), "old");
}

#[test]
fn an_edit_between_two_calls_is_a_conflict() {
    let mut site = Site::new(&[("a", "first")]);
    for (text, author) in
        [("agent", AGENT), ("agent, user", Author::User), ("agent, user, agent", AGENT)]
    {
        write(&site.path("a"), text);
        site.checkpoints.take(|| author, Depth::Reported).unwrap();
    }
    assert_eq!(site.undo(&Selection::default(), false).conflicts, [Path::new("a")]);
    site.undo(&only(2), false);
    assert_eq!(fs::read_to_string(site.path("a")).unwrap(), "agent, user");
}

#[test]
fn old_sessions_and_their_content_are_pruned_but_never_the_latest() {
    let mut site = Site::new(&[]);
    for session in ["one", "two", "three"] {
        (0..100).for_each(|it| write(&site.path(&it.to_string()), &format!("{session}{it:>900}")));
        site.checkpoints.take(|| Author::Agent { session, label: "" }, Depth::Reported).unwrap();
    }
    site.lock.remove();
    let bytes = site.checkpoints.database.bytes().unwrap();
    site.checkpoints.prune(Duration::MAX, 1).unwrap();
    assert!(
        site.checkpoints.sessions().unwrap() == ["three"]
            && site.checkpoints.database.bytes().unwrap() < bytes
    );
    let plan = Plan::new(&site.checkpoints.steps("three").unwrap(), &Selection::default());
    site.checkpoints.restore(&plan, false, ("three", StepKind::Undo, "")).unwrap();
    assert!(fs::read_to_string(site.path("7")).unwrap().starts_with("two"));
}

#[test]
fn a_folder_of_data_leaves_room_for_the_source_and_is_named_as_one() {
    let mut site = Site::new(&[("src/main.rs", "fn main() {}")]);
    (0..9).for_each(|number| {
        write(&site.path(&format!("data/{number}")), &number.to_string().repeat(200_000))
    });
    let limit = 1_000_000;
    let coverage = Coverage {
        max_file_bytes: limit,
        max_ignored_file_bytes: limit,
        max_bytes: limit,
        ..coverage()
    };
    site.checkpoints.begin_run("s", coverage).unwrap();
    assert_eq!(site.checkpoints.left_out(100).len(), 7);
    assert_eq!(site.checkpoints.left_out(5), [Path::new("data")]);
}
