//! Adding, changing and removing the policies of one level.

use checkrein_api::{NewPolicy, Policy};
use checkrein_model::SessionId;
use checkrein_store::{AuditRecord, PolicyRecord, Role, now};
use serde_json::json;

use super::policy_entry::{PolicyPatch, new_record};
use crate::accounts::Caller;
use crate::rest::ApiError;

/// One change to a level.
pub enum Edit {
    Add(NewPolicy),
    Change(String, PolicyPatch),
    Remove(String),
}

impl Edit {
    /// Refuses an edit of one of these policies, which are set elsewhere.
    pub fn refuse_fixed(&self, fixed: &[Policy]) -> Result<(), ApiError> {
        match self {
            Self::Change(id, _) | Self::Remove(id)
                if fixed.iter().any(|policy| policy.id == *id) =>
            {
                let error =
                    ApiError::conflict("this policy is the configuration's. Change it there.");
                Err(ApiError { code: "read_only", ..error })
            }
            _ => Ok(()),
        }
    }

    /// `first` is the position of the first record, after the level's policies from the file.
    pub fn apply(
        self,
        records: &mut Vec<PolicyRecord>,
        first: usize,
        by: &Caller,
        session: Option<&SessionId>,
    ) -> Result<(Policy, AuditRecord), ApiError> {
        let (action, policy) = match self {
            Self::Add(mut new) => {
                let position = new.position.take();
                ("policy.added", place(records, first, new_record(new, by, "")?, position)?)
            }
            Self::Change(id, patch) => {
                let (at, record) = take(records, &id, by)?;
                let position = patch.position().unwrap_or(first + at);
                let record = PolicyRecord { updated: Some(now()), ..patch.over(record)? };
                ("policy.changed", place(records, first, record, Some(position))?)
            }
            Self::Remove(id) => {
                let (at, record) = take(records, &id, by)?;
                ("policy.removed", Policy::added(&record, first + at))
            }
        };
        let change = AuditRecord::change(&by.user, session, action, json!(policy));
        Ok((policy, change))
    }
}

fn take(
    records: &mut Vec<PolicyRecord>,
    id: &str,
    by: &Caller,
) -> Result<(usize, PolicyRecord), ApiError> {
    let at = records.iter().position(|record| record.id == id);
    let at = at.ok_or_else(|| ApiError::not_found("policy"))?;
    if records[at].locked && by.role != Role::Admin {
        return Err(ApiError::forbidden("an admin attached this policy. Ask one to change it."));
    }
    Ok((at, records.remove(at)))
}

/// Locked policies stay ahead of the others, so that no ALLOW of a user's can skip one.
fn place(
    records: &mut Vec<PolicyRecord>,
    first: usize,
    record: PolicyRecord,
    position: Option<usize>,
) -> Result<Policy, ApiError> {
    let border = first + records.iter().take_while(|record| record.locked).count();
    let (least, most) =
        if record.locked { (first, border) } else { (border, first + records.len()) };
    let position = position.unwrap_or(most);
    if !(least..=most).contains(&position) {
        let remedy = format!(
            "use a number from {least} to {most}. The configuration's policies come first, then an admin's, then a user's."
        );
        return Err(ApiError::invalid("position", remedy));
    }
    let policy = Policy::added(&record, position);
    records.insert(position - first, record);
    Ok(policy)
}
