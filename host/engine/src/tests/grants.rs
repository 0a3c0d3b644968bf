//! The `llm` and `http` grants, as far as the engine governs them.

use super::*;

const LLM: &str = "grants: {llm: true}";

#[tokio::test]
async fn a_call_that_is_not_granted_denies_and_is_never_made() {
    let origin = "grants: {http: [{origin: 'https://api.example.com'}]}";
    let get = |url: &str| format!("{{get: ['{url}', []]}}");
    for (rule, more) in [
        ("{llm: hello}".to_owned(), origin),
        (get("https://api.example.com/"), LLM),
        (get("http://api.example.com/"), origin),
        (get("https://api.example.com:8443/"), origin),
        (get("https://api.example.com.example.net/"), origin),
        (get("https://api.example.com@example.net/"), origin),
        (get("https://me@api.example.com/"), origin),
    ] {
        let (test_engine, session) = session_under(&puppets(&[("p", &rule, more)])).await;
        assert!(
            decision(&session, shell("ls")).await.contains("which its entry does not grant"),
            "{rule}"
        );
        assert_eq!(*test_engine.model.calls.borrow(), 0);
    }
}

#[tokio::test]
async fn a_missing_or_misplaced_grant_is_refused_at_load() {
    let prompt = |path: &str| {
        format!(
            "policies: {{p: {{handler: {path}prompt.prompt_policy, factory_params: {{prompt: x}}}}}}"
        )
    };
    for (level, yaml, expected) in [
        (Level::Server, prompt(""), "Add `grants: {llm: true}`"),
        (Level::Session, prompt("omnigent.policies.builtins."), "Only an admin can attach it"),
        (Level::Session, puppets(&[("p", "", LLM)]), "only an admin can set `grants`"),
        (
            Level::Server,
            puppets(&[("p", "", "grants: {http: [{origin: 'http://example.com'}]}")]),
            "only for loopback",
        ),
        (
            Level::Server,
            puppets(&[("p", "", "grants: {http: [{origin: 'https://example.com/v1'}]}")]),
            "with no path",
        ),
    ] {
        let refusal = attach(level, &yaml).await.err().unwrap().to_string();
        assert!(refusal.contains(expected), "{refusal}");
    }
    attach(Level::Server, &prompt("omnigent.policies.builtins.")).await.unwrap();
}

#[tokio::test]
async fn a_slow_call_holds_up_no_other_decision_and_passes_no_limit() {
    let counter = ("calls", "{count: server, limit: 3}", "");
    let (test_engine, session) =
        session_under(&puppets(&[counter, ("p", "{when: think, llm: slow}", LLM)])).await;
    let slow = tokio::spawn({
        let session = Arc::clone(&session);
        async move { decision(&session, shell("think")).await }
    });
    test_engine.model.calls.subscribe().wait_for(|calls| *calls == 1).await.unwrap();

    let child = open(&test_engine, Some(&session), "", Person::always(false)).await;
    for other in [&session, &child, &test_engine.session(Person::always(false)).await] {
        assert_eq!(decision(other, shell("ls")).await, "ALLOW");
    }
    test_engine.model.released.send_replace(true);
    assert_eq!(slow.await.unwrap(), "calls: over the limit");
}

#[tokio::test]
async fn a_call_is_recorded_and_is_not_repeated_after_an_approval() {
    let test_engine =
        TestEngine::new(&puppets(&[("p", "{llm: hello, verdict: ask, reason: '{answer}'}", LLM)]))
            .await;
    let session = test_engine.session(Person::always(true)).await;
    assert_eq!(decision(&session, shell("ls")).await, "ALLOW");

    assert_eq!(*test_engine.model.calls.borrow(), 1);
    let exchange = json!({"request": {"llm": {"system": "Be brief.", "user": "hello", "schema": null}}, "answer": {"Ok": "hello"}});
    let recorded: Vec<_> = test_engine
        .audit(&session)
        .await
        .into_iter()
        .flat_map(|record| record.steps[0].exchanges.clone())
        .collect();
    assert_eq!(recorded, [exchange.clone(), exchange]);
}

#[tokio::test]
async fn a_call_that_never_ends_denies() {
    let (test_engine, session) = session_under(&puppets(&[("p", "{llm: slow}", LLM)])).await;
    let call = tokio::spawn(async move { decision(&session, shell("ls")).await });
    test_engine.model.calls.subscribe().wait_for(|calls| *calls == 1).await.unwrap();
    tokio::time::pause();
    assert_eq!(call.await.unwrap(), "p: The policy failed: no answer came within 60 s.");
}

#[tokio::test]
async fn too_many_calls_by_all_policies_are_denied_with_the_limit_for_the_event() {
    let names = Vec::from_iter((1..=65).map(|number| format!("p{number}")));
    let entries = Vec::from_iter(names.iter().map(|name| (name.as_str(), "{llm: hello}", LLM)));
    let (test_engine, session) = session_under(&puppets(&entries)).await;
    let denial = decision(&session, shell("ls")).await;
    assert!(denial.contains("their limit of 64 outside calls"), "{denial}");
    assert_eq!(*test_engine.model.calls.borrow(), 64);
}
