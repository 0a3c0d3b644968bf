//! A table of models in models.dev's format.

use std::collections::HashMap;

use checkrein_model::{ModelFacts, PriceFactors, Tier};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

/// The vendors whose prices stand for a model wherever it is served. Those that also resell
/// others' models come last.
pub const MAKERS: [&str; 10] = [
    "anthropic",
    "openai",
    "google",
    "deepseek",
    "xai",
    "moonshotai",
    "zai",
    "minimax",
    "mistral",
    "alibaba",
];

/// Facts by vendor, and then by the [`key`] of a model's name.
#[derive(Default)]
pub struct Table(HashMap<String, IndexMap<String, (String, ModelFacts)>>);

#[derive(Deserialize)]
struct Vendor<'a> {
    #[serde(borrow)]
    models: IndexMap<String, &'a RawValue>,
}

#[derive(Deserialize)]
struct Model {
    limit: Option<Limit>,
    cost: Option<Cost>,
}

#[derive(Default, Deserialize)]
struct Limit {
    context: Option<u64>,
    input: Option<u64>,
    output: Option<u64>,
}

#[derive(Deserialize)]
struct Cost {
    input: f64,
    output: f64,
    reasoning: Option<f64>,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    input_audio: Option<f64>,
    output_audio: Option<f64>,
    /// This and the next three are only in the embedded tables.
    cache_write_1h: Option<f64>,
    output_image: Option<f64>,
    search: Option<f64>,
    #[serde(default)]
    factors: PriceFactors,
    #[serde(default)]
    tiers: Vec<Cost>,
    /// Where this cost begins, if it is one of `tiers`.
    tier: Option<Threshold>,
    /// The older way to give one tier.
    context_over_200k: Option<Box<Cost>>,
}

#[derive(Deserialize)]
struct Threshold {
    size: u64,
}

impl Table {
    /// Reads the makers and `others`. An entry that makes no sense is left out, and a text with no
    /// usable price at all gives None.
    pub fn read(text: &str, others: &[String]) -> Option<Self> {
        let vendors: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        let vendor = |id: &str| {
            let Vendor { models } = serde_json::from_str(vendors.get(id)?.get()).ok()?;
            let models = models.into_iter().filter_map(|(name, model)| {
                let model: Model = serde_json::from_str(model.get()).ok()?;
                Some((key(&name), (name, model.facts())))
            });
            Some((id.to_owned(), models.collect()))
        };
        let ids = MAKERS.into_iter().chain(others.iter().map(String::as_str));
        let table = Self(ids.filter_map(vendor).collect());
        let mut models = table.0.values().flat_map(IndexMap::values);
        models.any(|(_, facts)| facts.price().is_some()).then_some(table)
    }

    /// A model as one vendor sells it.
    pub fn at(&self, vendor: &str, model: &str) -> Option<ModelFacts> {
        Some(self.0.get(vendor)?.get(&key(model))?.1)
    }

    /// A model as its maker sells it.
    pub fn at_maker(&self, model: &str) -> Option<ModelFacts> {
        MAKERS.iter().find_map(|maker| self.at(maker, model))
    }

    /// What a vendor sells, by name.
    pub fn models(&self, vendor: &str) -> impl Iterator<Item = &(String, ModelFacts)> + use<'_> {
        self.0.get(vendor).into_iter().flat_map(IndexMap::values)
    }
}

/// Resellers write `claude-haiku-4.5` for `claude-haiku-4-5`, and differ in letter case.
fn key(model: &str) -> String {
    model.to_ascii_lowercase().replace('.', "-")
}

impl Model {
    fn facts(self) -> ModelFacts {
        let Limit { context, input, output } = self.limit.unwrap_or_default();
        ModelFacts {
            context_window: context.into_iter().chain(input).filter(|size| *size > 0).min(),
            max_output_tokens: output.filter(|size| *size > 0),
            ..self.cost.and_then(|cost| cost.facts()).unwrap_or_default()
        }
    }
}

impl Cost {
    fn facts(&self) -> Option<ModelFacts> {
        let base = self.above(0)?;
        let tiers: Option<Vec<Tier>> = match (&self.context_over_200k, self.tiers.as_slice()) {
            (Some(cost), []) => Some(vec![cost.above(200_000)?]),
            (_, tiers) => tiers.iter().map(|cost| cost.above(cost.tier.as_ref()?.size)).collect(),
        };
        Some(ModelFacts {
            cost_input_per_mtok: Some(base.cost_input_per_mtok),
            cost_output_per_mtok: Some(base.cost_output_per_mtok),
            cost_reasoning_per_mtok: base.cost_reasoning_per_mtok,
            cost_cache_read_per_mtok: base.cost_cache_read_per_mtok,
            cost_cache_write_per_mtok: base.cost_cache_write_per_mtok,
            cost_cache_write_1h_per_mtok: base.cost_cache_write_1h_per_mtok,
            cost_audio_input_per_mtok: self.input_audio.and_then(sane),
            cost_audio_output_per_mtok: self.output_audio.and_then(sane),
            cost_image_output_per_mtok: self.output_image.and_then(sane),
            cost_per_search: self.search.and_then(sane),
            price_factors: self.factors,
            tiers: Some(tiers?)
                .filter(|tiers| !tiers.is_empty())
                .map(TryInto::try_into)
                .transpose()
                .ok()?,
            ..ModelFacts::default()
        })
    }

    fn above(&self, tokens: u64) -> Option<Tier> {
        Some(Tier {
            above_input_tokens: tokens,
            cost_input_per_mtok: sane(self.input)?,
            cost_output_per_mtok: sane(self.output)?,
            cost_reasoning_per_mtok: self.reasoning.and_then(sane),
            cost_cache_read_per_mtok: self.cache_read.and_then(sane),
            cost_cache_write_per_mtok: self.cache_write.and_then(sane),
            cost_cache_write_1h_per_mtok: self.cache_write_1h.and_then(sane),
        })
    }
}

/// A zero stands for an unknown price or a subscription as often as for a free model, so only an
/// override makes anything free.
fn sane(rate: f64) -> Option<f64> {
    (1e-6..=1e6).contains(&rate).then_some(rate)
}
