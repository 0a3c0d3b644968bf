//! Handing a stored value from one version of a handler to another, when that one first reads it.
//!
//! When a value passes from one version to another, a note is stored under the old version's name, so
//! that a rollback can find its data. If the value was converted, the note holds the old form. If it
//! was taken over unchanged, the note names the version that took it. The note of the value's present
//! version is deleted, so a search from note to note always ends.

use checkrein_model::Scope;
use checkrein_runtime::GuestError;
use checkrein_store::{StateKey, StoredValue};

use crate::view::{View, unavailable};

/// One value's migration to the running version. Its writes are committed only if the policy then gives
/// a verdict. Otherwise a version that cannot read the value would be recorded as its author.
pub struct Migration {
    pub bytes: Vec<u8>,
    pub writes: Vec<(StateKey, Option<StoredValue>)>,
}

impl View {
    /// A value in the form of the running version.
    pub async fn current_value(
        &self,
        scope: Scope,
        key: &str,
    ) -> Result<Option<Vec<u8>>, GuestError> {
        let at = self.snapshot.policy_key(&self.owner, self.team.as_ref(), scope, key);
        if let Some(migration) = self.migrations.lock().get(&at) {
            return Ok(Some(migration.bytes.clone()));
        }
        let Some(stored) = self.snapshot.stored(&at).await.map_err(unavailable)? else {
            return Ok(None);
        };
        let own = &self.policy.description().version;
        let Some(from) = stored.version.clone().filter(|from| from != own) else {
            return Ok(Some(stored.bytes));
        };
        let migration = self.migrate(&at, stored, &from).await?;
        let bytes = migration.bytes.clone();
        self.migrations.lock().insert(at, migration);
        Ok(Some(bytes))
    }

    /// Uses the first of these that there is: the policy's own conversion, the value that this version
    /// left behind when it last ran, and the value as it is.
    async fn migrate(
        &self,
        at: &StateKey,
        stored: StoredValue,
        from: &str,
    ) -> Result<Migration, GuestError> {
        let own = &self.policy.description().version;
        let kept_by_own =
            || Some(StoredValue { version: Some(own.clone()), ..StoredValue::default() });
        let mut writes = Vec::new();
        let converted = match self.policy.migrate(from, &at.key, &stored.bytes).await {
            Ok(Some(bytes)) => Some(StoredValue { bytes, ..stored.clone() }),
            unconverted => match self.left_behind(at, own).await? {
                Some((note, earlier)) => {
                    writes.push((note, kept_by_own()));
                    Some(earlier)
                }
                None => unconverted.map(|_| None).map_err(|cause| GuestError::Migration {
                    key: at.key.clone(),
                    from: from.into(),
                    cause: cause.into(),
                })?,
            },
        };
        let left = if converted.is_some() { Some(stored.clone()) } else { kept_by_own() };
        let value = StoredValue { version: Some(own.clone()), ..converted.unwrap_or(stored) };
        let bytes = value.bytes.clone();
        writes.extend([(note(at, from), left), (note(at, own), None), (at.clone(), Some(value))]);
        Ok(Migration { bytes, writes })
    }

    /// The last value in a version's form, with its note, if the value has had another form since.
    async fn left_behind(
        &self,
        at: &StateKey,
        version: &str,
    ) -> Result<Option<(StateKey, StoredValue)>, GuestError> {
        // Notes are read one by one, so another decision's commit could make them seem to loop.
        let mut passed = vec![version.to_owned()];
        let mut note_at = note(at, version);
        while let Some(found) = self.snapshot.stored(&note_at).await.map_err(unavailable)? {
            match found.version.clone() {
                Some(same) if passed.last() == Some(&same) => return Ok(Some((note_at, found))),
                Some(next) if !passed.contains(&next) => {
                    note_at = note(at, &next);
                    passed.push(next);
                }
                _ => break,
            }
        }
        Ok(None)
    }
}

/// The key of a version's note. It has another owner than the value, so that no guest can read it and
/// it is outside the state limit.
fn note(at: &StateKey, version: &str) -> StateKey {
    StateKey { owner: format!("{}@{version}", at.owner).into(), ..at.clone() }
}
