//! Reads a configuration, and loads all that it names.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_agent::Agent;
use checkrein_config::{
    AgentSettings, CommandError, Config, Document, Mistakes, Preset, folders, oci_reference,
    read_settings,
};
use checkrein_engine::{AgentRules, Policies, Registry, Rules};
use checkrein_gateway::Providers;
use checkrein_model::{Level, ToolMap};
use checkrein_runtime::Runtime;
use checkrein_wire::Wire;

use crate::layers::agent_settings;
use crate::modules::load_modules;
use crate::{ConfigOptions, checks, layers};

/// A configuration with no mistakes in it.
pub struct Setup {
    /// The file, with its preset applied.
    pub config: Config,
    /// The agent's settings, with every layer applied.
    pub agent: AgentSettings,
    /// The layer of `--agent-config`.
    pub agent_file: Option<AgentSettings>,
    /// The agents of `adapters`.
    pub adapters: Vec<Agent>,
    /// The runtime that trusts what the configuration trusts.
    pub runtime: Runtime,
    /// The builtins and the modules.
    pub registry: Registry,
    /// Where model requests go.
    pub providers: Arc<Providers>,
    /// The server level.
    pub server_policies: Policies,
    /// Each team's level, which only a server runs.
    pub team_policies: Vec<(String, Policies)>,
    /// The agent level.
    pub agent_policies: Policies,
    /// Every file and folder that was read.
    pub sources: Vec<PathBuf>,
}

/// A configuration that has been read. Nothing that it names is loaded yet.
pub struct UnloadedConfig<'a> {
    /// The file, with its preset applied.
    pub config: Config,
    /// What has been found wrong so far.
    pub mistakes: Mistakes,
    args: &'a ConfigOptions,
    /// The file, if one was named.
    pub document: Option<Arc<Document>>,
    /// The layer of `--agent-config`.
    pub agent_file: Option<AgentSettings>,
}

/// A new runtime, which keeps what it compiles in the user's cache folder.
pub fn runtime() -> Result<Runtime, CommandError> {
    Ok(Runtime::new(folders::cache().as_deref())?)
}

/// The builtins, in a new runtime.
pub fn builtins() -> Result<Registry, CommandError> {
    Ok(Registry::new(&runtime()?))
}

impl<'a> UnloadedConfig<'a> {
    /// Reads the files that `args` names.
    pub fn read(args: &'a ConfigOptions) -> Result<Self, CommandError> {
        Self::of(args, args.config.as_deref().map(read_settings).transpose()?)
    }

    /// Like [`Self::read`], but fails on any mistake. It is for a command that never calls
    /// [`Self::load`], which would report them.
    pub fn checked(args: &'a ConfigOptions) -> Result<Self, CommandError> {
        let mut unloaded = Self::read(args)?;
        unloaded.mistakes.check()?;
        Ok(unloaded)
    }

    /// With this document in the place of the file that `args` names.
    pub fn of(
        args: &'a ConfigOptions,
        document: Option<Arc<Document>>,
    ) -> Result<Self, CommandError> {
        let mut mistakes = Mistakes::default();
        let mut config = document
            .as_ref()
            .map(|document| Config::read(document, &mut mistakes))
            .unwrap_or_default();
        let agent_file = args.agent_config.as_deref().map(read_settings).transpose()?;
        let agent_file = agent_file.map(|document| AgentSettings::read(&document, &mut mistakes));
        let is_unguarded =
            || args.governs && !layers::has_policies(&config, args, agent_file.as_ref());
        config.preset =
            args.preset.or(config.preset).or_else(|| is_unguarded().then_some(Preset::Balanced));
        if let Some(preset) = config.preset {
            preset.apply(&mut config, &mut mistakes);
        }
        Ok(Self { config, mistakes, args, document, agent_file })
    }

    /// Where no provider is configured, takes those that the environment has a key for.
    pub fn with_providers_from_environment(mut self) -> Self {
        let llm = &mut self.config.llm;
        if llm.providers.is_empty() {
            llm.providers = crate::providers::discover(llm.default_model.as_deref(), None);
        }
        self
    }

    /// The files that have been read, and the files and folders that they name.
    pub fn sources(&self) -> Vec<PathBuf> {
        let Self { config, args, document, .. } = self;
        let scripts = config.llm.providers.iter().filter_map(|provider| provider.script.as_ref());
        let modules = document.iter().flat_map(|document| {
            config.policy_modules.iter().map(|path| document.root().resolve(path))
        });
        let packs = config.adapters.iter().filter(|path| path.is_dir());
        args.config
            .iter()
            .chain(&args.agent_config)
            .chain(scripts)
            .chain(&config.adapters)
            .cloned()
            .chain(packs.map(|folder| folder.join("pack.yaml")))
            .chain(modules)
            .collect()
    }

