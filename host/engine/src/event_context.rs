//! What is known about an event besides its own content.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use checkrein_model::{Account, ModelFacts, Money, Timestamp, TraceParent, Usage};
use checkrein_runtime::Probe;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// Finds a model's facts by the name that a policy would give to `set-model`.
pub type Catalog = Arc<dyn Fn(&str) -> ModelFacts + Send + Sync>;

/// What the caller knows about an event that the session does not.
#[derive(Clone, Default)]
pub struct EventContext {
    /// The model that the exchange uses.
    pub model: Option<String>,
    /// Without one, nothing is known of any model.
    pub catalog: Option<Catalog>,
    /// What the reply that is being judged was charged.
    pub charged: Option<Usage>,
    /// The caller's span.
    pub trace: Option<TraceParent>,
    /// Facts that replace the host's own.
    pub overrides: ContextOverrides,
}

impl EventContext {
    /// An event in an exchange with `model`.
    pub fn for_model(model: &str) -> Self {
        Self { model: Some(model.into()), ..Self::default() }
    }
}

/// Facts that replace the host's own, for deciding events offline. Never fill one in from a
/// caller that is being governed.
#[derive(Clone, Debug, Default)]
pub struct ContextOverrides {
    /// The time.
    pub at: Option<Timestamp>,
    /// The user.
    pub user: Option<String>,
    /// Their teams, of which the first is billed.
    pub teams: Option<Arc<[String]>>,
    /// The agent's name.
    pub agent: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// The session's labels.
    pub labels: Option<BTreeMap<String, String>>,
    /// The usage of the whole session tree.
    pub tree_usage: Option<Usage>,
    /// The usage of the session and its descendants.
    pub subtree_usage: Option<Usage>,
    /// The user's spend, which is their team's too, each amount with a moment in its day.
    pub user_days: Option<Vec<(Timestamp, Money)>>,
    /// Answers every call to a model or a server, so that none is made.
    pub recording: Option<Arc<Recording>>,
    /// Whether the decision is only worked out, and nothing is committed.
    pub is_dry: bool,
    /// Collects the guests' logs and memory use.
    pub probe: Option<Arc<Probe>>,
}

/// What models and servers answered to policies when an event was first decided.
#[derive(Debug, Default)]
pub struct Recording {
    /// The requests and their answers, as the steps of the event's audit record hold them.
    pub exchanges: Vec<Value>,
    /// Set once a policy has made a request that is not among them.
    pub has_missed: AtomicBool,
    /// The policies that have been consulted.
    pub consulted: Mutex<BTreeSet<String>>,
}

impl Recording {
    pub(crate) fn answer(&self, request: &Value) -> Value {
        let found = self.exchanges.iter().find(|exchange| exchange["request"] == *request);
        self.has_missed.fetch_or(found.is_none(), Ordering::Relaxed);
        found
            .map_or(json!({"Err": "no answer was recorded"}), |exchange| exchange["answer"].clone())
    }

    pub(crate) fn has_endpoint(&self, name: &str) -> bool {
        self.exchanges.iter().any(|exchange| exchange["request"]["post"]["endpoint"] == name)
    }
}

impl ContextOverrides {
    pub(crate) fn spent(&self, account: Account) -> Option<Usage> {
        match account {
            Account::Tree => self.tree_usage,
            Account::Session | Account::Subtree | Account::Attached => self.subtree_usage,
            Account::UserSince(since) | Account::TeamSince(since) => {
                let days = self
                    .user_days
                    .as_ref()?
                    .iter()
                    .filter(|(moment, _)| day(*moment) >= day(since));
                let cost = Money(days.fold(0, |sum, (_, cost)| cost.0.saturating_add(sum)));
                Some(Usage { cost, ..Usage::default() })
            }
        }
    }
}

/// The UTC day of a moment, counted from 1970.
pub fn day(moment: Timestamp) -> i64 {
    moment.as_second().div_euclid(86_400)
}
