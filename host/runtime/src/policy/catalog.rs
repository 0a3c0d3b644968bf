//! The `catalog` interface.

use checkrein_model::{Price, Tokens};
use wasmtime::Result;

use super::{PolicyGuest, wit};

impl wit::catalog::Host for PolicyGuest {
    fn context_window(&mut self, model: String) -> Result<Option<u64>> {
        Ok(self.evaluation()?.input.host.model(&model).context_window)
    }

    fn price(&mut self, model: String, input: u64, output: u64) -> Result<Option<u64>> {
        Ok(cost(self.evaluation()?.input.host.model(&model).known_price(), input, output))
    }

    fn charge(&mut self, model: String, input: u64, output: u64) -> Result<Option<u64>> {
        Ok(cost(self.evaluation()?.input.host.model(&model).price(), input, output))
    }
}

fn cost(price: Option<Price>, input: u64, output: u64) -> Option<u64> {
    Some(price?.of(Tokens { input, output, ..Tokens::default() }).0)
}
