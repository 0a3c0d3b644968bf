//! Whole replies, which a stream's last event also holds.

use checkrein_model::json;
use checkrein_model::json::{Malformed, Node, Object};
use serde_json::{Value, json};

use super::writer::Writer;
use super::{call, item, writer};
use crate::{Choice, Composed, Meter, Release, ReplyError, usage};

/// Meters a response that has ended, and fails if it failed.
pub fn meter_and_check(response: &Object<'_>, meter: &mut Meter) -> Result<(), ReplyError> {
    usage::measure(response, usage::RESPONSES, meter)?;
    if let Some(error) = response.get("error") {
        return Err(failure(error.raw()));
    }
    match response.text("status")?.as_str() {
        "" | "completed" | "incomplete" => Ok(()),
        _ => Err(ReplyError::malformed("its `status` says that it did not finish")),
    }
}

/// Only the error is passed on: the response around it may hold calls.
pub fn failure(error: &str) -> ReplyError {
    ReplyError::Reported(format!(r#"{{"error":{error}}}"#))
}

pub fn items<'a>(response: &Object<'a>) -> Result<Vec<Object<'a>>, Malformed> {
    response.list("output")?.into_iter().map(Node::object).collect()
}

pub fn read(body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
    let response = Object::parse(body)?;
    meter_and_check(&response, meter)?;
    response.require("output")?;
    let items = items(&response)?;
    meter.output_bytes = items.iter().map(item::size).sum::<Result<_, _>>()?;
    Ok(vec![item::choice(&items, response.text("status")? == "incomplete")?])
}

pub fn write(body: &str, release: &Release) -> Result<String, Malformed> {
    if release.text.is_none() && release.calls.is_empty() {
        return Ok(body.into());
    }
    let response = Object::parse(body)?;
    Ok(with_output(&response, item::release(&items(&response)?, release)?))
}

/// Some servers repeat the text as `output_text`, which clients can work out for themselves.
pub fn with_output(response: &Object<'_>, items: Vec<String>) -> String {
    response.with(&[("output", Some(&json::array(items))), ("output_text", None)])
}

pub fn compose(reply: &Composed<'_>, streamed: bool) -> String {
    let text = Some(reply.text).filter(|text| !text.is_empty()).map(item::message);
    let calls = reply.calls.iter().map(|c| call::function(c, Some(format!("fc_{}", c.id))));
    let items: Vec<String> = text.into_iter().chain(calls).collect();
    let begun = writer::empty_response(&reply.id, reply.model);
    let mut response = begun.clone();
    response["status"] = "completed".into();
    response["output"] = items.iter().flat_map(|item| item.parse::<Value>()).collect();
    response["usage"] = json!({
        "input_tokens": reply.tokens.input,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": reply.tokens.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": reply.tokens.total(),
    });
    if !streamed {
        return response.to_string();
    }
    let mut writer = Writer::default();
    writer.response("response.created", &begun.to_string());
    // Items that were written just above cannot be malformed.
    let _ = items.iter().try_for_each(|item| writer.item(item));
    writer.response("response.completed", &response.to_string());
    writer.flush()
}
