//! Carries out the model and HTTP calls that policies are granted.
//!
//! These calls raise no events: a policy that judged its own calls would never finish.

mod models;
mod servers;

use std::sync::Arc;

use crate::Route;
use crate::exchange::AttemptEnd;
use checkrein_config::{GatewaySettings, Grants, HttpGrant};
use checkrein_engine::{GrantedServices, Session};
use checkrein_model::granted_calls::Post;
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse};
use checkrein_model::json::Object;
use checkrein_model::{Secret, Usage};
use checkrein_wire::{Wire, meter_reply};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use self::models::Models;
use self::servers::Servers;
use crate::Providers;
use crate::exchange::Billing;

/// Makes the model calls and HTTP requests that policies' grants allow.
pub struct GrantedCalls {
    models: Mutex<Arc<Models>>,
    servers: Servers,
}

impl GrantedCalls {
    /// Model calls go to `default_model`, unless a grant names another.
    pub fn new(
        providers: Arc<Providers>,
        settings: GatewaySettings,
        default_model: Option<String>,
    ) -> Arc<Self> {
        let models = Mutex::new(Models { providers, settings, default_model }.into());
        Arc::new(Self { models, servers: Servers::default() })
    }

    /// Takes effect from the next call.
    pub fn reconfigure(
        &self,
        providers: Arc<Providers>,
        settings: GatewaySettings,
        default_model: Option<String>,
    ) {
        *self.models.lock() = Models { providers, settings, default_model }.into();
    }
}

#[async_trait::async_trait]
impl GrantedServices for GrantedCalls {
    async fn complete(
        &self,
        session: &Arc<Session>,
        model: Option<&str>,
        request: &Completion,
        charged: &mut Usage,
    ) -> Result<String, String> {
        let models = Arc::clone(&self.models.lock());
        let mut billing = Billing::new(session, &models.providers);
        let answer = models.complete(session, model, request, &mut billing).await;
        *charged = billing.charged;
        answer
    }

    async fn send(
        &self,
        all: &Grants,
        grant: &HttpGrant,
        request: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        self.servers.send(all, grant, request).await
    }

    async fn charge_for(
        &self,
        session: &Arc<Session>,
        post: &Post,
        answer: BoxFuture<'_, Result<HttpResponse, String>>,
        charged: &mut Usage,
    ) -> Result<HttpResponse, String> {
        let Ok(model) = Object::parse(&post.body)
            .and_then(|body| body.require("model").and(body.text("model")))
        else {
            return answer.await;
        };
        let providers = Arc::clone(&self.models.lock().providers);
        let facts = providers.facts_at(&post.endpoint, &model);
        let route = Route::untranslated(post.endpoint.clone(), model, Wire::ALL[0], facts);
        let mut billing = Billing::new(session, &providers);
        billing.begin_attempt(&route, post.body.len(), None, false);
        let answer = answer.await;
        match &answer {
            Ok(reply) if (200..300).contains(&reply.status) => {
                billing.meter = meter_reply(&reply.body)
            }
            Ok(_) => billing.waive(),
            Err(_) => {}
        }
        let end = if answer.is_ok() { AttemptEnd::Finished } else { AttemptEnd::Failed };
        billing.settle(end).await.map_err(|error| error.to_string())?;
        *charged = billing.charged;
        answer
    }
}

fn scrub(secret: Option<&Secret>, text: &str) -> String {
    secret.map_or_else(|| text.to_owned(), |secret| secret.scrub(text))
}
