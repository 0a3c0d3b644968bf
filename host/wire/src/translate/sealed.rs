//! A model's reasoning, and the signature that its provider wants back with it.
//!
//! The client keeps the history, so a signature from another wire travels in the field where the
//! client's own wire has one. It is wrapped, so that it goes back only to whoever can verify it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use checkrein_model::json::Node;
use serde::{Deserialize, Serialize};

use crate::encoded;

/// Its length is a multiple of three, so every envelope begins with [`ENVELOPE_START`].
const LABEL: &str = "checkrein";
/// [`LABEL`] in base64.
pub const ENVELOPE_START: &str = "Y2hlY2tyZWlu";

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Thought {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    pub seal: Option<Seal>,
    /// The id of the provider that wrote it, if that is known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Seal {
    /// A signature of the text, which Anthropic, Bedrock and Vertex all verify.
    Claude(String),
    /// The data of a block that Claude's provider has hidden.
    Redacted(String),
    /// A reasoning item of Responses.
    Item { id: String, encrypted: String },
    /// A signature that belongs on the call that follows.
    Gemini(String),
    /// OpenRouter's `reasoning_details`, as JSON.
    Details(String),
    /// No signature: the server wants the text back as `reasoning_content`.
    Plain,
}

impl Thought {
    pub fn sealed(text: String, seal: Seal) -> Self {
        Self { text, seal: Some(seal), by: String::new() }
    }

    pub fn is_claudes(&self) -> bool {
        matches!(self.seal, Some(Seal::Claude(_) | Seal::Redacted(_)))
    }

    /// Its seal, if this provider could verify it.
    pub fn seal_for(&self, provider: &str) -> Option<&Seal> {
        self.seal
            .as_ref()
            .filter(|_| self.is_claudes() || self.by.is_empty() || self.by == provider)
    }
}

/// The thoughts as one base64 string. A text is left out unless it is signed, since the client has it.
pub fn wrap<'t>(thoughts: impl IntoIterator<Item = &'t Thought>) -> String {
    let needed = |thought: &Thought| match thought.seal {
        Some(Seal::Claude(_)) => Some(thought.clone()),
        Some(_) => Some(Thought { text: String::new(), ..thought.clone() }),
        None => None,
    };
    let thoughts = Vec::from_iter(thoughts.into_iter().filter_map(needed));
    BASE64_STANDARD.encode(format!("{LABEL}{}", serde_json::json!(thoughts)))
}

/// Whether a value is a string that [`wrap`] wrote.
pub fn is_envelope(signature: Node<'_>) -> bool {
    signature.raw().strip_prefix('"').is_some_and(|text| text.starts_with(ENVELOPE_START))
}

/// What a signature from a client holds, given the text that came with it. One that is no
/// envelope is the `native` seal of the client's wire. A damaged envelope holds nothing.
pub fn unwrap(
    signature: String,
    text: String,
    native: impl FnOnce(String) -> Seal,
) -> Vec<Thought> {
    if signature.is_empty() {
        return Vec::new();
    }
    if !signature.starts_with(ENVELOPE_START) {
        return vec![Thought::sealed(text, native(signature))];
    }
    let bytes = BASE64_STANDARD.decode(&*encoded::standard(signature.into())).unwrap_or_default();
    let json = bytes.get(LABEL.len()..).unwrap_or_default();
    let mut thoughts: Vec<Thought> = serde_json::from_slice(json).unwrap_or_default();
    if let Some(plain) = thoughts.iter_mut().find(|it| matches!(it.seal, Some(Seal::Plain))) {
        plain.text = text;
    }
    thoughts
}
