//! What Chat Completions and Responses write alike.

use super::out::JsonWriter;
use super::prompt::{Prompt, Tool, ToolChoice};
use super::{Target, schema};
use crate::abilities::claude::{Claude, is_claude};
use crate::abilities::openai;

/// The model, the sampling settings that it takes, and the choice of tool.
pub fn settings(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
    named: impl FnOnce(&str, &mut JsonWriter),
) {
    let model = target.model;
    out.text("model", model).value("stream", target.streamed);
    if !openai::reasons(model) && (!is_claude(model) || Claude::named(model).takes_sampling()) {
        out.some("temperature", prompt.temperature).some("top_p", prompt.top_p);
    }
    out.some(
        "parallel_tool_calls",
        (prompt.is_serial && !prompt.tools.is_empty()).then_some("false"),
    );
    match &prompt.tool_choice {
        ToolChoice::Auto => {}
        ToolChoice::None => _ = out.text("tool_choice", "none"),
        ToolChoice::Any => _ = out.text("tool_choice", "required"),
        ToolChoice::Named(name) => {
            out.object("tool_choice", |out| named(name, out.text("type", "function")))
        }
    }
}

/// The members that describe a function. Returns whether it can be strict.
pub fn function(tool: &Tool<'_>, out: &mut JsonWriter) -> bool {
    out.text("name", &tool.name)
        .some("description", tool.description.as_ref())
        .raw("parameters", &tool.schema);
    tool.is_strict && schema::can_be_strict(&tool.schema)
}

/// The members that describe the schema of a reply.
pub fn output_schema(schema: &str, out: &mut JsonWriter) {
    out.text("name", "answer").raw("schema", schema).value("strict", schema::can_be_strict(schema));
}

/// OpenAI refuses to answer in JSON with no schema, unless a message names JSON. This is such a
/// text, as a JSON string.
pub fn demand_for_json(prompt: &Prompt<'_>) -> Option<&'static str> {
    prompt.format.as_ref().filter(|format| format.schema.is_none()).map(|_| r#""Answer in JSON.""#)
}
