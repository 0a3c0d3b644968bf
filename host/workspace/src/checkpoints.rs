//! One workspace's checkpoints.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use checkrein_model::Timestamp;
use checkrein_sandbox::FolderWatcher;

use crate::coverage::Coverage;
use crate::database::{self, Database};
use crate::error::Result;
use crate::root::Root;
use crate::run_lock::RunLock;
use crate::scan::{Scan, Watches};
use crate::state::{Change, Key, State, Step, StepKind, child, folders_above, path_of};

const COVERAGE: &str = "coverage";
const PRUNED: &str = "pruned";
const PRUNE_INTERVAL: Duration = Duration::from_secs(86_400);

/// Whose changes a checkpoint finds.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    /// They are saved, and are no step.
    User,
    /// They become a step of the session, with this label.
    Agent {
        /// The session's id.
        session: &'a str,
        /// What the agent was doing.
        label: &'a str,
    },
}

/// How hard a checkpoint looks.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Where the kernel has reported a change.
    Reported,
    /// At every file. That also finds a write through a hard link elsewhere, or through mapped memory.
    Everything,
}

/// The checkpoints of one workspace. Several processes can have them open.
pub struct Checkpoints {
    folder: PathBuf,
    pub(crate) root: Root,
    pub(crate) database: Database,
    coverage: Coverage,
    /// The workspace as this process last saw it.
    known: BTreeMap<Key, State>,
    watches: Option<Watches>,
    /// The paths that have been reported since, and not yet recorded.
    reported: BTreeSet<Key>,
    left_out: BTreeSet<Key>,
}

impl Checkpoints {
    /// Whether a folder holds any.
    pub fn exist_in(folder: &Path) -> bool {
        folder.join(database::FILE).is_file()
    }

    /// Opens those in `folder`, which only their owner may read. What killed runs left becomes steps of theirs.
    pub fn open(folder: &Path, workspace: &Path) -> Result<Self> {
        let database = Database::open(folder)?;
        let (coverage, known) = (database.note(COVERAGE)?.unwrap_or_default(), database.files()?);
        let (folder, root, (reported, left_out)) =
            (folder.into(), Root::open(workspace)?, Default::default());
        let mut checkpoints =
            Self { folder, root, database, coverage, known, watches: None, reported, left_out };
        for run in RunLock::survey(&checkpoints.folder).0 {
            if let Some(until) = run.at_work_until() {
                let session = run.session();
                let author =
                    Author::Agent { session: &session, label: "a call that was cut short" };
                checkpoints.record(&[Key::new()], || author, until)?;
            }
            run.remove();
        }
        Ok(checkpoints)
    }

    /// Removes sessions that are older than `age`, or that make the whole larger than `max_bytes`.
    pub fn prune(&mut self, age: Duration, max_bytes: u64) -> Result<()> {
        let (now, last) = (Timestamp::now(), self.database.note::<(Timestamp, u64)>(PRUNED)?);
        let bytes = self.database.bytes()?;
        let is_due = last.is_none_or(|(at, left)| {
            at < now - PRUNE_INTERVAL || bytes > max_bytes && bytes > left
        });
        if is_due && RunLock::survey(&self.folder).1.is_empty() {
            self.database.prune(now.checked_sub(age).unwrap_or(Timestamp::MIN), max_bytes)?;
            self.database.set_note(PRUNED, &(now, self.database.bytes()?))?;
        }
        Ok(())
    }

    /// Takes the first checkpoint of a run, and watches the workspace from now on.
    pub fn begin_run(&mut self, session: &str, coverage: Coverage) -> Result<RunLock> {
        let lock = RunLock::create(&self.folder)?;
        self.watches = FolderWatcher::new()
            .ok()
            .map(|watcher| Watches { watcher, folders: Default::default() });
        if self.coverage != coverage {
            // Files that were too large, and folders that were covered, are looked at afresh.
            let writing = self.database.write()?;
            self.known.keys().try_for_each(|key| self.database.set_file(key, None))?;
            self.database.set_note(COVERAGE, &coverage)?;
            writing.commit()?;
            (self.coverage, self.known) = (coverage, BTreeMap::new());
        }
        self.take(|| Author::User, Depth::Everything)?;
        self.database.use_session(session)?;
        lock.set_at_work(session)?;
        Ok(lock.set_idle().map(|()| lock)?)
    }

