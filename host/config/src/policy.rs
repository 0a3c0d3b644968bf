//! Policy entries, as every level writes them.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::{Problem, Schema};
use crate::written_entry::WrittenEntry;
use crate::{AnswerRule, Approvers, Grants, Place};

/// One level's policies by name, in the order that they run.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PolicyEntries(pub(super) IndexMap<String, PolicyEntry>);

/// One attached policy, in one form however it was written.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "WrittenEntry")]
pub struct PolicyEntry {
    /// What it names, or why it names nothing.
    pub handler: Result<Handler, Problem>,
    /// Each label that must hold for the policy to run, with the values that satisfy it.
    pub condition: Vec<(String, Vec<String>)>,
    /// The only labels that the policy may set. Without the list, it may set any.
    pub set_labels: Option<Vec<String>>,
    /// Whether it may change text, arguments, or another policy's choice of model. It may by default.
    pub rewrite: Option<bool>,
    /// How long this policy's question waits, in seconds.
    pub ask_timeout: Option<u64>,
    pub(crate) is_final: Option<bool>,
    /// Whether its verdicts are enforced.
    pub mode: Option<Mode>,
    /// Whether a person may approve its question for the rest of a session. They may by default.
    pub allow_for_session: Option<bool>,
    /// Whether a person may approve its question for good, in one workspace. They may, unless they may not for a session.
    pub allow_always: Option<bool>,
    /// Who may accept its questions, besides the server's admins. Without it, the session's user may.
    pub approvers: Option<Approvers>,
    /// Whether the session's user may accept its questions. They may by default, unless it has `approvers`.
    pub allow_self_approval: Option<bool>,
    /// Whether it is skipped while the model is one that a subscription covers.
    pub paid_only: Option<bool>,

    /// What its failure means.
    pub on_error: Option<OnError>,
    /// What it may reach.
    pub grants: Option<Grants>,
    /// What it may consume.
    pub limits: Option<Limits>,
    pub(crate) place: Option<Place>,
}

impl JsonSchema for PolicyEntry {
    fn schema_name() -> Cow<'static, str> {
        "PolicyEntry".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        WrittenEntry::json_schema(generator)
    }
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
    /// Linear memory and tables, in MiB.
    #[schemars(range(min = 1, max = 4096))]
    pub memory_mb: u32,
    /// Running time for one event, in milliseconds, counted in steps of 10. A guest that sleeps is cut off 10 s
    /// later.
    #[schemars(range(min = 10, max = 600_000))]
    pub time_ms: u32,
    /// Stored keys and values in one scope, in KiB. A key has at most 256 bytes.
    #[schemars(range(min = 1, max = 1_048_576))]
    pub state_kb: u32,
    /// The reason, effects, outside requests and log lines for one event, in KiB.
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
#[derive(Clone, Debug)]
pub struct Handler {
    /// The handler's name.
    pub name: String,
    /// The name as it was written.
    pub(crate) written_name: String,
    /// The keys that lead from the entry to the name.
    pub name_keys: Vec<&'static str>,
    /// The parameters: always an object.
    pub params: Value,
    /// The keys that lead from the entry to the parameters.
    pub params_keys: Vec<&'static str>,
    /// Whether its ALLOW skips the later policies of its level.
    pub is_final: bool,
    /// Whether it gets the grant `llm` without the entry giving it, if its component says that it needs it.
    pub implies_llm: bool,
}

impl PolicyEntry {
    /// Reads an entry that no file holds.
    pub fn read(entry: &Value) -> Result<Self, Vec<Problem>> {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::of::<PolicyEntry>);
        SCHEMA.read(entry)
    }

    /// Who may accept its questions.
    pub fn answer_rule(&self) -> AnswerRule {
        let allows_own = self.allow_self_approval.unwrap_or(self.approvers.is_none());
        AnswerRule { approvers: self.approvers.clone(), forbids_own: !allows_own }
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

    pub(super) fn set_places(&mut self, place: &Place) {
        for (name, entry) in &mut self.0 {
            entry.place = Some(place.under(&[name]));
        }
    }
}
