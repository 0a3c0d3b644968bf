use rusqlite::Connection;

use super::*;

#[test]
fn a_store_from_a_later_release_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
    assert!(matches!(
        SqlStore::open(&path, false, DataKey::random()),
        Err(StoreError::Newer { found: 99, .. })
    ));
}

/// Stored trails depend on the encoding, so one hash is pinned.
#[tokio::test]
async fn a_store_of_the_first_released_format_opens_whole() {
    let database = TestDatabase::sqlite();
    let old = Connection::open(database.path("db")).unwrap();
    old.execute_batch(include_str!("../sqlite/migrations/6.sql")).unwrap();
    old.execute_batch(
        "PRAGMA user_version = 6;
         INSERT INTO state VALUES ('p', 'server', 'n', x'31', 0, NULL);
         INSERT INTO spend VALUES ('a', 1, 0, 0, 0, 0, 7, 0, 0, 0);
         INSERT INTO audit VALUES (1, 1, 's', 'ann', NULL, 'request', '{}', 'd', 'ALLOW', NULL, NULL, 0, 7,
             '[]', 'ann', '8482e93e93e0151683038dcec4f1d0eff6649ae26b32a0c0ae7a73b655d52ec2');
         UPDATE audit_chain SET head_id = 1, head_hash = (SELECT hash FROM audit)",
    )
    .unwrap();

    let store = database.open().await;
    add(&store, call(3)).await;
    assert_eq!(store.read(key()).await.unwrap(), Some(plain("1")));
    assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(7));
    let found = store.verify_trail(None).await.unwrap();
    assert_eq!((found.records, found.broken), (2, None));
}

#[tokio::test(start_paused = true)]
async fn the_log_is_given_back_once_the_store_is_idle() {
    let database = TestDatabase::sqlite();
    let store = database.open().await;
    for _ in 0..40 {
        add(&store, AuditRecord { reason: Some("x".repeat(100_000)), ..call(1) }).await;
    }
    let log_bytes = || database.path("db-wal").metadata().unwrap().len();
    assert!(log_bytes() > 4_000_000);
    // The clock is paused, so this takes only as long as the work that is due.
    tokio::time::sleep(std::time::Duration::from_secs(10)).await;
    assert_eq!((log_bytes(), records(&store, "s").await.len()), (0, 40));
}
