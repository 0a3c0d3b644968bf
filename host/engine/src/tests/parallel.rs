//! Limits under parallel calls, and a store that fails.

use checkrein_store::{DataKey, SqlStore};
use tokio::task::JoinSet;

use super::*;

async fn allowed(sessions: impl IntoIterator<Item = Arc<Session>>) -> usize {
    let calls =
        sessions.into_iter().map(|session| async move { decision(&session, shell("ls")).await });
    let decisions = calls.collect::<JoinSet<_>>().join_all().await;
    assert!(
        decisions.iter().all(|said| said == "ALLOW" || said.contains("limit")),
        "{decisions:?}"
    );
    decisions.iter().filter(|said| *said == "ALLOW").count()
}

fn call_limit(limit: u32) -> String {
    format!(
        "policies: {{calls: {{handler: safety.max_tool_calls_per_session, factory_params: {{limit: {limit}}}}}}}"
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_hundred_calls_at_once_exactly_five_pass_a_limit_of_five() {
    let (_engine, session) = session_under(&call_limit(5)).await;
    assert_eq!(allowed(vec![session; 200]).await, 5);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_shared_limit_is_exact_across_sessions_and_across_engines_on_one_file() {
    for scope in ["user", "server"] {
        let folder = tempfile::tempdir().unwrap();
        let yaml = puppets(&[("p", &format!("{{count: {scope}, limit: 50}}"), "")]);
        let mut sessions = Vec::new();
        for _ in 0..2 {
            let test_engine = TestEngine::on(
                Arc::new(
                    SqlStore::open(&folder.path().join("db"), false, DataKey::random()).unwrap(),
                ),
                &yaml,
            )
            .await;
            for _ in 0..50 {
                sessions.push(test_engine.session(Person::always(false)).await);
            }
        }
        assert_eq!(allowed(sessions).await, 50, "{scope}");
    }
}

#[tokio::test]
async fn a_child_obeys_its_own_stricter_limit_and_its_parents() {
    let test_engine = TestEngine::new("").await;
    let parent = open(&test_engine, None, &call_limit(6), Person::always(false)).await;
    for (own, expected) in [(call_limit(2), 2), (call_limit(100), 6), (String::new(), 6)] {
        let child = open(&test_engine, Some(&parent), &own, Person::always(false)).await;
        let grandchild = open(&test_engine, Some(&child), "", Person::always(false)).await;
        assert_eq!(allowed(vec![child; 10]).await, expected);
        assert_eq!(allowed(vec![grandchild; 10]).await, expected);
    }
}

#[tokio::test]
async fn a_store_that_fails_denies_even_with_no_policy() {
    for (table, yaml) in [("journal", String::new()), ("state", call_limit(5))] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let test_engine = TestEngine::on(
            Arc::new(SqlStore::open(&path, false, DataKey::random()).unwrap()),
            &yaml,
        )
        .await;
        let session = test_engine.session(Person::always(true)).await;
        rusqlite::Connection::open(&path)
            .unwrap()
            .execute_batch(&format!("DROP TABLE {table}"))
            .unwrap();

        let said = decision(&session, shell("ls")).await;
        assert!(said.starts_with("host") && said.contains("the store failed"), "{said}");
    }
}
