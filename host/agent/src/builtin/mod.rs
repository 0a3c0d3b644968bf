//! The built-in agent: a small tool loop. It talks to the gateway as any agent does, and its tools
//! run in the sandbox.

mod conversation;
mod tools;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, header};
use checkrein_gateway::Route;
use checkrein_model::{Secret, Wire};
use checkrein_sandbox::Sandbox;
use serde_json::Value;
use tower::ServiceExt;

use crate::run::Ending;
use crate::{Governor, RunError};
use conversation::Conversation;
pub use tools::PROGRAMS;

pub struct Builtin {
    gateway: Router,
    token: Secret,
    wire: Wire,
    conversation: Conversation,
}

impl Builtin {
    pub fn new(
        gateway: Router,
        token: Secret,
        route: &Route,
        workspace: &str,
        online: bool,
    ) -> Self {
        let network = match online {
            true => "Only some hosts can be reached, through the proxy in HTTPS_PROXY.",
            false => "There is no network.",
        };
        let system = format!(
            "You are a coding agent working in {workspace}. Use the tools to do the user's task, and check your work. \
             {network} A policy may deny a tool call: read the reason, and do not try to get round it. \
             When you have finished, say briefly what you did."
        );
        Self { gateway, token, wire: route.wire, conversation: Conversation::new(route, system) }
    }

    /// Asks the model once, and offers it no tools. An error is the agent's own failure.
    pub async fn ask_once(governor: &dyn Governor, prompt: &str) -> Result<(), String> {
        let (route, system) =
            (governor.route(), "Answer from the prompt alone. You have no tools.");
        let mut conversation = Conversation::new(route, system.into()).without_tools();
        conversation.user(prompt);
        let (gateway, token) = (governor.gateway(), governor.token().clone());
        let mut caller = Self { gateway, token, wire: route.wire, conversation };
        let reply = caller.call_model().await?;
        match caller.conversation.assistant(&reply)?.is_empty() {
            true => Ok(()),
            false => {
                Err("the model called a tool, and native-llm has none. Nothing was run".into())
            }
        }
    }

    /// Works on a prompt until the model calls no more tools. An error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        sandbox: &dyn Sandbox,
        ending: &Ending,
    ) -> Result<Result<(), String>, RunError> {
        self.conversation.user(prompt);
        loop {
            let reply = tokio::select! {
                reply = self.call_model() => reply,
                () = ending.wait() => return Ok(Ok(())),
            };
            let calls = match reply.and_then(|reply| self.conversation.assistant(&reply)) {
                Ok(calls) if calls.is_empty() => return Ok(Ok(())),
                Ok(calls) => calls,
                Err(failure) => return Ok(Err(failure)),
            };
            let mut results = Vec::new();
            for (id, call) in calls {
                if ending.has_come() {
                    return Ok(Ok(()));
                }
                results.push((id, tools::run(&call, sandbox, ending).await?));
            }
            self.conversation.results(results);
        }
    }

    async fn call_model(&self) -> Result<Value, String> {
        let request = Request::post(self.wire.path())
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token.expose()))
            .header(header::CONTENT_TYPE, "application/json")
            .header("anthropic-version", "2023-06-01")
            .body(Body::from(self.conversation.request().to_string()))
            .map_err(|error| error.to_string())?;
        let Ok(response) = self.gateway.clone().oneshot(request).await;
        let status = response.status();
        // The gateway has already bounded the reply.
        let body =
            to_bytes(response.into_body(), usize::MAX).await.map_err(|error| error.to_string())?;
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if !status.is_success() {
            return Err(format!(
                "the model call failed ({status}): {}",
                reply["error"]["message"].as_str().unwrap_or("no message")
            ));
        }
        Ok(reply)
    }
}
