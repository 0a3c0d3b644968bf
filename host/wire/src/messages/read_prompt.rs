//! Reading a request that is to be translated.

use checkrein_model::json::{Node, Object};

use crate::translate::file::File;
use crate::translate::prompt::{
    Block, Item, Mark, OutputFormat, Prompt, ToolChoice, refuse_members,
};
use crate::translate::reasoning::Reasoning;
use crate::translate::sealed::{Seal, Thought, unwrap};
use crate::translate::{Origin, Untranslatable};
use crate::{Role, content};

/// Claude Code begins its system text with this. It changes with each request, and so would spoil
/// every other provider's cache.
const BILLING_LINE: &str = "\"x-anthropic-billing-header";

pub fn read<'a>(root: &Object<'a>) -> Result<Prompt<'a>, Untranslatable> {
    refuse_members(root, &["mcp_servers", "container", "thread", "compaction"])?;
    if !matches!(root.text("inference_geo")?.as_str(), "" | "global") {
        return Err(Untranslatable::named("inference_geo"));
    }
    let mut prompt = Prompt {
        reasoning: Reasoning::of_claude(root)?,
        max_tokens: root.count("max_tokens"),
        caches_unasked: Mark::on(root).is_some(),
        ..Prompt::default()
    };
    prompt.read_sampling(root, "stop_sequences");
    let format = root.child_or_empty("output_config")?.get("format").or(root.get("output_format"));
    prompt.format =
        format.map(|it| OutputFormat { schema: it.field("schema").map(|it| it.raw().into()) });
    for tool in root.list("tools")? {
        read_tool(&mut prompt, &tool.object()?)?;
    }
    read_choice(&mut prompt, &root.child_or_empty("tool_choice")?)?;
    let mut system = blocks(&mut prompt, root.get("system"))?;
    system.retain(|block| !block.item.as_text().is_some_and(|it| it.starts_with(BILLING_LINE)));
    prompt.push(Role::System, system);
    for message in root.list("messages")? {
        let message = message.object()?;
        let blocks = blocks(&mut prompt, message.get("content"))?;
        prompt.push(Role::named(&message.text("role")?), blocks);
    }
    Ok(prompt)
}

fn read_tool<'a>(prompt: &mut Prompt<'a>, tool: &Object<'a>) -> Result<(), Untranslatable> {
    match tool.text("type")?.as_str() {
        "" | "custom" => prompt.offer_function("", tool, "input_schema", Mark::on(tool))?,
        // Deferred tools are all offered at once, so there is nothing to search for.
        kind if kind.starts_with("tool_search_") => {}
        kind if kind.starts_with("web_search_") => prompt.dropped_tool = Some(kind.into()),
        kind => return Err(Untranslatable::provider_tool(kind)),
    }
    Ok(())
}

fn read_choice(prompt: &mut Prompt<'_>, choice: &Object<'_>) -> Result<(), Untranslatable> {
    prompt.is_serial = choice.flag("disable_parallel_tool_use")?;
    prompt.tool_choice = match choice.text("type")?.as_str() {
        "any" => ToolChoice::Any,
        "none" => ToolChoice::None,
        "tool" => prompt.choice_of(Origin::function("", choice.text("name")?))?,
        _ => ToolChoice::Auto,
    };
    Ok(())
}

fn blocks<'a>(
    prompt: &mut Prompt<'a>,
    content: Option<Node<'a>>,
) -> Result<Vec<Block<'a>>, Untranslatable> {
    let mut blocks: Vec<Block<'a>> = Vec::new();
    for node in content::nodes(content)? {
        if node.is_string() {
            blocks.push(Item::Text(node.raw().into()).into());
            continue;
        }
        let (block, before) = (node.object()?, blocks.len());
        blocks.extend(items(prompt, &block)?.into_iter().map(Block::from));
        if let Some(last) = blocks[before..].last_mut() {
            last.mark = Mark::on(&block);
        }
    }
    Ok(blocks)
}

fn items<'a>(prompt: &mut Prompt<'a>, block: &Object<'a>) -> Result<Vec<Item<'a>>, Untranslatable> {
    Ok(match block.text("type")?.as_str() {
        "thinking" => {
            let thoughts = unwrap(block.text("signature")?, block.text("thinking")?, Seal::Claude);
            thoughts.into_iter().map(Item::Thought).collect()
        }
        "redacted_thinking" => {
            vec![Item::Thought(Thought::sealed(String::new(), Seal::Redacted(block.text("data")?)))]
        }
        "tool_use" => vec![Item::Call {
            id: block.text("id")?,
            name: Origin::function("", block.text("name")?).provider_name(),
            arguments: block
                .get("input")
                .filter(|it| it.is_object())
                .map_or("{}", Node::raw)
                .into(),
        }],
        "tool_result" => {
            let content = content::nodes(block.get("content"))?.into_iter().map(plain_content);
            let content = content.collect::<Result<Vec<_>, _>>()?;
            vec![Item::result(block.text("tool_use_id")?, content, block.flag("is_error")?)]
        }
        "tool_addition" => {
            if let Some(tool) = block.child_or_empty("tool")?.child("definition")? {
                read_tool(prompt, &tool)?;
            }
            Vec::new()
        }
        // The model's own text tells what came of the provider's tools.
        "server_tool_use" | "mcp_tool_use" | "mcp_tool_listing" | "tool_removal" | "fallback" => {
            Vec::new()
        }
        kind if kind.ends_with("_tool_result") => Vec::new(),
        kind => vec![content_block(kind, block)?],
    })
}

fn plain_content(node: Node<'_>) -> Result<Item<'_>, Untranslatable> {
    if node.is_string() {
        return Ok(Item::Text(node.raw().into()));
    }
    let block = node.object()?;
    content_block(&block.text("type")?, &block)
}

fn content_block<'a>(kind: &str, block: &Object<'a>) -> Result<Item<'a>, Untranslatable> {
    Ok(match kind {
        "text" => Item::text_in(block, "text")?,
        // The provider's summary of the conversation so far is plain text.
        "compaction" => Item::text_in(block, "content")?,
        "search_result" => Item::text(&content::attachment(kind, block)?.text),
        "tool_reference" => {
            Item::text(&format!("The tool {} is available.", block.text("tool_name")?))
        }
        "image" | "document" => {
            let source = block.require("source")?.object()?;
            let name = block.get("title").and_then(Node::string);
            let assumed = if kind == "image" { File::SOME_IMAGE } else { File::SOME_DOCUMENT };
            match source.text("type")?.as_str() {
                "base64" => {
                    let data = source.require("data")?.text().unwrap_or_default();
                    File::encoded(data, &source.text("media_type")?, name)?
                }
                "url" => File::located(source.require("url")?, assumed, name)?,
                "text" => File::as_text(&source.text("data")?, name),
                "content" => {
                    File::as_text(&content::texts(source.get("content"))?.join("\n"), name)
                }
                _ => return Err(Untranslatable::named("file_id")),
            }
        }
        kind => return Err(Untranslatable::named(kind)),
    })
}
