//! `policy keygen` and `policy sign`.

use std::path::{Path, PathBuf};

use checkrein_authoring::generate_key;

use checkrein_config::{CommandError, replace_file};
use checkrein_oci::SCHEME;

use crate::terminal::{escape_line, note, print};

#[derive(clap::Args)]
pub struct SignArgs {
    /// The component [default: the project's]
    file: Option<PathBuf>,

    /// The private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,

    /// Where to write the signed component [default: over the file]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn keygen(path: &Path) -> Result<(), CommandError> {
    let signer = generate_key(path)?;
    note(&escape_line(&format!(
        "The private key is in {}. An admin lists this public one under `trust.keys`:",
        path.display()
    )));
    Ok(print(&signer.to_string())?)
}

pub async fn sign(args: SignArgs) -> Result<(), CommandError> {
    let component =
        super::component::open(args.file.as_deref()).await?.signed_with(Some(&args.key))?;
    let own =
        Some(PathBuf::from(&component.source)).filter(|_| !component.source.starts_with(SCHEME));
    let output = args.output.or(own).ok_or_else(|| {
        CommandError::usage("a registry's copy cannot be changed. Give --output.")
    })?;
    replace_file(&output, &component.bytes)?;
    let signer = component.outline.signer.map(|signer| signer.to_string()).unwrap_or_default();
    Ok(print(&escape_line(&format!("Signed {} as {signer}", output.display())))?)
}
