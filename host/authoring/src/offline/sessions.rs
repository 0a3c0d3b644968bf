//! The sessions that `eval`'s lines name. They live in memory, and end with the command.

use std::collections::HashMap;
use std::pin::Pin;
use std::sync::Arc;

use checkrein_api::DecisionResponse;
use checkrein_engine::{
    Answer, Approver, Engine, GrantedServices, PolicyRecord, Question, Session, SessionSpec,
};
use checkrein_model::ToolMap;
use checkrein_setup::Setup;
use checkrein_store::{SqlStore, StoreError};
use parking_lot::Mutex;
use serde_json::Value;

use super::Line;

/// An engine with a store in memory, and the sessions that lines have opened in it.
pub struct OfflineSessions {
    setup: Setup,
    engine: Arc<Engine>,
    approver: Arc<ScriptedApprover>,
    /// Each session by the name that the lines use, with its parent's.
    open: HashMap<String, (Arc<Session>, Option<String>)>,
}

/// Answers as the present line says, and keeps the first question that it raised.
#[derive(Default)]
struct ScriptedApprover(Mutex<(bool, Option<Question>)>);

#[async_trait::async_trait]
impl Approver for ScriptedApprover {
    async fn ask(&self, question: &Question) -> Answer {
        let (approve, first) = &mut *self.0.lock();
        first.get_or_insert_with(|| question.clone());
        if *approve { Answer::Approved } else { Answer::Declined(None) }
    }

    fn is_spared_repeats(&self) -> bool {
        false
    }
}

impl OfflineSessions {
    /// `services` answers the policies' calls to models and servers.
    pub fn new(setup: Setup, services: Arc<dyn GrantedServices>) -> Result<Self, StoreError> {
        let engine = Engine::new(
            Arc::new(SqlStore::in_memory()?),
            services,
            setup.rules(ToolMap::default()),
        );
        Ok(Self { setup, engine, approver: Arc::default(), open: HashMap::new() })
    }

    /// The decision on a line. An ASK is reported as one, even if the line approves it.
    ///
    /// The future is boxed so that it is compiled here, for speed, and not in the command's crate, for size.
    pub fn decide(
        &mut self,
        line: Line,
    ) -> Pin<Box<dyn Future<Output = Result<DecisionResponse, String>> + '_>> {
        Box::pin(self.decide_line(line))
    }

    async fn decide_line(&mut self, mut line: Line) -> Result<DecisionResponse, String> {
        let session = self.session(&line).await?;
        *self.approver.0.lock() = (line.approve, None);
        line.event_context.catalog = Some(self.setup.providers.catalog_for(None));
        let decided = session.judge(line.event, &line.event_context).await;
        let question = self.approver.0.lock().1.take();
        Ok(question
            .as_ref()
            .map_or_else(|| DecisionResponse::from(&decided), DecisionResponse::from))
    }

    /// The session of this name, once a line has opened it.
    pub fn get(&self, name: &str) -> Option<&Arc<Session>> {
        self.open.get(name).map(|(session, _)| session)
    }

    async fn session(&mut self, line: &Line) -> Result<Arc<Session>, String> {
        let name = &line.session;
        if let Some(parent) = line.parent.as_ref().filter(|parent| !self.open.contains_key(*parent))
        {
            self.open(parent, None, Vec::new()).await?;
        }
        match self.open.get(name) {
            Some(_) if line.policies.is_some() => Err(format!(
                "the session {name:?} is already open. Give `policies` on its first line."
            )),
            Some((_, parent)) if line.parent.is_some() && line.parent != *parent => Err(format!(
                "the session {name:?} is already open, and not under that parent. Give `parent` on its first line."
            )),
            Some((session, _)) => Ok(Arc::clone(session)),
            None => {
                let policies = records(line.policies.as_ref())?;
                self.open(name, line.parent.clone(), policies).await
            }
        }
    }

    async fn open(
        &mut self,
        name: &str,
        parent: Option<String>,
        policies: Vec<PolicyRecord>,
    ) -> Result<Arc<Session>, String> {
        let spec = SessionSpec {
            parent: parent
                .as_ref()
                .and_then(|parent| self.open.get(parent))
                .map(|(session, _)| Arc::clone(session)),
            user: "local".into(),
            agent: self.setup.agent.default.clone(),
            policies,
            ..SessionSpec::default()
        };
        let session = self
            .engine
            .open(spec, self.approver.clone())
            .await
            .map_err(|error| error.to_string())?;
        self.open.insert(name.into(), (Arc::clone(&session), parent));
        Ok(session)
    }
}

fn records(policies: Option<&Value>) -> Result<Vec<PolicyRecord>, String> {
    let Some(policies) = policies else { return Ok(Vec::new()) };
    let entries = policies.as_object().ok_or("`policies` must be a map of entries by name.")?;
    Ok(entries
        .iter()
        .map(|(name, entry)| PolicyRecord {
            locked: true,
            ..PolicyRecord::new(name, entry.clone(), "local")
        })
        .collect())
}
