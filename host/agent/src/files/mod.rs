//! Judges what the agent does to the workspace's files, and takes it back.
//!
//! A [`FileGuard`] stands between the agent and the gateway (`gateway`), where it learns when each call begins and ends.
//! It takes checkpoints there and decides whose the changes are (`tracker`), and has the agent's judged (`judging`).
//! Afterwards, [`History`] shows and undoes them.

mod gateway;
mod history;
mod judging;
mod tracker;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_config::CheckpointSettings;
use checkrein_sandbox::Sandbox;
use checkrein_workspace::{Coverage, RunLock};
use tokio::sync::Mutex;

pub use self::history::{ChangedFiles, History};
use self::tracker::Tracker;
use crate::sandbox::SandboxFactory;
use crate::{Governor, RunError};

/// One run's watch over its workspace. It does nothing until it is started.
#[derive(Clone)]
pub struct FileGuard {
    governor: Arc<dyn Governor>,
    tracker: Arc<Mutex<Option<Tracker>>>,
}

impl FileGuard {
    pub fn new(governor: Arc<dyn Governor>) -> Self {
        Self { governor, tracker: Arc::default() }
    }

    /// Takes the first checkpoint, and has what a killed run left judged. `hidden` is what the sandbox hides.
    pub async fn start(
        &self,
        sandboxes: &SandboxFactory,
        hidden: &[PathBuf],
    ) -> Result<(), RunError> {
        let SandboxFactory { settings, workspace, checkpoints, .. } = sandboxes;
        let (mut slot, settings) = (self.tracker.lock().await, settings.checkpoints.clone());
        if slot.is_some() || !settings.enabled {
            return Ok(());
        }
        let unwritable = || {
            checkrein_workspace::Error::Io(std::io::Error::other(
                "the data folder cannot be opened",
            ))
        };
        let (folder, workspace) = (checkpoints.clone().ok_or_else(unwritable)?, workspace.clone());
        let own = sandboxes.hidden.iter().filter_map(|it| it.canonicalize().ok());
        let coverage = coverage(&settings, &workspace, hidden.iter().cloned().chain(own));
        let session = self.governor.session();
        let starting = tokio::task::spawn_blocking(move || {
            Tracker::start(&folder, workspace, session.as_str(), &settings, coverage)
        });
        let tracker = slot.insert(starting.await.map_err(std::io::Error::other)??);
        tracker.judge_abandoned(&*self.governor).await
    }

    /// The absolute paths that checkpoints leave out, if any are taken.
    pub async fn left_out(&self) -> Option<Vec<PathBuf>> {
        self.tracker.lock().await.as_mut().map(Tracker::left_out)
    }

    /// Notes that a program which can leave jobs running is about to start in this sandbox.
    pub async fn watch_jobs(&self, sandbox: &dyn Sandbox) {
        self.tracker.lock().await.iter_mut().for_each(|it| it.watch_jobs(sandbox));
    }

    /// Notes that the host is about to run a command that the agent can have written, such as the tests.
    pub async fn begin_command(&self, label: &str) -> Result<(), RunError> {
        let mut slot = self.tracker.lock().await;
        slot.iter_mut().try_for_each(|it| it.begin_command(self.governor.session().as_str(), label))
    }

    /// Notes that a person has interrupted the agent, whose calls will have no result until they write again.
    pub fn interrupt(&self) {
        let Self { governor, tracker } = self.clone();
        tokio::spawn(async move {
            // A fault is met again at the next request, which is refused for it.
            _ = tracker
                .lock()
                .await
                .as_mut()
                .map(|it| it.end_calls(governor.session().as_str(), |_| true));
        });
    }

    /// Has all that the agent has changed judged. Call it once none of its processes is left.
    pub async fn end_turn(&self) -> Result<(), RunError> {
        let Some(tracker) = &mut *self.tracker.lock().await else { return Ok(()) };
        tracker.end_turn(self.governor.session().as_str())?;
        tracker.judge(&*self.governor).await
    }

    /// Keeps the user's changes apart from those of jobs, for as long as it is polled.
    pub async fn keep_watch(&self) -> std::convert::Infallible {
        // On a task of its own, since it holds the lock while a person is asked.
        let (Self { governor, tracker }, mut task) = (self.clone(), tokio::task::JoinSet::new());
        task.spawn(async move {
            loop {
                tokio::time::sleep(RunLock::INTERVAL).await;
                let Some(tracker) = &mut *tracker.lock().await else { continue };
                // A fault is met again at the next request, which is refused for it.
                if tracker.tick(governor.session().as_str()).is_ok_and(|has_answered| has_answered)
                {
                    _ = tracker.judge(&*governor).await;
                }
            }
        });
        std::future::pending().await
    }

    /// Records the last changes, and gives all that the session has changed. What is not judged by now is left to the
    /// next run. There is nothing if no checkpoints were taken.
    pub async fn finish(&self) -> Result<Option<ChangedFiles>, RunError> {
        self.tracker
            .lock()
            .await
            .take()
            .map(|it| it.finish(self.governor.session().as_str()))
            .transpose()
    }
}

fn coverage(
    settings: &CheckpointSettings,
    workspace: &Path,
    hidden: impl Iterator<Item = PathBuf>,
) -> Coverage {
    Coverage {
        exclude: settings.exclude.clone(),
        include: settings.include.clone(),
        hidden: hidden.filter_map(|it| Some(it.strip_prefix(workspace).ok()?.into())).collect(),
        max_file_bytes: settings.max_file_mb << 20,
        max_ignored_file_bytes: settings.max_ignored_file_mb.min(settings.max_file_mb) << 20,
        max_bytes: settings.max_gb << 30,
    }
}
