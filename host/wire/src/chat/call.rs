//! Tool calls, whole or in fragments.

use checkrein_model::json::{Malformed, Node, Object, quote};
use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::Call;

const KNOWN: [&str; 5] = ["index", "id", "type", "function", "custom"];

/// A call, or as much of one as has arrived.
#[derive(Default)]
pub struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// Whether the tool takes free text. Policies see that as the argument `input`.
    custom: bool,
    /// Whether the latest fragment with no arguments gave the name again.
    named_again: bool,
    /// Members that the provider wants back, such as a thought signature, as JSON.
    extras: IndexMap<String, String>,
}

impl PartialCall {
    pub fn read(entry: &Object<'_>) -> Result<Self, Malformed> {
        let function = entry.child("function")?;
        let custom = entry.child("custom")?.filter(|it| function.is_none() || !is_empty(it.node));
        let (tool, key) = match (function, custom) {
            (Some(_), Some(_)) => return Err(Malformed::new("a tool call is of two kinds")),
            (None, custom @ Some(_)) => (custom, "input"),
            (function, None) => (function, "arguments"),
        };
        let member = |key| tool.as_ref().and_then(|tool| tool.get(key));
        let extras = entry.members.iter().filter(|member| {
            !KNOWN.iter().any(|known| member.name.eq_ignore_ascii_case(known))
                && member.value.raw() != "null"
        });
        Ok(Self {
            index: entry.count("index"),
            id: entry.get("id").map(Node::string_or_raw).unwrap_or_default(),
            name: member("name").and_then(Node::string).unwrap_or_default(),
            arguments: member(key).map(Node::string_or_raw).unwrap_or_default(),
            custom: key == "input",
            named_again: false,
            extras: extras
                .map(|member| (member.name.to_string(), member.value.raw().into()))
                .collect(),
        })
    }

    pub fn size(&self) -> usize {
        self.name.len() + self.arguments.len()
    }

    /// Adds this fragment to the call that it continues, or else as a new call. Servers leave out
    /// indexes, give every call the same one, and repeat ids and names.
    pub fn join(mut self, calls: &mut Vec<Self>) {
        let earlier = calls.iter_mut().rev().find(|call| match self.index {
            Some(_) => call.index == self.index,
            None => self.id.is_empty() || call.id == self.id,
        });
        let Some(call) = earlier.filter(|call| !differ(&call.id, &self.id)) else {
            return calls.push(self);
        };
        let has_head = !self.name.is_empty() || call.named_again;
        let renamed = differ(&call.name, &self.name) && !call.arguments.is_empty();
        if renamed || (has_head && self.arguments.starts_with('{') && call.is_whole()) {
            for (own, last) in [(&mut self.id, &call.id), (&mut self.name, &call.name)] {
                if own.is_empty() {
                    own.clone_from(last);
                }
            }
            return calls.push(self);
        }
        call.named_again = has_head && self.arguments.is_empty();
        if call.id.is_empty() {
            call.id = self.id;
        }
        if call.name != self.name {
            call.name += &self.name;
        }
        call.arguments += &self.arguments;
        call.custom |= self.custom;
        call.extras.extend(self.extras);
    }

    fn is_whole(&self) -> bool {
        self.arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    /// The signature that Gemini put on it.
    pub fn signature(&self) -> Option<String> {
        let [member, rest @ ..] = super::read_prompt::SIGNATURE;
        Node::own(self.extras.get(member)?).at(&rest)?.string()
    }

    pub fn call(&self) -> Call {
        let arguments = match self.custom {
            true => json!({"input": self.arguments}).to_string(),
            false => self.arguments.clone(),
        };
        Call { id: self.id.clone(), name: self.name.clone(), arguments, ..Call::default() }
    }

    /// The entry of `tool_calls` that carries `released` in this call's place.
    pub fn write(&self, released: &Call, index: Option<usize>) -> String {
        let (kind, tool) = if self.custom && released.name == self.name {
            let arguments: Value = serde_json::from_str(&released.arguments).unwrap_or_default();
            let input = arguments["input"].as_str().unwrap_or_default();
            ("custom", json!({"name": released.name, "input": input}))
        } else {
            ("function", function(released))
        };
        let index = index.map(|index| format!("\"index\":{index},")).unwrap_or_default();
        let id = quote(&released.id);
        let extras: String =
            self.extras.iter().map(|(key, value)| format!(",{}:{value}", quote(key))).collect();
        format!(r#"{{{index}"id":{id},"type":"{kind}","{kind}":{tool}{extras}}}"#)
    }
}

fn differ(one: &str, other: &str) -> bool {
    !one.is_empty() && !other.is_empty() && one != other
}

pub fn function(call: &Call) -> Value {
    json!({"name": call.name, "arguments": call.arguments})
}

/// Whether a message holds a `function_call`.
pub fn has_legacy_call(message: &Object<'_>) -> bool {
    message.get("function_call").is_some_and(|call| !is_empty(call))
}

/// Some servers write every kind of call into each message, and leave those empty that are not meant.
fn is_empty(call: Node<'_>) -> bool {
    call.is_object() && call.entries().all(|it| matches!(it.value.raw(), "null" | r#""""#))
}
