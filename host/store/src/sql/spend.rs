//! The `spend` table. Sums are made here and saturate, so no reported usage can wrap one round.

use checkrein_model::{Money, Tokens, Usage};

use super::cell::{Row, cells};
use super::db::Db;
use crate::{DaySpend, Result};

type Counts = [u64; 9];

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

pub fn add(db: &dyn Db, account: &str, day: i64, usage: Usage) -> Result<()> {
    let Usage { tokens, cost, unpriced_tokens, saved, doubtful, assumed } = usage;
    let added = [
        tokens.input,
        tokens.output,
        tokens.cache_read,
        tokens.cache_write,
        cost.0,
        unpriced_tokens,
        saved.0,
        doubtful.0,
        assumed.0,
    ];
    let [a, b, c, d, e, f, g, h, i] = plus(sum(db, account, day, day)?, added);
    let sql = "INSERT INTO spend VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT (account, day)
               DO UPDATE SET input_tokens = ?3, output_tokens = ?4, cache_read = ?5, cache_write = ?6,
                   cost_nano_usd = ?7, unpriced_tokens = ?8, saved_nano_usd = ?9, doubtful_nano_usd = ?10,
                   assumed_nano_usd = ?11";
    db.run(sql, cells![account, day, a, b, c, d, e, f, g, h, i])
}

pub fn since(db: &dyn Db, account: &str, day: i64) -> Result<Usage> {
    sum(db, account, day, i64::MAX).map(usage)
}

pub fn by_day(db: &dyn Db, prefix: &str, since_day: i64) -> Result<Vec<DaySpend>> {
    let sql = "SELECT * FROM spend WHERE account BETWEEN ?1 AND ?2 AND day >= ?3";
    db.all(sql, cells![prefix, format!("{prefix}{}", char::MAX), since_day], |row| {
        Ok(DaySpend {
            account: row.get("account")?,
            day: row.get("day")?,
            usage: usage(counts(row)?),
        })
    })
}

fn sum(db: &dyn Db, account: &str, first_day: i64, last_day: i64) -> Result<Counts> {
    let sql = "SELECT * FROM spend WHERE account = ?1 AND day BETWEEN ?2 AND ?3";
    Ok(db.all(sql, cells![account, first_day, last_day], counts)?.into_iter().fold([0; 9], plus))
}

fn counts(row: &dyn Row) -> Result<Counts> {
    let mut counts = [0; 9];
    counts
        .iter_mut()
        .zip(COLUMNS)
        .try_for_each(|(count, column)| row.get(column).map(|it| *count = it))?;
    Ok(counts)
}

fn usage(
    [input, output, cache_read, cache_write, cost, unpriced_tokens, saved, doubtful, assumed]: Counts,
) -> Usage {
    Usage {
        tokens: Tokens { input, output, cache_read, cache_write, ..Tokens::default() },
        cost: Money(cost),
        unpriced_tokens,
        saved: Money(saved),
        doubtful: Money(doubtful),
        assumed: Money(assumed),
    }
}

fn plus(a: Counts, b: Counts) -> Counts {
    std::array::from_fn(|column| a[column].saturating_add(b[column]).min(i64::MAX.unsigned_abs()))
}
