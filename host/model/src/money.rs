//! Money, tokens and prices. No amount is ever held as a float.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

const NANOS_PER_DOLLAR: u64 = 1_000_000_000;

/// Billionths of a US dollar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Money(pub u64);

impl Money {
    /// The nearest amount. A negative one is zero.
    pub fn from_usd(dollars: f64) -> Self {
        Self((dollars * NANOS_PER_DOLLAR as f64).round() as u64)
    }

    /// The amount in dollars, for output.
    pub fn usd(self) -> f64 {
        self.0 as f64 / NANOS_PER_DOLLAR as f64
    }
}

impl fmt::Display for Money {
    /// Cents from a dollar up, and hundredths of a cent below.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole_cents = self.0.is_multiple_of(NANOS_PER_DOLLAR / 100);
        let digits = if self.0 >= NANOS_PER_DOLLAR || whole_cents { 2 } else { 4 };
        write!(f, "${:.digits$}", self.usd())
    }
}

/// Token counts. The four do not overlap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Input that was neither read from a cache nor written to one.
    #[serde(rename = "input_tokens")]
    pub input: u64,
    /// Output, reasoning included.
    #[serde(rename = "output_tokens")]
    pub output: u64,
    /// Input read from the provider's cache.
    #[serde(rename = "cache_read_input_tokens")]
    pub cache_read: u64,
    /// Input written to the provider's cache.
    #[serde(rename = "cache_creation_input_tokens")]
    pub cache_write: u64,
}

impl Tokens {
    /// All input, cached or not.
    pub fn all_input(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    /// All input and output.
    pub fn total(&self) -> u64 {
        self.all_input().saturating_add(self.output)
    }
}

/// What a million tokens of each kind cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    /// Uncached input.
    pub input: Money,
    /// Output.
    pub output: Money,
    /// Input read from the cache.
    pub cache_read: Money,
    /// Input written to the cache.
    pub cache_write: Money,
}

/// Which writes to the provider's cache a request may cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    /// None that cost more than other input.
    None,
    /// Writes that last five minutes.
    Short,
    /// Writes that last an hour.
    Long,
}

impl Price {
    /// The most that a call of this size can be billed.
    pub fn worst(&self, input: u64, output: u64, caching: Caching) -> Money {
        let rate =
            if caching == Caching::None { self.input } else { self.input.max(self.cache_write) };
        Usage::priced(
            Tokens { input, output, ..Tokens::default() },
            Some(Self { input: rate, ..*self }),
        )
        .cost
    }
}

/// Tokens used and money spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Every token, priced or not.
    pub tokens: Tokens,
    /// The cost of the tokens that have a price.
    pub cost: Money,
    /// How many tokens have none.
    pub unpriced_tokens: u64,
    /// How much more the tokens would have cost on the models that the agent asked for.
    pub saved: Money,
}

impl Usage {
    /// Prices tokens, rounding up. With no price they count as unpriced, never as free.
    pub fn priced(tokens: Tokens, price: Option<Price>) -> Self {
        let Some(price) = price else {
            return Self { tokens, unpriced_tokens: tokens.total(), ..Self::default() };
        };
        let millionths = [
            (tokens.input, price.input),
            (tokens.output, price.output),
            (tokens.cache_read, price.cache_read),
            (tokens.cache_write, price.cache_write),
        ]
        .into_iter()
        .map(|(count, price)| u128::from(count) * u128::from(price.0))
        .fold(0, u128::saturating_add);
        let cost = Money(millionths.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX));
        Self { tokens, cost, ..Self::default() }
    }
}

/// Whose usage is meant, seen from one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// The session alone.
    Session,
    /// The session and its descendants.
    Subtree,
    /// The session that attached a policy, and its descendants.
    Attached,
    /// The root session and its descendants.
    Tree,
    /// The session's user, from the start of the UTC day that holds this moment.
    UserSince(Timestamp),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price() -> Option<Price> {
        let [input, output, cache_read, cache_write] = [5.0, 25.0, 0.5, 6.25].map(Money::from_usd);
        Some(Price { input, output, cache_read, cache_write })
    }

    #[test]
    fn cached_tokens_are_billed_once_at_their_own_rate() {
        let tokens = Tokens { input: 10, cache_write: 100_000, ..Tokens::default() };
        assert_eq!(Usage::priced(tokens, price()).cost, Money(625_050_000));
    }

    #[test]
    fn absurd_counts_saturate_instead_of_wrapping_to_cheap() {
        let tokens = Tokens { input: u64::MAX, output: u64::MAX, ..Tokens::default() };
        assert_eq!(Usage::priced(tokens, price()).cost, Money(u64::MAX));
    }
}
