//! Replies that Checkrein writes itself, in any wire.

use checkrein_model::Tokens;

use super::Names;
use super::answer::{Answer, Found, Piece, Step};
use crate::{Call, Wire};

/// A reply that no model wrote.
pub struct Composed<'a> {
    pub id: String,
    pub model: &'a str,
    pub text: &'a str,
    pub calls: Vec<Call>,
    pub tokens: Tokens,
}

impl Composed<'_> {
    /// The body that a provider would send for it.
    pub fn write(self, wire: Wire, streamed: bool) -> String {
        let (mut answer, mut found) = (Answer::new(self.model, ""), Found::default());
        (answer.id, answer.tokens) = (self.id, self.tokens);
        found.text(self.text.into());
        let (mut writer, mut events) = (wire.format().answer_writer(), String::new());
        let mut step = |answer: &Answer, step: Step<'_>| {
            if streamed {
                events += &writer.step(answer, step);
            }
        };
        step(&answer, Step::Begin);
        for piece in found.pieces.into_iter().chain(self.calls.into_iter().map(Piece::Call)) {
            answer.add(piece, &Names::default(), &mut step);
        }
        answer.close(&mut step);
        step(&answer, Step::End);
        if streamed { events } else { writer.whole(&answer) }
    }
}
