//! Components in OCI registries.

mod artifact;
mod cache;
mod registry;

use oci_client::Reference;

pub use cache::pinned;
pub use checkrein_config::OCI_SCHEME as SCHEME;
pub use registry::{Pulled, pull, push};

/// Why a component was not pushed or pulled. Each message names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe them")]
pub enum OciError {
    #[error(
        "this is not a registry's reference. Write it like oci://registry.example.com/team/name:1.0, in lower case and with no login."
    )]
    BadReference,
    #[error(
        "a tag can be moved, so the entry needs a digest. Add `@sha256:...`, which `checkrein policy push` and `inspect` print."
    )]
    Unpinned,
    #[error("the registry {0} cannot be reached: {1}. Check its address, and that it is up.")]
    Unreachable(String, String),
    #[error(
        "the registry {0} refuses access. Sign in with `docker login {0}` or `podman login {0}`."
    )]
    Unauthorized(String),
    #[error("the registry has no {0}. Check the name, and the tag or digest.")]
    Missing(String),
    #[error(
        "what the registry sent does not have the digest that was asked for, so it was discarded. Push it again, or use another registry."
    )]
    WrongDigest,
    #[error(
        "it is not a Wasm artifact with one `application/wasm` layer of at most 128 MiB. Push the component with `checkrein policy push`."
    )]
    NotWasm,
    #[error("the registry's answer cannot be used: {0}.")]
    BadResponse(String),
    #[error("{0} cannot be used: {1}.")]
    Local(&'static str, String),
}

/// Reads what follows `oci://`. No registry is assumed.
fn reference(written: &str) -> Result<Reference, OciError> {
    let reference: Reference = written.parse().map_err(|_| OciError::BadReference)?;
    let is_named = written.split_once('/').is_some_and(|(host, _)| host == reference.registry());
    is_named.then_some(reference).ok_or(OciError::BadReference)
}

/// The last part of the repository, which names a local copy, and so an adapter's agent.
fn file_name(reference: &Reference) -> String {
    format!("{}.wasm", reference.repository().rsplit('/').next().unwrap_or_default())
}
