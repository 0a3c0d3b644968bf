//! Deciding whether a request is sent, where, and in what form.

use checkrein_model::{EventData, LlmRequest, Objection, Wire, prefix};

use super::history::History;
use super::{SYSTEM_PREVIEW, TEXT_PREVIEW};
use crate::failure::Failure;
use crate::json::{Edits, quote};
use crate::wire::{self, Conversation, Role};
use crate::{Providers, Route, Tenant};

/// A request as the policies left it.
pub struct Admitted {
    pub route: Route,
    pub body: String,
}

/// Raises the events of a request: its new messages, its provider-side tools, then `llm_request`.
pub async fn judge_request<'a>(
    tenant: &Tenant,
    providers: &Providers,
    wire: Wire,
    conversation: &Conversation<'a>,
    mut edits: Edits<'a>,
) -> Result<Admitted, Failure> {
    refuse(tenant.stop())?;
    let mut route = providers.reroute(&tenant.route, &conversation.model, wire)?;
    let mut history = History::judge(tenant, &route.model, &conversation.parts).await?;
    refuse(history.refusal.take().or_else(|| tenant.stop()))?;
    let tools_count = judge_provider_tools(tenant, &route.model, conversation, &mut edits).await?;

    let system = history.texts(Role::System).collect::<Vec<_>>().join("\n");
    let last_user = history.texts(Role::User).next_back().unwrap_or_default();
    let request = LlmRequest {
        model: route.model.clone(),
        messages_count: conversation.messages.len(),
        tools_count,
        system_prompt_preview: prefix(&system, SYSTEM_PREVIEW).into(),
        last_user_message: prefix(&last_user, TEXT_PREVIEW).into(),
    };
    let ruling = tenant.judge(EventData::LlmRequest(request), &route.model).await;
    refuse(ruling.denial.or_else(|| tenant.stop()))?;
    if let Some(model) = ruling.event.model() {
        route = providers.reroute(&route, model, wire)?;
    }
    if route.model != conversation.model {
        edits.set(&conversation.root, "model", quote(&route.model));
    }

    history.remind(tenant, !conversation.tools.is_empty()).await?;
    history.write(wire::format(wire), &mut edits)?;
    tenant.note_admission();
    Ok(Admitted { route, body: edits.apply() })
}

/// The provider runs these tools without a call that could be held, so offering one is the action.
/// Returns how many tools are still on offer.
async fn judge_provider_tools<'a>(
    tenant: &Tenant,
    model: &str,
    conversation: &Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<usize, Failure> {
    let (mut denied, mut rewritten, mut objection) = (Vec::new(), Vec::new(), None);
    for tool in &conversation.provider_tools {
        let ruling = tenant.judge(EventData::ToolCall(tool.call.clone()), model).await;
        match (ruling.denial, ruling.event.data) {
            (Some(denial), _) if tool.forced => return Err(Failure::Refused(denial)),
            (Some(denial), _) => {
                denied.push(tool);
                objection = Some(denial);
            }
            (None, EventData::ToolCall(call)) if ruling.rewritten => rewritten.push((tool, call)),
            (None, _) => {}
        }
    }
    for (tool, call) in rewritten {
        let mut orphans = denied.iter().flat_map(|denied| &denied.dependants);
        if !orphans.any(|orphan| orphan.is(tool.entry.node)) {
            tool.rewrite(call.arguments, edits);
        }
    }
    let left = conversation.remove_tools(&denied, edits).map_err(Failure::bad_request)?;
    refuse(objection.filter(|_| left == 0 && conversation.needs_a_tool))?;
    Ok(left)
}

fn refuse(objection: Option<Objection>) -> Result<(), Failure> {
    objection.map_or(Ok(()), |objection| Err(Failure::Refused(objection)))
}
