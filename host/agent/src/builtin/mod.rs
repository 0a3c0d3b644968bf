//! The built-in agent: a small tool loop. It talks to the gateway as any agent does, and its tools
//! run in the sandbox.

mod definitions;
mod mcp_tools;
mod permit;
mod rights;
mod tools;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, header};
use checkrein_config::AgentSettings;
use checkrein_gateway::Route;
use checkrein_model::Secret;
use checkrein_wire::{Dialogue, ProviderError};
use tower::ServiceExt;

use crate::context::RunContext;
use crate::instructions::{Instructions, notes_from_settings};
use crate::sandbox::{RunSandbox, SandboxAccess};
use crate::{Governor, RunError};
pub use definitions::shell_parameters;
use definitions::{Definition, definitions};
use mcp_tools::McpTool;
pub use permit::run_served;
use tools::Tool;
pub use tools::programs;

pub struct Builtin {
    gateway: Router,
    token: Secret,
    conversation: Box<Dialogue>,
    mcp_tools: Vec<McpTool>,
}

impl Builtin {
    pub async fn new(
        RunContext { sandboxes, governor, files, servers, cancellation, .. }: RunContext<'_>,
        access: &SandboxAccess,
        instructions: &Instructions,
    ) -> Self {
        let (workspace, notes) = (sandboxes.workspace.display(), &instructions.notes);
        let network = match access.network.is_open() {
            true => "Only some hosts can be reached, through the proxy in HTTPS_PROXY.",
            false => "There is no network.",
        };
        let system = format!(
            "You are a coding agent working in {workspace}. Use the tools to do the user's task, and check your work. \
             {network} A policy may deny a tool call: read the reason, and do not try to get round it. \
             When you have finished, say briefly what you did.{notes}"
        );
        let mcp_tools = match access.is_workers {
            true => {
                cancellation.unless_cancelled(mcp_tools::list(servers)).await.unwrap_or_default()
            }
            false => Vec::new(),
        };
        let mut tools =
            definitions(&sandboxes.settings.shell, access.permits, instructions.has_ast_grep);
        tools.extend(
            mcp_tools
                .iter()
                .map(|it| (it.name.as_str(), it.description.as_str(), it.schema.clone())),
        );
        let conversation = dialogue(governor.route(), system, tools);
        Self { gateway: files.gateway(), mcp_tools, ..Self::of(governor, conversation) }
    }

    fn of(governor: &dyn Governor, conversation: Dialogue) -> Self {
        let (gateway, token) = (governor.gateway(), governor.token().clone());
        Self { gateway, token, conversation: conversation.into(), mcp_tools: Vec::new() }
    }

    /// Asks the model once, and offers it no tools. An error is the agent's own failure.
    pub async fn ask_once(
        governor: &dyn Governor,
        settings: &AgentSettings,
        prompt: &str,
    ) -> Result<(), String> {
        let system = format!(
            "Answer from the prompt alone. You have no tools.{}",
            notes_from_settings(settings)
        );
        let mut conversation = dialogue(governor.route(), system, Vec::new());
        conversation.user(prompt);
        let mut caller = Self::of(governor, conversation);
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
        context: RunContext<'_>,
        run_sandbox: &RunSandbox,
    ) -> Result<Result<(), String>, RunError> {
        let cancellation = context.cancellation;
        self.conversation.user(prompt);
        loop {
            let reply = tokio::select! {
                reply = self.call_model() => reply,
                () = cancellation.wait() => return Ok(Ok(())),
            };
            let calls = match reply.and_then(|reply| self.conversation.assistant(&reply)) {
                Ok(calls) if calls.is_empty() => return Ok(Ok(())),
                Ok(calls) => calls,
                Err(failure) => return Ok(Err(failure)),
            };
            let mut results = Vec::new();
            for (id, call) in calls {
                if cancellation.is_cancelled() {
                    return Ok(Ok(()));
                }
                let result = match (
                    self.mcp_tools.iter().find(|it| it.name == call.name),
                    Tool::read(&call),
                ) {
                    (Some(tool), _) => tokio::select! {
                        result = tool.call(&call) => result,
                        () = cancellation.wait() => return Ok(Ok(())),
                    },
                    (None, Ok(tool)) => permit::run(&call, tool, context, run_sandbox).await?,
                    (None, Err(flaw)) => Err(flaw),
                };
                results.push((id, result));
            }
            self.conversation.results(results);
        }
    }

    async fn call_model(&self) -> Result<String, String> {
        let (path, body) = self.conversation.request();
        let request = Request::post(path)
            .header(header::AUTHORIZATION, format!("Bearer {}", self.token.expose()))
            .header(header::CONTENT_TYPE, "application/json")
            .body(Body::from(body))
            .map_err(|error| error.to_string())?;
        let Ok(response) = self.gateway.clone().oneshot(request).await;
        let status = response.status();
        // The gateway has already bounded the reply.
        let body =
            to_bytes(response.into_body(), usize::MAX).await.map_err(|error| error.to_string())?;
        let reply = String::from_utf8_lossy(&body).into_owned();
        if !status.is_success() {
            return Err(format!(
                "the model call failed ({status}): {}",
                ProviderError::read(&reply).message.as_deref().unwrap_or("no message")
            ));
        }
        Ok(reply)
    }
}

fn dialogue(route: &Route, system: String, tools: Vec<Definition<'_>>) -> Dialogue {
    Dialogue::new(route.wire, &route.model, &route.facts, &system, tools)
}
