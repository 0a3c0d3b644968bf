use serde_json::json;

use super::*;

on_both!(
    an_edit_to_any_column_is_found,
    a_removed_inserted_or_reordered_record_is_found_and_stays_found,
    a_kept_head_exposes_a_trail_whose_hashes_were_recomputed,
    several_connections_extend_one_chain_while_it_is_pruned_and_verified,
    pruning_keeps_what_is_in_use_and_notes_a_break_that_it_removes,
    each_filter_pages_through_its_records_by_an_index,
    a_page_of_large_records_ends_early
);

async fn an_edit_to_any_column_is_found(database: TestDatabase) {
    let store = filled(&database, 3).await;
    let columns = TestDatabase::sqlite()
        .open()
        .await
        .texts(
            "SELECT name || ' ' || type AS text FROM pragma_table_info('audit') WHERE name != 'id'"
                .into(),
        )
        .await;
    assert_eq!(columns.len(), 16);
    store.tamper("CREATE TABLE kept AS SELECT * FROM audit WHERE id = 2").await;
    for (name, kind) in columns.iter().filter_map(|column| column.split_once(' ')) {
        let edited = if kind == "TEXT" { "''" } else { "9" };
        for (value, found) in [(edited, Some(2)), (&format!("(SELECT {name:?} FROM kept)"), None)] {
            store.tamper(&format!("UPDATE audit SET {name:?} = {value} WHERE id = 2")).await;
            assert_eq!(break_in(&store, None).await, found, "{name}");
        }
    }
}

