//! The `loop.` policies: gates that end a run which spins or passes a limit, and that send an agent
//! back to work which may be unfinished.
//!
//! A gate counts from the user's last prompt. Nothing that an agent or another gate says resets it.

mod completion_rubric;
mod doom_loop;
mod gate;
mod iteration;
mod qualitative_rubric;
mod timeout;
mod token_budget;
mod tool_call_budget;

checkrein_sdk::export_policies!(
    doom_loop::DoomLoop,
    iteration::Iteration,
    token_budget::TokenBudget,
    timeout::Timeout,
    tool_call_budget::ToolCallBudget,
    qualitative_rubric::QualitativeRubric,
    completion_rubric::CompletionRubric,
);
