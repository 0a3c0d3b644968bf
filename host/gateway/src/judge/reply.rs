//! Deciding what the agent gets of a complete reply.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use checkrein_engine::{ADD_POLICY, Occasion};
use checkrein_model::{
    Digest, EventData, LlmResponse, Objection, Ruling, Usage, prefix, random_hex,
};
use checkrein_wire::{Call, Choice, Release};

use super::decoy::Outcome;
use super::{Judge, TEXT_PREVIEW, decoy, policy_tools};
use crate::failure::Failure;

/// What is known about a reply apart from its content.
pub struct Circumstances<'a> {
    pub model: &'a str,
    pub occasion: &'a Occasion,
    pub charged: Usage,
    /// Whether the provider may keep it, so that a later request holds its results without its calls.
    pub is_kept: bool,
    /// The id under which it does so.
    pub kept_as: Option<String>,
    /// Whether the agent has yet to see the text.
    pub text_is_held: bool,
    pub offered_tools: bool,
    /// Whether the gateway added its own tools to the request.
    pub lent_tools: bool,
}

/// The rulings on a reply's proposals, by the place of each call. A proposal is committed by itself,
/// so it must not be made again when the rest is judged again.
type Proposed = HashMap<(usize, usize), Ruling>;

/// Raises the events of a reply, and commits them with all else that the transaction has.
pub async fn judge_reply(
    judge: Judge<'_>,
    choices: &[Choice],
    reply: Circumstances<'_>,
) -> Result<Vec<Release>, Failure> {
    let mut proposed = Proposed::new();
    loop {
        match judge_once(&judge, choices, &reply, &mut proposed).await {
            Err(Failure::Overtaken) => judge.transaction.restart()?,
            result => return result,
        }
    }
}

/// The events are `llm_response`, then for each choice `response` and its calls.
async fn judge_once(
    judge: &Judge<'_>,
    choices: &[Choice],
    reply: &Circumstances<'_>,
    proposed: &mut Proposed,
) -> Result<Vec<Release>, Failure> {
    judge.transaction.enter().await?;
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
    let occasion = Occasion { charged: Some(reply.charged), ..reply.occasion.clone() };
    let denial = judge.judge(EventData::LlmResponse(summary), &occasion).await?.denial;

    let (mut releases, mut answer, mut permits) = (Vec::new(), None, Vec::new());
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
            let (call, permit) = Box::pin(judging).await?;
            calls.push(call);
            permits.extend(permit.map(|it| it.hex()));
        }
        releases.push(Release { text, calls });
    }
    // Last, so that no part of it is committed early and then done again.
    judge.update(|progress| {
        progress.permits.extend(permits);
        if judge.tenant.route.get().is_some() {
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
    reply: &Circumstances<'_>,
) -> Result<Option<String>, Failure> {
    let text = choice.texts.concat();
    let replacement = match denial {
        Some(_) if text.is_empty() && !choice.calls.is_empty() => None,
        Some(denial) => Some(denial.to_string()),
        None => {
            let turn_final = Some(ends_turn(choice));
            let data = EventData::Response { text: text.clone(), turn_final };
            let ruling = judge.judge(data, reply.occasion).await?;
            let rewritten = ruling.rewritten.then(|| ruling.event.texts().concat());
            ruling.denial.map(|denial| denial.to_string()).or(rewritten)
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

/// Returns the call exactly as it was allowed, or its decoy, and its digest if it has a permit.
async fn judge_call(
    judge: &Judge<'_>,
    mut call: Call,
    denial: Option<Objection>,
    reply: &Circumstances<'_>,
    proposed: Entry<'_, (usize, usize), Ruling>,
) -> Result<(Call, Option<Digest>), Failure> {
    if call.id.is_empty() {
        call.id = format!("call_{}", random_hex::<12>());
    }
    if call.arguments.trim().is_empty() {
        call.arguments = "{}".into();
    }
    // An item of Responses can also come back by reference.
    let is_kept = reply.is_kept || call.form.is_some();
    if let Some(objection) = denial.or_else(|| judge.stop()) {
        return Ok((decoy::issue(judge, call, Outcome::Denied(objection), is_kept), None));
    }
    let is_served = reply.lent_tools && policy_tools::NAMES.contains(&call.name.as_str());
    let ruling = if is_served && call.name == ADD_POLICY {
        let ruling = match proposed {
            Entry::Occupied(made) => made.get().clone(),
            Entry::Vacant(new) => {
                judge.transaction.commit().await?;
                new.insert(Box::pin(judge.session.propose(call.parse(), reply.occasion)).await)
                    .clone()
            }
        };
        judge.transaction.enter().await?;
        judge.heed(&ruling.directives);
        ruling
    } else {
        judge.judge(EventData::ToolCall(call.parse()), reply.occasion).await?
    };
    if is_served {
        let outcome = policy_tools::outcome(judge.tenant, &ruling).await;
        return Ok((decoy::issue(judge, call, outcome, is_kept), None));
    }
    if let Some(objection) = ruling.denial {
        return Ok((decoy::issue(judge, call, Outcome::Denied(objection), is_kept), None));
    }
    if is_kept {
        decoy::remember(judge, &call, None);
    }
    if let Some(allowed) = ruling.event.tool_call().filter(|_| ruling.rewritten) {
        call.arguments = allowed.arguments.as_str().into();
    }
    let permitted = ruling.event.tool_call().filter(|_| ruling.directives.permit);
    Ok((call, permitted.map(|it| it.digest(judge.session.vault()))))
}
