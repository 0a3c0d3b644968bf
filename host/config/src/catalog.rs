//! The `llm.model_catalog` block.

use checkrein_model::{ModelFacts, http_url};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::outgoing::check_address;
use crate::{Mistakes, Place};

/// Where models' limits and prices come from.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Catalog {
    /// Whether to refresh the built-in table from models.dev.
    pub enabled: bool,
    /// Where to refresh from, in the format of models.dev. The default is `https://models.dev/api.json`.
    pub url: Option<String>,
    /// Facts by `PROVIDER/MODEL` or by bare model name. They win over any table.
    pub overrides: IndexMap<String, ModelFacts>,
}

impl Catalog {
    /// The address to refresh from, if that is switched on.
    pub fn source(&self) -> Option<Url> {
        let url = self.url.as_deref().unwrap_or("https://models.dev/api.json");
        http_url(url).filter(|_| self.enabled)
    }

    pub(super) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        self.url.iter().for_each(|url| check_address("url", url, place, mistakes));
        for (model, facts) in &self.overrides {
            if facts.cost_input_per_mtok.is_some() != facts.cost_output_per_mtok.is_some() {
                let message = "half a price cannot be counted. Give both `cost_input_per_mtok` and `cost_output_per_mtok`.";
                mistakes.push(place.under(&["overrides", model]).mistake(message));
            }
        }
    }
}
