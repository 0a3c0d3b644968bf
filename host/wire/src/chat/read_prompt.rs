//! Reading a request that is to be translated.

use checkrein_model::json::{Node, Object};

use super::call::PartialCall;
use crate::translate::file::{File, media_type_of};
use crate::translate::prompt::{
    Block, Item, Mark, OutputFormat, Prompt, ToolChoice, refuse_members,
};
use crate::translate::reasoning::Reasoning;
use crate::translate::sealed::{ENVELOPE_START, Seal, unwrap};
use crate::translate::{Origin, Untranslatable};
use crate::{Role, content};

/// The way to a call's signature, as Google's own Chat Completions has it.
pub const SIGNATURE: [&str; 3] = ["extra_content", "google", "thought_signature"];

pub fn read<'a>(root: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
    refuse_members(
        root,
        &[
            "audio",
            "logprobs",
            "logit_bias",
            "moderation",
            "web_search_options",
            "grammar",
            "json_schema",
        ],
    )?;
    if root.count("n").is_some_and(|choices| choices > 1) {
        return Err(Untranslatable::named("n"));
    }
    let level = root.get("reasoning_effort").or_else(|| root.get("reasoning")?.field("effort"));
    let mut prompt = Prompt {
        reasoning: Reasoning::of_level(&level.and_then(Node::string).unwrap_or_default()),
        max_tokens: root.count("max_completion_tokens").or(root.count("max_tokens")),
        is_serial: root.get("parallel_tool_calls").is_some_and(|it| it.raw() == "false"),
        caches_unasked: true,
        ..Prompt::default()
    };
    prompt.read_sampling(root, "stop");
    let format = root.child_or_empty("response_format")?;
    if format.text("type")?.starts_with("json") {
        let schema = format.child_or_empty("json_schema")?.get("schema");
        prompt.format = Some(OutputFormat { schema: schema.map(|it| it.raw().into()) });
    }
    for tool in root.list("tools")? {
        let tool = tool.object()?;
        match (tool.child("function")?, tool.child("custom")?) {
            (Some(function), _) => {
                prompt.offer_function("", &function, "parameters", Mark::on(&tool))?
            }
            (None, Some(custom)) => prompt.offer_custom("", &custom)?,
            (None, None) => return Err(Untranslatable::provider_tool(&tool.text("type")?)),
        }
    }
    read_choice(&mut prompt, root.get("tool_choice"))?;
    for message in root.list("messages")? {
        read_message(&mut prompt, &message.object()?)?;
    }
    Ok(prompt)
}

fn read_choice(prompt: &mut Prompt<'_>, choice: Option<Node<'_>>) -> Result<(), Untranslatable> {
    let Some(choice) = choice else { return Ok(()) };
    let tool = |entry: Node<'_>| {
        let name = entry
            .field("function")
            .or(entry.field("custom"))
            .and_then(|it| it.field("name")?.string());
        Origin::function("", name.unwrap_or_default())
    };
    prompt.tool_choice = match choice.field("allowed_tools") {
        Some(allowed) => {
            prompt.keep_tools(allowed.field("tools").into_iter().flat_map(Node::each).map(tool));
            ToolChoice::of_mode(allowed.field("mode"))
        }
        None if choice.is_object() => prompt.choice_of(tool(choice))?,
        None => ToolChoice::of_mode(Some(choice)),
    };
    Ok(())
}

fn read_message<'a>(prompt: &mut Prompt<'a>, message: &Object<'a>) -> Result<(), Untranslatable> {
    let (role, calls) = (message.text("role")?, message.list("tool_calls")?);
    let mut blocks = Vec::from_iter(thoughts(message, &calls));
    for node in content::nodes(message.get("content").or(message.get("refusal")))? {
        blocks.extend(block(node)?);
    }
    if role == "tool" {
        let mark = blocks.iter().filter_map(|block| block.mark).max();
        let item = Item::result(
            message.text("tool_call_id")?,
            blocks.into_iter().map(|it| it.item),
            false,
        );
        prompt.push(Role::User, vec![Block { item, mark }]);
        return Ok(());
    }
    for call in calls {
        let call = PartialCall::read(&call.object()?)?.call();
        blocks.push(
            Item::call(call.id, Origin::function("", call.name).provider_name(), call.arguments)
                .into(),
        );
    }
    prompt.push(Role::named(&role), blocks);
    Ok(())
}

/// A client may give back either of the places where it got a signature.
fn thoughts<'a>(
    message: &Object<'_>,
    calls: &[Node<'_>],
) -> impl Iterator<Item = Block<'a>> + use<'a> {
    let details = message.get("reasoning_details").into_iter().flat_map(Node::each);
    let mut envelopes = details
        .filter_map(|it| it.field("data")?.string())
        .filter(|it| it.starts_with(ENVELOPE_START));
    let signature =
        calls.first().and_then(|call| call.at(&SIGNATURE)?.string()).or_else(|| envelopes.next());
    let text = message.text("reasoning_content").unwrap_or_default();
    unwrap(signature.unwrap_or_default(), text, Seal::Gemini)
        .into_iter()
        .map(|it| Item::Thought(it).into())
}

fn block(node: Node<'_>) -> Result<Option<Block<'_>>, Untranslatable> {
    if node.is_string() {
        return Ok(Some(Item::Text(node.raw().into()).into()));
    }
    let block = node.object()?;
    let item = match block.text("type")?.as_str() {
        kind @ ("text" | "refusal") => Item::text_in(&block, kind)?,
        "image_url" => {
            let image = block.require("image_url")?;
            File::located(image.field("url").unwrap_or(image), File::SOME_IMAGE, None)?
        }
        "document_url" => File::located(block.require("document_url")?, File::SOME_DOCUMENT, None)?,
        "file" => {
            let file = block.require("file")?.object()?;
            let data = file.get("file_data").ok_or_else(|| Untranslatable::named("file_id"))?;
            File::located(data, File::SOME_DOCUMENT, file.get("filename").and_then(Node::string))?
        }
        "input_audio" => {
            let audio = block.require("input_audio")?.object()?;
            let media_type = media_type_of(&audio.text("format")?).unwrap_or("audio/wav");
            File::located(audio.require("data")?, media_type, None)?
        }
        "thinking" => return Ok(None),
        kind => return Err(Untranslatable::named(kind)),
    };
    Ok(Some(Block { item, mark: Mark::on(&block) }))
}
