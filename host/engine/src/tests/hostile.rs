//! Guests that misbehave.

use super::*;

const HOSTILE: &str = "policies: {bad: {handler: test.hostile, limits: {memory_mb: 16}}}";

#[tokio::test]
async fn each_offence_is_a_denial_that_names_its_cause_and_the_session_goes_on() {
    let (_engine, session) = session_under(HOSTILE).await;
    for (offence, cause) in [
        ("spin", "it passed its time limit of 1000 ms"),
        ("eat_memory", "it passed its memory limit of 16 MiB"),
        ("eat_handles", "resource table"),
        ("panic", "on purpose"),
        ("recurse", "it overflowed its stack"),
        ("open_file", "it tried to use files"),
        ("open_tcp", "it tried to use a network socket"),
        ("open_udp", "it tried to use a network socket"),
        ("open_network", "it tried to use a network socket"),
        ("flood_log", "it passed its output limit of 1024 KiB"),
        ("flood_stdout", "it passed its output limit of 1024 KiB"),
        ("flood_reason", "it passed its output limit of 1024 KiB"),
        ("long_key", "longer than 256 bytes"),
        ("wrong_effect", "`set-model` cannot be used on a `tool_call` event"),
        ("bad_arguments", "its arguments are not valid JSON"),
    ] {
        let said = decision(&session, call(offence, json!({}))).await;
        assert!(
            said.starts_with("bad: The policy failed: ") && said.contains(cause),
            "{offence}: {said}"
        );
        assert_eq!(decision(&session, call("behave", json!({}))).await, "ALLOW");
    }
}

#[tokio::test]
async fn a_guest_that_sleeps_runs_out_of_time() {
    let (_engine, session) = session_under(HOSTILE).await;
    tokio::time::pause();
    assert!(decision(&session, call("sleep", json!({}))).await.contains("time limit"));
}

#[tokio::test]
async fn a_guest_has_no_environment() {
    let (_engine, session) = session_under(HOSTILE).await;
    assert_eq!(decision(&session, call("read_environment", json!({}))).await, "bad: 0 variables");
}

#[tokio::test]
async fn the_state_limit_counts_what_is_already_stored() {
    let (_engine, session) = session_under(HOSTILE).await;
    let store = async |key: u32| decision(&session, call("flood_state", json!({"key": key}))).await;
    assert_eq!([store(1).await, store(2).await, store(2).await], ["ALLOW"; 3]);
    assert!(store(3).await.contains("it passed its state limit of 1024 KiB"));
}

/// Such deletions would otherwise escape every limit on size.
#[tokio::test]
async fn deleting_what_is_not_stored_writes_nothing() {
    let (_engine, session) = session_under(HOSTILE).await;
    assert_eq!(decision(&session, call("clear_absent", json!({}))).await, "ALLOW");
    let subject = checkrein_store::Subject::State(checkrein_store::StateOwner::Server);
    assert_eq!(session.engine.store.revision(subject).await.unwrap(), 0);
}

#[tokio::test]
async fn a_replacement_cannot_multiply_past_the_output_limit() {
    let rule = format!("{{replace: [a, {}]}}", "b".repeat(2000));
    let (_engine, session) = session_under(&puppets(&[("p", &rule, "")])).await;
    assert!(decision(&session, shell(&"a".repeat(2000))).await.contains("output limit"));
}

/// One thread runs it all, so the others get on only if the endless guests are made to yield.
#[tokio::test]
async fn other_sessions_go_on_while_guests_spin() {
    let (test_engine, other) =
        session_under("policies: {bad: {handler: test.hostile, limits: {time_ms: 600000}}}").await;
    let mut spinning = tokio::task::JoinSet::new();
    for _ in 0..3 {
        let session = test_engine.session(Person::always(false)).await;
        spinning.spawn(async move { decision(&session, call("spin", json!({}))).await });
    }
    for _ in 0..5 {
        assert_eq!(decision(&other, call("behave", json!({}))).await, "ALLOW");
    }
    assert!(spinning.try_join_next().is_none());
}

#[tokio::test]
async fn what_a_guest_keeps_in_memory_never_reaches_another_session() {
    let (test_engine, first) = session_under(HOSTILE).await;
    let hoard =
        async |session, secret: &str| decision(session, call("hoard", json!({secret: 0}))).await;
    hoard(&first, "one").await;
    assert_eq!(hoard(&first, "two").await, r#"bad: {"one":0} {"two":0}"#);

    let stranger = test_engine.session(Person::always(false)).await;
    let child = open(&test_engine, Some(&first), "", Person::always(false)).await;
    assert_eq!(hoard(&stranger, "mine").await, r#"bad: {"mine":0}"#);
    assert_eq!(hoard(&child, "mine").await, r#"bad: {"mine":0}"#);
}
