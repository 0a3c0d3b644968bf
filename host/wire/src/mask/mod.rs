//! Placeholders on the way out, and originals on the way back.
//!
//! Policies choose what is masked. This is the last step before the provider and before the agent,
//! and it works on whole documents, so a field that no wire knows is covered too.

mod stream;

use std::borrow::Cow;

use checkrein_model::json::{Edits, Malformed, Member, Node, Object, quote};
use checkrein_model::{Json, Setting, Vault};

pub use self::stream::Restorer;
use crate::content::Lines;
use crate::{content, encoded};

const MAX_DEPTH: usize = 128;
/// Blocks that the provider has signed. It wrote them, so they hold no original.
const SIGNED: [&str; 3] = ["thinking", "redacted_thinking", "reasoning"];
/// Members that name things, or that are signed. Masking one would break the request.
const NOT_PROSE: [&str; 13] = [
    "model",
    "name",
    "type",
    "role",
    "id",
    "call_id",
    "tool_call_id",
    "tool_use_id",
    "signature",
    "thought_signature",
    "thoughtSignature",
    "encrypted_content",
    "reasoning_details",
];
/// Members that hold a call's arguments, where any key is the model's own.
const ARGUMENTS: [&str; 3] = ["arguments", "input", "args"];

/// Whether [`conceal_value`] leaves no original in a block, which can then keep its shape. It
/// does not if an original runs from one string into the next.
pub fn can_conceal(vault: &Vault, block: &Object<'_>) -> bool {
    let check = || {
        let concealed = concealed(vault, block.node, MAX_DEPTH)?;
        let concealed = concealed.as_deref().unwrap_or(block.node.raw());
        let text = content::attachment("", &Object::own(concealed)?)?.text;
        Ok::<_, Malformed>(matches!(vault.conceal(&text), Cow::Borrowed(_)))
    };
    check().unwrap_or(false)
}

/// All the prose in a value that is not part of the conversation.
pub fn prose(node: Node<'_>) -> Result<String, Malformed> {
    fn gather(node: Node<'_>, depth: usize, texts: &mut Lines) -> Result<(), Malformed> {
        let depth = deeper(depth)?;
        texts.extend(node.text());
        if node.is_array() {
            return node.inside().try_for_each(|item| gather(item, depth, texts));
        }
        node.entries()
            .filter(|it| is_prose(&it.name))
            .try_for_each(|it| gather(it.value, depth, texts))
    }

    let mut texts = Lines::default();
    gather(node, MAX_DEPTH, &mut texts).map(|()| texts.into())
}

/// Whether masking applies to a member of this name.
pub fn is_prose(name: &str) -> bool {
    !NOT_PROSE.contains(&name)
}

/// Adds the edits that put placeholders in the place of all the originals in a member or an item of a request.
pub fn conceal_value<'a>(
    vault: &Vault,
    node: Node<'a>,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    conceal(vault, node, MAX_DEPTH - 1, edits)
}

/// The value with placeholders in place of its originals, or `None` if it holds no original.
fn concealed(vault: &Vault, node: Node<'_>, depth: usize) -> Result<Option<String>, Malformed> {
    let mut edits = Edits::new(node.raw());
    conceal(vault, node, depth, &mut edits)?;
    Ok((!edits.is_empty()).then(|| edits.apply()))
}

fn conceal<'a>(
    vault: &Vault,
    node: Node<'a>,
    depth: usize,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let depth = deeper(depth)?;
    if node.is_array() {
        return node.inside().try_for_each(|item| conceal(vault, item, depth, edits));
    }
    if !node.is_object() {
        let text = node.text().unwrap_or_default();
        if let Cow::Owned(concealed) = vault.conceal(&text) {
            edits.replace(node, quote(&concealed));
        }
        return Ok(());
    }
    let members = node.members()?;
    // A message is read whatever `type` it claims to have, so it is never taken for a signed block.
    let is_message = members.iter().any(|member| member.name.eq_ignore_ascii_case("role"));
    if !is_message && SIGNED.contains(&kind(&members).as_str()) {
        return Ok(());
    }
    members.iter().try_for_each(|member| conceal_member(vault, &members, member, depth, edits))
}

