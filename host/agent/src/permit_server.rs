//! The built-in agent's shell tool, served over MCP, so that any agent can take one reviewed step beyond its sandbox.

use std::convert::Infallible;

use checkrein_mcp::{Caller, Failure, Server};
use checkrein_model::ToolCall;
use checkrein_model::mcp::{OWN_SERVER, tool_name};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot};

pub const TOOL: &str = "shell";
const DESCRIPTION: &str = "Runs one shell command with rights that the sandbox lacks: paths outside the workspace, or hosts. \
    Use it only after your own shell was refused, ask for as little as will do, and say why. It is reviewed first. The \
    command has its own home and /tmp, and nothing that it starts outlives it.";

type Job = (ToolCall, oneshot::Sender<Result<String, String>>);

/// Hands each call to the run, which alone can make sandboxes.
pub struct PermitServer {
    schema: Value,
    jobs: mpsc::UnboundedSender<Job>,
    waiting: Mutex<mpsc::UnboundedReceiver<Job>>,
}

impl PermitServer {
    /// `schema` is that of the tool's arguments.
    pub fn new(schema: Value) -> Self {
        let (jobs, waiting) = mpsc::unbounded_channel();
        Self { schema, jobs, waiting: waiting.into() }
    }

    /// Answers each call with the text or the error that `run_call` gives, until it is dropped.
    pub async fn answer_with<F: Future<Output = Result<String, String>>>(
        &self,
        run_call: impl Fn(ToolCall) -> F,
    ) -> Infallible {
        let (mut waiting, mut running) = (self.waiting.lock().await, FuturesUnordered::new());
        let run = async |(call, mut reply): Job| {
            tokio::select! {
                result = run_call(call) => drop(reply.send(result)),
                () = reply.closed() => {}
            }
        };
        loop {
            tokio::select! {
                Some(job) = waiting.recv() => running.push(run(job)),
                Some(()) = running.next() => {}
            }
        }
    }
}

#[async_trait::async_trait]
impl Server for PermitServer {
    async fn describe(&self) -> Result<Value, Failure> {
        Ok(
            json!({"capabilities": {"tools": {}}, "serverInfo": {"version": env!("CARGO_PKG_VERSION")}}),
        )
    }

    async fn request(&self, method: &str, mut params: Value, _: Caller) -> Result<Value, Failure> {
        match method {
            "tools/list" => Ok(
                json!({"tools": [{"name": TOOL, "description": DESCRIPTION, "inputSchema": self.schema}]}),
            ),
            "tools/call" if params["name"] == TOOL => {
                let (reply, replied) = oneshot::channel();
                _ = self.jobs.send((
                    ToolCall::new(&tool_name(OWN_SERVER, TOOL), params["arguments"].take()),
                    reply,
                ));
                let result = replied.await.unwrap_or(Err("the turn has ended".into()));
                let is_error = result.is_err();
                Ok(
                    json!({"content": [{"type": "text", "text": result.unwrap_or_else(|it| it)}], "isError": is_error}),
                )
            }
            _ => Err(Failure {
                code: Some(-32601),
                message: format!("This server has only the tool `{TOOL}`."),
            }),
        }
    }
}
