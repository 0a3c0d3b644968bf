//! A reply in the form that is the same for every wire.

use checkrein_model::json::{Malformed, Object};
use checkrein_model::{Extras, Money, Tokens, ToolCall};
use serde::{Deserialize, Serialize};

use crate::{ErrorReport, ReplyError};

/// A tool call as a wire carries it, with its arguments unparsed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// JSON text, unless the call is malformed.
    pub arguments: String,
    /// On a wire with several types of call: the item that carried it, without its arguments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<String>,
    /// What is wrong with the way it was sent.
    #[serde(skip)]
    pub flaw: Option<&'static str>,
}

impl Call {
    /// The flaw of a call that the model had no room to finish.
    pub const CUT_SHORT: &str =
        "the reply reached its token limit while the call was being written";

    /// The flaw of a call that the provider says is unfinished.
    pub const INCOMPLETE: &str = "the provider marked it as incomplete";

    /// How much of it the model wrote, in bytes.
    pub(crate) fn size(&self) -> usize {
        self.name.len() + self.arguments.len()
    }

    /// The call as policies see it.
    pub fn parse(&self) -> ToolCall {
        match self.flaw {
            Some(flaw) => ToolCall::malformed(&self.name, flaw),
            None => ToolCall::parse(&self.name, &self.arguments),
        }
    }
}

/// One of a reply's alternatives. Nearly every reply has just one.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The text of each block.
    pub texts: Vec<String>,
    pub calls: Vec<Call>,
    /// Whether the provider expects to be asked to go on, although no tool was called.
    pub paused: bool,
    /// The types of the blocks and items that the gateway does not understand. None has been sent on.
    pub unknown: Vec<String>,
}

impl Choice {
    /// Marks the last call as malformed, if the reply reached its token limit.
    pub fn cut_short_if(mut self, ran_out: bool) -> Self {
        if let Some(last) = self.calls.last_mut().filter(|_| ran_out) {
            last.flaw = Some(Call::CUT_SHORT);
        }
        self
    }
}

/// What the client gets of a choice.
#[derive(Debug)]
pub struct Release {
    /// Text to stand in place of all the text that was held.
    pub text: Option<String>,
    /// One for each of the choice's calls.
    pub calls: Vec<Call>,
}

/// The release of a wire whose replies have one choice.
pub fn only_release(releases: &[Release]) -> Result<&Release, Malformed> {
    releases.first().ok_or_else(|| Malformed::new("it holds no message"))
}

/// What a reply has used so far.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    /// The provider's latest count.
    pub reported: Option<Tokens>,
    /// Whether that count covers the whole reply.
    pub complete: bool,
    /// How much the model has written.
    pub output_bytes: usize,
    /// What decides its price besides tokens.
    pub extras: Extras,
    /// If the provider ran a model several times for it, each run. They are billed in place of `reported`.
    pub passes: Vec<Pass>,
    /// What the provider says that it cost.
    pub stated_cost: Option<Money>,
}

/// One run of a model within a reply, such as a compaction or an advisor's answer.
#[derive(Clone, Debug)]
pub struct Pass {
    /// None for the model that was asked.
    pub model: Option<String>,
    pub tokens: Tokens,
}

/// Takes a provider's stream apart, and writes the client's.
pub trait Relay: Send {
    /// Takes the data of one event, and returns the events that the client may have at once.
    fn take(&mut self, data: &str, meter: &mut Meter) -> Result<String, ReplyError>;

    /// Whether the provider has sent its last event.
    fn ended(&self) -> bool;

    /// The whole reply, if the stream ended properly.
    fn choices(&self) -> Result<Vec<Choice>, Malformed>;

    /// The rest of the client's stream, given one release for each choice.
    fn release(&mut self, releases: &[Release]) -> Result<String, Malformed>;

    /// The last event of a stream that has begun and cannot go on.
    fn fail(&mut self, error: &ErrorReport) -> String;

    /// Events that keep the connection open and add nothing to the reply. `long_hold` says that the
    /// gateway has kept the client waiting for so long that a plain keep-alive may not be enough.
    fn keep_alive(&mut self, long_hold: bool) -> String;

    /// Events that show a [notice](crate::notice) as the model's text. Call it only before the provider's first event
    /// or after its last. Where the client needs an id that only the provider can give, it is a keep-alive.
    fn notice(&mut self, text: &str) -> String;
}

/// The id in a whole reply, or in the first event of its stream.
pub fn response_id(json: &str) -> Option<String> {
    let json = Object::parse(json).ok()?.node;
    json.field("response").or(json.field("message")).unwrap_or(json).field("id")?.string()
}