fn conceal_member<'a>(
    vault: &Vault,
    members: &[Member<'a>],
    member: &Member<'a>,
    depth: usize,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let (name, value) = (&*member.name, member.value);
    if let Some(file) = content::file(members, member) {
        if let Some(Cow::Owned(text)) = file.text()?.as_deref().map(|text| vault.conceal(text)) {
            edits.replace(value, quote(&encoded::encode_like(&file.data, &text)));
        }
        return Ok(());
    }
    let is_structure = name == "input" && value.is_array();
    // Any key in one of Gemini's results is the tool's own.
    let is_free_form = ARGUMENTS.contains(&name) || name == "response";
    let is_done = is_free_form && !is_structure && conceal_arguments(vault, value, edits);
    if is_done || !is_prose(name) { Ok(()) } else { conceal(vault, value, depth, edits) }
}

/// Returns false if the value is neither an object nor a string that holds one.
fn conceal_arguments<'a>(vault: &Vault, node: Node<'a>, edits: &mut Edits<'a>) -> bool {
    let quoted = node.text();
    let parsed = Json::parse(quoted.as_deref().unwrap_or(node.raw()));
    let Some(arguments) = parsed.ok().filter(|it| it.node().is_object()) else { return false };
    let mut concealed = arguments.clone();
    vault.conceal_json(&mut concealed);
    if concealed != arguments {
        edits.replace(
            node,
            if quoted.is_some() { quote(concealed.as_str()) } else { concealed.to_string() },
        );
    }
    true
}

/// A reply, or one event of it, with the originals back in its text. Its calls were restored before
/// they were judged.
fn restore_reply(vault: &Vault, setting: Setting, json: String) -> Result<String, Malformed> {
    if vault.is_empty() {
        return Ok(json);
    }
    let mut edits = Edits::new(&json);
    restore(vault, setting, Object::parse(&json)?.node, MAX_DEPTH, &mut edits)?;
    Ok(edits.apply())
}

fn restore<'a>(
    vault: &Vault,
    setting: Setting,
    node: Node<'a>,
    depth: usize,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let depth = deeper(depth)?;
    if node.is_array() {
        return node.inside().try_for_each(|item| restore(vault, setting, item, depth, edits));
    }
    let members = if node.is_object() { node.members()? } else { Vec::new() };
    let is_thought = members.iter().any(|it| it.name == "thought" && it.value.raw() == "true");
    if is_thought || is_reasoning(&kind(&members)) {
        return Ok(());
    }
    for member in members.iter().filter(|member| !ARGUMENTS.contains(&&*member.name)) {
        match (&*member.name, member.value.string()) {
            ("text" | "content" | "output_text" | "refusal", Some(text)) => {
                if let Cow::Owned(restored) = vault.restore_in(&text, setting) {
                    edits.replace(member.value, quote(&restored));
                }
            }
            _ => restore(vault, setting, member.value, depth, edits)?,
        }
    }
    Ok(())
}

/// A block's type. Only this exact key counts, since the type decides what is left unmasked.
fn kind(members: &[Member<'_>]) -> String {
    let kind = members.iter().find(|member| member.name == "type");
    kind.and_then(|kind| kind.value.string()).unwrap_or_default()
}

/// Reasoning goes back to the provider as it was issued, so it keeps its placeholders.
fn is_reasoning(kind: &str) -> bool {
    kind.contains("thinking") || kind.contains("reasoning")
}

fn deeper(depth: usize) -> Result<usize, Malformed> {
    depth
        .checked_sub(1)
        .ok_or_else(|| Malformed(format!("it is nested more than {MAX_DEPTH} deep")))
}
