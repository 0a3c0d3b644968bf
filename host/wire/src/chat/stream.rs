//! Streamed replies.

use std::collections::BTreeMap;

use checkrein_model::json;
use checkrein_model::json::{Malformed, Object};
use serde_json::json;

use super::reply;
use super::reply::AssistantOutput;
use crate::{Choice, ErrorReport, Meter, Relay, Release, ReplyError, sse};

#[derive(Default)]
pub struct Stream {
    hold_text: bool,
    wants_usage: bool,
    /// A chunk with its choices and usage taken out, as the pattern for the gateway's own.
    envelope: Option<String>,
    choices: BTreeMap<u64, ChoiceState>,
    /// Events that end a choice or report usage.
    closing: String,
    done: bool,
}

#[derive(Default)]
struct ChoiceState {
    output: AssistantOutput,
    finish_reason: String,
}

/// One entry of a chunk's `choices`, split into what is sent at once and what waits for the end.
#[derive(Default)]
struct Split {
    now: Option<String>,
    closing: Option<String>,
}

impl Stream {
    pub fn new(hold_text: bool, wants_usage: bool) -> Self {
        Self { hold_text, wants_usage, ..Self::default() }
    }

    fn split(&mut self, entry: &Object<'_>, meter: &mut Meter) -> Result<Split, Malformed> {
        let delta = entry.child_or_empty("delta")?;
        let mut output = AssistantOutput::read(&delta, meter)?;
        let finish_reason = entry.text("finish_reason")?;
        if finish_reason == "error" {
            return Err(Malformed::new("the provider ended it with an error"));
        }
        let finishes = !finish_reason.is_empty();
        let holds_text = self.hold_text && output.has_text();
        let holds = holds_text || delta.get("tool_calls").is_some();
        if !holds_text {
            output.audio.clear();
        }

        let state = self.choices.entry(entry.count("index").unwrap_or(0)).or_default();
        state.output.extend(output);
        if finishes {
            state.finish_reason = finish_reason;
        }
        // Some servers repeat the reply so far as `message`, and some clients read that.
        if !holds && !finishes && entry.get("message").is_none() {
            return Ok(Split { now: Some(entry.node.raw().into()), closing: None });
        }

        let held: &[_] = match holds_text {
            true => &[("tool_calls", None), ("content", None), ("refusal", None), ("audio", None)],
            false => &[("tool_calls", None)],
        };
        let rest = delta.with(held);
        let share = |delta: &str, finish_reason: Option<&str>, logprobs: Option<&str>| {
            entry.with(&[
                ("delta", Some(delta)),
                ("finish_reason", finish_reason),
                ("logprobs", logprobs),
                ("message", None),
            ])
        };
        let raw = |key| entry.get(key).map(|value| value.raw());
        let logprobs = raw("logprobs").filter(|_| !holds);
        Ok(Split {
            now: (rest != "{}").then(|| share(&rest, Some("null"), logprobs)),
            closing: finishes.then(|| share("{}", raw("finish_reason"), None)),
        })
    }
}

fn event(chunk: &Object<'_>, choices: Vec<String>) -> String {
    if choices.is_empty() {
        return String::new();
    }
    sse::data(&chunk.with(&[("choices", Some(&json::array(choices)))]))
}

impl Relay for Stream {
    fn take(&mut self, data: &str, meter: &mut Meter) -> Result<String, ReplyError> {
        if data.trim() == sse::DONE {
            self.done = true;
            return Ok(String::new());
        }
        let written = meter.output_bytes;
        let chunk = reply::open(data, meter)?;
        let has_usage = chunk.get("usage").is_some();
        let entries = chunk.list("choices")?;
        if entries.is_empty() {
            if !has_usage {
                return Ok(sse::data(data));
            }
            if self.wants_usage {
                self.closing += &sse::data(data);
            }
            return Ok(String::new());
        }
        self.envelope
            .get_or_insert_with(|| chunk.with(&[("choices", Some("[]")), ("usage", None)]));
        let (mut now, mut closing) = (Vec::new(), Vec::new());
        for entry in &entries {
            let split = self.split(&entry.object()?, meter)?;
            now.extend(split.now);
            closing.extend(split.closing);
        }
        if !reply::has_usage(&chunk) && meter.output_bytes > written {
            meter.complete = false;
        }
        self.closing += &event(&chunk, closing);
        let untouched = now.iter().map(String::as_str).eq(entries.iter().map(|entry| entry.raw()));
        Ok(if untouched { sse::data(data) } else { event(&chunk, now) })
    }

    fn ended(&self) -> bool {
        self.done
    }

    /// Some servers leave out `[DONE]` and others the finish reason, so either one completes a
    /// choice. A choice with calls is complete only with a finish reason.
    fn choices(&self) -> Result<Vec<Choice>, Malformed> {
        let is_whole = |state: &ChoiceState| {
            !state.finish_reason.is_empty() || (self.done && state.output.calls.is_empty())
        };
        if self.choices.is_empty() || !self.choices.values().all(is_whole) {
            return Err(Malformed::new("it is not a complete stream of chunks"));
        }
        let choice = |state: &ChoiceState| state.output.choice(&state.finish_reason);
        Ok(self.choices.values().map(choice).collect())
    }

    fn release(&mut self, releases: &[Release]) -> Result<String, Malformed> {
        let envelope = Object::parse(self.envelope.as_deref().unwrap_or("{}"))?;
        let mut events = String::new();
        for ((index, ChoiceState { output, .. }), release) in self.choices.iter().zip(releases) {
            let mut send = |delta: String| {
                let entry = format!(r#"{{"index":{index},"delta":{delta},"finish_reason":null}}"#);
                events += &event(&envelope, vec![entry]);
            };
            let texts: &[_] = match &release.text {
                Some(text) => &[("content", text)],
                None => &[("content", &output.content), ("refusal", &output.refusal)],
            };
            for &(key, text) in texts.iter().filter(|(_, text)| self.hold_text && !text.is_empty())
            {
                send(json!({key: text}).to_string());
            }
            for audio in output.audio.iter().filter(|_| self.hold_text && release.text.is_none()) {
                send(format!(r#"{{"audio":{audio}}}"#));
            }
            for (index, (partial, call)) in output.calls.iter().zip(&release.calls).enumerate() {
                send(format!(r#"{{"tool_calls":[{}]}}"#, partial.write(call, Some(index))));
            }
        }
        Ok(events + &self.closing + &sse::data(sse::DONE))
    }

    fn fail(&mut self, error: &ErrorReport) -> String {
        sse::data(&error.body)
    }

    fn notice(&mut self, text: &str) -> String {
        let own = r#"{"id":"chatcmpl-checkrein","object":"chat.completion.chunk","created":0,"model":""}"#;
        let entry = json!({"index": 0, "delta": {"content": format!("\n\n{text}\n\n")}, "finish_reason": null});
        Object::parse(self.envelope.as_deref().unwrap_or(own))
            .map(|chunk| event(&chunk, vec![entry.to_string()]))
            .unwrap_or_default()
    }

    fn keep_alive(&mut self, _: bool) -> String {
        sse::KEEP_ALIVE.into()
    }
}
