//! Serving a server to one session, through a relay that judges what passes.

use std::sync::Arc;

use checkrein_mcp::{Connection, Endpoint, Logins, Relay, Target};

use super::definition::ServerDefinition;
use super::sandboxed::{SandboxedServer, ServerSandboxes};
use crate::governor::OutsideJudge;

impl ServerDefinition {
    /// Serves it to one session. Nothing is started until a client asks.
    pub fn endpoint(
        &self,
        sandboxes: &Arc<ServerSandboxes>,
        logins: Option<Logins>,
        judge: Arc<dyn OutsideJudge>,
    ) -> Result<Endpoint, String> {
        let target = match self.remote(logins)? {
            Some(remote) => Target::Remote(remote.into()),
            None => {
                let (sandboxes, judge) = (Arc::clone(sandboxes), Arc::clone(&judge));
                Target::Local(Arc::new(SandboxedServer {
                    definition: self.clone(),
                    secrets: self.secrets()?,
                    sandboxes,
                    judge,
                }))
            }
        };
        let connection = Connection::new(&self.name, &self.settings, target);
        self.expanded.iter().for_each(|secret| connection.withhold(secret));
        Ok(Endpoint::new(Relay::new(
            &self.name,
            self.settings.trusted == Some(true),
            Arc::new(connection),
            judge,
        )))
    }
}
