use rusqlite::Connection;

use super::*;
use crate::sql::sqlite::{CHAINING, MIGRATIONS};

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

#[tokio::test]
async fn a_store_of_each_earlier_format_opens_whole() {
    for format in 1..MIGRATIONS.len() {
        let place = Place::sqlite();
        let old = Connection::open(place.path("db")).unwrap();
        old.execute_batch(MIGRATIONS[0]).unwrap();
        old.execute_batch(
            "INSERT INTO state VALUES ('p', 'server', 'n', x'31');
             INSERT INTO spend VALUES ('a', 1, 0, 0, 0, 0, 7, 0);",
        )
        .unwrap();
        MIGRATIONS[1..format].iter().for_each(|migration| old.execute_batch(migration).unwrap());
        old.pragma_update(None, "user_version", format as u32).unwrap();

        let store = place.open().await;
        assert_eq!(store.read(key()).await.unwrap(), Some(plain("1")));
        assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(7));
    }
}

#[tokio::test]
async fn the_records_of_each_earlier_format_are_chained() {
    let unchained = MIGRATIONS.iter().position(|migration| *migration == CHAINING).unwrap();
    for format in 1..=unchained {
        let place = Place::sqlite();
        let old = Connection::open(place.path("db")).unwrap();
        MIGRATIONS[..format].iter().for_each(|migration| old.execute_batch(migration).unwrap());
        old.pragma_update(None, "user_version", format as u32).unwrap();
        old.execute_batch(
            "INSERT INTO sessions (id, user, at_ms) VALUES ('s', 'ann', 0);
             INSERT INTO audit VALUES
                (1, 1, 's', 'ann', NULL, 'request', '{}', 'd', 'ALLOW', NULL, NULL, 0, 7, '[]'),
                (4, 2, 's', 'admin', NULL, 'change', '{}', 'd', 'ALLOW', NULL, NULL, 0, 0, '[]');",
        )
        .unwrap();
        let store = place.open().await;
        add(&store, call(3)).await;
        let found = store.verify_trail(None).await.unwrap();
        assert_eq!((found.records, found.broken), (3, None));
        let anns = TrailQuery { owner: Some("ann".into()), ..TrailQuery::default() };
        assert_eq!(ids(&store, anns).await, [1, 4, 5]);
        // Stored trails depend on the encoding. This was computed from its description in the docs.
        assert_eq!(
            break_in(
                &store,
                Some(
                    &"1:8482e93e93e0151683038dcec4f1d0eff6649ae26b32a0c0ae7a73b655d52ec2"
                        .parse()
                        .unwrap()
                )
            )
            .await,
            None
        );
    }
}
