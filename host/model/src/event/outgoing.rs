//! A request that the proxy has read.

use serde::{Deserialize, Serialize};

/// An HTTP request to a host that has a credential, or is open only for downloads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutgoingRequest {
    /// A name or an address.
    pub host: String,
    /// The port.
    pub port: u16,
    /// Such as `GET`.
    pub method: String,
    /// With its escapes decoded, and without the query, which may hold a signature.
    pub path: String,
    /// Whether it has a query.
    #[serde(default)]
    pub has_query: bool,
    /// Whether it can change something or upload: it is neither a `GET` or `HEAD` with no body, nor git's fetch.
    #[serde(default)]
    pub sends: bool,
    /// The name of the credential that the proxy will put in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credential: Option<String>,
    /// What it does to each ref, if it is a git push.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<RefUpdate>,
}

/// One ref of a push.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefUpdate {
    /// Such as `refs/heads/main`.
    pub name: String,
    /// The object that it names now.
    #[serde(default)]
    pub old: String,
    /// The object that it is to name.
    #[serde(default)]
    pub new: String,
    /// What that does.
    pub change: RefChange,
}

/// What a push does to a ref.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefChange {
    /// It is new.
    Create,
    /// It keeps all its commits.
    FastForward,
    /// It could not be shown to keep them.
    Force,
    /// It is removed.
    Delete,
}

impl RefUpdate {
    /// The change in words.
    pub fn line(&self) -> String {
        let verb = match self.change {
            RefChange::Create => "creates",
            RefChange::FastForward => "adds to",
            RefChange::Force => "overwrites",
            RefChange::Delete => "deletes",
        };
        format!("{verb} {}", self.name)
    }
}
