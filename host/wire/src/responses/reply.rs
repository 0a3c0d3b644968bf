//! Whole replies, which a stream's last event also holds.

use std::collections::HashSet;

use checkrein_model::json;
use checkrein_model::json::{Malformed, Node, Object};

use super::item;
use crate::{Choice, Meter, Release, ReplyError, usage};

/// Meters a response that has ended, and fails if it failed.
pub fn meter_and_check(response: &Object<'_>, meter: &mut Meter) -> Result<(), ReplyError> {
    usage::measure(response, usage::RESPONSES, meter)?;
    meter_tools(response, meter)?;
    if let Some(error) = response.get("error") {
        return Err(failure(error.raw()));
    }
    match response.text("status")?.as_str() {
        "" | "completed" | "complete" | "incomplete" => Ok(()),
        _ => Err(ReplyError::malformed("its `status` says that it did not finish")),
    }
}

/// Counts the calls of the provider's own tools that have a fee.
fn meter_tools(response: &Object<'_>, meter: &mut Meter) -> Result<(), Malformed> {
    let (mut searches, mut file_searches, mut containers) = (0, 0, HashSet::new());
    for item in items(response)? {
        // Opening a page is free.
        let action = item.get("action").and_then(|action| action.field("type")).map(Node::raw);
        match item.text("type")?.as_str() {
            "web_search_call" => searches += u64::from(action.is_none_or(|it| it == r#""search""#)),
            "file_search_call" => file_searches += 1,
            "code_interpreter_call" => _ = containers.insert(item.text("container_id")?),
            _ => {}
        }
    }
    let used = |path: &[&str]| response.get("tool_usage")?.at(path)?.raw().parse().ok();
    meter.extras.searches = used(&["web_search", "num_requests"]).unwrap_or(searches);
    meter.extras.file_searches = file_searches;
    meter.extras.containers = containers.len() as u64;
    meter.extras.image_input = used(&["image_gen", "input_tokens"]).unwrap_or(0);
    meter.extras.image_output = used(&["image_gen", "output_tokens"]).unwrap_or(0);
    Ok(())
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
