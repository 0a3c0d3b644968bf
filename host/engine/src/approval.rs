//! Asking a person.

use std::sync::Arc;
use std::time::Duration;

use checkrein_config::AnswerRule;
use checkrein_model::{Action, Answer, Event, Objection, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::ChainDecision;
use crate::nested::AllowedCalls;

/// Whoever answers a session's questions.
#[async_trait::async_trait]
pub trait Approver: Send + Sync {
    /// Puts a question to a person. The future is dropped if the question is withdrawn.
    async fn ask(&self, question: &Question) -> Answer;

    /// What the person who accepted a question tells the model.
    async fn note_with(&self, _question: &str) -> Option<String> {
        None
    }

    /// Whether a repeat of a request that was just declined is denied without a question. A script wants each one put.
    fn is_spared_repeats(&self) -> bool {
        true
    }

    /// Called once for each question that it was asked, with the answer and the decision that followed.
    /// That decision is not concealed, so it may hold the originals of masked values.
    fn concluded(&self, _question: &str, _reply: &Answer, _chain_decision: &ChainDecision) {}
}

/// An action that waits for approval, with every reason at once.
#[derive(Clone, Debug)]
pub struct Question {
    /// A name that no other question has.
    pub id: String,
    /// Whose action it is.
    pub session: SessionId,
    /// Whose session that is.
    pub user: String,
    /// The team that it is billed to.
    pub team: Option<String>,
    /// The model that is at work.
    pub model: Option<String>,
    /// Who may accept it.
    pub answer_rule: AnswerRule,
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
    /// What an approval for the rest of the session would cover, in words. None if a policy that
    /// asks forbids one.
    pub session_scope: Option<String>,
    /// Whether the same may be approved for good, in the session's workspace.
    pub allows_always: bool,
    /// What an approval would cover.
    pub consent: Consent,
}

impl Question {
    /// The asks, with those that give the same reason as an earlier one left out.
    pub fn distinct_asks(&self) -> Vec<Objection> {
        distinct(&self.asks)
    }

    /// All the asks as one.
    pub fn summary(&self) -> Objection {
        joined(&self.asks)
    }

    /// The question with its answer, with which to decide its event again.
    pub fn answered(&self, reply: Answer) -> Answered {
        Answered {
            event: Arc::clone(&self.event),
            asked: self.summary(),
            consent: self.consent.clone(),
            reply,
        }
    }

    /// The denial that follows when the question gets no yes.
    pub fn refusal(&self, why: &str) -> Objection {
        self.summary().because(why)
    }
}

/// A question that has been answered.
pub struct Answered {
    /// The action as it was shown.
    pub event: Arc<Event>,
    /// All the asks as one.
    pub asked: Objection,
    /// What an approval would cover.
    pub consent: Consent,
    /// The answer.
    pub reply: Answer,
}

/// Asks, with those that give the same reason as an earlier one left out.
pub fn distinct(asks: &[Objection]) -> Vec<Objection> {
    let is_first = |(at, ask): &(usize, &Objection)| {
        asks[..*at].iter().all(|earlier| earlier.reason != ask.reason)
    };
    asks.iter().enumerate().filter(is_first).map(|(_, ask)| ask.clone()).collect()
}

/// Several asks as one, under the name of the first policy that asked.
pub fn joined(asks: &[Objection]) -> Objection {
    let asks = distinct(asks);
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

/// What a person has agreed to, for one exact action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    action: String,
    asks: Vec<Ask>,
    /// Those of the asks that are approved for the rest of the session.
    lasting: Vec<Ask>,
    /// Those of the asks that are approved for good.
    #[serde(default)]
    always: Vec<Ask>,
    /// How many questions have led to it.
    pub(crate) questions: usize,
    /// For a call that holds code: what has come of the nested calls before the one in question.
    #[serde(default)]
    pub(crate) earlier: AllowedCalls,
    /// For a `file_change`: the paths that a refusal puts back. With none, it puts back all.
    #[serde(default)]
    pub(crate) files: Vec<String>,
    /// When the last question was put.
    #[serde(default)]
    pub(crate) asked_at: Option<Timestamp>,
    /// What those who accepted tell the model.
    #[serde(default)]
    pub(crate) notes: Vec<String>,
}

/// The scope of an approval for the session, where no policy states a wider one.
pub const EXACT_SCOPE: &str = "exactly this action";

/// One policy's question: the owner of its state, and all the words that a person reads of it.
pub type Ask = (String, String);

impl Consent {
    /// Adds what a person said as they accepted.
    pub fn add_note(&mut self, message: &str) {
        self.notes.push(format!("A person approved your last action, and said: {message}"));
    }

    /// The same, for the rest of the session too, where a policy permits that.
    pub(crate) fn lasting(self) -> Self {
        Self { lasting: self.asks.clone(), ..self }
    }

    /// The same, for good too, where a policy permits that.
    pub(crate) fn always(self) -> Self {
        Self { always: self.asks.clone(), ..self }
    }

    /// The consent that approving these further asks would give. Earlier asks count only if the action
    /// is the same.
    pub(crate) fn with(&self, action: &Event, asks: Vec<Ask>) -> Self {
        let mut consent = if self.is_for(action) { self.clone() } else { Self::default() };
        consent.asks.extend(asks);
        Self { action: action.digest().hex(), questions: self.questions + 1, ..consent }
    }

    pub(crate) fn about(self, files: Vec<String>) -> Self {
        Self { files, ..self }
    }

    pub(crate) fn asked_at(self, moment: Timestamp) -> Self {
        Self { asked_at: Some(moment), ..self }
    }

    pub(crate) fn is_for(&self, action: &Event) -> bool {
        !self.action.is_empty() && self.action == action.digest().hex()
    }

    pub(crate) fn covers(&self, action: &Event, ask: &Ask) -> bool {
        self.is_for(action) && self.asks.contains(ask)
    }

    pub(crate) fn is_always(&self, ask: &Ask) -> bool {
        self.always.contains(ask)
    }

    pub(crate) fn lasts(&self, ask: &Ask) -> bool {
        self.lasting.contains(ask)
    }
}
