//! Fitting a request to another model on the same wire.

use checkrein_model::json;
use checkrein_model::json::{Edits, Malformed, Node, Object, quote};

use super::binding::{NO_TEXT, SIGNED};
use crate::abilities::claude::{Claude, Thinking};
use crate::content;
use crate::translate::for_claude::demand_for_a_call;
use crate::translate::prompt::ToolChoice;
use crate::translate::reasoning::Reasoning;
use crate::translate::sealed::is_envelope;

/// The request without another provider's reasoning, and with only the settings that the model takes
/// if `is_new_model`.
pub fn fit(body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
    let (root, claude) = (Object::own(body)?, Claude::named(model));
    let (mut edits, mut began_unsigned) = (Edits::new(body), None);
    for message in root.list("messages")? {
        let message = message.object()?;
        let blocks = fit_message(&message, claude, is_new_model, &mut edits)?;
        let first =
            blocks.first().and_then(|block| block.field("type")?.string()).unwrap_or_default();
        match message.text("role")?.as_str() {
            "assistant" => _ = began_unsigned.get_or_insert(!SIGNED.contains(&first.as_str())),
            "user" if first != "tool_result" => began_unsigned = None,
            _ => {}
        }
    }
    let (body, continues_unsigned) = (edits.apply(), began_unsigned == Some(true));
    let root = Object::own(&body)?;
    let has_budget = Reasoning::of_claude(&root)?.budget.is_some();
    if is_new_model || continues_unsigned && has_budget {
        return fit_settings(&root, claude, continues_unsigned);
    }
    Ok(body)
}

/// Returns the blocks that are left.
fn fit_message<'a>(
    message: &Object<'a>,
    claude: Claude,
    is_new_model: bool,
    edits: &mut Edits<'a>,
) -> Result<Vec<Node<'a>>, Malformed> {
    let is_misplaced =
        is_new_model && !claude.takes_system_messages() && message.text("role")? == "system";
    let all = content::nodes(message.get("content"))?;
    if is_misplaced {
        let text = content::texts(message.get("content"))?.join("\n\n");
        let text = quote(&format!("<system-reminder>\n{text}\n</system-reminder>"));
        edits.replace(message.node, format!(r#"{{"role":"user","content":{text}}}"#));
        return Ok(Vec::new());
    }
    let is_foreign = |block: &Node<'_>| block.field("signature").is_some_and(is_envelope);
    let (gone, kept): (Vec<_>, Vec<_>) = all.iter().partition(|block| is_foreign(block));
    match (gone.is_empty(), kept.is_empty()) {
        (true, _) => {}
        (false, true) => edits.set(message, "content", quote(NO_TEXT)),
        (false, false) => edits.remove_items(&all, &gone),
    }
    Ok(kept)
}

fn fit_settings(
    root: &Object<'_>,
    claude: Claude,
    continues_unsigned: bool,
) -> Result<String, Malformed> {
    let mut changes: Vec<(&str, Option<String>)> = Vec::new();
    let (asked, own) = (Reasoning::of_claude(root)?, root.child_or_empty("thinking")?);
    let mut thinking =
        claude.thinking(asked, root.count("max_tokens").unwrap_or(u64::MAX), continues_unsigned);
    let choice = root.child_or_empty("tool_choice")?;
    let forced = match choice.text("type")?.as_str() {
        "any" => demand_for_a_call(&ToolChoice::Any),
        "tool" => demand_for_a_call(&ToolChoice::Named(choice.text("name")?)),
        _ => None,
    };
    match forced {
        Some(demand) if !claude.takes_forced_tool() => {
            let system = content::nodes(root.get("system"))?.into_iter().map(|block| {
                match block.is_string() {
                    true => format!(r#"{{"type":"text","text":{}}}"#, block.raw()),
                    false => block.raw().into(),
                }
            });
            changes
                .push(("system", Some(json::array(system.chain([content::text_block(&demand)])))));
            changes.push(("tool_choice", None));
        }
        Some(_) if matches!(thinking, Thinking::Budget(_)) => thinking = Thinking::Unsaid,
        _ => {}
    }
    // Adaptive thinking has further settings, which stay if it does.
    if thinking != Thinking::Adaptive || own.text("type")? != "adaptive" {
        changes.push(("thinking", thinking.json()));
    }
    if let Some(config) = root.child("output_config")? {
        let effort = asked.effort.and_then(|it| claude.effort(it)).map(|it| quote(it.name()));
        let mut inner = vec![("effort", effort.as_deref())];
        inner.extend(claude.takes_sampling().then_some(("task_budget", None)));
        changes.push(("output_config", Some(config.with(&inner)).filter(|it| it != "{}")));
    }
    if let Some(management) = root.child("context_management")? {
        let is_taken =
            |edit: &Node<'_>| match edit.field("type").and_then(Node::string).unwrap_or_default() {
                kind if kind.starts_with("clear_thinking") => thinking.is_on(),
                kind => !kind.starts_with("compact") || claude.is_adaptive(),
            };
        let kept = Vec::from_iter(
            management.list("edits")?.into_iter().filter(is_taken).map(|it| it.raw().into()),
        );
        let kept =
            (!kept.is_empty()).then(|| management.with(&[("edits", Some(&json::array(kept)))]));
        changes.push(("context_management", kept));
    }
    if !claude.takes_sampling() || thinking.is_on() {
        changes.extend(["temperature", "top_p", "top_k"].map(|key| (key, None)));
    }
    changes.extend((!claude.has_fast_mode()).then_some(("speed", None)));
    Ok(root.with(&Vec::from_iter(changes.iter().map(|(key, json)| (*key, json.as_deref())))))
}
