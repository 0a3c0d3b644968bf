//! A mission's record. Only the host can write it, so no agent can mark its own work as done.

use std::path::PathBuf;

use checkrein_config::{Loop, Story};
use checkrein_model::{Timestamp, random_hex};
use serde::{Deserialize, Serialize};

use crate::session_chain::SessionChain;

/// All that is needed to resume a mission.
#[derive(Deserialize, Serialize)]
pub struct Mission {
    /// Its id.
    pub id: String,
    /// When it was begun.
    pub started: Timestamp,
    /// The user's prompt, as it was given.
    pub task: String,
    /// The folder that it works in.
    pub workspace: PathBuf,
    /// Its loop's key.
    pub loop_id: String,
    /// The test command that it was last run with.
    pub test_command: Option<String>,
    /// The limit that it was last run with.
    pub max_rounds: u32,
    /// The rounds that have been begun, in all its runs.
    pub rounds: u32,
    /// Empty until the mission is planned.
    pub stories: Vec<Progress>,
    /// The sessions that hold its budget.
    pub sessions: Option<SessionChain>,
}

/// A story, and how far it has come.
#[derive(Deserialize, Serialize)]
pub struct Progress {
    /// The story.
    #[serde(flatten)]
    pub story: Story,
    /// Whether it has passed its checks.
    pub passed: bool,
    /// How many attempts have failed them.
    pub failures: u32,
    /// What the next attempt is told.
    pub feedback: Option<String>,
}

impl Mission {
    /// A mission that has not begun. Without stories, it will be planned.
    pub fn new(task: &str, workspace: PathBuf, run_loop: &Loop, stories: Vec<Story>) -> Self {
        Self {
            id: random_hex::<6>(),
            started: Timestamp::now(),
            task: task.into(),
            workspace,
            loop_id: run_loop.id.clone(),
            test_command: run_loop.test_command.clone(),
            max_rounds: run_loop.max_rounds,
            rounds: 0,
            sessions: None,
            stories: stories.into_iter().map(Into::into).collect(),
        }
    }

    /// Whether every story has passed.
    pub fn is_complete(&self) -> bool {
        !self.stories.is_empty() && self.stories.iter().all(|it| it.passed)
    }
}

impl From<Story> for Progress {
    fn from(story: Story) -> Self {
        Self { story, passed: false, failures: 0, feedback: None }
    }
}
