//! Serves MCP servers to clients, with every message judged.
//!
//! A client talks to an [`Endpoint`]. That hands each request to a [`Relay`], which has it judged and passes it to a
//! [`Server`]: usually a [`Connection`] to a local program or to an address.

mod connection;
mod endpoint;
mod handler;
mod inbox;
mod local;
mod oauth;
mod relay;
mod remote;
mod secrets;
mod server;

pub use connection::{Connection, Target};
pub use endpoint::Endpoint;
pub use local::{Launched, Launcher, ServerProcess};
pub use oauth::Logins;
pub use relay::{Judge, Relay};
pub use remote::Remote;
pub use server::{Caller, Failure, Inbound, Server};

/// The largest message in either direction.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
