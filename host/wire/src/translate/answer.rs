//! A reply in no wire's form: what is read from a provider, and written for a client.

use std::time::UNIX_EPOCH;

use checkrein_model::Tokens;
use checkrein_model::json::{Node, Object};

use super::sealed::{Seal, Thought};
use super::{Names, Origin};
use crate::{Call, Meter, ReplyError};

/// What a provider adds to its reply.
pub enum Piece {
    Text(String),
    Thought(String),
    /// It ends the thought that is under way, or else an empty one.
    Seal(Seal),
    /// A whole call. The gateway holds calls until they are judged, so fragments would gain nothing.
    Call(Call),
}

/// Why a reply ended.
#[derive(Clone, Default, PartialEq)]
pub enum Stop {
    #[default]
    Finished,
    /// At this one of the request's stop sequences.
    Sequence(String),
    Length,
    Refused,
}

/// What a reader has found in some of a provider's reply.
#[derive(Default)]
pub struct Found {
    pub pieces: Vec<Piece>,
    /// Present once the provider has said why the reply ends.
    pub stop: Option<Stop>,
    /// Whether the provider has sent its last event.
    pub has_ended: bool,
}

impl Found {
    pub fn text(&mut self, text: String) {
        self.pieces.extend((!text.is_empty()).then_some(Piece::Text(text)));
    }

    pub fn thought(&mut self, text: String) {
        self.pieces.extend((!text.is_empty()).then_some(Piece::Thought(text)));
    }

    /// Adds the seal that holds a signature, unless that is empty.
    pub fn seal(&mut self, signature: String, seal: impl FnOnce(String) -> Seal) {
        self.pieces.extend((!signature.is_empty()).then(|| Piece::Seal(seal(signature))));
    }
}

/// Reads one reply of a provider, and meters it.
pub trait AnswerReader: Send {
    fn whole(&mut self, body: &str, found: &mut Found, meter: &mut Meter)
    -> Result<(), ReplyError>;

    /// Takes the data of one event.
    fn event(&mut self, data: &str, found: &mut Found, meter: &mut Meter)
    -> Result<(), ReplyError>;

    /// Adds what was kept back for the end of the stream.
    fn finish(&mut self, _found: &mut Found) {}
}

/// One block of a reply.
pub enum ReplyBlock {
    Text(String),
    Thought(Thought),
    Call { id: String, tool: Origin, arguments: String },
}

#[derive(Default)]
pub struct Answer {
    /// Letters and digits that no other reply has.
    pub id: String,
    pub model: String,
    /// When it began, in seconds since 1970.
    pub created: u64,
    /// The id of the provider.
    pub by: String,
    pub blocks: Vec<ReplyBlock>,
    /// Whether the last block may go on.
    is_open: bool,
    pub stop: Stop,
    pub tokens: Tokens,
}

/// A step in the growth of an answer. All but the first and the last are about its last block.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Begin,
    /// It is still empty, unless it is a call.
    Open,
    More(&'a str),
    Close,
    End,
}

/// Writes one reply for a client.
pub trait AnswerWriter: Send {
    fn whole(&self, answer: &Answer) -> String;

    /// The server-sent events for one step.
    fn step(&mut self, answer: &Answer, step: Step<'_>) -> String;
}

impl Answer {
    pub fn new(model: &str, provider: &str) -> Self {
        let id = checkrein_model::random_hex::<12>();
        let created = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self { id, created, model: model.into(), by: provider.into(), ..Self::default() }
    }

    /// Adds a piece, and tells `step` what that does to the blocks.
    pub fn add(&mut self, piece: Piece, names: &Names, step: &mut dyn FnMut(&Self, Step<'_>)) {
        let goes_on = matches!(
            (&piece, self.blocks.last().filter(|_| self.is_open)),
            (Piece::Text(_), Some(ReplyBlock::Text(_)))
                | (Piece::Thought(_) | Piece::Seal(_), Some(ReplyBlock::Thought(_)))
        );
        if !goes_on {
            self.close(step);
            self.blocks.push(match &piece {
                Piece::Text(_) => ReplyBlock::Text(String::new()),
                Piece::Call(call) => self.call(call, names),
                _ => ReplyBlock::Thought(Thought { by: self.by.clone(), ..Thought::default() }),
            });
            self.is_open = true;
            step(self, Step::Open);
        }
        match (piece, self.blocks.last_mut()) {
            (
                Piece::Text(more) | Piece::Thought(more),
                Some(ReplyBlock::Text(text) | ReplyBlock::Thought(Thought { text, .. })),
            ) => {
                text.push_str(&more);
                step(self, Step::More(&more));
            }
            (Piece::Seal(seal), Some(ReplyBlock::Thought(thought))) => {
                thought.seal = Some(seal);
                self.close(step);
            }
            _ => self.close(step),
        }
    }

    pub fn close(&mut self, step: &mut dyn FnMut(&Self, Step<'_>)) {
        if std::mem::take(&mut self.is_open) {
            step(self, Step::Close);
        }
    }

    /// A call that its own wire marks as flawed gets arguments that are malformed on every wire.
    fn call(&self, call: &Call, names: &Names) -> ReplyBlock {
        let arguments = match (call.flaw, call.arguments.trim()) {
            (Some(flaw), _) => flaw.into(),
            (None, "") => "{}".into(),
            (None, _) => call.arguments.clone(),
        };
        let id = match call.id.is_empty() {
            true => format!("call_{}{}", self.id, self.blocks.len()),
            false => call.id.clone(),
        };
        ReplyBlock::Call { id, tool: names.origin(&call.name), arguments }
    }

    pub fn has_calls(&self) -> bool {
        self.blocks.iter().any(|block| matches!(block, ReplyBlock::Call { .. }))
    }

    pub fn thoughts(&self) -> impl Iterator<Item = &Thought> {
        self.blocks.iter().filter_map(|it| {
            if let ReplyBlock::Thought(thought) = it { Some(thought) } else { None }
        })
    }
}

/// A call's arguments, for a wire that carries them as an object. Malformed ones become a string,
/// which is judged as malformed too.
pub fn as_object(arguments: &str) -> String {
    match Object::parse(arguments) {
        Ok(_) => arguments.into(),
        Err(_) => checkrein_model::json::quote(arguments),
    }
}

/// The text for a tool that takes free text, if the model gave it as it was asked to.
pub fn custom_input(arguments: &str) -> Option<&str> {
    Object::parse(arguments).ok()?.get("input").filter(|it| it.is_string()).map(Node::raw)
}
