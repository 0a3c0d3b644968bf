//! The `event` variable: Omnigent's shape, and the host's normalised view beside it.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Word};
use jiff::{Timestamp, tz::Offset};
use serde_json::{Value, json};

use crate::session_state;

/// An object that leaves out the costly parts which the expression does not name.
struct View<'a> {
    expression: &'a str,
    object: Value,
}

impl View<'_> {
    fn put(&mut self, name: &str, value: impl Into<Value>) {
        self.object[name] = value.into();
    }

    fn offer(&mut self, name: &str, fetch: impl FnOnce() -> Result<Value>) -> Result<()> {
        if self.expression.contains(name) {
            self.put(name, fetch()?);
        }
        Ok(())
    }
}

/// The event, as far as this expression can read it.
pub fn of(event: &Event, expression: &str) -> Result<Value> {
    let origin = if event.origin() == Origin::User { "user" } else { "agent" };
    let object = json!({"type": event.phase().name(), "origin": origin, "target": null});
    let mut view = View { expression, object };
    if event.phase() == Phase::Request {
        let mut request: Value = event.data()?;
        view.put("data", request["user_content"].take());
        view.put("attachments", request["attachments"].take());
        view.put("system", event.is_system_prompt());
    } else {
        view.offer("data", || event.data())?;
    }
    if let Some(call) = event.tool_call() {
        add_call(&mut view, &call, event.phase())?;
    }
    view.offer("changes", || changes(event, expression))?;
    view.offer("texts", || Ok(event.texts().into()))?;
    view.offer("session_state", || Ok(session_state::STORED.get()?.into()))?;
    view.offer("context", || session(event, expression))?;
    Ok(view.object)
}

fn changes(event: &Event, expression: &str) -> Result<Value> {
    let mut data =
        if event.phase() == Phase::FileChange { event.data()? } else { json!({"changes": []}) };
    let files = data["changes"].as_array_mut().into_iter().flatten().zip(event.changes()?);
    for (shown, file) in files.filter(|_| expression.contains("diff")) {
        shown["diff"] = file.diff().unwrap_or_default().into();
    }
    Ok(data["changes"].take())
}

fn add_call(view: &mut View, call: &Call, phase: Phase) -> Result<()> {
    view.put("target", call.name());
    view.put("kind", call.kind().name());
    view.offer("described", || Ok(call.is_described().into()))?;
    if matches!(phase, Phase::ToolResult | Phase::FileChange) {
        view.offer("request_data", || {
            let arguments: Value = call.arguments_as()?;
            Ok(json!({"name": call.name(), "arguments": arguments}))
        })?;
    }
    view.offer("paths", || Ok(call.paths().into()))?;
    view.offer("urls", || Ok(call.urls().into()))?;
    view.offer("scripts", || Ok(call.scripts().into()))?;
    view.offer("unknowns", || Ok(call.unknowns().into()))?;
    view.offer("commands", || Ok(call.commands().iter().map(command).collect()))
}

fn command(command: &Command) -> Value {
    let (args, reads, writes) = (command.args(), command.reads(), command.writes());
    let known =
        command.program().known && args.iter().chain(&reads).chain(&writes).all(|word| word.known);
    let texts = |words: Vec<Word>| words.into_iter().map(|word| word.text).collect::<Value>();
    json!({
        "program": command.name(),
        "args": texts(args),
        "wrappers": command.wrappers(),
        "reads": texts(reads),
        "writes": texts(writes),
        "known": known,
    })
}

fn session(event: &Event, expression: &str) -> Result<Value> {
    let now = context::now();
    let utc = Offset::UTC.to_datetime(Timestamp::from_millisecond(now)?);
    let object = json!({
        "actor": {"run_as": context::user(), "teams": context::teams(), "team": context::team()},
        "model": context::model(),
        "harness": context::agent(),
        "conversation_id": context::session(),
        "conversation_title": null,
        "turn_final": event.turn_final(),
        "workspace": context::workspace(),
        "depth": context::depth(),
        "now": now,
        "hour_utc": utc.hour(),
        "weekday_utc": utc.weekday().to_sunday_zero_offset(),
    });
    let mut view = View { expression, object };
    view.offer("labels", || Ok(context::labels().into_iter().collect()))?;
    view.offer("usage", || Ok(usage(Account::Tree)))?;
    view.offer("subtree_usage", || Ok(usage(Account::Subtree)))?;
    view.offer("user_daily_cost", || {
        let cost = Usd(context::spent(Account::UserSince(now)).cost).dollars();
        Ok(json!([{"cost_usd": cost, "user_id": context::user(), "day_utc": utc.date()}]))
    })?;
    Ok(view.object)
}

fn usage(account: Account) -> Value {
    let spent = context::spent(account);
    let total = [
        spent.input_tokens,
        spent.output_tokens,
        spent.cache_read_tokens,
        spent.cache_write_tokens,
    ]
    .into_iter()
    .fold(0, u64::saturating_add);
    let mut usage = json!({
        "input_tokens": spent.input_tokens,
        "output_tokens": spent.output_tokens,
        "total_tokens": total,
        "cache_read_input_tokens": spent.cache_read_tokens,
        "cache_creation_input_tokens": spent.cache_write_tokens,
        "unpriced_tokens": spent.unpriced_tokens,
    });
    if spent.cost > 0 || spent.unpriced_tokens == 0 || spent.unpriced_tokens < total {
        usage["total_cost_usd"] = Usd(spent.cost).dollars().into();
    }
    usage
}
