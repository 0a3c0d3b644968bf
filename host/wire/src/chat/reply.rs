//! Whole replies, and what they have in common with chunks.

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};

use super::call::PartialCall;
use crate::{Choice, Meter, Release, ReplyError, content, usage};

/// Parses a reply or a chunk, and meters its usage.
pub fn open<'a>(json: &'a str, meter: &mut Meter) -> Result<Object<'a>, ReplyError> {
    let root = Object::parse(json)?;
    if root.get("error").is_some() {
        return Err(ReplyError::Reported(json.into()));
    }
    usage::measure(&root, usage::CHAT, meter)?;
    // Groq ends a stream with the counts in a member of its own.
    if let Some(groq) = root.child("x_groq")?.filter(|_| root.get("usage").is_none()) {
        usage::measure(&groq, usage::CHAT, meter)?;
    }
    Ok(root)
}

pub fn has_usage(chunk: &Object<'_>) -> bool {
    chunk.get("usage").or_else(|| chunk.get("x_groq")?.field("usage")).is_some()
}

/// What the model says in a message, a delta, or all the deltas so far.
#[derive(Default)]
pub struct AssistantOutput {
    pub content: String,
    pub refusal: String,
    /// The transcript of an audio reply.
    pub transcript: String,
    /// Each `audio` member, as JSON.
    pub audio: Vec<String>,
    pub calls: Vec<PartialCall>,
}

impl AssistantOutput {
    pub fn read(message: &Object<'_>, meter: &mut Meter) -> Result<Self, Malformed> {
        if super::call::has_legacy_call(message) {
            return Err(Malformed::new("it holds a legacy `function_call`"));
        }
        let content = content::texts(message.get("content"))?.concat();
        let refusal = message.text("refusal")?;
        let transcript = message.child_or_empty("audio")?.text("transcript")?;
        let has_sound = |audio: &Node<'_>| {
            audio.entries().any(|it| it.value.is_string() && it.value.raw().len() > 2)
        };
        let audio = message
            .get("audio")
            .filter(has_sound)
            .map(|audio| audio.raw().into())
            .into_iter()
            .collect();
        let calls =
            message.list("tool_calls")?.into_iter().map(|call| PartialCall::read(&call.object()?));
        let calls = calls.collect::<Result<Vec<_>, _>>()?;
        let reasoning = message.get("reasoning_content").or(message.get("reasoning"));
        meter.output_bytes += content.len()
            + refusal.len()
            + transcript.len()
            + calls.iter().map(PartialCall::size).sum::<usize>()
            + reasoning.map_or(0, |reasoning| reasoning.raw().len());
        Ok(Self { content, refusal, transcript, audio, calls })
    }

    pub fn has_text(&self) -> bool {
        !self.content.is_empty() || !self.refusal.is_empty() || !self.audio.is_empty()
    }

    pub fn extend(&mut self, delta: Self) {
        self.content += &delta.content;
        self.refusal += &delta.refusal;
        self.transcript += &delta.transcript;
        self.audio.extend(delta.audio);
        delta.calls.into_iter().for_each(|fragment| fragment.join(&mut self.calls));
    }

    pub fn choice(&self, finish_reason: &str) -> Choice {
        let texts = [&self.content, &self.refusal, &self.transcript]
            .into_iter()
            .filter(|text| !text.is_empty());
        let texts = texts.cloned().collect();
        let calls = self.calls.iter().map(PartialCall::call).collect();
        Choice { texts, calls, ..Choice::default() }.cut_short_if(finish_reason == "length")
    }
}

pub fn read(body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
    let mut choices = Vec::new();
    for entry in open(body, meter)?.list("choices")? {
        let entry = entry.object()?;
        let output = AssistantOutput::read(&entry.require("message")?.object()?, meter)?;
        choices.push(output.choice(&entry.text("finish_reason")?));
    }
    if choices.is_empty() { Err(ReplyError::malformed("it has no `choices`")) } else { Ok(choices) }
}

pub fn write(body: &str, releases: &[Release]) -> Result<String, Malformed> {
    let mut edits = Edits::new(body);
    for (entry, release) in Object::parse(body)?.list("choices")?.into_iter().zip(releases) {
        let entry = entry.object()?;
        let node = entry.require("message")?;
        let message = node.object()?;
        let calls = message.list("tool_calls")?;
        match release.text.as_deref().map(quote) {
            Some(text) if message.members.is_empty() => {
                edits.replace(node, message.with(&[("content", Some(&text))]));
            }
            Some(text) => edits.set(&message, "content", text),
            None => {}
        }
        let replaced = ["refusal", "audio"].into_iter().filter(|_| release.text.is_some());
        replaced.filter_map(|key| message.get(key)).for_each(|it| edits.replace(it, "null".into()));
        // Log probabilities list each token, so they would reveal the text or call that was replaced.
        if let Some(logprobs) = entry.get("logprobs")
            && (release.text.is_some() || !calls.is_empty())
        {
            edits.replace(logprobs, "null".into());
        }
        for (call, released) in calls.into_iter().zip(&release.calls) {
            edits.replace(call, PartialCall::read(&call.object()?)?.write(released, None));
        }
    }
    Ok(edits.apply())
}
