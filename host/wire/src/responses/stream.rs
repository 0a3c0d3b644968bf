//! Streamed replies.
//!
//! Of an item that is held, only the finished form is kept. That form is judged, and the client's
//! events are written from it, so no fragment can differ from what the policies saw.

use std::collections::HashMap;

use checkrein_model::json::{Malformed, Object, quote};
use checkrein_model::random_hex;

use super::item::Class;
use super::writer::{ADDED, DONE, Writer};
use super::{item, reply, writer};
use crate::reply::only_release;
use crate::{Choice, ErrorReport, Meter, Relay, Release, ReplyError, known, sse};

const CREATED: &str = "response.created";
const IN_PROGRESS: &str = "response.in_progress";
const INCOMPLETE: &str = "response.incomplete";

#[derive(Default)]
pub struct Stream {
    model: String,
    /// Whether the provider keeps the response, so that the client needs the provider's id for it.
    is_stored: bool,
    hold_text: bool,
    writer: Writer,
    /// The response's id, once the client has one.
    id: Option<String>,
    began: bool,
    items: Vec<Item>,
    /// The place in `items` of each item, by the provider's index.
    places: HashMap<u64, usize>,
    /// How many items the client has. Once one is held, so are those after it, to keep their order.
    passed: usize,
    /// The name and the response of the last event.
    ending: Option<(String, String)>,
    /// The gateway's own items, each with the client's index for it.
    notices: Vec<(usize, String)>,
}

struct Item {
    kind: String,
    class: Class,
    /// Its finished form, once that has come.
    whole: Option<String>,
    /// How many of its bytes have been metered.
    metered: usize,
}

impl Stream {
    pub fn new(model: &str, is_stored: bool, hold_text: bool) -> Self {
        Self { model: model.into(), is_stored, hold_text, ..Self::default() }
    }

    /// The response with these items, under the id that the client knows.
    fn announce(
        &mut self,
        name: &str,
        response: &str,
        items: Vec<String>,
    ) -> Result<(), Malformed> {
        let response = Object::parse(response)?;
        let own = response.text("id")?;
        let id = quote(self.id.get_or_insert(own));
        let response = response.with(&[("id", Some(&id))]);
        self.writer.response(name, &reply::with_output(&Object::parse(&response)?, items));
        Ok(())
    }

    /// Notes a new item, and returns its place.
    fn add(&mut self, item: &Object<'_>) -> Result<usize, Malformed> {
        let (place, class) = (self.items.len(), Class::of(item)?);
        let is_held = match class {
            Class::Call => true,
            Class::Message => self.hold_text,
            Class::Record => false,
            Class::Other => !known::is_item(&item.text("type")?),
        };
        self.passed += usize::from(self.passed == place && !is_held);
        self.items.push(Item { kind: item.text("type")?, class, whole: None, metered: 0 });
        Ok(place)
    }

    fn measure(&mut self, place: usize, size: usize, meter: &mut Meter) {
        let metered = &mut self.items[place].metered;
        meter.output_bytes += size.saturating_sub(*metered);
        *metered = size.max(*metered);
    }

    /// Takes an item's finished form. It has no place yet if no event opened it.
    fn finish(
        &mut self,
        place: Option<usize>,
        item: &Object<'_>,
        meter: &mut Meter,
    ) -> Result<usize, Malformed> {
        let was_open = place.is_some();
        let place = place.map_or_else(|| self.add(item), Ok)?;
        let known = &mut self.items[place];
        if known.kind != item.text("type")? || known.class != Class::of(item)? {
            return Err(Malformed::new("an item changes its type"));
        }
        known.whole = Some(item.node.raw().into());
        self.measure(place, item::size(item)?, meter);
        match (place < self.passed, was_open) {
            (true, true) => self.writer.close(place + self.notices.len(), item.node.raw()),
            (true, false) => self.writer.item(item.node.raw())?,
            (false, _) => {}
        }
        Ok(place)
    }

    fn item_event(
        &mut self,
        name: &str,
        event: &Object<'_>,
        meter: &mut Meter,
    ) -> Result<(), Malformed> {
        let index = event.count("output_index");
        // With no index, an event can only mean the newest item, if that is open.
        let newest = self.items.len().checked_sub(1).filter(|at| self.items[*at].whole.is_none());
        let place = index.map_or(newest, |index| self.places.get(&index).copied());
        if place.is_some_and(|place| name == ADDED || self.items[place].whole.is_some()) {
            return Err(Malformed::new("an item is sent twice, or goes on after its end"));
        }
        let place = match name {
            DONE => self.finish(place, &event.require("item")?.object()?, meter)?,
            ADDED => {
                let item = event.require("item")?.object()?;
                let place = self.add(&item)?;
                self.measure(place, item::size(&item)?, meter);
                place
            }
            _ => {
                let place = place.filter(|place| fits(name, self.items[*place].class));
                let place = place.ok_or_else(|| Malformed::new("an event fits no open item"))?;
                let delta = event.get("delta").and_then(|delta| delta.string()).unwrap_or_default();
                self.measure(place, self.items[place].metered + delta.len(), meter);
                place
            }
        };
        self.places.extend(index.map(|index| (index, place)));
        if place < self.passed && name != DONE {
            if name == ADDED {
                self.writer.next_item();
            }
            self.writer.pass(name, event, place + self.notices.len());
        }
        Ok(())
    }