async fn a_removed_inserted_or_reordered_record_is_found_and_stays_found(database: TestDatabase) {
    let copy = |id| {
        format!(
            "CREATE TABLE t AS SELECT * FROM audit WHERE id = 5; UPDATE t SET id = {id};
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
        let database = database.another().await;
        let store = filled(&database, 5).await;
        store.tamper(edit).await;
        assert_eq!(break_in(&store, None).await, Some(id), "{edit}");
        add(&store, call(9)).await;
        assert_eq!(break_in(&store, None).await, Some(id), "{edit}");
    }
}

async fn a_kept_head_exposes_a_trail_whose_hashes_were_recomputed(database: TestDatabase) {
    for edit in ["UPDATE audit SET agent = 'bob' WHERE id = 2", "DELETE FROM audit WHERE id = 5"] {
        let database = database.another().await;
        let store = filled(&database, 5).await;
        let head = store.verify_trail(None).await.unwrap().head;
        assert_eq!(break_in(&store, Some(&head.to_string().parse().unwrap())).await, None);
        store.tamper(edit).await;
        let kept = records(&store, "s").await.into_iter().map(Arc::new).collect();
        store.tamper("DELETE FROM audit; UPDATE audit_chain SET head_id = 0, head_hash = ''").await;
        store.put(Batch { records: kept, ..batch() }).await;
        assert_eq!(break_in(&store, None).await, None);
        assert_eq!(break_in(&store, Some(&head)).await, Some(5), "{edit}");
    }
}

async fn several_connections_extend_one_chain_while_it_is_pruned_and_verified(
    database: TestDatabase,
) {
    let store = filled(&database, 4500).await;
    let writers =
        [database.open().await, database.open().await, database.open().await].map(|store| {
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

async fn pruning_keeps_what_is_in_use_and_notes_a_break_that_it_removes(database: TestDatabase) {
    let store = filled(&database, 5).await;
    store
        .tamper(
            r#"UPDATE audit SET agent = 'bob' WHERE id = 2;
            INSERT INTO sessions (id, "user", at_ms, ended_ms)
                VALUES ('open', 'u', 0, NULL), ('old', 'u', 0, 3), ('late', 'u', 0, 4);
            INSERT INTO memos (session, key, value) SELECT id, '', '' FROM sessions;
            INSERT INTO approvals (id, session, "user", shown, at_ms, expires_ms, answer, outcome) VALUES
                ('open', '', '', '', 0, 1, NULL, NULL),
                ('old', '', '', '', 0, 99, '{"at": "1970-01-01T00:00:00.002000001Z"}', '{}'),
                ('late', '', '', '', 0, 99, '{"at": "1970-01-01T00:00:00.05Z"}', '{}')"#,
        )
        .await;
    for tree in ["open", "old", "late"] {
        store.put(Batch { originals: original("a"), ..Batch::new([tree.into()].into()) }).await;
    }
    let pruned = store.prune(at(4)).await.unwrap();
    assert_eq!(pruned, Pruned { records: 3, approvals: 1, leftovers: 2 });
    assert_eq!(store.prune(at(4)).await.unwrap(), Pruned::default());
    for (column, table) in [("session", "memos"), ("tree", "originals"), ("id", "approvals")] {
        assert_eq!(
            store.texts(format!("SELECT {column} AS text FROM {table} ORDER BY 1")).await,
            ["late", "open"]
        );
    }
    assert_eq!(store.recent_calls("s".into(), 9).await.unwrap(), [call(4), call(5)]);
    let changes = records(&store, "").await;
    assert_eq!((changes.len(), changes[0].number_at(&["data", "broken_at"])), (4, Some(2)));
    assert_eq!(break_in(&store, None).await, None);

    store.prune(Timestamp::MAX).await.unwrap();
    assert_eq!(break_in(&store, None).await, None);
}

async fn each_filter_pages_through_its_records_by_an_index(database: TestDatabase) {
    let store = filled(&database, 3).await;
    let id = SessionId::from("t");
    store.create_session(session("t", None, "bob"), Vec::new()).await.unwrap();
    add(&store, AuditRecord { decision: Decision::Deny, policy: Some("p".into()), ..call(1) })
        .await;
    store.note(AuditRecord::change("admin", Some(&id), "session.ended", json!({}))).await.unwrap();
    store.note(AuditRecord::change("bob", None, "key.issued", json!({}))).await.unwrap();

    let (all, some) = (TrailQuery::default, |text: &str| Some(text.to_owned()));
    let cases: [(TrailQuery, &[i64]); 10] = [
        (TrailQuery { shadowed: true, since: Some(at(2)), ..all() }, &[]),
        (TrailQuery { session: some("s"), newest_first: true, ..all() }, &[4, 3, 2, 1]),
        (TrailQuery { viewer: Some(crate::Viewer::of("bob")), ..all() }, &[5]),
        (TrailQuery { viewer: Some(crate::Viewer::of("bob")), session: some("s"), ..all() }, &[]),
        (TrailQuery { user: some("bob"), ..all() }, &[6]),
        (
            TrailQuery {
                phase: Some(crate::RecordKind::Change),
                decision: Some(Decision::Allow),
                ..all()
            },
            &[5, 6],
        ),
        (TrailQuery { decision: Some(Decision::Deny), ..all() }, &[4]),
        (TrailQuery { policy: some("p"), ..all() }, &[4]),
        (TrailQuery { until: Some(at(2)), ..all() }, &[1, 4]),
        (TrailQuery { since: Some(at(2)), until: Some(at(9)), ..all() }, &[2, 3]),
    ];
    for (query, expected) in cases {
        let (sql, values) = crate::sql::trail::statement(&query, db::Dialect::Sqlite);
        if database.url.is_none() {
            let (explain, values) = (
                format!("EXPLAIN QUERY PLAN {sql}"),
                Vec::from_iter(values.into_iter().map(cell::Cell::into_owned)),
            );
            let plan = async move |db: Db| {
                db.all(&explain, &values, |row| row.get::<String>("detail")).await
            };
            let plan = store.run(Access::Read, plan).await.unwrap().concat();
            // That index holds only the records that are wanted.
            let plan = plan.replace("SCAN audit USING INDEX audit_in_shadow", "");
            assert!(!plan.contains("SCAN") && !plan.contains("TEMP"), "{sql}: {plan}");
        }
        assert_eq!(ids(&store, query).await, expected, "{sql}");
    }
    assert_eq!(
        store.denials(Some(crate::Viewer::of("ann")), at(0)).await.unwrap(),
        [(some("p"), 1)]
    );
    assert_eq!(store.denials(Some(crate::Viewer::of("bob")), at(0)).await.unwrap(), []);
}

async fn a_page_of_large_records_ends_early(database: TestDatabase) {
    let store = filled(&database, 0).await;
    for _ in 0..3 {
        add(&store, AuditRecord { reason: Some("x".repeat(9 << 20)), ..call(1) }).await;
    }
    let page = store.trail(TrailQuery { limit: 100, ..TrailQuery::default() }).await.unwrap();
    assert_eq!((page.entries.len(), page.next), (2, Some(2)));
}
