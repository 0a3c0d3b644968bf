//! How hard a model is asked to think. Some wires give a level, and others a number of tokens.

use checkrein_model::json::{Malformed, Object};

#[derive(Clone, Copy, Default)]
pub struct Reasoning {
    /// None leaves it to the model.
    pub is_on: Option<bool>,
    pub effort: Option<Effort>,
    pub budget: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    ExtraHigh,
    Max,
}

/// Each level in rising order, with its name and the budget that stands for it.
const LEVELS: [(Effort, &str, u64); 7] = [
    (Effort::None, "none", 0),
    (Effort::Minimal, "minimal", 1024),
    (Effort::Low, "low", 2048),
    (Effort::Medium, "medium", 8192),
    (Effort::High, "high", 16_384),
    (Effort::ExtraHigh, "xhigh", 24_576),
    (Effort::Max, "max", 32_000),
];

impl Effort {
    pub fn named(name: &str) -> Option<Self> {
        LEVELS.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name)).map(|level| level.0)
    }

    pub fn name(self) -> &'static str {
        LEVELS[self as usize].1
    }

    /// The highest of a model's levels that is not above this one, or else its lowest.
    pub fn among(self, levels: &[Self]) -> Option<Self> {
        levels.iter().rfind(|level| **level <= self).or(levels.first()).copied()
    }
}

impl Reasoning {
    /// From a level's name, which may be empty.
    pub fn of_level(name: &str) -> Self {
        let effort = Effort::named(name);
        Self { is_on: effort.map(|it| it != Effort::None), effort, budget: None }
    }

    /// From Anthropic's `thinking` and `output_config`.
    pub fn of_claude(request: &Object<'_>) -> Result<Self, Malformed> {
        let thinking = request.child_or_empty("thinking")?;
        let kind = thinking.text("type")?;
        Ok(Self {
            is_on: (!kind.is_empty()).then(|| kind != "disabled"),
            effort: Effort::named(&request.child_or_empty("output_config")?.text("effort")?),
            budget: thinking.count("budget_tokens"),
        })
    }

    /// The level, for a model that takes one. None leaves it to the model.
    pub fn level(self) -> Option<Effort> {
        let of_budget = |budget| {
            LEVELS[1..=4].iter().rfind(|it| it.2 <= budget).map_or(Effort::Minimal, |it| it.0)
        };
        match self.is_on {
            Some(false) => Some(Effort::None),
            _ => self.effort.or(self.budget.map(of_budget)),
        }
    }

    /// The budget, for a model that takes one and is to think.
    pub fn tokens(self) -> u64 {
        self.budget.unwrap_or(LEVELS[self.effort.unwrap_or(Effort::Medium) as usize].2)
    }
}
