//! `GET /v1/sessions`: finding sessions.

use axum::Json;
use axum::extract::State;
use checkrein_api::{Session, moment};
use checkrein_engine::session_labels;
use checkrein_model::{Decision, folded};
use checkrein_store::{Page, SessionFilter, SessionRecord};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Server;
use crate::accounts::Caller;
use crate::rest::{ApiError, App, List, MemberOrAuditor, Paged, Reply};

/// Titles are encrypted, so a search reads them one by one. It looks at this many sessions for one page.
const MAX_SEARCHED: u32 = 5000;

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    /// Words that must each be in its id, name, title, user, team, agent or workspace, in any letter case.
    /// A page of a search can be short, and still have more.
    #[schemars(length(max = 200))]
    search: Option<String>,
    /// Only this user's.
    user: Option<String>,
    /// Only those that were opened for this team.
    team: Option<String>,
    /// Only this agent's.
    agent: Option<String>,
    /// Only this session's children.
    parent: Option<String>,
    /// Only those that began from this RFC 3339 time on, or from the start of this day in UTC.
    since: Option<String>,
    /// Only those that began before this time or day.
    until: Option<String>,
    state: Option<SessionState>,
    /// Only those that have had such a decision.
    decision: Option<DecisionFilter>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SessionState {
    Open,
    Ended,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum DecisionFilter {
    Ask,
    Deny,
}

impl Filter {
    async fn for_store(self, server: &Server, caller: &Caller) -> Result<SessionFilter, ApiError> {
        let user = match &self.user {
            Some(user) => Some(server.spelling(caller, user).await?),
            None => None,
        };
        Ok(SessionFilter {
            viewer: server.viewer(caller).await?,
            user,
            team: self.team.map(|name| server.rules.team(&name).map_or(name, |team| team.name)),
            agent: self.agent,
            parent: self.parent,
            since: moment("since", self.since)?,
            until: moment("until", self.until)?,
            has_ended: self.state.map(|state| state == SessionState::Ended),
            objection: self.decision.map(|it| match it {
                DecisionFilter::Ask => Decision::Ask,
                DecisionFilter::Deny => Decision::Deny,
            }),
        })
    }
}

pub async fn list(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Paged(filter, paging): Paged<Filter>,
) -> Reply<List<Session>> {
    let (page, search) =
        (paging.exact_page()?, folded(filter.search.as_deref().unwrap_or_default()));
    let words = Vec::from_iter(search.split_whitespace());
    let (wanted, limit) =
        (page.limit as usize, if words.is_empty() { page.limit } else { MAX_SEARCHED });
    let filter = filter.for_store(&server, &caller).await?;
    let records = server.store.sessions(filter, Page { limit: limit + 1, ..page }).await?;

    let (mut sessions, mut next, mut last) = (Vec::new(), None, None);
    for (record, seen) in records.into_iter().zip(0..) {
        if seen == limit || sessions.len() == wanted {
            next = last;
            break;
        }
        last = Some(record.id.to_string());
        if words.is_empty() || has_words(&server, &record, &words).await {
            sessions.push(Session::load(&*server.store, record).await?);
        }
    }
    let denials =
        server.store.denials_in(sessions.iter().map(|it| it.id.clone()).collect()).await?;
    sessions.iter_mut().zip(denials).for_each(|(session, count)| session.denials = Some(count));
    Ok(Json(List::new(sessions, next)))
}

async fn has_words(server: &Server, record: &SessionRecord, words: &[&str]) -> bool {
    let SessionRecord { id, user, alias, team, agent, workspace, .. } = record;
    let title = session_labels(&*server.store, id).await.ok().and_then(|mut it| it.remove("title"));
    let parts = [alias, &title, team, agent, workspace].into_iter().flatten().map(String::as_str);
    let text = folded(&Vec::from_iter(parts.chain([id.as_str(), user])).join(" "));
    words.iter().all(|word| text.contains(word))
}
