//! Encryption of what must not be readable in the database.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use checkrein_model::{Digest, Secret, random_hex};

use crate::{Result, StoreError};

const NONCE_BYTES: usize = 24;
const SHORTEST_KEY: usize = 32;

/// The one secret from which the store's others are derived. It is never in the database.
#[derive(Clone, Debug)]
pub struct DataKey(Secret);

impl DataKey {
    /// A key that ends with the process.
    pub fn random() -> Self {
        Self(Secret::new(random_hex::<32>()))
    }

    /// A key that the admin supplies.
    pub fn new(text: &str) -> Result<Self> {
        match text.trim() {
            key if key.len() >= SHORTEST_KEY => Ok(Self(Secret::new(key))),
            _ => Err(StoreError::Key(format!(
                "it has under {SHORTEST_KEY} characters. Make one with `openssl rand -hex 32`"
            ))),
        }
    }

    /// The key in a file, which is made, for its owner alone, if it is missing.
    pub fn in_file(path: &Path) -> Result<Self> {
        let read = || {
            if !path.exists() {
                // Linked into place whole, since another process may be starting too.
                let mut file = tempfile::NamedTempFile::new_in(path.with_file_name("."))?;
                writeln!(file, "{}", Self::random().0.expose())?;
                file.as_file().sync_all()?;
                match file.persist_noclobber(path).map_err(io::Error::from) {
                    Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                        return Err(error);
                    }
                    _ => {}
                }
            }
            fs::read_to_string(path)
        };
        Self::new(&read().map_err(|error| StoreError::Key(format!("{}: {error}", path.display())))?)
    }

    pub(crate) fn derive(&self, purpose: &str) -> Digest {
        Digest::of_parts(&[self.0.expose(), purpose])
    }

    /// Encrypts a value.
    pub fn seal(&self, plain: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_BYTES] = rand::random();
        let sealed = self.cipher().encrypt(&nonce.into(), plain);
        [&nonce[..], &sealed.expect("a stored value is far below the cipher's limit")].concat()
    }

    /// Decrypts one, unless it is damaged or another key sealed it.
    pub fn open(&self, sealed: &[u8]) -> Result<Vec<u8>> {
        let parts = sealed.split_first_chunk::<NONCE_BYTES>();
        let plain = parts.and_then(|(nonce, rest)| self.cipher().decrypt(nonce.into(), rest).ok());
        plain.ok_or_else(|| {
            let cause = "it is not the one that this session's masked values were encrypted with. \
                         Put that key back, or start a new session";
            StoreError::Key(cause.into())
        })
    }

    fn cipher(&self) -> XChaCha20Poly1305 {
        XChaCha20Poly1305::new(self.derive("sealing").bytes().into())
    }
}