    /// The last event lists the items again. Servers leave the list empty, change the ids in it,
    /// or send an item nowhere else, so each is matched by its place among those of its type.
    fn end(&mut self, response: &Object<'_>, meter: &mut Meter) -> Result<(), Malformed> {
        let mut streamed: HashMap<String, Vec<usize>> = HashMap::new();
        for (place, item) in self.items.iter().enumerate().rev() {
            streamed.entry(item.kind.clone()).or_default().push(place);
        }
        for item in reply::items(response)? {
            let place = streamed.get_mut(&item.text("type")?).and_then(Vec::pop);
            if place.is_none_or(|place| self.items[place].whole.is_none()) {
                self.finish(place, &item, meter)?;
            }
        }
        Ok(())
    }

    fn whole_items(&self) -> Result<Vec<Object<'_>>, Malformed> {
        let unfinished = || Malformed::new("it is not a complete stream of events");
        self.ending.as_ref().ok_or_else(unfinished)?;
        let wholes = self.items.iter().map(|item| item.whole.as_deref());
        wholes.map(|whole| Object::parse(whole.ok_or_else(unfinished)?)).collect()
    }
}

/// Whether an event may be aimed at an item of this class. One that is passed on at once must not
/// bring the client a piece of a call, or of text that is held.
fn fits(name: &str, class: Class) -> bool {
    let stem = name.split('.').nth(1).unwrap_or_default();
    match class {
        Class::Call => true,
        _ if stem == "output_item" => false,
        Class::Message => !stem.contains("call"),
        Class::Record | Class::Other => !matches!(
            stem,
            "output_text" | "refusal" | "function_call_arguments" | "custom_tool_call_input"
        ),
    }
}

impl Relay for Stream {
    fn take(&mut self, data: &str, meter: &mut Meter) -> Result<String, ReplyError> {
        let event = Object::parse(data)?;
        if let Some(error) = event.get("error") {
            return Err(reply::failure(error.raw()));
        }
        let name = event.text("type")?;
        let response = || event.require("response")?.object();
        let is_about_item = ["item", "item_id", "output_index"].map(|key| event.get(key).is_some());
        match name.as_str() {
            "error" => return Err(reply::failure(data)),
            "response.failed" => {
                reply::meter_and_check(&response()?, meter)?;
                return Err(ReplyError::malformed("the provider ended it with an error"));
            }
            _ if !sse::is_name(&name) => {
                return Err(ReplyError::malformed("an event has no valid `type`"));
            }
            _ if !name.starts_with("response.") => {}
            _ if self.began == (name == CREATED) => {
                return Err(ReplyError::malformed("it does not begin with one `response.created`"));
            }
            CREATED | IN_PROGRESS | "response.queued" => {
                self.began = true;
                let name = if self.id.is_some() { IN_PROGRESS } else { CREATED };
                self.announce(name, response()?.node.raw(), Vec::new())?;
            }
            "response.completed" | INCOMPLETE => {
                let response = response()?;
                reply::meter_and_check(&response, meter)?;
                self.end(&response, meter)?;
                self.ending = Some((name, response.node.raw().into()));
            }
            _ if is_about_item.contains(&true) => self.item_event(&name, &event, meter)?,
            // What an unknown event holds cannot be judged, and no client needs it.
            _ => {}
        }
        Ok(self.writer.flush())
    }

    fn ended(&self) -> bool {
        self.ending.is_some()
    }

    fn choices(&self) -> Result<Vec<Choice>, Malformed> {
        let is_incomplete = self.ending.as_ref().is_some_and(|(name, _)| name == INCOMPLETE);
        Ok(vec![item::choice(&self.whole_items()?, is_incomplete)?])
    }

    fn release(&mut self, releases: &[Release]) -> Result<String, Malformed> {
        let Release { text, calls } = only_release(releases)?;
        let release =
            Release { text: text.clone().filter(|_| self.hold_text), calls: calls.clone() };
        let mut items = item::release(&self.whole_items()?, &release)?;
        items.iter().skip(self.passed).try_for_each(|item| self.writer.item(item))?;
        self.notices
            .iter()
            .for_each(|(index, item)| items.insert(items.len().min(*index), item.clone()));
        if let Some((name, response)) = self.ending.clone() {
            self.announce(&name, &response, items)?;
        }
        Ok(self.writer.flush())
    }

    fn notice(&mut self, text: &str) -> String {
        let opening = self.keep_alive(false);
        let item = item::message(text);
        if self.id.is_some() && self.writer.item(&item).is_ok() {
            self.notices.push((self.passed + self.notices.len(), item));
        }
        opening + &self.writer.flush()
    }

    fn fail(&mut self, error: &ErrorReport) -> String {
        self.writer.failure(self.id.as_deref().unwrap_or_default(), &self.model, error);
        self.writer.flush()
    }

    /// Codex gives up after five minutes of comments. An event needs the response's id, which can
    /// be made up only if the client will never hand it to the provider.
    fn keep_alive(&mut self, _: bool) -> String {
        let name = match self.id {
            Some(_) => IN_PROGRESS,
            None if self.is_stored => return sse::KEEP_ALIVE.into(),
            None => CREATED,
        };
        let id = self.id.get_or_insert_with(|| format!("resp_{}", random_hex::<12>()));
        self.writer.response(name, &writer::empty_response(id, &self.model).to_string());
        self.writer.flush()
    }
}
