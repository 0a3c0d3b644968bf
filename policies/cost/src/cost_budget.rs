use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder, Standing};

/// Limits what a session and its sub-agents spend on models: asks at each threshold, and denies
/// at the cap.
///
/// Give a cap, thresholds or both. The spend and the approvals are those of the whole session tree.
/// They are checked at each message, tool call and model call, so the model call that crosses the
/// cap is still paid for.
///
/// - Passing a threshold asks once, and passing several at a time asks once for them all. After a
///   refusal it asks again at the next event.
/// - From the cap on, everything is denied, and the run stops.
/// - With `expensive_models`, the cap denies only those models, and a model that is unknown. Any
///   other goes on with no more questions.
/// - After a model with no price has been used, it asks once, and goes on capping the spend that it
///   does know.
///
/// ```yaml
/// max_cost_usd: 10
/// ask_thresholds_usd: [2.5, 5]
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CostBudget {
    /// The cap, in US dollars.
    max_cost_usd: Option<Usd>,
    /// Amounts below the cap at which a person must approve going on.
    ask_thresholds_usd: Option<Vec<Usd>>,
    /// If given, the cap stops only models whose name contains one of these, in any letter case.
    expensive_models: Option<Vec<String>>,
}

impl Policy for CostBudget {
    const NAME: &str = "cost.cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let usage = context::spent(Account::Tree);
        self.ladder().judge(&Standing {
            spender: "session",
            spent: Usd(usage.cost),
            term: None,
            mark: State::new(Scope::Tree, "approved"),
            unpriced: usage.unpriced_tokens > 0,
            unpriced_approved: State::new(Scope::Tree, "unpriced"),
        })
    }
}

impl CostBudget {
    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(self.max_cost_usd, &self.ask_thresholds_usd, &self.expensive_models)
    }
}
