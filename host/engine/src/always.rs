//! Approvals that last for good: one user's, for one workspace. They are kept as one value of that user's state.

use std::sync::Arc;

use checkrein_model::{SessionId, Timestamp};
use checkrein_store::{
    AuditRecord, Batch, Committed, RevisionCheck, StateKey, StateOwner, Store, StoreError,
    StoredValue, Subject,
};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Past this many, a user's oldest is dropped, and so is asked again.
const MAX_PER_USER: usize = 1000;

/// One policy's question that a person has approved for good.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlwaysApproval {
    /// A digest of the workspace, the policy and all that it covers.
    pub id: String,
    /// The folder in which it holds.
    pub workspace: String,
    /// The policy that asked.
    pub policy: String,
    /// What it covers, in words. They hold no masked original.
    pub covers: String,
    /// When it was given.
    pub at: Timestamp,
}

pub(crate) fn key(user: &str) -> StateKey {
    StateKey {
        holder: StateOwner::User(user.into()),
        owner: "approved".into(),
        key: "always".into(),
    }
}

/// A value that cannot be read approves nothing.
pub(crate) fn parse(value: Option<StoredValue>) -> Vec<AlwaysApproval> {
    value.and_then(|it| serde_json::from_slice(&it.bytes).ok()).unwrap_or_default()
}

pub(crate) fn encode(approvals: &[AlwaysApproval]) -> StoredValue {
    let kept = &approvals[approvals.len().saturating_sub(MAX_PER_USER)..];
    StoredValue { bytes: json!(kept).to_string().into(), ..StoredValue::default() }
}

/// A user's approvals, oldest first.
pub async fn always_approvals(
    store: &dyn Store,
    user: &str,
) -> Result<Vec<AlwaysApproval>, StoreError> {
    Ok(parse(store.read(key(user)).await?))
}

/// Takes one of a user's approvals back, with effect on the next decision. `by` is who does so.
pub async fn revoke_always_approval(
    store: &dyn Store,
    user: &str,
    id: &str,
    by: &str,
) -> Result<Option<AlwaysApproval>, StoreError> {
    let subject = Subject::State(key(user).holder);
    loop {
        let seen = store.revision(subject.clone()).await?;
        let mut approvals = always_approvals(store, user).await?;
        let Some(revoked) = approvals.extract_if(.., |it| it.id == id).next() else {
            return Ok(None);
        };
        let change = AuditRecord::change(
            by,
            None,
            "approval.revoked",
            json!({"user": user, "approval": revoked}),
        );
        let batch = Batch {
            checks: vec![RevisionCheck { subject: subject.clone(), seen, raises: true }],
            writes: [(key(user), Some(encode(&approvals)))].into(),
            records: vec![change.into()],
            ..Batch::new(Arc::new([SessionId::random()]))
        };
        if let Committed::Whole = store.commit(batch.into()).await? {
            return Ok(Some(revoked));
        }
    }
}
