//! Confinement without namespaces: Landlock, seccomp and no privileges.
//!
//! All three restrict a thread and what it starts, so they are applied on a thread made for the
//! purpose, and the rest of the process stays free.

use std::ffi::OsString;
use std::{io, thread};

use landlock::{
    ABI, Access, AccessFs, AccessNet, LandlockStatus, NetPort, RestrictionStatus, Ruleset,
    RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities, set_no_new_privs};
use serde::{Deserialize, Serialize};

use super::sockets;

/// The newest Landlock that the rules were written for.
const NEWEST: ABI = ABI::V9;

/// What the running kernel enforces.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct KernelSupport {
    /// The version of Landlock, or 0.
    pub landlock: u8,
    pub seccomp: bool,
}

impl KernelSupport {
    /// Finds out by trying, since a container may refuse what its kernel has.
    pub fn probe() -> Self {
        let trial = on_own_thread(|| {
            let landlock = match Confinement::default().landlock().map(|status| status.landlock) {
                Ok(LandlockStatus::Available { effective_abi, .. }) => effective_abi as u8,
                _ => 0,
            };
            Ok(Self { landlock, seccomp: sockets::restrict(true, false).is_ok() })
        });
        trial.unwrap_or_default()
    }

    pub fn limits_files(self) -> bool {
        self.landlock >= 1
    }

    pub fn limits_truncation(self) -> bool {
        self.landlock >= 3
    }

    pub fn limits_tcp(self) -> bool {
        self.landlock >= 4
    }

    pub fn limits_signals(self) -> bool {
        self.landlock >= 6
    }

    fn limits_unix_sockets(self) -> bool {
        self.landlock >= 9
    }
}

/// All that a command may reach.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Confinement {
    /// What the user was told is enforced. Failing to apply it is an error.
    pub kernel: KernelSupport,
    /// Folders in which only the names can be read.
    pub list: Vec<OsString>,
    pub read: Vec<OsString>,
    pub write: Vec<OsString>,
    /// The TCP ports that can be connected to.
    pub ports: Vec<u16>,
}

impl Confinement {
    /// Restricts this thread and all that it starts.
    pub(super) fn apply(&self) -> io::Result<()> {
        if self.kernel.limits_files()
            && self.landlock().map_err(io::Error::other)?.ruleset == RulesetStatus::NotEnforced
        {
            return Err(io::Error::other("the kernel did not enforce the Landlock rules"));
        }
        if self.kernel.seccomp {
            sockets::restrict(!self.ports.is_empty(), self.kernel.limits_unix_sockets())
                .map_err(io::Error::other)?;
        }
        drop_privileges()
    }

    fn landlock(&self) -> Result<RestrictionStatus, RulesetError> {
        let connect = |port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp));
        Ruleset::default()
            .handle_access(AccessFs::from_all(NEWEST))?
            .handle_access(AccessNet::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?
            .create()?
            .add_rules(path_beneath_rules(&self.list, AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(&self.read, AccessFs::from_read(NEWEST)))?
            .add_rules(path_beneath_rules(&self.write, AccessFs::from_all(NEWEST)))?
            .add_rules(self.ports.iter().copied().map(connect))?
            .restrict_self()
    }
}

/// Leaves this thread no capability and no way to gain one, even if it is root's.
pub(super) fn drop_privileges() -> io::Result<()> {
    set_no_new_privs(true)?;
    let none = CapabilitySet::empty();
    Ok(set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}

pub(super) fn on_own_thread<T: Send>(work: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, work)?;
        thread.join().map_err(|_| io::Error::other("the confining thread panicked"))?
    })
}
