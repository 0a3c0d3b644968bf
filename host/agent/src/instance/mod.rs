//! Sets an agent up in its sandbox, once the policies have agreed to the start.

mod cli;

use std::io;

use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::Isolation;
use tokio::net::UnixListener;
use tokio::task::JoinSet;

use self::cli::CliWorker;
use crate::adapter::sample_run;
use crate::builtin::Builtin;
use crate::context::RunContext;
use crate::instructions::Instructions;
use crate::sandbox::{RunSandbox, SandboxAccess};
use crate::{Interactive, RunError};

/// An agent in its sandbox.
pub struct AgentInstance {
    worker: Worker,
    run_sandbox: RunSandbox,
    /// Serves the gateway's socket until it is dropped.
    _listener: JoinSet<io::Result<()>>,
}

enum Worker {
    Builtin(Builtin),
    Cli(Box<CliWorker>),
}

impl AgentInstance {
    pub async fn build(context: RunContext<'_>, access: SandboxAccess) -> Result<Self, RunError> {
        let RunContext { sandboxes, governor, cancellation, files, servers, .. } = context;
        let program = sandboxes.cli.as_ref().map(|(_, program)| program.as_path());
        let run_sandbox = sandboxes.make(access, program).await?;
        let instructions = Instructions::gather(sandboxes, &run_sandbox, cancellation).await?;
        let (sandbox, mut listener) = (&run_sandbox.sandbox, JoinSet::new());
        let worker = match sandboxes.cli.clone() {
            None => {
                Worker::Builtin(Builtin::new(context, &run_sandbox.access, &instructions).await)
            }
            Some((mut agent, program)) => {
                let is_worker = run_sandbox.access.is_workers;
                agent.features_mut().set_continuing(is_worker && sandboxes.continuing);
                let socket = UnixListener::bind(sandbox.gateway_socket())?;
                let mut routes = agent.wrap_gateway(files.gateway(), governor.route());
                if is_worker && servers.relays().next().is_some() {
                    // Some agents begin their task without the tools of a server that is not ready. A person can wait.
                    if sandboxes.conversations.is_none() {
                        _ = cancellation.unless_cancelled(servers.start()).await;
                    }
                    let names = servers.relays().map(|relay| relay.name());
                    agent.features_mut().set_mcp_servers(
                        names,
                        &sandbox.gateway_url(),
                        servers.token.expose(),
                    );
                    routes = servers.add_to(routes);
                }
                listener.spawn(axum::serve(socket, routes).into_future());
                let run = ResolvedRun {
                    prompt: String::new(),
                    gateway_url: sandbox.gateway_url(),
                    home: sandbox.home().to_string_lossy().into_owned(),
                    workspace: sandboxes.workspace.to_string_lossy().into_owned(),
                    ..sample_run(governor.route())
                };
                let (notes, task, answer) = (instructions.notes, None, String::new());
                Worker::Cli(
                    CliWorker {
                        agent,
                        program,
                        run,
                        notes,
                        task,
                        answer,
                        is_installed: false,
                        is_worker,
                        cache: run_sandbox.cache.clone(),
                    }
                    .into(),
                )
            }
        };
        Ok(Self { worker, run_sandbox, _listener: listener })
    }

    /// A program reads the project's settings whenever it starts. So if a turn has made a file that
    /// should be hidden, this replaces the sandbox before the next turn.
    pub async fn renew(&mut self, context: RunContext<'_>) -> Result<(), RunError> {
        let Worker::Cli(old) = &self.worker else { return Ok(()) };
        if old.task.is_none() {
            return Ok(());
        }
        let mut fresh = Self::build(context, self.run_sandbox.access.clone()).await?;
        if let Worker::Cli(new) = &mut fresh.worker {
            (new.task, new.answer) = (old.task.clone(), old.answer.clone());
        }
        if fresh.isolation().hidden != self.isolation().hidden {
            *self = fresh;
        }
        Ok(())
    }

    /// Its sandbox, if it is a program. The built-in agent's commands leave no process behind.
    pub fn sandbox_of_jobs(&self) -> Option<&dyn checkrein_sandbox::Sandbox> {
        matches!(self.worker, Worker::Cli(_)).then_some(&*self.run_sandbox.sandbox)
    }

    pub fn isolation(&self) -> &Isolation {
        self.run_sandbox.sandbox.isolation()
    }

    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        context: RunContext<'_>,
    ) -> Result<Result<(), String>, RunError> {
        let Self { worker, run_sandbox, .. } = self;
        let turn = async {
            match worker {
                Worker::Builtin(builtin) => builtin.turn(prompt, context, run_sandbox).await,
                Worker::Cli(cli) => cli.turn(prompt, context, &*run_sandbox.sandbox).await,
            }
        };
        with_services(run_sandbox, context, turn).await
    }

    /// Gives the agent to a person. The inner result is its exit status, or else its own failure to start.
    pub async fn converse(
        &mut self,
        interactive: &Interactive,
        context: RunContext<'_>,
    ) -> Result<Result<Option<i32>, String>, RunError> {
        let Self { worker: Worker::Cli(cli), run_sandbox, .. } = self else {
            return Err(RunError::NotInteractive("this agent".into()));
        };
        with_services(
            run_sandbox,
            context,
            cli.converse(interactive, context, &*run_sandbox.sandbox),
        )
        .await
    }

    /// A program starts afresh on each turn, so it has to be told what it said.
    pub fn note_answer(&mut self, answer: &str) {
        if let Worker::Cli(cli) = &mut self.worker {
            cli.answer = answer.into();
        }
    }
}

/// Serves the proxy, and runs the calls that come with permits, for as long as `work` lasts.
async fn with_services<T>(
    run_sandbox: &RunSandbox,
    context: RunContext<'_>,
    work: impl Future<Output = T>,
) -> T {
    let work = Box::pin(run_sandbox.with_network(context.governor, work));
    let Some(server) = context.permit_server.filter(|_| run_sandbox.access.permits) else {
        return work.await;
    };
    let run_call = |call| crate::builtin::run_served(call, context, run_sandbox);
    tokio::select! {
        end = work => end,
        never = Box::pin(server.answer_with(run_call)) => match never {},
    }
}
