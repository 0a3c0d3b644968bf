//! One line of `eval`'s input.

use std::collections::BTreeMap;

use checkrein_engine::{ContextOverrides, EventContext};
use checkrein_model::{Event, Money, Timestamp, Tokens, Usage, strict};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// An event, with the session and the circumstances in which to decide it.
pub struct Line {
    /// The name of its session.
    pub session: String,
    /// The name of that session's parent.
    pub parent: Option<String>,
    /// The session level, as a configuration's `policies` block.
    pub policies: Option<Value>,
    /// Whether a question about it is approved.
    pub approve: bool,
    /// The event.
    pub event: Event,
    /// Its time, user and other facts.
    pub event_context: EventContext,
}

#[derive(Deserialize)]
struct GivenUsage {
    #[serde(flatten)]
    tokens: Tokens,
    total_tokens: Option<u64>,
    total_cost_usd: Option<f64>,
}

#[derive(Deserialize)]
struct GivenDay {
    day_utc: String,
    cost_usd: f64,
}

impl Line {
    /// None for a blank line.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let line = strict::json(text.trim_end()).map_err(|error| {
            format!("this is not valid JSON: {error}. Put one whole object on each line.")
        })?;
        Self::read(&line).map(Some)
    }

    /// Reads a line that has been parsed.
    pub fn read(line: &Value) -> Result<Self, String> {
        let event = line.get("event").ok_or(
            "the line has no `event`. Write it as {\"event\": {\"type\": ..., \"data\": ...}}.",
        )?;
        let name = |key| match &line[key] {
            Value::Number(number) => Ok(Some(number.to_string())),
            _ => field::<String>(line, key),
        };
        let context = &event["context"];
        let overrides = ContextOverrides {
            at: field::<String>(line, "at")?.map(|at| parse_time("at", &at)).transpose()?,
            user: field(&context["actor"], "run_as")?,
            teams: field::<Vec<String>>(&context["actor"], "teams")?.map(Into::into),
            agent: field(context, "harness")?,
            workspace: field(context, "workspace")?,
            labels: field::<BTreeMap<String, Value>>(context, "labels")?
                .map(|labels| labels.into_iter().map(label).collect()),
            tree_usage: field(context, "usage")?.map(usage),
            subtree_usage: field(context, "subtree_usage")?.map(usage),
            user_days: field::<Vec<GivenDay>>(context, "user_daily_cost")?
                .map(|days| days.iter().map(day).collect())
                .transpose()?,
            ..ContextOverrides::default()
        };
        Ok(Self {
            session: name("session")?.unwrap_or_default(),
            parent: name("parent")?,
            policies: field(line, "policies")?,
            approve: field(line, "approve")?.unwrap_or(false),
            event: Event::from_json(&checkrein_model::Json::of(event))?,
            event_context: EventContext {
                model: field(context, "model")?,
                overrides,
                ..EventContext::default()
            },
        })
    }
}

fn field<T: DeserializeOwned>(object: &Value, key: &str) -> Result<Option<T>, String> {
    Option::deserialize(&object[key])
        .map_err(|error| format!("`{key}` has the wrong shape: {error}."))
}

pub fn parse_time(key: &str, text: &str) -> Result<Timestamp, String> {
    text.parse().map_err(|_| {
        format!("`{key}` is {text:?}, which is not a time. Write it like 2026-03-10T12:00:00Z.")
    })
}

fn label((name, value): (String, Value)) -> (String, String) {
    (name, value.as_str().map_or_else(|| value.to_string(), String::from))
}

fn day(given: &GivenDay) -> Result<(Timestamp, Money), String> {
    Ok((
        parse_time("day_utc", &format!("{}T00:00:00Z", given.day_utc))?,
        Money::from_usd(given.cost_usd),
    ))
}

/// Tokens with no cost beside them are unpriced.
fn usage(GivenUsage { tokens, total_tokens, total_cost_usd }: GivenUsage) -> Usage {
    match total_cost_usd {
        Some(cost) => Usage { tokens, cost: Money::from_usd(cost), ..Usage::default() },
        None => Usage {
            tokens,
            unpriced_tokens: tokens.total().max(total_tokens.unwrap_or(0)),
            ..Usage::default()
        },
    }
}
