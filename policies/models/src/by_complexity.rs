use std::collections::VecDeque;

use checkrein_sdk::ModelCall;
use checkrein_sdk::prelude::*;
use sha2::{Digest, Sha256};

use crate::bounds::keep_last;
use crate::complexity::{self, Finding};
use crate::phrases::normalised;

const MAX_REMEMBERED: usize = 64;
/// The room left for a reply when the request names no limit, in tokens.
const USUAL_REPLY: u64 = 4096;

/// Sends the user's simple turns to a cheaper model.
///
/// A turn is a user's message and all the model calls that work on it. It is classed once, and a
/// session remembers its last 64 turns. Complex turns keep the model that the agent asked for.
///
/// - A message is complex if it has an attachment or is longer than `max_simple_bytes`. So is one
///   with a code block, a stack trace, several files, sentences or steps, or a word of design,
///   debugging or refactoring.
/// - A bare go-ahead, such as "yes, do it", takes the class of the turn before.
/// - Of the rest, the `rules` classifier finds greetings, look-ups, single commands and small edits
///   simple, in English and Chinese. Each must be one clause of at most 12 words that asks for no
///   judgement and nothing new. Whatever it does not recognise is complex.
/// - The `model` classifier asks a model about the rest, and needs the `llm` grant. A call that
///   fails, is not granted or does not fit a budget is a failure, which denies. With
///   `on_error: abstain`, that request keeps the agent's model instead.
///
/// Once a call's input and longest reply do not fit the simple model's context window, the turn
/// stays with the agent's model. If the catalog lacks that window, set it under
/// `llm.model_catalog.overrides`. A call is never moved to a dearer model, nor from a fallback.
///
/// ```yaml
/// simple_model: claude-haiku-4-5
/// complex_words: [terraform, invoic*]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ByComplexity {
    /// Where simple turns go: `MODEL` or `PROVIDER/MODEL`.
    #[schemars(extend("format" = "model"))]
    simple_model: String,
    /// What decides the messages that show no sign of being complex.
    #[serde(default)]
    classifier: Classifier,
    /// The longest simple message, in bytes of UTF-8.
    #[serde(default = "usual_length")]
    #[schemars(range(min = 1, max = 1000))]
    max_simple_bytes: usize,
    /// More words or phrases that make a message complex. A final `*` stands for any ending.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    complex_words: Vec<String>,
    /// More that make it simple, for the `rules` classifier, unless something makes it complex.
    #[serde(default)]
    #[schemars(length(max = 1000))]
    simple_words: Vec<String>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Classifier {
    #[default]
    Rules,
    Model,
}

fn usual_length() -> usize {
    240
}

#[derive(Deserialize, Serialize)]
struct ClassedTurn {
    id: String,
    /// Tells the agent's own turns from its side requests and sub-agents, which offer other tools.
    tools: usize,
    simple: bool,
}

/// The least recently used first.
const TURNS: State<VecDeque<ClassedTurn>> = State::new(Scope::Session, "turns");

impl Policy for ByComplexity {
    const NAME: &str = "routing.by_complexity";
    const PHASES: &[Phase] = &[Phase::LlmRequest];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        if self.simple_model.trim().is_empty() || self.simple_model.ends_with('/') {
            return Err("`simple_model` names no model. Write MODEL or PROVIDER/MODEL".into());
        }
        let mut words = self.complex_words.iter().chain(&self.simple_words);
        match words.find(|word| normalised(word).is_empty()) {
            Some(word) => {
                Err(format!("the word {word:?} has no letter or digit. Remove it").into())
            }
            None => Ok(()),
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call: ModelCall = event.data()?;
        if call.fallback {
            return Ok(Verdict::Abstain);
        }
        let name = call.turn.as_ref().map_or(&call.last_user_message, |turn| &turn.id);
        let id = hex::encode(&Sha256::digest(name)[..8]);
        let mut turns = TURNS.get()?;
        let known = turns.iter().position(|turn| turn.id == id).and_then(|at| turns.remove(at));
        let simple = self.has_room(&call)
            && known.map_or_else(|| self.is_simple(&call, &turns), |turn| Ok(turn.simple))?;
        turns.push_back(ClassedTurn { id, tools: call.tools_count, simple });
        keep_last(&mut turns, MAX_REMEMBERED);
        TURNS.set(&turns)?;

        if simple && call.model != self.simple_model && !self.costs_more_than(&call.model) {
            effects::set_model(&self.simple_model);
        }
        Ok(Verdict::Abstain)
    }
}

impl ByComplexity {
    fn is_simple(&self, call: &ModelCall, earlier: &VecDeque<ClassedTurn>) -> Result<bool> {
        let (text, has_more) = match &call.turn {
            Some(turn) => (&turn.text, turn.attachments > 0 || turn.length > self.max_simple_bytes),
            None => (&call.last_user_message, false),
        };
        if has_more || text.len() > self.max_simple_bytes || text.trim().is_empty() {
            return Ok(false);
        }
        let finding = complexity::by_rules(text, &self.complex_words, &self.simple_words);
        Ok(match (finding, &self.classifier) {
            (Finding::Complex, _) => false,
            (Finding::GoAhead, _) => {
                let before = earlier.iter().rfind(|turn| turn.tools == call.tools_count);
                before.is_some_and(|turn| turn.simple)
            }
            (finding, Classifier::Rules) => finding == Finding::Simple,
            (_, Classifier::Model) => complexity::model_finds_simple(text, None)?,
        })
    }

    fn has_room(&self, call: &ModelCall) -> bool {
        let reply = call.max_output_tokens.unwrap_or(USUAL_REPLY);
        let needed = call.input_tokens.unwrap_or(0).saturating_add(reply);
        catalog::context_window(&self.simple_model).is_none_or(|window| needed <= window)
    }

    /// Compares calls of one fixed size, so that the answer holds for the whole turn.
    fn costs_more_than(&self, model: &str) -> bool {
        let price = |model| catalog::price(model, 10_000, 1_000);
        price(&self.simple_model).zip(price(model)).is_some_and(|(simple, asked)| simple > asked)
    }
}
