//! The processes that an agent's calls have left running, and whether they have run.
//!
//! Each helper has its sandbox's home as its last argument. So `/proc` shows a sandbox's processes whoever started
//! them, a container engine included.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// The processes of the sandbox with one home.
pub struct Jobs {
    home: PathBuf,
    helpers: Vec<u32>,
    /// The agent itself, and what it has started between calls.
    own: BTreeSet<u32>,
    /// The others, each with how much it had run at the last look, if the kernel says.
    jobs: BTreeMap<u32, Option<u64>>,
    /// Whether a call has started processes that this machine does not show.
    has_unseen: bool,
}

impl Jobs {
    /// None are known yet.
    pub fn new(home: &Path) -> Self {
        let (helpers, own, jobs) = Default::default();
        Self { home: home.into(), helpers, own, jobs, has_unseen: false }
    }

    /// Whether the last look found any.
    pub fn exist(&self) -> bool {
        !self.jobs.is_empty()
    }

    /// Whether a job may have run since the last look. It costs nothing while there is none.
    pub fn have_run(&self) -> bool {
        self.differ_from(running_done)
    }

    fn differ_from(&self, done: impl Fn(u32) -> Option<u64>) -> bool {
        self.has_unseen || self.jobs.iter().any(|(id, last)| last.is_none() || done(*id) != *last)
    }

    /// Looks at every process, and says whether a job has run since the last look. Processes that are new are jobs if
    /// one has, or if a call has been running programs.
    pub fn look(&mut self, after_programs: bool) -> bool {
        // Each is measured before its children are listed, so that a child which is missed shows as its parent's work.
        let measured: BTreeMap<_, _> =
            self.jobs.keys().map(|id| (*id, running_done(*id))).collect();
        let have_run = self.differ_from(|id| measured[&id]);
        if !self.helpers.iter().any(|id| self.is_helper(*id)) {
            self.helpers = numbered("/proc").filter(|id| self.is_helper(*id)).collect();
        }

        let (mut waiting, mut own, mut jobs) =
            (self.helpers.clone(), BTreeSet::new(), BTreeMap::new());
        while let Some(id) = waiting.pop() {
            let is_first = match measured.get(&id) {
                Some(done) => jobs.insert(id, *done).is_none(),
                None if self.own.contains(&id)
                    || self.helpers.contains(&id)
                    || !(after_programs || have_run) =>
                {
                    own.insert(id)
                }
                None => jobs.insert(id, running_done(id)).is_none(),
            };
            waiting.extend(is_first.then(|| children(id)).into_iter().flatten());
        }
        // One that has ended since it was measured stays, so that the next look counts its last work.
        jobs.extend(
            measured
                .into_iter()
                .filter(|(id, done)| done.is_some() && !jobs.contains_key(id))
                .collect::<Vec<_>>(),
        );
        // The agent itself is a helper's child, so finding none means that this machine does not show them.
        self.has_unseen =
            own.len() + jobs.len() <= self.helpers.len() && (self.has_unseen || after_programs);
        (self.own, self.jobs) = (own, jobs);
        have_run
    }

    fn is_helper(&self, id: u32) -> bool {
        let ending =
            [b"\0", crate::HELPER_ARG.as_bytes(), b"\0", self.home.as_os_str().as_bytes(), b"\0"]
                .concat();
        !self.jobs.contains_key(&id)
            && fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|line| line.ends_with(&ending))
    }
}

fn numbered(folder: &str) -> impl Iterator<Item = u32> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|it| it.file_name().to_str()?.parse().ok())
}

/// The numbers in one file of each of a process's threads.
fn of_threads(id: u32, file: &str) -> Vec<u64> {
    let texts = numbered(&format!("/proc/{id}/task"))
        .filter_map(|thread| fs::read_to_string(format!("/proc/{id}/task/{thread}/{file}")).ok());
    texts
        .flat_map(|text| {
            Vec::from_iter(text.split_whitespace().filter_map(|it| it.parse::<u64>().ok()))
        })
        .collect()
}

fn children(id: u32) -> Vec<u32> {
    of_threads(id, "children").into_iter().filter_map(|it| it.try_into().ok()).collect()
}

/// A number that changes whenever one of a process's threads is given a processor.
fn running_done(id: u32) -> Option<u64> {
    Some(of_threads(id, "schedstat").into_iter().fold(0, u64::wrapping_add)).filter(|sum| *sum > 0)
}
