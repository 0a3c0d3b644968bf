//! Batches that wait at the same time share one statement, and so one round trip and one sync.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::{Semaphore, oneshot};
use tokio_postgres::Row;
use tokio_postgres::error::Severity;

use super::{Connection, Postgres};
use crate::{Result, StoreError};

/// While this many statements are under way, batches gather for the next.
const MAX_UNDER_WAY: usize = 4;
const MAX_IN_GROUP: usize = 32;
/// A larger batch would hold up those that it shared a statement with.
const MAX_SHARING_BYTES: usize = 64 << 10;

/// A batch as `commit_batches` takes it.
pub struct Encoded {
    pub json: String,
    pub records: Vec<u8>,
    /// The name of each lock, and whether it is exclusive.
    pub locks: Vec<(String, bool)>,
    /// Whether it has a charge or a hold. Such a batch is sent alone, since it locks the rows of
    /// accounts in an order that holds only within one batch.
    pub changes_money: bool,
}

/// None means that the group was rolled back, perhaps for another batch's fault.
type Answer = Option<Result<Vec<Row>>>;

pub struct Groups {
    waiting: Mutex<VecDeque<(Arc<Encoded>, oneshot::Sender<Answer>)>>,
    under_way: Semaphore,
}

impl Default for Groups {
    fn default() -> Self {
        Self { waiting: Mutex::default(), under_way: Semaphore::new(MAX_UNDER_WAY) }
    }
}

impl Postgres {
    /// The rows that `commit_batch` gives for a batch.
    pub(super) async fn submit(&self, batch: Encoded) -> Result<Vec<Row>> {
        let batch = Arc::new(batch);
        if !batch.changes_money && batch.json.len() + batch.records.len() <= MAX_SHARING_BYTES {
            let (sender, mut answer) = oneshot::channel();
            self.groups.waiting.lock().push_back((batch.clone(), sender));
            let answer = loop {
                tokio::select! {
                    biased;
                    answer = &mut answer => break answer,
                    permit = self.groups.under_way.acquire() => if !self.send_waiting().await {
                        drop(permit);
                        break answer.await;
                    },
                }
            };
            if let Some(rows) =
                answer.map_err(|_| StoreError::Database("a commit was abandoned".into()))?
            {
                return rows;
            }
        }
        self.send(&[&batch]).await.and_then(|sent| sent.map_err(Into::into))
    }

    /// Returns false if nothing was waiting.
    async fn send_waiting(&self) -> bool {
        let group: Vec<_> = {
            let mut waiting = self.groups.waiting.lock();
            let count = waiting.len().min(MAX_IN_GROUP);
            waiting.drain(..count).collect()
        };
        if group.is_empty() {
            return false;
        }
        let sent = self.send(&Vec::from_iter(group.iter().map(|(batch, _)| &**batch))).await;
        let mut answers: Vec<Answer> = group
            .iter()
            .map(|_| match &sent {
                Ok(Ok(_)) => Some(Ok(Vec::new())),
                Ok(Err(error)) if group.len() > 1 && is_rolled_back(error) => None,
                Ok(Err(error)) => Some(Err(error.into())),
                Err(error) => Some(Err(error.clone())),
            })
            .collect();
        for row in sent.into_iter().flatten().flatten() {
            let answer = answers.get_mut(row.get::<_, i64>("batch") as usize);
            if let Some(Some(Ok(rows))) = answer {
                rows.push(row);
            }
        }
        group.into_iter().zip(answers).for_each(|((_, sender), answer)| _ = sender.send(answer));
        true
    }

    /// The inner error is the statement's own.
    async fn send(
        &self,
        group: &[&Encoded],
    ) -> Result<std::result::Result<Vec<Row>, tokio_postgres::Error>> {
        // Every writer takes its locks in the order of their names, so that two cannot deadlock.
        let mut locks = BTreeMap::<&str, bool>::new();
        for (name, is_exclusive) in group.iter().flat_map(|batch| &batch.locks) {
            *locks.entry(name).or_default() |= is_exclusive;
        }
        let locks = json!(Vec::from_iter(locks)).to_string();
        let batches = Vec::from_iter(group.iter().map(|batch| &*batch.json));
        let records = Vec::from_iter(group.iter().map(|batch| &*batch.records));
        let sql = "SELECT * FROM commit_batches(?1::text::jsonb, ?2::text[]::jsonb[], ?3)";
        let connection = Connection::take(&self.short, &self.process).await?;
        let rows = connection.rows(sql, &[&locks, &batches, &records]).await?;
        Ok(rows.inspect(|_| connection.release()))
    }
}

/// After any other failure, such as a lost connection, it is not known whether the commit was made.
fn is_rolled_back(error: &tokio_postgres::Error) -> bool {
    error.as_db_error().is_some_and(|it| it.parsed_severity() == Some(Severity::Error))
}
