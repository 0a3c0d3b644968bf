//! Streamed replies.

use std::collections::HashMap;

use checkrein_model::json::{Malformed, Object};
use checkrein_model::random_hex;
use serde_json::json;

use super::writer::Writer;
use super::{only_release, reply, usage, writer};
use crate::{Call, Choice, ErrorReport, Meter, Relay, Release, ReplyError, sse};

#[derive(Default)]
pub struct Stream {
    model: String,
    /// Whether a later request may continue this reply, which must then keep the provider's id.
    is_kept: bool,
    hold_text: bool,
    writer: Writer,
    blocks: Vec<Block>,
    /// The place in `blocks` of each open block, by the provider's index.
    open: HashMap<u64, usize>,
    /// Once one block is held, so are those after it, to keep their order.
    holding: bool,
    /// The client's index for the gateway's own text block, while that is open.
    notice: Option<usize>,
    /// Whether the gateway had to begin the client's message before the provider began its own.
    began_early: bool,
    began: bool,
    ended: bool,
    stop_reason: String,
    /// The names and data of the events that follow the blocks.
    closing: Vec<(String, String)>,
}

struct Block {
    kind: Kind,
    /// The `content_block` that opened it.
    start: String,
    /// Its text, or the fragments of its input.
    written: String,
    delivery: Delivery,
    /// Whether the provider ended it unfinished.
    is_incomplete: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Call,
    /// A call that the provider runs itself.
    ProviderCall,
    Other,
    /// A type that the gateway does not know. It is held, since the client might act on it.
    Unknown,
}

enum Delivery {
    /// The client has it, under this index.
    Passed(usize),
    /// It waits for the decision, with these deltas.
    Held(Vec<String>),
}

impl Stream {
    pub fn new(model: &str, is_kept: bool, hold_text: bool) -> Self {
        Self { model: model.into(), is_kept, hold_text, ..Self::default() }
    }

    /// Content that is already in the message is treated like any other.
    fn begin(&mut self, event: &Object<'_>, meter: &mut Meter) -> Result<(), Malformed> {
        let message = event.require("message")?.object()?;
        usage::measure(&message, false, meter)?;
        self.began = true;
        if !self.began_early {
            let emptied = message.with(&[("content", Some("[]"))]);
            self.writer.event("message_start", &event.with(&[("message", Some(&emptied))]));
        }
        for block in message.list("content")? {
            let place = self.start(&block.object()?, meter)?;
            self.stop(place);
        }
        Ok(())
    }

    fn start(&mut self, block: &Object<'_>, meter: &mut Meter) -> Result<usize, Malformed> {
        let kind = match block.text("type")?.as_str() {
            "text" => Kind::Text,
            "tool_use" => Kind::Call,
            other if !reply::is_record(other) => Kind::Unknown,
            other if other.ends_with("_tool_use") => Kind::ProviderCall,
            _ => Kind::Other,
        };
        let written = if kind == Kind::Text { block.text("text")? } else { String::new() };
        meter.output_bytes += written.len();
        self.holding |=
            matches!(kind, Kind::Call | Kind::Unknown) || (kind == Kind::Text && self.hold_text);
        let delivery = if self.holding {
            Delivery::Held(Vec::new())
        } else {
            self.close_notice();
            Delivery::Passed(self.writer.start(block.node.raw()))
        };
        self.blocks.push(Block {
            kind,
            start: block.node.raw().into(),
            written,
            delivery,
            is_incomplete: false,
        });
        Ok(self.blocks.len() - 1)
    }

    fn extend(&mut self, place: usize, delta: &Object<'_>) -> Result<usize, Malformed> {
        let block = &mut self.blocks[place];
        let piece = match (delta.text("type")?.as_str(), block.kind) {
            ("text_delta", Kind::Text) => delta.text("text")?,
            ("input_json_delta", Kind::Call | Kind::ProviderCall | Kind::Unknown) => {
                delta.text("partial_json")?
            }
            ("text_delta" | "input_json_delta", _) | (_, Kind::Call) => {
                return Err(Malformed::new("a delta is aimed at a block of another type"));
            }
            _ => String::new(),
        };
        block.written += &piece;
        match &mut block.delivery {
            Delivery::Passed(index) => self.writer.delta(*index, delta.node.raw()),
            Delivery::Held(_) if block.kind == Kind::Call => {}
            Delivery::Held(deltas) => deltas.push(delta.node.raw().into()),
        }
        Ok(piece.len() + delta.get("thinking").map_or(0, |thinking| thinking.raw().len()))
    }

    fn stop(&mut self, place: usize) {
        if let Block { delivery: Delivery::Passed(index), is_incomplete, .. } = self.blocks[place] {
            self.writer.end(index, is_incomplete);
        }
    }

    fn finish(&mut self, event: &Object<'_>, meter: &mut Meter) -> Result<String, Malformed> {
        usage::measure(event, true, meter)?;
        if let Some(delta) = event.child("delta")?.filter(|d| d.get("stop_reason").is_some()) {
            self.stop_reason = delta.text("stop_reason")?;
        }
        // The client never saw the counts in the provider's `message_start`.
        Ok(match meter.reported.filter(|_| self.began_early) {
            Some(tokens) => event.with(&[("usage", Some(&json!(tokens).to_string()))]),
            None => event.node.raw().into(),
        })
    }

