//! Policies that are attached, changed and removed while the host runs.

use std::sync::atomic::Ordering;

use checkrein_config::schema::Problem;
use checkrein_model::{Level, SessionId};
use checkrein_store::{AuditRecord, PolicyRecord, RuleChange, StoreError};

use crate::Session;

/// The most policies that can be added to one level.
pub const MAX_POLICIES: usize = 100;

/// Why a change was not made. Nothing has changed.
#[derive(Debug, thiserror::Error)]
pub enum ChangeError {
    /// An entry cannot be attached. Each problem's path begins within the entry.
    #[error("{}", sentences(problems))]
    Invalid {
        /// The entry's place in its level.
        index: usize,
        /// Its name.
        name: String,
        /// At least one.
        problems: Vec<Problem>,
    },
    /// Two entries have one name.
    #[error("there is already a policy named `{0}`. Choose another name.")]
    Duplicate(String),
    /// The level is full.
    #[error("at most {MAX_POLICIES} policies can be added to one level. Remove some.")]
    TooMany,
    /// A session's own policy would stop working.
    #[error(
        "the session {0} depends on what would change: {1} End that session, or remove its policy."
    )]
    InSession(SessionId, Box<ChangeError>),
    /// It could not be stored.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// All the problems' messages, as one text.
pub fn sentences(problems: impl AsRef<[Problem]>) -> String {
    problems.as_ref().iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join(" ")
}

impl Session {
    /// Changes the session's own policies, from its next event on. `edit` also returns its result
    /// and the record of the change.
    ///
    /// Call it from a task of its own: dropped midway, it could store a change that is not in force.
    pub async fn edit_policies<T, E: From<ChangeError>>(
        &self,
        edit: impl FnOnce(&mut Vec<PolicyRecord>) -> Result<(T, AuditRecord), E>,
    ) -> Result<T, E> {
        let (engine, id) = (&self.engine, Some(self.id().clone()));
        let (_editing, _attaching) = (self.editing.lock().await, engine.attaching.read().await);
        let seen = engine.store.revision(self.subject()).await.map_err(ChangeError::from)?;
        let mut records = engine.store.policies(id.clone()).await.map_err(ChangeError::from)?;
        let (result, change) = edit(&mut records)?;
        let policies = engine.rules().registry.attach_records(Level::Session, &records).await?;
        engine
            .store
            .set_policies(id, records, RuleChange { seen, change })
            .await
            .map_err(ChangeError::from)?;
        engine.change(|_| *self.own_policies.lock() = policies);
        self.policies_revision.store(seen + 1, Ordering::Release);
        Ok(result)
    }

    /// Puts the session's own policies in force as the store has them.
    pub(crate) async fn reload_policies(&self) -> Result<(), ChangeError> {
        let engine = &self.engine;
        let (_editing, _attaching) = (self.editing.lock().await, engine.attaching.read().await);
        let revision = engine.store.revision(self.subject()).await?;
        // Read before the session, since ending that also removes its policies.
        let records = engine.store.policies(Some(self.id().clone())).await?;
        if engine.store.session(self.id().clone()).await?.is_none_or(|it| it.ended.is_some()) {
            self.note_end();
        }
        let policies = engine.rules().registry.attach_records(Level::Session, &records).await?;
        engine.change(|_| *self.own_policies.lock() = policies);
        self.policies_revision.store(revision, Ordering::Release);
        Ok(())
    }
}
