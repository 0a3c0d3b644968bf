//! The `launch` interface.

use std::collections::BTreeMap;

use checkrein_model::{ToolKind, ToolMap, ToolShape};
use checkrein_wire::Wire;
use serde::Serialize;
use wasmtime::Result;

use super::{AdapterGuest, wit};
use crate::GuestError;

/// What an adapter said, unchecked.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program to find on `PATH`.
    pub program: String,
    /// The command that installs it.
    pub install: String,
    /// The wires that both the agent and this host speak, best first.
    pub wires: Vec<Wire>,
    /// The arguments.
    pub args: Vec<String>,
    /// The environment.
    pub env: BTreeMap<String, EnvValue>,
    /// Files by their path under the run's home.
    pub files: BTreeMap<String, String>,
    /// More files, which hold what the program itself prints.
    pub captured_files: BTreeMap<String, Capture>,
    /// Whether it prints on its standard output only once its turn is over.
    pub ends_with_output: bool,
    /// The request headers by which it is known, each with how its value begins.
    pub recognised_by: Vec<(String, String)>,
    /// The standard input.
    pub stdin: String,
    /// The agent's tools.
    pub tools: ToolMap,
    /// How each setting reaches the agent.
    pub manifest: BTreeMap<String, ManifestEntry>,
    /// What the user should be told.
    pub warnings: Vec<String>,
    /// The version of the program that the adapter has been run with.
    pub verified_with: Option<String>,
}

/// The value of an environment variable.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum EnvValue {
    /// This text.
    Text(String),
    /// A secret that the host fills in.
    Secret {
        /// Its name.
        secret: String,
    },
}

/// How one setting reaches the agent.
#[derive(Clone, Debug, Serialize)]
pub struct ManifestEntry {
    /// By what means.
    pub delivery: Delivery,
    /// The details.
    pub note: String,
}

/// The means by which a setting reaches an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// The adapter sets it.
    Injected,
    /// The agent's own behaviour covers it.
    Delegated,
    /// The agent has no such feature.
    NotApplicable,
}

/// How to get a file's contents from the agent's program.
#[derive(Clone, Debug, Serialize)]
pub struct Capture {
    /// Its arguments.
    pub args: Vec<String>,
    /// Texts to find in its output, each with what takes its place.
    pub replacements: Vec<(String, String)>,
}

impl AdapterGuest {
    /// Charges the texts to the output limit.
    fn launch<'a>(
        &mut self,
        texts: impl IntoIterator<Item = &'a String>,
    ) -> Result<&mut Launch, GuestError> {
        texts.into_iter().try_for_each(|text| self.output.spend(text.len()))?;
        Ok(&mut self.job.launch)
    }
}

impl wit::launch::Host for AdapterGuest {
    fn program(&mut self, name: String, install: String) -> Result<()> {
        let launch = self.launch([&name, &install])?;
        (launch.program, launch.install) = (name, install);
        Ok(())
    }

    fn speaks(&mut self, wire: String) -> Result<()> {
        self.launch([&wire])?.wires.extend(Wire::named(&wire));
        Ok(())
    }

    fn arg(&mut self, value: String) -> Result<()> {
        self.launch([&value])?.args.push(value);
        Ok(())
    }

    fn env(&mut self, name: String, value: String) -> Result<()> {
        self.launch([&name, &value])?.env.insert(name, EnvValue::Text(value));
        Ok(())
    }

    fn secret_env(&mut self, name: String, secret: String) -> Result<()> {
        self.launch([&name, &secret])?.env.insert(name, EnvValue::Secret { secret });
        Ok(())
    }

    fn file(&mut self, path: String, contents: String) -> Result<()> {
        self.launch([&path, &contents])?.files.insert(path, contents);
        Ok(())
    }

    fn captured_file(
        &mut self,
        path: String,
        args: Vec<String>,
        replacements: Vec<(String, String)>,
    ) -> Result<()> {
        let texts = replacements.iter().flat_map(|(find, replacement)| [find, replacement]);
        let launch = self.launch([&path].into_iter().chain(&args).chain(texts))?;
        launch.captured_files.insert(path, Capture { args, replacements });
        Ok(())
    }

    fn ends_with_output(&mut self) -> Result<()> {
        self.job.launch.ends_with_output = true;
        Ok(())
    }

    fn recognised_by(&mut self, header: String, start: String) -> Result<()> {
        self.launch([&header, &start])?.recognised_by.push((header, start));
        Ok(())
    }

    fn warn(&mut self, message: String) -> Result<()> {
        self.launch([&message])?.warnings.push(message);
        Ok(())
    }

    fn verified_with(&mut self, version: String) -> Result<()> {
        self.launch([&version])?.verified_with.replace(version);
        Ok(())
    }

    fn stdin(&mut self, text: String) -> Result<()> {
        let launch = self.launch([&text])?;
        launch.stdin = text;
        Ok(())
    }

    fn tool(
        &mut self,
        name: String,
        kind: wit::types::ToolKind,
        scripts: Vec<String>,
        paths: Vec<String>,
        urls: Vec<String>,
    ) -> Result<()> {
        let kind = match kind {
            wit::types::ToolKind::Shell => ToolKind::Shell,
            wit::types::ToolKind::Read => ToolKind::Read,
            wit::types::ToolKind::Write => ToolKind::Write,
            wit::types::ToolKind::Fetch => ToolKind::Fetch,
            wit::types::ToolKind::Search => ToolKind::Search,
            wit::types::ToolKind::Spawn => ToolKind::Spawn,
            wit::types::ToolKind::Other => ToolKind::Other,
        };
        let launch = self.launch([&name].into_iter().chain(&scripts).chain(&paths).chain(&urls))?;
        launch.tools.0.insert(name, ToolShape { kind, scripts, paths, urls, code: None });
        Ok(())
    }

    fn tool_code(&mut self, name: String, argument: String) -> Result<()> {
        let tool = self.launch([&name, &argument])?.tools.0.get_mut(&name);
        let unknown =
            || GuestError::malformed("`tool-code` names a tool that `tool` was not given");
        tool.ok_or_else(unknown)?.code = Some(argument);
        Ok(())
    }

    fn manifest(
        &mut self,
        setting: String,
        delivery: wit::launch::Delivery,
        note: String,
    ) -> Result<()> {
        let delivery = match delivery {
            wit::launch::Delivery::Injected => Delivery::Injected,
            wit::launch::Delivery::Delegated => Delivery::Delegated,
            wit::launch::Delivery::NotApplicable => Delivery::NotApplicable,
        };
        self.launch([&setting, &note])?.manifest.insert(setting, ManifestEntry { delivery, note });
        Ok(())
    }
}
