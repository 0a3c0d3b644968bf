//! Message content, which on both wires is a string or a list of typed blocks.

use checkrein_model::Attachment;
use serde_json::{Map, json};

use crate::json::{Malformed, Node, Object};

const DEEPEST: usize = 16;
/// Keys whose values are labels or binary data.
const NOT_TEXT: [&str; 7] =
    ["type", "media_type", "detail", "format", "cache_control", "file_data", "encrypted_content"];

/// One block of content.
pub enum Block<'a> {
    /// Text, and the string that holds it.
    Text(String, Node<'a>),
    /// Anything else, and its type.
    Other(String, Object<'a>),
}

impl<'a> Block<'a> {
    pub fn read(node: Node<'a>) -> Result<Self, Malformed> {
        if let Some(text) = node.string() {
            return Ok(Self::Text(text, node));
        }
        let block = node.object()?;
        Ok(match (block.text("type")?, block.get("text")) {
            (kind, Some(string)) if kind == "text" => Self::Text(block.text("text")?, string),
            (kind, _) => Self::Other(kind, block),
        })
    }
}

/// The node of each block. A string is one block.
pub fn nodes(content: Option<Node<'_>>) -> Result<Vec<Node<'_>>, Malformed> {
    match content {
        None => Ok(Vec::new()),
        Some(node) if node.raw().starts_with('"') => Ok(vec![node]),
        Some(node) => {
            node.items().map_err(|_| Malformed::new("some content is not a string or an array"))
        }
    }
}

pub fn blocks(content: Option<Node<'_>>) -> Result<Vec<Block<'_>>, Malformed> {
    nodes(content)?.into_iter().map(Block::read).collect()
}

/// The text of each text block.
pub fn texts(content: Option<Node<'_>>) -> Result<Vec<String>, Malformed> {
    let text = |block| if let Block::Text(text, _) = block { Some(text) } else { None };
    Ok(blocks(content)?.into_iter().filter_map(text).collect())
}

pub fn text_block(text: &str) -> String {
    json!({"type": "text", "text": text}).to_string()
}

/// A document, an image or an unknown block, with all the text inside it.
pub fn attachment(kind: &str, block: &Object<'_>) -> Result<Attachment, Malformed> {
    let mut texts = Vec::new();
    gather(block.node, DEEPEST, &mut texts)?;
    Ok(Attachment {
        text: texts.join("\n"),
        details: Map::from_iter([("type".into(), kind.into())]),
    })
}

fn gather(node: Node<'_>, depth: usize, texts: &mut Vec<String>) -> Result<(), Malformed> {
    let depth =
        depth.checked_sub(1).ok_or_else(|| Malformed::new("a block is nested too deeply"))?;
    if node.is_array() {
        return node.items()?.into_iter().try_for_each(|item| gather(item, depth, texts));
    }
    if !node.is_object() {
        texts.extend(node.string());
        return Ok(());
    }
    let object = node.object()?;
    let is_plain = object.get("type").and_then(Node::string).is_some_and(|kind| kind == "text");
    for member in &object.members {
        let is_binary = match member.name.as_str() {
            "data" => !is_plain && member.value.raw().starts_with('"'),
            "url" | "image_url" => member.value.raw().starts_with("\"data:"),
            name => NOT_TEXT.contains(&name),
        };
        if !is_binary {
            gather(member.value, depth, texts)?;
        }
    }
    Ok(())
}