    fn handle(&mut self, event: &Object<'_>, meter: &mut Meter) -> Result<(), Malformed> {
        let name = event.text("type")?;
        let index = || event.count("index").ok_or_else(|| Malformed::new("`index` is missing"));
        let not_open = || Malformed::new("an event is aimed at a block that is not open");
        match name.as_str() {
            "ping" => {}
            "message_start" if !self.began => self.begin(event, meter)?,
            _ if !self.began || name == "message_start" => {
                return Err(Malformed::new("it does not begin with exactly one `message_start`"));
            }
            "content_block_start" => {
                let place = self.start(&event.require("content_block")?.object()?, meter)?;
                if self.open.insert(index()?, place).is_some() {
                    return Err(Malformed::new("two open blocks have the same index"));
                }
            }
            "content_block_delta" => {
                let place = *self.open.get(&index()?).ok_or_else(not_open)?;
                meter.output_bytes += self.extend(place, &event.require("delta")?.object()?)?;
            }
            "content_block_stop" => {
                let place = self.open.remove(&index()?).ok_or_else(not_open)?;
                self.blocks[place].is_incomplete = event.flag("incomplete")?;
                self.stop(place);
            }
            "message_delta" => {
                let data = self.finish(event, meter)?;
                self.closing.push((name, data));
            }
            _ if !sse::is_name(&name) => {
                return Err(Malformed::new("an event has no valid `type`"));
            }
            _ => {
                self.ended = name == "message_stop";
                self.closing.push((name, event.node.raw().into()));
            }
        }
        Ok(())
    }

    fn close_notice(&mut self) {
        if let Some(index) = self.notice.take() {
            self.writer.stop(index);
        }
    }

    fn open_notice(&mut self, text: &str) {
        if !self.began && !self.began_early {
            self.began_early = true;
            let id = format!("msg_{}", random_hex::<12>());
            self.writer.begin(&writer::empty_message(&id, &self.model));
        }
        self.notice = Some(self.writer.start_text(text));
    }
}

impl Block {
    /// The input comes in the block's start or in its deltas. A call that has it in both is marked
    /// as malformed, since clients differ on which one counts.
    fn call(&self) -> Result<Call, Malformed> {
        let mut call = reply::call(&Object::parse(&self.start)?)?;
        if !self.written.trim().is_empty() {
            if !Object::parse(&call.arguments).is_ok_and(|input| input.members.is_empty()) {
                call.flaw = Some("its arguments were sent twice");
            }
            call.arguments.clone_from(&self.written);
        }
        if self.is_incomplete {
            call.flaw = Some(Call::INCOMPLETE);
        }
        Ok(call)
    }
}

impl Relay for Stream {
    fn take(&mut self, data: &str, meter: &mut Meter) -> Result<String, ReplyError> {
        self.handle(&reply::open(data)?, meter)?;
        Ok(self.writer.flush())
    }

    fn ended(&self) -> bool {
        self.ended
    }

    fn choices(&self) -> Result<Vec<Choice>, Malformed> {
        if !self.ended || !self.open.is_empty() {
            return Err(Malformed::new("it is not a complete stream of events"));
        }
        let of_kind = |kind| self.blocks.iter().filter(move |block| block.kind == kind);
        let texts = of_kind(Kind::Text).map(|block| block.written.clone()).collect();
        let calls = of_kind(Kind::Call).map(Block::call).collect::<Result<_, _>>()?;
        let unknown = of_kind(Kind::Unknown).map(|block| Object::parse(&block.start)?.text("type"));
        let choice =
            Choice { texts, calls, paused: false, unknown: unknown.collect::<Result<_, _>>()? };
        Ok(vec![reply::with_stop_reason(choice, &self.stop_reason)])
    }

    fn release(&mut self, releases: &[Release]) -> Result<String, Malformed> {
        let release = only_release(releases)?;
        self.close_notice();
        let writer = &mut self.writer;
        let mut replacement = release.text.as_deref().filter(|_| self.hold_text);
        let mut calls = release.calls.iter();
        for block in &self.blocks {
            let Delivery::Held(deltas) = &block.delivery else { continue };
            if matches!(block.kind, Kind::Text | Kind::Call) {
                replacement.take().into_iter().for_each(|text| writer.text(text));
            }
            match block.kind {
                Kind::Text if release.text.is_some() => {}
                Kind::Call => {
                    let Some(call) = calls.next() else { continue };
                    let start = reply::tool_use(&Object::parse(&block.start)?, call, "{}");
                    writer.call(&start, &call.arguments);
                }
                _ => {
                    let index = writer.start(&block.start);
                    deltas.iter().for_each(|delta| writer.delta(index, delta));
                    writer.end(index, block.is_incomplete);
                }
            }
        }
        replacement.into_iter().for_each(|text| writer.text(text));
        self.closing.iter().for_each(|(name, data)| writer.event(name, data));
        Ok(writer.flush())
    }

    fn notice(&mut self, text: &str) -> String {
        if self.is_kept && !self.began {
            return self.keep_alive(false);
        }
        self.close_notice();
        self.open_notice(text);
        self.close_notice();
        self.writer.flush()
    }

    fn fail(&mut self, error: &ErrorReport) -> String {
        self.writer.event("error", &error.body);
        self.writer.flush()
    }

    /// Claude Code gives up after ten minutes of nothing but `ping`, and not after empty deltas.
    fn keep_alive(&mut self, long_hold: bool) -> String {
        let is_passed = |place: &usize| matches!(self.blocks[*place].delivery, Delivery::Passed(_));
        let is_held =
            long_hold && (self.began || !self.is_kept) && !self.open.values().any(is_passed);
        match self.notice {
            Some(index) => self.writer.text_delta(index, ""),
            None if is_held => self.open_notice(crate::notice::BARE),
            None => self.writer.event("ping", r#"{"type":"ping"}"#),
        }
        self.writer.flush()
    }
}
