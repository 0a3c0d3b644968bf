//! `/v1/sessions/{id}/chart`: a session's gauges over time.

use std::mem::discriminant;
use std::sync::Arc;

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::Pages;
use checkrein_engine::{PolicyStatus, Session, session_usage};
use checkrein_model::{Account, Gauge, Money};
use checkrein_store::{AuditRecord, Page, SessionFilter, StepSource, StoreError, TrailQuery};
use schemars::JsonSchema;
use serde::Serialize;

use crate::rest::{App, Id, Reader, Reply, Routes};

const PAGE: u32 = 1000;
const MAX_GAUGES: usize = 12;
/// The spend of further descendants is all drawn at the end.
const MAX_SESSIONS: usize = 200;
const MAX_POINTS: usize = 200;

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/sessions/{id}/chart",
        get_with(read, |op| {
            op.summary("Read a session's spend and its policies' gauges over time")
        }),
    )
}

/// A session's figures. The first is its spend, with that of its descendants.
#[derive(Serialize, JsonSchema)]
struct Chart {
    series: Vec<Series>,
}

/// One figure.
#[derive(Default, Serialize, JsonSchema)]
struct Series {
    name: String,
    /// Who reports it. Null for the session's spend.
    policy: Option<String>,
    /// Whether it is in dollars.
    is_usd: bool,
    /// Under a cap, whose spend it is: `session`, `subtree`, `attached`, `tree`, `{user_since}` or `{team_since}`.
    #[schemars(with = "serde_json::Value")]
    account: Option<Account>,
    /// The latest limit that the policy reported.
    limit: Option<f64>,
    /// How that policy stands now. Null once the session has ended.
    standing: Option<PolicyStatus>,
    /// Whether it was in shadow mode when it last reported.
    in_shadow: bool,
    /// Up to 200 moments in milliseconds since 1970, each with the value from then on.
    #[schemars(with = "Vec<[f64; 2]>")]
    points: Vec<(i64, f64)>,
    #[serde(skip)]
    source: Option<Arc<StepSource>>,
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Path(Id { id }): Path<Id>,
) -> Reply<Chart> {
    let record = server.record_of(&caller, &id).await?;
    let (viewer, mut gauges) = (server.known_viewer(&caller), Gauges::default());
    let (mut sessions, mut charges) = (vec![id], vec![(record.at.as_millisecond(), 0.0)]);
    for index in 0..MAX_SESSIONS {
        let Some(id) = sessions.get(index).cloned() else { break };
        let children = SessionFilter { parent: Some(id.clone()), ..SessionFilter::default() };
        let children = server
            .store
            .sessions(children, Page { after: None, limit: MAX_SESSIONS as u32 })
            .await?;
        sessions.extend(children.iter().map(|child| child.id.to_string()));
        let query = TrailQuery {
            viewer: viewer.clone(),
            session: Some(id),
            charted: true,
            limit: PAGE,
            ..TrailQuery::default()
        };
        let mut pages = Pages::new(&*server.store, query);
        while let Some(entries) = pages.next().await? {
            charges.extend(entries.iter().filter_map(|entry| charge(&entry.record)));
            entries.iter().filter(|_| index == 0).for_each(|entry| gauges.take(&entry.record));
        }
    }
    let spend = spend(charges, session_usage(&*server.store, &record.id).await?.0.cost);
    if record.ended.is_none() {
        let open = server.gateway_session(&record.id).await?;
        gauges.bring_up_to_date(open.session(), spend.points.last().map_or(0, |it| it.0)).await?;
    }
    Ok(Json(Chart { series: [spend].into_iter().chain(gauges.0).map(Series::thinned).collect() }))
}

fn charge(record: &AuditRecord) -> Option<(i64, f64)> {
    Some((record.at.as_millisecond(), record.number_at(&["context", "charged", "cost_usd"])?))
}

/// It ends at `total`, since the trail lacks what was pruned, and what policies and broken requests cost.
fn spend(mut points: Vec<(i64, f64)>, total: Money) -> Series {
    points.sort_by_key(|(at, _)| *at);
    let mut sum = 0.0;
    for (_, cost) in &mut points {
        sum += *cost;
        *cost = sum;
    }
    points.last_mut().into_iter().for_each(|(_, last)| *last = total.usd());
    Series { name: "spend".into(), is_usd: true, points, ..Series::default() }
}

#[derive(Default)]
struct Gauges(Vec<Series>);

impl Gauges {
    fn take(&mut self, record: &AuditRecord) {
        // A cap reads its account before a request, so each reply's cost comes on top of that.
        if let Some((at, cost)) = charge(record) {
            for Series { points, .. } in self.0.iter_mut().filter(|series| series.is_usd) {
                points.push((at, points.last().map_or(0.0, |(_, spent)| *spent) + cost));
            }
        }
        for (step, gauge) in
            record.steps.iter().flat_map(|step| step.gauges.iter().map(move |it| (step, it)))
        {
            let Gauge { name, value, limit, is_usd, account } = gauge.clone();
            let is_own = |it: &Series| {
                let kinds = [it.account, account].map(|it| it.as_ref().map(discriminant));
                it.name == name
                    && kinds[0] == kinds[1]
                    && it.source.as_ref().is_some_and(|it| it.is_same_entry(step))
            };
            let at = self.0.iter().position(is_own).unwrap_or(self.0.len());
            if at == self.0.len() && at < MAX_GAUGES {
                self.0.push(Series::default());
            }
            let Some(series) = self.0.get_mut(at) else { continue };
            let mut points = std::mem::take(&mut series.points);
            points.push((record.at.as_millisecond(), value));
            let (policy, source) = (Some(step.policy.clone()), Some(Arc::clone(&step.source)));
            *series = Series {
                name,
                policy,
                is_usd,
                account,
                limit,
                standing: None,
                in_shadow: step.shadow,
                points,
                source,
            };
        }
    }

    /// Other sessions spend under the same caps, and policies change, with no record in this session.
    async fn bring_up_to_date(&mut self, session: &Session, latest: i64) -> Result<(), StoreError> {
        for Series { source, account, standing, points, .. } in &mut self.0 {
            let Some(source) = source else { continue };
            let (now, spent) = session.standing_of(source, *account).await?;
            let at = points.last().map_or(latest, |last| last.0.max(latest));
            *standing = Some(now);
            points.extend(spent.map(|spent| (at, spent.usd())));
        }
        Ok(())
    }
}

impl Series {
    fn thinned(self) -> Self {
        let runs = self.points.chunks(self.points.len().div_ceil(MAX_POINTS));
        Self { points: runs.filter_map(|run| run.last().copied()).collect(), ..self }
    }
}
