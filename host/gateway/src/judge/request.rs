//! Deciding whether a request is sent, where, and in what form.

use std::sync::Arc;

use checkrein_engine::Occasion;
use checkrein_model::{BindingCap, Event, EventData, LlmRequest, Objection, Wire, prefix};

use super::history::History;
use super::{SYSTEM_PREVIEW, TEXT_PREVIEW};
use crate::failure::Failure;
use crate::json::{Edits, quote};
use crate::wire::{self, Conversation, OutputCap, Role};
use crate::{Providers, Route, Tenant, estimate, mask};

/// A request whose messages and provider-side tools have been judged.
pub struct Judged<'c, 'a> {
    /// The model that the agent asked for.
    pub route: Route,
    pub output: OutputCap,
    pub conversation: &'c Conversation<'a>,
    tenant: &'c Tenant,
    providers: &'c Arc<Providers>,
    history: History<'c, 'a>,
    edits: Edits<'a>,
    summary: LlmRequest,
}

/// A request as the policies left it.
pub struct Admitted {
    pub route: Route,
    pub body: String,
    pub caps: Vec<BindingCap>,
}

impl<'c, 'a> Judged<'c, 'a> {
    /// Raises the events of a request's new messages, and then of its provider-side tools.
    pub async fn new(
        tenant: &'c Tenant,
        providers: &'c Arc<Providers>,
        wire: Wire,
        conversation: &'c Conversation<'a>,
        mut edits: Edits<'a>,
    ) -> Result<Self, Failure> {
        refuse(tenant.stop())?;
        let output = OutputCap::read(&conversation.root, wire).map_err(Failure::bad_request)?;
        let route = providers.reroute(tenant.route.get(), &conversation.model, wire)?;
        let mut history = History::judge(tenant, &route.model, &conversation.parts).await?;
        refuse(history.refusal.take().or_else(|| tenant.stop()))?;
        let tools_count =
            judge_provider_tools(tenant, &route.model, conversation, &mut edits).await?;

        // Concealed first, since a cut could leave half an original.
        let vault = tenant.session.vault();
        let preview = |text: String, chars| prefix(&vault.conceal(&text), chars).to_owned();
        let system = history.texts(Role::System).collect::<Vec<_>>().join("\n");
        let last_user = history.texts(Role::User).next_back().unwrap_or_default();
        let summary = LlmRequest {
            messages_count: conversation.messages.len(),
            tools_count,
            system_prompt_preview: preview(system, SYSTEM_PREVIEW),
            last_user_message: preview(last_user, TEXT_PREVIEW),
            input_tokens: Some(estimate::input_tokens(conversation.root.node.raw())),
            max_output_tokens: output.asked,
            turn: history.turn(vault),
            ..LlmRequest::default()
        };
        Ok(Self { route, output, conversation, tenant, providers, history, edits, summary })
    }

    /// Records that a request which policies admitted does not fit their caps.
    pub async fn refuse(&self, route: &Route, objection: Objection) -> Failure {
        let request = LlmRequest { model: route.model.clone(), ..self.summary.clone() };
        self.tenant
            .session
            .refuse(&Event::from_agent(EventData::LlmRequest(request)), objection.clone())
            .await;
        Failure::Refused(objection)
    }

    /// Raises an `llm_request` for one model, which policies may exchange for another.
    pub async fn admit(&mut self, route: &Route, fallback: bool) -> Result<Admitted, Failure> {
        let Self { tenant, providers, conversation, .. } = *self;
        let request = LlmRequest { model: route.model.clone(), fallback, ..self.summary.clone() };
        let catalog = Some(providers.catalog_for(Some(route.clone())));
        let occasion = Occasion { catalog, ..Occasion::for_model(&route.model) };
        let ruling =
            tenant.rule(Event::from_agent(EventData::LlmRequest(request)), &occasion).await;
        refuse(ruling.denial.or_else(|| tenant.stop()))?;
        let chosen = ruling.event.model().unwrap_or(&route.model);
        let route = providers.reroute(Some(route), chosen, route.wire)?;

        let mut edits = self.edits.clone();
        if route.model != conversation.model {
            edits.set(&conversation.root, "model", quote(&route.model));
        }
        self.history.remind(tenant, !conversation.tools.is_empty()).await?;
        self.history.write(tenant.session.vault(), wire::format(route.wire), &mut edits)?;
        let body = mask::conceal_request(tenant.session.vault(), edits.apply());
        tenant.note_admission();
        Ok(Admitted {
            route,
            body: body.map_err(Failure::bad_request)?,
            caps: ruling.directives.caps,
        })
    }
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
