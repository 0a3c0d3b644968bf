//! An event to decide, and the decision on it.

use checkrein_engine::{ChainDecision, Question};
use checkrein_model::{Decision, Directives, FinalDecision, Json, Level, Objection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// An event to decide.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Evaluation {
    /// `{"type", "data"}`. Of its `context`, only `model` and `turn_final` are read.
    #[schemars(with = "Map<String, Value>")]
    pub event: Json,
}

/// An event to decide, and what to open its session with if that is new.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamedEvaluation {
    /// `{"type", "data"}`. Of its `context`, only `model` and `turn_final` are read.
    #[schemars(with = "Map<String, Value>")]
    pub event: Json,
    /// The agent's name, which need not be a known one.
    pub agent: Option<String>,
    /// The absolute path of the folder that it works in.
    pub workspace: Option<String>,
}

/// The decision on one event.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DecisionResponse {
    /// The chain's answer.
    #[schemars(with = "String", extend("enum" = ["ALLOW", "ASK", "DENY"]))]
    pub decision: Decision,
    /// The policy that decided, if one did.
    #[serde(deserialize_with = "Option::deserialize")]
    #[schemars(with = "Option<String>")]
    pub policy: Option<String>,
    /// That policy's level.
    #[schemars(with = "Option<String>")]
    pub level: Option<Level>,
    /// Why it asks or denies.
    pub reason: Option<String>,
    /// The event's data, if policies changed it. Act on this in place of what was sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data: Option<Json>,
    /// On ASK, the approval to wait for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval_id: Option<String>,
    /// Notes that the model should read next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reminders: Vec<String>,
    /// The prompt with which the agent should go on, in place of stopping.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub another_turn: Option<String>,
    /// Why the session can do nothing more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<String>,
    /// Whether a policy vouches for the rights that the call asks for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub permit: bool,
}

impl DecisionResponse {
    fn new(decision: Decision, by: Option<(String, Level)>, reason: Option<String>) -> Self {
        let (policy, level) = by.unzip();
        Self {
            decision,
            policy,
            level,
            reason,
            data: None,
            approval_id: None,
            reminders: Vec::new(),
            another_turn: None,
            stop: None,
            permit: false,
        }
    }

    /// An ASK or a DENY.
    pub fn objecting(decision: Decision, Objection { policy, reason }: Objection) -> Self {
        Self::new(decision, policy, Some(reason))
    }
}

impl From<&Question> for DecisionResponse {
    fn from(question: &Question) -> Self {
        let data = question.rewritten.then(|| question.event.data_json());
        Self { data, ..Self::objecting(Decision::Ask, question.summary()) }
    }
}

impl From<&FinalDecision> for DecisionResponse {
    fn from(decided: &FinalDecision) -> Self {
        let Directives { reminders, another_turn, stop, permit, .. } = decided.directives.clone();
        let response = match decided.denial.clone() {
            Some(denial) => Self::objecting(Decision::Deny, denial),
            None => Self {
                data: decided.rewritten.then(|| decided.event.data_json()),
                another_turn,
                ..Self::new(Decision::Allow, decided.allowed_by.clone(), None)
            },
        };
        Self { reminders, stop: stop.map(|stop| stop.reason), permit, ..response }
    }
}

impl From<&ChainDecision> for DecisionResponse {
    fn from(chain_decision: &ChainDecision) -> Self {
        match chain_decision {
            ChainDecision::Asked(question) => {
                Self { approval_id: Some(question.id.clone()), ..Self::from(&**question) }
            }
            ChainDecision::Final(decided) => Self::from(&**decided),
        }
    }
}

impl From<DecisionResponse> for Objection {
    fn from(DecisionResponse { policy, level, reason, .. }: DecisionResponse) -> Self {
        Self { policy: policy.zip(level), reason: reason.unwrap_or("no reason was given.".into()) }
    }
}
