//! `server.budget_alerts`: saying when a user or a team has spent a share of a cap.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use checkrein_engine::{PeriodCap, Spender};
use checkrein_model::{Digest, Money, Timestamp};
use checkrein_store::{AuditRecord, StoreError};
use parking_lot::Mutex;
use serde_json::json;

use crate::accounts::SYSTEM;
use crate::{Server, webhook};

const INTERVAL: Duration = Duration::from_secs(1);
const MAX_REMEMBERED: usize = 100_000;

/// The caps under which something has lately been charged.
#[derive(Default)]
pub struct ChargedCaps(Mutex<HashSet<PeriodCap>>);

impl ChargedCaps {
    pub fn note(&self, cap: &PeriodCap) {
        let mut caps = self.0.lock();
        if !caps.contains(cap) {
            caps.insert(cap.clone());
        }
    }
}

pub async fn watch(server: Arc<Server>, charged: Arc<ChargedCaps>) {
    let mut raised = HashSet::new();
    loop {
        let caps = std::mem::take(&mut *charged.0.lock());
        // A cap is noted just before its charge is committed.
        tokio::time::sleep(INTERVAL).await;
        for cap in caps {
            if check(&server, &cap, &mut raised).await.is_err() {
                charged.note(&cap);
            }
        }
        if raised.len() > MAX_REMEMBERED {
            raised.clear();
        }
    }
}

/// Raises the alert for the highest share that is spent. `raised` has those that the store is known to have.
async fn check(
    server: &Server,
    cap: &PeriodCap,
    raised: &mut HashSet<String>,
) -> Result<(), StoreError> {
    let PeriodCap { policy, spender, since_day, limit } = cap;
    let (settings, account, limit) = (server.settings(), spender.account(), Money(*limit));
    if settings.budget_alerts.is_empty() {
        return Ok(());
    }
    let spent = server.store.spent(account.clone(), *since_day).await?.cost;
    let reached = settings
        .budget_alerts
        .iter()
        .filter(|share| spent >= Money::from_usd(limit.usd() * **share));
    let Some(share) = reached.copied().reduce(f64::max) else { return Ok(()) };
    let id = Digest::of(json!([&*account, since_day, limit.0, share]).to_string()).hex()[..32]
        .to_owned();
    if raised.contains(&id) {
        return Ok(());
    }

    let (user, team, who) = match spender {
        Spender::User(name) => (Some(name), None, name.clone()),
        Spender::Team(name) => (None, Some(name), format!("The team {name}")),
    };
    let since = Timestamp::from_second(since_day.saturating_mul(86_400))
        .unwrap_or_default()
        .strftime("%F")
        .to_string();
    let percent = (share * 1000.0).round() / 10.0;
    let text = format!(
        "{who} has spent {spent} since {since}, which is {percent}% or more of the budget of {limit}."
    );
    let data = json!({
        "user": user, "team": team, "policy": policy, "since": since, "share": share,
        "spent_usd": spent.usd(), "limit_usd": limit.usd(), "text": text,
    });
    let change = AuditRecord {
        team: team.cloned(),
        reason: Some(text),
        ..AuditRecord::change(SYSTEM, None, "budget.alert", data.clone())
    };
    let delivery = settings
        .webhook
        .is_some()
        .then(|| webhook::of_alert(&id, server.store.clock().now(), data));
    if server.store.raise_alert(id.clone(), change, delivery).await? {
        tracing::warn!(user, team, policy, share, "a budget is running out");
    }
    raised.insert(id);
    Ok(())
}
