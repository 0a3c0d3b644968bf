//! A tool result whose content is a string or a list of blocks.

use checkrein_model::json;
use checkrein_model::json::{Edits, Malformed, Node, Object, quote};

use crate::content::Block;
use crate::{Format, Revision, content};

/// The text that policies see of one block.
pub fn readable(block: &Block<'_>) -> Result<Option<String>, Malformed> {
    Ok(match block {
        Block::Text(text, _) => Some(text.to_string()),
        Block::Other(kind, block) => {
            Some(content::attachment(kind, block)?.text).filter(|text| !text.is_empty())
        }
    })
}

/// Revises the result whose content is the member `key` of `holder`.
pub fn revise<'a>(
    holder: &Object<'a>,
    key: &str,
    Revision { text, denied, suffix, answers }: Revision,
    format: &dyn Format,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let content = holder.get(key);
    if let (None, Some(content)) = (&text, content) {
        return extend(content, &suffix, format, edits);
    }
    let text = text.unwrap_or_default() + &suffix;
    let kept = if denied || answers.is_some() { Vec::new() } else { images(content)? };
    let content = match kept.is_empty() {
        true => quote(&text),
        false => json::array([format.text_block(&text)].into_iter().chain(kept)),
    };
    edits.set(holder, key, content);
    Ok(())
}

/// The blocks that hold no text, and so outlast a rewrite of the result's text.
fn images(content: Option<Node<'_>>) -> Result<Vec<String>, Malformed> {
    let mut images = Vec::new();
    for node in content::nodes(content)? {
        if readable(&Block::read(node)?)?.is_none() {
            images.push(node.raw().to_owned());
        }
    }
    Ok(images)
}

/// Adds text to a string, or to a list of blocks.
pub fn extend<'a>(
    content: Node<'a>,
    suffix: &str,
    format: &dyn Format,
    edits: &mut Edits<'a>,
) -> Result<(), Malformed> {
    let json = if content.is_array() {
        let comma = if content.items()?.is_empty() { "" } else { "," };
        format!("{comma}{}", format.text_block(suffix))
    } else {
        let quoted = quote(suffix);
        quoted[1..quoted.len() - 1].to_owned()
    };
    edits.append(content, json);
    Ok(())
}
