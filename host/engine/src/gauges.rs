//! What has become of a figure that a policy once reported.

use checkrein_config::Mode;
use checkrein_model::{Account, Money};
use checkrein_store::{StepSource, StoreError};
use schemars::JsonSchema;
use serde::Serialize;

use crate::Session;
use crate::accounts::first_day;

/// Whether a policy still holds as it did when it left a step.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PolicyStatus {
    /// It does.
    Enforced,
    /// Its verdicts are only recorded.
    Shadow,
    /// Its parameters have changed since.
    Changed,
    /// It has been removed, or switched off.
    Gone,
}

impl Session {
    /// How the policy of a step stands now, and what has been spent by now under the cap that it set on `account`.
    pub async fn standing_of(
        &self,
        source: &StepSource,
        account: Option<Account>,
    ) -> Result<(PolicyStatus, Option<Money>), StoreError> {
        let chain = self.chain();
        let link = chain.links.iter().rfind(|link| link.policy.source.is_same_entry(source));
        let Some(link) = link else { return Ok((PolicyStatus::Gone, None)) };
        let standing = match &source.revision {
            _ if link.policy.mode == Mode::Shadow => PolicyStatus::Shadow,
            Some(_) if source.revision != link.policy.source.revision => PolicyStatus::Changed,
            _ => PolicyStatus::Enforced,
        };
        let Some(account) = account else { return Ok((standing, None)) };
        let key = self.account_key(self.attaching_session(link), account);
        Ok((standing, Some(self.engine.store.spent(key, first_day(account)).await?.cost)))
    }
}
