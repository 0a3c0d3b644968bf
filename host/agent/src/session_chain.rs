//! Which sessions a run has, and where they are kept.

use checkrein_config::CommandError;
use serde::{Deserialize, Serialize};

/// The sessions of a run, each the parent of the next.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionChain {
    /// The address of their server, unless they are in the data folder.
    pub server: Option<String>,
    /// Their ids.
    pub ids: Vec<String>,
}

impl SessionChain {
    /// Its ids, if it is at this server, or with none in the data folder.
    pub(crate) fn ids_at(&self, server: Option<&str>) -> Result<&[String], CommandError> {
        let place = self.server.as_deref().unwrap_or("this machine");
        let ids =
            Some(&self.ids[..]).filter(|ids| !ids.is_empty() && self.server.as_deref() == server);
        ids.ok_or_else(|| CommandError::usage(format!("it was governed by {place}")))
    }
}
