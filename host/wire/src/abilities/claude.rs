//! What Anthropic's models accept.

use crate::translate::reasoning::{Effort, Reasoning};

const FAMILIES: [&str; 5] = ["haiku", "sonnet", "opus", "fable", "mythos"];
/// The smallest budget for thinking.
const LEAST_BUDGET: u64 = 1024;

/// A model on Anthropic's wire. Another vendor's is taken to accept what the older ones do.
#[derive(Clone, Copy)]
pub struct Claude {
    family: &'static str,
    version: (u32, u32),
}

/// The `thinking` of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thinking {
    Unsaid,
    Disabled,
    Adaptive,
    Budget(u64),
}

pub fn is_claude(model: &str) -> bool {
    model.contains("claude")
}

impl Claude {
    /// Reads names such as `claude-opus-4-6`, `anthropic/claude-3.7-sonnet` and
    /// `us.anthropic.claude-haiku-4-5-20251001-v1:0`.
    pub fn named(model: &str) -> Self {
        let Some((_, name)) = model.split_once("claude") else {
            return Self { family: "", version: (4, 0) };
        };
        // What follows a colon is a seller's variant, such as `:online`, or Bedrock's revision.
        let name = name.split(':').next().unwrap_or(name);
        let words = name.split(['-', '.', '@']);
        let mut numbers = words.filter(|word| word.len() <= 2).filter_map(|it| it.parse().ok());
        Self {
            family: FAMILIES.into_iter().find(|it| name.contains(it)).unwrap_or_default(),
            version: (numbers.next().unwrap_or(u32::MAX), numbers.next().unwrap_or(0)),
        }
    }

    fn is_frontier(self) -> bool {
        matches!(self.family, "fable" | "mythos")
    }

    fn always_thinks(self) -> bool {
        self.is_frontier() || self.family != "haiku" && self.version >= (5, 5)
    }

    /// Whether it takes adaptive thinking, and compaction at the provider.
    pub fn is_adaptive(self) -> bool {
        self.version >= (4, 6)
    }

    pub fn takes_sampling(self) -> bool {
        self.version < (4, 7)
    }

    /// Whether a system message may stand among the others.
    pub fn takes_system_messages(self) -> bool {
        self.version >= (4, 8)
    }

    pub fn takes_output_format(self) -> bool {
        self.version >= (4, 5)
    }

    pub fn has_fast_mode(self) -> bool {
        self.family == "opus" && self.version >= (5, 0)
            || self.is_frontier() && self.version >= (5, 2)
    }

    /// Whether its signatures cover the history before them.
    pub fn binds_thinking(self) -> bool {
        self.version >= (5, 1)
    }

    /// Whether it can be made to call a tool.
    pub fn takes_forced_tool(self) -> bool {
        !self.always_thinks() || self.version < (5, 1)
    }

    /// The nearest level that it takes, if it takes any.
    pub fn effort(self, asked: Effort) -> Option<Effort> {
        use Effort::{ExtraHigh, High, Low, Max, Medium};
        asked.among(match self.version {
            (4, 5) if self.family == "opus" => &[Low, Medium, High],
            (4, 6) => &[Low, Medium, High, Max],
            _ if self.is_adaptive() => &[Low, Medium, High, ExtraHigh, Max],
            _ => &[],
        })
    }

    /// The nearest thinking that it takes, in a reply of at most `max_tokens`. `continues_unsigned`
    /// says that the request answers calls which came with no thinking that Claude signed.
    pub fn thinking(self, asked: Reasoning, max_tokens: u64, continues_unsigned: bool) -> Thinking {
        let budget = asked.tokens().max(LEAST_BUDGET);
        let budget = crate::OutputCap::thinking_within(budget, max_tokens);
        match asked.is_on {
            None => Thinking::Unsaid,
            Some(false) if self.always_thinks() => Thinking::Unsaid,
            Some(false) => Thinking::Disabled,
            Some(true) if self.is_adaptive() => Thinking::Adaptive,
            Some(true) if self.version < (3, 7) || continues_unsigned || budget < LEAST_BUDGET => {
                Thinking::Unsaid
            }
            Some(true) => Thinking::Budget(budget),
        }
    }
}

impl Thinking {
    pub fn is_on(self) -> bool {
        matches!(self, Self::Adaptive | Self::Budget(_))
    }

    pub fn json(self) -> Option<String> {
        match self {
            Self::Unsaid => None,
            Self::Disabled => Some(r#"{"type":"disabled"}"#.into()),
            Self::Adaptive => Some(r#"{"type":"adaptive"}"#.into()),
            Self::Budget(tokens) => {
                Some(format!(r#"{{"type":"enabled","budget_tokens":{tokens}}}"#))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sellers_spelling_gives_the_same_family_and_version() {
        for (model, family, version) in [
            ("claude-haiku-4-5", "haiku", (4, 5)),
            ("claude-sonnet-4-20250514", "sonnet", (4, 0)),
            ("claude-sonnet-4-5@20250929", "sonnet", (4, 5)),
            ("anthropic/claude-3.7-sonnet:thinking", "sonnet", (3, 7)),
            ("us.anthropic.claude-opus-4-6-v1:0", "opus", (4, 6)),
            ("anthropic.claude-3-haiku-20240307-v1:0", "haiku", (3, 0)),
            ("anthropic/claude-opus-4.7:online", "opus", (4, 7)),
            ("claude-fable-latest", "fable", (u32::MAX, 0)),
            ("kimi-k2.5", "", (4, 0)),
        ] {
            let claude = Claude::named(model);
            assert_eq!((claude.family, claude.version), (family, version), "{model}");
        }
    }
}
