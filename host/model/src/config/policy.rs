//! Policy entries, as every level writes them.

use std::sync::LazyLock;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::label::Scalar;
use super::{Endpoint, Grants, LlmGrant};
use crate::Place;
use crate::schema::{Problem, Schema};

/// The paths under which Omnigent keeps its handlers, and what each stands for here.
const OMNIGENT_PATHS: [(&str, &str); 3] = [
    ("omnigent.policies.builtins.", ""),
    ("omnigent.policies.function.", "function."),
    ("omnigent.inner.nessie.policies.", "orchestration."),
];

/// What an entry of `type: prompt` is short for.
const PROMPT_HANDLER: &str = "omnigent.policies.builtins.prompt.prompt_policy";

/// One level's policies by name, in the order that they run.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PolicyEntries(pub(super) IndexMap<String, PolicyEntry>);

/// One attached policy.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyEntry {
    #[serde(rename = "type")]
    kind: Option<EntryType>,
    /// The instructions of an entry of `type: prompt`.
    prompt: Option<String>,
    /// Omnigent accepts and ignores a list of phases: each policy chooses its own.
    #[serde(rename = "on")]
    _on: Option<Value>,
    callable: Option<Target>,
    handler: Option<Target>,
    function: Option<Target>,
    factory_params: Option<Map<String, Value>>,
    condition: Option<IndexMap<String, OneOrMany>>,
    /// The only labels that the policy may set. Without the list, it may set any.
    pub set_labels: Option<Vec<String>>,
    /// Whether it may change text, arguments, or another policy's choice of model. It may by default.
    pub rewrite: Option<bool>,
    /// How long this policy's question waits, in seconds.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub ask_timeout: Option<u64>,
    #[serde(rename = "final")]
    pub(super) is_final: Option<bool>,
    /// Whether its verdicts are enforced.
    pub mode: Option<Mode>,
    /// Whether a person may approve its question for the rest of a session. They may by default.
    pub allow_for_session: Option<bool>,
    /// What its failure means.
    pub on_error: Option<OnError>,
    /// What it may reach.
    pub grants: Option<Grants>,
    /// What it may consume.
    pub limits: Option<Limits>,
    #[serde(skip)]
    place: Option<Place>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum EntryType {
    Function,
    Prompt,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum Target {
    Name(String),
    Call { path: String, arguments: Option<Map<String, Value>> },
}

/// Whether a policy's verdicts are enforced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// They are.
    #[default]
    Enforce,
    /// They are only recorded.
    Shadow,
}

/// What a policy's failure means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    /// The action is denied.
    #[default]
    Deny,
    /// The next policy decides.
    Abstain,
}

/// What one guest may consume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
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
pub struct Handler {
    /// The handler's name, without Omnigent's prefix.
    pub name: String,
    /// The name as it was written.
    pub path: String,
    /// The keys that lead from the entry to the name.
    pub name_keys: Vec<&'static str>,
    /// The parameters: always an object.
    pub params: Value,
    /// The keys that lead from the entry to the parameters.
    pub params_keys: Vec<&'static str>,
    /// Whether its ALLOW settles its level.
    pub is_final: bool,
    /// What the entry grants. Under an Omnigent path that includes `llm`, as it does there.
    pub grants: Grants,
}

impl PolicyEntry {
    /// Reads an entry that no file holds.
    pub fn read(entry: &Value) -> Result<Self, Vec<Problem>> {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<PolicyEntry>);
        SCHEMA.read(entry)
    }

    /// The handler and its parameters.
    pub fn handler(&self) -> Result<Handler, Problem> {
        let shorthand = self.prompt_shorthand()?;
        let named = [
            ("handler", &self.handler),
            ("function", &self.function),
            ("callable", &self.callable),
            ("prompt", &shorthand),
        ];
        let mut named = named.into_iter().filter_map(|(key, target)| Some((key, target.as_ref()?)));
        let (key, target) = named
            .next()
            .ok_or_else(|| Problem::new(&[], "this policy names no handler. Add `handler`."))?;
        if let Some((other, _)) = named.next() {
            return Err(Problem::new(
                &[other],
                format!("`{key}` and `{other}` both name a handler. Keep one."),
            ));
        }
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
        let alias = OMNIGENT_PATHS
            .iter()
            .find_map(|(theirs, ours)| Some(format!("{ours}{}", path.strip_prefix(theirs)?)));
        let implied = Grants { llm: LlmGrant::Granted(alias.is_some()), ..Grants::default() };
        let name = alias.unwrap_or_else(|| path.clone());
        let mut grants = self.grants.clone().unwrap_or(implied);
        grants.endpoints = Endpoint::usual(&name).into_iter().chain(grants.endpoints).collect();
        Ok(Handler {
            name,
            path: path.clone(),
            name_keys,
            params: with_whole_numbers(params.into()),
            params_keys,
            is_final: self.is_final.unwrap_or(!path.starts_with("omnigent.")),
            grants,
        })
    }

    fn prompt_shorthand(&self) -> Result<Option<Target>, Problem> {
        match (&self.kind, &self.prompt) {
            (Some(EntryType::Prompt), Some(prompt)) => {
                let arguments = Map::from_iter([("prompt".to_owned(), prompt.as_str().into())]);
                Ok(Some(Target::Call { path: PROMPT_HANDLER.into(), arguments: Some(arguments) }))
            }
            (Some(EntryType::Prompt), None) => {
                Err(Problem::new(&["type"], "`type: prompt` needs `prompt`. Add it."))
            }
            (_, Some(_)) => {
                Err(Problem::new(&["prompt"], "`prompt` needs `type: prompt`. Add it."))
            }
            (_, None) => Ok(None),
        }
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

/// JSON Schema takes `10.0` for an integer, so a guest's own parser must be able to as well.
fn with_whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_whole_numbers).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, value)| (key, with_whole_numbers(value))).collect()
        }
        other => match other
            .as_f64()
            .filter(|number| other.is_f64() && number.fract() == 0.0 && number.abs() < 1e15)
        {
            Some(whole) => (whole as i64).into(),
            None => other,
        },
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

    /// Adds later entries at the end. One whose name is already here takes that entry's place.
    pub fn overlay(&mut self, later: &Self) {
        self.0.extend(later.0.clone());
    }

    /// Puts the entry that a setting stands for last, or with none removes it.
    pub(super) fn imply(&mut self, name: &str, entry: Option<(Value, Place)>) {
        self.0.shift_remove(name);
        if let Some((entry, place)) = entry {
            let entry =
                PolicyEntry::deserialize(entry).expect("a setting stands for a sound entry");
            self.0.insert(name.into(), PolicyEntry { place: Some(place), ..entry });
        }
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
