//! Loads, checks, caches, limits and calls Wasm components. No other crate uses wasmtime.

mod adapter;
mod binary;
mod cache;
mod error;
#[cfg(test)]
mod growth;
mod guest;
mod policy;
mod runtime;

pub use adapter::{Adapter, Capture, Delivery, EnvValue, Launch, ManifestEntry, ResolvedRun};
pub use binary::{Outline, SigningKey, World, with_pack};
pub use error::{GuestError, LoadError};
pub use guest::{Probe, SharedMemory};
pub use policy::{
    Context, Description, Effects, PolicyHost, PolicyInput, PolicyInstance, PolicyModule,
    PolicyOutput, StateWrite,
};
pub use runtime::Runtime;
