//! The engine with real guests and a real store.

mod approvals;
mod grants;
mod hostile;
mod loading;
mod model;
mod parallel;
mod rules;

use std::sync::Arc;

use checkrein_model::{Event, EventData, FinalDecision, Level, ToolCall};
use serde_json::{Value, json};

use crate::testing::{Person, TestEngine, attach};
use crate::{EventContext, Session, SessionSpec};

fn call(name: &str, arguments: Value) -> Event {
    Event::from_agent(EventData::ToolCall(ToolCall::new(name, arguments)))
}

fn shell(command: &str) -> Event {
    call("shell", json!({"command": command}))
}

async fn judge(session: &Arc<Session>, event: Event) -> FinalDecision {
    session.judge(event, &EventContext::default()).await
}

/// "ALLOW", or the denier's name and reason.
async fn decision(session: &Arc<Session>, event: Event) -> String {
    match judge(session, event).await.denial {
        None => "ALLOW".into(),
        Some(denial) => {
            format!("{}: {}", denial.policy.map_or("host".into(), |(name, _)| name), denial.reason)
        }
    }
}

/// A `policies` block of puppets: each is a name, its rules, and more keys for its entry.
fn puppets(entries: &[(&str, &str, &str)]) -> String {
    let entry = |(name, rules, more): &(&str, &str, &str)| {
        format!(
            "  {name}: {{handler: test.puppet, factory_params: {{rules: [{rules}]}}, {more}}}\n"
        )
    };
    format!("policies:\n{}", entries.iter().map(entry).collect::<String>())
}

async fn open(
    test_engine: &TestEngine,
    parent: Option<&Arc<Session>>,
    session_level: &str,
    person: Arc<Person>,
) -> Arc<Session> {
    let policies = crate::testing::records(session_level);
    let spec = SessionSpec { parent: parent.cloned(), policies, ..test_engine.spec.clone() };
    test_engine.engine.open(spec, person).await.unwrap()
}

async fn session_under(yaml: &str) -> (TestEngine, Arc<Session>) {
    let test_engine = TestEngine::new(yaml).await;
    let session = test_engine.session(Person::always(false)).await;
    (test_engine, session)
}
