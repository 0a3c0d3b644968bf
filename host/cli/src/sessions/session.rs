//! A session as a server gives it.

use checkrein_model::{Money, Timestamp, Tokens, Usage};
use serde::Deserialize;

pub const PATH: &str = "/v1/sessions";

#[derive(Deserialize)]
pub struct Session {
    pub id: String,
    pub user: String,
    pub parent: Option<String>,
    pub name: Option<String>,
    pub title: Option<String>,
    pub agent: Option<String>,
    pub workspace: Option<String>,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    usage: Spent,
    pub token: Option<String>,
}

#[derive(Deserialize)]
struct Spent {
    total_cost_usd: f64,
    saved_usd: f64,
    doubtful_usd: f64,
    #[serde(default)]
    assumed_usd: f64,
    unpriced_tokens: u64,
    #[serde(flatten)]
    tokens: Tokens,
}

impl Session {
    pub fn usage(&self) -> Usage {
        let Spent { total_cost_usd, saved_usd, doubtful_usd, assumed_usd, unpriced_tokens, tokens } =
            self.usage;
        let [cost, saved, doubtful, assumed] =
            [total_cost_usd, saved_usd, doubtful_usd, assumed_usd].map(Money::from_usd);
        Usage { tokens, cost, unpriced_tokens, saved, doubtful, assumed }
    }
}
