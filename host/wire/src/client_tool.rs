//! A tool that a request offers, and that the client runs.

use checkrein_model::ToolDefinition;
use checkrein_model::json::{Malformed, Node};
use serde_json::Value;

/// A tool that the client runs.
pub struct ClientTool<'a> {
    /// The name that its calls have as events.
    pub name: String,
    /// The object that holds its name, description and schema.
    pub definition: Node<'a>,
    /// The outermost entry that offers it, such as its namespace.
    pub entry: Node<'a>,
}

impl ClientTool<'_> {
    /// Its definition in the form that is the same for every wire.
    pub fn read(&self) -> Result<ToolDefinition, Malformed> {
        let Ok(Value::Object(mut members)) = self.definition.to_value() else {
            return Err(Malformed::new("a tool's definition is too large"));
        };
        // These say how the tool is sent, and not what it is.
        members.retain(|key, _| !["cache_control", "defer_loading"].contains(&key.as_str()));
        Ok(ToolDefinition::read(self.name.clone(), members, &["input_schema", "parameters"]))
    }
}
