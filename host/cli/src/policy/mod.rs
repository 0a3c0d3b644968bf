//! `checkrein policy`.

mod attached;
mod bench;
pub mod component;
mod event;
mod inspect;
mod keys;
mod list;
mod pull;
pub mod push;
mod scenario_args;
mod shadow;
mod suggest;
mod test;

use std::io;
use std::path::PathBuf;

use checkrein_authoring::{Component, ComponentSources, Language};
use checkrein_config::{CommandError, Preset};
use checkrein_setup::builtins;

use self::component::size;
use crate::config_args;
use crate::exit::Exit;
use crate::terminal::{escape_block, escape_line, print, try_print};

#[derive(clap::Subcommand)]
pub enum PolicyCommand {
    /// Make a project, with a policy and its first scenarios
    New {
        /// The folder to make, which also names the project and its handlers
        name: PathBuf,

        /// The language to write in
        #[arg(long, default_value = "rust")]
        lang: LanguageArg,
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
    Sign(keys::SignArgs),
    /// Load a component into a server, or push it to an OCI registry
    Push(push::PushArgs),
    /// Fetch a component from an OCI registry
    Pull(pull::PullArgs),
    /// Report what the policies in shadow mode would have blocked
    Shadow(shadow::ShadowArgs),
    /// Take a policy out of shadow mode
    Enforce(attached::EnforceArgs),
    /// Take a pushed policy off a server
    Remove(attached::RemoveArgs),
    /// Suggest entries that would remove questions which were always approved
    Suggest(suggest::SuggestArgs),
    /// List the handlers, or show some in full
    List(list::ListArgs),
    /// Print a preset, to read or to start a configuration from
    Preset {
        /// observe, balanced or locked-down
        #[arg(value_parser = config_args::preset)]
        name: Preset,
    },
    /// Read one event as JSON from standard input, and print what a policy would see of it
    Event,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LanguageArg {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "ts")]
    Typescript,
}

impl From<LanguageArg> for Language {
    fn from(language: LanguageArg) -> Self {
        match language {
            LanguageArg::Rust => Self::Rust,
            LanguageArg::Python => Self::Python,
            LanguageArg::Typescript => Self::Typescript,
        }
    }
}

pub async fn policy(command: PolicyCommand) -> Result<Exit, CommandError> {
    match command {
        PolicyCommand::New { name, lang } => new(name, lang.into())?,
        PolicyCommand::Build { update_sdk } => build(update_sdk).await?,
        PolicyCommand::Test(args) => return test::test(args).await,
        PolicyCommand::Bench(args) => bench::bench(args).await?,
        PolicyCommand::Inspect(args) => inspect::inspect(args).await?,
        PolicyCommand::Keygen { file } => keys::keygen(&file)?,
        PolicyCommand::Sign(args) => keys::sign(args).await?,
        PolicyCommand::Push(args) => push::push(args).await?,
        PolicyCommand::Pull(args) => pull::pull(args).await?,
        PolicyCommand::Shadow(args) => shadow::shadow(args).await?,
        PolicyCommand::Enforce(args) => attached::enforce(args).await?,
        PolicyCommand::Remove(args) => attached::remove(args).await?,
        PolicyCommand::Suggest(args) => suggest::suggest(args).await?,
        PolicyCommand::List(args) => print_text(&list::list(args).await?)?,
        PolicyCommand::Preset { name } => print_text(name.text())?,
        PolicyCommand::Event => event::event()?,
    }
    Ok(Exit::Completed)
}

/// Prints text. It is no failure if the reader stops early, as `head` does.
fn print_text(text: &str) -> io::Result<()> {
    try_print(text).map(drop)
}

fn new(folder: PathBuf, language: Language) -> Result<(), CommandError> {
    ComponentSources::create(&folder, language)?;
    let folder = folder.display();
    Ok(print(&escape_block(&format!(
        "Made {folder}. Next:\n\n  cd {folder}\n  checkrein policy build\n  checkrein policy test"
    )))?)
}

/// The component is loaded too, so that what no host would take is found now.
async fn build(update_sdk: bool) -> Result<(), CommandError> {
    let component = Component::open(&ComponentSources::here()?.build(update_sdk)?).await?;
    let (module, _) = component.try_in(&builtins()?).await?;
    let handlers: Vec<&str> = module.descriptions().iter().map(|it| it.name.as_str()).collect();
    let Component { source, bytes, .. } = component;
    Ok(print(&escape_line(&format!(
        "Built {source} ({}), with {}",
        size(bytes.len()),
        handlers.join(", ")
    )))?)
}
