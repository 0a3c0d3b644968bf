//! Tools' names. A provider is offered plain functions, under names that every provider accepts.

use std::collections::HashMap;

use checkrein_model::Digest;

/// The longest name that OpenAI, Gemini and Bedrock take.
const MAX_NAME: usize = 64;
const DIGEST_DIGITS: usize = 8;

/// A tool as the client knows it.
#[derive(Clone)]
pub struct Origin {
    pub kind: ToolKind,
    /// Empty if it is in none.
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ToolKind {
    Function,
    /// It takes free text.
    Custom,
    /// The client's search for more tools, on Responses.
    Search,
}

/// Each tool that is on offer, by the name that the provider knows.
#[derive(Clone, Default)]
pub struct Names(HashMap<String, Origin>);

impl Origin {
    pub fn function(namespace: &str, name: String) -> Self {
        Self { kind: ToolKind::Function, namespace: namespace.into(), name }
    }

    pub fn custom(namespace: &str, name: String) -> Self {
        Self { kind: ToolKind::Custom, ..Self::function(namespace, name) }
    }

    pub fn search() -> Self {
        Self { kind: ToolKind::Search, ..Self::function("", "tool_search".into()) }
    }

    /// The name that the provider knows. It depends on nothing else, so it is the same in each request.
    pub fn provider_name(&self) -> String {
        let name = match self.namespace.trim_end_matches("__") {
            "" | "functions" => self.name.clone(),
            namespace => format!("{namespace}__{}", self.name),
        };
        let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
        if starts_well && is_plain(&name, MAX_NAME) {
            return name;
        }
        let plain = name.chars().map(|c| if is_plain_char(c) { c } else { '_' });
        let start = (!starts_well).then_some('_').into_iter().chain(plain);
        let start: String = start.take(MAX_NAME - DIGEST_DIGITS - 1).collect();
        format!("{start}_{}", &Digest::of(&name).hex()[..DIGEST_DIGITS])
    }
}

impl Names {
    /// Returns the name that the provider is to know, unless that is taken.
    pub fn add(&mut self, origin: Origin) -> Option<String> {
        let name = origin.provider_name();
        (!self.0.contains_key(&name)).then(|| {
            self.0.insert(name.clone(), origin);
            name
        })
    }

    /// The tool that a provider means. One that was never offered keeps its name.
    pub fn origin(&self, name: &str) -> Origin {
        self.0.get(name).cloned().unwrap_or_else(|| Origin::function("", name.into()))
    }
}

/// Whether a name or an id has only the characters that every provider takes, and at most so many.
pub fn is_plain(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len()) && name.chars().all(is_plain_char)
}

fn is_plain_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
