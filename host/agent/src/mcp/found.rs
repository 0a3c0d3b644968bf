//! Finds the servers of a run: the configuration's, the user's own, and the project's.

use std::path::{Path, PathBuf};

use checkrein_config::{AgentSettings, CommandError, McpServerSettings};
use checkrein_model::escape_line;
use serde_json::Value;

use super::answers::AnswerFile;
use super::{ServerDefinition, foreign};
use crate::adapter::settings_file;
use crate::{Agent, Project};

const PROJECT_FILE: &str = ".mcp.json";
const MAX_SERVERS: usize = 64;

/// Whether a server is served.
#[derive(Clone, Debug, PartialEq)]
pub enum ServerStatus {
    /// It is.
    Ready,
    /// It is the project's, and nobody has been asked about this definition.
    Unanswered,
    /// It is the project's, and a person has said no.
    Declined,
    /// Its entry has `enabled: false`.
    Disabled,
}

/// A server that some file defines.
pub struct FoundServer {
    /// Its name.
    pub name: String,
    /// The file, unless it is the configuration.
    pub file: Option<PathBuf>,
    /// Whether it is served.
    pub standing: ServerStatus,
    /// The server, or why it cannot be had.
    pub definition: Result<ServerDefinition, String>,
    /// For a project's: its definition as written, and where the answer is kept.
    pending: Option<(Value, Option<AnswerFile>)>,
}

impl FoundServer {
    /// All that a person would be approving, line by line, and escaped for a terminal.
    pub fn question(&self) -> Vec<String> {
        let Some((written, _)) = &self.pending else { return Vec::new() };
        let file = self.file.as_deref().unwrap_or(Path::new(PROJECT_FILE));
        let members = written
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| format!("  {key}: {value}"));
        let effect = match written.get("command") {
            Some(_) => {
                "It would run in a sandbox of its own, and get the paths and the values of your variables that it names."
            }
            None => {
                "It would be sent the agent's calls, and the values of your variables that it names."
            }
        };
        let lines = [format!("{} defines the MCP server `{}`:", file.display(), self.name)]
            .into_iter()
            .chain(members)
            .chain([effect.into()]);
        lines.map(|line| escape_line(&line).to_string()).collect()
    }

    /// Keeps a person's answer, for as long as the project defines the server in exactly this way.
    pub fn answer(&mut self, is_approved: bool) -> Result<(), CommandError> {
        let Some((_, file)) = &self.pending else {
            return Err(CommandError::usage(format!(
                "`{}` is not a project's server, so it needs no approval.",
                self.name
            )));
        };
        file.iter().try_for_each(|file| file.write(is_approved))?;
        self.standing = if is_approved { ServerStatus::Ready } else { ServerStatus::Declined };
        Ok(())
    }
}

/// All the servers for one workspace. Of two with one name, the earlier wins.
#[derive(Default)]
pub struct FoundServers {
    /// In the order of the configuration, the user's files and the project's.
    pub servers: Vec<FoundServer>,
    /// The files that could not be read.
    pub unreadable: Vec<String>,
}

impl FoundServers {
    /// Only the configuration's.
    pub fn configured(settings: &AgentSettings) -> Self {
        let defined = settings.mcp_servers.iter().filter(|(_, it)| it.is_defined());
        let server = |(name, settings): (&String, &McpServerSettings)| {
            let definition = ServerDefinition::new(name, settings.clone());
            let standing = if settings.enabled == Some(false) {
                ServerStatus::Disabled
            } else {
                ServerStatus::Ready
            };
            FoundServer {
                name: name.clone(),
                file: None,
                standing,
                definition: definition.check().map(|()| definition),
                pending: None,
            }
        };
        Self { servers: defined.map(server).collect(), unreadable: Vec::new() }
    }

