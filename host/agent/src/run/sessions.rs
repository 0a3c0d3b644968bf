//! Which session a run has, and how a later run finds it again.

use std::sync::Arc;

use checkrein_config::CommandError;

use super::{Run, Task};
use crate::governor::{SwitchingGovernor, not_resumed};
use crate::{Governor, Governors, Project};

impl Run {
    /// Opens the session that the run goes on with, or else a new one. Also gives a warning, if the earlier session
    /// cannot be had.
    pub async fn open(
        &self,
        governors: Arc<dyn Governors>,
    ) -> Result<(Arc<dyn Governor>, Option<String>), CommandError> {
        let (governor, warning) = match governors.open(self.earlier.as_ref()).await {
            Err(fault) if self.earlier.is_some() => {
                (governors.open(None).await?, Some(not_resumed(&fault)))
            }
            opened => (opened?, None),
        };
        let Some((interactive, project)) = self.task.interactive.as_ref().zip(self.project.clone())
        else {
            return Ok((governor, warning));
        };
        let header = self
            .task
            .sandboxes
            .cli
            .as_ref()
            .and_then(|(cli, _)| cli.host_keys.session_header.clone());
        Ok((
            Arc::new(SwitchingGovernor::new(
                governors,
                governor,
                project,
                header,
                interactive.terminal.clone(),
            )),
            warning,
        ))
    }
}

impl Task {
    /// Keeps the conversation for `run --continue`.
    pub(super) fn save(&self, project: &Project, governor: &dyn Governor, answer: &str) {
        let mut last_run = self.sandboxes.last_run.lock();
        last_run.sessions = governor.sessions();
        last_run.add_exchange(&self.prompt, answer);
        if let Err(error) = project.set_last_run(&last_run) {
            tracing::warn!("this run cannot be kept for --continue: {error}");
        }
    }
}
