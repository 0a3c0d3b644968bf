//! Asking a person.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{Action, Digest, Event, Objection, Ruling};

/// Whoever watches a session and answers its questions.
#[async_trait::async_trait]
pub trait Overseer: Send + Sync {
    /// Puts a question to a person. The future is dropped if the question is withdrawn.
    async fn ask(&self, question: &Question) -> Reply;

    /// Hears of each ruling once it is committed.
    fn observe(&self, _ruling: &Ruling) {}
}

/// An action that waits for approval, with every reason at once.
#[derive(Clone, Debug)]
pub struct Question {
    /// The action, exactly as it would go ahead.
    pub event: Arc<Event>,
    /// Whether policies changed it.
    pub rewritten: bool,
    /// Its tool call, normalised.
    pub action: Option<Arc<Action>>,
    /// Who asks, and why. There is at least one.
    pub asks: Vec<Objection>,
    /// How long the question waits.
    pub timeout: Duration,
}

impl Question {
    /// The asks, with those that give the same reason as an earlier one left out.
    pub fn distinct_asks(&self) -> Vec<Objection> {
        let is_first = |(at, ask): &(usize, &Objection)| {
            self.asks[..*at].iter().all(|earlier| earlier.reason != ask.reason)
        };
        self.asks.iter().enumerate().filter(is_first).map(|(_, ask)| ask.clone()).collect()
    }

    /// All the asks as one, under the name of the first policy that asked.
    pub fn summary(&self) -> Objection {
        let asks = self.distinct_asks();
        if let [only] = asks.as_slice() {
            return only.clone();
        }
        let named = |ask: &Objection| match &ask.policy {
            Some((name, _)) => format!("{name}: {}", ask.reason),
            None => ask.reason.clone(),
        };
        Objection {
            policy: asks.first().and_then(|first| first.policy.clone()),
            reason: asks.iter().map(named).collect::<Vec<_>>().join("; "),
        }
    }

    /// The denial that follows when the question gets no yes.
    pub(crate) fn refusal(&self, why: &str) -> Objection {
        let Objection { policy, reason } = self.summary();
        Objection { policy, reason: format!("{reason} ({why})") }
    }
}

/// The answer to a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// A person said yes.
    Approved,
    /// A person said no.
    Declined,
    /// There is no person.
    Unattended,
}

/// What a person has agreed to, while one event is being judged and no longer.
#[derive(Default)]
pub struct Approval {
    action: Option<Digest>,
    asks: Vec<Ask>,
}

/// One policy's question: its place in the chain, and its exact words.
pub type Ask = (usize, String);

impl Approval {
    pub fn grant(&mut self, action: Digest, asks: Vec<Ask>) {
        if self.action.replace(action) != Some(action) {
            self.asks.clear();
        }
        self.asks.extend(asks);
    }

    pub fn is_for(&self, action: Digest) -> bool {
        self.action == Some(action)
    }

    pub fn covers(&self, action: Digest, ask: &Ask) -> bool {
        self.is_for(action) && self.asks.contains(ask)
    }
}
