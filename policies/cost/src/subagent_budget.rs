use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder, Standing};

/// Limits what one sub-agent and its descendants spend on models.
///
/// Give a cap, thresholds or both. They work as in `cost.cost_budget`, with one difference: without
/// `expensive_models`, reaching the cap asks instead of denying, and an approval lifts the cap for
/// good. The budgets of the sessions above still apply.
///
/// Attached to a child session, it also binds that session's descendants. They draw on the one
/// budget and share its approvals. A descendant sees what the others had spent when each was last
/// checked. Attached to a root session, or where it governs several sibling sessions, it gives
/// each session a budget of its own, which that session's descendants' spend counts toward.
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

/// The sessions that this entry has judged. The host reports a session's spend and its subtree's
/// but not an ancestor's, so the total under the budget's owner is added up here.
#[derive(Default, Deserialize, Serialize)]
struct Family {
    /// The session nearest to the root, and its depth.
    head: Option<(String, u32)>,
    /// Whether another session is as near, so that the budget cannot be the head's alone.
    head_has_peer: bool,
    spent: u64,
}

const FAMILY: State<Family> = State::new(Scope::Tree, "family");
/// How much of this session's own spend is in the family's total.
const COUNTED: State<u64> = State::new(Scope::Session, "counted");

impl Policy for SubagentBudget {
    const NAME: &str = "cost.subagent_cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let (session, subtree) = (context::session(), context::spent(Account::Subtree));
        let family = Family::joined_by(&session)?;
        let (owner, spent) = match family.sub_agent() {
            Some(head) if head != session => (head, family.spent.max(subtree.cost)),
            _ => (session.as_str(), subtree.cost),
        };
        self.ladder().judge(&Standing {
            spender: "sub-agent",
            spent: Usd(spent),
            term: None,
            mark: State::new(Scope::Tree, &format!("approved:{owner}")),
            unpriced: subtree.unpriced_tokens > 0,
            unpriced_approved: State::new(Scope::Tree, &format!("unpriced:{owner}")),
        })
    }
}

impl SubagentBudget {
    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(self.max_cost_usd, &self.ask_thresholds_usd, &self.expensive_models)
            .with_liftable_cap()
    }
}

impl Family {
    /// Records the present session, and what it has spent since it was last judged.
    fn joined_by(session: &str) -> Result<Self> {
        let (mut family, depth) = (FAMILY.get()?, context::depth());
        match &family.head {
            Some((_, top)) if depth > *top => {}
            Some((head, top)) if depth == *top => family.head_has_peer |= head != session,
            _ => (family.head, family.head_has_peer) = (Some((session.into(), depth)), false),
        }
        let (own, counted) = (context::spent(Account::Session).cost, COUNTED.get()?);
        if own > counted {
            family.spent = family.spent.saturating_add(own - counted);
            COUNTED.set(&own)?;
        }
        FAMILY.set(&family)?;
        Ok(family)
    }

    /// The one child session from which all the others descend, if there is one.
    fn sub_agent(&self) -> Option<&str> {
        let (head, depth) = self.head.as_ref()?;
        (*depth > 0 && !self.head_has_peer).then_some(head)
    }
}
