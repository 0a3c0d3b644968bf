//! What the gateway keeps of a run between its requests.

use std::sync::{Arc, LazyLock};

use checkrein_model::{Digest, Directives, Objection};
use checkrein_wire::Wire;
use serde::{Deserialize, Serialize};

/// How a run has gone, by the gateway's own record. Agents' exit codes are not reliable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunStatus {
    /// The last text that ended a turn. A side request with no tools does not displace the answer
    /// to a request that offered some.
    pub answer: Option<String>,
    /// A policy's stop, which is for good, or else its refusal of the last request.
    pub stop: Option<Objection>,
    /// The last exchange's error, until another exchange succeeds.
    pub failure: Option<String>,
    /// How many replies have been released.
    pub replies: u64,
}

/// What the policies make of a turn that has ended.
#[derive(Debug)]
pub struct TurnResult {
    /// The answer as they left it.
    pub answer: String,
    /// The prompt for one more turn, if one of them asked for it.
    pub prompt: Option<String>,
}

/// What policies and earlier requests have left for later ones. It is one memo of the session, so it
/// commits with the decisions that change it, and every replica has it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    /// The model of the session's run, as `PROVIDER/MODEL`, and the wire that it is spoken to on.
    pub run: Option<(String, Wire)>,
    /// The digests of prompts that were judged before the agent got them.
    pub prompts: Vec<String>,
    /// The digests of the last lines that the user has typed at the terminal, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub typed: Vec<String>,
    pub reminders: Vec<String>,
    pub another_turn: Option<String>,
    pub agent_has_tools: bool,
    /// The digests of the calls of the last reply that may have the rights that they ask for.
    pub permits: Vec<String>,
    /// The digests of allowed calls that have yet to reach their MCP servers, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
    /// The turn in which a model that a policy chose has failed.
    pub unrouted_turn: Option<String>,
    /// These are kept only for a run. See [`RunStatus`].
    pub answer: Option<String>,
    pub answer_had_tools: bool,
    pub refusal: Option<Objection>,
    pub failure: Option<String>,
    pub replies: u64,
}

pub(crate) static PROGRESS: LazyLock<Digest> = LazyLock::new(|| Digest::of("progress"));
pub(crate) static STOP: LazyLock<Digest> = LazyLock::new(|| Digest::of("stop"));

/// A stop whose reason cannot be read still holds.
pub(crate) fn read_stop(memo: Option<Arc<str>>) -> Option<Objection> {
    serde_json::from_str(&memo?)
        .unwrap_or_else(|_| Some(Objection::by_host("The session was stopped.")))
}

impl Progress {
    /// Bounds the waiting reminders, since a session that only uses `evaluate` never sends a model
    /// request that would take them.
    const MAX_REMINDERS: usize = 64;

    /// A memo that cannot be read gives the default, which is safe: it has no permit and no judged
    /// prompt.
    pub fn read(memo: Option<Arc<str>>) -> Self {
        memo.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default()
    }

    pub fn add_directives(&mut self, directives: &Directives) {
        for reminder in &directives.reminders {
            if self.reminders.len() < Self::MAX_REMINDERS && !self.reminders.contains(reminder) {
                self.reminders.push(reminder.clone());
            }
        }
        self.another_turn = directives.another_turn.clone().or(self.another_turn.take());
    }

    /// The reminders for a request. A side request, such as for a title, would waste them.
    pub fn take_reminders(&mut self, offers_tools: bool) -> Vec<String> {
        self.agent_has_tools |= offers_tools;
        let is_side_request = self.agent_has_tools && !offers_tools;
        if is_side_request { Vec::new() } else { std::mem::take(&mut self.reminders) }
    }

    /// A call that is dropped from here is only judged once more.
    pub fn expect(&mut self, calls: impl IntoIterator<Item = String>) {
        const MAX_EXPECTED: usize = 64;
        self.expected.extend(calls);
        self.expected.drain(..self.expected.len().saturating_sub(MAX_EXPECTED));
    }

    pub fn note_typed(&mut self, digest: &str) {
        const MAX_TYPED: usize = 8;
        self.typed.push(digest.into());
        self.typed.drain(..self.typed.len().saturating_sub(MAX_TYPED));
    }

    /// Whether the user typed this text. It counts once, and what they typed before it, such as in a menu, never will.
    pub fn take_typed(&mut self, text: &str) -> bool {
        let digest = (!self.typed.is_empty()).then(|| typed_digest(text));
        self.typed
            .iter()
            .position(|it| Some(it) == digest.as_ref())
            .map(|at| self.typed.drain(..=at))
            .is_some()
    }

    pub fn note_reply(&mut self, answer: Option<String>, offered_tools: bool) {
        (self.replies, self.failure) = (self.replies + 1, None);
        if answer.is_some() && (offered_tools || !self.answer_had_tools) {
            (self.answer, self.answer_had_tools) = (answer, offered_tools);
        }
    }
}

/// Names a line that the user typed, in whatever way an agent changes its white space.
pub fn typed_digest(text: &str) -> String {
    Digest::of_parts(&Vec::from_iter(text.split_whitespace())).hex()
}

/// Takes one copy of a digest out of a list, and says whether there was one.
pub(crate) fn remove_one(list: &mut Vec<String>, digest: Digest) -> bool {
    let digest = digest.hex();
    list.iter().position(|it| *it == digest).map(|at| list.remove(at)).is_some()
}
