//! Tool calls, raw and normalised.

mod code;
mod map;
mod paths;
mod well_known;

use std::sync::OnceLock;

use checkrein_shell::Reading;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use code::CodeCall;
pub use map::{ToolMap, ToolShape};
pub(crate) use paths::is_patch;

use crate::json::Node;
use crate::strict::{MAX_VALUES, has_too_many_values};
use crate::{Digest, Json, Vault};

/// A tool call as the model made it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The arguments: an object, which is empty if they could not be read.
    pub arguments: Json,
    /// Whether the provider runs it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provider_side: bool,
    /// What makes the call malformed. Such a call is always denied.
    #[serde(rename = "malformed", skip_serializing_if = "Option::is_none")]
    pub flaw: Option<String>,
}

impl ToolCall {
    /// A call with arguments that are already parsed.
    pub fn new(name: &str, arguments: impl Into<Json>) -> Self {
        match arguments.into() {
            _ if name.is_empty() => Self::malformed(name, "it names no tool"),
            // Some agents trim a name, and would run a tool that policies did not recognise.
            _ if name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}') != name => {
                Self::malformed(name, "its tool's name begins or ends with white space")
            }
            // A guest would parse the arguments into a tree, at a great cost in memory. No model writes
            // so many values.
            arguments if has_too_many_values(arguments.as_str()) => {
                Self::malformed(name, format!("its arguments hold more than {MAX_VALUES} values"))
            }
            arguments if arguments.node().is_object() => {
                Self { name: name.into(), arguments, provider_side: false, flaw: None }
            }
            _ => Self::malformed(name, "its arguments are not a JSON object"),
        }
    }

    /// A call with its arguments as JSON text. Blank text means none.
    pub fn parse(name: &str, arguments: &str) -> Self {
        match Json::parse(if arguments.trim().is_empty() { "{}" } else { arguments }) {
            Ok(arguments) => Self::new(name, arguments),
            Err(error) => {
                Self::malformed(name, format!("its arguments are not valid JSON ({error})"))
            }
        }
    }

    /// A call that cannot be judged.
    pub fn malformed(name: &str, flaw: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            arguments: serde_json::json!({}).into(),
            provider_side: false,
            flaw: Some(flaw.into()),
        }
    }

    /// Names this exact call, whatever the order of its keys. It gives no masked value away.
    pub fn digest(&self, vault: &Vault) -> Digest {
        let mut arguments = self.arguments.clone();
        vault.conceal_json(&mut arguments);
        Digest::of_parts(&[&self.name, &arguments.sorted()])
    }

    /// One argument, unless it is absent or null.
    pub fn argument(&self, key: &str) -> Option<Node<'_>> {
        self.arguments.node().field(key).filter(|value| !value.is_null())
    }
}

/// What a tool does, whatever its agent calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ToolKind {
    /// Runs commands or code.
    Shell,
    /// Reads, lists or searches files.
    Read,
    /// Creates, changes or deletes files.
    Write,
    /// Retrieves a URL.
    Fetch,
    /// Searches the web.
    Search,
    /// Starts a sub-agent.
    Spawn,
    /// Anything else.
    Other,
}

/// A tool call in the form that is the same for every agent.
#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    /// The call as it was made.
    pub call: ToolCall,
    /// What it does.
    pub kind: ToolKind,
    /// Whether that is known of the tool, and not guessed from the call's arguments.
    pub is_described: bool,
    /// The shell text that it runs.
    pub scripts: Vec<String>,
    /// The paths that it names, normalised as text.
    pub paths: Vec<String>,
    /// The URLs that it names.
    pub urls: Vec<String>,
    /// The folder that its scripts start in.
    directory: String,
    /// What it may run that is not shell text.
    opaque: Option<String>,
    shell: OnceLock<Reading>,
}

impl Action {
    /// What its scripts run. They are parsed once, when this is first asked for.
    pub fn shell(&self) -> &Reading {
        self.shell.get_or_init(|| {
            let mut all = Reading::default();
            for script in &self.scripts {
                let reading = checkrein_shell::read(script, &self.directory);
                all.commands.extend(reading.commands);
                all.unknowns.extend(reading.unknowns);
            }
            all.unknowns.extend(self.opaque.clone());
            all
        })
    }

    /// Names what the call does. A shell tool's note for the reader and its time limits, which a
    /// model words anew each time, play no part.
    pub fn identity(&self, vault: &Vault) -> Digest {
        let mut call = self.call.clone();
        if self.is_described && self.kind == ToolKind::Shell {
            let incidental: Vec<_> =
                well_known::INCIDENTAL_KEYS.iter().map(|key| (*key, None)).collect();
            call.arguments = call.arguments.with(&incidental);
        }
        call.digest(vault)
    }
}
