//! Reading a request that is to be translated.

use checkrein_model::json::{Node, Object};

use super::call::{CUSTOM, FUNCTION};
use super::item::Class;
use crate::translate::file::File;
use crate::translate::prompt::{
    Block, Item, OutputFormat, Prompt, ToolChoice, refuse_members, string,
};
use crate::translate::reasoning::Reasoning;
use crate::translate::sealed::{Seal, unwrap};
use crate::translate::{Origin, Untranslatable};
use crate::{Role, content};

pub fn read<'a>(root: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
    refuse_members(
        root,
        &["previous_response_id", "conversation", "prompt", "moderation", "top_logprobs"],
    )?;
    let mut prompt = Prompt {
        reasoning: Reasoning::of_level(&root.child_or_empty("reasoning")?.text("effort")?),
        max_tokens: root.count("max_output_tokens"),
        is_serial: root.get("parallel_tool_calls").is_some_and(|it| it.raw() == "false"),
        caches_unasked: true,
        ..Prompt::default()
    };
    prompt.read_sampling(root, "stop");
    let format = root.child_or_empty("text")?.child_or_empty("format")?;
    if format.text("type")?.starts_with("json") {
        prompt.format =
            Some(OutputFormat { schema: format.get("schema").map(|it| it.raw().into()) });
    }
    read_tools(&mut prompt, root, "")?;
    prompt.push(Role::System, blocks(root.get("instructions"))?);
    for node in content::nodes(root.get("input"))? {
        match node.is_string() {
            true => prompt.push_item(Role::User, Item::Text(node.raw().into())),
            false => read_item(&mut prompt, &node.object()?)?,
        }
    }
    if let Some(choice) = root.get("tool_choice") {
        read_choice(&mut prompt, choice)?;
    }
    Ok(prompt)
}

/// Reading the request has bounded how deeply these nest.
fn read_tools<'a>(
    prompt: &mut Prompt<'a>,
    holder: &Object<'a>,
    namespace: &str,
) -> Result<(), Untranslatable> {
    for tool in holder.list("tools")? {
        let tool = tool.object()?;
        match tool.text("type")?.as_str() {
            "function" => prompt.offer_function(namespace, &tool, "parameters", None)?,
            "custom" => prompt.offer_custom(namespace, &tool)?,
            "namespace" => read_tools(prompt, &tool, &tool.text("name")?)?,
            "tool_search" if tool.text("execution")? == "client" => {
                let schema = tool.get("parameters").map(|it| it.raw().into());
                prompt.offer(Origin::search(), string(&tool, "description")?, schema);
            }
            // Deferred tools are all offered at once, so there is nothing to search for.
            "tool_search" => {}
            kind if kind.starts_with("web_search") => prompt.dropped_tool = Some(kind.into()),
            kind => return Err(Untranslatable::provider_tool(kind)),
        }
    }
    Ok(())
}

fn origin(item: Node<'_>) -> Origin {
    let text = |key| item.field(key).and_then(Node::string);
    Origin::function(
        &text("namespace").unwrap_or_default(),
        text("name").or(text("type")).unwrap_or_default(),
    )
}

fn read_choice(prompt: &mut Prompt<'_>, choice: Node<'_>) -> Result<(), Untranslatable> {
    prompt.tool_choice = match choice.field("tools") {
        Some(allowed) => {
            prompt.keep_tools(allowed.each().map(origin));
            ToolChoice::of_mode(choice.field("mode"))
        }
        None if choice.is_object() => prompt.choice_of(origin(choice))?,
        None => ToolChoice::of_mode(Some(choice)),
    };
    Ok(())
}

fn read_item<'a>(prompt: &mut Prompt<'a>, item: &Object<'a>) -> Result<(), Untranslatable> {
    let (kind, id) = (item.text("type")?, item.text("call_id")?);
    let name = || origin(item.node).provider_name();
    match kind.as_str() {
        "" | "message" | "agent_message" if item.get("content").is_some() => {
            prompt.push(Role::named(&item.text("role")?), blocks(item.get("content"))?);
        }
        FUNCTION => {
            let arguments = item.get("arguments").map(Node::string_or_raw).unwrap_or_default();
            prompt.push_item(Role::Assistant, Item::call(id, name(), arguments));
        }
        CUSTOM => {
            let arguments =
                format!(r#"{{"input":{}}}"#, string(item, "input")?.unwrap_or(r#""""#.into()));
            prompt.push_item(
                Role::Assistant,
                Item::Call { id, name: name(), arguments: arguments.into() },
            );
        }
        "tool_search_call" if item.text("execution")? != "server" => {
            let arguments = item.get("arguments").map(Node::string_or_raw).unwrap_or_default();
            prompt.push_item(
                Role::Assistant,
                Item::call(id, Origin::search().provider_name(), arguments),
            );
        }
        "function_call_output" | "custom_tool_call_output" => {
            let content = blocks(item.get("output"))?.into_iter().map(|block| block.item);
            prompt.push_item(Role::User, Item::result(id, content, false));
        }
        "additional_tools" | "configuration_update" => read_tools(prompt, item, "")?,
        "tool_search_output" => {
            let before = prompt.tools.len();
            read_tools(prompt, item, "")?;
            let found =
                Vec::from_iter(prompt.tools[before..].iter().map(|tool| tool.name.as_str()));
            let text =
                Item::text(&format!("Tools that are newly available: [{}]", found.join(", ")));
            if item.text("execution")? != "server" {
                prompt.push_item(Role::User, Item::result(id, [text], false));
            }
        }
        "reasoning" => {
            let (id, parts) =
                (item.text("id")?, [item.list("summary")?, item.list("content")?].concat());
            let text = parts.iter().filter_map(|part| part.field("text")?.string()).collect();
            let thoughts = unwrap(item.text("encrypted_content")?, text, |encrypted| Seal::Item {
                id,
                encrypted,
            });
            prompt.push(
                Role::Assistant,
                thoughts.into_iter().map(|it| Item::Thought(it).into()).collect(),
            );
        }
        "reasoning_deadline" | "current_time_reminder" => {}
        // The model's own text tells what came of the provider's tools.
        _ if kind != "compaction" && Class::of(item)? == Class::Record => {}
        "" => return Err(Untranslatable::named("item_reference")),
        kind => return Err(Untranslatable::named(kind)),
    }
    Ok(())
}

fn blocks(content: Option<Node<'_>>) -> Result<Vec<Block<'_>>, Untranslatable> {
    content::nodes(content)?.into_iter().map(|node| content_item(node).map(Block::from)).collect()
}

fn content_item(node: Node<'_>) -> Result<Item<'_>, Untranslatable> {
    if node.is_string() {
        return Ok(Item::Text(node.raw().into()));
    }
    let block = node.object()?;
    let stored = || Untranslatable::named("file_id");
    Ok(match block.text("type")?.as_str() {
        "input_text" | "output_text" | "text" => Item::text_in(&block, "text")?,
        "refusal" => Item::text_in(&block, "refusal")?,
        "input_image" => {
            File::located(block.get("image_url").ok_or_else(stored)?, File::SOME_IMAGE, None)?
        }
        "input_file" => {
            let file = block.get("file_data").or(block.get("file_url")).ok_or_else(stored)?;
            File::located(file, File::SOME_DOCUMENT, block.get("filename").and_then(Node::string))?
        }
        kind => return Err(Untranslatable::named(kind)),
    })
}
