//! Writing a request that came in another wire.

use crate::Role;
use crate::translate::file::{File, FileKind, Source};
use crate::translate::for_claude::ClaudeSettings;
use crate::translate::out::JsonWriter;
use crate::translate::prompt::{Block, Item, Mark, Prompt, ToolChoice};
use crate::translate::sealed::Seal;
use crate::translate::{Target, Untranslatable};

pub fn write(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    let settings = ClaudeSettings::new(prompt, target);
    out.text("model", target.model)
        .value("max_tokens", settings.max_tokens)
        .value("stream", target.streamed);
    out.some("thinking", settings.thinking_json()).some("top_p", settings.top_p);
    out.some("temperature", settings.temperature.map(|it| it.to_string()));
    if settings.effort.is_some() || settings.schema.is_some() {
        out.object("output_config", |out| {
            settings.effort.into_iter().for_each(|effort| _ = out.text("effort", effort.name()));
            if let Some(schema) = &settings.schema {
                out.object("format", |out| {
                    _ = out.text("type", "json_schema").raw("schema", schema)
                });
            }
        });
    }
    out.list_if_any("stop_sequences", &prompt.stop);
    if !prompt.tools.is_empty() {
        tools(prompt, &settings.tool_choice, out);
    }
    let instructions = Vec::from_iter(settings.instructions.iter().map(|it| Item::text(it).into()));
    if !prompt.system.is_empty() || !instructions.is_empty() {
        out.list("system", |out| {
            prompt.system.iter().chain(&instructions).try_for_each(|it| block(it, out))
        })?;
    }
    out.list("messages", |out| {
        prompt.turns.iter().try_for_each(|turn| {
            out.item(|out| {
                out.text("role", if turn.role == Role::Assistant { "assistant" } else { "user" });
                out.list("content", |out| turn.blocks.iter().try_for_each(|it| block(it, out)))
            })
        })
    })
}

fn tools(prompt: &Prompt<'_>, choice: &ToolChoice, out: &mut JsonWriter) {
    out.list("tools", |out| {
        for tool in &prompt.tools {
            out.item(|out| {
                out.text("name", &tool.name).some("description", tool.description.as_ref());
                out.raw("input_schema", &tool.schema)
                    .some("cache_control", tool.mark.map(Mark::cache_control));
            });
        }
    });
    if *choice == ToolChoice::Auto && !prompt.is_serial {
        return;
    }
    out.object("tool_choice", |out| {
        match choice {
            ToolChoice::Auto => out.text("type", "auto"),
            ToolChoice::None => out.text("type", "none"),
            ToolChoice::Any => out.text("type", "any"),
            ToolChoice::Named(name) => out.text("type", "tool").text("name", name),
        };
        if prompt.is_serial && *choice != ToolChoice::None {
            out.value("disable_parallel_tool_use", true);
        }
    });
}

fn block(Block { item, mark }: &Block<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    if let Item::Thought(thought) = item {
        match &thought.seal {
            Some(Seal::Claude(signature)) => out.item(|out| {
                out.text("type", "thinking")
                    .text("thinking", &thought.text)
                    .text("signature", signature);
            }),
            Some(Seal::Redacted(data)) => {
                out.item(|out| _ = out.text("type", "redacted_thinking").text("data", data))
            }
            _ => {}
        }
        return Ok(());
    }
    out.item(|out| {
        match item {
            Item::Text(text) => _ = out.text("type", "text").raw("text", text),
            Item::File(attached) => file(attached, out)?,
            Item::Call { id, name, arguments } => {
                out.text("type", "tool_use")
                    .text("id", id)
                    .text("name", name)
                    .raw("input", arguments);
            }
            Item::Result(result) => {
                out.text("type", "tool_result").text("tool_use_id", &result.id);
                out.some("is_error", result.is_error.then_some("true"));
                out.list("content", |out| {
                    result.texts.iter().for_each(|it| {
                        out.item(|out| _ = out.text("type", "text").raw("text", it))
                    });
                    result.files.iter().try_for_each(|it| out.item(|out| file(it, out)))
                })?;
            }
            Item::Thought(_) => {}
        }
        out.some("cache_control", mark.map(Mark::cache_control));
        Ok(())
    })
}

fn file(file: &File<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    match file.kind() {
        FileKind::Image => out.text("type", "image"),
        FileKind::Document if file.is_pdf() => {
            file.name.iter().for_each(|name| _ = out.text("title", name));
            out.text("type", "document")
        }
        _ => return Err(file.refusal()),
    };
    out.object("source", |out| match &file.source {
        Source::Base64(data) => {
            _ = out.text("type", "base64").text("media_type", &file.media_type).text("data", data)
        }
        Source::Url(url) => _ = out.text("type", "url").text("url", url),
    });
    Ok(())
}
