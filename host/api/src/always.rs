//! Approvals that last for good.

use checkrein_model::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const ALWAYS: &str = "/v1/standing-approvals";

/// One policy's question that a user has approved for good, in one workspace.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AlwaysApproval {
    pub id: String,
    pub workspace: String,
    /// The policy that asked.
    pub policy: String,
    /// What it covers, in words.
    pub covers: String,
    #[schemars(with = "String")]
    pub created_at: Timestamp,
}

impl From<checkrein_engine::AlwaysApproval> for AlwaysApproval {
    fn from(
        checkrein_engine::AlwaysApproval { id, workspace, policy, covers, at }: checkrein_engine::AlwaysApproval,
    ) -> Self {
        Self { id, workspace, policy, covers, created_at: at }
    }
}
