//! The items that answer a call.

use checkrein_model::json::{Edits, Malformed, Node, Object};
use serde_json::{Value, json};

use super::call::APPROVAL;
use super::{Responses, call};
use crate::{Content, Conversation, Revision, content, result};

const SHELL: &str = "shell_call_output";

/// Whether a result's `output` is a string or a list of blocks.
fn is_plain(kind: &str) -> bool {
    let plain = ["function_call", "custom_tool_call", "local_shell_call", "apply_patch_call"];
    kind.strip_suffix("_output").is_some_and(|call| plain.contains(&call))
}

pub fn read<'a>(conversation: &mut Conversation<'a>, holder: Object<'a>) -> Result<(), Malformed> {
    let kind = holder.text("type")?;
    let ids = ["call_id", "approval_request_id", "id"];
    let id = ids.iter().find_map(|key| holder.get(key)?.string()).unwrap_or_default();
    if is_plain(&kind) {
        return conversation.push_result(id, holder, "output");
    }
    let labels = [ids[0], ids[1], ids[2], "status", "caller"].map(|key| (key, None));
    let text = content::attachment(&kind, &Object::parse(&holder.with(&labels))?)?.text;
    conversation.push(Content::Result { is_one_string: false, id, text: text.into(), holder });
    Ok(())
}

pub fn revise<'a>(
    holder: &Object<'a>,
    revision: Revision,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let kind = holder.text("type")?;
    let denied = revision.answers.as_ref().and_then(|c| Some((call::restorable(c)?, c.id.clone())));
    let denied = denied.filter(|(call, _)| kind.strip_suffix("_output") != Some(call));
    if denied.is_none() && is_plain(&kind) {
        return result::revise(holder, "output", revision, &Responses, edits);
    }
    let Revision { text, suffix, denied: is_denied, .. } = revision;
    let json = match (text.map(|text| text + &suffix), denied) {
        (Some(reason), Some((call, id))) => denial(&call, &id, &reason).to_string(),
        (Some(text), None) if kind == SHELL => {
            let last = holder.list("output")?.pop().map(Node::object).transpose()?;
            let outcome = last.and_then(|last| last.get("outcome")).filter(|_| !is_denied);
            let outcome = outcome.and_then(|outcome| outcome.raw().parse().ok());
            holder.with(&[("output", Some(&shell_output(&text, outcome).to_string()))])
        }
        // A screenshot or an unknown item has no place for text.
        (Some(text), None) => user_message(&text),
        (None, _) => format!("{},{}", holder.node.raw(), user_message(suffix.trim_start())),
    };
    edits.replace(holder.node, json);
    Ok(())
}

/// The result of a denied call, in the type that answers that call. The client answered a decoy.
fn denial(call: &str, id: &str, reason: &str) -> Value {
    let mut item = json!({"type": format!("{call}_output"), "call_id": id, "output": reason});
    match call {
        "shell_call" => item["output"] = shell_output(reason, None),
        "apply_patch_call" => item["status"] = "failed".into(),
        "local_shell_call" => item["id"] = id.into(),
        APPROVAL => {
            item = json!({
                "type": "mcp_approval_response",
                "approval_request_id": id,
                "approve": false,
                "reason": reason,
            });
        }
        _ => {}
    }
    item
}

fn shell_output(text: &str, outcome: Option<Value>) -> Value {
    let outcome = outcome.unwrap_or_else(|| json!({"type": "exit", "exit_code": 1}));
    json!([{"stdout": text, "stderr": "", "outcome": outcome}])
}

fn user_message(text: &str) -> String {
    json!({"role": "user", "content": text}).to_string()
}
