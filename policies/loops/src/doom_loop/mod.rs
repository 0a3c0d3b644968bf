mod fingerprint;
mod repeats;
mod waiting;

use checkrein_sdk::prelude::*;

use self::repeats::{LONGEST_CYCLE, Step};
use crate::gate::{restart, stop};

/// Notices an agent that repeats itself: it reminds at the third repeat, and stops at the fourth.
///
/// Two calls are the same if their tools and whole arguments are, or for a shell, their commands.
/// A cycle of up to five calls counts once each time that it is completed, and text between calls
/// changes nothing. A turn that makes no call counts as a call, by its answer. Each agent of a run,
/// such as a verifier, starts afresh.
///
/// A repeat whose result has changed is progress, so polling goes on. Measured times such as
/// `0.4s` or `12ms` are no change.
///
/// Waiting is bounded by time, and not by repeats. It is a repeat that sleeps, as in
/// `sleep 60; gh run view 41`, or that asks a running command for more output.
///
/// No stage is skipped, and one reply of the model's moves on by at most one, so the model always
/// reads a reminder before it is stopped.
///
/// ```yaml
/// stages:
///   - {after: 3, action: remind, prompt: Try something else.}
///   - {after: 5, action: pause}
///   - {after: 8, action: stop}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DoomLoop {
    /// How many calls are compared, and how many times a cycle must come, before either is a loop.
    #[schemars(range(min = 2, max = 20))]
    window_size: usize,
    /// How alike the window must be: 1 - (distinct calls - 1) / (`window_size` - 1).
    #[schemars(range(min = 0, max = 1))]
    similarity_threshold: f64,
    /// What happens as the repeats mount, in rising order of `after`.
    #[schemars(length(min = 1, max = 20))]
    stages: Vec<Stage>,
    /// How long the agent may wait with no change in its results, before the stages begin.
    #[schemars(range(max = 86_400))]
    max_wait_seconds: u32,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Stage {
    /// From which repeat it holds, counting the first call.
    #[schemars(range(min = 1, max = 100))]
    after: usize,
    /// `pause` asks a person, and `deny` refuses the call and lets the run go on.
    action: Action,
    /// The reminder or the reason.
    #[schemars(length(min = 1, max = 8192))]
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Remind,
    Pause,
    Deny,
    Stop,
}

impl Default for DoomLoop {
    fn default() -> Self {
        let stage = |after, action| Stage { after, action, prompt: None };
        let stages = vec![stage(3, Action::Remind), stage(4, Action::Stop)];
        Self { window_size: 3, similarity_threshold: 1.0, stages, max_wait_seconds: 1800 }
    }
}

#[derive(Default, Deserialize, Serialize)]
struct Memory {
    steps: Vec<Step>,
    /// How many stages the present loop has reached.
    reached: usize,
    /// How many it had reached when the model last replied. Hooks do not report replies.
    reached_at_reply: Option<usize>,
    has_called_in_turn: bool,
    /// When the present loop was first seen to be a wait.
    #[serde(default)]
    waiting_since: Option<i64>,
    /// Which agent of the run took the steps.
    conversation: u32,
}

#[derive(Deserialize)]
struct TurnStart {
    conversation: u32,
}

const MEMORY: State<Memory> = State::new(Scope::Session, "memory");

impl Policy for DoomLoop {
    const NAME: &str = "loop.doom_loop";
    const PHASES: &[Phase] = &[
        Phase::Request,
        Phase::LlmResponse,
        Phase::ToolCall,
        Phase::ToolResult,
        Phase::TurnStart,
        Phase::TurnEnd,
    ];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        match self.stages.is_sorted_by(|a, b| a.after < b.after) {
            true => Ok(()),
            false => Err("each stage's `after` must be larger than the one before".into()),
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            return restart(event, &MEMORY);
        }
        let mut memory = MEMORY.get()?;
        let call = event.tool_call().filter(|call| !call.provider_side());
        let (mut step, waits) =
            (None, event.phase() == Phase::ToolCall && call.as_ref().is_some_and(waiting::waits));
        match (event.phase(), call.as_ref().map(fingerprint::of_call)) {
            (Phase::LlmResponse, _) => memory.reached_at_reply = Some(memory.reached),
            (Phase::ToolCall, Some(call)) => (step, memory.has_called_in_turn) = (Some(call), true),
            (Phase::ToolResult, Some(call)) => {
                let mut steps = memory.steps.iter_mut().rev();
                if let Some(step) = steps.find(|step| step.call == call && step.result.is_none()) {
                    step.result = Some(fingerprint::of_text(&event.texts().concat()));
                }
            }
            (Phase::TurnStart, _) if event.origin() == Origin::User => {
                let TurnStart { conversation } = event.data()?;
                if conversation != memory.conversation {
                    memory = Memory { conversation, ..Memory::default() };
                }
            }
            (Phase::TurnEnd, _) if memory.has_called_in_turn => memory.has_called_in_turn = false,
            (Phase::TurnEnd, _) => {
                // Some agents' hooks do not report the answer.
                step = event
                    .texts()
                    .iter()
                    .find(|it| !it.is_empty())
                    .map(|it| fingerprint::of_text(it));
            }
            _ => return Ok(Verdict::Abstain),
        }
        let verdict = step.map_or(Ok(Verdict::Abstain), |step| {
            self.take(Step { call: step, result: None, waits }, &mut memory)
        });
        MEMORY.set(&memory)?;
        verdict
    }
}

impl DoomLoop {
    fn take(&self, step: Step, memory: &mut Memory) -> Result<Verdict> {
        let most = self.stages.iter().map(|stage| stage.after).fold(self.window_size, usize::max);
        let steps = &mut memory.steps;
        steps.push(step);
        steps.drain(..steps.len().saturating_sub(most * LONGEST_CYCLE));

        let repeats = repeats::count(steps, self.window_size, self.similarity_threshold);
        let has_come_before =
            |step: &&Step| steps.iter().filter(|it| it.call == step.call).count() > 1;
        let is_waiting = repeats > 0
            && steps
                .iter()
                .rev()
                .take(LONGEST_CYCLE)
                .take_while(has_come_before)
                .any(|it| it.waits);
        let now = context::now();
        memory.waiting_since =
            is_waiting.then(|| memory.waiting_since.map_or(now, |since| since.min(now)));
        if memory
            .waiting_since
            .is_some_and(|since| now - since < i64::from(self.max_wait_seconds) * 1000)
        {
            return Ok(Verdict::Abstain);
        }
        let due = self.stages.iter().filter(|stage| stage.after <= repeats).count();
        let known = memory.reached_at_reply.unwrap_or(memory.reached).min(memory.reached);
        memory.reached = due.min(known + 1);
        let Some(stage) = self.stages[..memory.reached].last() else { return Ok(Verdict::Abstain) };

        let text = |usual: &str| stage.prompt.clone().unwrap_or(usual.into());
        let advice = "You are repeating the same steps, and their results have not changed. Try a \
                      different approach, or say what is blocking you.";
        Ok(match stage.action {
            Action::Remind => {
                effects::remind(&text(advice));
                Verdict::Abstain
            }
            Action::Deny => Verdict::Deny(text(advice)),
            Action::Pause => {
                // This lands only if the person lets the agent go on.
                (memory.steps, memory.reached) = (Vec::new(), 0);
                Verdict::Ask(text("The agent keeps repeating the same steps. Let it go on?"))
            }
            Action::Stop => stop(text(&format!(
                "The agent is stuck: it repeated the same steps {repeats} times."
            )))?,
        })
    }
}
