//! Message content, which on every wire is a string or a list of typed blocks.

use checkrein_model::Attachment;
use serde_json::{Map, json};

use super::encoded;
use crate::json::{Malformed, Node, Object};

const DEEPEST: usize = 16;
const TEXT: [&str; 3] = ["text", "input_text", "output_text"];
/// Keys whose values are labels or binary data.
const NOT_TEXT: [&str; 7] =
    ["type", "media_type", "detail", "format", "cache_control", "file_id", "encrypted_content"];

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
            (kind, Some(string)) if TEXT.contains(&kind.as_str()) => {
                Self::Text(block.text("text")?, string)
            }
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

/// Whether a block names a file that the provider keeps or fetches, in place of holding it.
pub fn is_stored(block: &Object<'_>) -> Result<bool, Malformed> {
    let inner = block.get("source").or(block.get("file")).filter(|inner| inner.is_object());
    let inner = inner.map(Node::object).transpose()?;
    let has = |key| block.get(key).or(inner.as_ref().and_then(|inner| inner.get(key))).is_some();
    Ok(has("file_id") || has("file_url") || (has("url") && block.text("type")? == "document"))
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
    let label = |key| object.get(key).and_then(Node::string).unwrap_or_default();
    for member in &object.members {
        let (name, value) = (member.name.to_ascii_lowercase(), member.value);
        let is_encoded = match name.as_str() {
            "data" => label("type") == "base64",
            "file_data" => true,
            "url" | "image_url" | "file_url" => {
                value.raw().get(..6).is_some_and(|start| start.eq_ignore_ascii_case("\"data:"))
            }
            _ => false,
        };
        // Other `data` is sound, or something that the provider has sealed.
        let is_opaque = name == "data" && label("type") != "text" && value.raw().starts_with('"');
        if let Some(data) = is_encoded.then(|| value.string()).flatten() {
            texts.extend(encoded::text(&data, &label("media_type"))?);
        } else if !is_opaque && !NOT_TEXT.contains(&name.as_str()) {
            gather(value, depth, texts)?;
        }
    }
    Ok(())
}
