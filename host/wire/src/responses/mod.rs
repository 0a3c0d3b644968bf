//! OpenAI's Responses.

mod call;
pub mod compact;
pub mod fit;
mod item;
mod read_answer;
mod read_prompt;
mod reply;
mod request;
mod result;
mod stream;
mod tools;
mod write_answer;
mod write_prompt;
mod writer;

use checkrein_model::json::{Edits, Malformed, Object};
use serde_json::{Value, json};

use crate::format::ProviderFormat;
use crate::reply::only_release;
use crate::translate::answer::{AnswerReader, AnswerWriter};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::Prompt;
use crate::translate::{Target, Untranslatable};
use crate::{Call, Choice, Conversation, Format, Meter, Relay, Release, ReplyError, Revision};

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

    fn read_prompt<'a>(&self, request: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
        read_prompt::read(request)
    }

    fn answer_writer(&self) -> Box<dyn AnswerWriter> {
        Box::<write_answer::Events>::default()
    }

    fn fit(&self, body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
        fit::fit(body, model, is_new_model)
    }
}

impl ProviderFormat for Responses {
    fn write_prompt(
        &self,
        prompt: &Prompt<'_>,
        target: &Target<'_>,
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable> {
        write_prompt::write(prompt, target, out)
    }

    fn answer_reader(&self) -> Box<dyn AnswerReader> {
        Box::<read_answer::Reader>::default()
    }
}
