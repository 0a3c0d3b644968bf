//! OpenAI's Chat Completions.

mod call;
mod fit;
mod read_answer;
mod read_prompt;
mod reply;
mod request;
mod stream;
mod write_answer;
mod write_prompt;

use checkrein_model::json::{Edits, Malformed, Object};
use serde_json::{Value, json};

use crate::format::ProviderFormat;
use crate::translate::answer::{AnswerReader, AnswerWriter};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::Prompt;
use crate::translate::{Target, Untranslatable};
use crate::{
    Call, Choice, Conversation, Format, Meter, Relay, Release, ReplyError, Revision, result,
};

pub struct Chat;

impl Format for Chat {
    fn read_request<'a>(
        &self,
        conversation: &mut Conversation<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        request::read(conversation, edits)
    }

    fn tool(&self, name: &str, description: &str, schema: &Value) -> Value {
        let function = json!({"name": name, "description": description, "parameters": schema});
        json!({"type": "function", "function": function})
    }

    fn restore_call<'a>(&self, holder: &Object<'a>, call: &Call, edits: &mut Edits<'a>) {
        edits.set(holder, "function", call::function(call).to_string());
    }

    fn revise_result<'a>(
        &self,
        holder: &Object<'a>,
        revision: Revision,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        result::revise(holder, "content", revision, self, edits)
    }

    fn read_reply(&self, body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
        reply::read(body, meter)
    }

    fn write_reply(&self, body: &str, releases: &[Release]) -> Result<String, Malformed> {
        reply::write(body, releases)
    }

    fn relay(&self, conversation: &Conversation<'_>, hold_text: bool) -> Box<dyn Relay> {
        let wants_usage = request::asks_for_usage(&conversation.root).unwrap_or_default();
        Box::new(stream::Stream::new(hold_text, wants_usage))
    }

    fn read_prompt<'a>(&self, request: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
        read_prompt::read(request)
    }

    fn answer_writer(&self) -> Box<dyn AnswerWriter> {
        Box::new(write_answer::Events)
    }

    fn fit(&self, body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
        fit::fit(body, model, is_new_model)
    }
}

impl ProviderFormat for Chat {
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
