use checkrein_sdk::prelude::*;

use crate::gate::{restart, stop};

/// Lets a turn end only once the agent has confirmed that its work meets a standard.
///
/// Each answer is kept, and the agent is told to reply with the signal alone, or to go on. After
/// the signal, the run's answer is the one that was kept. If the evaluations run out first, the run
/// is stopped. The agent grades itself: for an independent check, use the loop `goal`.
///
/// ```yaml
/// prompt: Every function that you changed is documented.
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CompletionRubric {
    /// What must be true of the work.
    #[schemars(length(min = 1, max = 8192))]
    prompt: String,
    /// The reply that confirms it, in any letter case.
    #[schemars(length(min = 1, max = 64), regex(pattern = r"^\S([^\r\n]*\S)?$"))]
    completion_signal: String,
    /// How many times the agent is asked.
    #[schemars(range(min = 1, max = 10))]
    max_evaluations: u32,
}

impl Default for CompletionRubric {
    fn default() -> Self {
        Self {
            prompt: "Every part of the task is done, and has been checked.".into(),
            completion_signal: "COMPLETED".into(),
            max_evaluations: 3,
        }
    }
}

#[derive(Default, Deserialize, Serialize)]
struct Evaluation {
    asked: u32,
    /// The answer that awaits its confirmation.
    candidate: Option<String>,
}

const EVALUATION: State<Evaluation> = State::new(Scope::Session, "evaluation");

impl Policy for CompletionRubric {
    const NAME: &str = "loop.completion_rubric";
    const PHASES: &[Phase] = &[Phase::Request, Phase::TurnEnd];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            return restart(event, &EVALUATION);
        }
        let Self { prompt, completion_signal: signal, max_evaluations } = self;
        let (Evaluation { asked, candidate }, answer) = (EVALUATION.get()?, event.texts().concat());
        let is_signal = answer.trim().to_lowercase() == signal.to_lowercase();
        if let Some(candidate) = candidate.filter(|_| is_signal) {
            effects::replace_text(&answer, &candidate);
            EVALUATION.clear();
        } else if asked >= *max_evaluations {
            return stop(format!("The agent did not confirm its work in {asked} evaluations."));
        } else {
            EVALUATION.set(&Evaluation { asked: asked + 1, candidate: Some(answer) })?;
            effects::another_turn(&format!(
                "Check your work against this standard:\n\n{prompt}\n\nIf it is met, reply with \
                 {signal} and nothing else. If not, go on working."
            ));
        }
        Ok(Verdict::Abstain)
    }
}
