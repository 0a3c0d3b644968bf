//! One sandbox of a run, with its way out to the network.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use checkrein_config::AgentSettings;
use checkrein_sandbox::{Patterns, Sandbox, Spec};
use parking_lot::Mutex;
use tokio::net::UnixListener;

use super::{BackendChoice, SandboxAccess, SandboxNetwork};
use crate::adapter::CliAgent;
use crate::egress::Credential;
use crate::project::{CACHES, LastRun, link_into};
use crate::{Governor, RunError};

/// What every sandbox of a run is made from.
pub struct SandboxFactory {
    pub backend: BackendChoice,
    /// The adapter and the program, unless the agent is the built-in one.
    pub cli: Option<(CliAgent, PathBuf)>,
    pub workspace: PathBuf,
    pub hidden: Vec<PathBuf>,
    pub protected: Vec<PathBuf>,
    pub helper: PathBuf,
    /// What the built-in agent's tools run, besides the shell.
    pub tool_programs: Vec<PathBuf>,
    pub settings: AgentSettings,
    /// What the proxy may put into requests.
    pub credentials: Vec<Credential>,
    /// What the run's first sandbox hid. It stays hidden, whatever becomes of the links to it.
    pub first_hidden: OnceLock<Vec<PathBuf>>,
    /// The project's build caches.
    pub cache: Option<PathBuf>,
    /// Where the workspace's checkpoints are kept.
    pub checkpoints: Option<PathBuf>,
    /// Where the agent keeps its conversations, if a person uses it.
    pub conversations: Option<PathBuf>,
    /// Whether the worker goes on with its own last conversation.
    pub continuing: bool,
    /// The conversation so far, unless a person has it.
    pub last_run: Mutex<LastRun>,
}

pub struct RunSandbox {
    pub sandbox: Box<dyn Sandbox>,
    pub access: SandboxAccess,
    /// The build caches that it can write to.
    pub cache: Option<PathBuf>,
    proxy: Option<UnixListener>,
    network: SandboxNetwork,
    workspace: PathBuf,
}

impl SandboxFactory {
    /// Only a sandbox for an agent's `program` reaches the gateway.
    pub async fn make(
        &self,
        access: SandboxAccess,
        program: Option<&Path>,
    ) -> Result<RunSandbox, RunError> {
        let AgentSettings { sandbox: settings, shell, timezone, .. } = &self.settings;
        let linked_folders =
            [(&settings.skills, ".agents/skills"), (&settings.templates, ".agents/templates")];
        let linked_folders = linked_folders
            .into_iter()
            .filter_map(|(folder, at)| Some((folder.clone()?, at.into())));
        let tools = self.tool_programs.iter().filter(|_| program.is_none()).cloned();
        let own_programs = tools.chain(shell.program.clone());
        let (write_paths, mut outside_write_paths): (Vec<_>, Vec<_>) =
            access.write_paths.iter().cloned().partition(|path| path.starts_with(&self.workspace));
        outside_write_paths.extend(access.memory.clone());
        let shell = shell.program.as_ref().map(|it| it.display().to_string());
        let env = [("TZ", timezone.clone()), ("SHELL", shell)].into_iter();
        // An agent that may change nothing must leave nothing for a later one to run.
        let cache =
            self.cache.clone().filter(|_| access.is_workers && !access.write_paths.is_empty());
        let network = SandboxNetwork::new(&access.network, &self.credentials, &self.workspace)?;
        let spec = Spec {
            kept_folders: cache.iter().chain(&self.conversations).cloned().collect(),
            cache: cache.clone(),
            workspace: self.workspace.clone(),
            write_paths,
            outside_write_paths,
            program: program.map(Into::into),
            read_paths: (access.read_paths.iter().chain(&network.folder)).cloned().collect(),
            hidden: self
                .hidden
                .iter()
                .chain(self.first_hidden.get().into_iter().flatten())
                .cloned()
                .collect(),
            protected: [&self.protected[..], &access.protected].concat(),
            gateway: program.is_some(),
            helper: self.helper.clone(),
            patterns: Patterns {
                hidden: settings.hidden.clone(),
                visible: settings.visible.clone(),
            },
            repository: settings.repository.unwrap_or(true),
            linked_folders: linked_folders.collect(),
            commands: settings
                .commands
                .clone()
                .map(|it| it.into_iter().chain(own_programs).collect()),
            proxy: access.network.is_open(),
            weakest: BackendChoice::weakest(settings),
            show_home: settings.show_home == Some(true),
            env: network
                .variables
                .iter()
                .filter(|(name, _)| !settings.env.contains_key(name))
                .cloned()
                .chain(settings.env.iter().map(|(name, value)| (name.clone(), value.to_string())))
                .chain(env.filter_map(|(name, value)| Some((name.into(), value?))))
                .collect(),
        };
        let sandbox = self.backend.make(spec).await?;
        // A program's own files must be written first.
        cache
            .iter()
            .filter(|_| program.is_none())
            .try_for_each(|cache| link_into(sandbox.home(), cache, CACHES))?;
        self.first_hidden.get_or_init(|| sandbox.isolation().hidden.clone());
        if access.needs_bubblewrap && !sandbox.isolation().mechanism.is_native_namespaces() {
            return Err(RunError::NeedsBubblewrap);
        }
        if network.logs_in_for_anyone() && sandbox.isolation().writable.is_none() {
            return Err(RunError::SharedProxy);
        }
        let proxy = access.network.is_open().then(|| UnixListener::bind(sandbox.proxy_socket()));
        Ok(RunSandbox {
            proxy: proxy.transpose()?,
            sandbox,
            access,
            cache,
            network,
            workspace: self.workspace.clone(),
        })
    }
}

impl RunSandbox {
    /// Serves the egress proxy, if there is one, for as long as `work` lasts.
    pub async fn with_network<T>(
        &self,
        governor: &dyn Governor,
        work: impl Future<Output = T>,
    ) -> T {
        let Some(listener) = &self.proxy else { return work.await };
        tokio::select! {
            end = work => end,
            never = self.network.egress(governor.outside(), &self.workspace).serve(listener) => match never {},
        }
    }
}
