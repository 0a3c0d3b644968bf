//! What decides a call's price besides its counts of tokens.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::Money;

/// What OpenAI charges for a search of files, and for a container to run code in.
const FILE_SEARCH: Money = Money(2_500_000);
const CONTAINER: Money = Money(30_000_000);
/// What one token of the dearest of OpenAI's image models costs, as input and as output.
const IMAGE_INPUT: Money = Money(10_000);
const IMAGE_OUTPUT: Money = Money(40_000);

/// How urgently a call is served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ServiceTier {
    /// At the listed prices.
    #[default]
    Standard,
    /// More slowly, for less.
    Flex,
    /// Ahead of other calls.
    Priority,
    /// By a faster form of the model.
    Fast,
}

/// What a call used that has a price of its own, and how it was served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// How urgently it was served.
    pub tier: ServiceTier,
    /// Whether it was kept within one region.
    pub is_regional: bool,
    /// The part of its uncached input that is audio, in tokens.
    pub audio_input: u64,
    /// The same of the input that was read from the cache.
    pub audio_cached: u64,
    /// The same of its output.
    pub audio_output: u64,
    /// The part of its output that is pictures, in tokens.
    pub drawn_output: u64,
    /// Searches of the web.
    pub searches: u64,
    /// Searches of stored files.
    pub file_searches: u64,
    /// Containers in which it ran code.
    pub containers: u64,
    /// Tokens that an image model read for it.
    pub image_input: u64,
    /// Tokens that an image model wrote for it.
    pub image_output: u64,
}

impl Extras {
    /// How the call was served, with nothing that it used.
    pub fn without_counts(&self) -> Self {
        Self { tier: self.tier, is_regional: self.is_regional, ..Self::default() }
    }

    /// The fees of the provider's tools, given the price of one search of the web.
    pub(crate) fn fees(&self, search: Money) -> Money {
        let fees = [
            (self.searches, search),
            (self.file_searches, FILE_SEARCH),
            (self.containers, CONTAINER),
            (self.image_input, IMAGE_INPUT),
            (self.image_output, IMAGE_OUTPUT),
        ];
        Money(
            fees.iter()
                .fold(0, |sum: u64, (count, fee)| sum.saturating_add(count.saturating_mul(fee.0))),
        )
    }
}

/// By how much each way of being served multiplies the prices of tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PriceFactors {
    /// The flex tier. It is 1 unless it is given.
    #[schemars(range(min = 0, max = 1000))]
    pub flex: Option<f64>,
    /// The priority tier. It is 2 unless it is given.
    #[schemars(range(min = 0, max = 1000))]
    pub priority: Option<f64>,
    /// Fast mode. It is 6 unless it is given.
    #[schemars(range(min = 0, max = 1000))]
    pub fast: Option<f64>,
    /// Being kept within one region. It is 1.1 unless it is given.
    #[schemars(range(min = 0, max = 1000))]
    pub regional: Option<f64>,
}

impl PriceFactors {
    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            flex: self.flex.or(other.flex),
            priority: self.priority.or(other.priority),
            fast: self.fast.or(other.fast),
            regional: self.regional.or(other.regional),
        }
    }

    /// What an amount at the listed prices comes to, rounded up.
    pub(crate) fn apply(&self, listed: Money, extras: &Extras) -> Money {
        let tier = match extras.tier {
            ServiceTier::Standard => 1.0,
            ServiceTier::Flex => self.flex.unwrap_or(1.0),
            ServiceTier::Priority => self.priority.unwrap_or(2.0),
            ServiceTier::Fast => self.fast.unwrap_or(6.0),
        };
        let region = if extras.is_regional { self.regional.unwrap_or(1.1) } else { 1.0 };
        let millionths = (tier * region * 1e6).round() as u128;
        Money(
            (u128::from(listed.0) * millionths).div_ceil(1_000_000).try_into().unwrap_or(u64::MAX),
        )
    }
}
