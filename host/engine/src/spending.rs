//! Reports of what sessions and users have spent.

use checkrein_model::{Money, SessionId, Timestamp, Usage};
use checkrein_store::{AccountKey, DaySpend, Store, StoreError};

use crate::event_context::day;

/// What a session and its descendants have used, and what is set aside for their requests.
pub async fn session_usage(
    store: &dyn Store,
    id: &SessionId,
) -> Result<(Usage, Money), StoreError> {
    // In this order, a request that settles meanwhile is counted twice rather than not at all.
    let held = store.held(AccountKey::subtree(id)).await?;
    let usage = store.spent(AccountKey::subtree(id), i64::MIN).await?;
    Ok((
        Usage {
            covered: store.spent(AccountKey::covered(id), i64::MIN).await?.cost.min(usage.cost),
            ..usage
        },
        held,
    ))
}

/// What one user spent on one day, in all or on one model.
pub struct Spending {
    /// Who.
    pub user: String,
    /// The start of the day, in UTC.
    pub day: Timestamp,
    /// The model, or none for the user's total.
    pub model: Option<String>,
    /// What was used.
    pub usage: Usage,
}

/// What one user, or everyone, has spent from a day on.
pub async fn spending(
    store: &dyn Store,
    only: Option<&str>,
    since: Timestamp,
) -> Result<Vec<Spending>, StoreError> {
    let mut rows = Vec::new();
    for prefix in AccountKey::user_prefixes(only) {
        rows.extend(store.spend_by_day(prefix, day(since)).await?);
    }
    let read = |row: DaySpend| {
        let (user, model) = row.account.user_and_model()?;
        Some(Spending {
            user,
            day: Timestamp::from_second(row.day * 86_400).ok()?,
            model,
            usage: row.usage,
        })
    };
    Ok(rows
        .into_iter()
        .filter_map(read)
        .filter(|it| only.is_none_or(|user| it.user == user))
        .collect())
}
