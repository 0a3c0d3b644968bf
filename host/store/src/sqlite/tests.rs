use checkrein_model::{Decision, Money, Timestamp};

use super::*;
use crate::{Ceiling, Write};

pub fn open(folder: &Path) -> SqliteStore {
    let key = DataKey::in_file(&folder.join("key")).unwrap();
    SqliteStore::open(&folder.join("db"), false, key).unwrap()
}

fn charge(day: i64, cost: u64, hold: Option<&str>) -> Charge {
    let usage = Usage { cost: Money(cost), ..Usage::default() };
    Charge { accounts: vec!["a".into()], day, usage, hold: hold.map(String::from) }
}

fn hold(id: &str, amount: u64) -> HoldRequest {
    let caps = vec![Ceiling { account: "a".into(), since_day: 0, limit: Money(100) }];
    HoldRequest { id: id.into(), accounts: vec!["a".into()], day: 1, amount: Money(amount), caps }
}

fn key() -> StateKey {
    StateKey { owner: "p".into(), holder: "server".into(), key: "n".into() }
}

fn plain(text: &str) -> Stored {
    Stored { bytes: text.into(), ..Stored::default() }
}

fn swap(session: &SessionId, from: Option<&str>, to: &str) -> Commit {
    let record = AuditRecord {
        at: Timestamp::UNIX_EPOCH,
        session: session.to_string(),
        user: "u".into(),
        agent: None,
        phase: "tool_call".into(),
        event: to.into(),
        digest: "d".into(),
        decision: Decision::Allow,
        policy: None,
        reason: Some("'; DROP TABLE audit; --".into()),
        approved: false,
        micros: 7,
        steps: Vec::new(),
    };
    Commit {
        reads: vec![(key(), from.map(plain))],
        writes: vec![Write { at: key(), value: Some(plain(to)) }],
        record,
    }
}

#[tokio::test]
async fn a_commit_on_a_stale_read_changes_nothing_even_from_another_connection() {
    let folder = tempfile::tempdir().unwrap();
    let open = || open(folder.path());
    let (one, other, session) = (open(), open(), SessionId::random());

    assert!(one.commit(swap(&session, None, "1")).await.unwrap());
    assert!(!other.commit(swap(&session, None, "2")).await.unwrap());

    assert_eq!(open().read(key()).await.unwrap(), Some(plain("1")));
    assert_eq!(open().audit(session.clone()).await.unwrap(), [swap(&session, None, "1").record]);
}

#[tokio::test]
async fn spend_is_summed_by_day_and_never_wraps() {
    let store = SqliteStore::in_memory().unwrap();
    for (day, cost) in [(1, u64::MAX), (1, 5), (2, 20), (2, 300)] {
        store.charge(charge(day, cost, None)).await.unwrap();
    }
    assert_eq!(store.spent("a".into(), 2).await.unwrap().cost, Money(320));
    assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(i64::MAX as u64));
}

#[test]
fn a_store_from_a_later_release_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(
        SqliteStore::open(&path, false, DataKey::random()),
        Err(StoreError::Newer { found: 99, .. })
    ));
}

#[tokio::test]
async fn a_hold_counts_until_it_is_settled_or_its_process_is_gone() {
    let folder = tempfile::tempdir().unwrap();
    let (one, other) = (open(folder.path()), open(folder.path()));
    let room = |spent, held| {
        Some(vec![Room {
            limit: Money(100),
            spent: Money(spent),
            doubtful: Money(0),
            held: Money(held),
        }])
    };

    assert_eq!(one.hold(hold("x", 60)).await.unwrap(), None);
    assert_eq!(other.hold(hold("y", 41)).await.unwrap(), room(0, 60));
    one.charge(charge(1, 10, Some("x"))).await.unwrap();
    assert_eq!(one.hold(hold("z", 50)).await.unwrap(), None);
    assert_eq!(other.hold(hold("y", 41)).await.unwrap(), room(10, 50));
    drop(one);
    assert_eq!(other.hold(hold("y", 41)).await.unwrap(), room(60, 0));
    assert_eq!(other.hold(hold("y", 40)).await.unwrap(), None);
}

#[tokio::test]
async fn sealed_values_need_the_key() {
    let (folder, tree) = (tempfile::tempdir().unwrap(), SessionId::random());
    let value = Masked::new("ann@example.org".into(), "EMAIL".into()).unwrap();
    let sealed = Some(Stored { sealed: true, ..plain("ann@example.org") });
    let write = Write { at: key(), value: sealed.clone() };
    let store = open(folder.path());
    store.keep_originals(tree.clone(), [("t".into(), value)].into()).await.unwrap();
    store.commit(Commit { writes: vec![write], ..swap(&tree, None, "") }).await.unwrap();
    drop(store);

    let bytes = std::fs::read(folder.path().join("db")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("example.org"));
    let store = open(folder.path());
    assert_eq!(
        store.originals(tree.clone()).await.unwrap()["t"].original.expose(),
        "ann@example.org"
    );
    assert_eq!(store.read(key()).await.unwrap(), sealed);

    std::fs::remove_file(folder.path().join("key")).unwrap();
    assert!(matches!(open(folder.path()).originals(tree).await, Err(StoreError::Key(_))));
}

#[tokio::test]
async fn a_store_of_each_earlier_format_opens_whole() {
    for format in 1..MIGRATIONS.len() {
        let folder = tempfile::tempdir().unwrap();
        let old = Connection::open(folder.path().join("db")).unwrap();
        old.execute_batch(MIGRATIONS[0]).unwrap();
        old.execute_batch(
            "INSERT INTO state VALUES ('p', 'server', 'n', x'31');
             INSERT INTO spend VALUES ('a', 1, 0, 0, 0, 0, 7, 0);",
        )
        .unwrap();
        MIGRATIONS[1..format].iter().for_each(|migration| old.execute_batch(migration).unwrap());
        old.pragma_update(None, "user_version", format as u32).unwrap();

        let store = open(folder.path());
        assert_eq!(store.read(key()).await.unwrap(), Some(plain("1")));
        assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(7));
    }
}
