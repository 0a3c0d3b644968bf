//! The kinds of tool by name, as in a parameter.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};

use crate::ToolKind;

impl ToolKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Shell,
        Self::Read,
        Self::Write,
        Self::Fetch,
        Self::Search,
        Self::Spawn,
        Self::Other,
    ];

    /// The name in JSON and in the WIT, such as `shell`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Read => "read",
            Self::Write => "write",
            Self::Fetch => "fetch",
            Self::Search => "search",
            Self::Spawn => "spawn",
            Self::Other => "other",
        }
    }
}

impl<'de> Deserialize<'de> for ToolKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let kind = Self::ALL.iter().copied().find(|kind| kind.name() == name);
        kind.ok_or_else(|| de::Error::custom(format!("`{name}` is no kind of tool")))
    }
}

impl JsonSchema for ToolKind {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "ToolKind".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
        json_schema!({"type": "string", "enum": names})
    }
}
