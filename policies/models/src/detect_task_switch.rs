use std::collections::VecDeque;

use checkrein_sdk::prelude::*;
use checkrein_sdk::text::shorten;

use crate::bounds::keep_last;
use crate::classifier::Question;
use crate::escalation::Escalation;
use crate::user_turn;

const KEPT_CHARS: usize = 500;

const INSTRUCTIONS: &str = "You see a user's earlier messages to a coding agent, and a new one. \
    Answer CONTINUATION if the new message follows up, corrects, tests or builds on the earlier \
    work, or is too short to tell. Answer TASK_SWITCH only if it starts unrelated work, for which \
    the earlier conversation is of no use.";

/// Steps in when the user starts an unrelated task in a session that is full of another one.
///
/// Once `min_turns` messages have passed, a model compares each new one with the first 500
/// characters of each recent one. After a switch, the new message is the only history: at once
/// under `DENY`, so that sending it again goes on with the new task, and on approval under `ASK`.
///
/// Only the user's own messages count: not system prompts, blank messages, or whatever comes from
/// inside the sandbox. A failed model call, an unusable reply, or more than 256 KiB to judge is a
/// failure, which denies.
///
/// ```yaml
/// min_turns: 2
/// history_window: 4
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DetectTaskSwitch {
    /// How many messages of a task pass before any is judged. The first always does.
    #[schemars(range(max = 100))]
    min_turns: usize,
    /// How many earlier messages the model sees.
    #[schemars(range(min = 1, max = 100))]
    history_window: usize,
    /// `ASK` or `DENY`, in any letter case. Any other word asks.
    action: Escalation,
    /// Your own instructions for telling `CONTINUATION` from `TASK_SWITCH`. The format of the reply
    /// is added to them.
    classification_prompt: Option<String>,
}

impl Default for DetectTaskSwitch {
    fn default() -> Self {
        Self {
            min_turns: 1,
            history_window: 10,
            action: Escalation::default(),
            classification_prompt: None,
        }
    }
}

/// The current task's messages, oldest first.
const HISTORY: State<VecDeque<String>> = State::new(Scope::Session, "history");

impl Policy for DetectTaskSwitch {
    const NAME: &str = "context.detect_task_switch";
    const PHASES: &[Phase] = &[Phase::Request];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(message) = user_turn::text(event)? else {
            return Ok(Verdict::Abstain);
        };
        let mut history = HISTORY.get()?;
        let mut verdict = Verdict::Abstain;
        if history.len() >= self.min_turns.max(1) && self.is_switch(&history, &message)? {
            history.clear();
            verdict = self.action.verdict(
                "This message starts a task that is unrelated to the session so far. \
                 Start a new session for it, so that the old context is not carried along.",
            );
        }
        history.push_back(shorten(&message, KEPT_CHARS));
        keep_last(&mut history, self.history_window.max(self.min_turns));
        HISTORY.set(&history)?;
        Ok(verdict)
    }
}

impl DetectTaskSwitch {
    fn is_switch(&self, history: &VecDeque<String>, message: &str) -> Result<bool> {
        let recent = history.iter().skip(history.len().saturating_sub(self.history_window));
        let mut parts: Vec<_> = recent.map(|text| ("Earlier message", text.as_str())).collect();
        parts.push(("New message", message));
        let question = Question {
            instructions: self.classification_prompt.as_deref().unwrap_or(INSTRUCTIONS),
            field: "verdict",
            classes: &[("CONTINUATION", false), ("TASK_SWITCH", true)],
            parts: &parts,
        };
        Ok(question.answer()?.class)
    }
}
