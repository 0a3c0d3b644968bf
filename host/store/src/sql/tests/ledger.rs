use super::*;

on_both!(
    spend_is_summed_by_day_and_never_wraps,
    a_hold_counts_until_it_is_settled_or_its_process_is_gone,
    a_process_that_was_taken_for_dead_pays_its_usage_and_not_its_hold_as_well,
    slots_are_counted_across_processes_and_freed_by_death,
    slots_open_again_a_minute_after_the_clock_is_put_back
);

fn charge(day: i64, cost: u64, hold: Option<&str>) -> Charge {
    let usage = Usage { cost: Money(cost), ..Usage::default() };
    Charge { accounts: vec!["a".into()], day, usage, hold: hold.map(String::from) }
}

fn today() -> i64 {
    now().as_second() / 86_400
}

impl SqlStore {
    async fn charge(&self, charge: Charge) {
        self.put(Batch { charge: Some(charge), ..batch() }).await;
    }

    /// Under a cap of 100. Gives what is spent and what is held if it does not fit.
    async fn hold(&self, id: &str, amount: u64) -> Option<(u64, u64)> {
        let caps = vec![CapCheck { account: "a".into(), since_day: 0, limit: Money(100) }];
        let (accounts, amount) = (vec!["a".into()], Money(amount));
        let hold = Some(HoldRequest { id: id.into(), accounts, day: today(), amount, caps });
        match self.put(Batch { hold, ..batch() }).await {
            Committed::WithoutHold(rooms) => Some((rooms[0].spent.0, rooms[0].held.0)),
            _ => None,
        }
    }
}

fn slot(id: &str, second: i64) -> SlotRequest {
    SlotRequest {
        id: id.into(),
        provider: "p".into(),
        at: at(second * 1000),
        most_open: Some(1),
        most_per_minute: Some(2),
    }
}

async fn spend_is_summed_by_day_and_never_wraps(database: TestDatabase) {
    let store = database.open().await;
    for (day, cost) in [(1, u64::MAX), (1, 5), (2, 20), (2, 300)] {
        store.charge(charge(day, cost, None)).await;
    }
    assert_eq!(store.spent("a".into(), 2).await.unwrap().cost, Money(320));
    assert_eq!(store.spent("a".into(), 0).await.unwrap().cost, Money(i64::MAX as u64));
    for account in ["a:é", "b", "A"] {
        store.charge(Charge { accounts: vec![account.into()], ..charge(2, 1, None) }).await;
    }
    let mut days = store.spend_by_day("a".into(), 2..i64::MAX).await.unwrap();
    days.sort_by_key(|day| day.usage.cost);
    assert_eq!(
        days.iter().map(|it| (&*it.account, it.usage.cost.0)).collect::<Vec<_>>(),
        [("a:é", 1), ("a", 320)]
    );
}

async fn a_hold_counts_until_it_is_settled_or_its_process_is_gone(database: TestDatabase) {
    let (one, other) = (database.open().await, database.open().await);
    assert_eq!(one.hold("x", 60).await, None);
    assert_eq!(other.hold("y", 41).await, Some((0, 60)));
    for _repeated in 0..2 {
        one.charge(charge(1, 10, Some("x"))).await;
    }
    assert_eq!(one.hold("z", 50).await, None);
    assert_eq!(other.hold("y", 41).await, Some((10, 50)));
    database.kill(one, &other);
    assert_eq!(other.hold("y", 41).await, Some((60, 0)));
    assert_eq!(other.hold("y", 40).await, None);
}

async fn a_process_that_was_taken_for_dead_pays_its_usage_and_not_its_hold_as_well(
    database: TestDatabase,
) {
    let (paused, other) = (database.open().await, database.open().await);
    assert_eq!(paused.hold("x", 60).await, None);
    other.clock().advance(17);
    _ = std::fs::remove_dir_all(database.path("db.holders"));
    assert_eq!(other.hold("y", 41).await, Some((60, 0)));
    for _repeated in 0..2 {
        paused.charge(charge(today(), 10, Some("x"))).await;
    }
    assert_eq!(other.spent("a".into(), 0).await.unwrap().cost, Money(10));
}

async fn slots_are_counted_across_processes_and_freed_by_death(database: TestDatabase) {
    let (one, other) = (database.open().await, database.open().await);
    assert!(
        one.take_slot(slot("a", 0)).await.unwrap() && !other.take_slot(slot("b", 1)).await.unwrap()
    );
    one.free_slot("a".into()).await.unwrap();
    assert!(one.take_slot(slot("b", 2)).await.unwrap());
    database.kill(one, &other);
    assert!(
        !other.take_slot(slot("c", 59)).await.unwrap()
            && other.take_slot(slot("c", 60)).await.unwrap()
    );
}

async fn slots_open_again_a_minute_after_the_clock_is_put_back(database: TestDatabase) {
    let store = database.open().await;
    let mut taken = Vec::new();
    for (id, second) in [("a", 9000), ("b", 9000), ("c", 0), ("d", 60)] {
        taken.push(
            store.take_slot(SlotRequest { most_open: None, ..slot(id, second) }).await.unwrap(),
        );
    }
    assert_eq!(taken, [true, true, false, true]);
}
