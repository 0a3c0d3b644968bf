//! `/v1/sessions/{id}/chart`: a session's gauges over time.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::Pages;
use checkrein_model::Gauge;
use checkrein_store::{AuditRecord, TrailQuery};
use schemars::JsonSchema;
use serde::Serialize;

use crate::rest::{App, Id, Reader, Reply, Routes};

const PAGE: u32 = 1000;
const MAX_SERIES: usize = 12;
const MAX_POINTS: usize = 200;

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/sessions/{id}/chart",
        get_with(read, |op| {
            op.summary("Read a session's spend and its policies' gauges over time")
        }),
    )
}

/// A session's figures.
#[derive(Serialize, JsonSchema)]
struct Chart {
    series: Vec<Series>,
}

/// One figure.
#[derive(Serialize, JsonSchema)]
struct Series {
    name: String,
    /// Who reports it. Null for the session's own spend, which is given when nothing caps it.
    policy: Option<String>,
    /// Whether it is in dollars.
    is_usd: bool,
    /// The latest limit.
    limit: Option<f64>,
    /// Up to 200 moments in milliseconds since 1970, each with the value from then on.
    #[schemars(with = "Vec<[f64; 2]>")]
    points: Vec<(i64, f64)>,
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Path(Id { id }): Path<Id>,
) -> Reply<Chart> {
    let began = server.record_of(&caller, &id).await?.at.as_millisecond();
    let own = Series {
        name: "spend".into(),
        policy: None,
        is_usd: true,
        limit: None,
        points: vec![(began, 0.0)],
    };
    let mut chart = Chart { series: vec![own] };
    let query = TrailQuery {
        viewer: server.known_viewer(&caller),
        session: Some(id),
        charted: true,
        limit: PAGE,
        ..TrailQuery::default()
    };
    let mut pages = Pages::new(&*server.store, query);
    while let Some(entries) = pages.next().await? {
        entries.iter().for_each(|entry| chart.take(&entry.record));
    }
    Ok(Json(chart.finish()))
}

impl Chart {
    fn take(&mut self, record: &AuditRecord) {
        let at = record.at.as_millisecond();
        // A cap reads its account before a request, so each reply's cost comes on top of that.
        if let Some(cost) = record.number_at::<f64>(&["context", "charged", "cost_usd"]) {
            for Series { points, .. } in self.series.iter_mut().filter(|series| series.is_usd) {
                points.push((at, points.last().map_or(0.0, |(_, spent)| *spent) + cost));
            }
        }
        for (policy, gauge) in record
            .steps
            .iter()
            .flat_map(|step| step.gauges.iter().map(|gauge| (&step.policy, gauge)))
        {
            let Gauge { name, value, limit, is_usd } = gauge.clone();
            let is_full = self.series.len() == MAX_SERIES;
            match self
                .series
                .iter_mut()
                .find(|it| it.name == name && it.policy.as_ref() == Some(policy))
            {
                Some(series) => {
                    series.limit = limit;
                    series.points.push((at, value));
                }
                None if is_full => {}
                None => self.series.push(Series {
                    name,
                    policy: Some(policy.clone()),
                    is_usd,
                    limit,
                    points: vec![(at, value)],
                }),
            }
        }
    }

    fn finish(mut self) -> Self {
        if self.series[1..].iter().any(|series| series.is_usd) {
            self.series.remove(0);
        }
        for Series { points, .. } in &mut self.series {
            *points = points
                .chunks(points.len().div_ceil(MAX_POINTS))
                .filter_map(|run| run.last().copied())
                .collect();
        }
        self
    }
}
