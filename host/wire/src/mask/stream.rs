//! Restoring the text of a stream, in which a placeholder may be cut anywhere.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};
use checkrein_model::{Setting, Unmasker, Vault, json};

use super::restore_reply;
use crate::{Wire, gemini, sse};

/// A filter on the events that the gateway itself writes to a client.
pub struct Restorer {
    wire: Wire,
    vault: Arc<Vault>,
    pub setting: Setting,
    /// The runs of text that are under way, by their place in the reply.
    runs: HashMap<Place, TextRun>,
    /// How many events have been added to a stream whose events are numbered.
    added: u64,
}

struct TextRun {
    text: Unmasker,
    /// An event that carries one more piece of the run.
    template: String,
}

/// Where a run of text is in a reply: the index of its choice or block, and its field or kind of event.
type Place = (String, &'static str);

/// What an event does to one run of text.
enum Step<'a> {
    Piece(Node<'a>),
    End,
}

/// Marks the place of the text in a template. Valid JSON never holds it.
const SLOT: &str = "\0";

impl Restorer {
    pub fn new(wire: Wire, vault: &Arc<Vault>) -> Self {
        Self {
            wire,
            vault: Arc::clone(vault),
            setting: Setting::Prose,
            runs: HashMap::new(),
            added: 0,
        }
    }

    /// A reply that is not streamed, or an event that holds whole texts.
    pub fn whole(&self, json: String) -> Result<String, Malformed> {
        restore_reply(&self.vault, self.setting, json)
    }

    pub fn restore(&mut self, events: String) -> Result<String, Malformed> {
        if self.vault.is_empty() {
            return Ok(events);
        }
        let mut restored = String::new();
        for event in events.split_inclusive("\n\n") {
            match event.split_once("data: ").filter(|(_, data)| data.trim_start().starts_with('{'))
            {
                Some((head, data)) => restored += &self.event(head, data.trim_end())?,
                None if event == sse::data(sse::DONE) => restored += &(self.flush_all() + event),
                None => restored += event,
            }
        }
        Ok(restored)
    }

    /// Shifts the sequence numbers of events that hold none of the model's text, to allow for the
    /// events that this filter has added.
    pub fn renumber(&mut self, events: String) -> String {
        if self.added == 0 { events } else { self.restore(events.clone()).unwrap_or(events) }
    }

    /// Restores one event. If it ends a run of text, what was held back of that run is sent first.
    fn event(&mut self, head: &str, data: &str) -> Result<String, Malformed> {
        let root = Object::parse(data)?;
        let (mut edits, mut flushed, mut has_pieces) = (Edits::new(data), String::new(), false);
        for (place, step) in steps(self.wire, &root)? {
            let Step::Piece(piece) = step else {
                flushed += &self.runs.remove(&place).map(|run| self.flush(run)).unwrap_or_default();
                continue;
            };
            has_pieces = true;
            let template = template(self.wire, &root, &place);
            let new = || TextRun { text: Unmasker::new(self.setting), template: String::new() };
            let run = self.runs.entry(place).or_insert_with(new);
            run.template = template;
            edits.replace(
                piece,
                quote(&run.text.push(&self.vault, &piece.string().unwrap_or_default())),
            );
        }
        let data = if has_pieces { edits.apply() } else { self.whole(data.into())? };
        let Some(number) = root.count("sequence_number") else {
            return Ok(flushed + head + &sse::data(&data));
        };
        if let Some((head, data)) = flushed.split_once("data: ") {
            flushed = self.numbered(head, data, number)?;
            self.added += 1;
        }
        Ok(flushed + &self.numbered(head, &data, number)?)
    }

    fn numbered(&self, head: &str, data: &str, number: u64) -> Result<String, Malformed> {
        let number = number.saturating_add(self.added).to_string();
        let data = Object::parse(data)?.with(&[("sequence_number", Some(&number))]);
        Ok(head.to_owned() + &sse::data(&data))
    }

    fn flush(&self, TextRun { text, template }: TextRun) -> String {
        let rest = text.finish(&self.vault);
        if rest.is_empty() { rest } else { template.replace(SLOT, &quote(&rest)) }
    }

    fn flush_all(&mut self) -> String {
        std::mem::take(&mut self.runs).into_values().map(|run| self.flush(run)).collect()
    }
}

/// The gateway never writes a piece and the end of its run in one event.
fn steps<'a>(wire: Wire, event: &Object<'a>) -> Result<Vec<(Place, Step<'a>)>, Malformed> {
    let place = |holder: &Object<'_>, key| holder.count(key).unwrap_or(0).to_string();
    let piece = |holder: Option<Object<'a>>, key| {
        holder?.get(key).filter(|node| node.is_string()).map(Step::Piece)
    };
    let mut steps = Vec::new();
    match wire {
        Wire::Chat => {
            for choice in event.list("choices")? {
                let choice = choice.object()?;
                let has_ended = !choice.text("finish_reason")?.is_empty();
                for field in ["content", "refusal"] {
                    let step =
                        piece(choice.child("delta")?, field).or(has_ended.then_some(Step::End));
                    steps.extend(step.map(|step| ((place(&choice, "index"), field), step)));
                }
            }
        }
        Wire::Messages => {
            let step = match event.text("type")?.as_str() {
                "content_block_start" => piece(event.child("content_block")?, "text"),
                "content_block_delta" => piece(event.child("delta")?, "text"),
                "content_block_stop" => Some(Step::End),
                _ => None,
            };
            steps.extend(step.map(|step| ((place(event, "index"), "text"), step)));
        }
        Wire::Gemini => {
            for candidate in event.list("candidates")? {
                let candidate = candidate.object()?;
                let run = || (place(&candidate, "index"), "text");
                for part in candidate.child_or_empty("content")?.list("parts")? {
                    let part = part.object()?;
                    let step = match part.get("functionCall") {
                        Some(_) => Some(Step::End),
                        None if part.flag("thought")? => None,
                        None => piece(Some(part), "text"),
                    };
                    steps.extend(step.map(|step| (run(), step)));
                }
                steps.extend(candidate.get("finishReason").map(|_| (run(), Step::End)));
            }
        }
        Wire::Responses => {
            let kind = event.text("type")?;
            for delta in ["response.output_text.delta", "response.refusal.delta"] {
                let step = match kind.as_str() {
                    kind if kind == delta => piece(Some(event.clone()), "delta"),
                    "response.output_text.done"
                    | "response.refusal.done"
                    | "response.content_part.done"
                    | "response.output_item.done" => Some(Step::End),
                    _ => None,
                };
                steps.extend(step.map(|step| ((place(event, "output_index"), delta), step)));
            }
        }
    }
    Ok(steps)
}

/// An event like this one that carries nothing but text for the run at `place`.
fn template(wire: Wire, event: &Object<'_>, (place, field): &Place) -> String {
    match wire {
        Wire::Chat => {
            let choice =
                format!(r#"{{"index":{place},"delta":{{"{field}":{SLOT}}},"finish_reason":null}}"#);
            sse::data(&event.with(&[("choices", Some(&json::array([choice]))), ("usage", None)]))
        }
        Wire::Gemini => {
            gemini::stream::chunk(place.parse().unwrap_or(0), &format!(r#"{{"text":{SLOT}}}"#))
        }
        Wire::Responses => sse::named(
            field,
            &event
                .with(&[("delta", Some(SLOT)), ("logprobs", event.get("logprobs").map(|_| "[]"))]),
        ),
        Wire::Messages => sse::named(
            "content_block_delta",
            &format!(
                r#"{{"type":"content_block_delta","index":{place},"delta":{{"type":"text_delta","text":{SLOT}}}}}"#
            ),
        ),
    }
}
