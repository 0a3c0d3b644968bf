use super::*;

on_both!(
    a_commit_on_a_stale_read_changes_nothing_even_from_another_connection,
    spend_is_summed_by_day_and_never_wraps,
    a_hold_counts_until_it_is_settled_or_its_process_is_gone,
    sealed_values_need_the_key,
    slots_are_counted_across_processes_and_freed_by_death
);

fn charge(day: i64, cost: u64, hold: Option<&str>) -> Charge {
    let usage = Usage { cost: Money(cost), ..Usage::default() };
    Charge { accounts: vec!["a".into()], day, usage, hold: hold.map(String::from) }
}

fn hold(id: &str, amount: u64) -> HoldRequest {
    let caps = vec![Ceiling { account: "a".into(), since_day: 0, limit: Money(100) }];
    HoldRequest { id: id.into(), accounts: vec!["a".into()], day: 1, amount: Money(amount), caps }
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
        reason: Some("'; DROP TABLE audit; --\0\u{1}\u{2}?1".into()),
        approved: false,
        micros: 7,
        steps: Vec::new(),
    };
    Commit {
        reads: vec![(key(), from.map(plain))],
        writes: vec![Write { at: key(), value: Some(plain(to)) }],
        record: record.into(),
    }
}

async fn a_commit_on_a_stale_read_changes_nothing_even_from_another_connection(place: Place) {
    let (one, other, session) = (place.open().await, place.open().await, SessionId::random());

    assert!(one.commit(swap(&session, None, "1")).await.unwrap());
    assert!(!other.commit(swap(&session, None, "2")).await.unwrap());

    assert_eq!(place.open().await.read(key()).await.unwrap(), Some(plain("1")));
    assert_eq!(
        records(&place.open().await, session.as_str()).await,
        [AuditRecord::clone(&swap(&session, None, "1").record)]
    );
}

async fn spend_is_summed_by_day_and_never_wraps(place: Place) {
    let store = place.open().await;
    for (day, cost) in [(1, u64::MAX), (1, 5), (2, 20), (2, 300)] {
        store.charge(charge(day, cost, None)).await.unwrap();
    }
    assert_eq!(store.spent("a".into(), 2).await.unwrap().cost, Money(320));
    assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(i64::MAX as u64));
    for account in ["a:é", "b", "A"] {
        store
            .charge(Charge { accounts: vec![account.into()], ..charge(2, 1, None) })
            .await
            .unwrap();
    }
    let mut days = store.spend_by_day("a".into(), 2).await.unwrap();
    days.sort_by_key(|day| day.usage.cost);
    assert_eq!(
        days.iter().map(|it| (&*it.account, it.usage.cost.0)).collect::<Vec<_>>(),
        [("a:é", 1), ("a", 320)]
    );
}

async fn a_hold_counts_until_it_is_settled_or_its_process_is_gone(place: Place) {
    let (one, other) = (place.open().await, place.open().await);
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
    place.kill(one).await;
    assert_eq!(other.hold(hold("y", 41)).await.unwrap(), room(60, 0));
    assert_eq!(other.hold(hold("y", 40)).await.unwrap(), None);
}

async fn sealed_values_need_the_key(place: Place) {
    let tree = SessionId::random();
    let value = Masked::new("ann@example.org".into(), "EMAIL".into()).unwrap();
    let sealed = Some(Stored { sealed: true, ..plain("ann@example.org") });
    let write = Write { at: key(), value: sealed.clone() };
    let store = place.open().await;
    store.keep_originals(tree.clone(), [("t".into(), value)].into()).await.unwrap();
    store.commit(Commit { writes: vec![write], ..swap(&tree, None, "") }).await.unwrap();
    let sql = "SELECT value FROM state UNION ALL SELECT sealed FROM originals";
    let bytes = store
        .run(Access::Read, |db| db.all(sql, &[], |row| row.get::<Vec<u8>>("value")))
        .await
        .unwrap()
        .concat();
    store.check_key().await.unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("example.org"));
    let store = place.open().await;
    assert_eq!(
        store.originals(tree.clone()).await.unwrap()["t"].original.expose(),
        "ann@example.org"
    );
    assert_eq!(store.read(key()).await.unwrap(), sealed);

    std::fs::remove_file(place.path("key")).unwrap();
    assert!(matches!(place.open().await.originals(tree).await, Err(StoreError::Key(_))));
    assert!(matches!(place.open().await.check_key().await, Err(StoreError::Key(_))));
}

async fn slots_are_counted_across_processes_and_freed_by_death(place: Place) {
    let (one, other) = (place.open().await, place.open().await);
    let slot = |id: &str, second: i64| SlotRequest {
        id: id.into(),
        provider: "p".into(),
        at: at(second * 1000),
        most_open: Some(1),
        most_per_minute: Some(2),
    };
    assert!(
        one.take_slot(slot("a", 0)).await.unwrap() && !other.take_slot(slot("b", 1)).await.unwrap()
    );
    one.free_slot("a".into()).await.unwrap();
    assert!(one.take_slot(slot("b", 2)).await.unwrap());
    place.kill(one).await;
    assert!(
        !other.take_slot(slot("c", 59)).await.unwrap()
            && other.take_slot(slot("c", 60)).await.unwrap()
    );
}
