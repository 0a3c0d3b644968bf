//! Writing a request.

use checkrein_model::json::quote;

use crate::Role;
use crate::abilities::claude::is_claude;
use crate::abilities::openai;
use crate::translate::file::{File, FileKind, Source};
use crate::translate::for_claude::{ClaudeSettings, demand_for_a_call, demand_for_json};
use crate::translate::out::JsonWriter;
use crate::translate::prompt::{Block, Item, Mark, Prompt, ToolChoice, ToolResult};
use crate::translate::sealed::{Seal, Thought};
use crate::translate::{Target, Untranslatable, schema};

/// Writes one request's blocks.
struct Blocks {
    is_claude: bool,
    is_nova: bool,
    /// Without tools on offer, Bedrock refuses calls and results in the history.
    has_tools: bool,
    /// Each document needs a name of its own.
    documents: usize,
}

pub fn write(
    prompt: &Prompt<'_>,
    target: &Target<'_>,
    out: &mut JsonWriter,
) -> Result<(), Untranslatable> {
    let (is_claude, is_nova) = (is_claude(target.model), target.model.contains("nova"));
    let (choice, schema, mut instructions);
    if is_claude {
        let settings = ClaudeSettings::new(prompt, target);
        claude_settings(prompt, &settings, out);
        (choice, schema, instructions) =
            (settings.tool_choice, settings.schema, settings.instructions);
    } else {
        other_settings(prompt, target, out);
        schema = prompt
            .format
            .as_ref()
            .and_then(|it| it.schema.as_deref())
            .filter(|_| !is_nova)
            .and_then(schema::closed);
        instructions = Vec::from_iter(demand_for_json(prompt).filter(|_| schema.is_none()));
        instructions.extend(demand_for_a_call(&prompt.tool_choice).filter(|_| !is_nova));
        choice = if is_nova || prompt.tool_choice == ToolChoice::None {
            prompt.tool_choice.clone()
        } else {
            ToolChoice::Auto
        };
    }
    if let Some(schema) = schema {
        let format = serde_json::json!({"type": "json_schema", "structure": {"jsonSchema": {"name": "answer", "schema": schema}}});
        out.object("outputConfig", |out| _ = out.value("textFormat", format));
    }
    let has_tools = !prompt.tools.is_empty() && choice != ToolChoice::None;
    let mut blocks = Blocks { is_claude, is_nova, has_tools, documents: 0 };
    if has_tools {
        out.object("toolConfig", |out| tools(prompt, &choice, is_claude, out));
    }
    let instructions = Vec::from_iter(instructions.drain(..).map(|it| Item::text(&it).into()));
    if !prompt.system.is_empty() || !instructions.is_empty() {
        out.list("system", |out| {
            prompt.system.iter().chain(&instructions).try_for_each(|it| blocks.write(it, out))
        })?;
    }
    out.list("messages", |out| {
        prompt.turns.iter().try_for_each(|turn| {
            out.item(|out| {
                out.text("role", if turn.role == Role::Assistant { "assistant" } else { "user" });
                out.list("content", |out| blocks.write_all(&turn.blocks, out))
            })
        })
    })
}

fn inference_config(prompt: &Prompt<'_>, out: &mut JsonWriter, rest: impl FnOnce(&mut JsonWriter)) {
    out.object("inferenceConfig", |out| {
        rest(out);
        out.list_if_any("stopSequences", &prompt.stop);
    });
}

