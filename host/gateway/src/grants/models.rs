//! A policy's call to a model, which is held and charged like the agent's own.

use std::sync::Arc;

use axum::http::Request;
use checkrein_config::GatewaySettings;
use checkrein_engine::{Session, Transaction};
use checkrein_model::granted_calls::Completion;
use checkrein_model::json::Object;
use checkrein_wire::{AskedExtras, Operation, OutputCap, Stored, Wire, single_request};

use crate::error::ExchangeError;
use crate::estimate::Estimator;
use crate::exchange::{AttemptEnd, Billing, Dispatch, OpenedReply};
use crate::{Providers, Route};

const MAX_OUTPUT_TOKENS: u64 = 4096;

pub struct Models {
    pub providers: Arc<Providers>,
    pub settings: GatewaySettings,
    pub default_model: Option<String>,
}

impl Models {
    pub async fn complete(
        &self,
        session: &Arc<Session>,
        model: Option<&str>,
        request: &Completion,
        billing: &mut Billing,
    ) -> Result<String, String> {
        let model = model
            .or(self.default_model.as_deref())
            .ok_or("no model is named. Set `llm.default_model`, or `grants.llm.model`")?;
        let route = self.providers.route(model, &Wire::ALL).map_err(|error| error.to_string())?;
        self.providers.check_key(&route)?;
        let secrets = self.providers.secrets(&route);
        let scrub = |text: String| secrets.iter().fold(text, |text, secret| secret.scrub(&text));
        self.ask(session, route, request, billing)
            .await
            .map(scrub)
            .map_err(|failure| scrub(failure.to_string()))
    }

    async fn ask(
        &self,
        session: &Arc<Session>,
        route: Route,
        request: &Completion,
        billing: &mut Billing,
    ) -> Result<String, ExchangeError> {
        let event_context = self.providers.event_context(&route);
        let caps = session.caps(&event_context).await.map_err(ExchangeError::Refused)?;
        let body = request_body(&route, request);
        let (head, ()) = Request::new(()).into_parts();
        let (transaction, estimator) = (&Transaction::new(session), &Estimator::default());
        let dispatch = Dispatch {
            providers: &self.providers,
            settings: self.settings,
            transaction,
            estimator,
            head: &head,
            asked: &route,
            provider_wire: route.provider_wire,
            is_translated: route.is_translated(),
            operation: Operation::Reply,
            extras: AskedExtras::default(),
            output: OutputCap::read(&Object::parse(&body)?, route.wire)?,
            route: route.clone(),
            body: body.into(),
            input_tokens: None,
            beta: None,
            stored: &Stored::Nothing,
            caps,
            new_relay: None,
        };
        let opened = dispatch.open(billing).await?;
        billing.settle(AttemptEnd::Finished).await?;
        let OpenedReply::Whole { choices, .. } = opened else {
            unreachable!("only a relay opens a stream")
        };
        Ok(choices.first().map(|choice| choice.texts.concat()).unwrap_or_default())
    }
}

/// The schema goes into the instructions, which every server understands.
fn request_body(route: &Route, Completion { system, user, schema }: &Completion) -> String {
    let system = match schema {
        Some(schema) => format!(
            "{system}\n\nAnswer with one JSON value and nothing else. It must fit this JSON Schema:\n{schema}"
        ),
        None => system.clone(),
    };
    let max_tokens =
        route.facts.max_output_tokens.unwrap_or(MAX_OUTPUT_TOKENS).min(MAX_OUTPUT_TOKENS);
    single_request(route.wire, &route.model, max_tokens, &system, user)
}
