//! A model's limits and prices, as a catalog or a configuration gives them.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::price::Rates;
use crate::{Money, Price, PriceFactors};

/// What a search of the web costs at Anthropic and OpenAI, in dollars.
const USUAL_SEARCH_FEE: f64 = 0.01;

/// One model's limits, and its prices in US dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelFacts {
    /// How many tokens fit in a request and its reply. Where the input has a lower limit, give that.
    #[schemars(range(min = 1))]
    pub context_window: Option<u64>,
    /// How many tokens fit in a reply.
    #[schemars(range(min = 1))]
    pub max_output_tokens: Option<u64>,
    /// The price of uncached input. Like every price here, it is in US dollars per million tokens. Give it
    /// together with the price of output.
    #[schemars(range(min = 0))]
    pub cost_input_per_mtok: Option<f64>,
    /// The price of output.
    #[schemars(range(min = 0))]
    pub cost_output_per_mtok: Option<f64>,
    /// The price of output that is reasoning. The default is that of output.
    #[schemars(range(min = 0))]
    pub cost_reasoning_per_mtok: Option<f64>,
    /// The price of input read from the cache. The default is that of input.
    #[schemars(range(min = 0))]
    pub cost_cache_read_per_mtok: Option<f64>,
    /// The price of input written to the cache. The default is that of input.
    #[schemars(range(min = 0))]
    pub cost_cache_write_per_mtok: Option<f64>,
    /// The price of input written to the cache for an hour. The default is that of other writes, but at least
    /// twice the input's if those cost extra.
    #[schemars(range(min = 0))]
    pub cost_cache_write_1h_per_mtok: Option<f64>,
    /// The price of uncached input that is audio. The default is that of text.
    #[schemars(range(min = 0))]
    pub cost_audio_input_per_mtok: Option<f64>,
    /// The price of output that is audio. The default is that of text.
    #[schemars(range(min = 0))]
    pub cost_audio_output_per_mtok: Option<f64>,
    /// The price of pictures that the model draws. The default is that of text.
    #[schemars(range(min = 0))]
    pub cost_image_output_per_mtok: Option<f64>,
    /// The price of one search of the web by the provider, in dollars. The default is 0.01.
    #[schemars(range(min = 0))]
    pub cost_per_search: Option<f64>,
    /// What service tiers and regions multiply the prices of tokens by.
    #[serde(default)]
    pub price_factors: PriceFactors,
    /// Up to 4 sets of prices for calls with a long input.
    #[schemars(with = "Option<Vec<Tier>>", length(max = Tiers::MAX))]
    pub tiers: Option<Tiers>,
    /// Whether no source prices the model, so that the prices are another model's.
    #[serde(skip)]
    pub is_assumed: bool,
    /// Whether the configuration gives its prices, which then win over a provider's own bill.
    #[serde(skip)]
    pub is_configured: bool,
    /// Whether the user's subscription pays for the model, so that its prices are only list prices.
    #[serde(skip)]
    pub is_covered: bool,
}

/// The prices of a whole call whose input, cached or not, is above a size. A cache price that is
/// left out rises in step with the input's.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    /// The size of input, cached or not, above which these prices apply to the whole call.
    pub above_input_tokens: u64,
    /// Uncached input.
    #[schemars(range(min = 0))]
    pub cost_input_per_mtok: f64,
    /// Output.
    #[schemars(range(min = 0))]
    pub cost_output_per_mtok: f64,
    /// Output that is reasoning.
    #[schemars(range(min = 0))]
    pub cost_reasoning_per_mtok: Option<f64>,
    /// Input read from the cache.
    #[schemars(range(min = 0))]
    pub cost_cache_read_per_mtok: Option<f64>,
    /// Input written to the cache.
    #[schemars(range(min = 0))]
    pub cost_cache_write_per_mtok: Option<f64>,
    /// Input written to the cache for an hour.
    #[schemars(range(min = 0))]
    pub cost_cache_write_1h_per_mtok: Option<f64>,
}

/// A model's tiers, in rising order.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<Tier>")]
pub struct Tiers([Option<Tier>; Self::MAX]);

impl Tiers {
    /// How many a model may have.
    pub const MAX: usize = 4;
}

impl TryFrom<Vec<Tier>> for Tiers {
    type Error = String;

    fn try_from(mut tiers: Vec<Tier>) -> Result<Self, String> {
        if tiers.len() > Self::MAX {
            return Err(format!("a model may have at most {} tiers", Self::MAX));
        }
        tiers.sort_by_key(|tier| tier.above_input_tokens);
        Ok(Self(std::array::from_fn(|index| tiers.get(index).copied())))
    }
}

