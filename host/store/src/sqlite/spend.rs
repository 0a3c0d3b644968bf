//! The `spend` table. Sums are made here and saturate, so no reported usage can wrap one round.

use checkrein_model::{Money, Tokens, Usage};
use rusqlite::{Connection, Result, params};

type Columns = [i64; 8];

pub fn add(db: &Connection, account: &str, day: i64, usage: Usage) -> Result<()> {
    let Usage { tokens, cost, unpriced_tokens, saved, doubtful } = usage;
    let added = [
        tokens.input,
        tokens.output,
        tokens.cache_read,
        tokens.cache_write,
        cost.0,
        unpriced_tokens,
        saved.0,
        doubtful.0,
    ];
    let added = added.map(|count| count.try_into().unwrap_or(i64::MAX));
    let [a, b, c, d, e, f, g, h] = plus(sum(db, account, day, day)?, added);
    db.prepare_cached("INSERT OR REPLACE INTO spend VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![account, day, a, b, c, d, e, f, g, h])
        .map(drop)
}

pub fn since(db: &Connection, account: &str, day: i64) -> Result<Usage> {
    let [input, output, cache_read, cache_write, cost, unpriced_tokens, saved, doubtful] =
        sum(db, account, day, i64::MAX)?.map(i64::unsigned_abs);
    Ok(Usage {
        tokens: Tokens { input, output, cache_read, cache_write, ..Tokens::default() },
        cost: Money(cost),
        unpriced_tokens,
        saved: Money(saved),
        doubtful: Money(doubtful),
    })
}

fn sum(db: &Connection, account: &str, first_day: i64, last_day: i64) -> Result<Columns> {
    let sql = "SELECT input_tokens, output_tokens, cache_read, cache_write, cost_nano_usd, unpriced_tokens,
                      saved_nano_usd, doubtful_nano_usd
               FROM spend WHERE account = ? AND day BETWEEN ? AND ?";
    db.prepare_cached(sql)?
        .query_map(params![account, first_day, last_day], |row| {
            <(_, _, _, _, _, _, _, _)>::try_from(row).map(Columns::from)
        })?
        .try_fold([0; 8], |total, row| Ok(plus(total, row?)))
}

fn plus(a: Columns, b: Columns) -> Columns {
    std::array::from_fn(|column| a[column].saturating_add(b[column]))
}
