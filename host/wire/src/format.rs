//! What each wire implements.

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};
use serde_json::Value;

use crate::translate::answer::{AnswerReader, AnswerWriter};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::Prompt;
use crate::translate::{Target, Untranslatable};
use crate::{Call, Choice, Conversation, Meter, Relay, Release, ReplyError, Revision, content};

/// What it takes to use a provider on this wire for a client on another.
pub trait ProviderFormat: Sync {
    /// Writes the members of a request.
    fn write_prompt(
        &self,
        prompt: &Prompt<'_>,
        target: &Target<'_>,
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable>;

    fn answer_reader(&self) -> Box<dyn AnswerReader>;
}

/// Reads and writes the requests and replies of a wire that the gateway serves.
pub trait Format: ProviderFormat {
    /// The model that a request asks for and whether its reply is streamed, whether its path or its body says so.
    fn read_head(&self, _path: &str, body: &Object<'_>) -> Result<(String, bool), Malformed> {
        body.require("model")?;
        Ok((body.text("model")?, body.flag("stream")?))
    }

    /// The entries of a request's `tools`, on a wire where each is one tool.
    fn tool_entries<'a>(&self, body: &Object<'a>) -> Result<Vec<Node<'a>>, Malformed> {
        body.list("tools")
    }

    /// Makes a request's body ask for another model.
    fn set_model<'a>(&self, conversation: &Conversation<'a>, model: &str, edits: &mut Edits<'a>) {
        edits.set(&conversation.root, "model", quote(model));
    }

    /// Fills in a conversation's parts and provider-side tools, with the edits that every request
    /// on this wire needs.
    fn read_request<'a>(
        &self,
        conversation: &mut Conversation<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed>;

    /// Puts `call` in the place of a call in a request's history.
    fn restore_call<'a>(&self, holder: &Object<'a>, call: &Call, edits: &mut Edits<'a>);

    /// Changes a tool result in a request's history.
    fn revise_result<'a>(
        &self,
        holder: &Object<'a>,
        revision: Revision,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed>;

    /// An entry of a request's `tools`.
    fn tool(&self, name: &str, description: &str, schema: &Value) -> Value;

    /// A block of text in a request.
    fn text_block(&self, text: &str) -> String {
        content::text_block(text)
    }

    /// Reads a reply that is not streamed.
    fn read_reply(&self, body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError>;

    /// That reply with one release for each of its choices.
    fn write_reply(&self, body: &str, releases: &[Release]) -> Result<String, Malformed>;

    /// The relay for the streamed reply to a request.
    fn relay(&self, conversation: &Conversation<'_>, hold_text: bool) -> Box<dyn Relay>;

    /// Reads all of a request that has been judged, for a provider on another wire.
    fn read_prompt<'a>(&self, request: &Object<'a>) -> Result<Prompt<'a>, Untranslatable>;

    fn answer_writer(&self) -> Box<dyn AnswerWriter>;

    /// A request without the signatures that providers on other wires wrote. If `is_new_model`,
    /// the client did not write it for this model, and settings that the model refuses are changed too.
    fn fit(&self, body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed>;
}
