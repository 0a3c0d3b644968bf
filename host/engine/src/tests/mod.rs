//! The engine with real guests and a real store.

mod approvals;
mod grants;
mod hostile;
mod loading;
mod model;
mod parallel;
mod rules;

use std::sync::Arc;

use checkrein_model::{Event, EventData, Level, Ruling, ToolCall};
use serde_json::{Value, json};

use crate::testing::{Person, Rig, attach};
use crate::{Occasion, Session, SessionSpec};

fn call(name: &str, arguments: Value) -> Event {
    Event::from_agent(EventData::ToolCall(ToolCall::new(name, arguments)))
}

fn shell(command: &str) -> Event {
    call("shell", json!({"command": command}))
}

async fn judge(session: &Arc<Session>, event: Event) -> Ruling {
    session.judge(event, &Occasion::default()).await
}

/// "ALLOW", or the denier's name and reason.
async fn verdict(session: &Arc<Session>, event: Event) -> String {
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
    rig: &Rig,
    parent: Option<&Arc<Session>>,
    session_level: &str,
    person: Arc<Person>,
) -> Arc<Session> {
    let policies = crate::testing::records(session_level);
    let spec = SessionSpec { parent: parent.cloned(), policies, ..rig.spec.clone() };
    rig.engine.open(spec, person).await.unwrap()
}

async fn session_under(yaml: &str) -> (Rig, Arc<Session>) {
    let rig = Rig::new(yaml).await;
    let session = rig.session(Person::always(false)).await;
    (rig, session)
}
