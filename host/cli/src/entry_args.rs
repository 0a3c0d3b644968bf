//! The options that attach one of a module's handlers.

use std::path::Path;

use checkrein_authoring::EntryOptions;
use checkrein_config::Document;
use serde_json::Value;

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

impl From<EntryArgs> for EntryOptions {
    fn from(EntryArgs { handler, params, grants }: EntryArgs) -> Self {
        Self { handler, params, grants }
    }
}

fn map(text: &str) -> Result<Value, String> {
    let document = Document::parse(Path::new(""), text.as_bytes()).map_err(|it| it.message)?;
    let value = Some(document.value().clone()).filter(Value::is_object);
    value.ok_or("this is not a map. Write it like '{limit: 5}'.".into())
}
