//! The `state` interface. Writes wait here until the engine commits them.

use std::collections::HashMap;

use checkrein_model::Scope;
use wasmtime::Result;

use super::{PolicyGuest, wit};
use crate::GuestError;

const MAX_KEY_BYTES: usize = 256;

/// A change to one of a policy's own values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StateWrite {
    /// Who shares the value.
    pub scope: Scope,
    /// Its key.
    pub key: String,
    /// The new value, or none to delete it.
    pub value: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Pending {
    values: HashMap<(Scope, String), Option<Vec<u8>>>,
    growth: HashMap<Scope, i64>,
}

impl Pending {
    pub fn into_writes(self) -> Vec<StateWrite> {
        self.values
            .into_iter()
            .map(|((scope, key), value)| StateWrite { scope, key, value })
            .collect()
    }
}

impl PolicyGuest {
    async fn read(&mut self, scope: Scope, key: &str) -> Result<Option<Vec<u8>>, GuestError> {
        if key.len() > MAX_KEY_BYTES {
            return Err(GuestError::malformed(format!(
                "a state key is longer than {MAX_KEY_BYTES} bytes"
            )));
        }
        let evaluation = self.evaluation()?;
        match evaluation.state.values.get(&(scope, key.to_owned())) {
            Some(value) => Ok(value.clone()),
            None => evaluation.input.host.state(scope, key).await,
        }
    }

    async fn write(
        &mut self,
        scope: Scope,
        key: String,
        value: Option<Vec<u8>>,
    ) -> Result<(), GuestError> {
        let size = |value: &Option<Vec<u8>>| {
            value.as_ref().map_or(0, |value| (key.len() + value.len()) as i64)
        };
        let change = size(&value) - size(&self.read(scope, &key).await?);
        let limit_kb = self.limits.state_kb;
        let evaluation = self.evaluation()?;
        let growth = evaluation.state.growth.entry(scope).or_default();
        *growth += change;
        if change > 0 {
            let stored = evaluation.input.host.state_bytes(scope).await?;
            if stored.saturating_add_signed(*growth) > u64::from(limit_kb) << 10 {
                return Err(GuestError::State(limit_kb));
            }
        }
        // No limit counts a deletion, so one is kept only if the store has something to delete.
        if value.is_none() && evaluation.input.host.state(scope, &key).await?.is_none() {
            evaluation.state.values.remove(&(scope, key));
        } else {
            evaluation.state.values.insert((scope, key), value);
        }
        Ok(())
    }
}

impl wit::state::Host for PolicyGuest {
    async fn get(&mut self, scope: wit::state::Scope, key: String) -> Result<Option<Vec<u8>>> {
        Ok(self.read(scope_from(scope), &key).await?)
    }

    async fn set(&mut self, scope: wit::state::Scope, key: String, value: Vec<u8>) -> Result<()> {
        Ok(self.write(scope_from(scope), key, Some(value)).await?)
    }

    async fn delete(&mut self, scope: wit::state::Scope, key: String) -> Result<()> {
        Ok(self.write(scope_from(scope), key, None).await?)
    }

    async fn team_get(&mut self, key: String) -> Result<Option<Vec<u8>>> {
        Ok(self.read(Scope::Team, &key).await?)
    }

    async fn team_set(&mut self, key: String, value: Option<Vec<u8>>) -> Result<()> {
        Ok(self.write(Scope::Team, key, value).await?)
    }
}

fn scope_from(scope: wit::state::Scope) -> Scope {
    match scope {
        wit::state::Scope::Session => Scope::Session,
        wit::state::Scope::Tree => Scope::Tree,
        wit::state::Scope::User => Scope::User,
        wit::state::Scope::Server => Scope::Server,
    }
}
