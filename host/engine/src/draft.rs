//! From a person's sentence to a session policy, for them to look at and attach.

use std::sync::Arc;

use checkrein_model::granted_calls::Completion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Session;

const CHOOSING: &str = "A user wants a standing rule for a coding agent. Choose the one handler that enforces it. \
    Answer with JSON alone: {\"handler\": NAME}, or {\"handler\": null} if none does. The handlers:";
const FILLING: &str = "A user wants a standing rule for a coding agent, and this handler enforces it. Answer with JSON \
    alone: {\"name\": a short name in snake_case, \"factory_params\": only the parameters that the rule needs}.";

/// A policy that a model has written. It is not attached, and may be wrong.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct DraftPolicy {
    name: Option<String>,
    handler: Option<String>,
    factory_params: Map<String, Value>,
}

impl Session {
    /// Has the default model choose a handler and its parameters, at the session's cost.
    pub async fn draft(self: &Arc<Self>, sentence: &str) -> Result<DraftPolicy, String> {
        self.screen(sentence).await.map_err(|objection| objection.to_string())?;
        let handlers = self.proposable(|all| {
            let about = all.iter().map(|it| {
                (
                    it.name.clone(),
                    it.headline(),
                    format!("{}\n\nSchema: {}", it.summary, it.schema.source()),
                )
            });
            about.collect::<Vec<_>>()
        });
        let handlers = handlers.await?;
        let list: String =
            handlers.iter().map(|(name, headline, _)| format!("\n{name}: {headline}")).collect();
        let chosen = self.consult_model(format!("{CHOOSING}{list}"), sentence).await?.handler;
        let (handler, _, manual) = handlers
            .into_iter()
            .find(|(name, ..)| Some(name) == chosen.as_ref())
            .ok_or("no handler does that. Say it another way, or choose one from the list.")?;
        let filled = self.consult_model(format!("{FILLING}\n\n{manual}"), sentence).await?;
        Ok(DraftPolicy { handler: Some(handler), ..filled })
    }

    async fn consult_model(
        self: &Arc<Self>,
        system: String,
        sentence: &str,
    ) -> Result<DraftPolicy, String> {
        let request =
            Completion { system, user: self.vault().conceal(sentence).into(), schema: None };
        let answer =
            self.engine.services.complete(self, None, &request, &mut Default::default()).await;
        let answer = answer.map_err(|cause| {
            format!(
                "the model cannot be asked: {}. Choose a handler from the list.",
                cause.trim_end_matches('.')
            )
        })?;
        // Models wrap JSON in fences and remarks.
        let json = answer.find('{').and_then(|start| {
            serde_json::Deserializer::from_str(&answer[start..]).into_iter().next()?.ok()
        });
        json.ok_or(
            "the model's answer cannot be read. Try again, or choose a handler from the list."
                .into(),
        )
    }
}
