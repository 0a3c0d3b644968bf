//! The work of a run: its start is judged, its sandbox made, and the agent takes its turns.

use std::sync::Arc;

use checkrein_config::Loop;
use checkrein_mcp::{Endpoint, Logins, Relay};
use checkrein_model::EventData;
use checkrein_model::mcp::OWN_SERVER;
use serde_json::Value;

use crate::agent::NATIVE_LLM;
use crate::builtin::{Builtin, shell_parameters};
use crate::cancellation::Cancellation;
use crate::context::RunContext;
use crate::files::FileGuard;
use crate::loops::{RunObserver, RunTotals, TurnRunner, answer_of};
use crate::mcp::{RunMcpServers, ServerDefinition, ServerSandboxes};
use crate::mission::{Mission, MissionFile};
use crate::outcome::EarlyEnd;
use crate::permit_server::PermitServer;
use crate::sandbox::{SandboxAccess, SandboxFactory};
use crate::{Governor, Interactive, loops};

pub struct Task {
    pub agent: String,
    pub prompt: String,
    pub access: SandboxAccess,
    pub sandboxes: SandboxFactory,
    /// How each setting reaches the agent. It is recorded with the start.
    pub manifest: Option<Value>,
    pub run_loop: Loop,
    pub mission: Option<(Mission, MissionFile)>,
    pub interactive: Option<Interactive>,
    pub mcp_servers: Vec<ServerDefinition>,
    pub logins: Option<Logins>,
}

impl Task {
    /// Gives why the work is believed to be done, if anything checked it.
    pub async fn work(
        &mut self,
        governor: &dyn Governor,
        files: &FileGuard,
        observer: &dyn RunObserver,
        cancellation: &Cancellation,
        totals: &mut RunTotals,
    ) -> Result<Option<String>, EarlyEnd> {
        let (access, prompt) = cancellation.unless_cancelled(self.admit(governor)).await??;
        let permit_server = (access.permits && self.sandboxes.cli.is_some()).then(|| {
            Arc::new(PermitServer::new(shell_parameters(&self.sandboxes.settings.shell, true)))
        });
        let servers = &self.serve(&access, permit_server.clone(), governor);
        let permit_server = permit_server.as_deref();
        let Self { agent, sandboxes, run_loop, mission, interactive, .. } = self;
        let prompt = if sandboxes.continuing {
            prompt
        } else {
            sandboxes.last_run.lock().with_recap(prompt)
        };
        if agent == NATIVE_LLM {
            let turn = cancellation
                .unless_cancelled(Builtin::ask_once(governor, &sandboxes.settings, &prompt))
                .await?;
            totals.answer = Some(answer_of(turn, governor).await?);
            return Ok(None);
        }
        let mut turns = TurnRunner::new(
            RunContext { sandboxes, governor, cancellation, files, servers, permit_server },
            &access,
            observer,
            totals,
        );
        match interactive {
            Some(interactive) => turns.converse(interactive).await.map(|()| None),
            None => loops::work(&mut turns, run_loop, prompt, mission.take()).await,
        }
    }

    /// No server is started yet.
    fn serve(
        &self,
        access: &SandboxAccess,
        permit_server: Option<Arc<PermitServer>>,
        governor: &dyn Governor,
    ) -> RunMcpServers {
        let own = permit_server
            .map(|server| Endpoint::new(Relay::new(OWN_SERVER, false, server, governor.outside())));
        if self.mcp_servers.is_empty() {
            return RunMcpServers::new(Vec::from_iter(own));
        }
        let SandboxFactory { backend, workspace, hidden, protected, helper, settings, .. } =
            &self.sandboxes;
        let sandboxes = Arc::new(ServerSandboxes {
            settings: settings.sandbox.clone(),
            backend: backend.clone().into(),
            run: Some((workspace.clone(), access.clone())),
            hidden: hidden.clone(),
            protected: protected.clone(),
            helper: helper.clone(),
        });
        let endpoint = |server: &ServerDefinition| {
            server.endpoint(&sandboxes, self.logins.clone(), governor.outside()).ok()
        };
        RunMcpServers::new(self.mcp_servers.iter().filter_map(endpoint).chain(own).collect())
    }

    /// Puts the start and the prompt to the policies. Gives the sandbox's access and the prompt, with
    /// the policies' changes.
    async fn admit(&self, governor: &dyn Governor) -> Result<(SandboxAccess, String), EarlyEnd> {
        let mut event = self.access.event(&self.agent);
        if let EventData::AgentStart(call) = &mut event.data {
            let test_command = self.run_loop.test_command.clone().map(Value::from);
            let more = [("manifest", self.manifest.clone()), ("test_command", test_command)];
            call.arguments = call.arguments.with(&more.map(|(key, it)| (key, it.map(Into::into))));
        }
        let versions = governor.start(event).await?.map_err(EarlyEnd::stopped)?;
        // Each version counts, so that a later policy cannot undo what an earlier one asked.
        let tighten =
            |access: SandboxAccess, version| access.tightened(version, &self.sandboxes.workspace);
        let access = versions.iter().map(AsRef::as_ref).try_fold(self.access.clone(), tighten);
        let access = access.map_err(EarlyEnd::stopped)?;
        if self.interactive.is_some() {
            return Ok((access, String::new()));
        }
        Ok((access, governor.prompt(&self.prompt).await?.map_err(EarlyEnd::stopped)?))
    }
}
