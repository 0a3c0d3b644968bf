//! The `llm` block.

use std::env;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Catalog, Mistakes, Place, Provider};

/// Providers, models and prices.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    /// Where requests go, in order of preference. Without any, `run` and `serve` take providers from the
    /// environment.
    pub providers: Vec<Provider>,
    /// The model of a run that names none, as `PROVIDER/MODEL` or a bare name.
    pub default_model: Option<String>,
    /// The models to try, in order, when the one that was asked for cannot answer.
    pub fallback_chain: Vec<String>,
    /// What is known about each model.
    pub model_catalog: Catalog,
}

impl Llm {
    /// The files that hold providers' credentials, which no sandbox may see.
    pub fn credential_files(&self) -> Vec<PathBuf> {
        let named = self.providers.iter().filter_map(|provider| provider.credentials_file.clone());
        named.chain(env::var_os("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from)).collect()
    }

    pub(super) fn finish_reading(&mut self, place: &Place, mistakes: &mut Mistakes) {
        self.model_catalog.check(&place.under(&["model_catalog"]), mistakes);
        let mut ids = Vec::new();
        for (index, provider) in self.providers.iter_mut().enumerate() {
            let (place, id) = (place.under(&["providers"]).under(&[index]), provider.id.clone());
            if ids.contains(&id) {
                let message = format!("two providers have the id `{id}`. Rename one.");
                mistakes.push(place.under(&["id"]).mistake(message));
            }
            ids.push(id);
            provider.finish_reading(place, mistakes);
        }
    }
}
