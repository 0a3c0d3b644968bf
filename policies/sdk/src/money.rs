//! Dollars in parameters and reasons, and whose they are.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

const NANOS_PER_DOLLAR: u64 = 1_000_000_000;

/// Whose model usage is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// This session alone.
    Session,
    /// This session and its descendants.
    Subtree,
    /// The session that attached the policy, and its descendants.
    Attached,
    /// The root session and all its descendants.
    Tree,
    /// Every session of this user, from the start of the UTC day that holds this moment.
    UserSince(i64),
    /// Every session that is billed to the same team, from the same.
    TeamSince(i64),
}

/// Billionths of a US dollar, as the host counts money. As a parameter it is written in dollars
/// and must be positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub u64);

impl Usd {
    /// The amount in dollars.
    pub fn dollars(self) -> f64 {
        self.0 as f64 / NANOS_PER_DOLLAR as f64
    }
}

impl<'de> Deserialize<'de> for Usd {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let dollars = f64::deserialize(deserializer)?;
        Ok(Self((dollars * NANOS_PER_DOLLAR as f64).round() as u64))
    }
}

impl JsonSchema for Usd {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Usd".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number", "exclusiveMinimum": 0})
    }
}

impl fmt::Display for Usd {
    /// Cents always, and finer digits only where the amount has them.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fraction = format!("{:09}", self.0 % NANOS_PER_DOLLAR);
        write!(f, "${}.{:0<2}", self.0 / NANOS_PER_DOLLAR, fraction.trim_end_matches('0'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dollars_are_read_and_shown_exactly() {
        for (written, shown) in [("5", "$5.00"), ("0.1", "$0.10"), ("0.62505", "$0.62505")] {
            assert_eq!(serde_json::from_str::<Usd>(written).unwrap().to_string(), shown);
        }
    }
}
