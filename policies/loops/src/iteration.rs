use checkrein_sdk::ModelCall;
use checkrein_sdk::prelude::*;

use crate::gate::{restart, stop};

/// Stops the run when the agent wants more model calls than it may have.
///
/// Once the agent has offered tools, a request that offers none, such as for a title, is not
/// counted. A request that is judged again for another model counts again.
///
/// ```yaml
/// max_iterations: 100
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Iteration {
    /// How many model calls may follow the user's prompt.
    #[schemars(range(min = 1, max = 500))]
    max_iterations: u32,
    /// Whether each turn of a run has that many, a verifier's too. The run's own limit on rounds then bounds the whole.
    per_round: bool,
}

impl Default for Iteration {
    fn default() -> Self {
        Self { max_iterations: 40, per_round: false }
    }
}

#[derive(Default, Deserialize, Serialize)]
struct Count {
    iterations: u32,
    has_tools: bool,
}

const COUNT: State<Count> = State::new(Scope::Session, "count");

impl Policy for Iteration {
    const NAME: &str = "loop.iteration";
    const PHASES: &[Phase] = &[Phase::Request, Phase::LlmRequest, Phase::TurnStart];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        match event.phase() {
            Phase::Request => return restart(event, &COUNT),
            Phase::TurnStart if self.per_round && event.origin() == Origin::User => COUNT.clear(),
            Phase::LlmRequest => {
                let (count, has_tools) = (COUNT.get()?, event.data::<ModelCall>()?.tools_count > 0);
                if count.has_tools && !has_tools {
                    return Ok(Verdict::Abstain);
                }
                if count.iterations >= self.max_iterations {
                    let limit = self.max_iterations;
                    return stop(format!("The limit of {limit} iterations is reached."));
                }
                COUNT.set(&Count { iterations: count.iterations + 1, has_tools })?;
            }
            _ => {}
        }
        Ok(Verdict::Abstain)
    }
}
