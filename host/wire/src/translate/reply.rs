//! A provider's reply, on its way into the client's wire.

use std::sync::Arc;

use super::answer::{Answer, AnswerReader, AnswerWriter, Found, Piece, Step};
use super::{Names, Target};
use crate::{Meter, ProviderWire, ReplyError, Wire};

/// What it takes to translate the replies to one request.
#[derive(Clone)]
pub struct ReplyTranslation(Arc<Settings>);

struct Settings {
    client: Wire,
    provider_wire: ProviderWire,
    provider: String,
    model: String,
    names: Names,
}

/// Translates one streamed reply.
pub struct StreamTranslator {
    settings: Arc<Settings>,
    reader: Box<dyn AnswerReader>,
    writer: Box<dyn AnswerWriter>,
    answer: Answer,
    found: Found,
    has_begun: bool,
}

impl ReplyTranslation {
    pub(super) fn new(client: Wire, target: &Target<'_>, names: Names) -> Self {
        let (provider, model) = (target.provider.into(), target.model.into());
        Self(Arc::new(Settings { client, provider_wire: target.wire, provider, model, names }))
    }

    /// A reply that is not streamed, as the client's wire has it.
    pub fn whole(&self, body: &str, meter: &mut Meter) -> Result<String, ReplyError> {
        let Settings { client, provider_wire, provider, model, names } = &*self.0;
        let (mut found, mut answer) = (Found::default(), Answer::new(model, provider));
        provider_wire.format().answer_reader().whole(body, &mut found, meter)?;
        for piece in found.pieces {
            meter.output_bytes += piece.size();
            answer.add(piece, names, &mut |_, _| {});
        }
        (answer.stop, answer.tokens) =
            (found.stop.unwrap_or_default(), meter.reported.unwrap_or_default());
        Ok(client.format().answer_writer().whole(&answer))
    }

    pub fn stream(&self) -> StreamTranslator {
        StreamTranslator {
            settings: Arc::clone(&self.0),
            reader: self.0.provider_wire.format().answer_reader(),
            writer: self.0.client.format().answer_writer(),
            answer: Answer::new(&self.0.model, &self.0.provider),
            found: Found::default(),
            has_begun: false,
        }
    }
}

impl StreamTranslator {
    /// Takes the data of one of the provider's events, or None at the end of its stream. Returns
    /// the events that a provider on the client's wire would have sent.
    pub fn take(&mut self, data: Option<&str>, meter: &mut Meter) -> Result<String, ReplyError> {
        let Self { settings, reader, writer, answer, found, has_begun } = self;
        if found.has_ended {
            return Ok(String::new());
        }
        match data {
            Some(data) => reader.event(data, found, meter)?,
            None => found.has_ended = true,
        }
        if found.has_ended {
            reader.finish(found);
            let cut = || ReplyError::malformed("it is not a complete stream of events");
            answer.stop = found.stop.take().ok_or_else(cut)?;
        }
        answer.tokens = meter.reported.unwrap_or_default();
        let mut events = String::new();
        let mut step = |answer: &Answer, step: Step<'_>| events += &writer.step(answer, step);
        if !std::mem::replace(has_begun, true) {
            step(answer, Step::Begin);
        }
        for piece in found.pieces.drain(..) {
            meter.output_bytes += piece.size();
            answer.add(piece, &settings.names, &mut step);
        }
        if found.has_ended {
            answer.close(&mut step);
            step(answer, Step::End);
        }
        Ok(events)
    }
}

impl Piece {
    /// How much of it a reader has not metered yet. Calls are metered as their fragments come.
    fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Thought(text) => text.len(),
            Self::Seal(_) | Self::Call(_) => 0,
        }
    }
}
