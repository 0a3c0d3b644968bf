//! Anthropic's Messages.

pub mod binding;
mod reply;
mod request;
mod stream;
mod writer;

use checkrein_model::json::{Edits, Malformed, Object, quote};
use serde_json::{Value, json};

use crate::reply::only_release;
use crate::{
    Call, Choice, Composed, Conversation, Format, Meter, Relay, Release, ReplyError, Revision,
    result,
};

pub struct Messages;

impl Format for Messages {
    fn read_request<'a>(
        &self,
        conversation: &mut Conversation<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        request::read(conversation, edits)
    }

    fn tool(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"name": name, "description": description, "input_schema": schema})
    }

    fn restore_call<'a>(&self, holder: &Object<'a>, call: &Call, edits: &mut Edits<'a>) {
        edits.set(holder, "name", quote(&call.name));
        edits.set(holder, "input", call.arguments.clone());
    }

    fn revise_result<'a>(
        &self,
        holder: &Object<'a>,
        revision: Revision,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        if revision.denied {
            edits.set(holder, "is_error", "true".into());
        } else if revision.answers.is_some() && holder.flag("is_error")? {
            edits.set(holder, "is_error", "false".into());
        }
        result::revise(holder, "content", revision, self, edits)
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
