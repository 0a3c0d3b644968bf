//! Reading a reply that is to be translated.

use std::collections::HashSet;

use checkrein_model::json::{Malformed, Node, Object};

use super::item::Class;
use super::writer::{ADDED, DONE};
use super::{call, reply};
use crate::translate::answer::{AnswerReader, Found, Piece, Stop};
use crate::translate::sealed::Seal;
use crate::{Meter, ReplyError, content};

#[derive(Default)]
pub struct Reader {
    /// Whether the text of the item under way has come in deltas.
    has_deltas: bool,
    /// The places in the output of the items that have been read to their end.
    finished: HashSet<u64>,
}

impl Reader {
    fn item(
        &mut self,
        item: &Object<'_>,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), Malformed> {
        let is_new = !std::mem::take(&mut self.has_deltas);
        match Class::of(item)? {
            Class::Message if is_new => found.text(content::texts(item.get("content"))?.concat()),
            Class::Call => {
                let call = call::read(item)?;
                meter.output_bytes += if is_new { call.size() } else { 0 };
                found.pieces.push(Piece::Call(call));
            }
            Class::Record if item.text("type")? == "reasoning" => {
                let (summary, content) = (item.list("summary")?, item.list("content")?);
                let texts =
                    summary.iter().chain(&content).filter_map(|part| part.field("text")?.string());
                if is_new {
                    found.thought(Vec::from_iter(texts).join("\n\n"));
                }
                let (id, encrypted) = (item.text("id")?, item.text("encrypted_content")?);
                if encrypted.is_empty() && !content.is_empty() {
                    found.pieces.push(Piece::Seal(Seal::Plain));
                }
                found.seal(encrypted, |encrypted| Seal::Item { id, encrypted });
            }
            _ => {}
        }
        Ok(())
    }

    /// Some servers send an item nowhere but in the finished response.
    fn end(
        &mut self,
        response: &Object<'_>,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        reply::meter_and_check(response, meter)?;
        for (place, item) in (0..).zip(reply::items(response)?) {
            if !self.finished.contains(&place) {
                self.item(&item, found, meter)?;
            }
        }
        let reason =
            response.get("incomplete_details").and_then(|it| it.field("reason")).map(Node::raw);
        found.stop = Some(match response.text("status")?.as_str() {
            "incomplete" if reason == Some(r#""content_filter""#) => Stop::Refused,
            "incomplete" => Stop::Length,
            _ => Stop::Finished,
        });
        found.has_ended = true;
        Ok(())
    }
}

impl AnswerReader for Reader {
    fn whole(
        &mut self,
        body: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let response = Object::parse(body)?;
        self.end(&response, found, meter)?;
        Ok(response.require("output").map(drop)?)
    }

    fn event(
        &mut self,
        data: &str,
        found: &mut Found,
        meter: &mut Meter,
    ) -> Result<(), ReplyError> {
        let event = Object::parse(data)?;
        if let Some(error) = event.get("error") {
            return Err(reply::failure(error.raw()));
        }
        let name = event.text("type")?;
        match name.as_str() {
            "error" => return Err(reply::failure(data)),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.end(&event.require("response")?.object()?, found, meter)?;
            }
            "response.output_text.delta" | "response.refusal.delta" => {
                found.text(event.text("delta")?)
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                found.thought(event.text("delta")?)
            }
            "response.reasoning_summary_part.added" if self.has_deltas => {
                found.thought("\n\n".into())
            }
            "response.function_call_arguments.delta" => {
                meter.output_bytes += event.text("delta")?.len()
            }
            ADDED => self.has_deltas = false,
            DONE => {
                self.finished
                    .insert(event.count("output_index").unwrap_or(self.finished.len() as u64));
                self.item(&event.require("item")?.object()?, found, meter)?;
            }
            _ => {}
        }
        self.has_deltas |= name.ends_with(".delta");
        Ok(())
    }
}
