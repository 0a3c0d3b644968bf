//! Google's Gemini API, which Vertex AI serves too.

pub mod fields;
mod fit;
mod part;
mod read_answer;
mod read_prompt;
mod reply;
mod request;
pub mod stream;
mod usage;
mod write_answer;
mod write_prompt;

use checkrein_model::json::{Edits, Malformed, Node, Object};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use self::fields::Fields;
use crate::format::ProviderFormat;
use crate::translate::answer::{AnswerReader, AnswerWriter};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::Prompt;
use crate::translate::{Target, Untranslatable};
use crate::{Call, Choice, Conversation, Format, Meter, Relay, Release, ReplyError, Revision};

/// What stands before the model's name in the path of a request.
pub const MODELS: &str = "/v1beta/models/";
/// Where newer SDKs look for the same.
const STABLE_MODELS: &str = "/v1/models/";
pub const WHOLE: &str = "generateContent";
pub const STREAMED: &str = "streamGenerateContent";
pub const COUNT: &str = "countTokens";

/// The model, still encoded, and the method in a path.
pub fn split_path(path: &str) -> Option<(&str, &str)> {
    [MODELS, STABLE_MODELS].iter().find_map(|start| path.strip_prefix(start))?.rsplit_once(':')
}

pub struct Gemini;

impl Format for Gemini {
    fn read_head(&self, path: &str, _: &Object<'_>) -> Result<(String, bool), Malformed> {
        let (model, method) =
            split_path(path).ok_or_else(|| Malformed::new("its path names no model"))?;
        Ok((percent_decode_str(model).decode_utf8_lossy().into(), method == STREAMED))
    }

    fn tool_entries<'a>(&self, _: &Object<'a>) -> Result<Vec<Node<'a>>, Malformed> {
        Ok(Vec::new())
    }

    fn set_model<'a>(&self, conversation: &Conversation<'a>, model: &str, edits: &mut Edits<'a>) {
        if let Some(named) = conversation.root.get("model") {
            edits.replace(named, checkrein_model::json::quote(&format!("models/{model}")));
        }
    }

    fn read_request<'a>(
        &self,
        conversation: &mut Conversation<'a>,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        request::read(conversation, edits)
    }

    fn text_block(&self, text: &str) -> String {
        part::text(text)
    }

    fn tool(&self, name: &str, description: &str, schema: &Value) -> Value {
        json!({"functionDeclarations": [{"name": name, "description": description, "parametersJsonSchema": schema}]})
    }

    fn restore_call<'a>(&self, holder: &Object<'a>, call: &Call, edits: &mut Edits<'a>) {
        // The part was read before, so it is not malformed.
        if let Ok(part) = part::with_call(&Fields(holder.clone()), call) {
            edits.replace(holder.node, part);
        }
    }

    fn revise_result<'a>(
        &self,
        holder: &Object<'a>,
        revision: Revision,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        request::revise_result(holder, revision, edits)
    }

    fn read_reply(&self, body: &str, meter: &mut Meter) -> Result<Vec<Choice>, ReplyError> {
        reply::read(body, meter)
    }

    fn write_reply(&self, body: &str, releases: &[Release]) -> Result<String, Malformed> {
        reply::write(body, releases)
    }

    fn relay(&self, _: &Conversation<'_>, hold_text: bool) -> Box<dyn Relay> {
        Box::new(stream::Stream::new(hold_text))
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

impl ProviderFormat for Gemini {
    fn write_prompt(
        &self,
        prompt: &Prompt<'_>,
        target: &Target<'_>,
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable> {
        write_prompt::write(prompt, target, out)
    }

    fn answer_reader(&self) -> Box<dyn AnswerReader> {
        Box::new(read_answer::Reader)
    }
}
