//! What a session has changed in a workspace, and undoing it.

use std::path::{Component, Path, PathBuf};

use checkrein_config::CommandError;
use checkrein_model::ChangedFile;
use checkrein_workspace::{
    Change, Checkpoints, Error, MovedBranch, Plan, Restored, Selection, Step, StepKind,
};
use serde::Serialize;

use crate::Project;

/// A larger file is compared as a whole.
const MAX_DIFFED_BYTES: u64 = 8 << 20;

/// The net effect of some of a session's steps.
#[derive(Debug, Serialize)]
pub struct ChangedFiles {
    /// In the order of their paths.
    pub files: Vec<ChangedFile>,
    /// The branches that the whole session has moved.
    pub branches: Vec<MovedBranch>,
}

impl ChangedFiles {
    pub(super) fn of(
        checkpoints: &Checkpoints,
        session: &str,
        selection: &Selection,
        with_diffs: bool,
    ) -> Result<Self, Error> {
        let changes = Plan::new(&checkpoints.steps(session)?, selection).changes();
        Ok(Self {
            files: describe(checkpoints, &changes, with_diffs)?,
            branches: checkpoints.moved_branches(session)?,
        })
    }
}

fn describe(
    checkpoints: &Checkpoints,
    changes: &[Change],
    with_diffs: bool,
) -> Result<Vec<ChangedFile>, Error> {
    let described = checkpoints.describe(changes)?.into_iter().map(|(mut file, changes)| {
        if with_diffs {
            checkpoints.add_texts(&mut file, &changes, MAX_DIFFED_BYTES)?;
            (file.diff, file.before, file.after) = (file.whole_diff(), None, None);
        }
        Ok(file)
    });
    described.collect()
}

/// One session's checkpoints.
pub struct History {
    checkpoints: Checkpoints,
    /// The folder that it worked in.
    pub workspace: PathBuf,
    /// Its id.
    pub session: String,
    /// Its steps, oldest first.
    pub steps: Vec<Step>,
}

impl History {
    /// The latest session in `folder`, or in the nearest folder above it that has had one.
    pub fn open(data_dir: Option<PathBuf>, folder: &Path) -> Result<Self, CommandError> {
        let root = checkrein_store::data_folder::folder(data_dir)?;
        let none = || {
            CommandError::usage(format!(
                "no run has had write access to {}. Name the workspace with --dir, or the data folder with --data-dir.",
                folder.display()
            ))
        };
        let mut places = folder.ancestors().map(|it| (it, Project::checkpoints_in(&root, it)));
        let (workspace, place) =
            places.find(|(_, place)| Checkpoints::exist_in(place)).ok_or_else(none)?;
        let checkpoints = Checkpoints::open(&place, workspace)?;
        let session = checkpoints.sessions()?.into_iter().next().ok_or_else(none)?;
        Ok(Self {
            steps: checkpoints.steps(&session)?,
            checkpoints,
            workspace: workspace.into(),
            session,
        })
    }

    /// Reads a command line's words, which are perhaps a session and then paths from `folder`, and the numbers of its
    /// first and last step.
    pub fn select(
        &mut self,
        folder: &Path,
        words: &[PathBuf],
        (first, last): (Option<u32>, Option<u32>),
    ) -> Result<Selection, CommandError> {
        let start = words.first().filter(|it| !folder.join(it).exists()).and_then(|it| it.to_str());
        let names_session = start.map_or(Ok(false), |start| self.choose(start))?;
        if let Some(number) =
            first.filter(|number| self.steps.iter().all(|it| it.number != *number))
        {
            return Err(CommandError::usage(format!(
                "the session has no call {number}. `checkrein diff --list` gives the numbers."
            )));
        }
        let is_known = |path: &PathBuf| {
            self.workspace.join(path).exists()
                || self
                    .steps
                    .iter()
                    .flat_map(|it| &it.changes)
                    .any(|it| it.path().starts_with(path))
        };
        let paths = words.iter().skip(names_session.into()).map(|word| {
            let path = without_dots(&folder.join(word))
                .strip_prefix(&self.workspace)
                .map(PathBuf::from)
                .ok();
            path.filter(is_known).ok_or_else(|| {
                CommandError::usage(format!(
                    "{} is neither a session nor a path of {}. Check its spelling.",
                    word.display(),
                    self.workspace.display()
                ))
            })
        });
        Ok(Selection { first, last, paths: paths.collect::<Result<_, _>>()? })
    }

    /// Turns to the session whose id starts so, and says whether there is one.
    fn choose(&mut self, start: &str) -> Result<bool, CommandError> {
        let mut found = self.checkpoints.sessions()?;
        found.retain(|id| !start.is_empty() && id.starts_with(start));
        if found.len() > 1 {
            return Err(CommandError::usage(format!(
                "{} sessions start with `{start}`. Give more of the id.",
                found.len()
            )));
        }
        let Some(session) = found.pop() else { return Ok(false) };
        (self.steps, self.session) = (self.checkpoints.steps(&session)?, session);
        Ok(true)
    }

    /// The latest other session here whose changes still stand.
    pub fn earlier_with_changes(&self) -> Result<Option<String>, CommandError> {
        for session in self.checkpoints.sessions()?.into_iter().filter(|it| *it != self.session) {
            if !Plan::new(&self.checkpoints.steps(&session)?, &Selection::default())
                .changes()
                .is_empty()
            {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    /// The branches that it has moved.
    pub fn branches(&self) -> Result<Vec<MovedBranch>, CommandError> {
        Ok(self.checkpoints.moved_branches(&self.session)?)
    }

    /// The chosen changes, each with its whole diff.
    pub fn changes(&self, selection: &Selection) -> Result<ChangedFiles, CommandError> {
        Ok(ChangedFiles::of(&self.checkpoints, &self.session, selection, true)?)
    }

    /// What [`Self::undo`] would do now, with its changes in words. With `force`, files that were edited since are replaced too.
    pub fn preview(
        &mut self,
        selection: &Selection,
        force: bool,
    ) -> Result<(Restored, Vec<ChangedFile>), CommandError> {
        let restored = self.checkpoints.preview(&Plan::new(&self.steps, selection), force)?;
        let files = describe(&self.checkpoints, &restored.changes, false)?;
        Ok((restored, files))
    }

    /// Takes the chosen changes back, as a new step.
    pub fn undo(&mut self, selection: &Selection, force: bool) -> Result<Restored, CommandError> {
        Ok(self.checkpoints.restore(
            &Plan::new(&self.steps, selection),
            force,
            (&self.session, StepKind::Undo, "undo"),
        )?)
    }
}

/// The path may be gone, so the disk cannot be asked.
fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut all, part| {
        if part == Component::ParentDir {
            _ = all.pop()
        } else {
            all.push(part)
        }
        all
    })
}
