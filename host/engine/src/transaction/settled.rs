//! The rulings of a transaction, so that work which is done again judges no committed event twice.

use std::sync::Arc;

use checkrein_model::{Event, FinalDecision};

use super::Transaction;

#[derive(Default)]
pub struct Settled {
    entries: Vec<Entry>,
    /// How many of them have been committed.
    committed: usize,
}

struct Entry {
    event: Arc<Event>,
    decided: FinalDecision,
    /// Whether the event is a call inside the code of a later entry's event.
    is_nested: bool,
    /// Whether the work has yet to come to it again.
    is_due: bool,
}

impl Settled {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn note_commit(&mut self) {
        self.committed = self.entries.len();
    }

    /// Goes back to where there were `first` entries.
    pub fn rewind(&mut self, first: usize) {
        self.entries.truncate(self.committed);
        let last_whole = self.entries.iter().rposition(|entry| !entry.is_nested);
        for (index, entry) in self.entries.iter_mut().enumerate().skip(first) {
            entry.is_due = !entry.is_nested || last_whole.is_none_or(|last| index > last);
        }
    }
}

impl Transaction {
    pub(crate) fn settle(&self, event: &Arc<Event>, decided: &FinalDecision, is_nested: bool) {
        let entry =
            Entry { event: Arc::clone(event), decided: decided.clone(), is_nested, is_due: false };
        self.0.state.lock().settled.entries.push(entry);
    }

    /// The ruling that was committed for this event before the last restart.
    pub(crate) fn settled(&self, event: &Event, is_nested: bool) -> Option<FinalDecision> {
        let entries = &mut self.0.state.lock().settled.entries;
        let entry = entries
            .iter_mut()
            .find(|it| it.is_due && it.is_nested == is_nested && *it.event == *event)?;
        entry.is_due = false;
        Some(entry.decided.clone())
    }
}
