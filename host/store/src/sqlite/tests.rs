use checkrein_model::{Decision, Money, Timestamp};

use super::*;

fn key() -> StateKey {
    StateKey { owner: "p".into(), holder: "server".into(), key: "n".into() }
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
        reads: vec![(key(), from.map(Vec::from))],
        writes: vec![(key(), Some(to.into()))],
        record,
    }
}

#[tokio::test]
async fn a_commit_on_a_stale_read_changes_nothing_even_from_another_connection() {
    let folder = tempfile::tempdir().unwrap();
    let open = || SqliteStore::open(&folder.path().join("db"), false).unwrap();
    let (one, other, session) = (open(), open(), SessionId::random());

    assert!(one.commit(swap(&session, None, "1")).await.unwrap());
    assert!(!other.commit(swap(&session, None, "2")).await.unwrap());

    assert_eq!(open().read(key()).await.unwrap(), Some("1".into()));
    assert_eq!(open().audit(session.clone()).await.unwrap(), [swap(&session, None, "1").record]);
}

#[tokio::test]
async fn spend_is_summed_by_day_and_never_wraps() {
    let store = SqliteStore::in_memory().unwrap();
    for (day, cost) in [(1, u64::MAX), (1, 5), (2, 20), (2, 300)] {
        store
            .charge(vec!["a".into()], day, Usage { cost: Money(cost), ..Usage::default() })
            .await
            .unwrap();
    }
    assert_eq!(store.spent("a".into(), 2).await.unwrap().cost, Money(320));
    assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(i64::MAX as u64));
}

#[test]
fn a_store_from_a_later_release_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(SqliteStore::open(&path, false), Err(StoreError::Newer { found: 99, .. })));
}
