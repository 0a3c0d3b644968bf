//! How many tokens a request holds, without the model's tokenizer. It reads any wire.

mod media;
#[cfg(test)]
mod tests;
mod text;
mod walk;

use checkrein_model::json::{Member, Node};
use checkrein_wire::Conversation;

use crate::fingerprint::ResultCache;

/// A size in two estimates: one that errs high, and the best guess.
#[derive(Clone, Copy, Default)]
struct Estimate {
    high: u64,
    likely: u64,
}

/// What a provider puts around any conversation, and what it adds to explain tools.
const FRAMING: Estimate = Estimate { high: 200, likely: 0 };
const TOOL_FRAMING: Estimate = Estimate { high: 600, likely: 100 };
/// The quotes and commas around one JSON value.
const PUNCTUATION: Estimate = Estimate { high: 2, likely: 1 };

/// Estimates requests, and remembers what their messages and tools weigh.
#[derive(Default)]
pub struct Estimator {
    weights: ResultCache<Estimate>,
}

impl Estimator {
    /// An estimate of a request's input that errs high. Budgets rest on it.
    pub fn input_tokens(&self, request: Node<'_>) -> u64 {
        self.tally(request).high.div_ceil(100)
    }

    /// The same for a request whose messages have already been found.
    pub fn input_tokens_of(&self, conversation: &Conversation<'_>) -> u64 {
        self.tally_members(&conversation.root.members, &conversation.messages).high.div_ceil(100)
    }

    /// The best guess at a request's input.
    pub fn likely_input_tokens(&self, request: Node<'_>) -> u64 {
        self.tally(request).likely.div_ceil(100)
    }

    /// In hundredths of a token.
    fn tally(&self, request: Node<'_>) -> Estimate {
        let members = request.members();
        let mut total = self.tally_members(members.as_deref().unwrap_or_default(), &[]);
        if members.is_err() {
            text::weigh(request.raw(), &mut total);
        }
        total
    }

    /// `messages` are all the items of one of the members, or none.
    fn tally_members(&self, members: &[Member<'_>], messages: &[Node<'_>]) -> Estimate {
        let mut total = Estimate::default();
        total.add(FRAMING, 100);
        total.add(PUNCTUATION, 100);
        for Member { name, value, .. } in members {
            text::weigh(name, &mut total);
            if name == "tools" {
                total.add(TOOL_FRAMING, 100);
            }
            if value.is_array() {
                total.add(PUNCTUATION, 100);
            }
            let add = |item: Node<'_>| {
                total.add(
                    self.weights.get_or(&[name, item.raw()], || walk::weigh(name, item.raw())),
                    1,
                );
            };
            match value.each().next().zip(messages.first()) {
                Some((first, message)) if first.is(*message) => {
                    messages.iter().copied().for_each(add)
                }
                _ => value.each().for_each(add),
            }
        }
        total
    }
}

impl Estimate {
    fn add(&mut self, each: Self, times: u64) {
        self.high += each.high * times;
        self.likely += each.likely * times;
    }
}
