//! The settings of agents and providers that an admin edits, as a layer over the configuration's.

use std::collections::BTreeMap;

use checkrein_api::version_of;
use checkrein_config::Mistakes;
use checkrein_gateway::Providers;
use checkrein_setup::RuleSpec;
use checkrein_store::AuditRecord;
use serde_json::{Value, json};

use super::{BaseRules, EditLock, LiveRules, RulesError};
use crate::Server;
use crate::rest::{ApiError, IfMatch};

/// Whose settings are meant.
#[derive(Clone, Copy)]
pub enum SettingsSubject<'a> {
    Agent(&'a str),
    Provider(&'a str),
}

impl SettingsSubject<'_> {
    fn key(self) -> String {
        match self {
            Self::Agent(name) => format!("agent:{name}"),
            Self::Provider(id) => format!("provider:{id}"),
        }
    }
}

/// Every edit, by subject. One whose agent or provider has left the configuration is kept, and
/// applies again if that comes back.
#[derive(Clone)]
pub(super) struct Settings(pub BTreeMap<String, Value>);

impl Settings {
    pub fn over(&self, file: &RuleSpec) -> Result<RuleSpec, Mistakes> {
        let mut rule_spec = file.clone();
        for (name, plan) in &mut rule_spec.agents {
            if let Some(edits) = self.0.get(&SettingsSubject::Agent(name).key()) {
                (plan.settings, plan.configured) = (plan.settings.edited(edits)?, true);
            }
        }
        let defaults = self.0.get(&SettingsSubject::Agent(file.agent.agent()).key());
        rule_spec.unnamed = defaults.map(|edits| file.agent.edited(edits)).transpose()?;
        Ok(rule_spec)
    }
}

impl LiveRules {
    /// The keys that have been edited, with their values.
    pub fn edits(&self, subject: SettingsSubject<'_>) -> Value {
        self.base().settings.0.get(&subject.key()).cloned().unwrap_or(json!({}))
    }

    pub fn apply_pacing(&self, providers: &Providers) {
        for (id, configured) in providers.pacings() {
            // The edits should always fit: they were checked before they were stored, and no key
            // depends on another.
            providers.apply_pacing(
                id,
                configured.with(&self.edits(SettingsSubject::Provider(id))).unwrap_or(configured),
            );
        }
    }
}

impl Server {
    /// Replaces all of a subject's edits.
    pub(crate) async fn edit_settings(
        &self,
        subject: SettingsSubject<'_>,
        edits: Value,
        expected: IfMatch,
        by: &str,
    ) -> Result<(), ApiError> {
        let editing = self.editing().await?;
        let earlier = self.rules.edits(subject);
        expected.check(&version_of(&earlier))?;
        let (old, registry) = (self.rules.base(), self.engine.rules().registry.clone());
        let refusal = |mistakes: Mistakes| ApiError::problems(&[], &mistakes.problems());
        match subject {
            SettingsSubject::Agent(name) => {
                let plan = old.file.agents.get(name).ok_or_else(|| ApiError::not_found("agent"))?;
                let (edited, mut mistakes) =
                    (plan.settings.edited(&edits).map_err(refusal)?, Mistakes::default());
                registry.check_loops(&edited, &mut mistakes).await;
                mistakes.check().map_err(refusal)?;
            }
            SettingsSubject::Provider(id) => {
                let configured =
                    self.providers().pacings().find(|(known, _)| *known == id).map(|(_, it)| it);
                let configured = configured.ok_or_else(|| ApiError::not_found("provider"))?;
                configured.with(&edits).map_err(|problems| ApiError::problems(&[], &problems))?;
            }
        }
        let key = subject.key();
        let data = json!({"of": key, "edits": edits, "was": {"edits": earlier}});
        let change = AuditRecord::change(by, None, "settings.changed", data);
        let value = Some(edits).filter(|edits| *edits != json!({}));
        Ok(self.change_setting(&editing, key, value, change).await?)
    }

    /// Replaces or removes one of the store's settings, if the rules can be built with that.
    pub(super) async fn change_setting(
        &self,
        editing: &EditLock<'_>,
        key: String,
        value: Option<Value>,
        change: AuditRecord,
    ) -> Result<(), RulesError> {
        let (old, registry) = (self.rules.base(), self.engine.rules().registry.clone());
        let mut settings = old.settings.clone();
        match &value {
            Some(value) => settings.0.insert(key.clone(), value.clone()),
            None => settings.0.remove(&key),
        };
        let base = BaseRules::new(old.file.clone(), settings, registry).await?;
        self.rebase(base, editing.store(change, |it| self.store.set_setting(key, value, it))).await
    }
}

impl From<RulesError> for ApiError {
    fn from(error: RulesError) -> Self {
        match error {
            RulesError::Store(error) => error.into(),
            other => Self::conflict(other),
        }
    }
}
