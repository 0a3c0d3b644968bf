//! Puts the agent's changes to the policies, takes back what they refuse, and tells the model.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use checkrein_gateway::ReleasedCall;
use checkrein_model::{ChangeKind, ChangedFile, FileChange, Objection, RefusedFiles};
use checkrein_workspace::{Change, Plan, Restored, Selection, Step, StepKind};
use tokio::task::block_in_place;

use super::tracker::Tracker;
use crate::{Governor, RunError};

/// An event ends at this many files or bytes of text, which a policy can read well within its default time limit. The
/// rest make further events.
const MAX_EVENT_FILES: usize = 2000;
const MAX_EVENT_TEXT_BYTES: u64 = 2 << 20;
const MAX_TEXT_BYTES: u64 = 1 << 20;
/// How many paths of each kind the model is told by name.
const MAX_NAMED: usize = 20;

/// A file's change, and the one or two paths' changes that it stands for.
type Described<'c> = (ChangedFile, Vec<&'c Change>);

impl Tracker {
    /// Judges the steps that wait. After an error they still do.
    pub async fn judge(&mut self, governor: &dyn Governor) -> Result<(), RunError> {
        if !self.unjudged.0.is_empty() {
            let (steps, calls) = self.unjudged.clone();
            self.judge_steps(governor, &steps, &calls).await?;
            self.unjudged = Default::default();
        }
        Ok(())
    }

    pub async fn judge_abandoned(&mut self, governor: &dyn Governor) -> Result<(), RunError> {
        let steps = self.checkpoints.abandoned_steps(governor.session().as_str())?;
        for steps in steps.chunk_by(|a, b| a.session == b.session) {
            self.judge_steps(governor, steps, &[]).await?;
        }
        Ok(())
    }

    /// The steps are judged as one, so that a later change cannot shield an earlier one from being taken back.
    async fn judge_steps(
        &mut self,
        governor: &dyn Governor,
        steps: &[Step],
        calls: &[ReleasedCall],
    ) -> Result<(), RunError> {
        let changes = Plan::new(steps, &Selection::default()).changes();
        let mut files = block_in_place(|| self.describe(&changes, calls))?.into_iter().peekable();
        let (mut is_whole, call) = (true, calls.first().map(ReleasedCall::call));
        while files.peek().is_some() {
            let mut event = block_in_place(|| self.next_event(&mut files))?;
            is_whole &= files.peek().is_none();
            while !event.is_empty() {
                let change = FileChange::new(
                    event.iter().map(|(file, _)| file.clone()).collect(),
                    call.clone(),
                );
                let Err(RefusedFiles { objection, paths }) = governor.file_change(change).await?
                else {
                    break;
                };
                let named: HashSet<_> = paths.iter().collect();
                let is_of_all = !event.iter().any(|(file, _)| named.contains(&file.path));
                let refused =
                    event.extract_if(.., |(file, _)| is_of_all || named.contains(&file.path));
                let mut paths: Vec<PathBuf> =
                    refused.flat_map(|(_, changes)| changes).map(|it| it.path().into()).collect();
                if std::mem::take(&mut is_whole) && event.is_empty() {
                    // With no path chosen, empty folders are put back too.
                    paths.clear();
                }
                let restored = block_in_place(|| self.revert(steps, paths, &objection))?;
                governor.remind(&note_for_model(&restored, &objection)).await?;
            }
            self.accepted.extend(
                event
                    .iter()
                    .flat_map(|(_, changes)| changes)
                    .flat_map(|it| it.versions())
                    .flatten(),
            );
        }
        Ok(steps.iter().try_for_each(|step| self.checkpoints.set_judged(step))?)
    }

