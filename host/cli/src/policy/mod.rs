//! `checkrein policy`.

mod bench;
mod enforce;
mod entry;
mod event;
mod inspect;
mod list;
mod reference;
mod scenario;
mod shadow;
mod test;

use std::io;
use std::path::PathBuf;

use checkrein_model::config::Preset;

pub use self::entry::{Attached, EntryArgs, POLICIES};
use crate::exit::{Exit, Fault};
use crate::project::{Language, Project};
use crate::setup::builtins;
use crate::ship::{self, Component, size};
use crate::terminal::{escape_block, escape_line, offer, print};
use crate::{args, presets};

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    /// Make a project, with a policy and its first scenarios
    New {
        /// The folder to make, which also names the project and its handlers
        name: PathBuf,

        /// The language to write in
        #[arg(long, default_value = "rust")]
        lang: Language,
    },
    /// Build the project that is here into NAME.wasm
    Build {
        /// First replace the project's copy of the SDK with this release's
        #[arg(long)]
        update_sdk: bool,
    },
    /// Run scenarios on the real runtime
    Test(test::TestArgs),
    /// Measure a module's latency and memory on its scenarios
    Bench(bench::BenchArgs),
    /// Show a component's handlers, schemas, capabilities, digest and signer
    Inspect(inspect::InspectArgs),
    /// Make a key to sign components with, and print its public half
    Keygen {
        /// Where to write the private key
        file: PathBuf,
    },
    /// Sign a component
    Sign(ship::SignArgs),
    /// Load a component into a server, or push it to an OCI registry
    Push(ship::PushArgs),
    /// Fetch a component from an OCI registry
    Pull(ship::PullArgs),
    /// Report what the policies in shadow mode would have blocked
    Shadow(shadow::ShadowArgs),
    /// Take a policy out of shadow mode
    Enforce(enforce::EnforceArgs),
    /// List the handlers, or show some in full
    List(list::ListArgs),
    /// Print a preset, to read or to start a configuration from
    Preset {
        /// observe, balanced or locked-down
        #[arg(value_parser = args::preset)]
        name: Preset,
    },
    /// Read one event as JSON from standard input, and print what a policy would see of it
    Event,
}

pub async fn policy(command: PolicyCommand) -> Result<Exit, Fault> {
    match command {
        PolicyCommand::New { name, lang } => new(name, lang)?,
        PolicyCommand::Build { update_sdk } => build(update_sdk).await?,
        PolicyCommand::Test(args) => return test::test(args).await,
        PolicyCommand::Bench(args) => bench::bench(args).await?,
        PolicyCommand::Inspect(args) => inspect::inspect(args).await?,
        PolicyCommand::Keygen { file } => ship::keygen(&file)?,
        PolicyCommand::Sign(args) => ship::sign(args).await?,
        PolicyCommand::Push(args) => ship::push(args).await?,
        PolicyCommand::Pull(args) => ship::pull(args).await?,
        PolicyCommand::Shadow(args) => shadow::shadow(args).await?,
        PolicyCommand::Enforce(args) => enforce::enforce(args).await?,
        PolicyCommand::List(args) => page(&list::list(args).await?)?,
        PolicyCommand::Preset { name } => page(presets::text(name))?,
        PolicyCommand::Event => event::event()?,
    }
    Ok(Exit::Completed)
}

/// A reader that stops early is no failure.
fn page(text: &str) -> io::Result<()> {
    offer(text).map(drop)
}

fn new(folder: PathBuf, language: Language) -> Result<(), Fault> {
    Project::create(&folder, language)?;
    let folder = folder.display();
    Ok(print(&escape_block(&format!(
        "Made {folder}. Next:\n\n  cd {folder}\n  checkrein policy build\n  checkrein policy test"
    )))?)
}

/// The component is loaded too, so that what no host would take is found now.
async fn build(update_sdk: bool) -> Result<(), Fault> {
    let component = Component::open(Some(&Project::here()?.build(update_sdk)?)).await?;
    let (module, _) = component.try_in(&builtins()?).await?;
    let handlers: Vec<&str> = module.descriptions().iter().map(|it| it.name.as_str()).collect();
    let Component { source, bytes, .. } = component;
    Ok(print(&escape_line(&format!(
        "Built {source} ({}), with {}",
        size(bytes.len()),
        handlers.join(", ")
    )))?)
}
