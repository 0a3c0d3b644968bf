//! Reads the configuration and loads all that it names. Every command starts here.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_agent::Agent;
use checkrein_engine::{AgentRules, Policies, Registry, Rules};
use checkrein_gateway::Providers;
use checkrein_model::config::{AgentSettings, Config};
use checkrein_model::{Document, Level, Mistake, Mistakes, Place, ToolMap, Wire};
use checkrein_runtime::Runtime;

use crate::args::ConfigArgs;
use crate::exit::Fault;
use crate::{folders, presets};

/// A configuration with no mistakes in it.
pub struct Setup {
    pub config: Config,
    /// The agent's settings, with every layer applied.
    pub agent: AgentSettings,
    pub runtime: Runtime,
    pub registry: Registry,
    pub providers: Arc<Providers>,
    pub server_policies: Policies,
    pub agent_policies: Policies,
    /// Every file and folder that was read.
    pub sources: Vec<PathBuf>,
}

impl Setup {
    /// Fails with every mistake at once, those in layers that are not in use included.
    pub async fn load(args: &ConfigArgs) -> Result<Self, Fault> {
        let mut mistakes = Mistakes::default();
        let document = args.config.as_deref().map(read_document).transpose()?;
        let mut config = document
            .as_ref()
            .map(|document| Config::read(document, &mut mistakes))
            .unwrap_or_default();
        config.preset = args.preset.or(config.preset);
        if let Some(preset) = config.preset {
            presets::apply(preset, &mut config, &mut mistakes);
        }
        let agent_file = args.agent_config.as_deref().map(read_document).transpose()?;
        let agent_file = agent_file.map(|document| AgentSettings::read(&document, &mut mistakes));

        let runtime = Runtime::new(folders::cache().as_deref())?;
        let mut registry = Registry::new(&runtime);
        let providers = Arc::new(Providers::new(&config.llm, &mut mistakes));
        let scripts = config.llm.providers.iter().filter_map(|provider| provider.script.as_ref());
        let mut sources: Vec<PathBuf> =
            args.config.iter().chain(&args.agent_config).chain(scripts).cloned().collect();
        if let Some(root) = document.as_ref().map(Document::root) {
            for (index, path) in config.policy_modules.iter().enumerate() {
                let place = root.under(&["policy_modules"]).under(&[index]);
                sources.push(place.resolve(path));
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
        for layer in config.agent_layers().chain(&agent_file) {
            registry.attach_all(Level::Agent, &layer.policies, &mut mistakes).await;
            check_agent(layer, &mut mistakes);
        }
        mistakes.check()?;

        let mut agent = config
            .agent_for(args.workspace.as_deref(), args.route.as_deref())
            .map_err(Fault::Usage)?;
        agent_file.iter().for_each(|layer| agent.overlay(layer));
        let agent_policies =
            registry.attach_all(Level::Agent, &agent.policies, &mut mistakes).await;
        mistakes.check()?;
        Ok(Self {
            config,
            agent,
            runtime,
            registry,
            providers,
            server_policies,
            agent_policies,
            sources,
        })
    }

    /// The rules for sessions of the one agent in use, which has these tools.
    pub fn rules(&self, tools: ToolMap) -> Rules {
        Rules {
            registry: self.registry.clone(),
            server: self.server_policies.clone(),
            labels: self.config.labels.clone(),
            default_agent: AgentRules::new(&self.agent, self.agent_policies.clone(), tools),
            agents: Default::default(),
        }
    }
}

/// Checks the parts of a layer that depend on this machine.
fn check_agent(layer: &AgentSettings, mistakes: &mut Mistakes) {
    let Some(place) = &layer.place else { return };
    if let Err(error) = Agent::check_name(layer.agent()) {
        mistakes.push(place.under(&["default"]).mistake(error.to_string()));
    }
    for (index, path) in
        layer.sandbox.read_paths.iter().flatten().enumerate().filter(|(_, path)| !path.exists())
    {
        let message = format!(
            "{} does not exist. Give a file or a folder, relative to this file.",
            path.display()
        );
        mistakes.push(place.under(&["sandbox", "read_paths"]).under(&[index]).mistake(message));
    }
}

fn read_document(path: &Path) -> Result<Arc<Document>, Mistakes> {
    let bytes = read_bounded(path, Document::MAX_BYTES).map_err(|error| Mistake {
        file: path.into(),
        line: None,
        message: format!("the file cannot be read: {error}. Check its path."),
    })?;
    Ok(Document::parse(path, &bytes)?)
}

/// Reads one byte past the limit, so that the caller can tell that it was passed.
fn read_bounded(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Loads one entry of `policy_modules`, and returns the files that it stood for.
async fn load_modules(
    registry: &mut Registry,
    written: &Path,
    place: &Place,
    mistakes: &mut Mistakes,
) -> Vec<PathBuf> {
    let mut note = |path: &Path, cause: String| {
        mistakes.push(
            place.mistake(format!("the module {} cannot be loaded: {cause}.", path.display())),
        );
    };
    let unreadable = |error: io::Error| {
        format!("{error}. Give a `.wasm` file or a folder of them, relative to this file")
    };
    let path = place.resolve(written);
    if is_python(written, &path) {
        note(written, "it is a Python module, and Checkrein runs only WebAssembly components. Build it into one with `componentize-py`, for the world `policy` in Checkrein's `wit` folder, and list the `.wasm` file here".into());
        return Vec::new();
    }
    let files =
        module_files(&path).map_err(|error| note(&path, unreadable(error))).unwrap_or_default();
    for file in &files {
        match read_bounded(file, Runtime::MAX_COMPONENT_BYTES) {
            Ok(bytes) => {
                registry.add(&bytes).await.unwrap_or_else(|error| note(file, error.to_string()))
            }
            Err(error) => note(file, unreadable(error)),
        }
    }
    files
}

/// Whether an entry is a Python file or package, or a dotted name such as Omnigent takes.
fn is_python(written: &Path, resolved: &Path) -> bool {
    let text = written.to_string_lossy();
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    let dotted = text.contains('.')
        && text.split('.').all(is_identifier)
        && !text.to_lowercase().ends_with(".wasm");
    text.ends_with(".py") || resolved.join("__init__.py").exists() || (dotted && !resolved.exists())
}

/// A folder's `.wasm` files in order of name, without hidden ones such as macOS leaves behind.
fn module_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".wasm") && !name.starts_with('.')
    });
    files.sort();
    Ok(files)
}
