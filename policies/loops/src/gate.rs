//! How a gate ends a run, and starts its count afresh.

use checkrein_sdk::prelude::*;

/// Refuses the action, and all that would follow it.
pub fn stop(reason: String) -> Result<Verdict> {
    effects::stop(&reason);
    Ok(Verdict::Deny(reason))
}

/// What a gate does with a `request`: the user's own prompt starts its count afresh.
pub fn restart<T: Serialize + serde::de::DeserializeOwned + Default>(
    request: &Event,
    count: &State<T>,
) -> Result<Verdict> {
    if request.is_user_prompt() {
        count.clear();
    }
    Ok(Verdict::Abstain)
}