    /// Whether anything may have changed. It costs one system call if nothing has.
    pub fn may_have_changed(&mut self) -> bool {
        let reports =
            self.watches.as_ref().and_then(|it| Some((it.watcher.reports()?, &it.folders)));
        match reports {
            Some((reports, folders)) => {
                let named = reports
                    .into_iter()
                    .filter_map(|(id, name)| Some(child(folders.get(&id)?, &name)));
                self.reported.extend(named.filter(|key| !self.coverage.skips(key)));
            }
            None => _ = self.reported.insert(Key::new()),
        }
        !self.reported.is_empty()
    }

    /// Takes a checkpoint, and gives the agent's step if it changed anything. After an error, the next one finds the
    /// same changes.
    ///
    /// `author` is called once the files have been read, and only if any had to be. So it can account for a change that
    /// was made while they were.
    pub fn take<'a>(
        &mut self,
        author: impl FnOnce() -> Author<'a>,
        depth: Depth,
    ) -> Result<Option<Step>> {
        self.reported.extend((depth == Depth::Everything).then(Key::new));
        if !self.may_have_changed() {
            return Ok(None);
        }
        let is_outermost = |key: &&Key| {
            key.is_empty()
                || ![&b""[..]]
                    .into_iter()
                    .chain(folders_above(key))
                    .any(|it| self.reported.contains(it))
        };
        let keys: Vec<Key> = self.reported.iter().filter(is_outermost).cloned().collect();
        let step = self.record(&keys, author, i128::MAX)?;
        self.reported.clear();
        Ok(step)
    }

    /// The folders that are not covered, and the files that are too large, relative to the workspace. If there are more
    /// than `most`, the deepest are given by the folders that hold them.
    pub fn left_out(&self, most: usize) -> Vec<PathBuf> {
        let mut paths: BTreeSet<PathBuf> =
            self.left_out.iter().map(|key| path_of(key).into()).collect();
        while paths.len() > most.max(1) {
            let depth = paths.iter().map(|it| it.iter().count()).max().unwrap_or(1);
            paths = paths.iter().map(|it| it.iter().take(depth - 1).collect()).collect();
        }
        paths.into_iter().collect()
    }

    /// How much is stored, in bytes.
    pub fn bytes(&self) -> Result<u64> {
        self.database.bytes()
    }

    /// The ids of the sessions that have worked here, latest first.
    pub fn sessions(&self) -> Result<Vec<String>> {
        self.database.sessions()
    }

    /// A session's steps, oldest first.
    pub fn steps(&self, session: &str) -> Result<Vec<Step>> {
        self.database.steps_of(session)
    }

    /// The steps that runs which have gone did not get to judge, oldest first.
    pub fn abandoned_steps(&self, own_session: &str) -> Result<Vec<Step>> {
        let (live, mut steps) = (RunLock::survey(&self.folder).1, self.database.unjudged_steps()?);
        steps.retain(|step| step.session == own_session || !live.contains(&step.session));
        Ok(steps)
    }

    /// Notes that the policies have had their say on a step.
    pub fn set_judged(&self, step: &Step) -> Result<()> {
        self.database.set_judged(step)
    }

    pub(crate) fn scan(&mut self) -> Scan<'_> {
        let Self { root, coverage, database, known, watches, left_out, .. } = self;
        Scan { root, coverage, database, known, watches, left_out, found: Default::default() }
    }

    /// Stores the present state of these paths. What last changed after `until` is the user's, whoever the author is.
    fn record<'a>(
        &mut self,
        keys: &[Key],
        author: impl FnOnce() -> Author<'a>,
        until: i128,
    ) -> Result<Option<Step>> {
        let mut scan = self.scan();
        let (database, mut changes) = (scan.database, Vec::new());
        let writing = database.write()?;
        keys.iter().try_for_each(|key| scan.visit(key))?;
        let (mut updates, author) = (scan.found.updates, author());
        updates.sort_unstable_by(|a, b| a.0.key.cmp(&b.0.key));
        for (change, changed_at) in &updates {
            database.set_file(&change.key, change.after.as_ref())?;
            if matches!(author, Author::Agent { .. })
                && change.is_real()
                && changed_at.is_none_or(|at| at <= until)
            {
                changes.push(change.clone());
            }
        }
        let step = match author {
            Author::Agent { session, label } if !changes.is_empty() => {
                Some(database.add_step(session, StepKind::Agent, label, changes)?)
            }
            _ => None,
        };
        writing.commit()?;
        self.remember(updates.into_iter().map(|(change, _)| change));
        Ok(step)
    }

    /// Call it once the database has the same.
    pub(crate) fn remember(&mut self, changes: impl IntoIterator<Item = Change>) {
        for Change { key, after, .. } in changes {
            match after {
                Some(state) => self.known.insert(key, state),
                None => self.known.remove(&key),
            };
        }
    }
}
