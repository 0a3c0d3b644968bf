//! Works out what taking some steps back would do.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use crate::state::{Change, Key, State, Step, folders_above};

/// Which of a session's changes are meant. With nothing set, all are.
#[derive(Default)]
pub struct Selection {
    /// The number of the first step.
    pub first: Option<u32>,
    /// The number of the last step.
    pub last: Option<u32>,
    /// Files and folders, relative to the workspace.
    pub paths: Vec<PathBuf>,
}

/// The net effect of some steps on each path.
pub struct Plan {
    pub(crate) targets: BTreeMap<Key, Target>,
}

pub(crate) struct Target {
    /// From before the first step to after the last.
    pub change: Change,
    /// Every state that the steps left it in. Replacing one of those loses nothing of the user's.
    pub states: Vec<Option<State>>,
    /// Whether someone else changed it between two of the steps.
    pub was_edited: bool,
}

impl Plan {
    /// `steps` are in order.
    pub fn new(steps: &[Step], Selection { first, last, paths }: &Selection) -> Self {
        let numbers = first.unwrap_or(0)..=last.unwrap_or(u32::MAX);
        let mut targets: BTreeMap<Key, Target> = BTreeMap::new();
        for change in steps
            .iter()
            .filter(|step| numbers.contains(&step.number))
            .flat_map(|step| &step.changes)
        {
            let new = || Target {
                change: change.clone(),
                states: vec![change.before],
                was_edited: false,
            };
            let target = targets.entry(change.key.clone()).or_insert_with(new);
            target.was_edited |= !target.has_had(change.before.as_ref());
            target.change.after = change.after;
            target.states.push(change.after);
        }
        targets.retain(|_, target| target.change.is_real());
        let chosen: BTreeSet<&[u8]> = paths.iter().map(|it| it.as_os_str().as_bytes()).collect();
        if !chosen.is_empty() && !chosen.contains(&b""[..]) {
            // A chosen file needs the folders above it as they were.
            let above: BTreeSet<&[u8]> = chosen.iter().flat_map(|key| folders_above(key)).collect();
            targets.retain(|key, _| {
                above.contains(&key[..])
                    || folders_above(key).chain([&key[..]]).any(|it| chosen.contains(it))
            });
        }
        Self { targets }
    }

    /// What the steps did, in the order of the paths.
    pub fn changes(&self) -> Vec<Change> {
        self.targets.values().map(|target| target.change.clone()).collect()
    }
}

impl Target {
    pub fn has_had(&self, state: Option<&State>) -> bool {
        self.states.iter().any(|it| State::same(it.as_ref(), state))
    }
}
