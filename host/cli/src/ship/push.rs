//! `policy push` and `policy pull`.

use std::path::{Path, PathBuf};

use checkrein_model::config::Mode;
use checkrein_runtime::World;
use futures_util::TryStreamExt;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Component, replace_file};
use crate::client::{Client, ServerArgs};
use crate::exit::Fault;
use crate::oci::{self, SCHEME};
use crate::policy::{Attached, EntryArgs, POLICIES};
use crate::terminal::{escape_line, note, print};

#[derive(clap::Args)]
pub struct PushArgs {
    /// The component [default: the project's], and then a server's URL or oci://REGISTRY/NAME:TAG [default: --server]
    #[arg(value_name = "FILE | TARGET", num_args = 0..=2)]
    words: Vec<String>,

    /// Sign what is pushed with this private key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Also attach its handler as a server policy
    #[arg(long)]
    attach: bool,

    /// Attach it in shadow mode, where its verdicts are only recorded
    #[arg(long)]
    shadow: bool,

    #[command(flatten)]
    entry: EntryArgs,

    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Args)]
pub struct PullArgs {
    /// oci://REGISTRY/NAME:TAG, or oci://REGISTRY/NAME@sha256:...
    reference: String,

    /// Where to write the component [default: NAME.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// A module as a server gives it.
#[derive(Deserialize)]
struct Uploaded {
    digest: String,
    handlers: Vec<Handler>,
}

#[derive(Deserialize)]
struct Handler {
    handler: String,
}

pub async fn push(args: PushArgs) -> Result<(), Fault> {
    let PushArgs { mut words, key, attach, shadow, entry, mut server } = args;
    let target = words.pop_if(|word| word.contains("://"));
    if words.len() > 1 {
        return Err(Fault::usage("the target must begin with oci://, https:// or http://."));
    }
    let is_attached = attach || shadow || entry.is_given();
    let reference = target.as_deref().and_then(|target| target.strip_prefix(SCHEME));
    if reference.is_some() && is_attached {
        return Err(Fault::usage(
            "a registry only stores a component. Attach it at a server, or in a configuration.",
        ));
    }
    let component =
        Component::open(words.first().map(Path::new)).await?.signed_with(key.as_deref())?;
    if let Some(reference) = reference {
        return to_registry(&component, reference).await;
    }

    server.server = target.or(server.server);
    let client = server.client()?;
    // No time limit: a server takes minutes to compile a large component on a busy machine.
    let request =
        client.request(Method::POST, "/v1/modules", &[]).header(CONTENT_TYPE, "application/wasm");
    let Uploaded { digest, handlers } = client.json(request.body(component.bytes)).await?;
    let handlers: Vec<&str> = handlers.iter().map(|it| it.handler.as_str()).collect();
    print(&escape_line(&format!(
        "Loaded {} at {}, as {digest}",
        handlers.join(", "),
        client.address()
    )))?;

    let policies: Vec<Attached> = client.list(POLICIES, &[]).try_collect().await?;
    if is_attached {
        let mode = if shadow { Some(Mode::Shadow) } else { None };
        return attach_at(&client, entry.entry(&handlers)?, mode, &policies).await;
    }
    let users = policies.iter().filter(|policy| handlers.contains(&policy.handler.as_str()));
    match users.map(|policy| format!("`{}`", policy.name)).collect::<Vec<_>>().join(", ").as_str() {
        "" => note(
            "No server policy uses it yet. Push with --attach, or with --shadow to watch it first.",
        ),
        names => print(&escape_line(&format!("It now runs in {names}.")))?,
    }
    Ok(())
}

/// A policy that is already there under the handler's name is changed only in what was given.
async fn attach_at(
    client: &Client,
    mut entry: Value,
    mode: Option<Mode>,
    policies: &[Attached],
) -> Result<(), Fault> {
    mode.iter().for_each(|mode| entry["mode"] = json!(mode));
    let policy: Attached = match policies.iter().find(|policy| entry["handler"] == policy.name) {
        Some(known) => client.patch(&format!("{POLICIES}/{}", known.id), &entry).await?,
        None => client.post(POLICIES, &entry).await?,
    };
    let Attached { name, .. } = &policy;
    Ok(print(&escape_line(&match policy.mode {
        _ if !policy.enabled => format!("`{name}` is attached, and switched off."),
        Mode::Enforce => format!("`{name}` is in force."),
        Mode::Shadow => format!(
            "`{name}` is in shadow mode. `checkrein policy shadow` shows what it would block."
        ),
    }))?)
}

/// Prints the entry that pins the component, alone on stdout.
pub async fn to_registry(component: &Component, reference: &str) -> Result<(), Fault> {
    let pinned =
        oci::push(reference, &component.bytes, &component.outline).await.map_err(Fault::usage)?;
    let key = match component.world {
        World::Policy => "policy_modules",
        World::Adapter => "adapters",
    };
    note(&format!("Pushed. To load it, list this under `{key}`:"));
    Ok(print(&pinned)?)
}

pub async fn pull(args: PullArgs) -> Result<(), Fault> {
    let reference = args.reference.strip_prefix(SCHEME).ok_or(oci::OciError::BadReference);
    let pulled = oci::pull(reference.map_err(Fault::usage)?).await.map_err(Fault::usage)?;
    let Component { source, bytes, .. } = Component::of(pulled.pinned, pulled.component)?;
    let output = args.output.unwrap_or(pulled.file_name.into());
    replace_file(&output, &bytes)?;
    note(&escape_line(&format!("Wrote {}, from:", output.display())));
    Ok(print(&source)?)
}
