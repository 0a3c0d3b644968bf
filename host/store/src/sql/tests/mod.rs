//! One suite, which runs on both databases. `formats` is about SQLite's own files.

mod batches;
mod formats;
mod ledger;
mod records;
mod trail;

use checkrein_model::{Decision, Digest, Json, Masked, Timestamp, random_hex};
use tempfile::TempDir;

use super::*;
use crate::*;

/// Runs each of these functions of a [`TestDatabase`] as two tests.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(super::TestDatabase::sqlite()).await;
            }
        )*}
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL, from .ci/engines"]
            async fn $test() {
                super::$test(super::TestDatabase::postgres().await).await;
            }
        )*}
    };
}
use on_both;

/// An empty database, which several stores can open.
struct TestDatabase {
    folder: TempDir,
    url: Option<Secret>,
}

impl TestDatabase {
    fn sqlite() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), url: None }
    }

    async fn postgres() -> Self {
        let server =
            std::env::var("CHECKREIN_TEST_POSTGRES").expect("run this test under .ci/engines");
        let (client, traffic) =
            tokio_postgres::connect(&server, tokio_postgres::NoTls).await.unwrap();
        let name = format!("test_{}", random_hex::<8>());
        tokio::spawn(traffic);
        client.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        Self { url: Some(Secret::new(format!("{server}/{name}"))), ..Self::sqlite() }
    }

    /// Another empty one of the same kind.
    async fn another(&self) -> Self {
        if self.url.is_some() { Self::postgres().await } else { Self::sqlite() }
    }

    fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    async fn open(&self) -> SqlStore {
        let key = DataKey::in_file(&self.path("key")).unwrap();
        match &self.url {
            Some(url) => SqlStore::connect(url, key).await.unwrap(),
            None => SqlStore::open(&self.path("db"), false, key).unwrap(),
        }
    }

    /// Ends a store as `kill -9` would. On PostgreSQL, `witness` learns of that after a silence.
    fn kill(&self, store: SqlStore, witness: &SqlStore) {
        drop(store);
        witness.clock().advance(if self.url.is_some() { 16 } else { 0 });
    }
}

impl SqlStore {
    /// Runs statements as someone with access to the database could.
    async fn tamper(&self, statements: &str) {
        let statements = statements.to_owned();
        self.flush().await.unwrap();
        let each = async move |db: Db| {
            for sql in statements.split(';') {
                db.run(sql, &[]).await?;
            }
            Ok(())
        };
        self.run(Access::Write, each).await.unwrap();
    }

    async fn texts(&self, sql: String) -> Vec<String> {
        let read = async move |db: Db| db.all(&sql, &[], |row| row.get("text")).await;
        self.run(Access::Read, read).await.unwrap()
    }

    async fn put(&self, batch: Batch) -> Committed {
        self.commit(batch.into()).await.unwrap()
    }
}

/// An empty batch of the session `s`.
fn batch() -> Batch {
    Batch::new(["s".into()].into())
}

fn original(text: &str) -> std::collections::HashMap<String, Masked> {
    [("t".into(), Masked::new(text.into(), "EMAIL".into()).unwrap())].into()
}

fn at(millisecond: i64) -> Timestamp {
    Timestamp::from_millisecond(millisecond).unwrap()
}

fn call(millisecond: i64) -> AuditRecord {
    let change = AuditRecord::change("ann", Some(&"s".into()), "", serde_json::json!(millisecond));
    AuditRecord {
        at: at(millisecond),
        phase: crate::RecordKind::Event(checkrein_model::Phase::ToolCall),
        ..change
    }
}

async fn add(store: &SqlStore, record: AuditRecord) {
    let committed = store.put(Batch { records: vec![record.into()], ..batch() }).await;
    assert!(matches!(committed, Committed::Whole));
}

async fn records(store: &SqlStore, session: &str) -> Vec<AuditRecord> {
    let query = TrailQuery { session: Some(session.into()), limit: 100, ..TrailQuery::default() };
    store.trail(query).await.unwrap().entries.into_iter().map(|entry| entry.record).collect()
}

fn key() -> StateKey {
    StateKey { owner: "p".into(), holder: StateOwner::Server, key: "n".into() }
}

fn plain(text: &str) -> StoredValue {
    StoredValue { bytes: text.into(), ..StoredValue::default() }
}

/// A store whose record `n` was made at millisecond `n`.
async fn filled(database: &TestDatabase, records: i64) -> SqlStore {
    let store = database.open().await;
    store.put(Batch { records: (1..=records).map(|n| call(n).into()).collect(), ..batch() }).await;
    store
}

async fn break_in(store: &SqlStore, expected: Option<&Link>) -> Option<i64> {
    store.verify_trail(expected.cloned()).await.unwrap().broken.map(|broken| broken.id)
}

async fn ids(store: &SqlStore, query: TrailQuery) -> Vec<i64> {
    let (mut query, mut ids) = (TrailQuery { limit: 2, ..query }, Vec::new());
    loop {
        let page = store.trail(query.clone()).await.unwrap();
        ids.extend(page.entries.iter().map(|entry| entry.link.id));
        let Some(next) = page.next else { return ids };
        query.after = Some(next);
    }
}

fn session(id: &str, parent: Option<&str>, user: &str) -> SessionRecord {
    SessionRecord {
        id: id.into(),
        parent: parent.map(Into::into),
        user: user.into(),
        alias: None,
        team: None,
        agent: None,
        workspace: None,
        own_loop: false,
        at: at(0),
        ended: None,
    }
}

fn token(id: &str, session: Option<&str>) -> TokenRecord {
    TokenRecord {
        id: id.into(),
        role: if session.is_some() { Role::Session } else { Role::Agent },
        user: "ann".into(),
        session: session.map(Into::into),
        issuer: None,
        name: None,
        at: at(0),
        revoked: None,
        expires: None,
        used: None,
    }
}
