//! The `agent.checkpoints` block.

use schemars::JsonSchema;
use serde::Deserialize;

/// What is saved of a writable workspace, so that changes can be judged and undone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointSettings {
    /// Whether any are taken. Without them, there is no `file_change` and no undo.
    pub enabled: bool,
    /// Globs of more folders and files to leave out.
    pub exclude: Vec<String>,
    /// Globs of folders to cover, although they look like a build's.
    pub include: Vec<String>,
    /// The largest file that is saved, in MiB.
    #[schemars(range(min = 1, max = 512))]
    pub max_file_mb: u64,
    /// The same for a file that git ignores.
    #[schemars(range(max = 512))]
    pub max_ignored_file_mb: u64,
    /// How long a session's changes can be undone.
    #[schemars(range(min = 1, max = 3650))]
    pub keep_days: u64,
    /// The size in GiB past which a workspace's oldest sessions are removed. One checkpoint saves no more.
    #[schemars(range(min = 1, max = 1000))]
    pub max_gb: u64,
}

impl Default for CheckpointSettings {
    fn default() -> Self {
        let (exclude, include) = Default::default();
        Self {
            enabled: true,
            exclude,
            include,
            max_file_mb: 32,
            max_ignored_file_mb: 8,
            keep_days: 14,
            max_gb: 2,
        }
    }
}
