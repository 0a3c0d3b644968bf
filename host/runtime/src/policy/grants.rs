//! The `llm` and `http` interfaces. The engine decides whether a call is granted.

use checkrein_model::outside::{Completion, HttpRequest, HttpResponse};
use wasmtime::Result;

use super::{PolicyGuest, wit};

impl wit::llm::Host for PolicyGuest {
    async fn complete(
        &mut self,
        system: String,
        user: String,
        schema: Option<String>,
    ) -> Result<Result<String, String>> {
        self.output.spend(system.len() + user.len() + schema.as_ref().map_or(0, String::len))?;
        Ok(self.evaluation()?.inquiry.records.complete(Completion { system, user, schema }).await?)
    }
}

impl wit::http::Host for PolicyGuest {
    async fn send(
        &mut self,
        method: String,
        url: String,
        headers: Vec<(String, String)>,
        body: String,
    ) -> Result<Result<wit::http::Response, String>> {
        headers.iter().try_for_each(|(name, value)| self.output.spend(name.len() + value.len()))?;
        self.output.spend(method.len() + url.len() + body.len())?;
        let response = self
            .evaluation()?
            .inquiry
            .records
            .send(HttpRequest { method, url, headers, body })
            .await?;
        Ok(response.map(|HttpResponse { status, headers, body }| wit::http::Response {
            status,
            headers,
            body,
        }))
    }
}
