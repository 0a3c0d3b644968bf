//! A gateway, a provider behind it and an agent before it, all on loopback.

mod agent;
mod case;
pub mod items;
mod provider;

use std::sync::Arc;

use axum::Router;
use axum::serve::ListenerExt;
use checkrein_config::Mistakes;
use checkrein_engine::Session;
use checkrein_engine::testing::{Person, TestEngine};
use checkrein_model::{Account, Usage};
pub use checkrein_wire::Wire;
pub use serde_json::{Value, json};
use tokio::net::TcpListener;

pub use self::agent::{AgentReply, OpenResponse};
pub use self::case::Turn::{Assistant, Results, System, User};
pub use self::case::{
    CASES, CHAT_STREAM, Call, Case, MESSAGES_STREAM, RESPONSES_STREAM, STREAMS, Turn, call,
    crossings, gemini_reply, shell,
};
pub use self::provider::Provider;
use crate::{Gateway, GatewaySession, Providers};

/// A test cannot safely set a variable, so the providers' key is one that Cargo sets.
pub const KEY: &str = env!("CARGO_PKG_NAME");

/// A puppet that sees every event, so that text is held.
pub fn puppet(rules: &str) -> String {
    format!("policies: {{guard: {{handler: test.puppet, factory_params: {{rules: {rules}}}}}}}")
}

/// A puppet that sees only tool calls, so that text streams.
pub fn tool_puppet(rules: &str) -> String {
    puppet(rules).replace("test.puppet", "test.tool_puppet")
}

pub fn budget(dollars: f64) -> String {
    format!(
        "policies: {{budget: {{handler: cost.cost_budget, factory_params: {{max_cost_usd: {dollars}}}}}}}"
    )
}

/// What stands in place of something that a puppet denied.
pub fn denied(reason: &str) -> String {
    format!("Denied by policy `guard`: {reason}")
}

pub struct TestGateway {
    pub case: Case,
    pub provider: Provider,
    pub person: Arc<Person>,
    pub gateway_session: Arc<GatewaySession>,
    pub origin: String,
    pub client: reqwest::Client,
    pub gateway: Arc<Gateway>,
    pub test_engine: TestEngine,
    pub session: Arc<Session>,
}

impl TestGateway {
    /// Keep-alives are too far apart for a test to meet one.
    pub async fn new(case: Case, policies: &str) -> Self {
        Self::configured(case, &format!("gateway: {{keep_alive_seconds: 30}}\n{policies}")).await
    }

    pub async fn configured(case: Case, rest: &str) -> Self {
        let settings = "api_key_env: CARGO_PKG_NAME, retry: {max_retries: 0}";
        let m = "m: {cost_input_per_mtok: 5, cost_output_per_mtok: 25, cost_cache_read_per_mtok: 0.5, cost_cache_write_per_mtok: 6.25}";
        Self::with_models(case, settings, &[m], rest).await
    }

    /// Its providers let through one name that the gateway does not understand.
    pub async fn passing(case: Case, name: &str, policies: &str) -> Self {
        Self::with_models(case, &format!("pass_through: [{name}]"), &[], policies).await
    }

    /// A provider of each kind, both with `settings`. `models` are entries of the catalog.
    pub async fn with_models(case: Case, settings: &str, models: &[&str], rest: &str) -> Self {
        let models = models.join(", ");
        Self::with_config(case, |origin| {
            format!(
                "llm:
  providers:
    - {{id: open, kind: openai_compatible, base_url: '{origin}/v1', {settings}}}
    - {{id: claude, kind: anthropic, base_url: '{origin}', {settings}}}
  model_catalog: {{overrides: {{{models}}}}}
{rest}"
            )
        })
        .await
    }

    /// One provider, `p`, which speaks only this wire.
    pub async fn across(case: Case, wire: Wire, rest: &str) -> Self {
        let kind = match wire {
            Wire::Messages => "anthropic".into(),
            Wire::Gemini => "gemini".into(),
            _ => format!("openai_compatible, wires: [{}]", wire.name()),
        };
        Self::of_kind(case, &kind, rest).await
    }

