//! What every budget does as spend rises: ask at each threshold, then stop at the cap, or go on
//! with a cheaper model.

use checkrein_sdk::ModelCall;
use checkrein_sdk::prelude::*;

/// The events at which a budget is checked.
pub const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall, Phase::LlmRequest];

/// A reply that is of some use, in tokens.
const SHORT_REPLY: u64 = 1024;

/// A budget's parameters.
pub struct Ladder<'a> {
    cap: Option<Usd>,
    thresholds: &'a [Usd],
    expensive: &'a [String],
    downgrade_to: Option<&'a str>,
    cap_asks: bool,
}

/// Where a spender stands.
pub struct Standing<'a> {
    /// Who spends, as a reason calls it: `session`, `user`.
    pub spender: &'a str,
    /// The account that `spent` comes from.
    pub account: Account,
    pub spent: Usd,
    /// The calendar period that `spent` covers, if it does not cover all time.
    pub term: Option<Term>,
    /// Where the spender's approved threshold is kept.
    pub mark: State<'a, Mark>,
    /// Whether some of the session's tokens were reported with no cost.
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
            downgrade_to: None,
            cap_asks: false,
        }
    }

    /// Makes the cap move requests to this model, and deny nothing.
    pub fn with_downgrade(self, model: &'a Option<String>) -> Self {
        Self { downgrade_to: model.as_deref(), ..self }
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
            (None, _) if self.downgrade_to.is_some() => {
                Err("downgrade_to takes effect at the cap; give max_cost_usd too".into())
            }
            _ if self.downgrade_to.is_some_and(|name| bare(name).trim().is_empty()) => {
                Err("downgrade_to names no model; write MODEL or PROVIDER/MODEL".into())
            }
            _ => Ok(()),
        }
    }

    /// The cap comes first, so that no approval can switch it off.
    pub fn judge(&self, event: &Event, standing: &Standing) -> Result<Verdict> {
        if context::model().is_some_and(|model| is_free(&model)) {
            return Ok(Verdict::Abstain);
        }
        let call: Option<ModelCall> =
            (event.phase() == Phase::LlmRequest).then(|| event.data()).transpose()?;
        if let Some(cap) = self.cap.filter(|_| !self.cap_asks) {
            // Also past the cap: the host then stops a model that a later policy puts in.
            if call.is_some() && self.binds_model() {
                effects::cap_spend(standing.account, cap.0, self.downgrade_to);
            }
            if standing.spent >= cap {
                return Ok(self.over_cap(standing, cap, call.as_ref()));
            }
        }

        // Only a request that is about to be sent has a size.
        let next_price = call.and_then(|call| {
            let reply = call.max_output_tokens.unwrap_or(SHORT_REPLY).min(SHORT_REPLY);
            catalog::charge(&call.model, call.input_tokens?, reply)
        });
        let mut questions = Vec::new();
        if standing.unpriced && !standing.unpriced_approved.get()? {
            standing.unpriced_approved.set(&true)?;
            questions.push(
                "Some of this session's tokens have no known price, so the budget cannot count them."
                    .to_owned(),
            );
        }
        questions.extend(self.next_rung(standing, next_price.unwrap_or(0))?);
        if questions.is_empty() {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::ask(format!("{} Going on needs approval.", questions.join(" "))))
    }

    /// The question for the highest threshold, or liftable cap, that is reached and not approved.
    fn next_rung(&self, standing: &Standing, next_price: u64) -> Result<Option<String>> {
        let (spender, spent, when) = (standing.spender, standing.spent, standing.when(""));
        let passed = self.thresholds.iter().copied().filter(|amount| *amount <= spent).max();
        let (amount, question) = match (self.cap.filter(|_| self.cap_asks), passed) {
            (Some(cap), _) if spent >= cap => {
                (cap, format!("The {spender}'s budget of {cap} is used up."))
            }
            (Some(cap), _) if next_price > cap.0 - spent.0 => {
                (cap, format!("The {spender}'s budget of {cap} cannot cover the next model call."))
            }
            (_, Some(amount)) => {
                (amount, format!("This {spender} has spent {amount} or more{when}."))
            }
            _ => return Ok(None),
        };
        Ok(standing.raise_mark(amount)?.then_some(question))
    }

    fn over_cap(&self, standing: &Standing, cap: Usd, call: Option<&ModelCall>) -> Verdict {
        if let Some(cheaper) = self.downgrade_to {
            // The same bare name may be on its way to a dearer provider, so that is moved too.
            let moves = |call: &ModelCall| self.binds_model() || call.model == bare(cheaper);
            if call.is_some_and(|call| call.model != cheaper && moves(call)) {
                effects::set_model(cheaper);
            }
            return Verdict::Abstain;
        }
        if !self.binds_model() {
            return Verdict::Abstain;
        }
        let (spender, spent, when) = (standing.spender, standing.spent, standing.when("for "));
        let remedy = match self.expensive {
            [] => "Stop here, or raise max_cost_usd.",
            _ => "Switch to a cheaper model to go on.",
        };
        Verdict::deny(format!(
            "The {spender}'s budget of {cap}{when} is used up ({spent} spent). {remedy}"
        ))
    }

    /// Whether the cap applies to the model in use. A model with no name may be any model.
    fn binds_model(&self) -> bool {
        let Some(model) = context::model().filter(|model| !model.trim().is_empty()) else {
            return true;
        };
        if self.downgrade_to.is_some_and(|cheaper| model == cheaper || model == bare(cheaper)) {
            return false;
        }
        let model = model.to_lowercase();
        self.expensive.is_empty()
            || self.expensive.iter().any(|name| model.contains(&name.to_lowercase()))
    }
}

/// Prices can rise with the length of the input, so the call that is tried is longer than any.
fn is_free(model: &str) -> bool {
    catalog::price(model, u32::MAX.into(), u32::MAX.into()) == Some(0)
}

/// A model's name as events give it, without its provider.
fn bare(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_, model)| model)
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
