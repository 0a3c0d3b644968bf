//! Keeps a question that a person has declined from coming back.
//!
//! A model tries a refused call again, and agents and the programs that they run repeat a refused request by themselves.
//! A message is judged only once anyway.

use checkrein_model::{
    Digest, Event, EventData, LlmRequest, Objection, Phase, ToolCall, random_hex,
};

use crate::Transaction;

const REPEAT_SECONDS: i64 = 60;
/// A call stays declined until the user next writes. A client that reports no prompts has no turns, so it ends by time too.
const TURN_SECONDS: i64 = 3600;

/// Under this is kept a name for the present turn, once a call has been declined in it.
fn turn_key() -> Digest {
    Digest::of_parts(&["declined", "turn"])
}

impl Transaction {
    /// Call it for each event that is judged. After a new prompt, a declined call is a new question. One that an agent
    /// forges gains it nothing but that.
    pub(crate) fn note_turn(&self, event: &Event) {
        if event.phase() == Phase::Request && self.recall(turn_key()).is_some() {
            self.remember(turn_key(), "");
        }
    }

    pub(crate) fn note_declined(&self, event: &Event, asked: &Objection) {
        if event.phase() == Phase::ToolCall
            && self.recall(turn_key()).is_none_or(|it| it.is_empty())
        {
            self.remember(turn_key(), &random_hex::<8>());
        }
        if let Some((key, seconds)) = self.declined_key(event, asked) {
            self.remember(key, &(self.session().now().as_second() + seconds).to_string());
        }
    }

    pub(crate) fn was_declined(&self, event: &Event, asked: &Objection) -> bool {
        let until = self
            .declined_key(event, asked)
            .and_then(|(key, _)| self.recall(key)?.parse::<i64>().ok());
        self.session().approver.is_spared_repeats()
            && until.is_some_and(|until| self.session().now().as_second() < until)
    }

    /// Where a refusal is remembered, and for how long.
    fn declined_key(&self, event: &Event, asked: &Objection) -> Option<(Digest, i64)> {
        let (subject, seconds) = match &event.data {
            EventData::LlmRequest(LlmRequest { turn: Some(turn), .. }) => {
                (turn.id.clone(), REPEAT_SECONDS)
            }
            EventData::Network(_)
            | EventData::HttpRequest(_)
            | EventData::ToolCall(ToolCall { provider_side: true, .. }) => {
                (event.digest().hex(), REPEAT_SECONDS)
            }
            EventData::ToolCall(_) => {
                let action = self.session().action(event)?.identity(self.session().vault());
                (format!("{} {}", self.recall(turn_key())?, action.hex()), TURN_SECONDS)
            }
            _ => return None,
        };
        Some((Digest::of_parts(&["declined", &subject, &asked.reason]), seconds))
    }
}
