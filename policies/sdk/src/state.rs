//! Typed state, kept by the host.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::host::state;

/// Who shares a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// This session.
    Session,
    /// The root session and all its descendants.
    Tree,
    /// Every session of this user.
    User,
    /// The team whose policy this is, or else the one that the session is billed to.
    Team,
    /// Every session.
    Server,
}

/// One value that outlives the instance, stored as JSON.
///
/// Writes take effect when the decision commits. A write made beside an ASK therefore lands only
/// if a person approves, which is how a policy remembers an approval.
pub struct State<'key, T> {
    scope: Scope,
    key: &'key str,
    value: PhantomData<fn() -> T>,
}

impl<'key, T: Serialize + DeserializeOwned + Default> State<'key, T> {
    /// Names a value. A key has at most 256 bytes.
    pub const fn new(scope: Scope, key: &'key str) -> Self {
        Self { scope, key, value: PhantomData }
    }

    /// The stored value, or the default if there is none.
    pub fn get(&self) -> Result<T> {
        match state::get(self.scope, self.key) {
            Some(bytes) => Ok(serde_json::from_slice(&bytes)?),
            None => Ok(T::default()),
        }
    }

    /// Stores a value.
    pub fn set(&self, value: &T) -> Result<()> {
        state::set(self.scope, self.key, &serde_json::to_vec(value)?);
        Ok(())
    }

    /// Forgets the value.
    pub fn clear(&self) {
        state::delete(self.scope, self.key);
    }
}
