//! The `trust` block: whose signatures count.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A public key.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Signer(#[schemars(regex(pattern = "^ed25519:[0-9a-f]{64}$"))] String);

impl Signer {
    /// From an Ed25519 key's 32 bytes.
    pub fn of(key: &[u8]) -> Self {
        Self(format!("ed25519:{}", hex::encode(key)))
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Which modules and adapters may be loaded. Those that come with Checkrein always may.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Trust {
    /// The trusted public keys, each as `ed25519:HEX` under a name of your choice.
    pub keys: IndexMap<String, Signer>,
    /// Whether every module and adapter that does not come with Checkrein must be signed with one of `keys`.
    pub require_signature: bool,
}

impl Trust {
    /// The name of a key, if it is trusted.
    pub fn name_of(&self, signer: &Signer) -> Option<&str> {
        self.keys.iter().find(|(_, key)| *key == signer).map(|(name, _)| name.as_str())
    }

    /// Says why something with this signer may not be loaded, if it may not.
    pub fn admit(&self, signer: Option<&Signer>) -> Result<(), String> {
        match signer {
            _ if !self.require_signature => Ok(()),
            Some(signer) if self.name_of(signer).is_some() => Ok(()),
            Some(signer) => Err(format!(
                "it is signed by {signer}, which is not in `trust.keys`. Add that key, or have it signed with one that is"
            )),
            None => Err("it is not signed, and `trust.require_signature` is on. Sign it with a key of `trust.keys`".into()),
        }
    }
}
