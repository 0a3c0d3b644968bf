//! What a model charges.

use crate::{Extras, Money, PriceFactors, ServiceTier, Tiers, Tokens};

/// The cache writes that a request may cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Caching {
    /// None at all.
    #[default]
    None,
    /// Writes of the usual lifetime, five minutes at Anthropic.
    Short,
    /// Writes that are kept for an hour, as well.
    Long,
}

/// What a million tokens of each kind cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rates {
    pub input: Money,
    pub output: Money,
    pub reasoning: Money,
    pub cache_read: Money,
    pub cache_write: Money,
    pub cache_write_long: Money,
    pub audio_input: Money,
    pub audio_cached: Money,
    pub audio_output: Money,
    pub drawn_output: Money,
}

/// A model's rates, which may rise with the length of the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    pub(crate) base: Rates,
    /// In rising order, the rates for a whole call whose input is above so many tokens.
    pub(crate) tiers: [Option<(u64, Rates)>; Tiers::MAX],
    /// One search of the web.
    pub(crate) search: Money,
    pub(crate) factors: PriceFactors,
}

impl Price {
    /// What these tokens cost, rounded up.
    pub fn of(&self, tokens: Tokens) -> Money {
        self.of_call(tokens, &Extras::default())
    }

    /// What a call costs, with its fees.
    pub fn of_call(&self, tokens: Tokens, extras: &Extras) -> Money {
        let rates = self.tiers_reached(tokens.all_input()).last().unwrap_or(self.base);
        let reasoning = tokens.reasoning.min(tokens.output);
        let long = tokens.cache_write_long.min(tokens.cache_write);
        let heard = extras.audio_input.min(tokens.input);
        let recalled = extras.audio_cached.min(tokens.cache_read);
        let spoken = extras.audio_output.min(tokens.output - reasoning);
        let drawn = extras.drawn_output.min(tokens.output - reasoning - spoken);
        let listed = total([
            (tokens.input - heard, rates.input),
            (heard, rates.audio_input),
            (tokens.output - reasoning - spoken - drawn, rates.output),
            (drawn, rates.drawn_output),
            (spoken, rates.audio_output),
            (reasoning, rates.reasoning),
            (tokens.cache_read - recalled, rates.cache_read),
            (recalled, rates.audio_cached),
            (tokens.cache_write - long, rates.cache_write),
            (long, rates.cache_write_long),
        ]);
        self.with_extras(listed, extras)
    }

    /// The most that a call of up to this size can be billed, if it has no extras.
    pub fn worst(&self, input_tokens: u64, output_tokens: u64, caching: Caching) -> Money {
        self.worst_call(input_tokens, output_tokens, caching, &Extras::default())
    }

    /// The same for a call with up to these extras. Any audio in them stands for all of its kind.
    pub fn worst_call(
        &self,
        input_tokens: u64,
        output_tokens: u64,
        caching: Caching,
        extras: &Extras,
    ) -> Money {
        let dearest = |rates: Rates| {
            let write = match caching {
                Caching::None => Money(0),
                Caching::Short => rates.cache_write,
                Caching::Long => rates.cache_write.max(rates.cache_write_long),
            };
            let audio = |tokens: u64, rate| if tokens > 0 { rate } else { Money(0) };
            total([
                (
                    input_tokens,
                    rates
                        .input
                        .max(rates.cache_read)
                        .max(write)
                        .max(audio(extras.audio_input, rates.audio_input)),
                ),
                (
                    output_tokens,
                    rates
                        .output
                        .max(rates.reasoning)
                        .max(rates.drawn_output)
                        .max(audio(extras.audio_output, rates.audio_output)),
                ),
            ])
        };
        let listed =
            self.tiers_reached(input_tokens).map(dearest).fold(dearest(self.base), Money::max);
        // A provider may serve a call at its standard tier whatever was asked for.
        let standard = Extras { tier: ServiceTier::Standard, ..*extras };
        self.with_extras(listed, extras).max(self.with_extras(listed, &standard))
    }

    fn with_extras(&self, listed: Money, extras: &Extras) -> Money {
        Money(self.factors.apply(listed, extras).0.saturating_add(extras.fees(self.search).0))
    }

    /// Whether no call costs anything.
    pub fn is_free(&self) -> bool {
        self.worst(u32::MAX.into(), u32::MAX.into(), Caching::Long) == Money(0)
    }

    fn tiers_reached(&self, input: u64) -> impl Iterator<Item = Rates> {
        let tiers = self.tiers.into_iter().flatten();
        tiers.filter_map(move |(above, rates)| (input > above).then_some(rates))
    }
}

fn total<const N: usize>(parts: [(u64, Money); N]) -> Money {
    let millionths = parts.map(|(count, rate)| u128::from(count) * u128::from(rate.0));
    let millionths = millionths.into_iter().fold(0, u128::saturating_add);
    Money(millionths.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ModelFacts;

    fn price() -> Price {
        let facts =
            "{cost_input_per_mtok: 5, cost_output_per_mtok: 25, cost_reasoning_per_mtok: 30,
            cost_cache_read_per_mtok: 0.5, cost_cache_write_per_mtok: 6.25, tiers: [
            {above_input_tokens: 900000, cost_input_per_mtok: 1, cost_output_per_mtok: 1},
            {above_input_tokens: 200000, cost_input_per_mtok: 10, cost_output_per_mtok: 50}]}";
        serde_yaml::from_str::<ModelFacts>(facts).unwrap().price().unwrap()
    }

    fn tokens([input, output, reasoning, cache_read, cache_write, long]: [u64; 6]) -> Tokens {
        Tokens { input, output, reasoning, cache_read, cache_write, cache_write_long: long }
    }

    #[test]
    fn each_token_is_billed_once_at_its_own_rate() {
        for (counts, dollars) in [
            ([10, 0, 0, 0, 100_000, 0], 0.62505),
            ([0, 0, 0, 0, 100_000, 40_000], 0.775),
            ([0, 1000, 400, 0, 0, 0], 0.027),
            ([0, 1000, 9999, 0, 0, 0], 0.03),
            ([100_000, 1000, 0, 100_000, 0, 0], 0.575),
            ([100_001, 1000, 0, 100_000, 0, 0], 1.15001),
            ([1_000_000, 0, 0, 0, 0, 0], 1.0),
        ] {
            assert_eq!(price().of(tokens(counts)), Money::from_usd(dollars), "{counts:?}");
        }
    }

    #[test]
    fn the_worst_case_is_the_dearest_way_to_bill_the_call() {
        for (input, caching, dollars) in [
            (100_000, Caching::None, 0.53),
            (100_000, Caching::Short, 0.655),
            (100_000, Caching::Long, 1.03),
            (300_000, Caching::Long, 6.06),
            // The input may turn out shorter than its estimate, and fall in the dearer tier.
            (900_001, Caching::None, 9.06001),
        ] {
            assert_eq!(price().worst(input, 1000, caching), Money::from_usd(dollars), "{input}");
        }
    }

    #[test]
    fn absurd_counts_saturate_instead_of_wrapping_to_cheap() {
        assert_eq!(price().of(tokens([u64::MAX; 6])), Money(u64::MAX));
    }
}
