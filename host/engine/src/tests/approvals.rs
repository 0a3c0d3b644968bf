//! Rules 4 and 5: asking, and what an approval covers.

use checkrein_model::Decision;
use tokio::task::JoinHandle;

use super::*;

const ASKER: (&str, &str, &str) = ("asker", "{when: risky, verdict: ask, reason: sure}", "");

async fn attended(entries: &[(&str, &str, &str)]) -> (TestEngine, Arc<Session>, Arc<Person>) {
    let (test_engine, person) = (TestEngine::new(&puppets(entries)).await, Person::new());
    let session = test_engine.session(person.clone()).await;
    (test_engine, session, person)
}

fn risky(session: &Arc<Session>) -> JoinHandle<String> {
    let session = Arc::clone(session);
    tokio::spawn(async move { decision(&session, shell("risky")).await })
}

#[tokio::test]
async fn one_question_carries_every_reason_and_its_approval_is_used_once() {
    let (test_engine, session, person) =
        attended(&[ASKER, ("other", "{verdict: ask, reason: really}", ""), ("echo", ASKER.1, "")])
            .await;
    for (answer, expected) in
        [(true, "ALLOW"), (false, "asker: asker: sure; other: really (a person declined)")]
    {
        let call = risky(&session);
        person.next_question().await.answer(answer);
        assert_eq!(call.await.unwrap(), expected);
    }
    let trail: Vec<_> = test_engine
        .audit(&session)
        .await
        .iter()
        .map(|record| (record.decision, record.approved))
        .collect();
    assert_eq!(
        trail,
        [
            (Decision::Ask, false),
            (Decision::Allow, true),
            (Decision::Ask, false),
            (Decision::Deny, false)
        ]
    );
}

#[tokio::test]
async fn a_limit_reached_during_the_wait_still_denies() {
    let (_engine, session, person) =
        attended(&[ASKER, ("calls", "{count: session, limit: 1}", "")]).await;
    let call = risky(&session);
    let question = person.next_question().await;
    assert_eq!(decision(&session, shell("ls")).await, "ALLOW");
    question.answer(true);
    assert_eq!(call.await.unwrap(), "calls: over the limit");
}

#[tokio::test]
async fn an_ask_that_was_not_shown_is_not_covered() {
    let late = ("late", "{verdict: ask, reason: tainted}", "condition: {tainted: true}");
    let (_engine, session, person) =
        attended(&[ASKER, ("taint", "{when: fetch, label: [tainted, 'true']}", ""), late]).await;
    let call = risky(&session);
    let first = person.next_question().await;
    judge(&session, shell("fetch")).await;
    first.answer(true);

    let second = person.next_question().await;
    assert_eq!(second.question.summary().reason, "tainted");
    second.answer(true);
    assert_eq!(call.await.unwrap(), "ALLOW");
}

#[tokio::test]
async fn an_approval_does_not_cover_an_action_that_has_changed_since() {
    let rewriter = ("rewriter", "{replace: [risky, very risky]}", "condition: {tainted: true}");
    let (_engine, session, person) =
        attended(&[("taint", "{when: fetch, label: [tainted, 'true']}", ""), rewriter, ASKER])
            .await;
    let call = risky(&session);
    let first = person.next_question().await;
    judge(&session, shell("fetch")).await;
    first.answer(true);

    let second = person.next_question().await;
    assert_eq!(second.question.event.texts(), ["very risky"]);
    second.answer(false);
    assert_ne!(call.await.unwrap(), "ALLOW");
}

#[tokio::test]
async fn a_question_that_nobody_answers_denies() {
    let (_engine, session, person) = attended(&[(ASKER.0, ASKER.1, "ask_timeout: 60")]).await;
    let call = risky(&session);
    let question = person.next_question().await;
    assert_eq!(question.question.timeout.as_secs(), 60);
    tokio::time::pause();
    question.withdrawn().await;
    assert_eq!(call.await.unwrap(), "asker: sure (nobody answered in time)");
}

#[tokio::test]
async fn a_wait_that_is_killed_commits_nothing_and_is_recorded_as_a_denial() {
    let (test_engine, session, person) =
        attended(&[("calls", "{count: session, limit: 1}", ""), ASKER]).await;
    let call = risky(&session);
    let question = person.next_question().await;
    call.abort();
    question.withdrawn().await;

    while test_engine.audit(&session).await.len() < 2 {}
    let record = &test_engine.audit(&session).await[1];
    assert_eq!(
        (record.decision, record.reason.as_deref()),
        (Decision::Deny, Some("sure (the agent stopped waiting)"))
    );
    assert_eq!(decision(&session, shell("ls")).await, "ALLOW");
}

#[tokio::test]
async fn reasons_that_differ_only_after_the_cut_are_different_questions() {
    let start = "x".repeat(4000);
    let rules =
        ["one", "two"].map(|end| format!("{{when: {end}, verdict: ask, reason: {start}{end}}}"));
    let (_engine, session) = session_under(&puppets(&[("long", &rules.join(", "), "")])).await;
    let (one, two) =
        (decision(&session, shell("one")).await, decision(&session, shell("two")).await);
    assert!(one.contains(&format!("{start}… (reason ")) && !one.contains("xone"), "{one}");
    assert_ne!(one, two);
}

#[tokio::test]
async fn a_declined_call_is_not_asked_about_again_until_the_user_writes() {
    let (_test_engine, session, person) = attended(&[ASKER]).await;
    let prompt = || {
        Event::from_json(&checkrein_model::Json::of(
            &json!({"type": "request", "data": "go on", "origin": "user"}),
        ))
        .unwrap()
    };
    for _ in 0..2 {
        let asked = risky(&session);
        person.next_question().await.answer(false);
        assert_eq!(asked.await.unwrap(), "asker: sure (a person declined)");
        let reworded = call("shell", json!({"command": "risky", "description": "once more"}));
        assert_eq!(
            decision(&session, reworded).await,
            "asker: sure (a person has already declined it)"
        );
        judge(&session, prompt()).await;
    }
}

#[tokio::test]
async fn a_time_limit_leaves_out_the_wait_for_a_person() {
    let limit = "  limit: {handler: loop.timeout, factory_params: {max_seconds: 60}}\n";
    let (test_engine, person) =
        (TestEngine::new(&(puppets(&[ASKER]) + limit)).await, Person::new());
    let session = test_engine.session(person.clone()).await;
    let pass = |seconds| test_engine.engine.store.clock().advance(seconds);
    assert_eq!(decision(&session, shell("ls")).await, "ALLOW");
    pass(30);
    let asked = risky(&session);
    let question = person.next_question().await;
    pass(600);
    question.answer(true);
    assert_eq!(asked.await.unwrap(), "ALLOW");
    pass(31);
    assert_eq!(decision(&session, shell("ls")).await, "limit: The time limit of 60 s is reached.");
}