    /// One provider, `p`, of this kind. Its model `m` costs $5 and $25 a million tokens.
    pub async fn of_kind(case: Case, kind: &str, rest: &str) -> Self {
        Self::with_config(case, |origin| {
            format!(
                "llm:
  providers: [{{id: p, base_url: '{origin}', api_key_env: CARGO_PKG_NAME, retry: {{backoff_base_seconds: 0.001}}, kind: {kind}}}]
  model_catalog: {{overrides: {{m: {{cost_input_per_mtok: 5, cost_output_per_mtok: 25, max_output_tokens: 4000}}}}}}
gateway: {{keep_alive_seconds: 30}}
{rest}"
            )
        })
        .await
    }

    /// Posts to another of the gateway's paths, and gives the status and the body.
    pub async fn post_to(&self, path: &str, body: &Value) -> (u16, String) {
        let request = self.client.post(format!("{}{path}", self.origin)).json(body);
        let reply =
            request.bearer_auth(self.gateway_session.token().expose()).send().await.unwrap();
        (reply.status().as_u16(), reply.text().await.unwrap())
    }

    /// The body of the provider's last request.
    pub fn sent(&self) -> Value {
        self.provider.bodies().pop().unwrap()
    }

    /// `config` gets the provider's origin.
    pub async fn with_config(case: Case, config: impl FnOnce(&str) -> String) -> Self {
        let provider = Provider::start().await;
        let test_engine = TestEngine::new(&config(&provider.origin)).await;
        let mut mistakes = Mistakes::default();
        let providers = Providers::new(&test_engine.config.llm, &mut mistakes);
        mistakes.check().unwrap();
        let route = providers.route("m", &[case.wire]).unwrap();
        let gateway = Gateway::new(providers, test_engine.config.gateway);
        let person = Person::new();
        let session = test_engine.session(Arc::clone(&person)).await;
        let gateway_session = gateway.admit(Arc::clone(&session), route);
        let origin = serve(gateway.router()).await;
        let client = crate::provider::client(&origin.parse().unwrap()).unwrap();
        Self {
            case,
            provider,
            person,
            gateway_session,
            origin,
            client,
            gateway,
            test_engine,
            session,
        }
    }

    /// Forgets all that the gateway holds in memory about the session.
    pub fn readmit(&mut self) {
        self.gateway_session = self
            .gateway
            .admit(Arc::clone(&self.session), self.gateway_session.route.get().cloned().unwrap());
    }

    /// Queues the provider's next reply.
    pub fn model_says(&self, text: &str, calls: &[Call]) {
        self.provider.answers(200, self.case.reply(text, calls, self.case.usage()));
    }

    pub fn post(&self, body: impl ToString) -> reqwest::RequestBuilder {
        self.post_as(&self.gateway_session, body)
    }

    pub fn post_as(
        &self,
        gateway_session: &GatewaySession,
        body: impl ToString,
    ) -> reqwest::RequestBuilder {
        let url = format!("{}{}", self.origin, self.case.wire.path());
        self.client.post(url).bearer_auth(gateway_session.token().expose()).body(body.to_string())
    }

    pub async fn listen(&self, body: impl ToString) -> OpenResponse {
        OpenResponse::new(self.case, self.post(body).send().await.unwrap())
    }

    pub async fn send(&self, body: impl ToString) -> AgentReply {
        self.listen(body).await.finish().await
    }

    /// Sends a request with one user message.
    pub async fn ask(&self) -> AgentReply {
        self.send(self.case.greeting()).await
    }

    /// Sends a request that should reach the provider, and returns what did.
    pub async fn pass(&self, body: impl ToString) -> Value {
        self.model_says("ok", &[]);
        let received = self.send(body).await;
        assert_eq!((received.status, &received.error), (200, &None), "{:?}", self.case);
        serde_json::from_str(&self.provider.last().body).unwrap()
    }

    /// The audited events of one phase, or of all if it is empty.
    pub async fn events(&self, phase: &str) -> Vec<Value> {
        let records = self.test_engine.audit(&self.session).await.into_iter();
        records
            .filter(|r| phase.is_empty() || r.phase.name() == phase)
            .map(|r| serde_json::json!(r.event))
            .collect()
    }

    pub async fn spent(&self) -> Usage {
        self.gateway_session.drain(std::time::Duration::from_secs(60)).await;
        self.session.spent(Account::Session).await.unwrap()
    }
}

async fn serve(router: Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
    tokio::spawn(async { axum::serve(listener, router).await });
    origin
}
