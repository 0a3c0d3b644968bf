//! `policy push`.

use std::path::{Path, PathBuf};

use checkrein_api::{Client, Module, POLICIES, Policy, Preview};
use checkrein_authoring::{Component, EntryOptions};
use checkrein_config::{CommandError, Mode};
use checkrein_oci::SCHEME;
use checkrein_runtime::World;
use futures_util::TryStreamExt;
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;
use serde_json::json;

use crate::entry_args::EntryArgs;
use crate::terminal::{escape_line, note, print};
use checkrein_admin::ServerArgs;

const PREVIEW: &str = "/v1/module-preview";

#[derive(clap::Args)]
pub struct PushArgs {
    /// The component [default: the project's], and then a server's URL or oci://REGISTRY/NAME:TAG [default: --server]
    #[arg(value_name = "FILE | TARGET", num_args = 0..=2)]
    words: Vec<String>,

    /// Sign what is pushed with this private key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    /// Also attach its handler as a server policy, and enforce it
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

pub async fn push(args: PushArgs) -> Result<(), CommandError> {
    let PushArgs { mut words, key, attach, shadow, entry, mut server } = args;
    let entry = EntryOptions::from(entry);
    let target = words.pop_if(|word| word.contains("://"));
    if words.len() > 1 {
        return Err(CommandError::usage("the target must begin with oci://, https:// or http://."));
    }
    let is_attached = attach || shadow || entry.is_given();
    let reference = target.as_deref().and_then(|target| target.strip_prefix(SCHEME));
    if reference.is_some() && is_attached {
        return Err(CommandError::usage(
            "a registry only stores a component. Attach it at a server, or in a configuration.",
        ));
    }
    let component =
        super::component::open(words.first().map(Path::new)).await?.signed_with(key.as_deref())?;
    if let Some(reference) = reference {
        return to_registry(&component, reference).await;
    }

    server.server = target.or(server.server);
    let client = server.client()?;
    let mode = if shadow { Some(Mode::Shadow) } else { attach.then_some(Mode::Enforce) };
    to_server(&client, &component, is_attached.then_some(&entry), mode).await
}

/// Everything is checked before the upload, since an uploaded module is in force at once wherever its
/// handlers are used.
async fn to_server(
    client: &Client,
    component: &Component,
    entry: Option<&EntryOptions>,
    mode: Option<Mode>,
) -> Result<(), CommandError> {
    // No time limit: a server takes minutes to compile a large component on a busy machine.
    let send = |path, query: &[(&str, &str)]| {
        let request =
            client.request(Method::POST, path, query).header(CONTENT_TYPE, "application/wasm");
        request.body(component.bytes.clone())
    };
    let Preview { digest, handlers, .. } = client.json(send(PREVIEW, &[])).await?;
    let handlers: Vec<&str> = handlers.iter().map(|it| it.handler.as_str()).collect();
    let mut policies: Vec<Policy> = client.list(POLICIES, &[]).try_collect().await?;
    policies.retain(|policy| handlers.contains(&policy.entry.handler.as_str()));
    if let Some(Policy { name, .. }) = policies
        .iter()
        .find(|it| it.enabled && it.entry.mode == Mode::Enforce && mode == Some(Mode::Shadow))
    {
        return Err(CommandError::usage(format!(
            "`{name}` enforces this module's handler, and would run the new code at once. Try it with `checkrein replay --module`, or give the handler another name."
        )));
    }
    let mut entry = entry.map(|entry| entry.entry(&handlers)).transpose()?;
    entry.iter_mut().zip(mode).for_each(|(entry, mode)| entry["mode"] = json!(mode));
    let known = policies
        .iter()
        .find(|policy| entry.as_ref().is_some_and(|it| it["handler"] == policy.name));
    if let Some(entry) = &entry {
        let mut whole = known.map_or(json!({}), |known| json!({"name": format!("{} (new)", known.name), "factory_params": known.entry.factory_params, "grants": json!(known.entry)["grants"]}));
        entry.as_object().into_iter().flatten().for_each(|(key, value)| whole[key] = value.clone());
        client.send(send(PREVIEW, &[("entry", &whole.to_string())])).await?;
    }

    client.json::<Module>(send("/v1/modules", &[])).await?;
    print(&escape_line(&format!(
        "Loaded {} at {}, as {digest}",
        handlers.join(", "),
        client.address()
    )))?;
    let own: Option<Policy> = match (&entry, known) {
        (Some(entry), Some(known)) => {
            Some(client.patch(&format!("{POLICIES}/{}", known.id), entry).await?)
        }
        (Some(entry), None) => Some(client.post(POLICIES, entry).await?),
        (None, _) => None,
    };
    policies.retain(|policy| own.as_ref().is_none_or(|own| own.id != policy.id));
    policies.extend(own);
    if policies.is_empty() {
        note(
            "No server policy uses it yet. Push with --attach, or with --shadow to watch it first.",
        );
    }
    Ok(policies.iter().try_for_each(|policy| print(&escape_line(&status_line(policy))))?)
}

fn status_line(Policy { name, entry, enabled, .. }: &Policy) -> String {
    match entry.mode {
        _ if !enabled => format!("`{name}` uses it, and is switched off."),
        Mode::Enforce => format!("`{name}` is in force on the server."),
        Mode::Shadow => format!(
            "`{name}` is in shadow mode on it. `checkrein policy shadow` shows what it would block."
        ),
    }
}

/// Prints the entry that pins the component, alone on stdout.
pub async fn to_registry(component: &Component, reference: &str) -> Result<(), CommandError> {
    let pinned = checkrein_oci::push(reference, &component.bytes, &component.outline)
        .await
        .map_err(CommandError::usage)?;
    let key = match component.world {
        World::Policy => "policy_modules",
        World::Adapter => "adapters",
    };
    note(&format!("Pushed. To load it, list this under `{key}`:"));
    Ok(print(&pinned)?)
}
