//! Policy entries and labels, as every level writes them.

use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::schema::Problem;
use crate::{Mistakes, Place, choices};

const OMNIGENT_BUILTINS: &str = "omnigent.policies.builtins.";

/// One level's policies by name, in the order that they run.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PolicyEntries(pub(super) IndexMap<String, PolicyEntry>);

/// One attached policy.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyEntry {
    #[serde(rename = "type")]
    _type: Option<EntryType>,
    handler: Option<Target>,
    function: Option<Target>,
    factory_params: Option<Map<String, Value>>,
    condition: Option<IndexMap<String, OneOrMany>>,
    /// The only labels that the policy may set. Without the list, it may set any.
    pub set_labels: Option<Vec<String>>,
    /// How long this policy's question waits, in seconds.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub ask_timeout: Option<u64>,
    #[serde(rename = "final")]
    is_final: Option<bool>,
    /// Whether its verdicts are enforced.
    pub mode: Option<Mode>,
    /// What its failure means.
    pub on_error: Option<OnError>,
    /// What it may consume.
    pub limits: Option<Limits>,
    #[serde(skip)]
    place: Option<Place>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EntryType {
    Function,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum Target {
    Name(String),
    Call { path: String, arguments: Option<Map<String, Value>> },
}

/// Whether a policy's verdicts are enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// They are.
    #[default]
    Enforce,
    /// They are only recorded.
    Shadow,
}

/// What a policy's failure means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    /// The action is denied.
    #[default]
    Deny,
    /// The next policy decides.
    Abstain,
}

/// What one guest may consume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Linear memory, in MiB.
    #[schemars(range(min = 1, max = 4096))]
    pub memory_mb: u32,
    /// Running time for one event, in milliseconds.
    #[schemars(range(min = 10, max = 600_000))]
    pub time_ms: u32,
    /// Stored keys and values in one scope, in KiB.
    #[schemars(range(min = 1, max = 1_048_576))]
    pub state_kb: u32,
    /// The reason, effects and log lines for one event, in KiB.
    #[schemars(range(min = 1, max = 1_048_576))]
    pub output_kb: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_mb: 128, time_ms: 1000, state_kb: 1024, output_kb: 1024 }
    }
}

impl Limits {
    /// The running time for one event.
    pub fn time(&self) -> Duration {
        Duration::from_millis(self.time_ms.into())
    }
}

/// What an entry names, whichever way it was written.
#[derive(Debug)]
pub struct Handler<'a> {
    /// The handler's name, without Omnigent's prefix.
    pub name: &'a str,
    /// The keys that lead from the entry to the name.
    pub name_keys: Vec<&'static str>,
    /// The parameters: always an object.
    pub params: Value,
    /// The keys that lead from the entry to the parameters.
    pub params_keys: Vec<&'static str>,
    /// Whether its ALLOW settles its level.
    pub is_final: bool,
}

impl PolicyEntry {
    /// The handler and its parameters.
    pub fn handler(&self) -> Result<Handler<'_>, Problem> {
        let (key, target) = match (&self.handler, &self.function) {
            (Some(target), None) => ("handler", target),
            (None, Some(target)) => ("function", target),
            (Some(_), Some(_)) => {
                return Err(Problem::new(
                    &["function"],
                    "`handler` and `function` mean the same. Keep one.",
                ));
            }
            (None, None) => {
                return Err(Problem::new(&[], "this policy names no handler. Add `handler`."));
            }
        };
        let (path, name_keys, arguments) = match target {
            Target::Name(path) => (path, vec![key], None),
            Target::Call { path, arguments } => (path, vec![key, "path"], arguments.as_ref()),
        };
        let (params, params_keys) = match (arguments, &self.factory_params) {
            (Some(_), Some(_)) => {
                return Err(Problem::new(
                    &["factory_params"],
                    "`factory_params` and `arguments` mean the same. Keep one.",
                ));
            }
            (Some(params), None) => (params.clone(), vec![key, "arguments"]),
            (None, params) => (params.clone().unwrap_or_default(), vec!["factory_params"]),
        };
        Ok(Handler {
            name: path.strip_prefix(OMNIGENT_BUILTINS).unwrap_or(path),
            name_keys,
            params: params.into(),
            params_keys,
            is_final: self.is_final.unwrap_or(!path.starts_with("omnigent.")),
        })
    }

    /// Each label that must hold for the policy to run, with the values that satisfy it.
    pub fn condition(&self) -> Vec<(String, Vec<String>)> {
        let values = |wanted: &OneOrMany| match wanted {
            OneOrMany::One(value) => vec![value.text()],
            OneOrMany::Many(values) => values.iter().map(Scalar::text).collect(),
        };
        self.condition
            .iter()
            .flatten()
            .map(|(label, wanted)| (label.clone(), values(wanted)))
            .collect()
    }
}

impl PolicyEntries {
    /// Each entry with its name, and the place in a file where it was declared.
    pub fn placed(&self) -> impl Iterator<Item = (&str, &PolicyEntry, &Place)> {
        self.0.iter().map(|(name, entry)| {
            let place = entry.place.as_ref().expect("reading a file gives every entry its place");
            (name.as_str(), entry, place)
        })
    }

    pub(super) fn settle(&mut self, place: &Place) {
        for (name, entry) in &mut self.0 {
            entry.place = Some(place.under(&[name]));
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum OneOrMany {
    One(Scalar),
    Many(Vec<Scalar>),
}

/// A label's value. Labels are text, but YAML lets people write `1` and `true` unquoted.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl Scalar {
    fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
        }
    }
}

/// Declared labels by name.
pub type Labels = IndexMap<String, Label>;

/// A declared label: its first value, and perhaps the only values that it may take.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Label(LabelForm);

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum LabelForm {
    Initial(Scalar),
    Full { initial: Option<Scalar>, values: Option<Vec<Scalar>> },
}

impl Label {
    /// The value that a session starts with.
    pub fn initial(&self) -> Option<String> {
        match &self.0 {
            LabelForm::Initial(value) => Some(value.text()),
            LabelForm::Full { initial, .. } => initial.as_ref().map(Scalar::text),
        }
    }

    /// Checks a value, and names the permitted ones if it is not among them.
    pub fn admit(&self, value: &str) -> Result<(), String> {
        let LabelForm::Full { values: Some(values), .. } = &self.0 else { return Ok(()) };
        let values: Vec<String> = values.iter().map(Scalar::text).collect();
        if values.iter().any(|permitted| permitted == value) {
            return Ok(());
        }
        Err(choices(values.iter().map(String::as_str)))
    }
}

pub(super) fn check_labels(labels: &Labels, place: &Place, mistakes: &mut Mistakes) {
    for (name, label) in labels {
        if let Some(Err(permitted)) = label.initial().map(|initial| label.admit(&initial)) {
            let message = format!("`initial` is not among the label's `values`. Use {permitted}.");
            mistakes.push(place.under(&[name.as_str(), "initial"]).mistake(message));
        }
    }
}
