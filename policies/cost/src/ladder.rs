//! What every budget does as spend rises: ask at each threshold, then stop at the cap.

use checkrein_sdk::prelude::*;

/// The events at which a budget is checked.
pub const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall, Phase::LlmRequest];

/// A budget's parameters.
pub struct Ladder<'a> {
    cap: Option<Usd>,
    thresholds: &'a [Usd],
    expensive: &'a [String],
    cap_asks: bool,
}

/// Where a spender stands.
pub struct Standing<'a> {
    /// Who spends, as a reason calls it: `session`, `user`.
    pub spender: &'a str,
    pub spent: Usd,
    /// The calendar period that `spent` covers, if it does not cover all time.
    pub term: Option<Term>,
    /// Where the spender's approved threshold is kept.
    pub mark: State<'a, Mark>,
    /// Whether the session has used a model with no price.
    pub unpriced: bool,
    /// Where the approval of that is kept.
    pub unpriced_approved: State<'a, bool>,
}

/// One day, week, month, quarter or year.
#[derive(Clone, Copy)]
pub struct Term {
    /// As a reason calls it: `today`, `this week`.
    pub name: &'static str,
    /// When it began, in milliseconds.
    pub start: i64,
}

/// The highest amount that a person has agreed to pass, and in which term.
#[derive(Default, Deserialize, Serialize)]
pub struct Mark {
    threshold: u64,
    term_start: Option<i64>,
}

impl<'a> Ladder<'a> {
    pub fn new(
        cap: Option<Usd>,
        thresholds: &'a Option<Vec<Usd>>,
        expensive: &'a Option<Vec<String>>,
    ) -> Self {
        Self {
            cap,
            thresholds: thresholds.as_deref().unwrap_or_default(),
            expensive: expensive.as_deref().unwrap_or_default(),
            cap_asks: false,
        }
    }

    /// Makes a cap on all models the last threshold, which a person may approve passing.
    pub fn with_liftable_cap(self) -> Self {
        Self { cap_asks: self.expensive.is_empty(), ..self }
    }

    pub fn check(&self) -> Result<()> {
        match (self.cap, self.thresholds.iter().max()) {
            (None, None) => Err("give max_cost_usd, ask_thresholds_usd or both".into()),
            (Some(cap), Some(highest)) if *highest >= cap => Err(format!(
                "ask_thresholds_usd holds {highest}, but each must be below max_cost_usd ({cap})"
            )
            .into()),
            _ if self.expensive.iter().any(String::is_empty) => {
                Err("expensive_models holds an empty name; remove it".into())
            }
            _ => Ok(()),
        }
    }

    /// The cap comes first, so that no approval can switch it off.
    pub fn judge(&self, standing: &Standing) -> Result<Verdict> {
        let reached_cap = self.cap.filter(|cap| standing.spent >= *cap);
        if let Some(cap) = reached_cap.filter(|_| !self.cap_asks) {
            return Ok(self.over_cap(standing, cap));
        }

        let mut questions = Vec::new();
        if standing.unpriced && !standing.unpriced_approved.get()? {
            standing.unpriced_approved.set(&true)?;
            questions.push(
                "A model with no known price was used, so the budget cannot count it. \
                 Set its price under llm.model_catalog.overrides."
                    .to_owned(),
            );
        }
        let passed = self.thresholds.iter().copied().filter(|amount| *amount <= standing.spent);
        if let Some(amount) = reached_cap.or(passed.max())
            && standing.raise_mark(amount)?
        {
            let (spender, when) = (standing.spender, standing.when(""));
            questions.push(match reached_cap {
                Some(cap) => format!("The {spender}'s budget of {cap} is used up."),
                None => format!("This {spender} has spent {amount} or more{when}."),
            });
        }
        if questions.is_empty() {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::ask(format!("{} Going on needs approval.", questions.join(" "))))
    }

    fn over_cap(&self, standing: &Standing, cap: Usd) -> Verdict {
        let (spender, spent, when) = (standing.spender, standing.spent, standing.when("for "));
        let refusal = format!("The {spender}'s budget of {cap}{when} is used up ({spent} spent).");
        if self.expensive.is_empty() {
            return Verdict::deny(format!("{refusal} Stop here, or raise max_cost_usd."));
        }
        // A model with no name may be any model.
        let model = context::model().filter(|model| !model.trim().is_empty());
        let is_expensive = model.is_none_or(|model| {
            let model = model.to_lowercase();
            self.expensive.iter().any(|name| model.contains(&name.to_lowercase()))
        });
        if is_expensive {
            return Verdict::deny(format!("{refusal} Switch to a cheaper model to go on."));
        }
        Verdict::Abstain
    }
}

impl Standing<'_> {
    /// Moves the mark up to `amount`, and says whether it was lower. Beside the ASK that follows,
    /// the write lands only on approval.
    fn raise_mark(&self, amount: Usd) -> Result<bool> {
        let (mark, term_start) = (self.mark.get()?, self.term.map(|term| term.start));
        if mark.term_start == term_start && mark.threshold >= amount.0 {
            return Ok(false);
        }
        self.mark.set(&Mark { threshold: amount.0, term_start })?;
        Ok(true)
    }

    fn when(&self, preposition: &str) -> String {
        self.term.map(|term| format!(" {preposition}{}", term.name)).unwrap_or_default()
    }
}
