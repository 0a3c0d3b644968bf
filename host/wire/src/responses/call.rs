//! The items that ask the client to do something.

use checkrein_model::json::{Malformed, Node, Object, quote};
use serde_json::{Map, Value, json};

use crate::Call;

pub const FUNCTION: &str = "function_call";
pub const CUSTOM: &str = "custom_tool_call";
pub const APPROVAL: &str = "mcp_approval_request";

/// The members of a call that say nothing about what it does.
const ENVELOPE: [&str; 7] =
    ["type", "id", "call_id", "status", "caller", "execution", "pending_safety_checks"];

/// Where a type of call keeps its arguments.
enum Payload {
    /// As JSON text, in `arguments`.
    Json,
    /// As free text, in `input`. Policies see that as the argument `input`.
    Text,
    /// As an object, in this member.
    Member(&'static str),
    /// In every member but the envelope.
    Spread,
}

impl Payload {
    fn of(kind: &str) -> Self {
        match kind {
            FUNCTION | APPROVAL => Self::Json,
            CUSTOM => Self::Text,
            "local_shell_call" | "shell_call" => Self::Member("action"),
            "apply_patch_call" => Self::Member("operation"),
            "tool_search_call" => Self::Member("arguments"),
            _ => Self::Spread,
        }
    }
}

pub fn read(item: &Object<'_>) -> Result<Call, Malformed> {
    let kind = item.text("type")?;
    let member = |key| item.get(key).map(Node::string_or_raw).unwrap_or_default();
    let without = |keys: &[&str]| item.with(&keys.iter().map(|k| (*k, None)).collect::<Vec<_>>());
    let builtin = kind.strip_suffix("_call").unwrap_or(&kind).to_owned();
    let (name, arguments, form) = match Payload::of(&kind) {
        Payload::Json => (name(item)?, member("arguments"), without(&["arguments"])),
        Payload::Text => {
            (name(item)?, json!({"input": member("input")}).to_string(), without(&["input"]))
        }
        Payload::Member(key) => (builtin, member(key), without(&[key])),
        Payload::Spread => {
            let all = item.members.iter().map(|member| &*member.name);
            let is_argument = |key: &&str| !ENVELOPE.iter().any(|k| k.eq_ignore_ascii_case(key));
            (builtin, without(&ENVELOPE), without(&all.filter(is_argument).collect::<Vec<_>>()))
        }
    };
    Ok(Call {
        id: item.text(id_key(&kind))?,
        name,
        arguments,
        form: Some(form),
        flaw: (item.text("status")? == "incomplete").then_some(Call::CUT_SHORT),
    })
}

fn id_key(kind: &str) -> &'static str {
    if kind == APPROVAL { "id" } else { "call_id" }
}

/// An MCP server's tool is `mcp__SERVER__TOOL`, as on the other wires. Any other namespace only
/// groups an agent's own tools, which policies know by their plain names.
fn name(item: &Object<'_>) -> Result<String, Malformed> {
    let (name, label) = (item.text("name")?, item.text("server_label")?);
    let namespace = item.text("namespace")?;
    let is_labelled = !namespace.starts_with("mcp__") && !label.is_empty();
    Ok(qualified(&if is_labelled { format!("mcp__{label}") } else { namespace }, name))
}

pub fn qualified(namespace: &str, name: String) -> String {
    let server = namespace.strip_prefix("mcp__").unwrap_or_default().trim_end_matches("__");
    if server.is_empty() || name.is_empty() {
        name
    } else {
        checkrein_model::mcp::tool_name(server, &name)
    }
}

/// The item that carries `call` in the place of `original`. A decoy is always a function call,
/// since the other types have no name that could be unknown.
pub fn released(original: &Object<'_>, call: &Call) -> Result<String, Malformed> {
    let sent = read(original)?;
    if (&sent.id, &sent.name, &sent.arguments) == (&call.id, &call.name, &call.arguments) {
        let is_text = |key| original.get(key).is_none_or(|node| node.string().is_some());
        if original.text("type")? != FUNCTION || is_text("arguments") {
            return Ok(original.node.raw().into());
        }
    }
    match &sent.form {
        Some(form) if sent.name == call.name => fill(&Object::parse(form)?, call),
        _ => Ok(function(call, original.get("id").and_then(Node::string))),
    }
}

/// The type of a denied call, if it can be put back as it was and be answered with text.
pub fn restorable(call: &Call) -> Option<String> {
    let form = Object::parse(call.form.as_deref()?).ok()?;
    let kind = form.text("type").ok()?;
    let fits = match kind.as_str() {
        FUNCTION | CUSTOM | APPROVAL => !form.text("name").ok()?.is_empty(),
        "local_shell_call" | "shell_call" | "apply_patch_call" => call.arguments != "{}",
        _ => false,
    };
    fits.then_some(kind)
}

/// A denied call, as the model is to read it.
pub fn restored(call: &Call) -> String {
    let form = restorable(call).and(call.form.as_deref());
    let item = form.and_then(|form| fill(&Object::parse(form).ok()?, call).ok());
    item.unwrap_or_else(|| function(call, None))
}

fn function(call: &Call, id: Option<String>) -> String {
    let mut item = json!({
        "type": FUNCTION,
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments,
        "status": "completed",
    });
    if let Some(id) = id {
        item["id"] = id.into();
    }
    item.to_string()
}

/// Puts a call's id and arguments into an item that has no arguments.
fn fill(form: &Object<'_>, call: &Call) -> Result<String, Malformed> {
    let kind = form.text("type")?;
    let id = quote(&call.id);
    let with = |key, json: &str| form.with(&[(id_key(&kind), Some(&id)), (key, Some(json))]);
    let arguments = || serde_json::from_str::<Map<String, Value>>(&call.arguments);
    Ok(match Payload::of(&kind) {
        Payload::Json => with("arguments", &quote(&call.arguments)),
        Payload::Text => {
            let input = arguments()?.remove("input").unwrap_or_default();
            with("input", &quote(input.as_str().unwrap_or_default()))
        }
        Payload::Member(key) => with(key, &call.arguments),
        Payload::Spread => {
            let mut item = arguments()?;
            item.extend(serde_json::from_str::<Map<String, Value>>(form.node.raw())?);
            item.insert("call_id".into(), call.id.as_str().into());
            Value::from(item).to_string()
        }
    })
}
