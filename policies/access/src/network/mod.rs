//! The network: the policies on hosts and pushes, host names, and the hosts that a call contacts.

mod contact;
mod host;
mod mention;
mod policy;
mod pushes;
mod unlisted;

pub use contact::{contacted_by, contacted_in};
pub use host::{Host, HostPattern};
pub use policy::Hosts;
pub use pushes::Pushes;
pub use unlisted::UnlistedHosts;
