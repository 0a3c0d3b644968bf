//! `/v1/overview`.

use std::collections::BTreeMap;
use std::time::Duration;

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_engine::{Spending, spending};
use checkrein_model::{Money, Timestamp, Usage};
use checkrein_store::{AuditEntry, TrailQuery, add_usage};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rest::{App, Query, Reader, Reply, Routes, check_count};

const MAX_DAYS: u32 = 366;
/// How many of the latest records the latencies come from.
const SAMPLE: u32 = 2000;

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/overview",
        get_with(read, |op| {
            op.summary(
                "Sum up spend, denials and latency: of all the sessions that the caller may read",
            )
        }),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Span {
    /// How many UTC days, today included. The default is 30.
    #[schemars(range(min = 1, max = MAX_DAYS))]
    days: Option<u32>,
}

/// The figures of some days. Each list but `days` has the largest first.
#[derive(Serialize, JsonSchema)]
struct Overview {
    /// Every day of the span, in order.
    days: Vec<Spend>,
    users: Vec<Spend>,
    models: Vec<Spend>,
    denials: Vec<Denials>,
    /// From the latest 2,000 records.
    latency: Vec<Latency>,
}

#[derive(Serialize, JsonSchema)]
struct Spend {
    name: String,
    cost_usd: f64,
    /// The part of that at assumed prices.
    assumed_usd: f64,
    /// Tokens that have no price, and so are missing from the cost.
    unpriced_tokens: u64,
    /// How much more the models that agents asked for would have cost.
    saved_usd: f64,
    tokens: u64,
}

#[derive(Serialize, JsonSchema)]
struct Denials {
    /// Null for the host's own.
    policy: Option<String>,
    count: u64,
}

#[derive(Serialize, JsonSchema)]
struct Latency {
    policy: String,
    count: usize,
    p50_micros: u64,
    p99_micros: u64,
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Query(span): Query<Span>,
) -> Reply<Overview> {
    let (days, viewer) = (span.days.unwrap_or(30), server.viewer(&caller).await?);
    check_count("days", days, MAX_DAYS)?;
    let now = Timestamp::now();
    let today = now
        - Duration::new(now.as_second().rem_euclid(86_400) as u64, now.subsec_nanosecond() as u32);
    let day = |back: u32| today - Duration::from_hours(24) * back;
    let (since, date) = (day(days - 1), |day: Timestamp| day.strftime("%F").to_string());

    let spent =
        spending(&*server.store, viewer.as_ref(), checkrein_engine::day(since)..i64::MAX).await?;
    let denials = server.store.denials(viewer.clone(), since).await?;
    let latest = TrailQuery { viewer, newest_first: true, limit: SAMPLE, ..TrailQuery::default() };
    let mut latest = server.store.trail(latest).await?.entries;
    latest.retain(|entry| entry.record.at >= since);
    Ok(Json(Overview {
        days: (0..days)
            .rev()
            .map(day)
            .map(|day| {
                sum(date(day), spent.iter().filter(|it| it.day == checkrein_engine::day(day)))
            })
            .collect(),
        users: by_name(spent.iter().map(|it| (&it.line.user, it))),
        models: by_name(spent.iter().filter_map(|it| Some((it.line.model.as_ref()?, it)))),
        denials: denials.into_iter().map(|(policy, count)| Denials { policy, count }).collect(),
        latency: latencies(&latest),
    }))
}

fn sum<'a>(name: String, parts: impl IntoIterator<Item = &'a Spending>) -> Spend {
    let Usage { tokens, cost, assumed, saved, unpriced_tokens, .. } =
        parts.into_iter().map(|part| part.usage).fold(Usage::default(), add_usage);
    let [cost_usd, assumed_usd, saved_usd] = [cost, assumed, saved].map(Money::usd);
    Spend { name, cost_usd, assumed_usd, unpriced_tokens, saved_usd, tokens: tokens.total() }
}

fn by_name<'a>(parts: impl Iterator<Item = (&'a String, &'a Spending)>) -> Vec<Spend> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    parts.for_each(|(name, part)| groups.entry(name).or_default().push(part));
    let mut sums: Vec<_> =
        groups.into_iter().map(|(name, parts)| sum(name.clone(), parts)).collect();
    sums.sort_by(|one, other| other.cost_usd.total_cmp(&one.cost_usd));
    sums
}

fn latencies(entries: &[AuditEntry]) -> Vec<Latency> {
    let mut times = BTreeMap::<_, Vec<_>>::new();
    entries
        .iter()
        .flat_map(|entry| &entry.record.steps)
        .for_each(|step| times.entry(&step.policy).or_default().push(step.micros));
    let spread = |(policy, mut times): (&String, Vec<u64>)| {
        times.sort_unstable();
        let [p50_micros, p99_micros] =
            [50, 99].map(|percent| times[(times.len() - 1) * percent / 100]);
        Latency { policy: policy.clone(), count: times.len(), p50_micros, p99_micros }
    };
    let mut all: Vec<_> = times.into_iter().map(spread).collect();
    all.sort_by_key(|it| std::cmp::Reverse(it.p50_micros));
    all
}
