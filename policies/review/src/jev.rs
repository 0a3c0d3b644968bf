//! The first tier: TypeSafe's System One, asked both questions in one request.

use std::collections::BTreeMap;

use checkrein_sdk::prelude::*;
use serde_json::{Value, json};

use crate::opinion::{AUTHORIZATION, Opinion, Question, RISK, Service};

pub const ENDPOINT: &str = "jev";

/// The `jev` block.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Jev {
    /// A reply must name the same model, unless this one ends in `-latest`.
    #[schemars(length(min = 1, max = 200))]
    model: String,
    /// The least probability of an answer that is sure.
    #[schemars(range(min = 0.5, max = 1))]
    min_probability: f64,
    /// The least confidence of an answer that is sure.
    #[schemars(range(min = 0.5, max = 1))]
    min_confidence: f64,
    /// How long to wait.
    #[schemars(range(min = 1, max = 60_000))]
    timeout_ms: u32,
}

impl Default for Jev {
    fn default() -> Self {
        let model = "jev-1.13.0".into();
        Self { model, min_probability: 0.98, min_confidence: 0.95, timeout_ms: 5000 }
    }
}

#[derive(Deserialize)]
struct Reply {
    model: String,
    answers: Answers,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answers {
    authorization: Choice,
    risk: Choice,
}

#[derive(Deserialize)]
struct Choice {
    #[serde(rename = "type")]
    kind: String,
    choice: String,
    confidence: f64,
    probabilities: BTreeMap<String, f64>,
}

impl Jev {
    pub fn consult(&self, brief: &Value) -> Opinion {
        let asked = |Question { name, instructions, options }| {
            let criteria = Value::from_iter(options.iter().copied());
            (name, json!({"type": "choice", "instructions": instructions, "criteria": criteria}))
        };
        let questions = Value::from_iter([AUTHORIZATION, RISK].map(asked));
        let service = Service {
            endpoint: ENDPOINT,
            path: "/v1/systemone",
            timeout_ms: self.timeout_ms,
            max_reply_bytes: 64 << 10,
        };
        let request = json!({"model": self.model, "state": brief, "questions": questions});
        service.consult(&request, |reply| self.read(serde_json::from_str(reply).ok()?))
    }

    fn read(&self, Reply { model, answers }: Reply) -> Option<Opinion> {
        (model == self.model || self.model.ends_with("-latest")).then_some(())?;
        let authorization = self.weigh(&AUTHORIZATION, &answers.authorization)?;
        Some(match (authorization, self.weigh(&RISK, &answers.risk)?) {
            (Some("authorized"), Some("routine")) => Opinion::Allow,
            (Some("unapproved"), _) => Opinion::Deny("the user did not ask for it".into()),
            (Some("authorized"), Some(risk)) => {
                Opinion::Unresolved(format!("rated its risk {risk}"))
            }
            _ => Opinion::Unresolved("was not sure".into()),
        })
    }

    /// None if the figures do not agree with one another. Otherwise the choice, if it is sure.
    fn weigh(&self, question: &Question, answer: &Choice) -> Option<Option<&'static str>> {
        let Choice { kind, choice, confidence, probabilities } = answer;
        let (chosen, count) = (*probabilities.get(choice)?, question.options.len() as f64);
        let is_sound = kind == "choice"
            && probabilities.len() == question.options.len()
            && probabilities.keys().all(|name| question.option(name).is_some())
            && probabilities.values().all(|it| (0.0..=chosen.min(1.0)).contains(it))
            && (probabilities.values().sum::<f64>() - 1.0).abs() <= 0.001
            && (confidence - (count * chosen - 1.0) / (count - 1.0)).abs() <= 0.01;
        let is_sure = chosen >= self.min_probability && *confidence >= self.min_confidence;
        is_sound.then(|| question.option(choice).filter(|_| is_sure))
    }
}
