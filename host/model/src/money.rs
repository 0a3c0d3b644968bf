//! Money and tokens. No amount is ever held as a float.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Price, Timestamp};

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

/// Token counts. The first four do not overlap. The others are parts of those, which only decide
/// the price and are not kept.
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
    /// The part of `cache_write` that is kept for an hour.
    #[serde(skip)]
    pub cache_write_long: u64,
    /// The part of `output` that is reasoning.
    #[serde(skip)]
    pub reasoning: u64,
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

/// Tokens used and money spent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Every token, priced or not.
    pub tokens: Tokens,
    /// The cost of the tokens that have a price.
    pub cost: Money,
    /// The part of `cost` that is charged at assumed prices.
    pub assumed: Money,
    /// The part of `cost` that a subscription covers. It is kept in accounts of its own, so only a report has it.
    pub covered: Money,
    /// How many tokens were reported with no cost, and so are missing from `cost`.
    pub unpriced_tokens: u64,
    /// How much more the tokens would have cost on the models that the agent asked for.
    pub saved: Money,
    /// What attempts that the provider broke off may have cost besides. It counts against caps.
    pub doubtful: Money,
}

impl Usage {
    /// Prices tokens, rounding up. With no price they count as unpriced, never as free.
    pub fn priced(tokens: Tokens, price: Option<Price>, extras: &crate::Extras) -> Self {
        let Some(price) = price else {
            return Self { tokens, unpriced_tokens: tokens.total(), ..Self::default() };
        };
        Self { tokens, cost: price.of_call(tokens, extras), ..Self::default() }
    }
}

/// Whose usage is meant, seen from one session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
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
    /// The team that the session is billed to, or else its user, from the same.
    TeamSince(Timestamp),
}
