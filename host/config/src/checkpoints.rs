//! The `agent.checkpoints` block.

use schemars::JsonSchema;
use serde::Deserialize;

/// What is saved of a writable workspace, so that changes can be judged and undone.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointSettings {
    /// Whether any are taken. Without them, there is no `file_change` and no undo.
    pub enabled: bool,
    /// Globs of more to leave out. A glob that starts with `/` holds at the top of the workspace, and any other
    /// at every depth.
    pub exclude: Vec<String>,
    /// Globs of folders to cover, although they look like a build's.
    pub include: Vec<String>,
    /// The largest file that is saved, in MiB. A larger file's changes are judged, and cannot be put back.
    #[schemars(range(min = 1, max = 512))]
    pub max_file_mb: u64,
    /// The largest file that is saved if git ignores it, in MiB.
    #[schemars(range(max = 512))]
    pub max_ignored_file_mb: u64,
    /// How long a session's changes can be undone. A workspace's latest session is always kept.
    #[schemars(range(min = 1, max = 3650))]
    pub keep_days: u64,
    /// The size in GiB past which a workspace's oldest sessions are removed. One checkpoint saves at most this
    /// much, and files over 128 KiB get half of it.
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
