//! Keeps a question that a person has declined from coming straight back.
//!
//! Agents and the programs that they run repeat a refused request by themselves. A model's tool call is not such
//! a repeat, and a message is judged only once anyway.

use checkrein_model::{Digest, Event, EventData, LlmRequest, Objection, ToolCall};

use crate::Transaction;

const REMEMBERED_SECONDS: i64 = 60;

/// A new message from the user makes it a new question.
fn key(event: &Event, asked: &Objection) -> Option<Digest> {
    let subject = match &event.data {
        EventData::LlmRequest(LlmRequest { turn: Some(turn), .. }) => turn.id.clone(),
        EventData::Network(_) | EventData::ToolCall(ToolCall { provider_side: true, .. }) => {
            event.digest().hex()
        }
        _ => return None,
    };
    Some(Digest::of_parts(&["declined", &subject, &asked.reason]))
}

impl Transaction {
    pub(crate) fn note_declined(&self, event: &Event, asked: &Objection) {
        let until = self.session().now().as_second() + REMEMBERED_SECONDS;
        key(event, asked).into_iter().for_each(|key| self.remember(key, &until.to_string()));
    }

    pub(crate) fn was_just_declined(&self, event: &Event, asked: &Objection) -> bool {
        let until = key(event, asked).and_then(|key| self.recall(key)?.parse::<i64>().ok());
        self.session().approver.is_spared_repeats()
            && until.is_some_and(|until| self.session().now().as_second() < until)
    }
}
