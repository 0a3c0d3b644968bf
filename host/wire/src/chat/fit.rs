//! Fitting a request to another model on the same wire.

use checkrein_model::json::{Edits, Malformed, Node, Object, quote};

use super::read_prompt::SIGNATURE;
use super::write_prompt::effort;
use crate::abilities::{gemini, openai};
use crate::translate::reasoning::Effort;
use crate::translate::sealed::is_envelope;

pub fn fit(body: &str, model: &str, is_new_model: bool) -> Result<String, Malformed> {
    let (root, mut edits) = (Object::own(body)?, Edits::new(body));
    for message in root.list("messages")? {
        let message = message.object()?;
        let details = message.get("reasoning_details").into_iter().flat_map(Node::each);
        let mut is_foreign = details.filter_map(|detail| detail.field("data")).any(is_envelope);
        for call in message.list("tool_calls")? {
            let Some(signature) = call.at(&SIGNATURE).filter(|it| is_envelope(*it)) else {
                continue;
            };
            is_foreign = true;
            match gemini::version(model) {
                Some(_) => edits.replace(signature, quote(gemini::NO_SIGNATURE)),
                None => edits.remove_members(&call.object()?, &SIGNATURE[..1]),
            }
        }
        if is_foreign {
            edits.remove_members(&message, &["reasoning_details", "reasoning_content"]);
        }
    }
    let mut refused = Vec::new();
    if is_new_model {
        if let Some(asked) = root.get("reasoning_effort") {
            let level = asked.text().and_then(|name| Effort::named(&name));
            match level.and_then(|level| effort(level, model, root.get("tools").is_some())) {
                Some(level) => edits.replace(asked, quote(level.name())),
                None => refused.push("reasoning_effort"),
            }
        }
        refused.extend((!openai::has_custom_tools(model)).then_some("verbosity"));
        refused.extend(openai::SAMPLING.into_iter().filter(|_| openai::reasons(model)));
    }
    edits.remove_members(&root, &refused);
    Ok(edits.apply())
}
