//! One suite, which runs on both databases. `formats` is about SQLite's own files.

mod formats;
mod ledger;
mod records;
mod trail;

use checkrein_model::{Secret, Timestamp, random_hex};
use tempfile::TempDir;

use super::*;
use crate::*;

/// Runs each of these functions of a [`Place`] as two tests.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {
        mod sqlite {$(
            #[tokio::test(flavor = "multi_thread")]
            async fn $test() {
                super::$test(super::Place::sqlite()).await;
            }
        )*}
        mod postgres {$(
            #[tokio::test(flavor = "multi_thread")]
            #[ignore = "needs PostgreSQL, from .ci/engines"]
            async fn $test() {
                super::$test(super::Place::postgres().await).await;
            }
        )*}
    };
}
use on_both;

/// An empty database, which several stores can open.
struct Place {
    folder: TempDir,
    url: Option<Secret>,
}

impl Place {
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

    /// Ends a store as `kill -9` would. PostgreSQL's others learn of that only after a silence.
    async fn kill(&self, store: SqlStore) {
        let holder = store.run(Access::Write, |db| db.holder().map(String::from)).await.unwrap();
        drop(store);
        let witness = self.open().await;
        let has_died = || {
            let holder = holder.clone();
            witness.run(Access::Read, move |db| db.has_died(&holder))
        };
        while !has_died().await.unwrap() {
            tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        }
    }
}

impl SqlStore {
    /// Runs statements as someone with access to the database could.
    async fn tamper(&self, statements: &str) {
        let statements = statements.to_owned();
        let each = move |db: &dyn Db| statements.split(';').try_for_each(|sql| db.run(sql, &[]));
        self.run(Access::Write, each).await.unwrap();
    }

    async fn texts(&self, sql: String) -> Vec<String> {
        self.run(Access::Read, move |db| db.all(&sql, &[], |row| row.get("text"))).await.unwrap()
    }
}

fn at(millisecond: i64) -> Timestamp {
    Timestamp::from_millisecond(millisecond).unwrap()
}

fn call(millisecond: i64) -> AuditRecord {
    let change = AuditRecord::change("ann", Some(&"s".into()), "", serde_json::json!(millisecond));
    AuditRecord { at: at(millisecond), phase: "tool_call".into(), ..change }
}

async fn add(store: &SqlStore, record: AuditRecord) {
    assert!(store.commit(record.into()).await.unwrap());
}

async fn records(store: &SqlStore, session: &str) -> Vec<AuditRecord> {
    let query = TrailQuery { session: Some(session.into()), limit: 100, ..TrailQuery::default() };
    store.trail(query).await.unwrap().entries.into_iter().map(|entry| entry.record).collect()
}

fn key() -> StateKey {
    StateKey { owner: "p".into(), holder: "server".into(), key: "n".into() }
}

fn plain(text: &str) -> Stored {
    Stored { bytes: text.into(), ..Stored::default() }
}

/// A store whose record `n` was made at millisecond `n`.
async fn filled(place: &Place, records: i64) -> SqlStore {
    let store = place.open().await;
    let fill = move |db: &dyn Db| (1..=records).try_for_each(|n| audit::append(db, &call(n)));
    store.run(Access::LongWrite, fill).await.unwrap();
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
        agent: None,
        workspace: None,
        own_loop: false,
        at: at(0),
        ended: None,
    }
}
