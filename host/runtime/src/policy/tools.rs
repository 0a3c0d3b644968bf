//! The `tools` interface, through which a policy reads a tool call.

use std::sync::Arc;

use checkrein_model::{Action, ToolKind};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::shell::Command;
use super::{PolicyGuest, shell, wit};

/// The host's side of a `call` handle.
pub struct Call(pub(super) Arc<Action>);

impl PolicyGuest {
    fn action(&self, call: &Resource<Call>) -> Result<&Action> {
        Ok(&self.table.get(call)?.0)
    }
}

impl wit::tools::Host for PolicyGuest {}

impl wit::tools::HostCall for PolicyGuest {
    fn name(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(self.action(&call)?.call.name.clone())
    }

    fn arguments(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(self.action(&call)?.call.arguments.as_str().into())
    }

    fn kind(&mut self, call: Resource<Call>) -> Result<wit::types::ToolKind> {
        Ok(match self.action(&call)?.kind {
            ToolKind::Shell => wit::types::ToolKind::Shell,
            ToolKind::Read => wit::types::ToolKind::Read,
            ToolKind::Write => wit::types::ToolKind::Write,
            ToolKind::Fetch => wit::types::ToolKind::Fetch,
            ToolKind::Search => wit::types::ToolKind::Search,
            ToolKind::Spawn => wit::types::ToolKind::Spawn,
            ToolKind::Other => wit::types::ToolKind::Other,
        })
    }

    fn scripts(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.scripts.clone())
    }

    fn commands(&mut self, call: Resource<Call>) -> Result<Vec<Resource<Command>>> {
        let action = Arc::clone(&self.table.get(&call)?.0);
        let command = |index| Command { action: Arc::clone(&action), index };
        (0..action.shell().commands.len())
            .map(|index| Ok(self.table.push(command(index))?))
            .collect()
    }

    fn commands_json(&mut self, call: Resource<Call>) -> Result<String> {
        Ok(shell::to_json(&self.action(&call)?.shell().commands)?)
    }

    fn unknowns(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.shell().unknowns.clone())
    }

    fn paths(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.paths.clone())
    }

    fn urls(&mut self, call: Resource<Call>) -> Result<Vec<String>> {
        Ok(self.action(&call)?.urls.clone())
    }

    fn is_described(&mut self, call: Resource<Call>) -> Result<bool> {
        Ok(self.action(&call)?.is_described)
    }

    fn provider_side(&mut self, call: Resource<Call>) -> Result<bool> {
        Ok(self.action(&call)?.call.provider_side)
    }

    fn digest(&mut self, call: Resource<Call>) -> Result<String> {
        let vault = Arc::clone(&self.evaluation()?.input.vault);
        Ok(self.action(&call)?.call.digest(&vault).hex())
    }

    fn drop(&mut self, call: Resource<Call>) -> Result<()> {
        self.table.delete(call)?;
        Ok(())
    }
}
