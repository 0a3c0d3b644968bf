//! `adapter build` and `adapter push`.

use std::path::{Path, PathBuf};

use checkrein_agent::{Agent, pack_component};
use checkrein_authoring::Component;
use checkrein_config::{CommandError, replace_file};
use checkrein_oci::{OciError, SCHEME};
use checkrein_setup::runtime;

use crate::policy::push::to_registry;
use crate::terminal::{escape_line, print};

#[derive(clap::Args)]
pub struct Source {
    /// A folder that holds a pack.yaml, or an adapter component
    path: PathBuf,

    /// Sign it with this private key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct BuildArgs {
    #[command(flatten)]
    source: Source,

    /// Where to write it; the file's name is the agent's [default: NAME.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct PushArgs {
    #[command(flatten)]
    source: Source,

    /// oci://REGISTRY/NAME:TAG, where NAME is to be the agent's
    target: String,
}

impl Source {
    /// The source as a component, signed if a key is given. It is first loaded as a host would load it,
    /// so that a broken one is never shipped.
    async fn component(&self) -> Result<(Agent, Component), CommandError> {
        let path =
            self.path.canonicalize().ok().filter(|path| path.is_dir()).unwrap_or(self.path.clone());
        let agent =
            Agent::third_party(&runtime()?, &path, &[]).await.map_err(CommandError::usage)?;
        let component = match path.is_dir() {
            true => Component::of(
                self.path.display().to_string(),
                pack_component(&path).map_err(CommandError::Usage)?,
            )?,
            false => Component::open(&path).await?,
        };
        Ok((agent, component.signed_with(self.key.as_deref())?))
    }
}

pub async fn build(args: BuildArgs) -> Result<(), CommandError> {
    let (agent, component) = args.source.component().await?;
    let output = args.output.unwrap_or_else(|| Path::new(&format!("{}.wasm", agent.name())).into());
    replace_file(&output, &component.bytes)?;
    Ok(print(&escape_line(&format!("Built {}", output.display())))?)
}

pub async fn push(args: PushArgs) -> Result<(), CommandError> {
    let reference = args
        .target
        .strip_prefix(SCHEME)
        .ok_or_else(|| CommandError::usage(OciError::BadReference))?;
    to_registry(&args.source.component().await?.1, reference).await
}
