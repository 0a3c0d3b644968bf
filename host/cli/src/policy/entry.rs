//! Policy entries as the command line gives them, and as a server lists them.

use std::path::Path;

use checkrein_model::config::Mode;
use checkrein_model::{Document, choices, hint};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::exit::Fault;

pub const POLICIES: &str = "/v1/policies";

/// A server policy, as a server gives it.
#[derive(Deserialize)]
pub struct Attached {
    pub id: String,
    pub name: String,
    pub handler: String,
    pub mode: Mode,
    pub enabled: bool,
    /// `config` or `api`.
    pub source: String,
    /// The rest of its entry, among other things.
    #[serde(flatten)]
    pub rest: Value,
}

/// How to attach one of a module's handlers.
#[derive(clap::Args)]
pub struct EntryArgs {
    /// The handler to attach, if the module has more than one
    #[arg(long, value_name = "NAME")]
    handler: Option<String>,

    /// Its parameters, in YAML or JSON, such as '{limit: 5}'
    #[arg(long, value_name = "MAP", value_parser = map)]
    params: Option<Value>,

    /// What it may reach, such as '{llm: true}'
    #[arg(long, value_name = "MAP", value_parser = map)]
    grants: Option<Value>,
}

impl EntryArgs {
    pub fn is_given(&self) -> bool {
        self.handler.is_some() || self.params.is_some() || self.grants.is_some()
    }

    /// The entry, for a module with these handlers. It has only the keys that were given.
    pub fn entry(&self, handlers: &[&str]) -> Result<Value, Fault> {
        let all = || handlers.iter().copied();
        let handler = match (self.handler.as_deref(), handlers) {
            (None, [only]) => only,
            (Some(name), _) if handlers.contains(&name) => name,
            (Some(name), _) => {
                return Err(Fault::usage(format!(
                    "the module has no handler `{name}`. {}",
                    hint(name, all())
                )));
            }
            (None, _) => {
                return Err(Fault::usage(format!(
                    "the module has several handlers. Give --handler with {}.",
                    choices(all())
                )));
            }
        };
        let mut entry = json!({"handler": handler});
        for (key, value) in [("factory_params", &self.params), ("grants", &self.grants)] {
            value.iter().for_each(|value| entry[key] = value.clone());
        }
        Ok(entry)
    }
}

fn map(text: &str) -> Result<Value, String> {
    let document = Document::parse(Path::new(""), text.as_bytes()).map_err(|it| it.message)?;
    let value = Some(document.value().clone()).filter(Value::is_object);
    value.ok_or("this is not a map. Write it like '{limit: 5}'.".into())
}
