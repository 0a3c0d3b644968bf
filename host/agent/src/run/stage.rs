//! Sets a run's agent up in its sandbox, once the policies have agreed to the start.

use std::io;
use std::path::PathBuf;

use checkrein_model::config::SandboxSettings;
use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::{Patterns, Sandbox, Spec};
use tokio::net::UnixListener;
use tokio::task::JoinSet;

use super::worker::{CliWorker, Worker};
use super::{Backend, Terms};
use crate::builtin::{self, Builtin};
use crate::cli::CliAgent;
use crate::{Governor, RunError};

/// What is needed to set an agent up.
pub struct Staging {
    pub backend: Backend,
    /// The adapter and the program, unless the agent is the built-in one.
    pub cli: Option<(CliAgent, PathBuf)>,
    pub workspace: PathBuf,
    pub hidden: Vec<PathBuf>,
    pub protected: Vec<PathBuf>,
    pub helper: PathBuf,
    pub settings: SandboxSettings,
}

/// An agent in its sandbox.
pub struct Stage {
    pub worker: Worker,
    pub sandbox: Box<dyn Sandbox>,
    /// Serves the gateway's socket until it is dropped.
    _listener: JoinSet<io::Result<()>>,
}

impl Staging {
    pub async fn build(self, terms: &Terms, governor: &dyn Governor) -> Result<Stage, RunError> {
        let (cli, route) = (self.cli, governor.route());
        let workspace = self.workspace.to_string_lossy().into_owned();
        let settings = &self.settings;
        let lent =
            [(&settings.skills, ".agents/skills"), (&settings.templates, ".agents/templates")];
        let lent = lent.into_iter().filter_map(|(folder, at)| Some((folder.clone()?, at.into())));
        let own_programs = builtin::PROGRAMS.into_iter().filter(|_| cli.is_none()).map(Into::into);
        let spec = Spec {
            workspace: self.workspace,
            write_paths: terms.write_paths.clone(),
            program: cli.as_ref().map(|(_, program)| program.clone()),
            read_paths: terms.read_paths.clone(),
            hidden: self.hidden,
            protected: self.protected,
            gateway: cli.is_some(),
            helper: self.helper,
            patterns: Patterns {
                hidden: settings.hidden.clone(),
                visible: settings.visible.clone(),
            },
            repository: settings.repository.unwrap_or(true),
            lent: lent.collect(),
            commands: settings
                .commands
                .clone()
                .map(|it| it.into_iter().chain(own_programs).collect()),
            proxy: terms.network.is_open(),
        };
        let sandbox = self.backend.make(spec).await?;

        let mut listener = JoinSet::new();
        let worker = match cli {
            None => Worker::Builtin(Builtin::new(
                governor.gateway(),
                governor.token().clone(),
                route,
                &workspace,
                terms.network.is_open(),
            )),
            Some((agent, program)) => {
                let socket = UnixListener::bind(sandbox.gateway_socket())?;
                listener.spawn(axum::serve(socket, agent.guard(governor.gateway())).into_future());
                let run = ResolvedRun {
                    prompt: String::new(),
                    model: route.model.clone(),
                    context_window: route.facts.context_window,
                    max_output_tokens: route.facts.max_output_tokens,
                    wire: route.wire,
                    gateway_url: sandbox.gateway_url(),
                    home: sandbox.home().to_string_lossy().into_owned(),
                    workspace,
                };
                Worker::Cli(CliWorker { agent, program, run, task: None }.into())
            }
        };
        Ok(Stage { worker, sandbox, _listener: listener })
    }
}
