//! One session as one pass sees it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use checkrein_model::{Account, Action, Event, Scope, SessionId, Usage};
use checkrein_runtime::Context;
use checkrein_store::{
    AccountKey, AuditRecord, StateKey, StateOwner, StoreError, StoredValue, add_usage,
};
use parking_lot::Mutex;

use crate::accounts::first_day;
use crate::chain::Chain;
use crate::migration::Migration;
use crate::transaction::Staging;
use crate::{Catalog, ContextOverrides, EventContext, Policy, Session, Transaction};

/// What lasts through all the passes over one event.
#[derive(Default)]
pub struct DecisionState {
    /// A policy that judges this event after the whole chain.
    pub gate: Option<Arc<Policy>>,
    /// How many calls to models and servers its policies have made.
    pub calls: AtomicUsize,
}

impl DecisionState {
    /// Counts a call, and gives how many there were before it.
    pub fn count_call(&self) -> usize {
        self.calls.fetch_add(1, Ordering::Relaxed)
    }
}

/// A list of paths that describes the sandbox of the present turn.
#[derive(Clone, Copy)]
pub enum SandboxList {
    /// What the sandbox hides.
    Hidden,
    /// What checkpoints leave out.
    Unsaved,
    /// What the sandbox lets commands change.
    Writable,
}

pub struct Snapshot {
    pub session: Arc<Session>,
    pub staging: Arc<Staging>,
    pub chain: Arc<Chain>,
    pub context: Arc<Context>,
    pub overrides: ContextOverrides,
    pub charged: Option<Usage>,
    pub decision_state: Arc<DecisionState>,
    pub catalog: Option<Catalog>,
    /// Kept only if a policy can call out, since the pass then releases the tree's lock and must check
    /// its reads afterwards.
    reads: Option<Mutex<Reads>>,
    /// The migrations of the policies that have given a verdict. They commit with the decision, whatever it is.
    pub migrations: Mutex<HashMap<StateKey, Migration>>,
}

/// What a pass has read. What it reads twice is the same both times.
#[derive(Default)]
struct Reads {
    values: HashMap<StateKey, Option<StoredValue>>,
    spend: HashMap<(AccountKey, i64), Usage>,
    /// The session's last tool call, if the pass has asked for those.
    last_call: Option<Option<Arc<AuditRecord>>>,
}

impl Snapshot {
    pub fn new(
        transaction: &Transaction,
        event_context: &EventContext,
        decision_state: &Arc<DecisionState>,
    ) -> Arc<Self> {
        let session = transaction.session();
        let (record, overrides) = (&session.record, event_context.overrides.clone());
        let chain = session.chain().with_gate(decision_state.gate.as_ref());
        let (teams, team) = match &overrides.teams {
            Some(teams) => (Arc::clone(teams), teams.first().map(|team| team.as_str().into())),
            None => (Arc::clone(&chain.teams), chain.team.clone()),
        };
        let context = Context {
            teams,
            team,
            session: record.id.clone(),
            depth: session.lineage.len() as u32 - 1,
            user: overrides.user.clone().unwrap_or_else(|| record.user.clone()),
            agent: overrides.agent.clone().or_else(|| record.agent.clone()),
            model: event_context.model.clone(),
            workspace: overrides.workspace.clone().or_else(|| record.workspace.clone()),
            now: overrides.at.unwrap_or_else(|| session.now()),
        };
        Arc::new(Self {
            session: Arc::clone(session),
            staging: Arc::clone(&transaction.0),
            reads: chain.calls_out.then(Mutex::default),
            chain,
            context: context.into(),
            overrides,
            charged: event_context.charged,
            decision_state: Arc::clone(decision_state),
            catalog: event_context.catalog.clone(),
            migrations: Mutex::default(),
        })
    }

    /// Who shares the values of a scope, for a policy of `team` or of none.
    pub fn holder(&self, scope: Scope, team: Option<&Arc<str>>) -> StateOwner {
        match scope {
            Scope::Session => StateOwner::Session(self.context.session.clone()),
            Scope::Tree => StateOwner::Tree(self.session.root().clone()),
            Scope::User => StateOwner::User(self.context.user.as_str().into()),
            Scope::Team => {
                // No team's name has a slash.
                let of_one = || format!("/{}", self.context.user).into();
                StateOwner::Team(
                    team.or(self.context.team.as_ref()).map_or_else(of_one, Arc::clone),
                )
            }
            Scope::Server => StateOwner::Server,
        }
    }

    /// Where one of the host's own values is kept.
    pub fn key(&self, owner: &Arc<str>, scope: Scope, key: &str) -> StateKey {
        self.policy_key(owner, None, scope, key)
    }

