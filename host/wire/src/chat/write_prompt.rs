//! Writing a request that came in another wire.

use checkrein_model::json::quote;

use crate::Role;
use crate::abilities::claude::is_claude;
use crate::abilities::{gemini, openai};
use crate::translate::file::{File, FileKind, Source};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::{Block, Item, Mark, OutputFormat, Prompt};
use crate::translate::reasoning::Effort;
use crate::translate::sealed::Seal;
use crate::translate::{Target, Untranslatable, for_openai};

pub fn write(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    let model = target.model;
    for_openai::settings(prompt, target, out, |name, out| {
        out.object("function", |out| _ = out.text("name", name))
    });
    out.some("stream_options", target.streamed.then_some(r#"{"include_usage":true}"#));
    let cap = if openai::is_openai(model) { "max_completion_tokens" } else { "max_tokens" };
    out.some(cap, prompt.max_tokens.map(|it| it.to_string()));
    let level =
        prompt.reasoning.level().and_then(|level| effort(level, model, !prompt.tools.is_empty()));
    out.some("reasoning_effort", level.map(|it| quote(it.name())));
    out.list_if_any("stop", &prompt.stop);
    if let Some(OutputFormat { schema }) = &prompt.format {
        out.object("response_format", |out| match schema {
            Some(schema) => out
                .text("type", "json_schema")
                .object("json_schema", |out| for_openai::output_schema(schema, out)),
            None => _ = out.text("type", "json_object"),
        });
    }
    if !prompt.tools.is_empty() {
        out.list("tools", |out| {
            for tool in &prompt.tools {
                out.item(|out| {
                    out.text("type", "function").object("function", |out| {
                        let is_strict = for_openai::function(tool, out);
                        out.some("strict", is_strict.then_some("true"));
                    });
                });
            }
        });
    }
    out.list("messages", |out| messages(prompt, model, out))
}

/// The nearest level that a model is known to take on this wire. Many servers refuse a field that they lack.
pub fn effort(asked: Effort, model: &str, has_tools: bool) -> Option<Effort> {
    if has_tools && openai::has_newer_tools(model) && !model.contains('/') {
        return None;
    }
    if gemini::version(model) >= Some((2, 5)) {
        return asked.among(&[Effort::Low, Effort::Medium, Effort::High]);
    }
    asked.among(openai::efforts(model))
}

fn messages(prompt: &Prompt<'_>, model: &str, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    // Only those who resell Claude take cache marks on this wire.
    let kept = |mark: Option<Mark>| mark.filter(|_| is_claude(model));
    let system = prompt.system_texts().chain(for_openai::demand_for_json(prompt));
    let system = Vec::from_iter(system.map(Content::Text));
    if !system.is_empty() {
        let mark = prompt.system.iter().filter_map(|block| block.mark).max();
        out.item(|out| content(&system, kept(mark), out.text("role", "system")))?;
    }
    for turn in &prompt.turns {
        if turn.role == Role::Assistant {
            out.item(|out| assistant(&turn.blocks, model, out));
            continue;
        }
        // A result holds only text, so its files come in the user's message that follows.
        let (mut parts, mut last_mark) = (Vec::new(), None);
        for Block { item, mark } in &turn.blocks {
            match item {
                Item::Result(result) => {
                    parts.extend(result.files.iter().map(Content::File));
                    let texts = Vec::from_iter(result.texts.iter().map(|it| Content::Text(it)));
                    out.item(|out| {
                        content(
                            &texts,
                            kept(*mark),
                            out.text("role", "tool").text("tool_call_id", &result.id),
                        )
                    })?;
                    continue;
                }
                Item::Text(text) => parts.push(Content::Text(text)),
                Item::File(file) => parts.push(Content::File(file)),
                Item::Thought(_) | Item::Call { .. } => {}
            }
            last_mark = last_mark.max(*mark);
        }
        if parts.is_empty() {
            continue;
        }
        // Mistral refuses a user's message straight after a result.
        if model.contains("stral") && matches!(turn.blocks[0].item, Item::Result(_)) {
            out.raw_item(r#"{"role":"assistant","content":"Noted."}"#);
        }
        out.item(|out| content(&parts, kept(last_mark), out.text("role", "user")))?;
    }
    Ok(())
}

enum Content<'a> {
    /// As JSON.
    Text(&'a str),
    File(&'a File<'a>),
}

/// One string where that will do, since some servers take nothing else.
fn content(
    parts: &[Content<'_>],
    mark: Option<Mark>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    let texts = parts
        .iter()
        .filter_map(|part| if let Content::Text(text) = part { Some(*text) } else { None });
    let mut texts_left = texts.clone().count();
    if texts_left == parts.len() && (mark.is_none() || parts.is_empty()) {
        out.joined("content", texts);
        return Ok(());
    }
    out.list("content", |out| {
        parts.iter().try_for_each(|part| {
            out.item(|out| match part {
                Content::File(it) => file(it, out),
                Content::Text(text) => {
                    texts_left -= 1;
                    out.text("type", "text").joined("text", [*text]);
                    out.some(
                        "cache_control",
                        mark.filter(|_| texts_left == 0).map(Mark::cache_control),
                    );
                    Ok(())
                }
            })
        })
    })
}

fn file(file: &File<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
    match (file.kind(), &file.source, file.extension()) {
        (FileKind::Image, ..) => out
            .text("type", "image_url")
            .object("image_url", |out| _ = out.text("url", &file.url())),
        (FileKind::Document, Source::Base64(_), _) => {
            out.text("type", "file").object("file", |out| {
                out.text("filename", &file.file_name()).text("file_data", &file.url());
            })
        }
        (FileKind::Audio, Source::Base64(data), Some(format)) => {
            out.text("type", "input_audio").object("input_audio", |out| {
                out.text("format", format).text("data", data);
            })
        }
        _ => return Err(file.refusal()),
    }
    Ok(())
}

fn assistant(blocks: &[Block<'_>], model: &str, out: &mut JsonWriter) {
    let (mut reasoning, mut details, mut signature, mut calls) = (None, None, None, Vec::new());
    for block in blocks {
        match &block.item {
            Item::Thought(thought) => match &thought.seal {
                Some(Seal::Plain) => reasoning = Some(thought.text.as_str()),
                Some(Seal::Details(json)) => details = json.parse::<serde_json::Value>().ok(),
                Some(Seal::Gemini(own)) if gemini::version(model).is_some() => {
                    signature = Some(own.as_str())
                }
                _ => {}
            },
            Item::Call { id, name, arguments } => calls.push((id, name, arguments)),
            _ => {}
        }
    }
    out.text("role", "assistant")
        .joined("content", blocks.iter().filter_map(|it| it.item.as_text()));
    // These refuse a call in their history that came without reasoning.
    let needs_reasoning =
        !calls.is_empty() && ["deepseek-", "kimi-"].iter().any(|it| model.starts_with(it));
    out.some("reasoning_content", reasoning.or(needs_reasoning.then_some("")).map(quote));
    out.some("reasoning_details", details.map(|it| it.to_string()));
    if calls.is_empty() {
        return;
    }
    let needs_signature = gemini::is_third_or_later(model) && model.starts_with("gemini");
    let mut signature = signature.or(needs_signature.then_some(gemini::NO_SIGNATURE));
    out.list("tool_calls", |out| {
        for (id, name, arguments) in calls {
            out.item(|out| {
                out.text("id", id).text("type", "function");
                out.object("function", |out| {
                    _ = out.text("name", name).text("arguments", arguments)
                });
                let signed = signature
                    .take()
                    .map(|it| serde_json::json!({"google": {"thought_signature": it}}));
                out.some("extra_content", signed.map(|it| it.to_string()));
            });
        }
    });
}
