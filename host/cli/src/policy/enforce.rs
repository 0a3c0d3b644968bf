//! `policy enforce`.

use std::path::{Path, PathBuf};

use checkrein_model::config::Mode;
use checkrein_model::{Document, hint};
use futures_util::TryStreamExt;
use serde_json::{Value, json};

use super::{Attached, POLICIES};
use crate::client::ServerArgs;
use crate::exit::Fault;
use crate::setup::read_document;
use crate::ship::replace_file;
use crate::terminal::{escape_line, print};

#[derive(clap::Args)]
pub struct EnforceArgs {
    /// The policy's name
    name: String,

    /// Change the entry in this configuration file, and not at a server
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

pub async fn enforce(EnforceArgs { name, config, server }: EnforceArgs) -> Result<(), Fault> {
    let said = match config {
        Some(path) => in_file(&path, &name)?,
        None => at_server(&server, &name).await?,
    };
    Ok(print(&escape_line(&said))?)
}

async fn at_server(server: &ServerArgs, name: &str) -> Result<String, Fault> {
    let client = server.client()?;
    let policies: Vec<Attached> = client.list(POLICIES, &[]).try_collect().await?;
    let policy = policies.iter().find(|policy| policy.name == name).ok_or_else(|| {
        let names = policies.iter().map(|policy| policy.name.as_str());
        Fault::usage(format!("the server has no policy `{name}`. {}", hint(name, names)))
    })?;
    if policy.mode == Mode::Enforce && policy.enabled {
        return Ok(format!("`{name}` is already in force."));
    }
    if policy.source == "config" {
        return Err(Fault::usage(format!(
            "`{name}` is in the server's configuration. Give that file with -c."
        )));
    }
    let change = json!({"mode": Mode::Enforce, "enabled": true});
    client.patch::<Attached>(&format!("{POLICIES}/{}", policy.id), &change).await?;
    Ok(format!("`{name}` is in force."))
}

/// Changes one word, so that comments and layout stay. It is the word whose change gives exactly
/// the configuration that is wanted.
fn in_file(path: &Path, name: &str) -> Result<String, Fault> {
    let mut wanted = read_document(path)?.value().clone();
    let file = path.display();
    if enforce_in(&mut wanted, name) == 0 {
        return Err(Fault::usage(format!(
            "{file} has no policy `{name}` with `mode: shadow`. If it is the preset `observe`'s, choose `balanced`, or give it an entry of its own."
        )));
    }
    let bytes = std::fs::read(path)?;
    let (old, new) = (b"shadow", b"enforce");
    let places = (0..bytes.len()).filter(|at| bytes[*at..].starts_with(old));
    let mut edits = places.map(|at| [&bytes[..at], new, &bytes[at + old.len()..]].concat());
    let edited =
        edits.find(|edited| Document::parse(path, edited).is_ok_and(|it| *it.value() == wanted));
    let edited = edited.ok_or_else(|| {
        Fault::usage(format!("`{name}` has no `mode` of its own in {file}, or has several. Set `mode: enforce` by hand."))
    })?;
    replace_file(path, &edited)?;
    Ok(format!(
        "`{name}` is enforced in {file}. A server that runs on that file reloads it by itself."
    ))
}

/// Enforces every shadow entry of this name, at any level, and returns how many there were.
fn enforce_in(block: &mut Value, name: &str) -> usize {
    let mode = block.get_mut("policies").and_then(|it| it.get_mut(name)?.get_mut("mode"));
    let own =
        mode.filter(|mode| **mode == json!(Mode::Shadow)).map(|mode| *mode = json!(Mode::Enforce));
    let inner = block.as_object_mut().into_iter().flatten().filter(|(key, _)| *key != "policies");
    own.iter().count() + inner.map(|(_, value)| enforce_in(value, name)).sum::<usize>()
}
