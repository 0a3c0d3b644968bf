//! The `spend` table. Sums saturate, so no reported usage can wrap one round.

use std::ops::Range;
use std::sync::LazyLock;

use checkrein_model::{Money, Tokens, Usage};

use super::cell::{Row, cells};
use super::db::Db;
use crate::{AccountKey, DaySpend, Result};

pub type Counts = [u64; 9];

const COLUMNS: [&str; 9] = [
    "input_tokens",
    "output_tokens",
    "cache_read",
    "cache_write",
    "cost_nano_usd",
    "unpriced_tokens",
    "saved_nano_usd",
    "doubtful_nano_usd",
    "assumed_nano_usd",
];

/// Adds the counts `?3` to `?11` to the account `?1` on the day `?2`.
pub static ADD: LazyLock<String> = LazyLock::new(|| {
    let most = i64::MAX;
    let sums = COLUMNS.map(|it| {
        format!("{it} = CASE WHEN spend.{it} > {most} - excluded.{it} THEN {most} ELSE spend.{it} + excluded.{it} END")
    });
    format!(
        "INSERT INTO spend VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
         ON CONFLICT (account, day) DO UPDATE SET {}",
        sums.join(", ")
    )
});

const SINCE: &str = "SELECT * FROM spend WHERE account = ?1 AND day >= ?2";

pub async fn add(db: &Db, account: &str, day: i64, usage: Usage) -> Result<()> {
    let [a, b, c, d, e, f, g, h, i] = counts_of(usage);
    db.run(&ADD, cells![account, day, a, b, c, d, e, f, g, h, i]).await
}

pub async fn since(db: &Db, account: &str, day: i64) -> Result<Usage> {
    Ok(usage(db.all(SINCE, cells![account, day], counts).await?.into_iter().fold([0; 9], plus)))
}

pub async fn by_day(db: &Db, prefix: &str, days: Range<i64>) -> Result<Vec<DaySpend>> {
    let sql = "SELECT * FROM spend WHERE account BETWEEN ?1 AND ?2 AND day >= ?3 AND day < ?4";
    db.all(sql, cells![prefix, format!("{prefix}{}", char::MAX), days.start, days.end], |row| {
        Ok(DaySpend {
            account: AccountKey(row.get("account")?),
            day: row.get("day")?,
            usage: usage(counts(row)?),
        })
    })
    .await
}

/// In the order of the table's columns.
pub fn counts_of(usage: Usage) -> Counts {
    let Usage { tokens, cost, unpriced_tokens, saved, doubtful, assumed, .. } = usage;
    let Tokens { input, output, cache_read, cache_write, .. } = tokens;
    plus(
        [
            input,
            output,
            cache_read,
            cache_write,
            cost.0,
            unpriced_tokens,
            saved.0,
            doubtful.0,
            assumed.0,
        ],
        [0; 9],
    )
}

/// Two usages together, as an account would hold them.
pub fn add_usage(one: Usage, other: Usage) -> Usage {
    usage(plus(counts_of(one), counts_of(other)))
}

fn counts(row: &dyn Row) -> Result<Counts> {
    let mut counts = [0; 9];
    counts
        .iter_mut()
        .zip(COLUMNS)
        .try_for_each(|(count, column)| row.get(column).map(|it| *count = it))?;
    Ok(counts)
}

pub fn usage(
    [input, output, cache_read, cache_write, cost, unpriced_tokens, saved, doubtful, assumed]: Counts,
) -> Usage {
    Usage {
        tokens: Tokens { input, output, cache_read, cache_write, ..Tokens::default() },
        cost: Money(cost),
        unpriced_tokens,
        saved: Money(saved),
        doubtful: Money(doubtful),
        assumed: Money(assumed),
        covered: Money(0),
    }
}

pub fn plus(a: Counts, b: Counts) -> Counts {
    std::array::from_fn(|column| a[column].saturating_add(b[column]).min(i64::MAX.unsigned_abs()))
}
