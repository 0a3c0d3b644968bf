//! `/v1/approvals`.

use std::time::Duration;

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{APPROVALS, Approval, Choice, ChoiceAction, ChoiceScope};
use checkrein_model as model;
use checkrein_model::{Answer, Event, Timestamp, in_full};
use checkrein_store::{ApprovalAnswer, ApprovalFilter, ApprovalRecord, ApprovalStatus, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Server;
use crate::accounts::Caller;
use crate::approvals::{Rights, answered, shown_to};
use crate::rest::{
    ApiError, App, Body, Id, List, Member, MemberOrAuditor, Paged, Query, Reply, Routes,
};

const MAX_WAIT_SECONDS: f64 = 3600.0;
/// How long an answer waits for the chain to run again, so that it can carry the final decision.
const DECISION_WAIT: Duration = Duration::from_secs(30);

pub fn routes() -> Routes {
    Routes::new()
        .api_route(APPROVALS, get_with(list, |op| op.summary("List approvals")))
        .api_route(
            "/v1/approvals/{id}/text",
            get_with(text, |op| {
                op.summary("Read all that would be approved, as a command or a diff")
            }),
        )
        .api_route(
            "/v1/approvals/{id}",
            get_with(read, |op| op.summary("Read an approval, or wait for its decision"))
                .post_with(answer, |op| op.summary("Accept or decline")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    /// The default is `pending`.
    status: Option<Status>,
    /// Only this session's.
    session: Option<String>,
    /// The default is `desc`, for newest first. Resolved ones go by the time of their answer.
    order: Option<Order>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Order {
    Asc,
    Desc,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Status {
    Pending,
    Resolved,
    All,
}

#[derive(Deserialize, JsonSchema)]
struct Wait {
    /// How many seconds to wait for a decision.
    #[schemars(range(min = 0, max = MAX_WAIT_SECONDS))]
    wait: Option<f64>,
}

async fn list(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Paged(filter, paging): Paged<Filter>,
) -> Reply<List<Approval>> {
    let status = filter.status.unwrap_or(Status::Pending);
    let viewer = server.viewer(&caller).await?;
    let filter = ApprovalFilter {
        viewer: viewer.clone(),
        session: filter.session.as_deref().map(Into::into),
        pending: (status != Status::All).then_some(status == Status::Pending),
        oldest_first: filter.order == Some(Order::Asc),
    };
    let page = server.store.approvals(filter, paging.exact_page()?).await?;
    let next = page.records.last().filter(|_| page.has_more).map(|last| last.id.clone());
    Ok(Json(List::new(
        page.records.iter().map(|it| shown_to(&caller, viewer.as_ref(), it)).collect(),
        next,
    )))
}

async fn read(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Path(Id { id }): Path<Id>,
    Query(Wait { wait }): Query<Wait>,
) -> Reply<Approval> {
    let wait = wait.unwrap_or(0.0);
    if !(0.0..=MAX_WAIT_SECONDS).contains(&wait) {
        return Err(ApiError::invalid("wait", format!("use 0 to {MAX_WAIT_SECONDS} seconds.")));
    }
    find(&server, &caller, &id).await?;
    decided(&server, &caller, &id, Duration::from_secs_f64(wait)).await
}

/// An action, for a person to read.
#[derive(Serialize, JsonSchema)]
struct Text {
    summary: String,
    /// Nothing is cut. A command's lines begin with `$ `, and a diff's with `+`, `-` or a space.
    lines: Vec<String>,
}

async fn text(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Path(Id { id }): Path<Id>,
) -> Reply<Text> {
    let event = Event::from_json(&find(&server, &caller, &id).await?.0.shown.event)
        .map_err(ApiError::internal)?;
    let text = move || Text {
        summary: event.summary(),
        lines: in_full(&event, event.usual_action().as_ref()),
    };
    tokio::task::spawn_blocking(text).await.map(Json).map_err(ApiError::internal)
}

async fn answer(
    State(server): App,
    Member(caller): Member,
    Path(Id { id }): Path<Id>,
    Body(Choice { action, scope, message }): Body<Choice>,
) -> Reply<Approval> {
    let (record, rights) = find(&server, &caller, &id).await?;
    let (accepts, lasting) = (action == ChoiceAction::Accept, scope == ChoiceScope::Session);
    if accepts && caller.role == Role::Agent {
        return Err(ApiError::forbidden("an agent key can only decline. Accept with a user key.")
            .at("action"));
    }
    if accepts && !rights.accepts || !rights.declines {
        let approvers = record.shown.answer_rule.in_words().unwrap_or("its user".into());
        return Err(ApiError::forbidden(format!(
            "this must be accepted by {approvers}. Ask one of them."
        ))
        .at("action"));
    }
    let always = scope == ChoiceScope::Always;
    if (lasting || always) && !accepts {
        return Err(ApiError::invalid("scope", "only an acceptance can last. Leave it out."));
    }
    if lasting && !record.shown.can_last {
        let message =
            "a policy that asks has `allow_for_session: false`. Accept this action alone.";
        return Err(ApiError::forbidden(message).at("scope"));
    }
    if always && !record.shown.allows_always {
        let message = "this cannot be approved for good: a policy that asks forbids that, or it is no action in a workspace. Accept it alone.";
        return Err(ApiError::forbidden(message).at("scope"));
    }
    let message = match message {
        // The model would read an agent's words as a person's.
        Some(_) if caller.role == Role::Agent => {
            return Err(ApiError::invalid(
                "message",
                "only a person's answer takes one. Leave it out.",
            ));
        }
        Some(text) if text.chars().count() > Answer::MAX_MESSAGE_CHARS => {
            return Err(ApiError::invalid(
                "message",
                format!("use at most {} characters.", Answer::MAX_MESSAGE_CHARS),
            ));
        }
        Some(text) => concealed(&server, &record, &text).await,
        None => None,
    };
    let (now, status) = (
        Timestamp::now(),
        if accepts { ApprovalStatus::Accepted } else { ApprovalStatus::Declined },
    );
    let answer = ApprovalAnswer {
        status,
        by_agent: caller.role == Role::Agent,
        by: Some(caller.user.clone()),
        lasting,
        always,
        message,
        at: now,
    };
    let change = answered(&record, &answer);
    if record.expires <= now || !server.approval_queue.answer(&id, answer, Some(change)).await? {
        return Err(ApiError::conflict(
            "this approval is no longer pending. Read it to see what came of it.",
        ));
    }
    server.conclude(&id).await?;
    decided(&server, &caller, &id, DECISION_WAIT).await
}

/// A person's message as it may be stored. None if it is blank, or cannot be masked.
async fn concealed(server: &Server, record: &ApprovalRecord, text: &str) -> Option<String> {
    let gateway_session = server.gateway_session(&record.session).await.ok()?;
    gateway_session.session().screen(text).await.ok()?;
    Some(gateway_session.conceal(text.trim())).filter(|text| !text.is_empty())
}

async fn find(
    server: &Server,
    caller: &Caller,
    id: &str,
) -> Result<(ApprovalRecord, Rights), ApiError> {
    let (record, viewer) = (server.store.approval(id.into()).await?, server.viewer(caller).await?);
    record
        .map(|record| {
            let rights = Rights::of(caller, viewer.as_ref(), &record);
            (record, rights)
        })
        .filter(|(_, rights)| rights.reads)
        .ok_or_else(|| ApiError::not_found("approval"))
}

/// The approval once it has its decision, or as it stands after `max_wait`. A call that may now run
/// is given with its originals, as `evaluate` gives it, but only to one who could run it.
async fn decided(
    server: &Server,
    caller: &Caller,
    id: &str,
    max_wait: Duration,
) -> Reply<Approval> {
    let record = tokio::select! {
        record = server.approval_queue.watch(id, Some(max_wait), |record| record.outcome.is_some()) => record?,
        () = server.stopping() => server.store.approval(id.into()).await?,
    };
    let record = record.ok_or_else(|| ApiError::not_found("approval"))?;
    let mut approval = shown_to(caller, server.known_viewer(caller).as_ref(), &record);
    if caller.acts_for(&record.user)
        && let Some(data) = approval.outcome.as_mut().and_then(|outcome| outcome.data.as_mut())
        && let Some(mut arguments) =
            data.node().field("arguments").and_then(|it| model::Json::parse(it.raw()).ok())
        && let Ok(gateway_session) = server.gateway_session(&approval.session.as_str().into()).await
    {
        gateway_session.session().vault().restore_json(&mut arguments);
        *data = data.with(&[("arguments", Some(arguments))]);
    }
    Ok(Json(approval))
}
