//! Streamed replies. No event marks their end but the end of the stream.

use std::collections::BTreeMap;

use checkrein_model::json;
use checkrein_model::json::{Malformed, Object};

use super::fields::Fields;
use super::part::{self, Kind};
use super::reply;
use crate::translate::answer::Stop;
use crate::{Choice, ErrorReport, Meter, Relay, Release, ReplyError, sse};

#[derive(Default)]
pub struct Stream {
    hold_text: bool,
    candidates: BTreeMap<u64, Candidate>,
    is_blocked: bool,
    /// The chunks that follow the content, each with no candidate or with one that has ended.
    closing: Vec<String>,
}

#[derive(Default)]
struct Candidate {
    choice: Choice,
    /// Once one part is held, so are those after it, to keep their order.
    held: Vec<String>,
    stop: Option<Stop>,
}

impl Stream {
    pub fn new(hold_text: bool) -> Self {
        Self { hold_text, ..Self::default() }
    }
}

/// A chunk that holds only these parts.
pub fn chunk(index: u64, parts: &str) -> String {
    sse::data(&format!(
        r#"{{"candidates":[{{"content":{{"role":"model","parts":[{parts}]}},"index":{index}}}]}}"#
    ))
}

fn with_candidates(chunk: &Fields<'_>, candidates: Vec<String>) -> String {
    chunk.0.with(&[("candidates", Some(&json::array(candidates)))])
}

impl Relay for Stream {
    fn take(&mut self, data: &str, meter: &mut Meter) -> Result<String, ReplyError> {
        let chunk = reply::open(data, meter)?;
        let candidates = chunk.list("candidates")?;
        self.is_blocked |= reply::is_blocked(&chunk)?;
        if candidates.is_empty() {
            self.closing.push(data.into());
        }
        let mut events = String::new();
        for candidate in candidates {
            let index = candidate.count("index").unwrap_or(0);
            let (state, mut passed) = (self.candidates.entry(index).or_default(), Vec::new());
            let parts = reply::parts(&candidate)?;
            for part in &parts {
                let kind = part::kind(part)?;
                meter.output_bytes += reply::add(&kind, &mut state.choice)?;
                let is_held = matches!(kind, Kind::Call(_) | Kind::Unknown(_))
                    || self.hold_text && matches!(kind, Kind::Text(_));
                if is_held || !state.held.is_empty() { &mut state.held } else { &mut passed }
                    .push(part.0.node.raw().to_owned());
            }
            if let Some(stop) = reply::stop(&candidate)? {
                state.stop = Some(stop);
                self.closing.push(with_candidates(&chunk, vec![candidate.0.node.raw().into()]));
                events.extend((!passed.is_empty()).then(|| self::chunk(index, &passed.join(","))));
            } else if passed.len() == parts.len() && state.held.is_empty() {
                events += &sse::data(&with_candidates(&chunk, vec![candidate.0.node.raw().into()]));
            } else if !passed.is_empty() {
                events += &self::chunk(index, &passed.join(","));
            }
        }
        Ok(events)
    }

    fn ended(&self) -> bool {
        false
    }

    fn choices(&self) -> Result<Vec<Choice>, Malformed> {
        if self.candidates.is_empty() && self.is_blocked {
            return Ok(vec![Choice::default()]);
        }
        if self.candidates.is_empty() || self.candidates.values().any(|it| it.stop.is_none()) {
            return Err(Malformed::new("it is not a complete stream of chunks"));
        }
        Ok(self
            .candidates
            .values()
            .map(|it| it.choice.clone().cut_short_if(it.stop == Some(Stop::Length)))
            .collect())
    }

    fn release(&mut self, releases: &[Release]) -> Result<String, Malformed> {
        let mut events = String::new();
        for ((index, candidate), Release { text, calls }) in self.candidates.iter().zip(releases) {
            let held = candidate.held.iter().map(|part| Fields::new(Object::own(part)?));
            let held = held.collect::<Result<Vec<_>, _>>()?;
            let parts = reply::release(&held, text.as_deref().filter(|_| self.hold_text), calls)?;
            events.extend(parts.iter().map(|part| chunk(*index, part)));
        }
        let is_new_text = self.hold_text && releases.iter().any(|release| release.text.is_some());
        for closing in &self.closing {
            let closing = Fields::new(Object::own(closing)?)?;
            let ended = closing.list("candidates")?;
            let emptied = ended.iter().map(|it| reply::with_parts(it, Vec::new(), is_new_text));
            events += &sse::data(&match ended.is_empty() {
                true => closing.0.node.raw().into(),
                false => with_candidates(&closing, emptied.collect()),
            });
        }
        Ok(events)
    }

    /// Google's SDKs look for an error on a line that is no event.
    fn fail(&mut self, error: &ErrorReport) -> String {
        format!("{}\n", error.body)
    }

    /// Google's SDKs refuse a comment.
    fn keep_alive(&mut self, _: bool) -> String {
        chunk(0, "")
    }

    fn notice(&mut self, text: &str) -> String {
        chunk(0, &part::text(&format!("\n\n{text}\n\n")))
    }
}
