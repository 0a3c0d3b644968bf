//! Adding, changing and removing the policies of one level.

use checkrein_api::{NewPolicy, Policy, with_earlier};
use checkrein_model::SessionId;
use checkrein_store::{AuditRecord, PolicyRecord, Role, now};
use serde_json::json;

use super::policy_entry::{PolicyPatch, new_record};
use crate::accounts::Caller;
use crate::rest::{ApiError, IfMatch};

/// One change to a level.
pub enum Edit {
    Add(NewPolicy),
    Change(String, PolicyPatch, IfMatch),
    Remove(String),
}

impl Edit {
    /// Refuses an edit of one of these policies, which are set elsewhere.
    pub fn refuse_fixed(&self, fixed: &[Policy]) -> Result<(), ApiError> {
        match self {
            Self::Change(id, ..) | Self::Remove(id)
                if fixed.iter().any(|policy| policy.id == *id) =>
            {
                Err(ApiError::read_only("policy"))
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
        let mut old = None;
        let (action, policy) = match self {
            Self::Add(mut new) => {
                let position = new.position.take();
                ("policy.added", place(records, first, new_record(new, by, "")?, position)?)
            }
            Self::Change(id, patch, expected) => {
                let (at, record) = take(records, &id, by)?;
                expected.check(&old.insert(Policy::added(&record, first + at)).version)?;
                // A team's admin could otherwise undo what the server's has changed.
                let locks = !record.locked && by.role == Role::Admin && session.is_none();
                let position = (!locks).then(|| patch.position().unwrap_or(first + at));
                let locked = record.locked || locks;
                let record = PolicyRecord { updated: Some(now()), locked, ..patch.over(record)? };
                ("policy.changed", place(records, first, record, position)?)
            }
            Self::Remove(id) => {
                let (at, record) = take(records, &id, by)?;
                ("policy.removed", Policy::added(&record, first + at))
            }
        };
        let data = old.map_or_else(|| json!(policy), |old| with_earlier(&policy, &old));
        let change = AuditRecord::change(&by.user, session, action, data);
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
