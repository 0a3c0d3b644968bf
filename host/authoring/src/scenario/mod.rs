//! Scenario files: events, and what must come of them.

mod canned;
mod play;
mod step;

use std::fs;
use std::path::{Path, PathBuf};

use checkrein_config::{CommandError, Mistakes, Place, read_document};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use self::canned::HttpReply;
pub use self::play::{ScenarioFailure, ScenarioResult, ScenarioRunner};
pub use self::step::Difference;
use self::step::Step;

/// A configuration, given whole, as a preset or as one handler, and what must come of it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// What it shows.
    pub name: String,
    config: Option<serde_json::Map<String, Value>>,
    preset: Option<String>,
    handler: Option<String>,
    params: Option<Value>,
    grants: Option<Value>,
    limits: Option<Value>,
    /// The model's answers, in order.
    llm: Option<Vec<Value>>,
    #[serde(default)]
    http: Vec<HttpReply>,
    /// Words of the error with which the configuration is refused.
    refused: Option<String>,
    #[serde(default)]
    steps: Vec<Step>,
}

/// Reads scenario files and folders of them. With a `filter`, only those whose name holds it are kept.
pub fn read_scenarios(
    paths: &[PathBuf],
    filter: Option<&str>,
) -> Result<Vec<(Scenario, Place)>, CommandError> {
    let (mut scenarios, mut mistakes) = (Vec::new(), Mistakes::default());
    for file in paths.iter().flat_map(|path| files(path)) {
        scenarios.extend(read(&file, &mut mistakes)?);
    }
    mistakes.check()?;
    if let Some(text) = filter {
        scenarios.retain(|(scenario, _)| scenario.name.contains(text));
        if scenarios.is_empty() {
            return Err(CommandError::usage(format!(
                "no scenario's name holds {text:?}. Change --filter."
            )));
        }
    }
    Ok(scenarios)
}

/// A file, or the YAML files under a folder in order of name, without hidden ones.
fn files(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(path) else { return vec![path.into()] };
    let is_wanted = |entry: &fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
        !name.starts_with('.') && (is_yaml || entry.file_type().is_ok_and(|kind| kind.is_dir()))
    };
    let mut paths: Vec<_> = entries.flatten().filter(is_wanted).map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| files(path)).collect()
}

fn read(file: &Path, mistakes: &mut Mistakes) -> Result<Vec<(Scenario, Place)>, Mistakes> {
    let (document, mut own) = (read_document(file)?, Mistakes::default());
    if document.value().as_array().is_none_or(Vec::is_empty) {
        return Err(document
            .root()
            .mistake("this is not a list of scenarios. Begin each with `- name:`.")
            .into());
    }
    let scenarios: Vec<Scenario> = document.read(&mut own);
    own.check()?;
    let placed =
        scenarios.into_iter().enumerate().map(|(index, it)| (it, document.root().under(&[index])));
    Ok(placed.inspect(|(scenario, place)| scenario.check(place, mistakes)).collect())
}

impl Scenario {
    /// Notes what would make it assert nothing, or something else than it seems to.
    fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        if self.refused.is_some() != self.steps.is_empty() {
            mistakes.push(
                place.mistake("a scenario has either `steps` or `refused`. Give one of them."),
            );
        }
        let has_entry = self.params.is_some() || self.grants.is_some() || self.limits.is_some();
        if has_entry && self.handler.is_none() && !self.is_one_handler() {
            mistakes.push(
                place.mistake("`params`, `grants` and `limits` belong to a `handler`. Name it."),
            );
        }
        for (index, step) in self.steps.iter().enumerate() {
            mistakes.extend(
                step.flaw().map(|flaw| place.under(&["steps"]).under(&[index]).mistake(flaw)),
            );
        }
    }

    fn is_one_handler(&self) -> bool {
        self.handler.is_some() || self.config.is_none() && self.preset.is_none()
    }
}
