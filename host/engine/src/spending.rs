//! Reports of what sessions and users have spent.

use std::collections::HashMap;
use std::ops::Range;

use checkrein_model::{Money, SessionId, Usage};
use checkrein_store::{AccountKey, SpendLine, Store, StoreError, Viewer};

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

/// What was spent on one day and line.
pub struct Spending {
    /// The UTC day, counted from 1970.
    pub day: i64,
    /// By whom, and on what.
    pub line: SpendLine,
    /// What was used.
    pub usage: Usage,
}

/// All the spend of some days that a viewer, or an admin, sees.
pub async fn spending(
    store: &dyn Store,
    viewer: Option<&Viewer>,
    days: Range<i64>,
) -> Result<Vec<Spending>, StoreError> {
    let only = viewer.filter(|it| it.leads.is_empty()).map(|it| it.user.as_str());
    let read = async |prefix| {
        let rows = store.spend_by_day(prefix, days.clone()).await?.into_iter();
        Ok::<_, StoreError>(
            rows.filter_map(|row| Some(((row.day, row.account.spend_line()?), row.usage))),
        )
    };
    // The totals are read first, so that a request that is charged meanwhile is not counted as a remainder too.
    let [users, lines, covered] = AccountKey::report_prefixes(only);
    let mut remainders: HashMap<_, _> =
        read(users).await?.map(|((day, line), usage)| ((day, line.user), usage)).collect();
    let lines = read(lines).await?;
    let covered: HashMap<_, _> = read(covered).await?.collect();

    let mut all = Vec::new();
    for (place, mut usage) in lines {
        usage.covered = covered.get(&place).map_or(Money(0), |it| it.cost.min(usage.cost));
        let (day, line) = place;
        if let Some(Usage { cost, .. }) = remainders.get_mut(&(day, line.user.clone())) {
            cost.0 = cost.0.saturating_sub(usage.cost.0);
        }
        all.push(Spending { day, line, usage });
    }
    // The released format charged a dead process's holds to their user, and to no model.
    for ((day, user), Usage { cost, .. }) in remainders.into_iter().filter(|(_, it)| it.cost.0 > 0)
    {
        let line = SpendLine { user, ..SpendLine::default() };
        all.push(Spending { day, line, usage: Usage { cost, ..Usage::default() } });
    }
    all.retain(|it| {
        viewer.is_none_or(|viewer| viewer.sees(&it.line.user, it.line.team.as_deref()))
    });
    Ok(all)
}
