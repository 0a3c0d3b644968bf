//! The wire formats. Each is read into the same shapes and written from them. Nothing here judges.

mod chat;
pub mod content;
pub mod encoded;
mod known;
mod messages;
pub mod openai;
mod output_cap;
mod reply;
mod request;
mod responses;
mod result;
mod revision;
mod text;
mod usage;

use checkrein_model::Wire;
use serde_json::Value;

pub use self::messages::binding;
pub use self::output_cap::OutputCap;
pub use self::reply::{Call, Choice, Composed, Meter, Relay, Release};
pub use self::request::{Content, Conversation, Part, ProviderTool, Role, Stored};
pub use self::revision::Revision;
pub use self::text::Text;
use crate::failure::Failure;
use crate::json::{Edits, Malformed, Object};

/// All that differs between wires.
pub trait Format: Sync {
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
    fn read_reply(&self, body: &str, meter: &mut Meter) -> Result<Vec<Choice>, Failure>;

    /// That reply with one release for each of its choices.
    fn write_reply(&self, body: &str, releases: &[Release]) -> Result<String, Malformed>;

    /// The relay for the streamed reply to a request.
    fn relay(&self, conversation: &Conversation<'_>, hold_text: bool) -> Box<dyn Relay>;

    /// The body that a provider would send for this reply.
    fn compose(&self, reply: &Composed<'_>, streamed: bool) -> String;
}

pub fn format(wire: Wire) -> &'static dyn Format {
    match wire {
        Wire::Chat => &chat::Chat,
        Wire::Messages => &messages::Messages,
        Wire::Responses => &responses::Responses,
    }
}
