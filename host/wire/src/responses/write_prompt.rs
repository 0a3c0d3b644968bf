//! Writing a request that came in another wire. The provider is asked to keep nothing.

use crate::Role;
use crate::abilities::openai;
use crate::translate::file::{File, FileKind, Source};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::{Item, Message, OutputFormat, Prompt, ToolResult};
use crate::translate::sealed::{Seal, Thought};
use crate::translate::{Target, Untranslatable, for_openai};

/// The smallest `max_output_tokens` that OpenAI takes.
const LEAST_OUTPUT_TOKENS: u64 = 16;

pub fn write(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    if !prompt.stop.is_empty() {
        return Err(Untranslatable::described("stop sequences"));
    }
    for_openai::settings(prompt, target, out, |name, out| _ = out.text("name", name));
    out.value("store", false);
    out.some(
        "max_output_tokens",
        prompt.max_tokens.map(|it| it.max(LEAST_OUTPUT_TOKENS).to_string()),
    );
    out.some(
        "include",
        openai::reasons(target.model).then_some(r#"["reasoning.encrypted_content"]"#),
    );
    if let Some(effort) =
        prompt.reasoning.level().and_then(|it| it.among(openai::efforts(target.model)))
    {
        out.object("reasoning", |out| _ = out.text("effort", effort.name()));
    }
    if let Some(OutputFormat { schema }) = &prompt.format {
        out.object("text", |out| {
            out.object("format", |out| match schema {
                Some(schema) => for_openai::output_schema(schema, out.text("type", "json_schema")),
                None => _ = out.text("type", "json_object"),
            });
        });
    }
    if !prompt.tools.is_empty() {
        out.list("tools", |out| {
            for tool in &prompt.tools {
                out.item(|out| {
                    let is_strict = for_openai::function(tool, out.text("type", "function"));
                    out.value("strict", is_strict);
                });
            }
        });
    }
    if !prompt.system.is_empty() {
        out.joined("instructions", prompt.system_texts());
    }
    out.list("input", |out| {
        if let Some(demand) = for_openai::demand_for_json(prompt) {
            out.item(|out| _ = out.text("role", "system").raw("content", demand));
        }
        prompt.turns.iter().try_for_each(|it| turn(it, target.model, out))
    })
}

fn turn(turn: &Message<'_>, model: &str, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    // Newer models take an unmarked remark before a call for a final answer, and learn to stop early.
    let has_calls = turn.blocks.iter().any(|it| matches!(it.item, Item::Call { .. }));
    let phase = if has_calls { r#""commentary""# } else { r#""final_answer""# };
    let phase = openai::has_newer_tools(model).then_some(phase);
    let mut said = Vec::new();
    for block in &turn.blocks {
        match &block.item {
            Item::Text(text) if turn.role == Role::Assistant => out.item(|out| {
                _ = out.text("role", "assistant").raw("content", text).some("phase", phase)
            }),
            item @ (Item::Text(_) | Item::File(_)) => said.push(item),
            Item::Thought(it) => thought(it, out),
            Item::Call { id, name, arguments } => out.item(|out| {
                out.text("type", "function_call")
                    .text("call_id", id)
                    .text("name", name)
                    .text("arguments", arguments);
            }),
            Item::Result(it) => out.item(|out| result(it, out))?,
        }
    }
    if said.is_empty() {
        return Ok(());
    }
    out.item(|out| {
        out.text("role", "user").list("content", |out| {
            said.into_iter().try_for_each(|item| match item {
                Item::File(it) => file(it, out),
                item => {
                    text(item.as_text(), out);
                    Ok(())
                }
            })
        })
    })
}

fn thought(thought: &Thought, out: &mut JsonWriter) {
    match &thought.seal {
        Some(Seal::Item { id, encrypted }) => out.item(|out| {
            out.text("type", "reasoning").raw("summary", "[]").text("encrypted_content", encrypted);
            out.some(
                "id",
                Some(id).filter(|id| !id.is_empty()).map(|id| checkrein_model::json::quote(id)),
            );
        }),
        Some(Seal::Plain) => out.item(|out| {
            out.text("type", "reasoning").raw("summary", "[]").list("content", |out| {
                out.item(|out| _ = out.text("type", "reasoning_text").text("text", &thought.text));
            });
        }),
        _ => {}
    }
}

fn result(result: &ToolResult<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    out.text("type", "function_call_output").text("call_id", &result.id);
    let texts = result.texts.iter().map(|it| &**it);
    if result.files.is_empty() {
        out.joined("output", texts);
        return Ok(());
    }
    out.list("output", |out| {
        text(texts, out);
        result.files.iter().try_for_each(|it| file(it, out))
    })
}

fn text<'t>(texts: impl IntoIterator<Item = &'t str>, out: &mut JsonWriter) {
    texts
        .into_iter()
        .for_each(|it| out.item(|out| _ = out.text("type", "input_text").raw("text", it)));
}

fn file(file: &File<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    out.item(|out| {
        match (file.kind(), &file.source) {
            (FileKind::Image, _) => out.text("type", "input_image").text("image_url", &file.url()),
            (FileKind::Document, Source::Url(url)) => {
                out.text("type", "input_file").text("file_url", url)
            }
            (FileKind::Document, _) => out
                .text("type", "input_file")
                .text("filename", &file.file_name())
                .text("file_data", &file.url()),
            _ => return Err(file.refusal()),
        };
        Ok(())
    })
}
