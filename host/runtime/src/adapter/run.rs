//! The `run` interface.

use checkrein_wire::Wire;
use wasmtime::Result;

use super::{AdapterGuest, wit};
use crate::GuestError;

/// All that an adapter may know about a run. It holds no secret.
#[derive(Clone, Debug)]
pub struct ResolvedRun {
    /// The task.
    pub prompt: String,
    /// The model, without its provider.
    pub model: String,
    /// The model's context window.
    pub context_window: Option<u64>,
    /// The most that the model can write in a reply.
    pub max_output_tokens: Option<u64>,
    /// The wire to speak.
    pub wire: Wire,
    /// The gateway's origin inside the sandbox.
    pub gateway_url: String,
    /// The run's own home folder.
    pub home: String,
    /// The folder to work in.
    pub workspace: String,
}

impl AdapterGuest {
    fn run(&self) -> Result<&ResolvedRun, GuestError> {
        self.job
            .run
            .as_ref()
            .ok_or_else(|| GuestError::malformed("it read the run during `describe`"))
    }
}

impl wit::run::Host for AdapterGuest {
    fn pack(&mut self) -> Result<String> {
        Ok(self.job.pack.clone())
    }

    fn settings(&mut self) -> Result<String> {
        Ok(self.job.settings.clone())
    }

    fn prompt(&mut self) -> Result<String> {
        Ok(self.run()?.prompt.clone())
    }

    fn model(&mut self) -> Result<String> {
        Ok(self.run()?.model.clone())
    }

    fn context_window(&mut self) -> Result<Option<u64>> {
        Ok(self.run()?.context_window)
    }

    fn max_output_tokens(&mut self) -> Result<Option<u64>> {
        Ok(self.run()?.max_output_tokens)
    }

    fn wire(&mut self) -> Result<String> {
        Ok(self.run()?.wire.name().into())
    }

    fn gateway_url(&mut self) -> Result<String> {
        Ok(self.run()?.gateway_url.clone())
    }

    fn home(&mut self) -> Result<String> {
        Ok(self.run()?.home.clone())
    }

    fn workspace(&mut self) -> Result<String> {
        Ok(self.run()?.workspace.clone())
    }
}
