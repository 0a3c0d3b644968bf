//! Amazon Bedrock's Converse API. Providers speak it, and the gateway serves no client in it.

mod read_answer;
mod write_prompt;

use crate::format::ProviderFormat;
use crate::translate::answer::AnswerReader;
use crate::translate::out::JsonWriter;
use crate::translate::prompt::Prompt;
use crate::translate::{Target, Untranslatable};

pub struct Converse;

impl ProviderFormat for Converse {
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

/// One of a stream's frames, as the data of an event.
pub fn frame_data(message_type: &str, name: &str, payload: &str) -> String {
    match message_type {
        "event" => format!("{{{}:{payload}}}", checkrein_model::json::quote(name)),
        _ => serde_json::json!({"error": {"type": name, "message": crate::ProviderError::read(payload).message}}).to_string(),
    }
}
