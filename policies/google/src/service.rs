//! What the policies share about a service's tools: their names, their targets and their refusal.

use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;
use serde_json::Value;

/// The default of `tool_prefixes`.
pub fn usual_prefixes() -> Option<Vec<String>> {
    Some(vec!["mcp__google__".into(), "google__".into()])
}

/// A call of one of a service's tools.
pub struct Tool {
    /// The name without the server's prefix, such as `drive_search`.
    pub name: String,
    call: Call,
}

impl Tool {
    /// The event's tool, if its name starts with one of `families`, behind a prefix or not.
    pub fn of(event: &Event, prefixes: &Option<Vec<String>>, families: &[&str]) -> Option<Self> {
        let call = event.tool_call()?;
        let (full, prefixes) = (call.name(), prefixes.clone().or_else(usual_prefixes)?);
        let name = prefixes
            .iter()
            .filter_map(|prefix| full.strip_prefix(prefix.as_str()))
            .chain([full.as_str()])
            .find(|name| families.iter().any(|family| name.starts_with(family)))?;
        Some(Self { name: name.to_owned(), call })
    }

    /// The values of those of these arguments that are given. One that is not a string comes as its
    /// JSON, so that it cannot slip by unchecked beside another that is allowed.
    pub fn targets(&self, keys: &[&str]) -> Result<Vec<String>> {
        let arguments: Value = self.call.arguments_as()?;
        let given = keys.iter().filter_map(|key| match &arguments[key] {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()),
            other => Some(other.to_string()),
        });
        Ok(given.filter(|target| !target.is_empty()).collect())
    }

    /// Denies the call for `objection`, if there is one, after the admin's own words.
    pub fn verdict(&self, objection: Option<&str>, deny_reason: &Option<String>) -> Verdict {
        let Some(objection) = objection else {
            return Verdict::Abstain;
        };
        let refusal = format!("{} was refused. {objection}", preview(&self.name));
        match deny_reason {
            Some(preface) => Verdict::deny(format!("{preface} {refusal}")),
            None => Verdict::deny(refusal),
        }
    }
}

/// The objection to a tool of the service that the policy does not know.
pub const UNKNOWN_TOOL: &str = "The policy does not know what this tool does. \
    Use the service's ordinary tools, or ask the user to do it.";

/// The objection, unless the action is permitted.
pub fn unless(permitted: bool, objection: &'static str) -> Option<&'static str> {
    (!permitted).then_some(objection)
}

/// Whether there is a target, and each is in the list.
pub fn all_among(targets: &[String], listed: &[String]) -> bool {
    !targets.is_empty() && targets.iter().all(|target| listed.contains(target))
}
