//! The network: the `access.hosts` policy, host names, and the hosts that a call contacts.

mod contact;
mod host;
mod mention;
mod policy;

pub use contact::{contacted_by, contacted_in};
pub use host::{Host, HostPattern};
pub use policy::Hosts;
