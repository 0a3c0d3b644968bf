//! What one pass has read, so that the commit can check that it still holds.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::config::ModelFacts;
use checkrein_model::outside::{Completion, HttpRequest, HttpResponse, Post};
use checkrein_model::{
    Account, Action, Decision, Event, EventData, Scope, SessionId, Timestamp, Usage,
};
use checkrein_runtime::{Context, Failure, Records};
use checkrein_store::{StateKey, StoreError, Stored};
use parking_lot::Mutex;

use crate::chain::Chain;
use crate::migration::Migration;
use crate::sitting::Sitting;
use crate::{Catalog, Occasion, Policy, Pretence, Session};

/// One session at one moment. A value that is read twice is the same both times.
pub struct Snapshot {
    pub session: Arc<Session>,
    pub chain: Arc<Chain>,
    pub context: Arc<Context>,
    pub pretence: Pretence,
    pub charged: Option<Usage>,
    pub sitting: Arc<Sitting>,
    catalog: Option<Catalog>,
    reads: Mutex<HashMap<StateKey, Option<Stored>>>,
    /// Those of the policies that have answered. They commit with the decision, whatever it is.
    pub migrations: Mutex<HashMap<StateKey, Migration>>,
}

impl Snapshot {
    pub fn new(session: &Arc<Session>, occasion: &Occasion, sitting: &Arc<Sitting>) -> Arc<Self> {
        let (record, pretence) = (&session.record, occasion.pretence.clone());
        let context = Context {
            session: record.id.clone(),
            depth: session.lineage.len() as u32 - 1,
            user: pretence.user.clone().unwrap_or_else(|| record.user.clone()),
            agent: pretence.agent.clone().or_else(|| record.agent.clone()),
            model: occasion.model.clone(),
            workspace: pretence.workspace.clone().or_else(|| record.workspace.clone()),
            now: pretence.at.unwrap_or_else(Timestamp::now),
        };
        Arc::new(Self {
            session: Arc::clone(session),
            chain: session.chain().gated(sitting.gate.as_ref()),
            context: context.into(),
            pretence,
            charged: occasion.charged,
            sitting: Arc::clone(sitting),
            catalog: occasion.catalog.clone(),
            reads: Mutex::default(),
            migrations: Mutex::default(),
        })
    }

    pub fn key(&self, owner: &str, scope: Scope, key: &str) -> StateKey {
        let holder = match scope {
            Scope::Session => format!("session:{}", self.context.session),
            Scope::Tree => format!("tree:{}", self.session.root()),
            Scope::User => format!("user:{}", self.context.user),
            Scope::Server => "server".into(),
        };
        StateKey { owner: owner.into(), holder, key: key.into() }
    }

    pub async fn read(&self, key: StateKey) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.stored(key).await?.map(|stored| stored.bytes))
    }

    pub async fn stored(&self, key: StateKey) -> Result<Option<Stored>, StoreError> {
        if let Some(value) = self.reads.lock().get(&key) {
            return Ok(value.clone());
        }
        let value = self.session.engine.store.read(key.clone()).await?;
        self.reads.lock().insert(key, value.clone());
        Ok(value)
    }

    pub fn take_reads(&self) -> Vec<(StateKey, Option<Stored>)> {
        self.reads.lock().drain().collect()
    }

    pub async fn spent(
        &self,
        attached_to: &SessionId,
        account: Account,
    ) -> Result<Usage, StoreError> {
        match self.pretence.spent(account) {
            Some(usage) => Ok(usage),
            None => self.session.spent_under(attached_to, account).await,
        }
    }

    pub fn action(&self, event: &Event) -> Option<Action> {
        Some(self.chain.agent.tools.action(event.tool_call()?, self.context.workspace.as_deref()))
    }
}

/// A snapshot as one attached policy may see it.
pub struct View {
    pub snapshot: Arc<Snapshot>,
    pub owner: String,
    pub attached_to: SessionId,
    pub policy: Arc<Policy>,
    /// Each request that it has made of the outside, with the answer.
    pub exchanges: Arc<Mutex<Vec<serde_json::Value>>>,
    /// The values that it has taken over from another version.
    pub migrations: Arc<Mutex<HashMap<StateKey, Migration>>>,
}

pub fn unavailable(error: StoreError) -> Failure {
    Failure::Host(error.to_string())
}

#[async_trait::async_trait]
impl Records for View {
    async fn state(&self, scope: Scope, key: &str) -> Result<Option<Vec<u8>>, Failure> {
        self.current(scope, key).await
    }

    async fn state_bytes(&self, scope: Scope) -> Result<u64, Failure> {
        let StateKey { owner, holder, .. } = self.snapshot.key(&self.owner, scope, "");
        self.snapshot.session.engine.store.state_bytes(owner, holder).await.map_err(unavailable)
    }

    async fn labels(&self) -> Result<Vec<(String, String)>, Failure> {
        Ok(self.snapshot.labels().await.map_err(unavailable)?.into_iter().collect())
    }

    async fn spent(&self, account: Account) -> Result<Usage, Failure> {
        self.snapshot.spent(&self.attached_to, account).await.map_err(unavailable)
    }

    async fn recent_calls(&self, limit: u32) -> Result<Vec<(Action, bool)>, Failure> {
        let session = &self.snapshot.session;
        let records = session
            .engine
            .store
            .recent_calls(session.id().clone(), limit)
            .await
            .map_err(unavailable)?;
        let mut calls = Vec::new();
        for record in records {
            let mut event = Event::from_json(&record.event).map_err(Failure::Host)?;
            if let EventData::ToolCall(call) = &mut event.data {
                session.vault.restore_arguments(&mut call.arguments);
            }
            calls.extend(
                self.snapshot
                    .action(&event)
                    .map(|action| (action, record.decision == Decision::Allow)),
            );
        }
        Ok(calls)
    }

    fn model(&self, name: &str) -> ModelFacts {
        self.snapshot.catalog.as_ref().map(|catalog| catalog(name)).unwrap_or_default()
    }

    async fn complete(&self, request: Completion) -> Result<Result<String, String>, Failure> {
        self.call_model(request).await
    }

    async fn send(&self, request: HttpRequest) -> Result<Result<HttpResponse, String>, Failure> {
        self.call_server(request).await
    }

    fn has_endpoint(&self, name: &str) -> bool {
        let recording = self.snapshot.pretence.recording.as_ref();
        self.policy.endpoints.contains_key(name)
            || recording.is_some_and(|it| it.has_endpoint(name))
    }

    async fn post(&self, request: Post) -> Result<Result<HttpResponse, String>, Failure> {
        self.call_endpoint(request).await
    }
}
