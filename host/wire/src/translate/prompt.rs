//! A whole request in no wire's form. Its texts stay the JSON strings that they came as.

use std::borrow::Cow;
use std::collections::HashSet;

use checkrein_model::json::{Malformed, Node, Object, quote};

use super::file::File;
use super::reasoning::Reasoning;
use super::sealed::Thought;
use super::{Names, Origin, Untranslatable};
use crate::Role;

/// Text that is one JSON value.
pub type Raw<'a> = Cow<'a, str>;

#[derive(Clone, Default)]
pub struct Prompt<'a> {
    pub system: Vec<Block<'a>>,
    pub turns: Vec<Message<'a>>,
    pub tools: Vec<Tool<'a>>,
    pub names: Names,
    pub tool_choice: ToolChoice,
    /// Whether the model may make only one call at a time.
    pub is_serial: bool,
    /// A tool of the provider's that was offered, and that the request can do without if it has others.
    pub dropped_tool: Option<String>,
    pub format: Option<OutputFormat<'a>>,
    pub reasoning: Reasoning,
    pub max_tokens: Option<u64>,
    pub temperature: Option<&'a str>,
    pub top_p: Option<&'a str>,
    pub stop: Vec<&'a str>,
    /// Whether the client expects the provider to cache with no marks.
    pub caches_unasked: bool,
}

#[derive(Clone)]
pub struct Message<'a> {
    pub role: Role,
    pub blocks: Vec<Block<'a>>,
}

#[derive(Clone)]
pub struct Block<'a> {
    pub item: Item<'a>,
    /// Present if the cache is to hold all up to and including this block.
    pub mark: Option<Mark>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Short,
    Hour,
}

#[derive(Clone)]
pub enum Item<'a> {
    Text(Raw<'a>),
    File(File<'a>),
    Thought(Thought),
    /// `arguments` is an object.
    Call {
        id: String,
        name: String,
        arguments: Raw<'a>,
    },
    Result(ToolResult<'a>),
}

#[derive(Clone)]
pub struct ToolResult<'a> {
    pub id: String,
    /// The name of the tool that was called, which tidying fills in.
    pub name: String,
    pub texts: Vec<Raw<'a>>,
    pub files: Vec<File<'a>>,
    pub is_error: bool,
}

#[derive(Clone)]
pub struct Tool<'a> {
    pub name: String,
    pub description: Option<Raw<'a>>,
    pub schema: Raw<'a>,
    pub is_strict: bool,
    pub mark: Option<Mark>,
}

#[derive(Clone, Default, PartialEq)]
pub enum ToolChoice {
    #[default]
    Auto,
    None,
    Any,
    Named(String),
}

/// The JSON that the reply's text must be.
#[derive(Clone)]
pub struct OutputFormat<'a> {
    pub schema: Option<Raw<'a>>,
}

impl<'a> From<Item<'a>> for Block<'a> {
    fn from(item: Item<'a>) -> Self {
        Self { item, mark: None }
    }
}

impl<'a> Item<'a> {
    pub fn text(text: &str) -> Self {
        Self::Text(quote(text).into())
    }

