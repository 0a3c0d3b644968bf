//! How many tokens a request holds, without the model's tokenizer. It reads any wire.

mod media;
#[cfg(test)]
mod tests;
mod text;
mod walk;

use std::collections::HashMap;

use parking_lot::Mutex;

use crate::fingerprint::{Fingerprint, LEAST_BYTES, fingerprint};
use crate::json::Node;

/// A number for each kind of estimate.
#[derive(Clone, Copy, Default)]
struct Pair {
    high: u64,
    likely: u64,
}

/// What a provider puts around any conversation, and what it adds to explain tools.
const FRAMING: Pair = Pair { high: 200, likely: 0 };
const TOOL_FRAMING: Pair = Pair { high: 600, likely: 100 };
/// The quotes and commas around one JSON value.
const PUNCTUATION: Pair = Pair { high: 2, likely: 1 };

const MOST_REMEMBERED: usize = 8192;

/// Estimates requests, and remembers what their messages and tools weigh, since each request of a
/// session repeats the one before.
#[derive(Default)]
pub struct Estimator {
    weights: Mutex<HashMap<Fingerprint, Pair>>,
}

impl Estimator {
    /// An estimate of a request's input that errs high. Budgets rest on it.
    pub fn input_tokens(&self, request: Node<'_>) -> u64 {
        self.tally(request).high.div_ceil(100)
    }

    /// The best guess at a request's input.
    pub fn likely_input_tokens(&self, request: Node<'_>) -> u64 {
        self.tally(request).likely.div_ceil(100)
    }

    /// In hundredths of a token.
    fn tally(&self, request: Node<'_>) -> Pair {
        let mut total = Pair::default();
        total.add(FRAMING, 100);
        total.add(PUNCTUATION, 100);
        let Ok(members) = request.members() else {
            text::weigh(request.raw(), &mut total);
            return total;
        };
        for member in &members {
            text::weigh(&member.name, &mut total);
            if member.name == "tools" {
                total.add(TOOL_FRAMING, 100);
            }
            let mut add = |value: Node<'_>| total.add(self.weight(&member.name, value.raw()), 1);
            if member.value.is_array() {
                member.value.inside().for_each(add);
                total.add(PUNCTUATION, 100);
            } else {
                add(member.value);
            }
        }
        total
    }

    fn weight(&self, key: &str, json: &str) -> Pair {
        if json.len() < LEAST_BYTES {
            return walk::weigh(key, json);
        }
        let name = fingerprint(&[key, json]);
        if let Some(known) = self.weights.lock().get(&name) {
            return *known;
        }
        let (weight, mut weights) = (walk::weigh(key, json), self.weights.lock());
        if weights.len() >= MOST_REMEMBERED {
            weights.clear();
        }
        weights.insert(name, weight);
        weight
    }
}

impl Pair {
    fn add(&mut self, each: Self, times: u64) {
        self.high += each.high * times;
        self.likely += each.likely * times;
    }
}
