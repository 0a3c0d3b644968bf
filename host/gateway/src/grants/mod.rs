//! Carries out the model and HTTP calls that policies are granted.
//!
//! These calls raise no events: a policy that judged its own calls would never finish.

mod models;
mod servers;

use std::sync::Arc;

use checkrein_config::{GatewaySettings, Grants, HttpGrant};
use checkrein_engine::{GrantedServices, Session};
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse};
use checkrein_model::{Secret, Usage};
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
        let mut billing = Billing::new(session);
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
}

fn scrub(secret: Option<&Secret>, text: &str) -> String {
    secret.map_or_else(|| text.to_owned(), |secret| secret.scrub(text))
}
