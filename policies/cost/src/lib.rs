//! The `cost.` policies: budgets on model spend. Each says whose spend counts, and climbs the same
//! ladder of thresholds and a cap.

mod cost_budget;
mod ladder;
mod period;
mod subagent_budget;
mod team_period_budget;
mod user_daily_budget;
mod user_period_budget;

checkrein_sdk::export_policies!(
    cost_budget::CostBudget,
    user_daily_budget::UserDailyBudget,
    user_period_budget::UserPeriodBudget,
    team_period_budget::TeamPeriodBudget,
    subagent_budget::SubagentBudget,
);
