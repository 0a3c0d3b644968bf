//! How providers on one wire differ from those on the others, in what they take and what they bill.

use checkrein_model::Caching;

use crate::Wire;
use crate::abilities::openai::needs_responses;

impl Wire {
    /// Whether a request that a subscription covers may limit its reply. ChatGPT's service refuses that.
    pub fn limits_covered_replies(self) -> bool {
        self != Self::Responses
    }

    /// Which of an agent's wires loses least in translation. Messages has a place for every vendor's reasoning.
    pub fn best_to_translate(wires: &[Self]) -> Option<Self> {
        wires.iter().find(|wire| **wire == Self::Messages).or(wires.first()).copied()
    }

    /// Whether the whole input is billed again after each call of one of the provider's own tools.
    pub fn bills_input_for_each_search(self) -> bool {
        self == Self::Messages
    }

    /// Whether this model can be given tools on no other wire.
    pub fn is_required_by(self, model: &str) -> bool {
        self == Self::Responses && needs_responses(model)
    }

    /// The cache writes that a request may cause. A mark that is only quoted in some text counts too,
    /// which can make a hold larger, and never smaller.
    pub fn caching(self, body: &str) -> Caching {
        let holds = |text: &str| memchr::memmem::find(body.as_bytes(), text.as_bytes()).is_some();
        match holds("cache_control") {
            false if self == Self::Messages => Caching::None,
            // OpenAI writes to its cache unasked, and translation sets marks for clients that set none.
            false => Caching::Short,
            true if holds("\"1h\"") => Caching::Long,
            true => Caching::Short,
        }
    }
}
