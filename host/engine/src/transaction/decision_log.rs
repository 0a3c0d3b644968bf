//! The final decisions of a transaction, so that work which is done again judges no committed event twice.

use std::sync::Arc;

use checkrein_model::{Event, FinalDecision};

use super::Transaction;

#[derive(Default)]
pub struct DecisionLog {
    entries: Vec<Entry>,
    /// How many of them have been committed.
    committed: usize,
}

struct Entry {
    event: Arc<Event>,
    decided: FinalDecision,
    /// Whether the event is a call inside the code of a later entry's event.
    is_nested: bool,
    /// Whether the restarted work has yet to reach this event again.
    awaits_retry: bool,
}

impl DecisionLog {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn note_commit(&mut self) {
        self.committed = self.entries.len();
    }

    /// Drops the entries that are not committed, and offers those from `first` on to the restarted work.
    pub fn rewind(&mut self, first: usize) {
        self.entries.truncate(self.committed);
        let last_whole = self.entries.iter().rposition(|entry| !entry.is_nested);
        for (index, entry) in self.entries.iter_mut().enumerate().skip(first) {
            entry.awaits_retry = !entry.is_nested || last_whole.is_none_or(|last| index > last);
        }
    }
}

impl Transaction {
    pub(crate) fn log_decision(
        &self,
        event: &Arc<Event>,
        decided: &FinalDecision,
        is_nested: bool,
    ) {
        let entry = Entry {
            event: Arc::clone(event),
            decided: decided.clone(),
            is_nested,
            awaits_retry: false,
        };
        self.0.state.lock().decision_log.entries.push(entry);
    }

    /// The decision that was committed for this event before the last restart.
    pub(crate) fn logged_decision(&self, event: &Event, is_nested: bool) -> Option<FinalDecision> {
        let entries = &mut self.0.state.lock().decision_log.entries;
        let entry = entries
            .iter_mut()
            .find(|it| it.awaits_retry && it.is_nested == is_nested && *it.event == *event)?;
        entry.awaits_retry = false;
        Some(entry.decided.clone())
    }
}
