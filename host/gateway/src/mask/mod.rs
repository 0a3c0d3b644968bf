//! Placeholders on the way out, and originals on the way back.
//!
//! Policies choose what is masked. This is the last step before the provider and before the agent,
//! and it works on whole documents, so a field that no wire knows is covered too.

mod stream;

use std::borrow::Cow;

use checkrein_model::Vault;

pub use self::stream::Restorer;
use crate::json::{Edits, Malformed, Node, Object, quote};

const DEEPEST: usize = 128;
/// Blocks that the provider has signed. It wrote them, so they hold no original.
const SIGNED: [&str; 3] = ["thinking", "redacted_thinking", "reasoning"];
/// Members that name things, or that are signed. Masking one would break the request.
const NOT_PROSE: [&str; 11] = [
    "model",
    "type",
    "role",
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "signature",
    "thought_signature",
    "encrypted_content",
    "reasoning_details",
];
/// Members that hold a call's arguments, where any key is the model's own.
const ARGUMENTS: [&str; 2] = ["arguments", "input"];

/// A request with no original left in it.
pub fn conceal_request(vault: &Vault, body: String) -> Result<String, Malformed> {
    if vault.is_empty() {
        return Ok(body);
    }
    let mut edits = Edits::new(&body);
    conceal(vault, Object::parse(&body)?.node, DEEPEST, &mut edits)?;
    Ok(edits.apply())
}

fn conceal<'a>(
    vault: &Vault,
    node: Node<'a>,
    depth: usize,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let depth = deeper(depth)?;
    if node.is_array() {
        return node.items()?.into_iter().try_for_each(|item| conceal(vault, item, depth, edits));
    }
    if !node.is_object() {
        // Binary data that happens to spell a short original must stay whole.
        let text = node.string().filter(|text| !is_data_url(text)).unwrap_or_default();
        if let Cow::Owned(concealed) = vault.conceal(&text) {
            edits.replace(node, quote(&concealed));
        }
        return Ok(());
    }
    let members = node.members()?;
    let kind =
        members.iter().find(|member| member.name == "type").and_then(|kind| kind.value.string());
    let kind = kind.unwrap_or_default();
    if SIGNED.contains(&kind.as_str()) || kind == "base64" {
        return Ok(());
    }
    for member in members {
        let (name, value) = (member.name.as_str(), member.value);
        let is_structure = name == "input" && value.is_array();
        if ARGUMENTS.contains(&name) && !is_structure && conceal_arguments(vault, value, edits) {
            continue;
        }
        if !NOT_PROSE.contains(&name) {
            conceal(vault, value, depth, edits)?;
        }
    }
    Ok(())
}

/// Returns false if the value is neither an object nor a string that holds one.
fn conceal_arguments<'a>(vault: &Vault, node: Node<'a>, edits: &mut Edits<'a>) -> bool {
    let quoted = node.string();
    let json = quoted.as_deref().unwrap_or(node.raw());
    let Ok(mut arguments @ serde_json::Value::Object(_)) = serde_json::from_str(json) else {
        return false;
    };
    if vault.is_exposed_by(json.as_bytes()) {
        vault.conceal_json(&mut arguments);
        let json = arguments.to_string();
        edits.replace(node, if quoted.is_some() { quote(&json) } else { json });
    }
    true
}

fn is_data_url(text: &str) -> bool {
    text.starts_with("data:") && !text.contains(char::is_whitespace) && text.contains(";base64,")
}

/// A reply, or one event of it, with the originals back in its text. Its calls were restored before
/// they were judged.
pub fn restore_reply(vault: &Vault, json: String) -> Result<String, Malformed> {
    if vault.is_empty() {
        return Ok(json);
    }
    let mut edits = Edits::new(&json);
    restore(vault, Object::parse(&json)?.node, DEEPEST, &mut edits)?;
    Ok(edits.apply())
}

fn restore<'a>(
    vault: &Vault,
    node: Node<'a>,
    depth: usize,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let depth = deeper(depth)?;
    if node.is_array() {
        return node.items()?.into_iter().try_for_each(|item| restore(vault, item, depth, edits));
    }
    let members = if node.is_object() { node.members()? } else { Vec::new() };
    let kind =
        members.iter().find(|member| member.name == "type").and_then(|kind| kind.value.string());
    if kind.is_some_and(|kind| is_reasoning(&kind)) {
        return Ok(());
    }
    for member in members.iter().filter(|member| !ARGUMENTS.contains(&member.name.as_str())) {
        match (member.name.as_str(), member.value.string()) {
            ("text" | "content" | "output_text", Some(text)) => {
                if let Cow::Owned(restored) = vault.restore(&text) {
                    edits.replace(member.value, quote(&restored));
                }
            }
            _ => restore(vault, member.value, depth, edits)?,
        }
    }
    Ok(())
}

/// Reasoning goes back to the provider as it was issued, so it keeps its placeholders.
fn is_reasoning(kind: &str) -> bool {
    kind.contains("thinking") || kind.contains("reasoning")
}

fn deeper(depth: usize) -> Result<usize, Malformed> {
    depth.checked_sub(1).ok_or_else(|| Malformed(format!("it is nested more than {DEEPEST} deep")))
}
