//! Deciding whether a request is sent, where, and in what form.

use std::sync::Arc;

use axum::http::StatusCode;
use checkrein_engine::{EventContext, Transaction};
use checkrein_model::json::Edits;
use checkrein_model::{
    BindingCap, Digest, Event, EventData, LastUserMessage, LlmRequest, Objection, prefix,
};
use checkrein_wire::{Conversation, OutputCap, Role, Wire, binding, mask};

use super::history::History;
use super::memo::Memo;
use super::{Judge, SYSTEM_PREVIEW, TEXT_PREVIEW, part};
use crate::error::ExchangeError;
use crate::{Providers, Route};

/// The largest part that is accepted. No model takes so much, and each part must be recorded in one
/// write.
const MAX_PART_MIB: usize = 32;

/// A request whose messages and provider-side tools have been judged.
pub struct JudgedRequest<'c, 'a> {
    /// The model that the agent asked for.
    pub route: Route,
    pub output: OutputCap,
    pub conversation: &'c Conversation<'a>,
    /// The wire that the request came in.
    client_wire: Wire,
    judge: Judge<'c>,
    providers: &'c Arc<Providers>,
    history: History<'c, 'a>,
    edits: Edits<'a>,
    summary: LlmRequest,
}

/// A request as the policies left it.
pub struct AdmittedRequest {
    pub route: Route,
    pub body: String,
    /// A beta feature of the provider that the body needs.
    pub beta: Option<&'static str>,
    pub caps: Vec<BindingCap>,
    /// An estimate of the body's input that errs high, if one is at hand.
    pub input_tokens: Option<u64>,
}

impl<'c, 'a> JudgedRequest<'c, 'a> {
    /// Raises the events of a request's new messages, and then of its provider-side tools.
    pub async fn new(
        judge: Judge<'c>,
        providers: &'c Arc<Providers>,
        wire: Wire,
        has_login: bool,
        conversation: &'c Conversation<'a>,
        mut edits: Edits<'a>,
    ) -> Result<Self, ExchangeError> {
        let gateway_session = judge.gateway_session;
        refuse(judge.stop())?;
        if conversation.parts.iter().any(|it| part::is_longer_than(it, MAX_PART_MIB << 20)) {
            let message = format!(
                "one message, call or result holds more than {MAX_PART_MIB} MiB of text. Shorten it."
            );
            return Err(ExchangeError::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "request_too_large",
                message,
            ));
        }
        gateway_session.recall_route(providers);
        let output =
            OutputCap::read(&conversation.root, wire).map_err(ExchangeError::bad_request)?;
        let route = match gateway_session.route.get() {
            None if has_login => providers.route_with_login(&conversation.model, wire)?,
            usual => providers.reroute(usual, &conversation.model, wire)?,
        };
        if let Some(name) = providers.first_refused(&route, &conversation.unknown) {
            return Err(ExchangeError::not_understood(name, &route.provider, false));
        }
        screen_the_rest(&judge, conversation).await?;
        let event_context = providers.event_context(&route);
        let mut history = History::judge(&judge, &event_context, &conversation.parts).await?;
        refuse(history.refusal.take().or_else(|| judge.stop()))?;
        let tools_count =
            judge_provider_tools(&judge, &event_context, conversation, &mut edits).await?;

