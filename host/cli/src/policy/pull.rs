//! `policy pull`.

use std::path::PathBuf;

use checkrein_authoring::Component;
use checkrein_config::{CommandError, replace_file};
use checkrein_oci::SCHEME;

use crate::terminal::{escape_line, note, print};

#[derive(clap::Args)]
pub struct PullArgs {
    /// oci://REGISTRY/NAME:TAG, or oci://REGISTRY/NAME@sha256:...
    reference: String,

    /// Where to write the component [default: NAME.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn pull(args: PullArgs) -> Result<(), CommandError> {
    let reference =
        args.reference.strip_prefix(SCHEME).ok_or(checkrein_oci::OciError::BadReference);
    let pulled = checkrein_oci::pull(reference.map_err(CommandError::usage)?)
        .await
        .map_err(CommandError::usage)?;
    let Component { source, bytes, .. } = Component::of(pulled.pinned, pulled.component)?;
    let output = args.output.unwrap_or(pulled.file_name.into());
    replace_file(&output, &bytes)?;
    note(&escape_line(&format!("Wrote {}, from:", output.display())));
    Ok(print(&source)?)
}
