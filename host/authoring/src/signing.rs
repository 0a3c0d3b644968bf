//! Signing keys, and signing with them.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use checkrein_config::{CommandError, Signer, read_bounded};
use checkrein_model::decode;
use checkrein_runtime::SigningKey;

use crate::component::{Component, load_error};

const MAX_KEY_BYTES: usize = 4096;

impl Component {
    /// The component with the signature of the key in this file, if one is given.
    pub fn signed_with(self, key: Option<&Path>) -> Result<Self, CommandError> {
        let Some(path) = key else { return Ok(self) };
        // The path is not shown: a key pasted in its place must not reach a log.
        let bytes = read_bounded(path, MAX_KEY_BYTES).map_err(|error| {
            CommandError::usage(format!(
                "the file that --key names cannot be read: {error}. Check its path."
            ))
        })?;
        let key = decode(&bytes)
            .ok()
            .and_then(|text| SigningKey::from_pem(text.replace('\r', "").trim()));
        let key = key.ok_or_else(|| {
            CommandError::usage("the file that --key names is not an Ed25519 private key in PEM. Make one with `checkrein policy keygen`.")
        })?;
        let signed = key.sign(&self.bytes).map_err(|error| load_error(&self.source, error))?;
        Self::of(self.source, signed)
    }
}

/// Writes a new private key, never over another file, and returns its public key.
pub fn generate_key(path: &Path) -> Result<Signer, CommandError> {
    let key = SigningKey::generate();
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path);
    file.and_then(|mut file| file.write_all(key.to_pem().expose().as_bytes())).map_err(
        |error| {
            CommandError::usage(format!(
                "{} cannot be made: {error}. Give the path of a new file.",
                path.display()
            ))
        },
    )?;
    Ok(key.signer())
}
