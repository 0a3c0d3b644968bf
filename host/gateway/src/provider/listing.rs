//! The models that a client is told about.

use checkrein_config::Llm;
use checkrein_wire::Wire;
use indexmap::IndexMap;

use super::{Providers, Route};

/// What the configuration says is on offer.
pub struct ListedModels {
    /// The default, fallback and overridden models.
    named: Vec<String>,
    /// Each provider that is at its usual address, with the vendor who is there.
    vendors: Vec<(String, &'static str)>,
}

impl ListedModels {
    pub fn new(llm: &Llm) -> Self {
        let named = llm.default_model.iter().chain(&llm.fallback_chain);
        let usual = llm.providers.iter().filter(|provider| provider.base_url.is_none());
        let vendors =
            usual.filter_map(|provider| Some((provider.id.clone(), provider.kind.vendor()?)));
        Self {
            named: named.chain(llm.model_catalog.overrides.keys()).cloned().collect(),
            vendors: vendors.collect(),
        }
    }
}

impl Providers {
    /// The models on offer to a session, its own first, by the names that reach them: bare at its
    /// own provider, and otherwise `PROVIDER/MODEL`.
    pub(crate) fn listing(&self, own: Option<&Route>) -> IndexMap<String, Route> {
        let sold = self.listed_models.vendors.iter().flat_map(|(id, vendor)| {
            self.catalog.names(vendor).into_iter().map(move |name| format!("{id}/{name}"))
        });
        let names = own.map(Route::to_string).into_iter();
        let names = names.chain(self.listed_models.named.iter().cloned()).chain(sold);
        // With one provider, every bare name reaches it.
        let only = self.entries.first().filter(|_| self.entries.len() == 1);
        let home = own.and_then(|own| self.entry(&own.provider)).or(only);
        let routes = names.filter_map(|name| self.route_preferring(home, &name, &Wire::ALL).ok());
        let named = routes.map(|route| {
            let is_home = home.is_some_and(|home| home.id == route.provider);
            let is_bare = is_home && !route.model.contains('/');
            (if is_bare { route.model.clone() } else { route.to_string() }, route)
        });
        named.collect()
    }
}
