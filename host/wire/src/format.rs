//! What each wire implements.

use checkrein_model::json::{Edits, Malformed, Object, quote};
use serde_json::Value;

use crate::{
    Call, Choice, Composed, Conversation, Meter, Relay, Release, ReplyError, Revision, content,
};

/// Reads and writes one wire's requests and replies.
pub trait Format: Sync {
    /// The model that a request asks for, whether its path or its body names it.
    fn requested_model(&self, _path: &str, body: &Object<'_>) -> Result<String, Malformed> {
        body.require("model")?;
        body.text("model")
    }

    /// Makes a request's body ask for another model. There is nothing to do if the path names the model.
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

    /// The body that a provider would send for this reply.
    fn compose(&self, reply: &Composed<'_>, streamed: bool) -> String;
}
