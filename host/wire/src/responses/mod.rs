//! OpenAI's Responses.

mod call;
mod item;
mod reply;
mod request;
mod result;
mod stream;
mod tools;
mod writer;

use checkrein_model::json::{Edits, Malformed, Object};
use serde_json::{Value, json};

use crate::reply::only_release;
use crate::{
    Call, Choice, Composed, Conversation, Format, Meter, Relay, Release, ReplyError, Revision,
};

pub struct Responses;

impl Format for Responses {
    fn read_request<'a>(
        &self,
        conversation: &mut Conversation<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        request::read(conversation, edits)
    }

    fn text_block(&self, text: &str) -> String {
        json!({"type": "input_text", "text": text}).to_string()
    }

    fn tool(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({
            "type": "function",
            "name": name,
            "description": description,
            "parameters": schema,
            "strict": false,
        })
    }

    fn restore_call<'a>(&self, holder: &Object<'a>, call: &Call, edits: &mut Edits<'a>) {
        edits.replace(holder.node, call::restored(call));
    }

    fn revise_result<'a>(
        &self,
        holder: &Object<'a>,
        revision: Revision,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        result::revise(holder, revision, edits)
    }

    fn read_reply(&self, body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
        reply::read(body, meter)
    }

    fn write_reply(&self, body: &str, releases: &[Release]) -> Result<String, Malformed> {
        reply::write(body, only_release(releases)?)
    }

    fn relay(&self, conversation: &Conversation<'_>, hold_text: bool) -> Box<dyn Relay> {
        Box::new(stream::Stream::new(&conversation.model, conversation.is_kept, hold_text))
    }

    fn compose(&self, reply: &Composed<'_>, streamed: bool) -> String {
        reply::compose(reply, streamed)
    }
}
