//! A provider that plays replies from a file.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::http::StatusCode;
use checkrein_config::{Document, Mistakes, Provider};
use checkrein_model::Tokens;
use checkrein_wire::{Call, Composed};
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Chunks, Outgoing, mistake};
use crate::error::ExchangeError;

/// A file of model replies.
#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    /// One for each request, in order.
    replies: Vec<Reply>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Reply {
    text: String,
    tool_calls: Vec<ScriptedCall>,
    usage: ScriptedUsage,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ScriptedCall {
    name: String,
    /// A map. A string is played as it stands, so that a script can hold a malformed call.
    #[serde(default)]
    arguments: Value,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ScriptedUsage {
    input_tokens: u64,
    output_tokens: u64,
}

pub struct Script {
    replies: Vec<Reply>,
    played: Arc<AtomicUsize>,
}

impl Script {
    pub fn read(provider: &Provider, mistakes: &mut Mistakes) -> Self {
        // A provider that names no file was reported when the configuration was read.
        let document = provider.script.as_deref().and_then(|path| {
            let bytes = std::fs::read(path).map_err(|error| {
                let message = format!("cannot read {}: {error}. Check the path.", path.display());
                mistake(provider, "script", message)
            });
            let document = bytes.and_then(|bytes| Document::parse(path, &bytes));
            document.map_err(|mistake| mistakes.push(mistake)).ok()
        });
        let file: File = document.map(|document| document.read(mistakes)).unwrap_or_default();
        Self { replies: file.replies, played: Arc::default() }
    }

    /// Continues from the earlier script's position, if a reload left the replies unchanged.
    pub fn carry_over_from(&mut self, earlier: &Self) {
        if self.replies == earlier.replies {
            self.played = Arc::clone(&earlier.played);
        }
    }

    /// The next reply, as a provider would send it.
    pub fn play(&self, request: &Outgoing<'_>) -> Result<Chunks, ExchangeError> {
        let number = self.played.fetch_add(1, Ordering::Relaxed);
        let reply = self.replies.get(number).ok_or_else(|| {
            let message = format!(
                "the script of the provider `{}` has run out: this is request {}, and `replies` \
                 holds {}. Add a reply.",
                request.route.provider,
                number + 1,
                self.replies.len()
            );
            ExchangeError::new(StatusCode::BAD_REQUEST, "script_ended", message)
        })?;
        let calls = reply.tool_calls.iter().enumerate().map(|(index, call)| Call {
            id: format!("call_{number}_{index}"),
            name: call.name.clone(),
            arguments: match &call.arguments {
                Value::Null => "{}".into(),
                Value::String(text) => text.clone(),
                arguments => arguments.to_string(),
            },
            ..Call::default()
        });
        let ScriptedUsage { input_tokens: input, output_tokens: output } = reply.usage;
        let composed = Composed {
            id: format!("script_{number}"),
            model: &request.route.model,
            text: &reply.text,
            calls: calls.collect(),
            tokens: Tokens { input, output, ..Tokens::default() },
        };
        let body = composed.write(request.route.wire, request.needs.target.streamed);
        Ok(stream::iter([Ok(body.into())]).boxed())
    }
}