    /// Also those that the user has set up in each of `agents`, and the project's. `data_folder` keeps the answers.
    pub fn find(
        settings: &AgentSettings,
        agents: &[Agent],
        workspace: &Path,
        data_folder: Option<&Path>,
    ) -> Self {
        let mut found = Self::configured(settings);
        let personal =
            agents.iter().flat_map(|agent| &agent.cli).flat_map(|cli| &cli.host_keys.personal);
        let own = personal.flat_map(|it| it.mcp_files(workspace));
        let project = (workspace.join(PROJECT_FILE), vec!["/mcpServers".to_owned()]);
        for (file, pointers) in own.chain([project]).filter(|(file, _)| file.is_file()) {
            let contents = match settings_file::read(&file) {
                Ok(contents) => contents,
                Err(cause) => {
                    found.unreadable.push(cause);
                    continue;
                }
            };
            // An agent could have written a file that lies in the workspace, whoever it belongs to.
            let is_projects = file.starts_with(workspace)
                || file.canonicalize().is_ok_and(|it| it.starts_with(workspace));
            if file.ends_with(PROJECT_FILE) && !contents["mcpServers"].is_object() {
                found.unreadable.push(format!("{} has no map named `mcpServers`", file.display()));
            }
            let listed = pointers
                .iter()
                .filter_map(|pointer| contents.pointer(pointer)?.as_object())
                .flatten();
            for (name, written) in listed.filter(|(_, written)| foreign::is_enabled(written)) {
                let name = served_name(name);
                if found.servers.iter().any(|known| known.name == name) {
                    continue;
                }
                if found.servers.len() >= MAX_SERVERS {
                    found.unreadable.push(format!(
                        "{} has servers past the {MAX_SERVERS} that are served",
                        file.display()
                    ));
                    break;
                }
                let entry = settings.mcp_servers.get(&name);
                let answer = data_folder.map(|root| {
                    AnswerFile::new(Project::folder_in(root, workspace), &name, written)
                });
                let standing = match answer.as_ref().and_then(AnswerFile::read) {
                    _ if entry.is_some_and(|it| it.enabled == Some(false)) => {
                        ServerStatus::Disabled
                    }
                    None if is_projects => ServerStatus::Unanswered,
                    Some(false) if is_projects => ServerStatus::Declined,
                    _ => ServerStatus::Ready,
                };
                // A project could otherwise get an entry's secrets by taking its name.
                let definition = define(&name, written, workspace, entry.filter(|_| !is_projects));
                let pending = is_projects.then(|| (written.clone(), answer));
                found.servers.push(FoundServer {
                    name,
                    file: Some(file.clone()),
                    standing,
                    definition,
                    pending,
                });
            }
        }
        found
    }

    /// Those that are served.
    pub fn ready(&self) -> Vec<ServerDefinition> {
        self.servers
            .iter()
            .filter(|it| it.standing == ServerStatus::Ready)
            .filter_map(|it| it.definition.clone().ok())
            .collect()
    }

    /// What a user should know of those that are not.
    pub fn warnings(&self) -> Vec<String> {
        let of_server = |FoundServer { name, standing, definition, .. }: &FoundServer| match (
            standing, definition,
        ) {
            (ServerStatus::Ready | ServerStatus::Unanswered, Err(cause)) => {
                Some(format!("the MCP server `{name}` is left out: {cause}."))
            }
            (ServerStatus::Unanswered, _) => Some(format!(
                "the project's MCP server `{name}` is left out until you run `checkrein mcp approve {name}`."
            )),
            _ => None,
        };
        self.unreadable
            .iter()
            .map(|cause| format!("{cause}."))
            .chain(self.servers.iter().filter_map(of_server))
            .collect()
    }
}

/// Other programs allow any name, and put `_` in the place of what a tool's name cannot hold.
fn served_name(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|word| !word.is_empty());
    checkrein_model::prefix(&Vec::from_iter(words).join("_"), 65).into()
}

/// `entry` is the configuration's, which has neither a command nor an address.
fn define(
    name: &str,
    written: &Value,
    workspace: &Path,
    entry: Option<&McpServerSettings>,
) -> Result<ServerDefinition, String> {
    McpServerSettings::name_fault(name).map_or(Ok(()), Err)?;
    let mut definition = foreign::read(name, written, workspace, &|name| std::env::var(name).ok())?;
    if let Some(mut entry) = entry.cloned() {
        let own = definition.settings;
        entry.env = own.env.into_iter().chain(entry.env).collect();
        entry.headers = own.headers.into_iter().chain(entry.headers).collect();
        entry.secret_headers = own.secret_headers.into_iter().chain(entry.secret_headers).collect();
        (entry.workspace, entry.oauth) =
            (entry.workspace.or(own.workspace), entry.oauth.or(own.oauth));
        definition.settings =
            McpServerSettings { command: own.command, args: own.args, url: own.url, ..entry };
    }
    let ServerDefinition { settings, given, expanded, .. } = &definition;
    let has_secrets = !(given.is_empty() && expanded.is_empty() && settings.secret_env.is_empty());
    let words = settings
        .command
        .clone()
        .into_iter()
        .chain(settings.args.iter().map(|it| it.to_string().into()));
    let is_inside = |word: PathBuf| {
        workspace
            .join(word)
            .canonicalize()
            .is_ok_and(|it| it.starts_with(workspace) && it.is_file())
    };
    if has_secrets && settings.workspace.is_none() && words.into_iter().any(is_inside) {
        return Err("it has secrets and uses a file that the agent can change. If you accept that, give it `workspace` under `agent.mcp_servers`".into());
    }
    definition.check().map(|()| definition)
}
