//! A batch as `commit_batch` takes it, and a load as one call of `session_rows`. Both are in the migrations.

use checkrein_model::{Money, Usage};
use serde_json::{Value, json};

use super::cell::escaped;
use super::group::Encoded;
use super::{Connection, Postgres};
use crate::sql::cell::{Row, cells};
use crate::sql::spend::{counts_of, usage};
use crate::sql::state::Loader;
use crate::{
    Batch, CapBalance, Committed, DataKey, LoadedState, Result, StateSelection, StoreError, Subject,
};

impl Postgres {
    pub async fn load(&self, selection: &StateSelection, key: &DataKey) -> Result<LoadedState> {
        let mut loader = Loader::new(selection);
        let wanted = wanted(selection, &loader).to_string();
        let connection = Connection::take(&self.short, &self.process).await?;
        let sql = "SELECT * FROM session_rows(?1::text::jsonb)";
        connection
            .each(sql, cells![wanted], &mut |row| loader.take(row, key).map(|()| true))
            .await?;
        connection.release();
        Ok(loader.finish())
    }

    /// `records` are the batch's, as the journal takes them.
    pub async fn commit(
        &self,
        batch: &Batch,
        records: Vec<u8>,
        key: &DataKey,
    ) -> Result<Committed> {
        let mut loader = Loader::new(&batch.selection);
        let mut described = describe(batch, key);
        (described["wanted"], described["process"]) =
            (wanted(&batch.selection, &loader), json!(self.process.id));
        let changes_money = batch.charge.is_some() || batch.hold.is_some();
        let encoded =
            Encoded { json: described.to_string(), records, locks: locks(batch), changes_money };
        let (mut is_stale, mut is_revoked, mut amounts) = (false, false, Vec::new());
        for row in &self.submit(encoded).await? {
            let row: &dyn Row = row;
            match row.get::<String>("kind")?.as_str() {
                "stale" => is_stale = true,
                "revoked" => is_revoked = true,
                "amount" => amounts.push(row.get::<u64>("number")?),
                _ => loader.take(row, key)?,
            }
        }
        if is_revoked {
            return Err(StoreError::Revoked);
        }
        if is_stale {
            let spend = amounts.as_chunks().0.iter().copied().map(usage).collect();
            return Ok(Committed::Stale(LoadedState { spend, ..loader.finish() }.into()));
        }
        let caps = batch.hold.iter().flat_map(|hold| &hold.caps).zip(amounts.as_chunks().0);
        let rooms = caps.map(|(cap, amounts): (_, &[u64; 3])| {
            let [spent, doubtful, held] = amounts.map(Money);
            CapBalance { limit: cap.limit, spent, doubtful, held }
        });
        Ok(if amounts.is_empty() {
            Committed::Whole
        } else {
            Committed::WithoutHold(rooms.collect())
        })
    }
}

fn storable(text: &str) -> String {
    String::from_utf8_lossy(&escaped(text.as_bytes())).into()
}

fn text(text: &str) -> Value {
    storable(text).into()
}

fn bytes(bytes: &[u8]) -> Value {
    format!("\\x{}", hex::encode(bytes)).into()
}

fn list<T>(items: impl IntoIterator<Item = T>, each: impl FnMut(T) -> Value) -> Value {
    items.into_iter().map(each).collect()
}

fn wanted(selection: &StateSelection, loader: &Loader) -> Value {
    json!({
        "subjects": list(&loader.subjects, |(name, _)| text(name)),
        "holders": list(&loader.holders, |(name, _)| text(name)),
        "session": selection.session(),
        "tree": selection.root(),
        "since": selection.since,
    })
}

/// What must not change until the batch is in. Rules and tokens need no lock: a batch that has read
/// the old ones simply came before the change.
fn locks(batch: &Batch) -> Vec<(String, bool)> {
    let state = batch.checks.iter().filter(|check| matches!(check.subject, Subject::State(_)));
    let caps = batch.hold.iter().flat_map(|hold| &hold.caps);
    let state = state.map(|check| (check.subject.name(), check.raises));
    let all = state.chain(caps.map(|cap| (format!("spend:{}", &*cap.account), true)));
    all.map(|(name, is_exclusive)| (storable(&name), is_exclusive)).collect()
}

fn describe(batch: &Batch, key: &DataKey) -> Value {
    let amount = |money: Money| money.0.min(i64::MAX.unsigned_abs());
    let mut described = json!({
        "token": batch.token,
        "revision": batch.next_revision(),
        "checks": list(&batch.checks, |it| {
            json!({"subject": text(&it.subject.name()), "seen": it.seen, "raises": it.raises})
        }),
        "spend": list(&batch.spend, |it| {
            json!({"account": text(&it.account), "since_day": it.since_day, "counts": counts_of(it.usage)})
        }),
        "writes": list(&batch.writes, |(at, value)| {
            let mut write = json!({"holder": text(&at.holder.name()), "owner": text(&at.owner), "key": text(&at.key)});
            if let Some(value) = value {
                write["value"] = if value.sealed { bytes(&key.seal(&value.bytes)) } else { bytes(&value.bytes) };
                (write["sealed"], write["version"]) = (i64::from(value.sealed).into(), value.version.as_deref().map(text).into());
            }
            write
        }),
        "memos": list(&batch.memos, |(name, value)| json!({"key": name.hex(), "value": text(value)})),
        "originals": list(&batch.originals, |(tag, it)| {
            json!({"tag": tag, "kind": it.kind, "sealed": bytes(&key.seal(it.original.expose().as_bytes()))})
        }),
    });
    if let Some(charge) = &batch.charge {
        let counts = (charge.usage != Usage::default()).then(|| counts_of(charge.usage));
        let accounts = list(&charge.accounts, |it| text(it));
        described["charge"] =
            json!({"accounts": accounts, "day": charge.day, "counts": counts, "hold": charge.hold});
    }
    if let Some(hold) = &batch.hold {
        let caps = list(
            &hold.caps,
            |it| json!({"account": text(&it.account), "since_day": it.since_day, "most": it.limit.0}),
        );
        let accounts = list(&hold.accounts, |it| text(it));
        described["hold"] = json!({"id": hold.id, "accounts": accounts, "day": hold.day, "amount": amount(hold.amount), "caps": caps});
    }
    described
}