    /// Puts a checked local copy in the place of each `oci://` entry.
    pub async fn fetch(&mut self) -> Result<(), Mistakes> {
        let Self { config, document: Some(document), mistakes, .. } = self else { return Ok(()) };
        let mut has_failed = false;
        for (key, entries) in
            [("policy_modules", &mut config.policy_modules), ("adapters", &mut config.adapters)]
        {
            for (index, entry) in entries.iter_mut().enumerate() {
                let Some(reference) = oci_reference(entry) else { continue };
                match checkrein_oci::pinned(reference).await {
                    Ok(copy) => *entry = copy,
                    Err(error) => {
                        mistakes.push(
                            document
                                .root()
                                .under(&[key])
                                .under(&[index])
                                .mistake(error.to_string()),
                        );
                        has_failed = true;
                    }
                }
            }
        }
        if has_failed { mistakes.check() } else { Ok(()) }
    }

    /// Adds the modules to `registry`, and lets the providers carry on from `earlier` ones. Fails
    /// with every mistake at once, those in layers that are not in use included.
    pub async fn load(
        mut self,
        registry: Registry,
        earlier: Option<&Providers>,
    ) -> Result<Setup, CommandError> {
        self.fetch().await?;
        let mut sources = self.sources();
        let Self { config, mut mistakes, args, document, agent_file } = self;
        let (runtime, registry) =
            (registry.runtime().trusting(&config.trust), registry.trusting(&config.trust));
        let registry = registry
            .with_providers(checks::provider_ids(&config, args))
            .with_handler_defaults(&config.handlers);
        let mut registry = registry.with_uploads(&registry.uploads()).await.map_err(|error| {
            CommandError::usage(format!(
                "a module that was uploaded cannot stay: {error}, or delete it first."
            ))
        })?;
        let mut providers = Providers::new(&config.llm, &mut mistakes);
        earlier.into_iter().for_each(|earlier| providers.carry_over_from(earlier));
        let mut adapters = Vec::new();
        if let Some(root) = document.as_ref().map(Document::root) {
            for (index, path) in config.adapters.iter().enumerate() {
                let place = root.under(&["adapters"]).under(&[index]);
                match Agent::third_party(&runtime, path, &config.adapters[..index]).await {
                    Ok(agent) => adapters.push(agent),
                    Err(error) => mistakes.push(place.mistake(error.to_string())),
                }
            }
            for (index, path) in config.policy_modules.iter().enumerate() {
                let place = root.under(&["policy_modules"]).under(&[index]);
                sources.extend(load_modules(&mut registry, path, &place, &mut mistakes).await);
            }
            let default_model =
                config.llm.default_model.as_ref().filter(|_| !config.llm.providers.is_empty());
            if let Some(Err(error)) = default_model.map(|model| providers.route(model, &Wire::ALL))
            {
                mistakes.push(root.under(&["llm", "default_model"]).mistake(error.to_string()));
            }
            for (index, model) in config.llm.fallback_chain.iter().enumerate() {
                if let Err(error) = providers.route(model, &Wire::ALL) {
                    let place = root.under(&["llm", "fallback_chain"]).under(&[index]);
                    mistakes.push(place.mistake(error.to_string()));
                }
            }
        }

        let server_policies =
            registry.attach_all(Level::Server, &config.policies, &mut mistakes).await;
        let mut team_policies = Vec::new();
        for (name, team) in &config.teams {
            let policies = registry.attach_all(Level::Team, &team.policies, &mut mistakes).await;
            team_policies.push((name.clone(), policies));
        }
        for layer in config.agent_layers().chain(&agent_file).collect::<Vec<_>>() {
            registry.attach_all(Level::Agent, &layer.policies, &mut mistakes).await;
            checks::layer(layer, &config.adapters, &mut mistakes);
        }
        mistakes.check()?;

        let agent = agent_settings(&config, args, agent_file.as_ref())?;
        let agent_policies =
            registry.attach_all(Level::Agent, &agent.policies, &mut mistakes).await;
        checks::merged(&config, &agent, &registry, &mut mistakes).await?;
        mistakes.check()?;
        Ok(Setup {
            config,
            agent,
            agent_file,
            adapters,
            runtime,
            registry,
            providers: providers.into(),
            server_policies,
            team_policies,
            agent_policies,
            sources,
        })
    }
}

impl Setup {
    /// Reads and loads the configuration, with the builtins.
    pub async fn load(args: &ConfigOptions) -> Result<Self, CommandError> {
        UnloadedConfig::read(args)?.load(builtins()?, None).await
    }

    /// The rules for sessions of the one agent in use, which has these tools.
    pub fn rules(&self, tools: ToolMap) -> Rules {
        Rules {
            registry: self.registry.clone(),
            server: self.server_policies.clone(),
            teams: Default::default(),
            labels: self.config.labels.clone(),
            default_agent: AgentRules::new(&self.agent, self.agent_policies.clone(), tools).into(),
            agents: Default::default(),
        }
    }
}
