//! Sets an agent up in its sandbox, once the policies have agreed to the start.

mod cli;

use std::io;

use checkrein_runtime::ResolvedRun;
use checkrein_sandbox::Isolation;
use tokio::net::UnixListener;
use tokio::task::JoinSet;

use self::cli::CliWorker;
use crate::RunError;
use crate::adapter::sample_run;
use crate::builtin::Builtin;
use crate::context::Scene;
use crate::instructions::Briefing;
use crate::sandbox::{Enclosure, Terms};

/// An agent in its sandbox.
pub struct Stage {
    worker: Worker,
    enclosure: Enclosure,
    /// Serves the gateway's socket until it is dropped.
    _listener: JoinSet<io::Result<()>>,
}

enum Worker {
    Builtin(Builtin),
    Cli(Box<CliWorker>),
}

impl Stage {
    pub async fn build(scene: Scene<'_>, terms: Terms) -> Result<Self, RunError> {
        let Scene { staging, governor, ending } = scene;
        let program = staging.cli.as_ref().map(|(_, program)| program.as_path());
        let enclosure = staging.enclose(terms, program).await?;
        let briefing = Briefing::gather(staging, &enclosure, ending).await?;
        let (sandbox, mut listener) = (&enclosure.sandbox, JoinSet::new());
        let worker = match staging.cli.clone() {
            None => Worker::Builtin(Builtin::new(scene, &enclosure.terms, &briefing)),
            Some((agent, program)) => {
                let socket = UnixListener::bind(sandbox.gateway_socket())?;
                listener.spawn(axum::serve(socket, agent.guard(governor.gateway())).into_future());
                let run = ResolvedRun {
                    prompt: String::new(),
                    gateway_url: sandbox.gateway_url(),
                    home: sandbox.home().to_string_lossy().into_owned(),
                    workspace: staging.workspace.to_string_lossy().into_owned(),
                    ..sample_run(governor.route())
                };
                let (notes, task, answer) = (briefing.notes, None, String::new());
                Worker::Cli(
                    CliWorker { agent, program, run, notes, task, answer, is_installed: false }
                        .into(),
                )
            }
        };
        Ok(Self { worker, enclosure, _listener: listener })
    }

    /// A program reads the project's settings whenever it starts. So once a turn has made a file that
    /// would be hidden, the next one needs a new sandbox.
    pub async fn renew(&mut self, scene: Scene<'_>) -> Result<(), RunError> {
        let Worker::Cli(old) = &self.worker else { return Ok(()) };
        if old.task.is_none() {
            return Ok(());
        }
        let mut fresh = Self::build(scene, self.enclosure.terms.clone()).await?;
        if let Worker::Cli(new) = &mut fresh.worker {
            (new.task, new.answer) = (old.task.clone(), old.answer.clone());
        }
        if fresh.isolation().hidden != self.isolation().hidden {
            *self = fresh;
        }
        Ok(())
    }

    pub fn isolation(&self) -> &Isolation {
        self.enclosure.sandbox.isolation()
    }

    /// Works on one prompt. The inner error is the agent's own failure.
    pub async fn turn(
        &mut self,
        prompt: &str,
        scene: Scene<'_>,
    ) -> Result<Result<(), String>, RunError> {
        let Self { worker, enclosure, .. } = self;
        let turn = async {
            match worker {
                Worker::Builtin(builtin) => builtin.turn(prompt, scene, enclosure).await,
                Worker::Cli(cli) => cli.turn(prompt, scene, &*enclosure.sandbox).await,
            }
        };
        enclosure.with_network(scene.governor, turn).await
    }

    /// A program starts afresh on each turn, so it has to be told what it said.
    pub fn note_answer(&mut self, answer: &str) {
        if let Worker::Cli(cli) = &mut self.worker {
            cli.answer = answer.into();
        }
    }
}
