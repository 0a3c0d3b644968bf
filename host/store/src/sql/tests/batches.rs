use checkrein_model::Level;

use super::*;

on_both!(
    a_batch_that_was_built_on_anything_old_changes_nothing_and_learns_the_new,
    a_batch_of_a_revoked_token_is_refused,
    records_that_a_dead_process_left_in_the_journal_reach_the_trail,
    batches_that_come_together_are_each_checked_and_fail_alone,
    sealed_values_need_the_key,
    a_steps_policy_is_stored_once_and_an_edit_to_it_is_found
);

const AWKWARD: &str = "'; DROP TABLE audit; --\0\u{1}\u{2}?1";

fn tree() -> Subject {
    Subject::State(StateOwner::Tree("s".into()))
}

/// Writes `text` as a value, a memo and a record, if these revisions hold.
fn write(text: &str, revisions: &[(Subject, i64)]) -> Batch {
    let check = |(subject, seen): &(Subject, i64)| RevisionCheck {
        subject: subject.clone(),
        seen: *seen,
        raises: matches!(subject, Subject::State(_)),
    };
    let mut batch = Batch {
        checks: revisions.iter().map(check).collect(),
        writes: [(key(), Some(plain(text)))].into(),
        memos: [(Digest::of("m"), text.into())].into(),
        records: vec![AuditRecord { reason: Some(text.into()), ..call(1) }.into()],
        ..batch()
    };
    batch.selection.shared.push(StateOwner::Server);
    batch
}

async fn a_batch_that_was_built_on_anything_old_changes_nothing_and_learns_the_new(
    database: TestDatabase,
) {
    let (one, other) = (database.open().await, database.open().await);
    let (server, usage) =
        (Subject::State(StateOwner::Server), Usage { cost: Money(5), ..Usage::default() });
    let charge = Some(Charge { accounts: vec!["a".into()], day: 1, usage, hold: None });
    let first = Batch { charge, ..write(AWKWARD, &[(tree(), 0), (server.clone(), 0)]) };
    assert!(matches!(one.put(first).await, Committed::Whole));

    let spend = vec![SpendRead { account: "a".into(), since_day: 0, usage: Usage::default() }];
    for stale in [
        write("2", &[(tree(), 0)]),
        write("2", &[(tree(), 1), (server.clone(), 0)]),
        write("2", &[(tree(), 1), (Subject::Rules, 7)]),
        Batch { spend, ..write("2", &[(tree(), 1)]) },
    ] {
        let reads = stale.spend.len();
        let Committed::Stale(loaded) = other.put(stale).await else { panic!("it was committed") };
        assert_eq!((loaded.revisions[&tree()], loaded.revisions[&server]), (1, 1));
        assert_eq!(loaded.values[&StateOwner::Server]["p"]["n"], plain(AWKWARD));
        assert_eq!(loaded.memos, [(Digest::of("m"), AWKWARD.into())]);
        assert_eq!(loaded.spend, vec![usage; reads]);
    }
    assert_eq!(records(&other, "s").await, [AuditRecord::clone(&write(AWKWARD, &[]).records[0])]);
    let known = StateSelection { since: 1, ..batch().selection };
    assert_eq!(other.load(known).await.unwrap().memos, []);
}

async fn a_batch_of_a_revoked_token_is_refused(database: TestDatabase) {
    let store = database.open().await;
    store.add_token(Digest::of("t"), token("t", None), None).await.unwrap();
    let batch = || Arc::new(Batch { token: Some("t".into()), ..write("1", &[]) });
    assert!(matches!(store.commit(batch()).await, Ok(Committed::Whole)));
    database.open().await.revoke_token("t".into(), call(2)).await.unwrap();
    assert!(matches!(store.commit(batch()).await, Err(StoreError::Revoked)));
}

async fn records_that_a_dead_process_left_in_the_journal_reach_the_trail(database: TestDatabase) {
    drop(filled(&database, 300).await);
    let found = database.open().await.verify_trail(None).await.unwrap();
    assert_eq!((found.records, found.broken), (300, None));
}

async fn batches_that_come_together_are_each_checked_and_fail_alone(database: TestDatabase) {
    let store = database.open().await;
    let refuses = "ALTER TABLE memos ADD COLUMN refusal INTEGER CHECK (value != 'bad')";
    store.tamper(refuses).await;
    let commit = async |number: usize| {
        let subject = Subject::State(StateOwner::User((number % 20).to_string().into()));
        let batch = if number == 40 { write("bad", &[]) } else { write("good", &[(subject, 0)]) };
        store.commit(batch.into()).await.ok().map(|it| matches!(it, Committed::Whole))
    };
    let results = futures_util::future::join_all((0..61).map(commit)).await;
    let count = |wanted| results.iter().filter(|it| **it == wanted).count();
    assert_eq!((count(Some(true)), count(Some(false)), results[40]), (20, 40, None));
    assert_eq!(records(&store, "s").await.len(), 20);
}

async fn sealed_values_need_the_key(database: TestDatabase) {
    let sealed = Some(StoredValue { sealed: true, ..plain("ann@example.org") });
    let store = database.open().await;
    let (writes, originals) = ([(key(), sealed.clone())].into(), original("ann@example.org"));
    store.put(Batch { writes, originals, ..batch() }).await;
    let sql = "SELECT value FROM state UNION ALL SELECT sealed FROM originals";
    let read = async move |db: Db| db.all(sql, &[], |row| row.get::<Vec<u8>>("value")).await;
    let bytes = store.run(Access::Read, read).await.unwrap().concat();
    store.check_key().await.unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("example.org"));
    let store = database.open().await;
    let loaded = store.load(batch().selection).await.unwrap();
    assert_eq!(loaded.originals["t"].original.expose(), "ann@example.org");
    assert_eq!(store.read(key()).await.unwrap(), sealed);

    std::fs::remove_file(database.path("key")).unwrap();
    assert!(matches!(database.open().await.load(batch().selection).await, Err(StoreError::Key(_))));
    assert!(matches!(database.open().await.check_key().await, Err(StoreError::Key(_))));
}

async fn a_steps_policy_is_stored_once_and_an_edit_to_it_is_found(database: TestDatabase) {
    let step = Step {
        source: StepSource::new("limit", Level::Server, "safety.rate_limit", "sha256:0".into()),
        verdict: crate::StepVerdict::Abstain,
        reason: None,
        exchanges: Vec::new(),
        gauges: Vec::new(),
        standing_approval: None,
        shadow: true,
        micros: 7,
    };
    let (store, record) =
        (filled(&database, 1).await, AuditRecord { steps: vec![step], ..call(2) });
    add(&store, record.clone()).await;
    add(&database.open().await, record.clone()).await;
    assert_eq!(records(&store, "s").await, [call(1), record.clone(), record]);
    assert_eq!(ids(&store, TrailQuery { shadowed: true, ..TrailQuery::default() }).await, [2, 3]);
    assert_eq!(store.texts("SELECT id AS text FROM step_sources".into()).await.len(), 1);

    store.tamper("UPDATE step_sources SET source = replace(source, 'limit', 'other')").await;
    assert_eq!(break_in(&store, None).await, Some(2));
}
