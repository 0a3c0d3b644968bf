//! The gateway between an agent and its model provider.
//!
//! Each request and reply becomes events for the engine, and only what the engine allows is passed
//! on. `wire` reads and writes the formats, `judge` decides what happens to their content whatever
//! the format, and `exchange` takes one request through both and a `provider`.

mod body;
mod estimate;
mod exchange;
mod failure;
mod fingerprint;
mod gateway;
mod grants;
mod inquiry;
mod judge;
mod mask;
mod progress;
mod provider;
mod sse;
mod tenant;
#[cfg(test)]
mod tests;
mod wire;

use checkrein_model::json;

pub use body::{LARGE as LARGE_BODY, LIMIT as BODY_LIMIT};
pub use gateway::{Admission, Gateway, offered_tokens};
pub use grants::GrantedCalls;
pub use progress::{Sequel, Standing};
pub use provider::{Providers, Route, RouteError, causes, client, secret_from};
pub use tenant::Tenant;
