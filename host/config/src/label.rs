//! Declared labels, and the checks on what refers to them.

use checkrein_model::choices;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place, PolicyEntries};

/// A label's value. Labels are text, but YAML lets people write `1` and `true` unquoted.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Scalar {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
}

impl Scalar {
    pub(super) fn text(&self) -> String {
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

/// Notes impossible conditions. One that waits for a value that its label cannot take would switch its
/// policy off.
pub(super) fn check_conditions(entries: &PolicyEntries, labels: &Labels, mistakes: &mut Mistakes) {
    for (_, entry, place) in entries.placed() {
        for (name, values) in &entry.condition {
            let admitted = labels
                .get(name)
                .map(|label| values.iter().try_for_each(|value| label.admit(value)));
            if let Some(Err(permitted)) = admitted {
                let message =
                    format!("the label `{name}` can never have this value. Use {permitted}.");
                mistakes.push(place.under(&["condition", name]).mistake(message));
            }
        }
    }
}
