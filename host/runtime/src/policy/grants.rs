//! The `llm` and `http` interfaces. The engine decides whether a call is granted.

use checkrein_model::granted_calls::{Completion, HttpRequest, HttpResponse, Post};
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
        Ok(self.evaluation()?.input.host.complete(Completion { system, user, schema }).await?)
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
        let response =
            self.evaluation()?.input.host.send(HttpRequest { method, url, headers, body }).await?;
        Ok(response.map(Into::into))
    }

    fn has_endpoint(&mut self, name: String) -> Result<bool> {
        Ok(self.evaluation()?.input.host.has_endpoint(&name))
    }

    async fn post(
        &mut self,
        endpoint: String,
        path: String,
        body: String,
        timeout_ms: u32,
    ) -> Result<Result<wit::http::Response, String>> {
        self.output.spend(endpoint.len() + path.len() + body.len())?;
        let post = Post { endpoint, path, body, timeout_ms };
        Ok(self.evaluation()?.input.host.post(post).await?.map(Into::into))
    }
}

impl From<HttpResponse> for wit::http::Response {
    fn from(HttpResponse { status, headers, body }: HttpResponse) -> Self {
        Self { status, headers, body }
    }
}
