//! The `cost.` policies: budgets on model spend.

mod cost_budget;

checkrein_sdk::export_policies!(cost_budget::CostBudget);
