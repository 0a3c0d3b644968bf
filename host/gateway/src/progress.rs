//! What the gateway keeps of a run between its requests.

use checkrein_model::{Digest, Directives, Objection};

/// How a run has gone, by the gateway's own record. Agents' exit codes are not reliable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Standing {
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
pub struct Sequel {
    /// The answer as they left it.
    pub answer: String,
    /// The prompt for one more turn, if one of them asked for it.
    pub prompt: Option<String>,
}

#[derive(Default)]
pub(crate) struct Record {
    /// Its `stop` is the last refusal.
    pub standing: Standing,
    pub stop: Option<Objection>,
    pub answer_had_tools: bool,
}

/// What policies have left for later requests.
#[derive(Default)]
pub(crate) struct Pending {
    pub prompts: Vec<String>,
    pub reminders: Vec<String>,
    pub another_turn: Option<String>,
    pub agent_has_tools: bool,
    /// The calls of the last reply that may have the rights that they ask for.
    pub permits: Vec<Digest>,
}

impl Pending {
    /// A session that is only ever evaluated sends no request to take its reminders.
    const MAX_REMINDERS: usize = 64;

    pub fn take_in(&mut self, directives: &Directives) {
        for reminder in &directives.reminders {
            if self.reminders.len() < Self::MAX_REMINDERS && !self.reminders.contains(reminder) {
                self.reminders.push(reminder.clone());
            }
        }
        self.another_turn = directives.another_turn.clone().or(self.another_turn.take());
    }
}