fn claude_settings(prompt: &Prompt<'_>, settings: &ClaudeSettings<'_>, out: &mut JsonWriter) {
    inference_config(prompt, out, |out| {
        out.value("maxTokens", settings.max_tokens).some("topP", settings.top_p);
        out.some("temperature", settings.temperature.map(|it| it.to_string()));
    });
    let (thinking, effort) = (
        settings.thinking_json(),
        settings.effort.map(|it| format!(r#"{{"effort":"{}"}}"#, it.name())),
    );
    if thinking.is_some() || effort.is_some() {
        out.object("additionalModelRequestFields", |out| {
            out.some("thinking", thinking).some("output_config", effort);
            out.some("anthropic_beta", settings.beta().map(|beta| format!(r#"["{beta}"]"#)));
        });
    }
}

fn other_settings(prompt: &Prompt<'_>, target: &Target<'_>, out: &mut JsonWriter) {
    inference_config(prompt, out, |out| {
        let temperature = prompt.temperature.and_then(|it| it.parse::<f64>().ok());
        out.some("maxTokens", prompt.max_tokens.map(|it| it.to_string()))
            .some("topP", prompt.top_p);
        out.some("temperature", temperature.map(|it| it.min(1.0).to_string()));
    });
    if let Some(effort) =
        prompt.reasoning.level().and_then(|it| it.among(openai::efforts(target.model)))
    {
        out.object("additionalModelRequestFields", |out| {
            _ = out.text("reasoning_effort", effort.name())
        });
    }
}

fn tools(prompt: &Prompt<'_>, choice: &ToolChoice, takes_marks: bool, out: &mut JsonWriter) {
    out.list("tools", |out| {
        for tool in &prompt.tools {
            out.item(|out| {
                out.object("toolSpec", |out| {
                    out.text("name", &tool.name)
                        .some("description", tool.description.as_ref().filter(|it| it.len() > 2));
                    out.object("inputSchema", |out| _ = out.raw("json", &tool.schema));
                });
            });
            cache_point(tool.mark.filter(|_| takes_marks), out);
        }
    });
    match choice {
        ToolChoice::Any => _ = out.raw("toolChoice", r#"{"any":{}}"#),
        ToolChoice::Named(name) => {
            _ = out.raw("toolChoice", &format!(r#"{{"tool":{{"name":{}}}}}"#, quote(name)))
        }
        ToolChoice::Auto | ToolChoice::None => {}
    }
}

fn cache_point(mark: Option<Mark>, out: &mut JsonWriter) {
    match mark {
        Some(Mark::Short) => out.raw_item(r#"{"cachePoint":{"type":"default"}}"#),
        Some(Mark::Hour) => out.raw_item(r#"{"cachePoint":{"type":"default","ttl":"1h"}}"#),
        None => {}
    }
}

fn text(json: &str, out: &mut JsonWriter) {
    out.item(|out| _ = out.raw("text", json));
}

impl Blocks {
    fn write_all(
        &mut self,
        blocks: &[Block<'_>],
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable> {
        // Bedrock refuses a document in a message that has no text.
        let is_document = |it: &Block<'_>| matches!(&it.item, Item::File(file) if file.kind() == FileKind::Document);
        let needs_text =
            blocks.iter().any(is_document) && blocks.iter().all(|it| it.item.as_text().is_none());
        blocks.iter().try_for_each(|it| self.write(it, out))?;
        if needs_text {
            text(r#""See the document.""#, out);
        }
        Ok(())
    }

    fn write(
        &mut self,
        Block { item, mark }: &Block<'_>,
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable> {
        match item {
            Item::Text(json) => text(json, out),
            Item::File(file) => self.file(file, out)?,
            Item::Thought(thought) => self.thought(thought, out),
            Item::Call { id, name, arguments } if self.has_tools => out.item(|out| {
                out.object("toolUse", |out| {
                    _ = out.text("toolUseId", id).text("name", name).raw("input", arguments)
                });
            }),
            Item::Call { name, arguments, .. } => {
                text(&quote(&format!("I called {name} with {arguments}")), out)
            }
            Item::Result(result) if self.has_tools => out.item(|out| {
                out.object("toolResult", |out| {
                    let has_status = result.is_error && (self.is_claude || self.is_nova);
                    out.text("toolUseId", &result.id)
                        .some("status", has_status.then_some(r#""error""#));
                    out.list("content", |out| self.content(result, out))
                })
            })?,
            Item::Result(result) => {
                text(&quote(&format!("The result of {}:", result.name)), out);
                self.content(result, out)?;
            }
        }
        // Nova takes only short marks, and only after text.
        let novas = mark.and(item.as_text()).filter(|_| self.is_nova).map(|_| Mark::Short);
        cache_point(if self.is_claude { *mark } else { novas }, out);
        Ok(())
    }

    fn content(
        &mut self,
        result: &ToolResult<'_>,
        out: &mut JsonWriter,
    ) -> Result<(), Untranslatable> {
        if result.texts.is_empty() && result.files.is_empty() {
            text(r#""(no output)""#, out);
        }
        result.texts.iter().for_each(|it| text(it, out));
        result.files.iter().try_for_each(|it| self.file(it, out))
    }

    fn thought(&self, thought: &Thought, out: &mut JsonWriter) {
        let content = match thought.seal.as_ref().filter(|_| self.is_claude) {
            Some(Seal::Claude(signature)) => {
                serde_json::json!({"reasoningText": {"text": thought.text, "signature": signature}})
            }
            Some(Seal::Redacted(data)) => serde_json::json!({"redactedContent": data}),
            _ => return,
        };
        out.item(|out| _ = out.value("reasoningContent", content));
    }

    fn file(&mut self, file: &File<'_>, out: &mut JsonWriter) -> Result<(), Untranslatable> {
        let format = file.extension().ok_or_else(|| file.refusal())?;
        let member = match file.kind() {
            FileKind::Image => "image",
            FileKind::Audio => "audio",
            FileKind::Video => "video",
            FileKind::Document => "document",
        };
        out.item(|out| {
            out.object(member, |out| {
                if file.kind() == FileKind::Document {
                    self.documents += 1;
                    out.text("name", &format!("Document {}", self.documents));
                }
                out.text("format", format).object("source", |out| {
                    match &file.source {
                        Source::Base64(data) => _ = out.text("bytes", data),
                        Source::Url(url) if url.starts_with("s3://") => {
                            out.object("s3Location", |out| _ = out.text("uri", url))
                        }
                        Source::Url(_) => return Err(file.refusal()),
                    }
                    Ok(())
                })
            })
        })
    }
}