    pub fn policy_key(
        &self,
        owner: &Arc<str>,
        team: Option<&Arc<str>>,
        scope: Scope,
        key: &str,
    ) -> StateKey {
        StateKey { holder: self.holder(scope, team), owner: Arc::clone(owner), key: key.into() }
    }

    /// Where one of the sandbox's lists of paths is kept.
    pub fn sandbox_key(&self, list: SandboxList) -> StateKey {
        let key = match list {
            SandboxList::Hidden => "hidden",
            SandboxList::Unsaved => "unsaved",
            SandboxList::Writable => "writable",
        };
        self.key(&"sandbox".into(), Scope::Session, key)
    }

    /// The paths on one of the sandbox's lists, if the present turn has that list.
    pub async fn sandbox_paths(
        &self,
        list: SandboxList,
    ) -> Result<Option<Vec<String>>, StoreError> {
        let stored = self.read(self.sandbox_key(list)).await?;
        Ok(stored.and_then(|it| serde_json::from_slice(&it).ok()))
    }

    pub async fn read(&self, key: StateKey) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.stored(&key).await?.map(|stored| stored.bytes))
    }

    pub async fn stored(&self, key: &StateKey) -> Result<Option<StoredValue>, StoreError> {
        if let Some(value) = self.reads.as_ref().and_then(|it| it.lock().values.get(key).cloned()) {
            return Ok(value);
        }
        let value = self.staging.stored(key).await?;
        self.reads.iter().for_each(|it| _ = it.lock().values.insert(key.clone(), value.clone()));
        Ok(value)
    }

    /// What an account has used, as seen by a policy that `attached_to` attached.
    pub async fn spent(
        &self,
        attached_to: &SessionId,
        account: Account,
    ) -> Result<Usage, StoreError> {
        if let Some(usage) = self.overrides.spent(account) {
            return Ok(usage);
        }
        let key = (self.session.account_key(attached_to, account), first_day(account));
        if let Some(usage) = self.reads.as_ref().and_then(|it| it.lock().spend.get(&key).copied()) {
            return Ok(usage);
        }
        let usage = self.staging.spent(&key.0, key.1).await?;
        if let Some(reads) = &self.reads {
            reads.lock().spend.insert(key, usage);
        }
        Ok(usage)
    }

    /// Adds the cost of the pass's own model call to the spend that it has read, so that this charge
    /// does not make the pass look stale.
    pub fn note_own_charge(&self, charged: Usage) {
        if let Some(reads) = &self.reads {
            reads.lock().spend.values_mut().for_each(|usage| *usage = add_usage(*usage, charged));
        }
    }

    pub async fn recent_calls(&self, limit: usize) -> Result<Vec<Arc<AuditRecord>>, StoreError> {
        let calls = self.staging.recent_calls(limit).await?;
        for reads in self.reads.iter().filter(|_| limit > 0) {
            reads.lock().last_call.get_or_insert(calls.last().cloned());
        }
        Ok(calls)
    }

    /// Takes the tree's lock again if the pass released it, and says whether all that it read still holds.
    pub async fn still_holds(&self) -> Result<bool, StoreError> {
        let had_tree_lock = self.staging.has_tree_lock();
        self.staging.enter().await?;
        let Some(reads) = self.reads.as_ref().filter(|_| !had_tree_lock) else { return Ok(true) };
        let Reads { values, spend, last_call } = std::mem::take(&mut *reads.lock());
        let mut holds =
            self.chain.has_same_policies(&self.session.chain()) && !self.session.has_ended();
        for (key, value) in values {
            holds &= self.staging.stored(&key).await? == value;
        }
        for ((account, since_day), usage) in spend {
            holds &= self.staging.spent(&account, since_day).await? == usage;
        }
        if let Some(last) = last_call {
            let name =
                |it: &Arc<AuditRecord>| (it.at.as_millisecond(), it.digest.clone(), it.micros);
            holds &=
                self.staging.recent_calls(1).await?.last().map(name) == last.as_ref().map(name);
        }
        Ok(holds)
    }

    pub fn action(&self, event: &Event) -> Option<Action> {
        self.chain.agent.action(event, self.context.workspace.as_deref())
    }

    /// Whether a subscription covers the model that the event is about, or else the one that is at work.
    pub fn is_covered(&self, event: &Event) -> bool {
        let model = event.model().or(self.context.model.as_deref());
        self.catalog.as_ref().zip(model).is_some_and(|(catalog, model)| catalog(model).is_covered)
    }

    /// Whether the event is a request to a model that costs nothing.
    pub fn is_free(&self, event: &Event) -> bool {
        let facts = self.catalog.as_ref().zip(event.model()).map(|(catalog, model)| catalog(model));
        facts.and_then(|facts| facts.price()).is_some_and(|price| price.is_free())
    }
}