    /// The string in a member of a block.
    pub fn text_in(block: &Object<'a>, key: &str) -> Result<Self, Malformed> {
        Ok(Self::Text(string(block, key)?.unwrap_or(r#""""#.into())))
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// A call whose arguments came as text. Providers refuse a history with malformed ones, so
    /// those become none.
    pub fn call(id: String, name: String, arguments: String) -> Self {
        let is_object = Object::parse(&arguments).is_ok();
        Self::Call { id, name, arguments: if is_object { arguments.into() } else { "{}".into() } }
    }

    pub fn result(id: String, content: impl IntoIterator<Item = Self>, is_error: bool) -> Self {
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        for item in content {
            match item {
                Self::Text(text) => texts.push(text),
                Self::File(file) => files.push(file),
                Self::Thought(_) | Self::Call { .. } | Self::Result(_) => {}
            }
        }
        Self::Result(ToolResult { id, name: String::new(), texts, files, is_error })
    }
}

impl ToolChoice {
    /// From the word that both of OpenAI's wires have for it.
    pub fn of_mode(mode: Option<Node<'_>>) -> Self {
        match mode.and_then(Node::text).as_deref() {
            Some("none") => Self::None,
            Some("required" | "any") => Self::Any,
            _ => Self::Auto,
        }
    }
}

impl Mark {
    /// The mark on a block, a tool or a request, as Anthropic writes it.
    pub fn on(holder: &Object<'_>) -> Option<Self> {
        let lifetime = holder.get("cache_control")?.field("ttl").map(Node::raw);
        Some(if lifetime == Some(r#""1h""#) { Self::Hour } else { Self::Short })
    }

    pub fn cache_control(self) -> &'static str {
        match self {
            Self::Short => r#"{"type":"ephemeral"}"#,
            Self::Hour => r#"{"type":"ephemeral","ttl":"1h"}"#,
        }
    }
}

impl<'a> Prompt<'a> {
    /// Adds a message, to the last turn if that has the same role. System text after the
    /// conversation has begun keeps its place, as a reminder in the user's turn.
    pub fn push(&mut self, role: Role, mut blocks: Vec<Block<'a>>) {
        blocks.retain(|block| !block.item.as_text().is_some_and(is_blank));
        if role == Role::System && self.turns.is_empty() {
            return self.system.append(&mut blocks);
        }
        for block in blocks.iter_mut().filter(|_| role == Role::System) {
            if let Item::Text(text) = &mut block.item {
                let inner = &text[1..text.len() - 1];
                *text = format!(r#""<system-reminder>\n{inner}\n</system-reminder>""#).into();
            }
        }
        let role = if role == Role::System { Role::User } else { role };
        match self.turns.last_mut() {
            _ if blocks.is_empty() => {}
            Some(last) if last.role == role => last.blocks.append(&mut blocks),
            _ => self.turns.push(Message { role, blocks }),
        }
    }

    pub fn push_item(&mut self, role: Role, item: Item<'a>) {
        self.push(role, vec![item.into()]);
    }

    /// Offers a tool, unless one of that name is on offer already.
    pub fn offer(
        &mut self,
        origin: Origin,
        description: Option<Raw<'a>>,
        schema: Option<Raw<'a>>,
    ) -> Option<&mut Tool<'a>> {
        let name = self.names.add(origin)?;
        let schema = super::schema::of_arguments(schema);
        self.tools.push(Tool { name, description, schema, is_strict: false, mark: None });
        self.tools.last_mut()
    }

    /// Offers the function that an object describes, with its schema under `schema_key`.
    pub fn offer_function(
        &mut self,
        namespace: &str,
        definition: &Object<'a>,
        schema_key: &str,
        mark: Option<Mark>,
    ) -> Result<(), Malformed> {
        let origin = Origin::function(namespace, definition.text("name")?);
        let schema = definition.get(schema_key).map(|schema| schema.raw().into());
        if let Some(tool) = self.offer(origin, string(definition, "description")?, schema) {
            (tool.is_strict, tool.mark) = (definition.flag("strict")?, mark);
        }
        Ok(())
    }

    /// Offers a tool that takes free text, as a function with the one argument `input`.
    pub fn offer_custom(&mut self, namespace: &str, tool: &Object<'a>) -> Result<(), Malformed> {
        let format = tool.child_or_empty("format")?;
        let grammar = format.child("grammar")?.unwrap_or(format);
        let about = match grammar.text("definition")?.as_str() {
            "" => "The tool's whole input, as plain text.".to_owned(),
            rules => format!(
                "The tool's whole input, as plain text that follows this {} grammar:\n{rules}",
                grammar.text("syntax")?
            ),
        };
        let schema = serde_json::json!({
            "type": "object",
            "properties": {"input": {"type": "string", "description": about}},
            "required": ["input"],
        });
        let origin = Origin::custom(namespace, tool.text("name")?);
        self.offer(origin, string(tool, "description")?, Some(schema.to_string().into()));
        Ok(())
    }

    /// The choice of one tool, which must be among those that are carried.
    pub fn choice_of(&self, tool: Origin) -> Result<ToolChoice, Untranslatable> {
        let name = tool.provider_name();
        match self.tools.iter().any(|it| it.name == name) {
            true => Ok(ToolChoice::Named(name)),
            false => Err(Untranslatable::provider_tool(&tool.name)),
        }
    }

    /// Offers only these of the tools.
    pub fn keep_tools(&mut self, allowed: impl Iterator<Item = Origin>) {
        let allowed = HashSet::<_>::from_iter(allowed.map(|tool| tool.provider_name()));
        self.tools.retain(|tool| allowed.contains(&tool.name));
    }

    /// Takes the sampling settings, which have the same names on all but one wire.
    pub fn read_sampling(&mut self, root: &Object<'a>, stop_key: &str) {
        self.temperature = root.get("temperature").map(Node::raw);
        self.top_p = root.get("top_p").map(Node::raw);
        self.stop.extend(root.get(stop_key).into_iter().flat_map(Node::each).map(Node::raw));
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block<'a>> {
        self.system.iter().chain(self.turns.iter().flat_map(|turn| &turn.blocks))
    }

    pub fn system_texts(&self) -> impl Iterator<Item = &str> {
        self.system.iter().filter_map(|block| block.item.as_text())
    }
}

/// A string member, as JSON.
pub fn string<'a>(holder: &Object<'a>, key: &str) -> Result<Option<Raw<'a>>, Malformed> {
    match holder.get(key) {
        Some(node) if !node.is_string() => Err(Malformed(format!("`{key}` is not a string"))),
        node => Ok(node.map(|node| node.raw().into())),
    }
}

/// Refuses the first of these members that holds something.
pub fn refuse_members(holder: &Object<'_>, keys: &[&str]) -> Result<(), Untranslatable> {
    let is_set = |key: &&&str| {
        holder.get(key).is_some_and(|it| !matches!(it.raw(), "false" | "0" | "[]" | "{}" | r#""""#))
    };
    keys.iter().find(is_set).map_or(Ok(()), |key| Err(Untranslatable::named(key)))
}

/// Whether a JSON string holds only white space, which Anthropic and Bedrock refuse as a block.
pub fn is_blank(string: &str) -> bool {
    let mut rest = string[1..].trim_start();
    while let Some(after) = [r"\n", r"\r", r"\t"].iter().find_map(|it| rest.strip_prefix(it)) {
        rest = after.trim_start();
    }
    rest == "\""
}
