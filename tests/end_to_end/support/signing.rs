//! Signing keys, and the configuration that trusts one.

use super::harness::Site;

/// Makes `NAME.key` in the workspace, and gives its public key.
pub fn keygen(site: &Site, name: &str) -> String {
    site.policy(&["keygen", &format!("{name}.key")]).said("ed25519:").stdout.trim().into()
}

pub fn trust(signer: &str) -> String {
    format!("trust: {{require_signature: true, keys: {{team: '{signer}'}}}}\n")
}
