//! Message content, which on every wire is a string or a list of typed blocks.

use checkrein_model::Attachment;
use checkrein_model::json::{Malformed, Member, Node, Object};
use serde_json::{Map, json};

use crate::{Text, encoded};

const MAX_DEPTH: usize = 16;
/// Keys whose values are labels or binary data.
const NOT_TEXT: [&str; 9] = [
    "type",
    "media_type",
    "mimetype",
    "mime_type",
    "detail",
    "format",
    "cache_control",
    "file_id",
    "encrypted_content",
];

/// Texts, joined by line breaks as they come.
#[derive(Default)]
pub struct Lines(Option<String>);

impl Lines {
    pub fn extend(&mut self, text: Option<impl AsRef<str>>) {
        match (&mut self.0, text) {
            (Some(all), Some(text)) => all.extend(["\n", text.as_ref()]),
            (all @ None, text) => *all = text.map(|it| it.as_ref().into()),
            (Some(_), None) => {}
        }
    }
}

impl From<Lines> for String {
    fn from(lines: Lines) -> Self {
        lines.0.unwrap_or_default()
    }
}

/// One block of content.
pub enum Block<'a> {
    /// Text or a refusal, and the string that holds it.
    Text(Text<'a>, Node<'a>),
    /// Anything else, and its type.
    Other(String, Object<'a>),
}

impl<'a> Block<'a> {
    pub fn read(node: Node<'a>) -> Result<Self, Malformed> {
        if node.is_string() {
            return Ok(Self::Text(Text::of(node), node));
        }
        let block = node.object()?;
        let kind = block.text("type")?;
        let key = match kind.as_str() {
            "text" | "input_text" | "output_text" => "text",
            "refusal" => "refusal",
            _ => return Ok(Self::Other(kind, block)),
        };
        Ok(match block.get(key) {
            Some(string) if string.is_string() => Self::Text(Text::of(string), string),
            Some(_) => return Err(Malformed(format!("`{key}` is not a string"))),
            None => Self::Other(kind, block),
        })
    }
}

/// The node of each block. A string is one block.
pub fn nodes(content: Option<Node<'_>>) -> Result<Vec<Node<'_>>, Malformed> {
    match content {
        None => Ok(Vec::new()),
        Some(node) if node.is_string() => Ok(vec![node]),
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
    let text = |block| if let Block::Text(text, _) = block { Some(text.to_owned()) } else { None };
    Ok(blocks(content)?.into_iter().filter_map(text).collect())
}

pub fn text_block(text: &str) -> String {
    json!({"type": "text", "text": text}).to_string()
}

/// A document, an image or an unknown block, with all the text inside it.
pub fn attachment(kind: &str, block: &Object<'_>) -> Result<Attachment, Malformed> {
    let mut texts = Lines::default();
    gather(block.node, MAX_DEPTH, &mut texts)?;
    Ok(Attachment { text: texts.into(), details: Map::from_iter([("type".into(), kind.into())]) })
}

/// A file that a block holds as base64 or as a `data:` URL.
pub struct File {
    pub data: String,
    media_type: String,
}

impl File {
    /// Its text, unless it is binary.
    pub fn text(&self) -> Result<Option<String>, Malformed> {
        encoded::text(&self.data, &self.media_type)
    }
}

/// The file in one of a block's members, if that holds one.
pub fn file(members: &[Member<'_>], member: &Member<'_>) -> Option<File> {
    let is_encoded = match member.name.to_ascii_lowercase().as_str() {
        "data" => {
            label(members, "type") == "base64"
                || !media_type(members).is_empty() && label(members, "type").is_empty()
        }
        "file_data" => member.value.raw().get(1..).is_some_and(|text| !encoded::is_address(text)),
        "url" | "image_url" | "file_url" => {
            member.value.raw().get(..6).is_some_and(|start| start.eq_ignore_ascii_case("\"data:"))
        }
        _ => false,
    };
    Some(File {
        data: is_encoded.then(|| member.value.string())??,
        media_type: media_type(members),
    })
}

fn media_type(members: &[Member<'_>]) -> String {
    ["media_type", "mimeType", "mime_type"].map(|key| label(members, key)).concat()
}

fn label(members: &[Member<'_>], key: &str) -> String {
    let member = members.iter().find(|member| member.name.eq_ignore_ascii_case(key));
    member.and_then(|member| member.value.string()).unwrap_or_default()
}

fn gather(node: Node<'_>, depth: usize, texts: &mut Lines) -> Result<(), Malformed> {
    let depth =
        depth.checked_sub(1).ok_or_else(|| Malformed::new("a block is nested too deeply"))?;
    if node.is_array() {
        return node.inside().try_for_each(|item| gather(item, depth, texts));
    }
    if !node.is_object() {
        texts.extend(node.text());
        return Ok(());
    }
    let object = node.object()?;
    for member in &object.members {
        let (name, value) = (member.name.to_ascii_lowercase(), member.value);
        // A `data` string that is neither a file nor text is audio, or encrypted by the provider.
        let is_opaque =
            name == "data" && label(&object.members, "type") != "text" && value.is_string();
        if let Some(file) = file(&object.members, member) {
            texts.extend(file.text()?);
        } else if !is_opaque && !NOT_TEXT.contains(&name.as_str()) {
            gather(value, depth, texts)?;
        }
    }
    Ok(())
}
