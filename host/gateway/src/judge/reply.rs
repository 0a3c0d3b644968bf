//! Deciding what the agent gets of a complete reply.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use checkrein_engine::{ADD_POLICY, EventContext};
use checkrein_model::{
    Digest, EventData, FinalDecision, LlmResponse, Objection, Usage, prefix, random_hex,
};
use checkrein_wire::{Call, Choice, Release};
use parking_lot::Mutex;

use super::decoy::DecoyResult;
use super::{Judge, TEXT_PREVIEW, decoy, policy_tools};
use crate::ReleasedCall;
use crate::error::ExchangeError;

/// What is known about a reply apart from its content.
pub struct ReplyContext<'a> {
    pub model: &'a str,
    pub event_context: &'a EventContext,
    pub charged: Usage,
    /// Whether the provider may keep it, so that a later request holds its results without its calls.
    pub is_kept: bool,
    /// The id under which it does so.
    pub kept_as: Option<String>,
    /// Whether the agent has yet to see the text.
    pub text_is_held: bool,
    pub offered_tools: bool,
    /// Whether the gateway added its own tools to the request.
    pub added_policy_tools: bool,
    /// Where to note the calls that may change files, if the client wants to be told.
    pub released: Option<&'a Mutex<Vec<ReleasedCall>>>,
}

/// The decisions on a reply's proposals, by the place of each call. A proposal is committed by
/// itself, so it must not be made again when the rest is judged again.
type Proposed = HashMap<(usize, usize), FinalDecision>;

/// Raises the events of a reply, and commits them with all else that the transaction has.
pub async fn judge_reply(
    judge: Judge<'_>,
    choices: &[Choice],
    reply: ReplyContext<'_>,
) -> Result<Vec<Release>, ExchangeError> {
    let mut proposed = Proposed::new();
    loop {
        match judge_once(&judge, choices, &reply, &mut proposed).await {
            Err(ExchangeError::Overtaken) => judge.transaction.restart()?,
            result => return result,
        }
    }
}

/// The events are `llm_response`, then for each choice `response` and its calls.
async fn judge_once(
    judge: &Judge<'_>,
    choices: &[Choice],
    reply: &ReplyContext<'_>,
    proposed: &mut Proposed,
) -> Result<Vec<Release>, ExchangeError> {
    judge.transaction.enter().await?;
    reply.released.iter().for_each(|calls| calls.lock().clear());
    if let Some(id) = &reply.kept_as {
        judge.save(size_key(id), &reply.charged.tokens.total());
    }
    let text = choices.first().map(|choice| choice.texts.concat()).unwrap_or_default();
    let summary = LlmResponse {
        model: reply.model.into(),
        text_preview: prefix(&text, TEXT_PREVIEW).into(),
        tool_calls_count: choices.iter().map(|choice| choice.calls.len()).sum(),
        usage: Some(reply.charged.tokens),
    };
    let event_context =
        EventContext { charged: Some(reply.charged), ..reply.event_context.clone() };
    let denial = judge.judge(EventData::LlmResponse(summary), &event_context).await?.denial;

    let (mut releases, mut answer, mut allowed) = (Vec::new(), None, Vec::new());
    for (number, choice) in choices.iter().enumerate() {
        let text = judge_text(judge, choice, denial.as_ref(), reply).await?;
        if ends_turn(choice) && answer.is_none() {
            let shown = text.clone().filter(|_| reply.text_is_held);
            answer = Some(shown.unwrap_or_else(|| choice.texts.concat()));
        }
        let mut calls = Vec::new();
        for (index, call) in choice.calls.iter().enumerate() {
            let judging = judge_call(
                judge,
                call.clone(),
                denial.clone(),
                reply,
                proposed.entry((number, index)),
            );
            let (call, notes) = Box::pin(judging).await?;
            calls.push(call);
            allowed.extend(notes);
        }
        releases.push(Release { text, calls });
    }
    // Progress is updated last, so that an early commit cannot store a change that a restart would
    // then repeat.
    judge.update(|progress| {
        progress.permits.extend(allowed.iter().flat_map(|it| it.permit).map(|it| it.hex()));
        progress.expect(allowed.iter().flat_map(|it| it.request).map(|it| it.hex()));
        if judge.gateway_session.route.get().is_some() {
            progress.note_reply(answer, reply.offered_tools);
        }
    });
    judge.transaction.commit().await?;
    Ok(releases)
}

