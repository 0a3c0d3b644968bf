//! What the host tells a helper: a line of JSON, then the command's input.

use std::ffi::OsString;
use std::io::{self, BufRead};

use serde::{Deserialize, Serialize};

use super::{CommandAllowlist, Confinement, NamespaceSetup};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct HelperRequest {
    /// Empty in a trial, which sets everything up and runs nothing.
    pub argv: Vec<String>,
    /// Of two values for one name, the later holds.
    pub env: Vec<(OsString, OsString)>,
    pub workspace: OsString,
    pub commands: Option<CommandAllowlist>,
    pub role: Role,
    /// The rows and columns of the command's terminal, if it is to have one.
    pub terminal: Option<(u16, u16)>,
    pub inbound_socket: OsString,
    pub input_is_inbound: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Role {
    /// The first process of new namespaces, with each loopback port and the socket that it leads to.
    Init { forwards: Vec<(u16, OsString)>, setup: NamespaceSetup },
    /// An ordinary process of the host, which must confine the command itself.
    Subreaper(Confinement),
}

impl HelperRequest {
    pub fn encode(&self, stdin: &[u8]) -> io::Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(&(self, stdin.len()))?;
        bytes.push(b'\n');
        bytes.extend_from_slice(stdin);
        Ok(bytes)
    }

    pub fn read(mut from: impl BufRead) -> io::Result<(Self, Vec<u8>)> {
        let mut line = String::new();
        from.read_line(&mut line)?;
        let (request, length): (Self, usize) = serde_json::from_str(&line)?;
        let mut stdin = vec![0; length];
        from.read_exact(&mut stdin)?;
        Ok((request, stdin))
    }
}
