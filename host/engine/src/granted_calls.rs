//! The `llm` and `http` grants: who may call, how often, and the record of it.

use std::sync::Arc;
use std::time::Duration;

use checkrein_config::{Grants, HttpGrant};
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse, Post};
use checkrein_model::{Digest, Usage};
use checkrein_runtime::GuestError;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Session;
use crate::view::{View, unavailable};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);

/// The most calls that one policy may make on one pass.
const MAX_CALLS: u32 = 8;

/// The most calls that all policies may make in all passes over one event. A request that differs on
/// each pass would otherwise be repeated without end.
const MAX_CALLS_FOR_EVENT: usize = 64;

/// Carries out granted calls. An error is text for the policy, and holds no secret.
#[async_trait::async_trait]
pub trait GrantedServices: Send + Sync {
    /// Calls `model`, or the default one, and charges the session. It adds that to `charged`.
    async fn complete(
        &self,
        session: &Arc<Session>,
        model: Option<&str>,
        request: &Completion,
        charged: &mut Usage,
    ) -> Result<String, String>;

    /// Sends a request that is within the grant's origin, unless it holds a secret of any grant in `all`.
    async fn send(
        &self,
        all: &Grants,
        grant: &HttpGrant,
        request: &HttpRequest,
    ) -> Result<HttpResponse, String>;

    /// Waits for the answer to a post to the named endpoint. If its body asks for a model, the session is charged
    /// for it, and that is added to `charged`.
    async fn charge_for(
        &self,
        _session: &Arc<Session>,
        _post: &Post,
        answer: BoxFuture<'_, Result<HttpResponse, String>>,
        _charged: &mut Usage,
    ) -> Result<HttpResponse, String> {
        answer.await
    }
}

impl View {
    /// The longest that the policy's calls can take together.
    pub fn max_call_time(&self) -> Duration {
        if self.policy.calls_out() { CALL_TIMEOUT * MAX_CALLS } else { Duration::ZERO }
    }

    pub async fn call_model(
        &self,
        mut request: Completion,
    ) -> Result<Result<String, String>, GuestError> {
        let (grants, session) = (&self.policy.grants, &self.snapshot.session);
        if !grants.includes("llm") {
            return Err(GuestError::Ungranted("`llm`".into()));
        }
        let texts = [&mut request.system, &mut request.user].into_iter().chain(&mut request.schema);
        texts.for_each(|text| session.vault().conceal_text(text));
        let mut charged = Usage::default();
        let completing =
            session.engine.services.complete(session, grants.model(), &request, &mut charged);
        let answer = self.call(json!({"llm": request}), completing).await;
        self.snapshot.note_own_charge(charged);
        answer
    }

    pub async fn call_server(
        &self,
        mut request: HttpRequest,
    ) -> Result<Result<HttpResponse, String>, GuestError> {
        let vault = self.snapshot.session.vault();
        let headers = request.headers.iter_mut().map(|(_, value)| value);
        headers
            .chain([&mut request.url, &mut request.body])
            .for_each(|text| vault.conceal_text(text));
        let grant = self
            .policy
            .grants
            .for_url(&request.url)
            .ok_or_else(|| GuestError::Ungranted("`http` on that origin".into()))?;
        self.call(
            json!({"http": request}),
            self.snapshot.session.engine.services.send(&self.policy.grants, grant, &request),
        )
        .await
    }

    pub async fn call_endpoint(
        &self,
        mut post: Post,
    ) -> Result<Result<HttpResponse, String>, GuestError> {
        let session = &self.snapshot.session;
        [&mut post.path, &mut post.body]
            .into_iter()
            .for_each(|it| session.vault().conceal_text(it));
        if self.snapshot.overrides.recording.is_some() {
            // The endpoint's variables need not be set where a recording is played.
            return self.call(json!({"post": post}), std::future::pending()).await;
        }
        let grant = self.policy.endpoints.get(&post.endpoint);
        let (grant, url) = (grant.and_then(|grant| Some((grant, grant.join(&post.path)?))))
            .ok_or_else(|| GuestError::Ungranted("that endpoint, or that path under it".into()))?;
        let headers = vec![("content-type".into(), "application/json".into())];
        let request = HttpRequest { method: "POST".into(), url, headers, body: post.body.clone() };
        let sending = async {
            let sending = session.engine.services.send(&self.policy.grants, grant, &request);
            let late = |_| Err(format!("no answer came within {} ms", post.timeout_ms));
            let timeout = Duration::from_millis(post.timeout_ms.into());
            tokio::time::timeout(timeout, sending).await.unwrap_or_else(late)
        };
        let mut charged = Usage::default();
        let sending =
            session.engine.services.charge_for(session, &post, Box::pin(sending), &mut charged);
        let answer = self.call(json!({"post": post}), sending).await;
        self.snapshot.note_own_charge(charged);
        answer
    }

    /// Makes a call unless an earlier pass over this event already has.
    async fn call<T: Serialize + DeserializeOwned>(
        &self,
        request: Value,
        call: impl Future<Output = Result<T, String>>,
    ) -> Result<Result<T, String>, GuestError> {
        let staging = &self.snapshot.staging;
        let key = Digest::of_parts(&[&self.owner, &request.to_string()]);
        let recorded = self.snapshot.overrides.recording.as_ref().map(|it| it.answer(&request));
        let known = recorded.or_else(|| staging.answers.lock().get(&key).cloned());
        if self.exchanges.lock().len() >= MAX_CALLS as usize {
            return Err(GuestError::Host(format!(
                "it passed its limit of {MAX_CALLS} outside calls for one event"
            )));
        }
        if known.is_none() && self.snapshot.decision_state.count_call() >= MAX_CALLS_FOR_EVENT {
            return Err(GuestError::Host(format!(
                "the policies together passed their limit of {MAX_CALLS_FOR_EVENT} outside calls for one event"
            )));
        }
        let answer = match known {
            Some(answer) => answer,
            None => {
                // The tree's lock is released first, so that a slow call holds up no other decision.
                staging.pause().await.map_err(unavailable)?;
                let late = |_| Err(format!("no answer came within {} s", CALL_TIMEOUT.as_secs()));
                let answer =
                    json!(tokio::time::timeout(CALL_TIMEOUT, call).await.unwrap_or_else(late));
                staging.answers.lock().insert(key, answer.clone());
                answer
            }
        };
        self.exchanges.lock().push(json!({"request": request, "answer": answer}));
        serde_json::from_value(answer).map_err(|error| GuestError::Host(error.to_string()))
    }
}
