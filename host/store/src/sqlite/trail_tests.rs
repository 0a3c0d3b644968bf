use checkrein_model::{Decision, Timestamp};
use serde_json::json;
use tempfile::TempDir;

use super::tests::open;
use super::*;
use crate::{Directory, Link, Pruned, SessionRecord, Trail, TrailQuery};

fn at(millisecond: i64) -> Timestamp {
    Timestamp::from_millisecond(millisecond).unwrap()
}

fn call(millisecond: i64) -> AuditRecord {
    let change = AuditRecord::change("ann", Some(&"s".into()), "", json!(millisecond));
    AuditRecord { at: at(millisecond), phase: "tool_call".into(), ..change }
}

async fn add(store: &SqliteStore, record: AuditRecord) {
    assert!(store.commit(Commit { reads: Vec::new(), writes: Vec::new(), record }).await.unwrap());
}

/// A store whose record `n` was made at millisecond `n`, and a way in from outside.
async fn filled(records: i64) -> (TempDir, SqliteStore, Connection) {
    let folder = tempfile::tempdir().unwrap();
    let store = open(folder.path());
    let fill = move |db: &Connection| (1..=records).try_for_each(|n| audit::append(db, &call(n)));
    store.atomically(move |db, _, _| Ok(fill(db)?)).await.unwrap();
    let outside = Connection::open(folder.path().join("db")).unwrap();
    (folder, store, outside)
}

async fn break_in(store: &SqliteStore, expected: Option<&Link>) -> Option<i64> {
    store.verify_trail(expected.cloned()).await.unwrap().broken.map(|broken| broken.id)
}

async fn ids(store: &SqliteStore, query: TrailQuery) -> Vec<i64> {
    let (mut query, mut ids) = (TrailQuery { limit: 2, ..query }, Vec::new());
    loop {
        let page = store.trail(query.clone()).await.unwrap();
        ids.extend(page.entries.iter().map(|entry| entry.link.id));
        let Some(next) = page.next else { return ids };
        query.after = Some(next);
    }
}

#[tokio::test]
async fn an_edit_to_any_column_is_found() {
    let (_folder, store, outside) = filled(3).await;
    let columns: Vec<(String, String)> = outside
        .prepare("SELECT name, type FROM pragma_table_info('audit') WHERE name != 'id'")
        .and_then(|mut query| query.query_map([], |row| row.try_into())?.collect())
        .unwrap();
    assert_eq!(columns.len(), 15);
    outside.execute_batch("CREATE TEMP TABLE kept AS SELECT * FROM audit WHERE id = 2").unwrap();
    for (name, kind) in columns {
        let edited = if kind == "TEXT" { "''" } else { "9" };
        for (value, found) in [(edited, Some(2)), (&format!("(SELECT {name} FROM kept)"), None)] {
            outside
                .execute(&format!("UPDATE audit SET {name} = {value} WHERE id = 2"), [])
                .unwrap();
            assert_eq!(break_in(&store, None).await, found, "{name}");
        }
    }
}

#[tokio::test]
async fn a_removed_inserted_or_reordered_record_is_found_and_stays_found() {
    let copy = |id| {
        format!(
            "CREATE TEMP TABLE t AS SELECT * FROM audit WHERE id = 5; UPDATE t SET id = {id};
             INSERT INTO audit SELECT * FROM t"
        )
    };
    let cases = [
        ("DELETE FROM audit WHERE id = 1", 1),
        ("DELETE FROM audit WHERE id = 3", 3),
        ("DELETE FROM audit WHERE id > 3", 4),
        ("DELETE FROM audit", 1),
        (&copy(6), 6),
        (&copy(-1), -1),
        ("UPDATE audit SET id = -id WHERE id IN (2, 3); UPDATE audit SET id = 5 + id WHERE id < 0", 2),
        (
            "UPDATE audit_chain SET anchor_id = 2, anchor_hash = (SELECT hash FROM audit WHERE id = 2);
             DELETE FROM audit WHERE id <= 2",
            2,
        ),
    ];
    for (edit, id) in cases {
        let (_folder, store, outside) = filled(5).await;
        outside.execute_batch(edit).unwrap();
        assert_eq!(break_in(&store, None).await, Some(id), "{edit}");
        add(&store, call(9)).await;
        assert_eq!(break_in(&store, None).await, Some(id), "{edit}");
    }
}

