//! Requests that Checkrein writes itself, for the built-in agent and for policies.

use checkrein_model::json::quote;
use checkrein_model::{ModelFacts, ToolCall};
use serde_json::Value;

use crate::translate::answer::{Answer, Found, ReplyBlock, Stop};
use crate::translate::prompt::{Block, Item, Prompt};
use crate::translate::{self, Origin, Target};
use crate::{Meter, ProviderError, ProviderWire, ReplyError, Role, Wire, sse};

/// The limit on a wire that needs one. It is enough for a large file.
const MAX_OUTPUT_TOKENS: u64 = 32_000;

/// The history of a conversation with a model, in any wire. Its replies are streamed, and it marks
/// its history for the cache where the model needs that.
pub struct Dialogue {
    wire: Wire,
    model: String,
    prompt: Prompt<'static>,
}

impl Dialogue {
    /// A conversation that has not begun. Each tool is a name, a description and a JSON Schema.
    pub fn new(
        wire: Wire,
        model: &str,
        facts: &ModelFacts,
        system: &str,
        tools: Vec<(&str, &str, Value)>,
    ) -> Self {
        let limit = facts.max_output_tokens.map(|it| it.min(MAX_OUTPUT_TOKENS));
        let mut prompt = opening(wire, system, limit);
        for (name, about, schema) in tools {
            prompt.offer(
                Origin::function("", name.into()),
                Some(quote(about).into()),
                Some(schema.to_string().into()),
            );
        }
        Self { wire, model: model.into(), prompt }
    }

    /// The gateway's path for the next request, and its body.
    pub fn request(&self) -> (String, String) {
        (
            self.wire.streaming_path(&self.model),
            write(self.prompt.clone(), self.wire, &self.model, true),
        )
    }

    /// Adds the user's message.
    pub fn user(&mut self, text: &str) {
        self.prompt.push_item(Role::User, Item::text(text));
    }

    /// Adds the model's reply, given the gateway's whole stream. Returns its tool calls with their ids.
    pub fn assistant(&mut self, events: &str) -> Result<Vec<(String, ToolCall)>, String> {
        let found = self.read(events).map_err(|error| match error {
            ReplyError::Reported(body) => format!(
                "the model call failed: {}",
                ProviderError::read(&body).message.unwrap_or(body)
            ),
            ReplyError::Malformed(cause) => format!("the model's reply cannot be used: {cause}"),
        })?;
        let mut answer = Answer::new(&self.model, "");
        found
            .pieces
            .into_iter()
            .for_each(|piece| answer.add(piece, &self.prompt.names, &mut |_, _| {}));
        if found.stop == Some(Stop::Length) && !answer.has_calls() {
            return Err("the model's answer was cut off at its output limit".into());
        }
        let mut calls = Vec::new();
        let items = answer.blocks.into_iter().map(|block| match block {
            ReplyBlock::Text(text) => Item::text(&text),
            ReplyBlock::Thought(thought) => Item::Thought(thought),
            ReplyBlock::Call { id, tool, arguments } => {
                calls.push((id.clone(), ToolCall::parse(&tool.name, &arguments)));
                Item::call(id, tool.provider_name(), arguments)
            }
        });
        self.prompt.push(Role::Assistant, items.map(Block::from).collect());
        Ok(calls)
    }

    fn read(&self, events: &str) -> Result<Found, ReplyError> {
        // On Gemini's wire an error is a line that is no event.
        if let Some(error) = events.lines().next_back().filter(|line| line.starts_with('{')) {
            return Err(ReplyError::Reported(error.into()));
        }
        let (mut reader, mut found) = (self.wire.format().answer_reader(), Found::default());
        sse::data_of(events)
            .try_for_each(|data| reader.event(data, &mut found, &mut Meter::default()))?;
        reader.finish(&mut found);
        if found.stop.is_some() { Ok(found) } else { Err(ReplyError::malformed("it broke off")) }
    }

    /// Adds the result of each call, by its id.
    pub fn results(&mut self, results: Vec<(String, Result<String, String>)>) {
        for (id, result) in results {
            let (is_error, text) =
                (result.is_err(), result.unwrap_or_else(|error| format!("Error: {error}")));
            self.prompt.push_item(Role::User, Item::result(id, [Item::text(&text)], is_error));
        }
    }
}

/// The body of a request with one message. `max_tokens` is sent only where the wire requires a limit.
pub fn single_request(
    wire: Wire,
    model: &str,
    max_tokens: u64,
    system: &str,
    user: &str,
) -> String {
    let mut prompt = opening(wire, system, Some(max_tokens));
    prompt.push_item(Role::User, Item::text(user));
    write(prompt, wire, model, false)
}

fn opening(wire: Wire, system: &str, limit: Option<u64>) -> Prompt<'static> {
    let max_tokens = limit.filter(|_| wire == Wire::Messages);
    let mut prompt = Prompt { max_tokens, caches_unasked: true, ..Prompt::default() };
    prompt.push_item(Role::System, Item::text(system));
    prompt
}

fn write(mut prompt: Prompt<'_>, wire: Wire, model: &str, streamed: bool) -> String {
    let target = Target {
        wire: ProviderWire::Served(wire),
        provider: "",
        model,
        max_output_tokens: None,
        streamed,
        is_translated: false,
    };
    translate::write(&mut prompt, &target, 0).expect("every wire carries text and functions")
}
