//! Policies that are attached, changed and removed while the host runs.

use std::sync::atomic::Ordering;

use checkrein_config::schema::Problem;
use checkrein_config::{DEFAULTS, PolicyEntry};
use checkrein_model::{Level, SessionId};
use checkrein_store::{AuditRecord, PolicyRecord, RuleChange, StoreError};

use crate::{Policies, Registry, Session};

const MAX_POLICIES: usize = 100;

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

impl Registry {
    /// The same registry, in which each of these stored policies whose settings no longer pass their
    /// checks denies everything. A server that refused to start would give its admin no way to mend one.
    pub async fn with_invalid_policies_denying(mut self, records: Vec<PolicyRecord>) -> Self {
        let mut invalid_policies = Vec::new();
        for record in records {
            let attached = self.attach_records(Level::Server, std::slice::from_ref(&record)).await;
            let Err(ChangeError::Invalid { problems, .. }) = attached else { continue };
            let is_of_settings = |it: &Problem| {
                it.path.first().is_some_and(|key| key == "factory_params" || key == "grants")
            };
            if problems.iter().all(is_of_settings) {
                let problem =
                    format!("An admin must mend or delete the stored {}", sentences(problems));
                tracing::error!("{problem}");
                invalid_policies.push((record, problem));
            }
        }
        self.invalid_policies = invalid_policies.into();
        self
    }

    /// A record's own entry, or one that denies in its place.
    fn entry_of(&self, record: &PolicyRecord) -> Result<PolicyEntry, Vec<Problem>> {
        let invalid_policies = self
            .invalid_policies
            .iter()
            .find(|(it, _)| it.id == record.id && it.entry == record.entry);
        let Some((_, problem)) = invalid_policies else { return PolicyEntry::read(&record.entry) };
        let mut entry = DEFAULTS.denying_entry(problem);
        if let Some(mode) = record.entry.get("mode") {
            entry["mode"] = mode.clone();
        }
        PolicyEntry::read(&entry)
    }

    /// Checks every record, and attaches those that are enabled.
    pub async fn attach_records(
        &self,
        level: Level,
        records: &[PolicyRecord],
    ) -> Result<Policies, ChangeError> {
        if records.len() > MAX_POLICIES {
            return Err(ChangeError::TooMany);
        }
        let mut policies = Vec::new();
        for (index, record) in records.iter().enumerate() {
            if records[..index].iter().any(|earlier| earlier.name == record.name) {
                return Err(ChangeError::Duplicate(record.name.clone()));
            }
            let invalid =
                |problems| ChangeError::Invalid { index, name: record.name.clone(), problems };
            let entry = self.entry_of(record).map_err(invalid)?;
            let is_users = matches!(level, Level::Session | Level::Team) && !record.locked;
            let attached =
                self.attach_by(level != Level::Session && !is_users, level, &record.name, &entry);
            let mut policy = attached.await.map_err(invalid)?;
            // A user could otherwise fill anyone's list of questions.
            if level == Level::Session && is_users && entry.approvers.is_some() {
                let remedy = "only an admin can name a session policy's `approvers`. Remove them.";
                return Err(invalid(vec![Problem::new(&["approvers"], remedy)]));
            }
            // Maskers run ahead of the chain, so one could hide a command from a higher level.
            if is_users && policy.description().masks {
                let remedy = "only an admin can add a policy that masks, since it changes what the other policies see. Ask one to add it.";
                return Err(invalid(vec![Problem::new(&["handler"], remedy)]));
            }
            (policy.id, policy.locked) = (Some(record.id.clone()), record.locked);
            policy.source = policy.source.of_record(&record.id);
            policies.extend(record.enabled.then_some(policy));
        }
        Ok(policies.into_iter().collect())
    }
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
}
