//! Fitting a request to another model on the same wire.

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};

use crate::abilities::openai;
use crate::content;
use crate::translate::reasoning::Effort;
use crate::translate::sealed::is_envelope;

pub fn fit(body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
    let body = without_reasoning(body, is_envelope)?;
    if !is_new_model {
        return Ok(body);
    }
    let root = Object::own(&body)?;
    let reasoning = root.child_or_empty("reasoning")?;
    let levels = openai::efforts(model);
    let effort = Effort::named(&reasoning.text("effort")?)
        .and_then(|it| it.among(levels))
        .map(|it| quote(it.name()));
    let mut inner = vec![("effort", effort.as_deref())];
    inner.extend((!openai::has_newer_tools(model)).then_some(("context", None)));
    let reasoning = Some(reasoning.with(&inner)).filter(|it| it != "{}" && !levels.is_empty());
    let text = root.child("text")?.map(|text| text.with(&[("verbosity", None)]));

    let mut changes = vec![("reasoning", reasoning.as_deref())];
    changes.extend(levels.is_empty().then_some(("include", None)));
    changes.extend((!openai::has_custom_tools(model)).then_some(("text", text.as_deref())));
    changes.extend(
        openai::SAMPLING.into_iter().filter(|_| openai::reasons(model)).map(|key| (key, None)),
    );
    Ok(root.with(&changes))
}

/// The request without the reasoning items whose encrypted content passes the test.
pub fn without_reasoning(body: &str, goes: fn(Node<'_>) -> bool) -> Result<String, Malformed> {
    let (items, mut edits) = (content::nodes(Object::own(body)?.get("input"))?, Edits::new(body));
    let is_gone = |item: &Node<'_>| {
        item.field("type").is_some_and(|it| it.raw() == r#""reasoning""#)
            && item.field("encrypted_content").is_some_and(goes)
    };
    edits.remove_items(&items, &Vec::from_iter(items.iter().copied().filter(is_gone)));
    Ok(edits.apply())
}

/// Whether the request offers tools in a form that only newer models than this one take.
pub fn has_tools_beyond(body: &str, model: &str) -> bool {
    let Ok(root) = Object::own(body) else { return false };
    let entries =
        ["tools", "input"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::each);
    entries.filter_map(|entry| entry.field("type")?.text()).any(|kind| match &*kind {
        "namespace" | "tool_search" | "additional_tools" => !openai::has_newer_tools(model),
        "custom" => !openai::has_custom_tools(model),
        _ => false,
    })
}
