//! A request in the form that is the same for every wire.

use checkrein_model::json::{Edits, MOST_ENTRIES, Malformed, Node, Object};
use checkrein_model::{Attachment, Digest, ToolCall};

use crate::content::Block;
use crate::gemini::fields::Fields;
use crate::{Call, ClientTool, Format, Text, content, known, result};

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
    Text { text: Text<'a>, string: Node<'a> },
    Attachment { attachment: Attachment, identity: Digest, block: Object<'a> },
    Call { call: Call, holder: Object<'a> },
    Result { id: String, text: Text<'a>, is_one_string: bool, holder: Object<'a> },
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
    /// The members that policies do not see.
    pub(super) const CREDENTIALS: [&'static str; 3] =
        ["authorization_token", "authorization", "headers"];

    pub fn new(name: &str, member: &'static str, entry: Object<'a>) -> Self {
        let call = ToolCall::parse(name, &entry.with(&Self::CREDENTIALS.map(|key| (key, None))));
        let call = ToolCall { provider_side: true, ..call };
        Self { call, member, entry, forced: false, dependants: Vec::new() }
    }
}

/// What the model will read that the provider keeps, and the request only names.
#[derive(Clone, Debug, PartialEq)]
pub enum Stored {
    Nothing,
    /// Items of earlier replies.
    Items,
    /// The response with this id, and all that led to it.
    Response(String),
    /// A conversation or a prompt, of any size.
    Unknown,
}

/// A whole request.
pub struct Conversation<'a> {
    pub root: Object<'a>,
    pub model: String,
    pub streamed: bool,
    pub messages: Vec<Node<'a>>,
    pub tools: Vec<Node<'a>>,
    /// Lists inside the request's `tools`, each of which holds some of those.
    pub tool_groups: Vec<Vec<Node<'a>>>,
    /// The tools that the client runs, however they are grouped.
    pub client_tools: Vec<ClientTool<'a>>,
    /// The first list of tools that an item of the input offers. Codex puts all of its own there.
    pub added_tools: Option<Node<'a>>,
    /// Whether the model must call some tool.
    pub needs_a_tool: bool,
    pub stored: Stored,
    /// Whether the provider may keep the reply, for a later request to continue.
    pub is_kept: bool,
    /// The names of the fields, blocks and items that the gateway does not understand.
    pub unknown: Vec<String>,
    /// Definitions of tools that stand among the messages, and so raise no event.
    pub inline_tools: Vec<Node<'a>>,
    /// Each message that holds signed thinking: its index, and how many parts come before it.
    pub signed: Vec<(usize, usize)>,
    pub parts: Vec<Part<'a>>,
    pub provider_tools: Vec<ProviderTool<'a>>,
    next: Position,
}

impl<'a> Conversation<'a> {
    /// The members of a request that hold the conversation, on any wire.
    pub const MEMBERS: [&'static str; 7] = [
        "messages",
        "system",
        "input",
        "instructions",
        "contents",
        "systemInstruction",
        "system_instruction",
    ];

    /// Reads a request that was posted to `path`, and gives the edits that every request on its wire needs.
    pub fn read(
        path: &str,
        body: &'a str,
        format: &dyn Format,
    ) -> Result<(Self, Edits<'a>), Malformed> {
        let root = Object::parse(body)?;
        let (model, streamed) = format.read_head(path, &root)?;
        let mut conversation = Self {
            model,
            streamed,
            messages: Vec::new(),
            tools: format.tool_entries(&root)?,
            tool_groups: Vec::new(),
            root,
            client_tools: Vec::new(),
            added_tools: None,
            needs_a_tool: false,
            stored: Stored::Nothing,
            is_kept: false,
            unknown: Vec::new(),
            inline_tools: Vec::new(),
            signed: Vec::new(),
            parts: Vec::new(),
            provider_tools: Vec::new(),
            next: Position { role: Role::System, message: 0, ordinal: 0, turn: 0 },
        };
        let mut edits = Edits::new(body);
        format.read_request(&mut conversation, &mut edits)?;
        if conversation.parts.len() > MOST_ENTRIES {
            return Err(Malformed(format!(
                "it has more than {MOST_ENTRIES} texts, calls and results"
            )));
        }
        Ok((conversation, edits))
    }

    /// The messages to come continue a history that the provider keeps. They are numbered from an
    /// offset derived from that history's id, so that the same words after another history are a
    /// new message.
    pub(super) fn follow(&mut self, history: &str) {
        let start = u32::from_str_radix(&Digest::of(history).hex()[..8], 16).unwrap_or_default();
        self.next.message = start as usize;
    }

    /// Continues the stored reply with this id.
    pub(super) fn continue_from(&mut self, id: String) {
        self.follow(&id);
        self.stored = Stored::Response(id);
    }

    /// Notes a reference to something that the model wrote earlier, and the provider keeps.
    pub(super) fn refer_to_stored_item(&mut self) {
        if self.stored == Stored::Nothing {
            self.stored = Stored::Items;
        }
    }

    fn note_if_unknown(&mut self, block: &Block<'_>) {
        match block {
            Block::Other(kind, _) if !known::is_block(kind) => self.unknown.push(kind.clone()),
            _ => {}
        }
    }

    /// Whether the reply's text must be a JSON document.
    pub fn asks_for_json(&self) -> bool {
        let paths: [&[&str]; 4] = [
            &["response_format"],
            &["text", "format"],
            &["output_config", "format"],
            &["output_format"],
        ];
        let config = Fields(self.root.clone()).child_or_empty("generationConfig");
        config.and_then(|it| it.text("responseMimeType")).is_ok_and(|kind| kind.ends_with("json"))
            || paths.into_iter().any(|path| {
                let format = path
                    .iter()
                    .try_fold(self.root.clone(), |holder, key| holder.child(key).ok()?);
                format.is_some_and(|format| {
                    format.text("type").is_ok_and(|kind| kind.starts_with("json"))
                })
            })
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
        // One part beyond the limit is kept, so that `read` sees the excess and refuses the request.
        if self.parts.len() <= MOST_ENTRIES {
            self.parts.push(Part { at: self.next, content });
        }
        self.next.ordinal += 1;
    }

    /// The model's other blocks, such as thinking, are signed or opaque and are left alone.
    pub(super) fn push_block(&mut self, block: Block<'a>) -> Result<(), Malformed> {
        self.note_if_unknown(&block);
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

    /// Adds the result whose content is the member `key` of `holder`.
    pub(super) fn push_result(
        &mut self,
        id: String,
        holder: Object<'a>,
        key: &str,
    ) -> Result<(), Malformed> {
        let (mut texts, mut is_text) = (Vec::new(), true);
        for block in content::blocks(holder.get(key))? {
            self.note_if_unknown(&block);
            match block {
                Block::Text(text, _) => texts.push(text),
                other => {
                    is_text = false;
                    texts.extend(result::readable(&other)?.map(Text::from));
                }
            }
        }
        let is_one_string = is_text && texts.len() == 1;
        let text = if texts.len() == 1 {
            texts.swap_remove(0)
        } else {
            Vec::from_iter(texts.iter().map(|it| &**it)).join("\n").into()
        };
        self.push(Content::Result { id, text, is_one_string, holder });
        Ok(())
    }

    pub fn offers_tools(&self) -> bool {
        !self.tools.is_empty() || self.added_tools.is_some()
    }

    /// A list of tools that stays in the request whatever the policies deny, since it holds a tool
    /// that the client runs or is offered by an input item.
    pub fn permanent_tools(&self) -> Option<Node<'a>> {
        let is_providers =
            |tool: &Node<'a>| self.provider_tools.iter().any(|own| own.entry.node.is(*tool));
        self.root
            .get("tools")
            .filter(|it| it.is_array() && !self.tools.iter().all(is_providers))
            .or(self.added_tools)
    }
}
