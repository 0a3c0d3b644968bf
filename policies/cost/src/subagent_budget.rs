use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder, Standing};

/// Limits what one sub-agent and its descendants spend on models.
///
/// Give a cap, thresholds or both. They work as in `cost.cost_budget`, with one difference: without
/// `expensive_models`, reaching the cap asks instead of denying, and an approval lifts the cap for
/// good. It asks as soon as the next model call's input and a reply of 1,024 tokens no longer fit.
/// Nothing is held against such a cap, so a longer reply, or calls in parallel, can pass it. The
/// budgets of the sessions above still apply, and are held.
///
/// Attached to a session, it also binds that session's descendants, which draw on the one budget
/// and share its approvals. At the agent or the server level, it gives each session a budget of
/// its own, which that session's descendants' spend counts toward.
///
/// ```yaml
/// max_cost_usd: 2
/// ask_thresholds_usd: [1]
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SubagentBudget {
    /// The cap, in US dollars.
    max_cost_usd: Option<Usd>,
    /// Amounts below the cap at which a person must approve going on.
    ask_thresholds_usd: Option<Vec<Usd>>,
    /// If given, the cap denies models whose name contains one of these, in any letter case, and
    /// lets the others go on.
    expensive_models: Option<Vec<String>>,
}

impl Policy for SubagentBudget {
    const NAME: &str = "cost.subagent_cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["expensive_models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let (owner, subtree) = (context::attached_to(), context::spent(Account::Attached));
        self.ladder().judge(
            event,
            &Standing {
                spender: "sub-agent",
                account: Account::Attached,
                spent: Usd(subtree.cost),
                term: None,
                mark: State::new(Scope::Tree, &format!("approved:{owner}")),
                unpriced: subtree.unpriced_tokens > 0,
                unpriced_approved: State::new(Scope::Tree, &format!("unpriced:{owner}")),
            },
        )
    }
}

impl SubagentBudget {
    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(self.max_cost_usd, &self.ask_thresholds_usd, &self.expensive_models)
            .with_liftable_cap()
    }
}
