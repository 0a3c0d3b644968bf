//! A provider's events, on their way into the client's relay.

use checkrein_wire::{Meter, Relay, ReplyError, ReplyTranslation, StreamTranslator, sse};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::error::ExchangeError;
use crate::provider::Events;

/// Translates each event first, if the request was translated.
pub struct Intake(Option<Box<StreamTranslator>>);

impl Intake {
    pub fn new(translation: Option<&ReplyTranslation>) -> Self {
        Self(translation.map(|it| it.stream().into()))
    }

    pub fn is_translated(&self) -> bool {
        self.0.is_some()
    }

    /// Takes the data of one event, or None at the end of the stream. Returns what the client may have at once.
    pub fn take(
        &mut self,
        data: Option<&str>,
        relay: &mut dyn Relay,
        meter: &mut Meter,
    ) -> Result<String, ReplyError> {
        let Some(translator) = &mut self.0 else {
            return data.map_or(Ok(String::new()), |data| relay.take(data, meter));
        };
        // The bill is read from the provider's own events, which say more than their translation.
        let (events, mut unbilled) = (translator.take(data, meter)?, Meter::default());
        sse::data_of(&events).map(|data| relay.take(data, &mut unbilled)).collect()
    }

    /// Reads ahead to the first content. Until then the client has seen nothing, so a failure can be
    /// tried again. Returns all the events, from the first.
    pub async fn until_content(
        mut self,
        mut events: Events,
        mut relay: Box<dyn Relay>,
        meter: &mut Meter,
    ) -> Result<Events, ExchangeError> {
        let mut ahead = Vec::new();
        while meter.output_bytes == 0 {
            let next = if relay.ended() { None } else { events.try_next().await? };
            self.take(next.as_deref(), relay.as_mut(), meter)?;
            let Some(data) = next else {
                relay.choices()?;
                events = stream::empty().boxed();
                break;
            };
            ahead.push(Ok(data));
        }
        // The client's own relay counts these events again.
        (meter.output_bytes, meter.extras) = Default::default();
        Ok(stream::iter(ahead).chain(events).boxed())
    }
}
