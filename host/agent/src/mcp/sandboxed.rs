//! Starts a local server in a sandbox of its own, which the agent cannot see into.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{env, io};

use checkrein_config::{
    McpServerSettings, NetworkSettings, SandboxSettings, Scalar, ServerAccess, folders,
};
use checkrein_mcp::{Launched, Launcher, ServerProcess};
use checkrein_model::{Digest, Secret};
use checkrein_sandbox::{Command, Patterns, Process, Spec};
use checkrein_store::data_folder;
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::UnixListener;
use tokio::sync::{OnceCell, watch};
use tokio::task::JoinSet;

use super::ServerDefinition;
use super::definition::texts;
use crate::governor::OutsideJudge;
use crate::project::{CACHES, link_into};
use crate::sandbox::SandboxNetwork;
use crate::{BackendChoice, RunError, SandboxAccess};

/// How much of the end of a server's standard error is kept, to say why it has ended.
const KEPT_BYTES: usize = 1500;
const EXIT_GRACE: Duration = Duration::from_secs(2);
/// A script is shown with the package that it is part of.
const PACKAGE_FILES: [&str; 2] = ["package.json", "pyproject.toml"];

/// What the sandboxes of local servers are made from.
pub struct ServerSandboxes {
    /// The `agent.sandbox` block.
    pub settings: SandboxSettings,
    /// The back end. If none is given, it is chosen at the first start.
    pub backend: OnceCell<BackendChoice>,
    /// The run's workspace and what its agent may do, unless this is for `serve`.
    pub run: Option<(PathBuf, SandboxAccess)>,
    /// The host's own files and folders.
    pub hidden: Vec<PathBuf>,
    /// The files that govern the run.
    pub protected: Vec<PathBuf>,
    /// The program that starts commands inside a sandbox.
    pub helper: PathBuf,
}

pub struct SandboxedServer {
    pub definition: ServerDefinition,
    pub secrets: Vec<(String, Secret)>,
    pub sandboxes: Arc<ServerSandboxes>,
    pub judge: Arc<dyn OutsideJudge>,
}

#[async_trait::async_trait]
impl Launcher for SandboxedServer {
    fn secrets(&self) -> Vec<Secret> {
        self.secrets.iter().map(|(_, secret)| secret.clone()).collect()
    }

    async fn launch(&self) -> Result<Launched, String> {
        self.start().await.map_err(|error| match error {
            RunError::Io(error) => error.to_string(),
            other => other.to_string(),
        })
    }
}

impl SandboxedServer {
    fn has_secrets(&self) -> bool {
        !self.secrets.is_empty() || !self.definition.expanded.is_empty()
    }

    /// The agent could plant a module or a setting in the workspace for a server to load, and so get at its secrets.
    fn access(&self) -> ServerAccess {
        let usual = if self.has_secrets() { ServerAccess::None } else { ServerAccess::ReadWrite };
        self.definition.settings.workspace.unwrap_or(usual)
    }

    /// Its own hosts. Like the agent, it may download from the run's hosts for that, and have a person asked about others.
    fn network(&self) -> NetworkSettings {
        let (hosts, private) =
            (&self.definition.settings.hosts, self.sandboxes.settings.network.private.clone());
        let agents = self
            .sandboxes
            .run
            .as_ref()
            .map(|(_, access)| &access.network)
            .filter(|it| it.is_open());
        let mut network = NetworkSettings { private, ..NetworkSettings::default() };
        if !hosts.is_empty() || agents.is_some() {
            network.open();
        }
        network.allow = hosts.clone();
        if let Some(agents) = agents {
            network.downloads = agents.downloads.clone();
            if agents.unlisted == checkrein_config::Unlisted::Ask {
                network.unlisted = agents.unlisted;
            }
        }
        network
    }

