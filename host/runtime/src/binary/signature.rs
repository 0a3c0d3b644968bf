//! Ed25519 signatures in a component's first section, in the format of the WebAssembly tool
//! conventions. The key's id is the public key itself, so a file alone shows who signed it.

use checkrein_config::Signer;
use checkrein_model::Secret;
use wasmsign2::{KeyPair, Module, PublicKey, SecretKey, Section, WSError};

use super::Outline;
use crate::LoadError;

/// A private key.
pub struct SigningKey(SecretKey);

impl SigningKey {
    /// A new one.
    pub fn generate() -> Self {
        Self(KeyPair::generate().sk)
    }

    /// Reads PKCS #8, as `openssl genpkey -algorithm ed25519` writes it.
    pub fn from_pem(pem: &str) -> Option<Self> {
        SecretKey::from_pem(pem).ok().map(Self)
    }

    /// The key in that form.
    pub fn to_pem(&self) -> Secret {
        Secret::new(self.0.to_pem())
    }

    /// Its public key.
    pub fn signer(&self) -> Signer {
        Signer::of(&self.0.sk.public_key()[..])
    }

    /// The component with this key's signature, in the place of any other.
    pub fn sign(&self, mut component: &[u8]) -> Result<Vec<u8>, LoadError> {
        Outline::read(component)?.world()?;
        let (id, mut signed) = (self.0.sk.public_key().to_vec(), Vec::new());
        let module = Module::deserialize(&mut component).and_then(|it| self.0.sign(it, Some(&id)));
        let written = module.and_then(|module| module.serialize(&mut signed));
        written.map(|()| signed).map_err(|error| LoadError::Invalid(error.to_string()))
    }
}

/// Verifies a component's signature, and says who made it. The caller must have checked that no section
/// runs past the end of the file. A signature whose key id is not a public key, as another tool may
/// write it, counts as none.
pub fn signer(mut component: &[u8]) -> Result<Option<Signer>, LoadError> {
    let claimed = |mut bytes: &[u8]| {
        let first = Module::iterate(Module::init_from_reader(&mut bytes)?)?.next().transpose()?;
        let Some(Section::Custom(section)) = first.filter(Section::is_signature_header) else {
            return Ok(None);
        };
        let sets = section.signature_data()?.signed_hashes_set.into_iter();
        let mut ids = sets.flat_map(|set| set.signatures).filter_map(|signature| signature.key_id);
        Ok::<_, WSError>(ids.find(|id| id.len() == 32))
    };
    let Some(key) = claimed(component).map_err(|_| LoadError::BadSignature)? else {
        return Ok(None);
    };
    // The library's own form of a key begins with a byte for Ed25519.
    let public = PublicKey::from_bytes(&[&[1], &key[..]].concat());
    let verified = public.and_then(|public| public.verify(&mut component, None));
    verified.map(|()| Some(Signer::of(&key))).map_err(|_| LoadError::BadSignature)
}
