//! Fitting a request to another model on the same wire.

use checkrein_model::json::{Edits, Malformed, Object, quote};

use super::fields::Fields;
use super::{read_prompt, write_prompt};
use crate::abilities::gemini;
use crate::translate::sealed::is_envelope;

pub fn fit(body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
    let (root, mut edits) = (Fields::new(Object::own(body)?)?, Edits::new(body));
    for message in root.list("contents")? {
        let mut needs_signature = is_new_model && gemini::is_third_or_later(model);
        for part in message.list("parts")? {
            let signature = part.get("thoughtSignature");
            let is_first_call =
                part.get("functionCall").is_some() && std::mem::take(&mut needs_signature);
            if signature.map_or(is_first_call, is_envelope) {
                edits.set(&part.0, part.key("thoughtSignature"), quote(gemini::NO_SIGNATURE));
            }
        }
    }
    if let Some(config) = root.child("generationConfig")?.filter(|_| is_new_model) {
        let thinking = write_prompt::thinking_config(read_prompt::reasoning(&config)?, model);
        edits.replace(
            config.0.node,
            config.0.with(&[(config.key("thinkingConfig"), thinking.as_deref())]),
        );
    }
    Ok(edits.apply())
}
