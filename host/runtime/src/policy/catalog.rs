//! The `catalog` interface.

use checkrein_model::{Tokens, Usage};
use wasmtime::Result;

use super::{PolicyGuest, wit};

impl wit::catalog::Host for PolicyGuest {
    fn context_window(&mut self, model: String) -> Result<Option<u64>> {
        Ok(self.evaluation()?.inquiry.records.model(&model).context_window)
    }

    fn price(&mut self, model: String, input: u64, output: u64) -> Result<Option<u64>> {
        let price = self.evaluation()?.inquiry.records.model(&model).price();
        let tokens = Tokens { input, output, ..Tokens::default() };
        Ok(price.map(|price| Usage::priced(tokens, Some(price)).cost.0))
    }
}
