//! `/v1/events`: decisions and approvals as they happen.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use aide::axum::routing::get_with;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use checkrein_api::{Approval, EVENTS, Record};
use checkrein_model::Claim;
use checkrein_store::{ApprovalFilter, ApprovalPage, ApprovalRecord, AuditRecord, Page};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, Interval, interval_at};

use super::openapi::text_reply;
use crate::Server;
use crate::accounts::Caller;
use crate::approvals::{Rights, shown_to};
use crate::rest::{ApiError, App, MemberOrAuditor, Query, Routes};

/// How often a stream gets a comment, and its token is checked again.
const HEARTBEAT: Duration = Duration::from_secs(15);
const MAX_REPLAYED: u32 = 1000;

pub fn routes() -> Routes {
    let summary = "Follow decisions and approvals as server-sent events, beginning with the pending approvals";
    Routes::new().api_route(
        EVENTS,
        get_with(follow, |op| text_reply(op.summary(summary), "text/event-stream")),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    /// Only this session's.
    session: Option<String>,
    /// Only events of this name.
    only: Option<Kind>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Decision,
    Approval,
}

struct Listener {
    server: Arc<Server>,
    caller: Caller,
    headers: HeaderMap,
    filter: Filter,
    decisions: Receiver<Arc<AuditRecord>>,
    approvals: Receiver<Arc<ApprovalRecord>>,
    heartbeat: Interval,
    _claim: Claim,
}

async fn follow(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    headers: HeaderMap,
    Query(filter): Query<Filter>,
) -> Result<Response, ApiError> {
    if let Some(session) = &filter.session {
        server.record_of(&caller, session).await.map_err(|error| error.at("session"))?;
    }
    let _claim = server.open_stream(&caller)?;
    let (last, had_listeners) =
        (server.store.last_record().await?, server.notices.decisions.has_listeners());
    // Listening begins first, so that a question asked meanwhile comes twice rather than never.
    let (decisions, approvals) =
        (server.notices.decisions.listen(), server.notices.approvals.listen());
    {
        let mut announced = server.notices.announced.lock();
        announced.last_record = announced.last_record.filter(|_| had_listeners).or(Some(last));
    }
    let session = filter.session.as_deref().map(Into::into);
    let viewer = server.viewer(&caller).await?;
    let pending = ApprovalFilter {
        viewer: viewer.clone(),
        session,
        pending: Some(true),
        oldest_first: false,
    };
    let mut page = ApprovalPage::default();
    if filter.only != Some(Kind::Decision) {
        page = server.store.approvals(pending, Page { after: None, limit: MAX_REPLAYED }).await?;
    }
    // The first listener has now been told of all that it may see.
    page.records
        .iter()
        .filter(|_| !had_listeners)
        .for_each(|it| server.notices.note_question(&it.id));
    let shown = |record| event("approval", shown_to(&caller, viewer.as_ref(), record));
    let replayed: Vec<_> = page.records.iter().rev().map(shown).collect();
    let replayed = page.has_more.then(lagged).into_iter().chain(replayed);

    let heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    let listener =
        Listener { server, caller, headers, filter, decisions, approvals, heartbeat, _claim };
    let live =
        stream::unfold(listener, async |mut listener| Some((listener.next().await?, listener)));
    let events = stream::iter([Event::default().comment("listening")].into_iter().chain(replayed))
        .chain(live);
    Ok(Sse::new(events.map(Ok::<_, Infallible>)).into_response())
}

impl Listener {
    /// None once the token is revoked, or the server stops.
    async fn next(&mut self) -> Option<Event> {
        let only = self.filter.only;
        loop {
            tokio::select! {
                biased;
                () = self.server.stopping() => return None,
                _ = self.heartbeat.tick() => {
                    self.server.caller(&self.headers).await.ok()?;
                    return Some(Event::default().comment("listening"));
                }
                // Decisions are polled before approvals, so that a listener gets an ASK before its
                // question.
                record = self.decisions.recv(), if only != Some(Kind::Approval) => match record {
                    Ok(record) if !self.wants(&record) => {}
                    Ok(record) => return Some(event("decision", Record::from(self.caller.view_of(AuditRecord::clone(&record))))),
                    Err(_) => return Some(lagged()),
                },
                record = self.approvals.recv(), if only != Some(Kind::Decision) => match record {
                    Ok(record) => if let Some(approval) = self.wanted(&record) {
                        return Some(event("approval", approval));
                    },
                    Err(_) => return Some(lagged()),
                },
            }
        }
    }

    fn is_in_filter(&self, session: &str) -> bool {
        self.filter.session.as_ref().is_none_or(|wanted| wanted == session)
    }

    fn wants(&self, AuditRecord { session, user, team, .. }: &AuditRecord) -> bool {
        let may_manage =
            || self.server.known_viewer(&self.caller).is_none_or(|it| it.manages(team.as_deref()));
        let is_seen =
            *user == self.caller.user || self.caller.reads_all() || team.is_some() && may_manage();
        self.is_in_filter(session) && is_seen
    }

    fn wanted(&self, record: &ApprovalRecord) -> Option<Approval> {
        let viewer = self
            .is_in_filter(record.session.as_str())
            .then(|| self.server.known_viewer(&self.caller))?;
        Rights::of(&self.caller, viewer.as_ref(), record)
            .reads
            .then(|| shown_to(&self.caller, viewer.as_ref(), record))
    }
}

fn event(name: &str, data: impl Serialize) -> Event {
    Event::default().event(name).data(serde_json::to_string(&data).unwrap_or_default())
}

fn lagged() -> Event {
    event(
        "lagged",
        json!({"message": "some events were missed. Read /v1/approvals and /v1/audit to catch up."}),
    )
}
