//! Labels, and the conditions that read them.

use std::collections::BTreeMap;

use checkrein_model::{Level, SessionId};
use checkrein_runtime::GuestError;
use checkrein_store::{StateKey, StateOwner, Store, StoreError};

use crate::Policy;
use crate::chain::Link;
use crate::snapshot::Snapshot;
use crate::view::unavailable;

const MAX_LABELS: usize = 256;
const MAX_LABEL_BYTES: usize = 1024;

type LabelMap = BTreeMap<String, String>;

/// A session's labels are one stored value, so they commit and conflict as state does.
fn key(session: &SessionId) -> StateKey {
    StateKey {
        owner: "labels".into(),
        holder: StateOwner::Session(session.clone()),
        key: String::new(),
    }
}

impl Snapshot {
    /// The declared first values, then what each ancestor has set, then the session's own.
    pub async fn labels(&self) -> Result<LabelMap, StoreError> {
        if let Some(labels) = &self.overrides.labels {
            return Ok(labels.clone());
        }
        let declared = self.chain.labels.iter();
        let mut labels: LabelMap =
            declared.filter_map(|(name, label)| Some((name.clone(), label.initial()?))).collect();
        for session in &*self.session.lineage {
            labels.extend(self.labels_set_on(session).await?);
        }
        Ok(labels)
    }

    pub async fn condition_holds(&self, policy: &Policy) -> Result<bool, StoreError> {
        if policy.condition.is_empty() {
            return Ok(true);
        }
        let labels = self.labels().await?;
        Ok(policy
            .condition
            .iter()
            .all(|(name, wanted)| labels.get(name).is_some_and(|value| wanted.contains(value))))
    }

    /// Drops the labels that the entry's `set_labels` does not list, and checks the rest.
    pub async fn admit_labels(
        &self,
        link: &Link,
        labels: &mut Vec<(String, String)>,
    ) -> Result<(), GuestError> {
        labels.retain(|(name, _)| {
            link.policy.set_labels.as_ref().is_none_or(|listed| listed.contains(name))
        });
        if labels.is_empty() {
            return Ok(());
        }
        for (name, value) in labels.iter() {
            self.check_label(link, name, value).map_err(GuestError::Malformed)?;
        }
        let mut all = self.labels_set_on(self.session.id()).await.map_err(unavailable)?;
        all.extend(labels.iter().cloned());
        if all.len() > MAX_LABELS {
            return Err(GuestError::Malformed(format!(
                "a session can have at most {MAX_LABELS} labels"
            )));
        }
        Ok(())
    }

    /// The write that adds these labels to the session's own.
    pub async fn label_write(
        &self,
        labels: Vec<(String, String)>,
    ) -> Result<(StateKey, Option<Vec<u8>>), StoreError> {
        let mut all = self.labels_set_on(self.session.id()).await?;
        all.extend(labels);
        Ok((key(self.session.id()), Some(serde_json::json!(all).to_string().into_bytes())))
    }

    fn check_label(&self, link: &Link, name: &str, value: &str) -> Result<(), String> {
        if name.len() + value.len() > MAX_LABEL_BYTES {
            return Err(format!("a label and its value are longer than {MAX_LABEL_BYTES} bytes"));
        }
        if let Some(Err(permitted)) = self.chain.labels.get(name).map(|label| label.admit(value)) {
            return Err(format!("the label `{name}` can only be {permitted}"));
        }
        // Otherwise a user could switch off a rule that an admin or a parent made conditional.
        let gates = |other: &Link| {
            let outranks = other.tier != link.tier || (other.policy.locked && !link.policy.locked);
            outranks && other.policy.condition.iter().any(|(label, _)| label == name)
        };
        if link.policy.level == Level::Session && self.chain.links.iter().any(gates) {
            return Err(format!(
                "a session policy cannot set the label `{name}`, which another level's condition reads, or a locked policy's"
            ));
        }
        let is_users = link.policy.level == Level::Session && !link.policy.locked;
        // Any policy may read a declared label, not only through a condition.
        if is_users && self.chain.labels.contains_key(name) {
            return Err(format!(
                "a user's policy cannot set the label `{name}`, which the configuration declares"
            ));
        }
        Ok(())
    }

    async fn labels_set_on(&self, session: &SessionId) -> Result<LabelMap, StoreError> {
        parse(self.read(key(session)).await?)
    }
}

/// The labels that policies have set on one session, open or ended.
pub async fn session_labels(
    store: &dyn Store,
    session: &SessionId,
) -> Result<LabelMap, StoreError> {
    parse(store.read(key(session)).await?.map(|stored| stored.bytes))
}

fn parse(stored: Option<Vec<u8>>) -> Result<LabelMap, StoreError> {
    let labels = stored.map_or(Ok(LabelMap::new()), |stored| serde_json::from_slice(&stored));
    labels.map_err(|error| StoreError::Database(format!("damaged labels: {error}")))
}
