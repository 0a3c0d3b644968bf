//! What one pass has read, so that the commit can check that it still holds.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::{Account, Action, Event, Scope, SessionId, Timestamp, Usage};
use checkrein_runtime::Context;
use checkrein_store::{StateKey, StoreError, Stored};
use parking_lot::Mutex;

use crate::chain::Chain;
use crate::migration::Migration;
use crate::sitting::Sitting;
use crate::{Catalog, Occasion, Pretence, Session};

/// One session at one moment. A value that is read twice is the same both times.
pub struct Snapshot {
    pub session: Arc<Session>,
    pub chain: Arc<Chain>,
    pub context: Arc<Context>,
    pub pretence: Pretence,
    pub charged: Option<Usage>,
    pub sitting: Arc<Sitting>,
    pub catalog: Option<Catalog>,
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

    /// Where the paths are kept that the sandbox of the present turn hides.
    pub fn hidden_key(&self) -> StateKey {
        self.key("sandbox", Scope::Session, "hidden")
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
        self.chain.agent.action(event, self.context.workspace.as_deref())
    }

    /// Whether the event is a request to a model that costs nothing.
    pub fn is_free(&self, event: &Event) -> bool {
        let facts = self.catalog.as_ref().zip(event.model()).map(|(catalog, model)| catalog(model));
        facts.and_then(|facts| facts.price()).is_some_and(|price| price.is_free())
    }
}
