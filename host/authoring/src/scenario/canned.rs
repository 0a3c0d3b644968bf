//! A scenario's canned replies to the policies' model and HTTP calls. No request leaves the process.

use std::collections::VecDeque;
use std::sync::Arc;

use checkrein_config::{Grants, HttpGrant};
use checkrein_engine::{GrantedServices, Session};
use checkrein_model::Usage;
use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse};
use parking_lot::Mutex;
use reqwest::Url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Scenario;

/// What a server answers at one URL.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpReply {
    url: String,
    status: Option<u16>,
    /// Text, or else JSON.
    #[serde(default)]
    body: Value,
}

pub struct CannedReplies {
    llm: Mutex<VecDeque<Value>>,
    http: Mutex<Vec<HttpReply>>,
}

impl Scenario {
    pub(super) fn canned(&self) -> Arc<CannedReplies> {
        let llm = Mutex::new(self.llm.iter().flatten().cloned().collect());
        Arc::new(CannedReplies { llm, http: self.http.clone().into() })
    }

    /// The grants that its replies imply.
    pub(super) fn implied_grants(&self) -> Option<Value> {
        let origin = |reply: &HttpReply| {
            Url::parse(&reply.url)
                .map_or(reply.url.clone(), |url| url.origin().ascii_serialization())
        };
        let http: Vec<_> = self.http.iter().map(|reply| json!({"origin": origin(reply)})).collect();
        (self.llm.is_some() || !http.is_empty())
            .then(|| json!({"llm": self.llm.is_some(), "http": http}))
    }
}

fn text(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

#[async_trait::async_trait]
impl GrantedServices for CannedReplies {
    async fn complete(
        &self,
        _: &Arc<Session>,
        _: Option<&str>,
        _: &Completion,
        _: &mut Usage,
    ) -> Result<String, String> {
        self.llm.lock().pop_front().map(text).ok_or("the scenario has no `llm` reply left".into())
    }

    /// The replies for one URL are given in order, and the last is repeated.
    async fn send(
        &self,
        _: &Grants,
        _: &HttpGrant,
        request: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        let mut replies = self.http.lock();
        let is_for_it = |reply: &HttpReply| reply.url == request.url;
        let first = replies.iter().position(is_for_it);
        let first =
            first.ok_or_else(|| format!("the scenario has no `http` reply for {}", request.url))?;
        let has_more = replies[first + 1..].iter().any(is_for_it);
        let HttpReply { status, body, .. } =
            if has_more { replies.remove(first) } else { replies[first].clone() };
        Ok(HttpResponse { status: status.unwrap_or(200), headers: Vec::new(), body: text(body) })
    }
}
