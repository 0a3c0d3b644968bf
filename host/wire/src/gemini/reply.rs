//! Whole replies. A chunk of a stream has the same form.

use checkrein_model::json;
use checkrein_model::json::{Edits, Malformed, Object};

use super::fields::Fields;
use super::part::{self, Kind};
use super::usage;
use crate::translate::answer::Stop;
use crate::{Call, Choice, Meter, Release, ReplyError};

/// Parses a reply or a chunk, and meters its usage.
pub fn open<'a>(json: &'a str, meter: &mut Meter) -> Result<Fields<'a>, ReplyError> {
    let root = Fields::new(Object::parse(json)?)?;
    if root.get("error").is_some() {
        return Err(ReplyError::Reported(json.into()));
    }
    usage::measure(&root, meter)?;
    Ok(root)
}

/// Whether the provider has refused the prompt, and so sends no candidate.
pub fn is_blocked(chunk: &Fields<'_>) -> Result<bool, Malformed> {
    Ok(chunk.child_or_empty("promptFeedback")?.get("blockReason").is_some())
}

pub fn parts<'a>(candidate: &Fields<'a>) -> Result<Vec<Fields<'a>>, Malformed> {
    candidate.child_or_empty("content")?.list("parts")
}

pub fn stop(candidate: &Fields<'_>) -> Result<Option<Stop>, Malformed> {
    Ok(match candidate.text("finishReason")?.as_str() {
        "" => None,
        "STOP" | "OTHER" | "FINISH_REASON_UNSPECIFIED" => Some(Stop::Finished),
        "MAX_TOKENS" => Some(Stop::Length),
        _ => Some(Stop::Refused),
    })
}

/// Adds a part to a choice, and returns how much of it the model wrote.
pub fn add(kind: &Kind<'_>, choice: &mut Choice) -> Result<usize, Malformed> {
    Ok(match kind {
        Kind::Text(string) => {
            let text = string.text().unwrap_or_default();
            // A stream gives one text in many parts, and clients join them again.
            match choice.texts.last_mut() {
                Some(texts) => texts.push_str(&text),
                None => choice.texts.push(text.to_string()),
            }
            text.len()
        }
        Kind::Thought(string) => string.raw().len(),
        Kind::Call(call) => {
            choice.calls.push(part::call(call)?);
            choice.calls.last().map_or(0, Call::size)
        }
        Kind::File(..) | Kind::Record => 0,
        Kind::Result(_) => return Err(Malformed::new("it holds a `functionResponse`")),
        Kind::Unknown(name) => {
            choice.unknown.push(name.clone());
            0
        }
    })
}

pub fn read(body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
    let (root, mut choices) = (open(body, meter)?, Vec::new());
    for candidate in root.list("candidates")? {
        let mut choice = Choice::default();
        for part in parts(&candidate)? {
            meter.output_bytes += add(&part::kind(&part)?, &mut choice)?;
        }
        choices.push(choice.cut_short_if(stop(&candidate)? == Some(Stop::Length)));
    }
    match choices.is_empty() {
        true if is_blocked(&root)? => Ok(vec![Choice::default()]),
        true => Err(ReplyError::malformed("it has no `candidates`")),
        false => Ok(choices),
    }
}

/// The parts as the client may have them.
pub fn release(
    parts: &[Fields<'_>],
    text: Option<&str>,
    calls: &[Call],
) -> Result<Vec<String>, Malformed> {
    let (mut replacement, mut calls, mut released) =
        (text.map(part::text), calls.iter(), Vec::new());
    for part in parts {
        match part::kind(part)? {
            Kind::Text(_) if text.is_some() => released.extend(replacement.take()),
            Kind::Call(_) => {
                released.extend(replacement.take());
                released.extend(calls.next().map(|call| part::with_call(part, call)).transpose()?);
            }
            _ => released.push(part.0.node.raw().into()),
        }
    }
    Ok(released.into_iter().chain(replacement).collect())
}

/// A candidate with these parts, and without the members that would give away others: log
/// probabilities list each token, and grounding quotes the text.
pub fn with_parts(candidate: &Fields<'_>, parts: Vec<String>, is_new_text: bool) -> String {
    let content = format!(r#"{{"role":"model","parts":{}}}"#, json::array(parts));
    let mut changes =
        vec![("content", Some(content.as_str())), (candidate.key("logprobsResult"), None)];
    changes.extend(is_new_text.then_some((candidate.key("groundingMetadata"), None)));
    candidate.0.with(&changes)
}

pub fn write(body: &str, releases: &[Release]) -> Result<String, Malformed> {
    let mut edits = Edits::new(body);
    for (candidate, Release { text, calls }) in
        Fields::new(Object::parse(body)?)?.list("candidates")?.iter().zip(releases)
    {
        if text.is_some() || !calls.is_empty() {
            let parts = release(&parts(candidate)?, text.as_deref(), calls)?;
            edits.replace(candidate.0.node, with_parts(candidate, parts, text.is_some()));
        }
    }
    Ok(edits.apply())
}