    async fn start(&self) -> Result<Launched, RunError> {
        let (own, all) = (&self.definition.settings, &*self.sandboxes);
        let empty = tempfile::Builder::new().prefix("checkrein-mcp-").tempdir()?;
        let run = all.run.as_ref().filter(|_| self.access() != ServerAccess::None);
        let workspace =
            run.map_or(empty.path().canonicalize(), |(workspace, _)| Ok(workspace.clone()))?;
        let backend = all
            .backend
            .get_or_try_init(|| BackendChoice::choose(&all.settings, &workspace))
            .await?;
        let command = own.command.as_deref().unwrap_or(Path::new(""));
        let program = if backend.image.is_some() {
            Some(command.into())
        } else {
            checkrein_sandbox::find_program(command)
        };
        let program = program.ok_or_else(|| {
            io::Error::other(format!("the program `{}` was not found", command.display()))
        })?;

        let network_settings = self.network();
        let network = SandboxNetwork::new(&network_settings, &[], &workspace)?;
        let cache = self.cache();
        let outside_write_paths = existing(&own.write_paths)?;
        let is_shown = |path: &PathBuf| {
            path.starts_with(&workspace)
                || outside_write_paths.iter().any(|it| path.starts_with(it))
        };
        let withheld =
            all.run.as_ref().filter(|_| run.is_none()).map(|(workspace, _)| workspace.as_path());
        let named = named_paths(own).filter(|path| {
            !is_shown(path)
                && withheld.is_none_or(|it| !path.starts_with(it) && !it.starts_with(path))
        });
        let spec = Spec {
            write_paths: run
                .filter(|_| self.access() == ServerAccess::ReadWrite)
                .map(|(_, access)| access.write_paths.clone())
                .unwrap_or_default(),
            read_paths: existing(&own.read_paths)?
                .into_iter()
                .chain(named)
                .chain(network.folder.clone())
                .collect(),
            outside_write_paths,
            kept_folders: cache.iter().cloned().collect(),
            program: Some(program.clone()),
            hidden: all.hidden.clone(),
            protected: all.protected.clone(),
            patterns: Patterns {
                hidden: all.settings.hidden.clone(),
                visible: all.settings.visible.clone(),
            },
            repository: run.is_some() && all.settings.repository != Some(false),
            weakest: BackendChoice::weakest(&all.settings),
            show_home: all.settings.show_home == Some(true),
            env: network.variables.clone(),
            proxy: network_settings.is_open(),
            helper: all.helper.clone(),
            workspace: workspace.clone(),
            ..Spec::default()
        };
        let sandbox = backend.make(spec).await?;
        if self.has_secrets() && sandbox.isolation().writable.is_none() {
            return Err(io::Error::other("without namespaces or a container, the agent could read its secrets. See what `checkrein doctor` says").into());
        }
        cache.iter().try_for_each(|cache| link_into(sandbox.home(), cache, CACHES))?;
        let proxy = network_settings
            .is_open()
            .then(|| UnixListener::bind(sandbox.proxy_socket()))
            .transpose()?;
        let inbound = UnixListener::bind(sandbox.inbound_socket())?;
        let secrets =
            self.secrets.iter().map(|(name, secret)| (name.clone(), secret.expose().to_owned()));
        let Process { stdout, mut stderr, mut tree } = sandbox.spawn(Command {
            argv: [program.to_string_lossy().into_owned()]
                .into_iter()
                .chain(own.args.iter().map(Scalar::to_string))
                .collect(),
            env: texts(&own.env).into_iter().chain(secrets).collect(),
            input_is_inbound: true,
            ..Command::default()
        })?;

        let (status, said) = (watch::Sender::new(None), Arc::new(Mutex::new(Vec::new())));
        let mut process =
            Running { status: status.subscribe(), said: Arc::clone(&said), tasks: JoinSet::new() };
        let egress = network.egress(Arc::clone(&self.judge), &workspace);
        process.tasks.spawn(async move {
            let (_kept, mut buffer) = ((sandbox, network, empty), [0; 4096]);
            let serving = async {
                match &proxy {
                    Some(listener) => egress.serve(listener).await,
                    None => std::future::pending().await,
                }
            };
            let listening = async {
                while let Ok(length @ 1..) = stderr.read(&mut buffer).await {
                    keep_end(&mut said.lock(), &buffer[..length]);
                }
                tree.wait().await.unwrap_or(-1)
            };
            tokio::select! {
                code = listening => { status.send_replace(Some(code)); }
                never = serving => match never {},
            }
        });
        let mut ended = process.status.clone();
        let input = tokio::select! {
            biased;
            accepted = inbound.accept() => accepted?.0,
            () = async { _ = ended.wait_for(Option::is_some).await } => return Err(io::Error::other(process.ending().await).into()),
        };
        Ok(Launched { input: Box::pin(input), output: stdout, process: Box::new(process) })
    }

