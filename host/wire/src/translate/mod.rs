//! Translation between wires, at the provider's edge.
//!
//! A request that has been judged is read into a [`Prompt`](prompt::Prompt), and written in the
//! provider's wire. The provider's reply is read into an [`Answer`](answer::Answer), and written in
//! the client's wire before it is judged. So policies always see what the client gets.

pub(crate) mod answer;
mod composed;
pub(crate) mod file;
pub(crate) mod for_claude;
pub(crate) mod for_openai;
pub(crate) mod names;
pub(crate) mod out;
pub(crate) mod prompt;
pub(crate) mod reasoning;
mod reply;
pub(crate) mod schema;
pub(crate) mod sealed;
mod tidy;

use checkrein_model::json::{Malformed, Object};
use checkrein_model::prefix;

pub use self::composed::Composed;
pub(crate) use self::names::{Names, Origin};
use self::prompt::Prompt;
pub use self::reply::{ReplyTranslation, StreamTranslator};
use crate::{ProviderWire, Wire};

/// The model that a request is written for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub wire: ProviderWire,
    /// The id of its provider.
    pub provider: &'a str,
    pub model: &'a str,
    /// Its longest reply, if that is known.
    pub max_output_tokens: Option<u64>,
    pub streamed: bool,
    /// Whether the request came in another form than the provider gets.
    pub is_translated: bool,
}

/// A request in the provider's wire.
pub struct Translated {
    pub body: String,
    /// A beta feature that must be named in a header.
    pub beta: Option<&'static str>,
    pub reply: ReplyTranslation,
}

/// Why a request cannot be put into another wire.
#[derive(Debug)]
pub enum Untranslatable {
    /// It holds this, given as a phrase, and leaving that out would change its meaning.
    Holds(String),
    Malformed(Malformed),
}

impl Untranslatable {
    pub(crate) fn named(name: &str) -> Self {
        Self::Holds(format!("`{}`", prefix(name, 100).escape_debug()))
    }

    pub(crate) fn provider_tool(name: &str) -> Self {
        Self::Holds(format!("the provider's own tool `{}`", prefix(name, 100).escape_debug()))
    }

    pub(crate) fn described(phrase: impl Into<String>) -> Self {
        Self::Holds(phrase.into())
    }
}

impl From<Malformed> for Untranslatable {
    fn from(cause: Malformed) -> Self {
        Self::Malformed(cause)
    }
}

/// Puts a request of the `client`'s wire into the target's.
pub fn translate(
    body: &str,
    client: Wire,
    target: &Target<'_>,
) -> Result<Translated, Untranslatable> {
    let mut prompt = client.format().read_prompt(&Object::own(body)?)?;
    let body = write(&mut prompt, target, body.len())?;
    let is_messages = target.wire == ProviderWire::Served(Wire::Messages);
    let beta =
        is_messages.then(|| for_claude::ClaudeSettings::new(&prompt, target).beta()).flatten();
    Ok(Translated { body, beta, reply: ReplyTranslation::new(client, target, prompt.names) })
}

/// A prompt of about this many bytes, as a request in the target's wire.
pub(crate) fn write(
    prompt: &mut Prompt<'_>,
    target: &Target<'_>,
    bytes: usize,
) -> Result<String, Untranslatable> {
    prompt.tidy(target)?;
    prompt.max_tokens =
        prompt.max_tokens.map(|it| it.min(target.max_output_tokens.unwrap_or(it)).max(1));
    out::JsonWriter::document(bytes + bytes / 8, |out| {
        target.wire.format().write_prompt(prompt, target, out)
    })
}
