//! `presets/defaults.yaml`, which names the builtin policies that the host's own features use.

use std::sync::LazyLock;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::Endpoint;

/// The defaults that come with Checkrein.
pub static DEFAULTS: LazyLock<Defaults> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../presets/defaults.yaml"))
        .expect("every test reads it")
});

/// The keys of that file, which explains each.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Defaults {
    pub(crate) default_agent: String,
    /// What each entry of a handler starts from.
    pub handlers: IndexMap<String, HandlerDefaults>,
    pub(crate) agent_keys: IndexMap<String, EntryTemplate>,
    /// The entry that judges each policy that an agent proposes.
    pub proposal_gate: Value,
    pub(crate) team_models: EntryTemplate,
    invalid_policy: EntryTemplate,
    pub(crate) gate_prefix: String,
    pub(crate) exclusive_gates: Vec<Vec<String>>,
    pub(crate) admin_only_entries: Vec<String>,
    /// The origins of each provider of web search.
    pub search_origins: IndexMap<String, Vec<String>>,
    /// For each handler, how something is exempted from its questions.
    pub exemptions: IndexMap<String, Vec<Exemption>>,
}

/// One way to exempt something from a handler's questions.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    /// What it exempts.
    pub of: Exempted,
    /// The parameter that takes the entry.
    pub list: String,
    /// The entry, with `{}` for the thing.
    pub entry: String,
}

/// What a question can be about. The narrowest comes first.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "lowercase")]
pub enum Exempted {
    /// A file or a folder.
    Path,
    /// A program and its first words.
    Command,
    /// A host's name.
    Host,
}

/// An entry of `handlers`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HandlerDefaults {
    /// The services that the handler may call by name, unless an entry's `grants.endpoints` says otherwise.
    pub endpoints: IndexMap<String, Option<Endpoint>>,
}

/// An entry that may take one more parameter.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EntryTemplate {
    entry: Value,
    parameter: Option<String>,
    /// The only value of its key for which there is an entry.
    when: Option<Value>,
    /// What follows `agent.` in the entry's name, if not its key.
    pub name: Option<String>,
}

impl EntryTemplate {
    pub fn applies_to(&self, value: &Value) -> bool {
        self.when.as_ref().is_none_or(|only| only == value)
    }

    pub fn with(&self, value: Value) -> Value {
        let mut entry = self.entry.clone();
        if let Some(name) = &self.parameter {
            entry["factory_params"][name] = value;
        }
        entry
    }
}

impl Defaults {
    /// The place of a value that no file of the user's gives.
    pub(crate) fn place(&self) -> crate::Place {
        let document = crate::Document::parse("defaults.yaml".as_ref(), b"{}");
        document.expect("it is an empty map").root()
    }

    /// An entry that denies every action for this reason.
    pub fn denying_entry(&self, reason: &str) -> Value {
        self.invalid_policy.with(reason.into())
    }
}
