//! The gateway between an agent and its model provider.
//!
//! Each request and reply becomes events for the engine, and only what the engine allows is passed
//! on. `routes` takes a request in, `judge` decides what happens to its content whatever its wire, and
//! `exchange` takes it through that to a `provider` and back.

mod body;
mod caller;
mod claims;
mod concealer;
mod error;
mod estimate;
mod exchange;
mod fingerprint;
mod gateway;
mod grants;
mod judge;
mod progress;
mod provider;
mod released;
mod routes;
mod session;
#[cfg(test)]
mod tests;

pub use released::{ANNOUNCE_HEADER, ReleasedCall};
pub use session::{CallerSession, GatewaySession};

pub use body::{LARGE as LARGE_BODY, LIMIT as BODY_LIMIT};
pub use caller::{KEY_HEADER, Login, USUAL_SESSION_HEADERS, has_any, offered_tokens};
pub use gateway::Gateway;
pub use grants::GrantedCalls;
pub use progress::{RunStatus, TurnResult, typed_digest};
pub use provider::{Providers, Route, RouteError, causes, client, secret_from};