/// Where the size is remembered of a reply that a later request may continue.
pub fn size_key(id: &str) -> Digest {
    Digest::of_parts(&["response size", id])
}

fn ends_turn(choice: &Choice) -> bool {
    choice.calls.is_empty() && !choice.paused
}

/// Returns what is to stand in place of the text. Blocks are judged joined, as the reader sees them.
async fn judge_text(
    judge: &Judge<'_>,
    choice: &Choice,
    denial: Option<&Objection>,
    reply: &ReplyContext<'_>,
) -> Result<Option<String>, ExchangeError> {
    let text = choice.texts.concat();
    let replacement = match denial {
        Some(_) if text.is_empty() && !choice.calls.is_empty() => None,
        Some(denial) => Some(denial.to_string()),
        None => {
            let turn_final = Some(ends_turn(choice));
            let data = EventData::Response { text: text.clone(), turn_final };
            let decided = judge.judge(data, reply.event_context).await?;
            let rewritten = decided.rewritten.then(|| decided.event.texts().concat());
            decided.denial.map(|denial| denial.to_string()).or(rewritten)
        }
    };
    let mut released: Vec<&String> = match &replacement {
        Some(replacement) => vec![replacement],
        None => choice.texts.iter().chain([&text]).collect(),
    };
    released.dedup();
    for text in released.into_iter().filter(|text| !text.is_empty()) {
        judge.note_released(text);
    }
    Ok(replacement)
}

/// What is kept of an allowed call until it runs.
struct AllowedCall {
    /// Its digest, if it has a permit.
    permit: Option<Digest>,
    /// The digest of the request that it will make of an MCP server.
    request: Option<Digest>,
}

/// Returns the call exactly as it was allowed, or its decoy.
async fn judge_call(
    judge: &Judge<'_>,
    mut call: Call,
    denial: Option<Objection>,
    reply: &ReplyContext<'_>,
    proposed: Entry<'_, (usize, usize), FinalDecision>,
) -> Result<(Call, Option<AllowedCall>), ExchangeError> {
    if call.id.is_empty() {
        call.id = format!("call_{}", random_hex::<12>());
    }
    if call.arguments.trim().is_empty() {
        call.arguments = "{}".into();
    }
    // An item of Responses can also come back by reference.
    let is_kept = reply.is_kept || call.form.is_some();
    if let Some(objection) = denial.or_else(|| judge.stop()) {
        return Ok((decoy::issue(judge, call, DecoyResult::Denied(objection), is_kept), None));
    }
    let is_served = reply.added_policy_tools && policy_tools::NAMES.contains(&call.name.as_str());
    let (parsed, is_for_a_server) = judge.with_served_name(call.parse());
    let decided = if is_served && call.name == ADD_POLICY {
        let decided = match proposed {
            Entry::Occupied(made) => made.get().clone(),
            Entry::Vacant(new) => {
                judge.transaction.commit().await?;
                new.insert(Box::pin(judge.session.propose(parsed, reply.event_context)).await)
                    .clone()
            }
        };
        judge.transaction.enter().await?;
        judge.keep_directives(&decided.directives);
        decided
    } else {
        judge.judge(EventData::ToolCall(parsed), reply.event_context).await?
    };
    if is_served {
        let outcome = policy_tools::outcome(judge.gateway_session, &decided).await;
        return Ok((decoy::issue(judge, call, outcome, is_kept), None));
    }
    if let Some(objection) = decided.denial.clone() {
        return Ok((decoy::issue(judge, call, DecoyResult::Denied(objection), is_kept), None));
    }
    reply
        .released
        .iter()
        .for_each(|calls| calls.lock().extend(ReleasedCall::of(&call.id, &decided)));
    if is_kept {
        decoy::remember(judge, &call, None);
    }
    if let Some(allowed) = decided.event.tool_call().filter(|_| decided.rewritten) {
        call.arguments = allowed.arguments.as_str().into();
    }
    let permitted = decided.event.tool_call().filter(|_| decided.directives.permit);
    let permit = permitted.map(|it| it.digest(judge.session.vault()));
    let for_a_server = decided.action.as_ref().filter(|_| is_for_a_server);
    let request = for_a_server.map(|it| it.call.digest(judge.session.vault()));
    Ok((call, Some(AllowedCall { permit, request })))
}