        // Concealed first, since a cut could leave half an original.
        let vault = gateway_session.session.vault();
        let preview = |text: &str, chars| prefix(&vault.conceal(text), chars).to_owned();
        let system = history.texts(Role::System).collect::<Vec<_>>().join("\n");
        let last_user = history.texts(Role::User).next_back().unwrap_or_default();
        let summary = LlmRequest {
            messages_count: conversation.messages.len(),
            tools_count,
            system_prompt_preview: preview(&system, SYSTEM_PREVIEW),
            last_user_message: preview(&last_user, TEXT_PREVIEW),
            input_tokens: Some(gateway_session.estimator.input_tokens_of(conversation)),
            max_output_tokens: output.asked,
            turn: history.turn(vault),
            ..LlmRequest::default()
        };
        Ok(Self {
            route,
            output,
            conversation,
            client_wire: wire,
            judge,
            providers,
            history,
            edits,
            summary,
        })
    }

    pub fn transaction(&self) -> &'c Transaction {
        self.judge.transaction
    }

    /// The model that a policy chose has failed. The rest of this turn is marked as a fallback, so
    /// that it does not go back and forth.
    pub async fn keep_to_the_asked_model(&self) -> Result<(), ExchangeError> {
        let turn = self.summary.turn.as_ref().map(|turn| &turn.id);
        Ok(Judge::commit_update(self.judge.gateway_session, |progress| {
            progress.unrouted_turn = turn.cloned()
        })
        .await?)
    }

    /// Records that a request which policies admitted does not fit their caps.
    pub async fn refuse(&self, route: &Route, objection: Objection) -> ExchangeError {
        let request = LlmRequest { model: route.model.clone(), ..self.summary.clone() };
        self.judge
            .session
            .refuse(&Event::from_agent(EventData::LlmRequest(request)).into(), objection.clone())
            .await;
        ExchangeError::Refused(objection)
    }

    /// Raises an `llm_request` for one model, which policies may exchange for another.
    pub async fn admit(
        &mut self,
        route: &Route,
        fallback: bool,
    ) -> Result<AdmittedRequest, ExchangeError> {
        let Self { judge, providers, conversation, client_wire, .. } = *self;
        judge.transaction.enter().await?;
        let is_unrouted =
            |turn: &LastUserMessage| judge.update(|it| it.unrouted_turn.as_ref() == Some(&turn.id));
        let fallback = fallback || self.summary.turn.as_ref().is_some_and(is_unrouted);
        let request = LlmRequest { model: route.model.clone(), fallback, ..self.summary.clone() };
        let event_context = providers.event_context(route);
        let decided = judge.judge(EventData::LlmRequest(request), &event_context).await?;
        refuse(decided.denial.or_else(|| judge.stop()))?;
        let chosen = decided.event.model().unwrap_or(&route.model);
        let route = providers.reroute(Some(route), chosen, client_wire).map_err(|error| {
            ExchangeError::Refused(Objection::by_host(format!(
                "A policy chose the model `{chosen}`, but {error}"
            )))
        })?;

        let mut edits = self.edits.clone();
        if route.model != conversation.model {
            client_wire.format().set_model(conversation, &route.model, &mut edits);
        }
        OutputCap::rename(&conversation.root, client_wire, &route.model, &mut edits);
        self.history.remind(&judge, conversation.offers_tools())?;
        self.history.write(judge.session.vault(), client_wire.format(), &mut edits)?;
        // No byte makes more than one token, so a small change needs no new estimate.
        let changed = edits.changed_bytes();
        let is_slight =
            changed <= conversation.root.node.raw().len() / 256 && judge.session.vault().is_empty();
        let input_tokens =
            self.summary.input_tokens.filter(|_| is_slight).map(|it| it + changed as u64);
        let body = judge.gateway_session.concealer.conceal(judge.session.vault(), edits.apply());
        let (body, beta) = self.keep_signatures(body.map_err(ExchangeError::bad_request)?)?;
        // A permit lapses with the next request.
        judge.update(|progress| (progress.permits, progress.refusal) = Default::default());
        Ok(AdmittedRequest { route, body, beta, caps: decided.directives.caps, input_tokens })
    }

    /// A value that is found late is masked in the earlier messages too, which breaks the signatures
    /// of the thinking that follows them.
    fn keep_signatures(
        &self,
        body: String,
    ) -> Result<(String, Option<&'static str>), ExchangeError> {
        if !self.client_wire.signs_history() || self.judge.session.vault().is_empty() {
            return Ok((body, None));
        }
        let counts = binding::placeholders_before(&body).map_err(ExchangeError::bad_request)?;
        let stale = self.history.stale_messages(&self.judge, &self.conversation.signed, &counts)?;
        if stale.is_empty() {
            return Ok((body, None));
        }
        binding::unbind(&body, &stale).map_err(ExchangeError::bad_request)
    }
}

/// Screens the content that raises no event, such as tool definitions and metadata, so that it is
/// masked too.
async fn screen_the_rest(
    judge: &Judge<'_>,
    conversation: &Conversation<'_>,
) -> Result<(), ExchangeError> {
    let Some(maskers) = judge.session.maskers() else { return Ok(()) };
    let is_rest = |name: &str| mask::is_prose(name) && !Conversation::MEMBERS.contains(&name);
    let members = conversation.root.members.iter().filter(|member| is_rest(&member.name));
    let rest: Vec<_> = members
        .map(|member| member.value)
        .chain(conversation.inline_tools.iter().copied())
        .collect();
    let raw: Vec<&str> = rest.iter().map(|node| node.raw()).collect();
    let key = Digest::of_parts(&[&["rest", &maskers.hex()], &raw[..]].concat());
    if judge.transaction.recall(key).is_none() {
        let texts: Result<Vec<_>, _> = rest.iter().map(|node| mask::prose(*node)).collect();
        judge.screen(texts.map_err(ExchangeError::bad_request)?.join("\n")).await?;
        judge.save(key, &Memo::default());
    }
    Ok(())
}

/// The provider runs these tools without a call that could be held, so offering one is the action.
/// Takes out those that are denied, and the client's own that are refused. Returns how many tools are still on offer.
async fn judge_provider_tools<'a>(
    judge: &Judge<'_>,
    event_context: &EventContext,
    conversation: &Conversation<'a>,
    edits: &mut Edits<'a>,
) -> Result<usize, ExchangeError> {
    let (mut denied, mut rewritten, mut objection) = (Vec::new(), Vec::new(), None);
    let refused = super::definitions::refused_entries(judge, event_context, conversation).await?;
    for tool in &conversation.provider_tools {
        let decided = judge.judge(EventData::ToolCall(tool.call.clone()), event_context).await?;
        match (decided.denial, &decided.event.data) {
            (Some(denial), _) if tool.forced => return Err(ExchangeError::Refused(denial)),
            (Some(denial), _) => {
                denied.push(tool);
                objection = Some(denial);
            }
            (None, EventData::ToolCall(call)) if decided.rewritten => {
                rewritten.push((tool, call.clone()))
            }
            (None, _) => {}
        }
    }
    for (tool, call) in rewritten {
        let mut orphans = denied.iter().flat_map(|denied| &denied.dependants);
        if !orphans.any(|orphan| orphan.is(tool.entry.node)) {
            tool.rewrite(&call.arguments, edits);
        }
    }
    let left =
        conversation.remove_tools(&denied, &refused, edits).map_err(ExchangeError::bad_request)?;
    refuse(objection.filter(|_| left == 0 && conversation.needs_a_tool))?;
    Ok(left)
}

fn refuse(objection: Option<Objection>) -> Result<(), ExchangeError> {
    objection.map_or(Ok(()), |objection| Err(ExchangeError::Refused(objection)))
}