impl ModelFacts {
    /// These facts, with the gaps filled from `other`. Its tiers and its rates for reasoning and
    /// one-hour writes belong to its own input price, and are not put beside a different one.
    pub fn or(self, other: Self) -> Self {
        let repriced = (self.cost_input_per_mtok.zip(other.cost_input_per_mtok))
            .is_some_and(|(own, theirs)| own != theirs);
        let finer = if repriced { Self::default() } else { other };
        Self {
            context_window: self.context_window.or(other.context_window),
            max_output_tokens: self.max_output_tokens.or(other.max_output_tokens),
            cost_input_per_mtok: self.cost_input_per_mtok.or(other.cost_input_per_mtok),
            cost_output_per_mtok: self.cost_output_per_mtok.or(other.cost_output_per_mtok),
            cost_reasoning_per_mtok: self.cost_reasoning_per_mtok.or(finer.cost_reasoning_per_mtok),
            cost_cache_read_per_mtok: self
                .cost_cache_read_per_mtok
                .or(other.cost_cache_read_per_mtok),
            cost_cache_write_per_mtok: self
                .cost_cache_write_per_mtok
                .or(other.cost_cache_write_per_mtok),
            cost_cache_write_1h_per_mtok: self
                .cost_cache_write_1h_per_mtok
                .or(finer.cost_cache_write_1h_per_mtok),
            cost_audio_input_per_mtok: self
                .cost_audio_input_per_mtok
                .or(finer.cost_audio_input_per_mtok),
            cost_audio_output_per_mtok: self
                .cost_audio_output_per_mtok
                .or(finer.cost_audio_output_per_mtok),
            cost_image_output_per_mtok: self
                .cost_image_output_per_mtok
                .or(finer.cost_image_output_per_mtok),
            cost_per_search: self.cost_per_search.or(other.cost_per_search),
            price_factors: self.price_factors.or(other.price_factors),
            is_configured: self.is_configured,
            tiers: self.tiers.or(finer.tiers),
            is_assumed: self.is_assumed,
            is_covered: self.is_covered,
        }
    }

    /// The price, unless it is assumed.
    pub fn known_price(&self) -> Option<Price> {
        self.price().filter(|_| !self.is_assumed)
    }

    /// The price, if both input and output have one. Cached input with no price of its own costs
    /// the same as other input, and reasoning the same as other output.
    pub fn price(&self) -> Option<Price> {
        let base = self.rates()?;
        let tiers = self.tiers.unwrap_or_default().0.map(|tier| {
            let tier = tier?;
            Some((tier.above_input_tokens, self.within(tier).rates()?))
        });
        let usual =
            if base.input == Money(0) && base.output == Money(0) { 0.0 } else { USUAL_SEARCH_FEE };
        let search = Money::from_usd(self.cost_per_search.unwrap_or(usual));
        Some(Price { base, tiers, search, factors: self.price_factors })
    }

    fn rates(&self) -> Option<Rates> {
        let (input, output) = (self.cost_input_per_mtok?, self.cost_output_per_mtok?);
        let write = self.cost_cache_write_per_mtok.unwrap_or(input);
        // Where writing costs extra, an hour costs twice the input, as it does at Anthropic.
        let usual_long = if write > input { write.max(2.0 * input) } else { write };
        let (cached, audio) = (
            self.cost_cache_read_per_mtok.unwrap_or(input),
            self.cost_audio_input_per_mtok.unwrap_or(input),
        );
        Some(Rates {
            audio_input: Money::from_usd(audio),
            // The cache takes the same share off audio as off text.
            audio_cached: Money::from_usd(if input > 0.0 {
                cached * audio / input
            } else {
                cached
            }),
            audio_output: Money::from_usd(self.cost_audio_output_per_mtok.unwrap_or(output)),
            drawn_output: Money::from_usd(self.cost_image_output_per_mtok.unwrap_or(output)),
            input: Money::from_usd(input),
            output: Money::from_usd(output),
            reasoning: Money::from_usd(self.cost_reasoning_per_mtok.unwrap_or(output)),
            cache_read: Money::from_usd(cached),
            cache_write: Money::from_usd(write),
            cache_write_long: Money::from_usd(
                self.cost_cache_write_1h_per_mtok.unwrap_or(usual_long),
            ),
        })
    }

    fn within(&self, tier: Tier) -> Self {
        let in_step = |rate: Option<f64>, before: Option<f64>, now: f64| {
            Some(rate? * now / before.filter(|before| *before > 0.0)?)
        };
        let cached = |rate| in_step(rate, self.cost_input_per_mtok, tier.cost_input_per_mtok);
        let reasoning = in_step(
            self.cost_reasoning_per_mtok,
            self.cost_output_per_mtok,
            tier.cost_output_per_mtok,
        );
        Self {
            cost_input_per_mtok: Some(tier.cost_input_per_mtok),
            cost_output_per_mtok: Some(tier.cost_output_per_mtok),
            cost_reasoning_per_mtok: tier.cost_reasoning_per_mtok.or(reasoning),
            cost_cache_read_per_mtok: tier
                .cost_cache_read_per_mtok
                .or(cached(self.cost_cache_read_per_mtok)),
            cost_cache_write_per_mtok: tier
                .cost_cache_write_per_mtok
                .or(cached(self.cost_cache_write_per_mtok)),
            cost_cache_write_1h_per_mtok: tier
                .cost_cache_write_1h_per_mtok
                .or(cached(self.cost_cache_write_1h_per_mtok)),
            ..*self
        }
    }
}