#[tokio::test]
async fn a_kept_head_exposes_a_trail_whose_hashes_were_recomputed() {
    for edit in ["UPDATE audit SET user = 'bob' WHERE id = 2", "DELETE FROM audit WHERE id = 5"] {
        let (_folder, store, outside) = filled(5).await;
        let head = store.verify_trail(None).await.unwrap().head;
        assert_eq!(break_in(&store, Some(&head.to_string().parse().unwrap())).await, None);
        outside.execute_batch(edit).unwrap();
        chain::link_all(&outside).unwrap();
        assert_eq!(break_in(&store, None).await, None);
        assert_eq!(break_in(&store, Some(&head)).await, Some(5), "{edit}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn several_connections_extend_one_chain_while_it_is_pruned_and_verified() {
    let (folder, store, _) = filled(4500).await;
    let writers = [(); 3].map(|()| {
        let store = open(folder.path());
        tokio::spawn(async move {
            for _ in 0..50 {
                add(&store, call(9000)).await;
            }
        })
    });
    let (pruned, broken) = tokio::join!(store.prune(at(2201)), break_in(&store, None));
    assert_eq!((pruned.unwrap().records, broken), (2200, None));
    for writer in writers {
        writer.await.unwrap();
    }
    let found = store.verify_trail(None).await.unwrap();
    let prunings = 5;
    assert_eq!((found.broken, found.records), (None, 2300 + 150 + prunings));
    assert_eq!(found.anchor.unwrap().id, 2200);
}

#[tokio::test]
async fn pruning_keeps_what_is_in_use_and_notes_a_break_that_it_removes() {
    let (_folder, store, outside) = filled(5).await;
    outside
        .execute_batch(
            r#"UPDATE audit SET user = 'bob' WHERE id = 2;
            INSERT INTO sessions (id, user, at_ms, ended_ms)
                VALUES ('open', 'u', 0, NULL), ('old', 'u', 0, 3), ('late', 'u', 0, 4);
            INSERT INTO memos SELECT id, '', '' FROM sessions;
            INSERT INTO originals SELECT id, '', '', x'' FROM sessions;
            INSERT INTO approvals (id, session, user, shown, at_ms, expires_ms, answer, outcome) VALUES
                ('open', '', '', '', 0, 1, NULL, NULL),
                ('old', '', '', '', 0, 99, '{"at": "1970-01-01T00:00:00.002000001Z"}', '{}'),
                ('late', '', '', '', 0, 99, '{"at": "1970-01-01T00:00:00.05Z"}', '{}');"#,
        )
        .unwrap();
    let pruned = store.prune(at(4)).await.unwrap();
    assert_eq!(pruned, Pruned { records: 3, approvals: 1, leftovers: 2 });
    assert_eq!(store.prune(at(4)).await.unwrap(), Pruned::default());
    for (column, table) in [("session", "memos"), ("tree", "originals"), ("id", "approvals")] {
        let sql = format!("SELECT group_concat({column} ORDER BY {column}) FROM {table}");
        assert_eq!(outside.query_row(&sql, [], |row| row.get(0)), Ok("late,open".to_owned()));
    }
    assert_eq!(store.recent_calls("s".into(), 9).await.unwrap(), [call(4), call(5)]);
    let changes = store.audit("".into()).await.unwrap();
    assert_eq!((changes.len(), &changes[0].event["data"]["broken_at"]), (4, &json!(2)));
    assert_eq!(break_in(&store, None).await, None);

    store.prune(Timestamp::MAX).await.unwrap();
    assert_eq!(break_in(&store, None).await, None);
}

#[tokio::test]
async fn the_records_of_each_earlier_format_are_chained() {
    let unchained = MIGRATIONS.iter().position(|migration| *migration == CHAINING).unwrap();
    for format in 1..=unchained {
        let folder = tempfile::tempdir().unwrap();
        let old = Connection::open(folder.path().join("db")).unwrap();
        MIGRATIONS[..format].iter().for_each(|migration| old.execute_batch(migration).unwrap());
        old.pragma_update(None, "user_version", format as u32).unwrap();
        old.execute_batch(
            "INSERT INTO sessions (id, user, at_ms) VALUES ('s', 'ann', 0);
             INSERT INTO audit VALUES
                (1, 1, 's', 'ann', NULL, 'request', '{}', 'd', 'ALLOW', NULL, NULL, 0, 7, '[]'),
                (4, 2, 's', 'admin', NULL, 'change', '{}', 'd', 'ALLOW', NULL, NULL, 0, 0, '[]');",
        )
        .unwrap();
        let store = open(folder.path());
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

#[tokio::test]
async fn each_filter_pages_through_its_records_by_an_index() {
    let (_folder, store, outside) = filled(3).await;
    let (id, user) = (SessionId::from("t"), "bob".to_owned());
    let session = SessionRecord {
        id: id.clone(),
        parent: None,
        user,
        alias: None,
        agent: None,
        workspace: None,
        at: at(0),
        ended: None,
    };
    store.create_session(session, Vec::new()).await.unwrap();
    add(&store, AuditRecord { decision: Decision::Deny, policy: Some("p".into()), ..call(1) })
        .await;
    add(&store, AuditRecord::change("admin", Some(&id), "session.ended", json!({}))).await;
    add(&store, AuditRecord::change("bob", None, "key.issued", json!({}))).await;

    let (all, some) = (TrailQuery::default, |text: &str| Some(text.to_owned()));
    let cases: [(TrailQuery, &[i64]); 9] = [
        (TrailQuery { session: some("s"), newest_first: true, ..all() }, &[4, 3, 2, 1]),
        (TrailQuery { owner: some("bob"), ..all() }, &[5]),
        (TrailQuery { owner: some("bob"), session: some("s"), ..all() }, &[]),
        (TrailQuery { user: some("bob"), ..all() }, &[6]),
        (TrailQuery { phase: some("change"), decision: Some(Decision::Allow), ..all() }, &[5, 6]),
        (TrailQuery { decision: Some(Decision::Deny), ..all() }, &[4]),
        (TrailQuery { policy: some("p"), ..all() }, &[4]),
        (TrailQuery { until: Some(at(2)), ..all() }, &[1, 4]),
        (TrailQuery { since: Some(at(2)), until: Some(at(9)), ..all() }, &[2, 3]),
    ];
    for (query, expected) in cases {
        let (sql, values) = trail::statement(&query);
        let mut explain = outside.prepare(&format!("EXPLAIN QUERY PLAN {sql}")).unwrap();
        let plan = explain.query_map(rusqlite::params_from_iter(values), |row| row.get(3)).unwrap();
        let plan: String = plan.map(|step: rusqlite::Result<String>| step.unwrap()).collect();
        assert!(!plan.contains("SCAN") && !plan.contains("TEMP"), "{sql}: {plan}");
        assert_eq!(ids(&store, query).await, expected, "{sql}");
    }
}

#[tokio::test]
async fn a_page_of_large_records_ends_early() {
    let (_folder, store, _) = filled(0).await;
    for _ in 0..3 {
        add(&store, AuditRecord { reason: Some("x".repeat(9 << 20)), ..call(1) }).await;
    }
    let page = store.trail(TrailQuery { limit: 100, ..TrailQuery::default() }).await.unwrap();
    assert_eq!((page.entries.len(), page.next), (2, Some(2)));
}
