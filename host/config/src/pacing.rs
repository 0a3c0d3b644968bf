//! A provider's `retry` and `limits`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::schema::{Problem, Schema};

/// Both blocks.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pacing {
    /// How a failed request is tried again.
    pub retry: Retry,
    /// How hard the provider may be pressed.
    pub limits: ProviderLimits,
}

impl Pacing {
    /// These settings with each key that `edits` has in its place.
    pub fn with(self, edits: &Value) -> Result<Self, Vec<Problem>> {
        let schema = Schema::of::<Self>();
        schema.read::<Self>(edits)?;
        let mut merged = json!(self);
        for (block, keys) in edits.as_object().into_iter().flatten() {
            keys.as_object()
                .into_iter()
                .flatten()
                .for_each(|(key, value)| merged[block][key] = value.clone());
        }
        schema.read(&merged)
    }
}

/// How a failed request is tried again.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    /// How many attempts may follow the first. 0 turns retries off.
    #[schemars(range(max = 20))]
    pub max_retries: u32,
    /// The wait after the first failure. It doubles after each one.
    #[schemars(range(min = 0.001, max = 60))]
    pub backoff_base_seconds: f64,
    /// The longest such wait.
    #[schemars(range(min = 0.001, max = 600))]
    pub backoff_cap_seconds: f64,
    /// How long every request waits after a 429 that has no `Retry-After`.
    #[schemars(range(min = 0, max = 60))]
    pub rate_limit_pause_seconds: f64,
    /// The most that is added to a wait at random. It never more than doubles the wait, nor passes the cap.
    #[schemars(range(min = 0, max = 60))]
    pub jitter_seconds: f64,
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            max_retries: 3,
            backoff_base_seconds: 1.0,
            backoff_cap_seconds: 10.0,
            rate_limit_pause_seconds: 5.0,
            jitter_seconds: 1.0,
        }
    }
}

/// How hard a provider may be pressed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderLimits {
    /// How many requests may be open at once. A stream counts to its end, and a request that is backing off
    /// does not count.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_concurrent: Option<usize>,
    /// How many requests may begin in any 60 seconds.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub requests_per_minute: Option<usize>,
    /// How long a request may wait for a slot, for the rate, or for a pause to end.
    #[schemars(range(min = 0.01, max = 86_400))]
    pub slot_timeout_seconds: f64,
    /// How long the provider may be silent. A reply that is not streamed is silent to its end.
    #[schemars(range(min = 0.01, max = 86_400))]
    pub idle_timeout_seconds: f64,
}

impl Default for ProviderLimits {
    fn default() -> Self {
        Self {
            max_concurrent: None,
            requests_per_minute: None,
            slot_timeout_seconds: 300.0,
            idle_timeout_seconds: 600.0,
        }
    }
}
