//! The agents that can be run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use checkrein_config::AgentSettings;
use checkrein_gateway::Route;
use checkrein_model::{ToolMap, hint};
use checkrein_runtime::{Adapter, Launch, ManifestEntry, ResolvedRun, Runtime};
use checkrein_wire::Wire;

use crate::RunError;
use crate::adapter::{
    CliAgent, Features, PACKS, SavedLogin, check_login, name_of, renderer, sample_run_on,
};

const BUILTIN: &str = "builtin";
/// One call to the model, with no tools and so no sandbox.
pub const NATIVE_LLM: &str = "native-llm";

/// An agent, ready to be run.
#[derive(Clone)]
pub struct Agent {
    pub(crate) name: String,
    /// The program behind it, unless it is the built-in one.
    pub(crate) cli: Option<CliAgent>,
}

impl Agent {
    /// The name of every agent, those of a configuration's `adapters` included.
    pub fn names(adapters: &[PathBuf]) -> impl Iterator<Item = &str> {
        let own = PACKS.iter().map(|(name, _)| *name).chain([BUILTIN, NATIVE_LLM]);
        own.chain(adapters.iter().map(|path| name_of(path)))
    }

    /// Checks that there is an agent of this name, without loading it.
    pub fn check_name(name: &str, adapters: &[PathBuf]) -> Result<(), RunError> {
        if Self::names(adapters).any(|known| known == name) {
            return Ok(());
        }
        Err(RunError::UnknownAgent { name: name.into(), hint: hint(name, Self::names(adapters)) })
    }

    /// The agents that come with Checkrein and are installed on this machine, each with its program.
    pub fn installed() -> impl Iterator<Item = (&'static str, &'static str)> {
        Self::programs()
            .filter(|(_, program)| checkrein_sandbox::find_program(Path::new(program)).is_some())
    }

    /// The agents that come with Checkrein as packs, each with its program. No adapter is loaded for this.
    pub fn programs() -> impl Iterator<Item = (&'static str, &'static str)> {
        PACKS.iter().filter_map(|(name, pack)| {
            let mut lines = str::from_utf8(pack).ok()?.lines();
            Some((*name, lines.find_map(|line| line.strip_prefix("program: "))?))
        })
    }

    /// Loads an agent by name.
    pub async fn load(
        runtime: &Runtime,
        name: &str,
        adapters: &[PathBuf],
    ) -> Result<Self, RunError> {
        Self::check_name(name, adapters)?;
        if let Some(index) = adapters.iter().rposition(|path| name_of(path) == name) {
            return Self::third_party(runtime, &adapters[index], &adapters[..index]).await;
        }
        Self::load_bundled(runtime, name, &mut None).await
    }

    /// Loads every agent that comes with Checkrein.
    pub async fn all_bundled(runtime: &Runtime) -> Result<Vec<Self>, RunError> {
        let (mut shared, mut agents) = (None, Vec::new());
        for name in Self::names(&[]) {
            agents.push(Self::load_bundled(runtime, name, &mut shared).await?);
        }
        Ok(agents)
    }

    /// The renderer is compiled into `shared` by the first pack that needs it.
    async fn load_bundled(
        runtime: &Runtime,
        name: &str,
        shared: &mut Option<Adapter>,
    ) -> Result<Self, RunError> {
        let Some((_, pack)) = PACKS.iter().find(|(known, _)| *known == name) else {
            return Ok(Self { name: name.into(), cli: None });
        };
        let adapter = match shared {
            Some(adapter) => adapter,
            None => shared.insert(renderer(runtime).await?),
        };
        let cli = CliAgent::builtin(adapter.clone(), name, pack).await?;
        Ok(Self { name: name.into(), cli: Some(cli) })
    }

    /// Loads an entry of `adapters`, which comes after the `earlier` ones.
    pub async fn third_party(
        runtime: &Runtime,
        path: &Path,
        earlier: &[PathBuf],
    ) -> Result<Self, RunError> {
        let (name, refuse) =
            (name_of(path), |cause| RunError::BadAdapter { path: path.into(), cause });
        if Self::names(earlier).any(|taken| taken.eq_ignore_ascii_case(name)) {
            return Err(refuse(format!("there is already an agent `{name}`. Rename it")));
        }
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            let remedy = "Name it with letters, digits, `-`, `_` and `.`";
            return Err(refuse(format!("{name:?} cannot name an agent. {remedy}")));
        }
        let cli = CliAgent::third_party(runtime, path).await.map_err(refuse)?;
        Ok(Self { name: name.into(), cli: Some(cli) })
    }

    /// What its adapter says of it, if it has one.
    pub fn description(&self) -> Option<&Launch> {
        self.cli.as_ref().map(|cli| &cli.description)
    }

    /// How its adapter, if it has one, would start it. No secret is read.
    pub async fn render(
        &self,
        settings: &AgentSettings,
        run: ResolvedRun,
    ) -> Result<Option<Launch>, RunError> {
        let Some(cli) = self.cli.clone() else { return Ok(None) };
        cli.with(Features::new(settings)).render(run).await.map(Some)
    }

    /// How each of these settings would reach it, whatever the model. It is empty for an agent with no adapter.
    pub async fn sample_manifest(
        &self,
        settings: &AgentSettings,
    ) -> Result<BTreeMap<String, ManifestEntry>, RunError> {
        let run = sample_run_on(self.wires()[0]);
        Ok(self.render(settings, run).await?.unwrap_or_default().manifest)
    }

    /// The request header in which it names its session, if its pack gives one.
    pub fn session_header(&self) -> Option<&str> {
        self.cli.as_ref()?.host_keys.session_header.as_deref()
    }

    /// Where it saves the user's login, if it is a vendor's own CLI.
    pub fn login(&self) -> Option<&SavedLogin> {
        self.cli.as_ref()?.host_keys.login.as_ref()
    }

    /// If the route's provider takes a login, checks that it has one to give.
    pub fn check_login(&self, route: &Route) -> Result<(), RunError> {
        check_login(self.cli.as_ref(), route)
    }

    /// The model in the user's own settings for it, as `PROVIDER/MODEL`.
    pub fn users_model(&self) -> Option<String> {
        self.cli.as_ref()?.host_keys.personal.iter().find_map(|it| it.model())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The program behind it, if there is one: `command`, or else the usual name.
    pub fn program<'a>(&'a self, command: Option<&'a Path>) -> Option<&'a Path> {
        self.cli.as_ref().map(|cli| cli.program(command))
    }

    /// Finds that program on this machine.
    pub fn find_program(&self, command: Option<&Path>) -> Result<Option<PathBuf>, RunError> {
        self.cli.as_ref().map(|cli| cli.find_program(command)).transpose()
    }

    /// What its pack says that its tools do, in addition to the tools that the host knows for every agent.
    pub fn tools(&self) -> ToolMap {
        self.description().map(|it| it.tools.clone()).unwrap_or_default()
    }

    /// The wires that it speaks, best first.
    pub fn wires(&self) -> &[Wire] {
        self.description().map_or(&Wire::ALL, |it| &it.wires)
    }
}
