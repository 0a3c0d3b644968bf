//! Deciding what the agent gets of a complete reply.

use checkrein_engine::Occasion;
use checkrein_model::{Event, EventData, LlmResponse, Objection, Usage, prefix, random_hex};

use super::decoy::{self, Outcome};
use super::{TEXT_PREVIEW, policy_tools};
use crate::Tenant;
use crate::failure::Failure;
use crate::wire::{Call, Choice, Release};

/// What is known about a reply apart from its content.
pub struct Circumstances<'a> {
    pub model: &'a str,
    pub occasion: &'a Occasion,
    pub charged: Usage,
    /// Whether the provider may keep it, so that a later request holds its results without its calls.
    pub is_kept: bool,
    /// Whether the agent has yet to see the text.
    pub text_is_held: bool,
    pub offered_tools: bool,
    /// Whether the gateway added its own tools to the request.
    pub lent_tools: bool,
}

/// Raises the events of a reply: `llm_response`, then for each choice `response` and its calls.
pub async fn judge_reply(
    tenant: &Tenant,
    choices: Vec<Choice>,
    reply: Circumstances<'_>,
) -> Result<Vec<Release>, Failure> {
    let text = choices.first().map(|choice| choice.texts.concat()).unwrap_or_default();
    let summary = LlmResponse {
        model: reply.model.into(),
        text_preview: prefix(&text, TEXT_PREVIEW).into(),
        tool_calls_count: choices.iter().map(|choice| choice.calls.len()).sum(),
        usage: Some(reply.charged.tokens),
    };
    let occasion = Occasion { charged: Some(reply.charged), ..reply.occasion.clone() };
    let denial =
        tenant.rule(Event::from_agent(EventData::LlmResponse(summary)), &occasion).await.denial;

    let (mut releases, mut answer) = (Vec::new(), None);
    for choice in choices {
        let text = judge_text(tenant, &choice, denial.as_ref(), &reply).await?;
        if ends_turn(&choice) && answer.is_none() {
            let shown = text.clone().filter(|_| reply.text_is_held);
            let text = shown.unwrap_or_else(|| choice.texts.concat());
            answer = Some(tenant.session.vault().restore(&text).into_owned());
        }
        let mut calls = Vec::new();
        for call in choice.calls {
            calls.push(judge_call(tenant, call, denial.clone(), &reply).await?);
        }
        releases.push(Release { text, calls });
    }
    tenant.note_reply(answer, reply.offered_tools);
    Ok(releases)
}

fn ends_turn(choice: &Choice) -> bool {
    choice.calls.is_empty() && !choice.paused
}

/// Returns what is to stand in place of the text. Blocks are judged joined, as the reader sees them.
async fn judge_text(
    tenant: &Tenant,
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
            let ruling = tenant.judge(data, reply.occasion).await;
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
        tenant.memos.note_released(text).await?;
    }
    Ok(replacement)
}

/// Returns the call exactly as it was allowed, or its decoy.
async fn judge_call(
    tenant: &Tenant,
    mut call: Call,
    denial: Option<Objection>,
    reply: &Circumstances<'_>,
) -> Result<Call, Failure> {
    if call.id.is_empty() {
        call.id = format!("call_{}", random_hex::<12>());
    }
    if call.arguments.trim().is_empty() {
        call.arguments = "{}".into();
    }
    // An item of Responses can also come back by reference.
    let is_kept = reply.is_kept || call.form.is_some();
    if let Some(objection) = denial.or_else(|| tenant.stop()) {
        return decoy::issue(&tenant.memos, call, Outcome::Denied(objection), is_kept).await;
    }
    if reply.lent_tools && policy_tools::NAMES.contains(&call.name.as_str()) {
        let outcome = policy_tools::run(tenant, call.parse(), reply.occasion).await;
        return decoy::issue(&tenant.memos, call, outcome, is_kept).await;
    }
    let ruling = tenant.judge(EventData::ToolCall(call.parse()), reply.occasion).await;
    if let Some(objection) = ruling.denial {
        return decoy::issue(&tenant.memos, call, Outcome::Denied(objection), is_kept).await;
    }
    if is_kept {
        decoy::remember(&tenant.memos, &call, None).await?;
    }
    if let Some(permitted) = ruling.event.tool_call().filter(|_| ruling.directives.permit) {
        tenant.issue_permit(permitted);
    }
    if let Some(allowed) = ruling.event.tool_call().filter(|_| ruling.rewritten) {
        call.arguments = allowed.arguments_json();
    }
    Ok(call)
}
