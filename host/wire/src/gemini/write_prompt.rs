//! Writing a request that came in another wire.

use crate::Role;
use crate::abilities::gemini;
use crate::translate::file::{File, Source};
use crate::translate::for_claude::demand_for_json;
use crate::translate::out::JsonWriter;
use crate::translate::prompt::{Item, Message, Prompt, ToolChoice, ToolResult};
use crate::translate::reasoning::{Effort, Reasoning};
use crate::translate::sealed::Seal;
use crate::translate::{Target, Untranslatable};

/// The budgets that all of Gemini 2.5's models take.
const BUDGETS: (u64, u64) = (512, 24_576);

pub fn write(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    let is_new = gemini::is_third_or_later(target.model);
    // Older models take either tools or a format.
    let format = prompt.format.as_ref().filter(|_| is_new || prompt.tools.is_empty());
    out.object("generationConfig", |out| {
        out.some("maxOutputTokens", prompt.max_tokens.map(|it| it.to_string()));
        out.some("temperature", prompt.temperature).some("topP", prompt.top_p);
        out.some("thinkingConfig", thinking_config(prompt.reasoning, target.model));
        out.list_if_any("stopSequences", &prompt.stop);
        if let Some(format) = format {
            out.text("responseMimeType", "application/json")
                .some("responseJsonSchema", format.schema.as_ref());
        }
    });
    if !prompt.tools.is_empty() {
        tools(prompt, out);
    }
    let demand = demand_for_json(prompt).filter(|_| format.is_none()).map(|it| Item::text(&it));
    let system =
        Vec::from_iter(prompt.system_texts().chain(demand.iter().filter_map(Item::as_text)));
    if !system.is_empty() {
        out.object("systemInstruction", |out| {
            out.list("parts", |out| out.item(|out| _ = out.joined("text", system)))
        });
    }
    out.list("contents", |out| prompt.turns.iter().for_each(|it| turn(it, is_new, out)));
    Ok(())
}

/// The nearest `thinkingConfig` that the model takes, if it takes any and one is asked for.
pub fn thinking_config(asked: Reasoning, model: &str) -> Option<String> {
    use Effort::{High, Low, Medium, Minimal};
    let version = gemini::version(model).filter(|version| *version >= (2, 5))?;
    let (level, is_pro) = (asked.level(), model.contains("-pro"));
    let amount = level.and_then(|level| {
        if version >= (3, 0) {
            let has_all = model.contains("-flash") && version < (3, 7);
            let level =
                level.among(if has_all { &[Minimal, Low, Medium, High] } else { &[Low, High] })?;
            return Some(format!(r#""thinkingLevel":"{}""#, level.name().to_ascii_uppercase()));
        }
        let tokens = match level {
            Effort::None => {
                if is_pro {
                    BUDGETS.0
                } else {
                    0
                }
            }
            _ => asked.tokens().clamp(BUDGETS.0, BUDGETS.1),
        };
        Some(format!(r#""thinkingBudget":{tokens}"#))
    });
    let shown = (asked.is_on == Some(true)).then(|| r#""includeThoughts":true"#.to_owned());
    let members = Vec::from_iter(amount.into_iter().chain(shown));
    (!members.is_empty()).then(|| format!("{{{}}}", members.join(",")))
}

fn tools(prompt: &Prompt<'_>, out: &mut JsonWriter) {
    let declarations = |out: &mut JsonWriter| {
        for tool in &prompt.tools {
            out.item(|out| {
                out.text("name", &tool.name).some("description", tool.description.as_ref());
                out.raw("parametersJsonSchema", &tool.schema);
            });
        }
    };
    out.list("tools", |out| out.item(|out| out.list("functionDeclarations", declarations)));
    let config = match &prompt.tool_choice {
        ToolChoice::Auto => return,
        ToolChoice::None => serde_json::json!({"mode": "NONE"}),
        ToolChoice::Any => serde_json::json!({"mode": "ANY"}),
        ToolChoice::Named(name) => {
            serde_json::json!({"mode": "ANY", "allowedFunctionNames": [name]})
        }
    };
    out.object("toolConfig", |out| _ = out.value("functionCallingConfig", config));
}

fn turn(turn: &Message<'_>, is_new: bool, out: &mut JsonWriter) {
    let is_models = turn.role == Role::Assistant;
    let mut signature = is_new.then_some(gemini::NO_SIGNATURE);
    let message = |role: &str, out: &mut JsonWriter, parts: &mut dyn FnMut(&mut JsonWriter)| {
        out.item(|out| out.text("role", role).list("parts", parts));
    };
    // Results stand in a message of their own, which older models give no room for files.
    let results = turn
        .blocks
        .iter()
        .filter_map(|it| if let Item::Result(result) = &it.item { Some(result) } else { None });
    let results = Vec::from_iter(results);
    if !results.is_empty() {
        message("user", out, &mut |out| results.iter().for_each(|it| result(it, is_new, out)));
    }
    let files = Vec::from_iter(
        results.iter().flat_map(|it| &it.files).filter(|it| !fits_in_result(it, is_new)),
    );
    let rest = &turn.blocks[results.len()..];
    if files.is_empty() && rest.is_empty() {
        return;
    }
    message(if is_models { "model" } else { "user" }, out, &mut |out| {
        files.iter().for_each(|it| file(it, out));
        for block in rest {
            match &block.item {
                Item::Text(text) => out.item(|out| _ = out.raw("text", text)),
                Item::File(it) => file(it, out),
                Item::Thought(thought) => {
                    if let Some(Seal::Gemini(own)) = &thought.seal {
                        signature = Some(own);
                    }
                }
                Item::Call { id, name, arguments } => out.item(|out| {
                    out.object("functionCall", |out| {
                        _ = named(id, name, is_new, out).raw("args", arguments)
                    });
                    out.some(
                        "thoughtSignature",
                        signature.take().map(checkrein_model::json::quote),
                    );
                }),
                Item::Result(_) => {}
            }
        }
    });
}

/// Older models know no ids.
fn named<'o>(id: &str, name: &str, is_new: bool, out: &'o mut JsonWriter) -> &'o mut JsonWriter {
    if is_new { out.text("id", id) } else { out }.text("name", name)
}

fn fits_in_result(file: &File<'_>, is_new: bool) -> bool {
    let is_taken = file.is_pdf() || matches!(file.extension(), Some("png" | "jpeg" | "webp"));
    is_new && is_taken && matches!(file.source, Source::Base64(_))
}

fn result(result: &ToolResult<'_>, is_new: bool, out: &mut JsonWriter) {
    let files = Vec::from_iter(result.files.iter().filter(|it| fits_in_result(it, is_new)));
    out.item(|out| {
        out.object("functionResponse", |out| {
            named(&result.id, &result.name, is_new, out).object("response", |out| {
                out.joined(
                    if result.is_error { "error" } else { "output" },
                    result.texts.iter().map(|it| &**it),
                );
            });
            if !files.is_empty() {
                out.list("parts", |out| files.iter().for_each(|it| file(it, out)));
            }
        });
    });
}

fn file(file: &File<'_>, out: &mut JsonWriter) {
    let (member, key, value) = match &file.source {
        Source::Base64(data) => ("inlineData", "data", &**data),
        Source::Url(url) => ("fileData", "fileUri", url.as_str()),
    };
    out.item(|out| {
        out.object(member, |out| _ = out.text("mimeType", &file.media_type).text(key, value))
    });
}
