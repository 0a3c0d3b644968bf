use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder, Standing};

/// Limits what a session and its sub-agents spend on models: asks at each threshold, and denies
/// or moves to a cheaper model at the cap.
///
/// Give a cap, thresholds or both. The spend and the approvals are those of the whole session tree.
/// They are checked at each message, tool call and model call. The gateway holds each model call's
/// worst case against the cap before sending it, so parallel calls cannot pass the cap either.
///
/// - Passing a threshold asks once, and passing several at a time asks once for them all. After a
///   refusal it asks again at the next event.
/// - Near the cap, a model call waits for those under way, gets a shorter reply, or is refused. The
///   tool calls of a reply that was paid for still run while the spend is below the cap.
/// - From the cap on, everything is denied, and the run stops.
/// - With `expensive_models`, the cap denies only those models, and a model that is unknown. Any
///   other goes on with no more questions.
/// - With `downgrade_to`, a model call that the cap would refuse goes to that model, and messages
///   and tool calls go on. With `expensive_models` too, only those models are moved.
/// - A model whose price is zero is never stopped or asked about. One with no known price is counted
///   at an assumed one.
/// - If a caller reports tokens with no cost, it asks once, and goes on capping the spend that it knows.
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
    /// The model to go on with at the cap, as `MODEL` or `PROVIDER/MODEL`. This budget does not
    /// limit it.
    #[schemars(extend("format" = "model"))]
    downgrade_to: Option<String>,
}

impl Policy for CostBudget {
    const NAME: &str = "cost.cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["expensive_models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let usage = context::spent(Account::Tree);
        self.ladder().judge(
            event,
            &Standing {
                spender: "session",
                account: Account::Tree,
                spent: Usd(usage.cost),
                term: None,
                mark: State::new(Scope::Tree, "approved"),
                unpriced: usage.unpriced_tokens > 0,
                unpriced_approved: State::new(Scope::Tree, "unpriced"),
            },
        )
    }
}

impl CostBudget {
    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(self.max_cost_usd, &self.ask_thresholds_usd, &self.expensive_models)
            .with_downgrade(&self.downgrade_to)
    }
}
