use std::collections::BTreeMap;

use checkrein_sdk::prelude::*;
use checkrein_sdk::text::{preview, shorten};
use checkrein_sdk::{ToolDefinition, ToolDefinitions};
use serde_json::{Value, json};

use crate::tool_name::key_of;

/// How many approved forms of one tool are remembered, since projects may use different versions of a server.
const MAX_FORMS: usize = 4;
/// The most text that is kept for showing diffs: of one server, and of all. The oldest goes first, and its pins stay.
const SERVER_BYTES: usize = 192 << 10;
const ALL_BYTES: usize = 512 << 10;
const MAX_DIFF_CHARS: usize = 4000;

/// Remembers each MCP tool's definition when a user first meets it, and asks with a diff when it changes.
///
/// A description steers the model, so a server that changes one can turn a tool that was approved into something
/// else. An approval pins the new form. After a refusal, the model gets none of that server's tools for the rest
/// of the session. A tool that a server adds is pinned with no question.
///
/// It sees the servers that Checkrein serves, and in model requests the tools named `mcp__SERVER__TOOL`.
///
/// ```yaml
/// also: [wiki_]
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PinTools {
    /// How the names of more tools to pin begin, for an agent that runs its own servers and names their tools otherwise.
    also: Vec<String>,
}

/// The servers whose texts are kept, each with their size, oldest first.
const KEPT: State<Vec<(String, usize)>> = State::new(Scope::User, "kept");

impl Policy for PinTools {
    const NAME: &str = "safety.pin_tools";
    const PHASES: &[Phase] = &[Phase::ToolDefinitions];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["also"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if self.also.is_empty() && event.data::<Source>()?.server.is_none() {
            return Ok(Verdict::Abstain);
        }
        let ToolDefinitions { server, served, mut tools, .. } = event.data()?;
        tools.retain(|tool| {
            server.is_some() || self.also.iter().any(|start| tool.name.starts_with(start))
        });
        // Each agent rewrites definitions in its own way.
        let source = key_of(&json!([server, context::agent().filter(|_| !served)]).to_string());
        let (pins_key, texts_key) = (format!("pins {source}"), format!("texts {source}"));
        let pins = State::<BTreeMap<String, Vec<String>>>::new(Scope::User, &pins_key);
        let mut known = pins.get()?;
        let mut new = Vec::new();
        for tool in &tools {
            let (name, text) = (short_key(&tool.name), text_of(tool));
            let (forms, form) = (known.entry(name.clone()).or_default(), short_key(&text));
            if !forms.contains(&form) {
                new.push((tool, name, text, !forms.is_empty()));
                forms.push(form);
                forms.drain(..forms.len().saturating_sub(MAX_FORMS));
            }
        }
        if new.is_empty() {
            return Ok(Verdict::Abstain);
        }
        pins.set(&known)?;
        let mut texts = State::<BTreeMap<String, String>>::new(Scope::User, &texts_key).get()?;
        let mut diffs = Vec::new();
        for (tool, name, text, is_changed) in new {
            let old = texts.insert(name, text.clone());
            diffs.extend(
                is_changed.then(|| {
                    format!("`{}`:\n{}", preview(&tool.name), diff(old.as_deref(), &text))
                }),
            );
        }
        keep(&texts_key, texts)?;
        Ok(match diffs.len() {
            0 => Verdict::Abstain,
            count => Verdict::ask(format!(
                "{} since it was pinned. The model will follow the new words. {}",
                if count == 1 {
                    "A tool has changed".into()
                } else {
                    format!("Each of {count} tools has changed")
                },
                shorten(&diffs.join("\n"), MAX_DIFF_CHARS)
            )),
        })
    }
}

#[derive(Deserialize)]
struct Source {
    server: Option<String>,
}

/// 128 bits, since the author of a server can choose both texts.
fn short_key(text: &str) -> String {
    key_of(text)[..32].into()
}

/// The description, and then a line for each other value, in an order that the server cannot change.
fn text_of(tool: &ToolDefinition) -> String {
    fn flatten(path: &str, value: &Value, lines: &mut Vec<String>) {
        match value.as_object().filter(|members| !members.is_empty()) {
            Some(members) => {
                members.iter().for_each(|(key, it)| flatten(&format!("{path}.{key}"), it, lines))
            }
            None => lines.push(format!("{path}: {value}")),
        }
    }
    let mut lines = Vec::new();
    flatten("input", &tool.input_schema, &mut lines);
    tool.details.iter().for_each(|(key, value)| flatten(key, value, &mut lines));
    lines.sort();
    format!("{}\n{}", tool.description, lines.join("\n"))
}

fn diff(old: Option<&str>, new: &str) -> String {
    let only_in = |mark: &str, text: &str, other: &str| {
        let others = std::collections::BTreeSet::from_iter(other.lines());
        Vec::from_iter(
            text.lines().filter(|line| !others.contains(line)).map(|line| format!("{mark} {line}")),
        )
    };
    let old = old.unwrap_or_default();
    let lines = [only_in("+", new, old), only_in("-", old, new)].concat();
    if lines.is_empty() {
        "Its lines have been reordered or repeated.".into()
    } else {
        lines.join("\n")
    }
}

fn keep(key: &str, mut texts: BTreeMap<String, String>) -> Result<()> {
    let mut size = 0;
    texts.retain(|name, text| {
        size += name.len() + json!(text).to_string().len();
        size <= SERVER_BYTES
    });
    let mut kept = KEPT.get()?;
    kept.retain(|(known, _)| known != key);
    kept.push((key.into(), size.min(SERVER_BYTES)));
    while kept.iter().map(|(_, size)| size).sum::<usize>() > ALL_BYTES {
        State::<()>::new(Scope::User, &kept.remove(0).0).clear();
    }
    KEPT.set(&kept)?;
    State::new(Scope::User, key).set(&texts)
}
