//! The `loop.` policies: gates that end a run which spins or passes a limit, and that send an agent
//! back to work which may be unfinished.
//!
//! A gate counts from the user's last prompt. Nothing that an agent or another gate says resets it.

mod completion_rubric;
mod doom_loop;
mod iteration;
mod qualitative_rubric;
mod timeout;
mod token_budget;
mod tool_call_budget;

use checkrein_sdk::prelude::*;

export_policies!(
    doom_loop::DoomLoop,
    iteration::Iteration,
    token_budget::TokenBudget,
    timeout::Timeout,
    tool_call_budget::ToolCallBudget,
    qualitative_rubric::QualitativeRubric,
    completion_rubric::CompletionRubric,
);

/// Refuses the action, and all that would follow it.
fn stop(reason: String) -> Result<Verdict> {
    effects::stop(&reason);
    Ok(Verdict::Deny(reason))
}

/// What a gate does with a `request`: the user's own prompt starts its count afresh.
fn restart<T: Serialize + serde::de::DeserializeOwned + Default>(
    request: &Event,
    count: &State<T>,
) -> Result<Verdict> {
    if request.is_user_prompt() {
        count.clear();
    }
    Ok(Verdict::Abstain)
}
