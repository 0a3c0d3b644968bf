use checkrein_sdk::prelude::*;

use crate::ladder;
use crate::user_period_budget::UserPeriodBudget;

/// Limits what a team spends on models in a day, week, month, quarter or year, over all the sessions
/// that are billed to it.
///
/// It works as `cost.user_period_cost_budget` does, with one pool for all the members. An approved
/// threshold holds for all of them, so name `approvers` beside it. Among a team's own policies it limits that team. At the server
/// level it gives each team a pool of this size, and each user who is in no team one of their own.
///
/// ```yaml
/// period: month
/// max_cost_usd: 5000
/// ask_thresholds_usd: [4000]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct TeamPeriodBudget(UserPeriodBudget);

impl Policy for TeamPeriodBudget {
    const NAME: &str = "cost.team_period_cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = UserPeriodBudget::LISTS;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.0.check()
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        self.0.ladder().judge(event, &self.0.period.team_standing()?)
    }
}