    /// Removals come first, so that they are counted together.
    fn describe<'c>(
        &mut self,
        changes: &'c [Change],
        calls: &[ReleasedCall],
    ) -> Result<Vec<Described<'c>>, RunError> {
        let git = self.git.as_mut().filter(|_| calls.iter().any(|it| it.runs_git));
        self.git_sync.iter().filter(|_| git.is_some()).for_each(|sync| sync());
        let from_history =
            git.map(|it| it.follows_history(&Vec::from_iter(changes))).unwrap_or_default();
        let from_history: HashSet<_> = changes
            .iter()
            .zip(from_history)
            .filter(|(_, is)| *is)
            .map(|(it, _)| it.path())
            .collect();
        let is_known = |change: &&Change| {
            let [_, after] = change.versions();
            from_history.contains(change.path())
                || after.is_some_and(|it| self.accepted.contains(&it))
        };
        let mut files = self.checkpoints.describe(changes)?;
        for (file, changes) in &mut files {
            file.known = changes.iter().all(is_known);
            file.approved = calls.iter().any(|call| is_approved(file, call, &self.workspace));
        }
        files.sort_by_key(|(file, _)| file.kind != ChangeKind::Removed);
        Ok(files)
    }

    fn next_event<'c>(
        &self,
        files: &mut impl Iterator<Item = Described<'c>>,
    ) -> Result<Vec<Described<'c>>, RunError> {
        let (mut event, mut bytes) = (Vec::new(), 0);
        while event.len() < MAX_EVENT_FILES
            && bytes < MAX_EVENT_TEXT_BYTES
            && let Some((mut file, changes)) = files.next()
        {
            if file.kind != ChangeKind::Removed || bytes < MAX_TEXT_BYTES {
                bytes += self.checkpoints.add_texts(&mut file, &changes, MAX_TEXT_BYTES)?;
            }
            event.push((file, changes));
        }
        Ok(event)
    }

    /// A file that has changed again is left to the user, unless a process of the agent's can have changed it.
    fn revert(
        &mut self,
        steps: &[Step],
        paths: Vec<PathBuf>,
        objection: &Objection,
    ) -> Result<Restored, RunError> {
        let plan = Plan::new(steps, &Selection { paths, ..Selection::default() });
        let label = format!(
            "put back by {}",
            objection.policy.as_ref().map_or("checkrein", |(name, _)| name)
        );
        let force = self.may_be_at_work();
        let restored = self.checkpoints.restore(
            &plan,
            force,
            (&steps[0].session, StepKind::Revert, &label),
        )?;
        for (path, why) in &restored.failures {
            tracing::warn!("{path:?} was refused, and could not be put back: {why}.");
        }
        for path in &restored.conflicts {
            tracing::warn!(
                "{path:?} was refused, and is left as it is, since you have changed it too."
            );
        }
        Ok(restored)
    }
}

/// Whether the person who approved a call read of this change in it. To name a folder covers only taking things out of
/// it. Git's own commands say what they remove without naming it.
fn is_approved(file: &ChangedFile, call: &ReleasedCall, workspace: &Path) -> bool {
    let is_named = |path: &str| {
        call.approved_paths.iter().any(|it| it == path || fast_glob::glob_match(it, path))
    };
    let is_in_named_folder = || {
        Path::new(&file.path)
            .ancestors()
            .take_while(|it| *it != workspace)
            .filter_map(Path::to_str)
            .any(is_named)
    };
    let by_git = call.runs_git && !call.approved_paths.is_empty();
    is_named(&file.path) || file.kind == ChangeKind::Removed && (by_git || is_in_named_folder())
}

fn note_for_model(
    Restored { changes, conflicts, failures, .. }: &Restored,
    objection: &Objection,
) -> String {
    let lists: [(&str, Vec<&Path>); 3] = [
        (
            "These files were put back as they were",
            changes.iter().filter(|it| !it.is_of_a_folder()).map(Change::path).collect(),
        ),
        (
            "These are left, since the user has changed them too",
            conflicts.iter().map(PathBuf::as_path).collect(),
        ),
        ("These could not be put back", failures.iter().map(|(path, _)| path.as_path()).collect()),
    ];
    let sentences =
        lists.into_iter().filter(|(_, paths)| !paths.is_empty()).map(|(lead, paths)| {
            let named =
                Vec::from_iter(paths.iter().take(MAX_NAMED).map(|it| format!("{it:?}"))).join(", ");
            match paths.len().saturating_sub(MAX_NAMED) {
                0 => format!(" {lead}: {named}."),
                more => format!(" {lead}: {named}, and {more} more."),
            }
        });
    format!(
        "Your changes to files were refused, whatever the tool's result says. {objection}{}",
        String::from_iter(sentences)
    )
}
