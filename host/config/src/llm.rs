//! The `llm` block.

use std::path::PathBuf;

use checkrein_wire::{ProviderKind, Wire};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Catalog, Mistakes, Place, ProviderLimits, Retry, is_variable_name};

/// Providers, models and prices.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    /// Where requests go, in order of preference.
    pub providers: Vec<Provider>,
    /// `PROVIDER/MODEL`, or a bare model name.
    pub default_model: Option<String>,
    /// The models to try, in order, when the one that was asked for cannot answer.
    pub fallback_chain: Vec<String>,
    /// What is known about each model.
    pub model_catalog: Catalog,
}

/// One model service.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// The name before the `/` in a model's full name.
    pub id: String,
    /// Which API it serves.
    pub kind: ProviderKind,
    /// Its address, if not the kind's usual one.
    pub base_url: Option<String>,
    /// The environment variable that holds its key.
    pub api_key_env: Option<String>,
    /// Whether it has no key, and takes each user's own login to the vendor's CLI.
    #[serde(default)]
    pub subscription: bool,
    /// The wires that it serves, if fewer than its kind's.
    pub wires: Option<Vec<Wire>>,
    /// Fields, blocks and items that the gateway does not understand, and is to pass on all the same.
    #[serde(default)]
    pub pass_through: Vec<String>,
    /// For kind `script`: the file of replies.
    pub script: Option<PathBuf>,
    /// How a failed request is tried again.
    #[serde(default)]
    pub retry: Retry,
    /// How hard it may be pressed.
    #[serde(default)]
    pub limits: ProviderLimits,
    /// Where it was declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

impl Provider {
    /// A provider with its kind's usual address, and no key.
    pub fn new(id: &str, kind: ProviderKind) -> Self {
        Self {
            id: id.into(),
            kind,
            base_url: None,
            api_key_env: None,
            subscription: false,
            wires: None,
            pass_through: Vec::new(),
            script: None,
            retry: Retry::default(),
            limits: ProviderLimits::default(),
            place: None,
        }
    }

    /// Whether a request in this wire can be sent to it.
    pub fn speaks(&self, wire: Wire) -> bool {
        let takes_it =
            !self.subscription || self.kind.subscription().is_some_and(|(own, _)| own == wire);
        takes_it
            && self.kind.speaks(wire)
            && self.wires.as_ref().is_none_or(|wires| wires.contains(&wire))
    }
}

impl Llm {
    pub(super) fn finish_reading(&mut self, place: &Place, mistakes: &mut Mistakes) {
        self.model_catalog.check(&place.under(&["model_catalog"]), mistakes);
        let mut ids = Vec::new();
        for (index, provider) in self.providers.iter_mut().enumerate() {
            let place = place.under(&["providers"]).under(&[index]);
            let id = provider.id.clone();
            let mut note =
                |key, message: String| mistakes.push(place.under(&[key]).mistake(message));
            if id.is_empty() || id.contains('/') {
                note("id", format!("`{id}` cannot be a provider's id. Use a name with no `/`."));
            }
            if ids.contains(&id) {
                note("id", format!("two providers have the id `{id}`. Rename one."));
            }
            match (provider.kind == ProviderKind::Script, provider.script.is_some()) {
                (true, false) => note(
                    "kind",
                    "a provider of kind `script` needs `script`: its file of replies. Add it."
                        .into(),
                ),
                (false, true) => note(
                    "script",
                    "only a provider of kind `script` takes `script`. Remove it.".into(),
                ),
                _ => {}
            }
            let spoken = || Wire::ALL.into_iter().filter(|wire| provider.kind.speaks(*wire));
            if let Some(wires) = &provider.wires
                && (wires.is_empty() || !wires.iter().all(|wire| provider.kind.speaks(*wire)))
            {
                let names = spoken().map(Wire::name).collect::<Vec<_>>().join(", ");
                note(
                    "wires",
                    format!(
                        "`wires` can only narrow what this kind of provider speaks. List one or more of: {names}."
                    ),
                );
            }
            // The value is not shown: a key pasted here by mistake must not reach a log.
            if !provider.api_key_env.iter().all(|name| is_variable_name(name)) {
                note("api_key_env", "`api_key_env` takes the name of an environment variable, not a key. Put the key in a variable and name it here.".into());
            }
            if provider.subscription && provider.kind.subscription().is_none() {
                note(
                    "subscription",
                    "only the kinds `anthropic` and `openai_compatible` take a login. Remove it."
                        .into(),
                );
            } else if provider.subscription && provider.api_key_env.is_some() {
                note(
                    "subscription",
                    "a provider takes either logins or a key. Make them two providers.".into(),
                );
            }
            if provider.retry.backoff_cap_seconds < provider.retry.backoff_base_seconds {
                note(
                    "retry",
                    "`backoff_cap_seconds` is below `backoff_base_seconds`. Raise it.".into(),
                );
            }
            ids.push(id);
            provider.script = provider.script.as_deref().map(|script| place.resolve(script));
            provider.place = Some(place);
        }
    }
}
