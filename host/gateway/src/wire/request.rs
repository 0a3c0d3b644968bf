//! A request in the form that is the same for every wire.

use checkrein_model::{Attachment, Digest, ToolCall};
use serde_json::{Map, Value};

use super::content::{self, Block};
use super::{Call, Format};
use crate::json::{self, Edits, Malformed, Node, Object, quote};

/// Who wrote a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    System,
    User,
    Assistant,
}

impl Role {
    /// A role that is not known is judged as the user's.
    pub fn named(name: &str) -> Self {
        match name {
            "system" | "developer" => Self::System,
            "assistant" => Self::Assistant,
            _ => Self::User,
        }
    }
}

/// Where a part stands.
#[derive(Clone, Copy)]
pub struct Position {
    pub role: Role,
    /// How many messages come before its own. System messages come and go, and are not counted.
    pub message: usize,
    /// Its place in its message.
    pub ordinal: usize,
    /// How many times the model has spoken, up to and including this message.
    pub turn: usize,
}

/// One piece of a conversation.
pub struct Part<'a> {
    pub at: Position,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Text { text: String, string: Node<'a> },
    Attachment { attachment: Attachment, identity: Digest, block: Object<'a> },
    Call { call: Call, holder: Object<'a> },
    Result { id: String, text: String, holder: Object<'a> },
}

/// What is to become of a part.
pub struct Revision {
    /// Text to stand in its place.
    pub text: Option<String>,
    /// Whether that text is the reason for a denial.
    pub denied: bool,
    /// Text to follow it.
    pub suffix: String,
}

/// A tool that the provider runs itself.
pub struct ProviderTool<'a> {
    pub call: ToolCall,
    /// The member of the request that holds it.
    pub member: &'static str,
    pub entry: Object<'a>,
    /// Whether `tool_choice` names it.
    pub forced: bool,
    /// Entries of `tools` that are invalid without it.
    pub dependants: Vec<Node<'a>>,
}

impl<'a> ProviderTool<'a> {
    /// The member that policies do not see.
    const TOKEN: &'static str = "authorization_token";

    pub fn new(name: &str, member: &'static str, entry: Object<'a>) -> Self {
        let call = ToolCall::parse(name, &entry.with(&[(Self::TOKEN, None)]));
        let call = ToolCall { provider_side: true, ..call };
        Self { call, member, entry, forced: false, dependants: Vec::new() }
    }

    pub fn rewrite(&self, mut arguments: Map<String, Value>, edits: &mut Edits<'a>) {
        if let Some(token) = self.entry.get(Self::TOKEN).and_then(Node::string) {
            arguments.insert(Self::TOKEN.into(), token.into());
        }
        edits.replace(self.entry.node, Value::from(arguments).to_string());
    }
}

/// A whole request.
pub struct Conversation<'a> {
    pub root: Object<'a>,
    pub model: String,
    pub streamed: bool,
    pub messages: Vec<Node<'a>>,
    pub tools: Vec<Node<'a>>,
    /// Whether the model must call some tool.
    pub needs_a_tool: bool,
    /// Whether it refers to input that the provider has stored.
    pub carries_stored_input: bool,
    pub parts: Vec<Part<'a>>,
    pub provider_tools: Vec<ProviderTool<'a>>,
    next: Position,
}

impl<'a> Conversation<'a> {
    pub fn read(body: &'a str, format: &dyn Format) -> Result<(Self, Edits<'a>), Malformed> {
        let root = Object::parse(body)?;
        root.require("model")?;
        root.require("messages")?;
        let mut conversation = Self {
            model: root.text("model")?,
            streamed: root.flag("stream")?,
            messages: root.list("messages")?,
            tools: root.list("tools")?,
            root,
            needs_a_tool: false,
            carries_stored_input: false,
            parts: Vec::new(),
            provider_tools: Vec::new(),
            next: Position { role: Role::System, message: 0, ordinal: 0, turn: 0 },
        };
        let mut edits = Edits::new(body);
        format.read_request(&mut conversation, &mut edits)?;
        Ok((conversation, edits))
    }

    pub(super) fn begin_message(&mut self, role: Role) {
        let last = self.next;
        self.next = Position {
            role,
            message: last.message + usize::from(last.role != Role::System),
            ordinal: 0,
            turn: last.turn + usize::from(role == Role::Assistant && last.role != role),
        };
    }

    pub(super) fn push(&mut self, content: Content<'a>) {
        self.parts.push(Part { at: self.next, content });
        self.next.ordinal += 1;
    }

    /// The model's other blocks, such as thinking, are signed or opaque and are left alone.
    pub(super) fn push_block(&mut self, block: Block<'a>) -> Result<(), Malformed> {
        match block {
            Block::Text(text, string) => self.push(Content::Text { text, string }),
            Block::Other(..) if self.next.role == Role::Assistant => {}
            Block::Other(kind, block) => self.push(Content::Attachment {
                attachment: content::attachment(&kind, &block)?,
                identity: Digest::of(block.with(&[("cache_control", None)])),
                block,
            }),
        }
        Ok(())
    }

    pub(super) fn push_result(&mut self, id: String, holder: Object<'a>) -> Result<(), Malformed> {
        let mut texts = Vec::new();
        for block in content::blocks(holder.get("content"))? {
            texts.extend(readable(&block)?);
        }
        self.push(Content::Result { id, text: texts.join("\n"), holder });
        Ok(())
    }

    /// Takes tools out of the request, and returns how many entries of `tools` are left.
    pub fn remove_tools(
        &self,
        denied: &[&ProviderTool<'a>],
        edits: &mut Edits<'a>,
    ) -> Result<usize, Malformed> {
        let mut gone: Vec<Node<'a>> = denied.iter().map(|tool| tool.entry.node).collect();
        gone.extend(denied.iter().flat_map(|tool| &tool.dependants));
        let stays = |item: &&Node<'a>| !gone.iter().any(|node| node.is(**item));
        let mut members: Vec<&str> = denied.iter().map(|tool| tool.member).collect();
        members.extend(denied.iter().any(|tool| !tool.dependants.is_empty()).then_some("tools"));
        members.sort_unstable();
        members.dedup();

        let mut emptied = Vec::new();
        for member in members {
            let value = self.root.require(member)?;
            let items = if value.is_array() { value.items()? } else { Vec::new() };
            if items.iter().any(|item| stays(&item)) {
                edits.remove_items(&items, &gone);
            } else {
                emptied.push(member);
            }
        }
        if emptied.contains(&"tools") {
            emptied.extend(["tool_choice", "parallel_tool_calls"]);
        }
        edits.remove_members(&self.root, &emptied);
        Ok(self.tools.iter().filter(stays).count())
    }
}

impl<'a> Part<'a> {
    pub fn revise(
        &self,
        Revision { text, denied, suffix }: Revision,
        format: &dyn Format,
        edits: &mut Edits<'a>,
    ) -> Result<(), Malformed> {
        match (&self.content, text) {
            (Content::Call { .. }, _) => {}
            (_, None) if suffix.is_empty() => {}
            (Content::Text { string, .. }, Some(text)) => {
                edits.replace(*string, quote(&(text + &suffix)));
            }
            (Content::Text { string, .. }, None) => extend(*string, &suffix, edits)?,
            (Content::Attachment { block, .. }, text) => {
                let first = text.map_or(block.node.raw().into(), |text| content::text_block(&text));
                let second = (!suffix.is_empty()).then(|| content::text_block(&suffix));
                let blocks: Vec<String> = [first].into_iter().chain(second).collect();
                edits.replace(block.node, blocks.join(","));
            }
            (Content::Result { holder, .. }, None) => match holder.get("content") {
                Some(content) => extend(content, &suffix, edits)?,
                None => edits.set(holder, "content", quote(&suffix)),
            },
            (Content::Result { holder, .. }, Some(text)) => {
                let text = text + &suffix;
                let kept = if denied { Vec::new() } else { images(holder)? };
                let content = if kept.is_empty() {
                    quote(&text)
                } else {
                    json::array([content::text_block(&text)].into_iter().chain(kept))
                };
                edits.set(holder, "content", content);
                if denied {
                    format.mark_error(holder, edits);
                }
            }
        }
        Ok(())
    }
}

/// The text that policies see of one block of a tool result.
fn readable(block: &Block<'_>) -> Result<Option<String>, Malformed> {
    Ok(match block {
        Block::Text(text, _) => Some(text.clone()),
        Block::Other(kind, block) => {
            Some(content::attachment(kind, block)?.text).filter(|text| !text.is_empty())
        }
    })
}

/// The blocks of a tool result that hold no text, and so outlast a rewrite of its text.
fn images(result: &Object<'_>) -> Result<Vec<String>, Malformed> {
    let mut images = Vec::new();
    for node in content::nodes(result.get("content"))? {
        if readable(&Block::read(node)?)?.is_none() {
            images.push(node.raw().to_owned());
        }
    }
    Ok(images)
}

/// Adds text to a string, or to a list of blocks.
fn extend<'a>(content: Node<'a>, suffix: &str, edits: &mut Edits<'a>) -> Result<(), Malformed> {
    let json = if content.is_array() {
        let comma = if content.items()?.is_empty() { "" } else { "," };
        format!("{comma}{}", content::text_block(suffix))
    } else {
        let quoted = quote(suffix);
        quoted[1..quoted.len() - 1].to_owned()
    };
    edits.append(content, json);
    Ok(())
}