    /// Where `npx` and its like keep their downloads. It is never the agent's, which could put anything there.
    fn cache(&self) -> Option<PathBuf> {
        let McpServerSettings { command, args, .. } = &self.definition.settings;
        let workspace = self
            .sandboxes
            .run
            .as_ref()
            .filter(|_| self.access() != ServerAccess::None)
            .map(|(it, _)| it);
        // Under `serve`, several users would share it.
        self.sandboxes.run.as_ref()?;
        let name = Digest::of(format!("{command:?} {args:?} {workspace:?}")).hex();
        data_folder::private(&folders::cache()?.join("mcp").join(&name[..32]))
            .ok()?
            .canonicalize()
            .ok()
    }
}

fn existing(paths: &[PathBuf]) -> io::Result<Vec<PathBuf>> {
    let real = |path: &PathBuf| {
        path.canonicalize().map_err(|error| {
            io::Error::other(format!("{} cannot be found: {error}", path.display()))
        })
    };
    paths.iter().map(real).collect()
}

/// The files and folders that its arguments name by absolute paths, but never all of the user's home.
fn named_paths(settings: &McpServerSettings) -> impl Iterator<Item = PathBuf> {
    let is_narrow = |path: &Path| {
        path.parent().is_some() && env::home_dir().is_none_or(|home| !home.starts_with(path))
    };
    let paths =
        settings.args.iter().map(|it| PathBuf::from(it.to_string())).filter(|it| it.is_absolute());
    paths.filter_map(|it| it.canonicalize().ok()).filter(move |it| is_narrow(it)).map(move |path| {
        let is_script = path
            .extension()
            .is_some_and(|it| ["js", "mjs", "cjs", "ts", "py"].iter().any(|known| it == *known));
        let is_package = |folder: &&Path| {
            is_script
                && is_narrow(folder)
                && PACKAGE_FILES.iter().any(|file| folder.join(file).is_file())
        };
        let installed = path.ancestors().filter(|it| it.ends_with("node_modules")).last();
        installed.or(path.ancestors().skip(1).find(is_package)).map_or(path.clone(), Into::into)
    })
}

/// Whole lines are dropped, since a cut could leave part of a secret.
fn keep_end(kept: &mut Vec<u8>, more: &[u8]) {
    kept.extend(more);
    if kept.len() > KEPT_BYTES {
        let start = kept.len() - KEPT_BYTES;
        let cut = memchr::memchr(b'\n', &kept[start..]).map_or(kept.len(), |at| start + at + 1);
        kept.drain(..cut);
    }
}

struct Running {
    status: watch::Receiver<Option<i32>>,
    said: Arc<Mutex<Vec<u8>>>,
    /// It owns the process, which ends with it.
    tasks: JoinSet<()>,
}

#[async_trait::async_trait]
impl ServerProcess for Running {
    async fn ending(&self) -> String {
        let mut status = self.status.clone();
        let code = tokio::time::timeout(EXIT_GRACE, async {
            *status.wait_for(Option::is_some).await.ok()?
        })
        .await
        .ok()
        .flatten();
        let how = code
            .map_or("it closed its output".into(), |code| format!("it exited with status {code}"));
        match String::from_utf8_lossy(self.said.lock().trim_ascii()) {
            said if said.is_empty() => how,
            said => format!("{how}, after printing: {said}"),
        }
    }
}
