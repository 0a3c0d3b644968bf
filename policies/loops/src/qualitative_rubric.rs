use checkrein_sdk::prelude::*;

use crate::gate::restart;

/// Has the agent look over its work before it stops. Nothing is graded.
///
/// When the agent ends its turn, it gets the rubric as a new prompt. Its answer to the last of
/// those is the run's.
///
/// ```yaml
/// rubric: Check that every change has a test. Add what is missing, then sum up.
/// max_evaluations: 2
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct QualitativeRubric {
    /// What the agent is told.
    #[schemars(length(min = 1, max = 8192))]
    rubric: String,
    /// How many times it is told so after one prompt of the user's.
    #[schemars(range(min = 1, max = 10))]
    max_evaluations: u32,
}

impl Default for QualitativeRubric {
    fn default() -> Self {
        let rubric = "Compare your work with the task. If any part is missing or unchecked, carry on. \
                      Otherwise give your final answer.";
        Self { rubric: rubric.into(), max_evaluations: 1 }
    }
}

const ASKED: State<u32> = State::new(Scope::Session, "asked");

impl Policy for QualitativeRubric {
    const NAME: &str = "loop.qualitative_rubric";
    const PHASES: &[Phase] = &[Phase::Request, Phase::TurnEnd];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            return restart(event, &ASKED);
        }
        let asked = ASKED.get()?;
        if asked < self.max_evaluations {
            ASKED.set(&(asked + 1))?;
            effects::another_turn(&self.rubric);
        }
        Ok(Verdict::Abstain)
    }
}
